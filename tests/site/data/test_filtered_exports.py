"""An export that has lost its first line."""

import json

import pytest

from annotate.projects.lifecycle import create_project
from judges.models import Cause
from kappadesk.errors import InputError
from kappadesk.formats.reading import ReadOptions, read_files
from kappadesk.rubrics.files import parse_rubric
from kappadesk.site.data.imports import import_rows
from tests.site.data.moving import exported, label, row, store

OPTIONS = [{"value": "good", "score": 1}, {"value": "fair", "score": 0.25}, {"value": "bad", "score": 0}]
RUBRIC = parse_rubric({"criteria": [{"name": "quality", "options": OPTIONS}, {"preset": "fluency"}]})


@pytest.fixture
def rest(project):
    """The rows after the first of an export with a rubric of its own, and a review of a judge."""
    verdicts = [{"judge": "big", "value": "bad"}]
    store(project, row(), row("q2", labels=[label("a1", "fair")], verdicts=verdicts), rubric=RUBRIC)
    answer, rater = project.answers.get(question__key="q2"), project.raters.get()
    Cause.objects.create(judge=project.judges.get(), answer=answer, rater=rater, kind=Cause.Kind.values[0])
    return exported(project)[1:]


def imported(folder, rows, into):
    path = folder / "filtered.jsonl"
    path.write_text("".join(json.dumps(each) + "\n" for each in rows))
    return import_rows(into, read_files([path], ReadOptions(criteria=["grade"])))


def test_it_brings_its_rubric_and_says_what_is_lost(rest, tmp_path):
    copy = create_project("Copy")
    assert "lacks its first line" in imported(tmp_path, rest, copy).warnings[0]
    (again,) = exported(copy)
    assert [criterion["name"] for criterion in again.pop("project")["criteria"]] == ["quality", "fluency"]
    assert again["review"]["reference_labels"][0]["score"] == 0.25
    assert [again] == rest


def test_one_that_does_not_repeat_its_rubric_names_the_missing_line(rest, tmp_path):
    del rest[0]["review"]["criteria"]
    with pytest.raises(InputError, match="“quality” was described on the export's first line"):
        imported(tmp_path, rest, "copy")
