import bz2
import gzip
import json
import lzma
import subprocess
import sys

import pytest

from kappadesk.formats import limits, previews
from kappadesk.formats.reading import ReadOptions, preview
from tests.formats.files import json_lines, pairs, problems_of, reading, refusal, rows_of, write

ROW = {"question": "Q", "answer": "A"}


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
@pytest.mark.parametrize("text", ["question,answer\nQ,A\n", json_lines(ROW), json.dumps([ROW])])
def test_a_packed_file_is_recognised_by_its_content(tmp_path, packer, text):
    packed = packer.compress(text.encode())
    assert pairs(rows_of(write(tmp_path, packed, "upload"))) == [("Q", "A")]
    assert "upload is damaged or cut short" in refusal(write(tmp_path, packed[:-6], "upload"))


@pytest.mark.parametrize("shape", [list, lambda rows: json_lines(*rows), lambda rows: {"rows": rows}])
def test_progress_follows_the_rows(tmp_path, shape):
    rows = [ROW | {"answer": "A" * 1000}] * 3000
    read = reading(write(tmp_path, shape(rows)))
    shares = [read.share_read for _ in read]
    assert shares[0] < 0.1 and 0.4 < shares[1500] < 0.6
    assert shares == sorted(shares) and read.share_read == 1


@pytest.mark.parametrize("shape", [json.dumps, lambda rows: json_lines(*rows)])
def test_rows_come_before_the_file_has_been_read(tmp_path, shape):
    read = reading(write(tmp_path, shape([ROW | {"answer": "A" * 1000}] * 3000) + "broken"))
    assert next(iter(read)).question == "Q"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"question,answer\n", "has no rows"),
        (b"[]", "has no rows"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as xlsx or CSV"),
        (b"%PDF-1.7", "not a table"),
        (b"<!DOCTYPE html><html>", "a web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (bz2.compress(b"\0" * 257 + b"ustar\0"), "Unpack it first"),
    ],
)
def test_a_file_without_a_table_says_what_it_is(tmp_path, content, message):
    assert message in refusal(write(tmp_path, content))


def test_a_path_that_is_no_file_is_refused(tmp_path):
    assert "is a folder" in refusal(tmp_path)
    assert "No such file" in refusal(tmp_path / "absent.csv")


LONG = ROW | {"answer": "A" * 200_000}


@pytest.mark.parametrize(
    ("lowered", "content", "message"),
    [
        ({"FILE_BYTES": 100}, json_lines(LONG), "more than the limit"),
        ({"DECOMPRESSED_BYTES": 1000}, gzip.compress(json_lines(LONG).encode()), "unpacks to more than the limit"),
        ({"EXPANSION_FROM_BYTES": 1000}, bz2.compress(b"\n" * 10**6), "500 times its size"),
        ({"ROW_CHARACTERS": 1000}, json_lines(ROW, LONG), "line 2: the row is longer than the limit of 1,000"),
        ({"ROW_CHARACTERS": 1000}, [ROW, LONG], "the row is longer than the limit of 1,000"),
        ({"JSON_CHARACTERS": 1000}, {"rows": [ROW, LONG]}, "as JSON Lines, or raise KAPPADESK_MAX_JSON_MB"),
        ({"ROW_CHARACTERS": 1000}, "question,answer\nQ," + "A" * 2000, "line 2: the row is longer"),
        ({}, "question," + ",".join(f"c{n}" for n in range(2000)) + "\nQ", "more columns than the limit of 2,000"),
    ],
    ids=["size", "unpacked", "ratio", "line", "item", "object", "cell", "columns"],
)
def test_a_file_beyond_a_limit_is_refused(tmp_path, monkeypatch, lowered, content, message):
    for name, value in lowered.items():
        monkeypatch.setattr(limits, name, value)
    assert message in refusal(write(tmp_path, content))


@pytest.mark.parametrize("depth", [65, 100_000])
def test_a_row_nested_too_deeply_is_invalid(tmp_path, depth):
    deep = '{"question": "Q", "meta": {"a": ' + "[" * depth + "]" * depth + "}}"
    (problem,) = problems_of(write(tmp_path, json_lines(ROW) + deep))
    assert problem == "answers.csv, line 2: the row is nested deeper than the limit of 64 levels"


def test_reading_needs_no_django():
    code = "import sys, kappadesk.formats.reading; sys.exit('django' in sys.modules or 'openpyxl' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_preview_shows_what_was_guessed(tmp_path):
    text = "Title\nQuery;Reply;rater1;rater2\nQ;café;Yes;No\nR;B;Yes;\n;C;No;No\n"
    shown = preview([write(tmp_path, text.encode("cp1252"))], ReadOptions(values={"yes": "perfect"}))
    (file,) = shown.files
    assert (file.title, file.encoding, file.encoding_certain) == ("CSV", "cp1252", False)
    assert "as in “café" in shown.warnings[0]
    assert (file.delimiter, file.header_row, file.rows_read, file.complete) == (";", 2, 3, True)
    assert [(column.header, column.field, column.samples) for column in file.columns] == [
        ("Query", "question", ["Q", "R"]),
        ("Reply", "ignore", ["café", "B", "C"]),
        ("rater1", "label:rater1", ["Yes", "No"]),
        ("rater2", "label:rater2", ["No"]),
    ]
    assert [(value.value, value.labels, value.becomes) for value in shown.values] == [
        ("Yes", 2, "perfect"),
        ("No", 1, "No"),
    ]
    assert file.rows[0].labels[0].value == "perfect"
    assert shown.problems == ["answers.csv, line 5: the question is empty."]


def test_a_preview_of_a_file_that_cannot_be_imported_still_lets_it_be_corrected(tmp_path):
    path = write(tmp_path, "Вопрос,Ответ\nГде находится столица России?,Столица России это Москва\n".encode("cp1251"))
    (file,) = preview([path]).files
    assert (file.encoding_certain, len(file.columns)) == (False, 2)
    assert "no column of questions" in file.error
    (file,) = preview([path], ReadOptions([("question", "Вопрос")], encoding="cp1251")).files
    assert (file.error, file.rows[0].question) == ("", "Где находится столица России?")


def test_a_preview_gathers_label_words_from_the_whole_file(tmp_path, monkeypatch):
    monkeypatch.setattr(previews, "READ_BYTES", 1000)
    shown = preview([write(tmp_path, "question,answer,label\n" + "Q,A,Good\n" * 6000 + "R,B,Rare\n")])
    assert [(value.value, value.labels) for value in shown.values] == [("Good", 6000), ("Rare", 1)]
    assert (shown.files[0].complete, len(shown.files[0].rows)) == (True, 5)
    assert not preview([write(tmp_path, json_lines(ROW) * 6000)]).files[0].complete
