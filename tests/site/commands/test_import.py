import json

import pytest

from annotate.models import Label, Project
from kappadesk.site.data.chunks import FIRST_CHUNK_RECORDS
from tests.site.data.moving import label, row


@pytest.fixture
def file_of(tmp_path):
    def write(rows, name="answers.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(each) + "\n" for each in rows))
        return path

    return write


def test_a_file_makes_a_project_and_a_second_time_adds_nothing(kappadesk, file_of):
    path = file_of([row(labels=[label("a1", "perfect")]), row("q2")])
    status, out, err = kappadesk("import", "My trial", path, "--overlap", 2, "--system", "v1")
    assert (status, err) == (0, "")
    assert out.splitlines()[1:] == [
        "Made the project “my-trial”.",
        "Added: 2 questions, 2 answers, 1 label.",
        "Scores count questions: each weighs the same.",
    ]
    assert Project.objects.get().labels_wanted == 2
    assert "Nothing added" in kappadesk("import", "my-trial", path, "--system", "v1")[1]


def test_one_bad_row_stops_the_import_unless_it_is_skipped(kappadesk, file_of):
    path = file_of(row(f"q{n}", labels=[label("a1", "prefect")] if n == 2345 else []) for n in range(1, 2501))
    status, out, err = kappadesk("import", "trial", path)
    assert (status, out, Project.objects.count()) == (2, "", 0)
    assert "answers.jsonl, line 2345: “prefect”" in err
    status, out, err = kappadesk("import", "trial", path, "--skip-invalid")
    assert (status, Project.objects.get().answer_count) == (0, 2499)
    assert "Skipped answers.jsonl, line 2345" in err


def test_a_dry_run_says_what_would_happen(kappadesk, file_of):
    out = kappadesk("import", "trial", file_of([row()]), "--dry-run")[1]
    assert "Would add: 1 question, 1 answer." in out
    assert not Project.objects.exists()


def test_a_rubric_file_gives_a_new_project_its_criteria(kappadesk, file_of):
    options = [{"value": "0", "score": 0}, {"value": "1", "score": 1}]
    rubric = file_of([{"criteria": [{"name": "relevance", "options": options}]}], "rubric.json")
    assert kappadesk("import", "trial", file_of([row(labels=[label("a1", 1)])]), "--rubric", rubric)[0] == 0
    assert list(Label.objects.values_list("criterion__name", "value")) == [("relevance", "1")]


@pytest.mark.parametrize(
    ("flags", "problem"),
    [(["absent.csv"], "absent.csv"), (["--overlap", 0], "from 1 to 50"), (["--column", "question"], "FIELD=HEADER")],
)
def test_bad_input_gets_one_message_and_no_project(kappadesk, file_of, flags, problem):
    status, _out, err = kappadesk("import", "trial", file_of([row()]), *flags)
    assert (status, len(err.splitlines()), Project.objects.count()) == (2, 1, 0)
    assert problem in err


def test_unstorable_characters_are_replaced_with_a_warning(kappadesk, file_of):
    status, _out, err = kappadesk("import", "trial", file_of([row(answer="a\0b\ud800", meta={"x": "\0"})]))
    assert (status, "NUL" in err, Project.objects.get().answers.get().text) == (0, True, "a\ufffdb\ufffd")


def test_nq301_imports_by_mapping_alone(kappadesk, shared):
    path = shared / "data/nq301/NQ301_human.tsv"
    assert kappadesk("import", "nq", path, "--value", "Yes=perfect", "--value", "No=incorrect")[0] == 0
    pairs = json.loads(kappadesk("report", "nq", "--format", "json")[1])["humans"]["pairs"]
    kappa = next(pair["kappa"] for pair in pairs if (pair["a"], pair["b"]) == ("annotator1", "annotator2"))
    assert round(kappa["value"], 4) == 0.7346


KILLED_PART_WAY = """
import os, signal
from kappadesk.formats.reading import read_files
from kappadesk.site.data.imports import import_rows
import_rows("trial", read_files([{path!r}]), progress=lambda *_: os.kill(os.getpid(), signal.SIGKILL))
"""


def test_a_killed_import_shows_nothing_and_can_be_run_again_at_once(installation, file_of):
    path = file_of(row(f"q{n}", labels=[label("a1", "perfect")] if n < 50 else []) for n in range(1500))
    installation.run("import", "trial", file_of([row("first")], "first.jsonl"))
    with pytest.raises(AssertionError):
        installation.python(KILLED_PART_WAY.format(path=str(path)))
    counts = "from annotate.models import Answer as A; print(A.objects.count(), A.including_hidden.count())"
    assert installation.python(counts).split() == ["1", str(1 + FIRST_CHUNK_RECORDS)]
    assert "Added: 1,500 questions, 1,500 answers, 50 labels." in installation.run("import", "trial", path).stdout
