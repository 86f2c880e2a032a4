"""Writes small files and reads them back, for the tests of the readers."""

import json
from pathlib import Path

import pytest

from kappadesk.errors import InputError
from kappadesk.formats.reading import ReadOptions, read_files
from kappadesk.formats.records import InvalidRow

SAMPLES = Path(__file__).parent / "samples"  # written for this project


def write(folder, content, name="answers.csv"):
    """Text is written as UTF-8, and a list or a dict as JSON."""
    if isinstance(content, list | dict):
        content = json.dumps(content)
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def json_lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def reading(*paths, columns=(), values=(), **others):
    return read_files(paths, ReadOptions.from_flags(columns, values, **others))


def rows_of(*paths, **options):
    rows = list(reading(*paths, **options))
    assert [row for row in rows if isinstance(row, InvalidRow)] == []
    return rows


def warnings_of(*paths, **options):
    read = reading(*paths, **options)
    list(read)
    return "\n".join(read.warnings)


def problems_of(*paths, **options):
    return [f"{row.where}: {row.problem}" for row in reading(*paths, **options) if isinstance(row, InvalidRow)]


def refusal(*paths, **options):
    with pytest.raises(InputError) as error:
        list(reading(*paths, **options))
    return str(error.value)


def pairs(rows):
    return [(row.question, row.answer) for row in rows]


def labels(row):
    return [(label.annotator, label.value) for label in row.labels]
