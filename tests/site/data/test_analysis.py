"""The table with a row for each answer of a system."""

import csv
import io
import json

import numpy as np
import pyarrow.parquet
import pytest
from openpyxl import load_workbook

from annotate.accounts.links import issue_token
from annotate.models import Answer, AuditEntry, Label, Rater
from judges.reports.loading import load_evidence
from kappadesk.rubrics.scale import CITATIONS, GRADE
from kappadesk.site.data.exports import analysis_rows
from tests.site.data.moving import export, label, row, store


@pytest.fixture
def graded(project):
    tie, majority = ["perfect", "incorrect"], ["missing", "missing", "perfect"]
    first, second = (
        [label(name, value) for name, value in zip(("a1", "A1", "a3"), each, strict=False)] for each in (tie, majority)
    )
    store(
        project,
        row(
            "007",
            "=1+1",
            system="v1",
            meta={"answer": "NA", "n": 0},
            labels=first,
            verdicts=[{"judge": "a1", "score": 0}],
        ),
        row("007", "=1+1", system="v2"),
        row(
            "q2",
            "",
            system="v1",
            meta={"n": 2.5, "code\x07": 10**17},
            labels=second,
            verdicts=[{"judge": "a1", "status": "failed"}],
        ),
        row("q2", "Rome", system="v2", times=3),
        {"id": "q3", "question": "Nobody answered?"},
    )
    return project


def test_each_answer_of_a_system_has_a_row_and_the_unknown_is_empty(graded):
    rows = list(analysis_rows(graded))
    columns = {name: [each[name] for each in rows] for name in rows[0] if name != "half"}
    assert columns == {
        "id": ["007", "007", "q2", "q2"],
        "question": ["Question 007?"] * 2 + ["Question q2?"] * 2,
        "references": [None] * 4,
        "conversation": [None] * 4,
        "system": ["v1", "v2", "v1", "v2"],
        "answer": ["=1+1", "=1+1", "", "Rome"],
        "times": [1, 1, 1, 3],
        "latency_ms": [None] * 4,
        "meta:answer": ["NA", "NA", None, None],
        "meta:code\x07": [None, None, "100000000000000000", "100000000000000000"],
        "meta:n": [0, 0, 2.5, 2.5],
        "label.grade:A1": ["incorrect", "incorrect", "missing", None],
        "label.grade:a1 (2)": ["perfect", "perfect", "missing", None],
        "label.grade:a3": [None, None, "perfect", None],
        "consensus.grade": ["incorrect | perfect", "incorrect | perfect", "missing", None],
        "consensus_score.grade": [0, 0, 0, None],
        "in_sample.grade": [True, False, True, False],
        "verdict:a1": [None] * 4,
        "score:a1": [0, 0, None, None],
        "status:a1": ["scored", "scored", "failed", None],
    }


def test_every_format_holds_the_same_cells_and_text_stays_text(graded):
    rows = list(analysis_rows(graded))
    assert pyarrow.parquet.read_table(io.BytesIO(export(graded, "parquet"))).to_pylist() == rows
    assert [json.loads(line) for line in export(graded, "jsonl", analysis=True).splitlines()] == rows
    _header, *cells = load_workbook(io.BytesIO(export(graded, "xlsx", analysis=True))).active.rows
    assert [[cell.value for cell in line] for line in cells] == [
        [None if value == "" else value for value in each.values()] for each in rows
    ]
    assert cells[0][6].data_type == "s"
    first, *_, last = csv.DictReader(io.StringIO(export(graded, "csv", analysis=True).decode("utf-8-sig")))
    assert (first["answer"], first["score:a1"], last["score:a1"]) == ("'=1+1", "0.0", "")


def test_the_consensus_is_the_reports_also_for_parts_and_for_labels_that_are_set_aside(project):
    support = CITATIONS
    parts = [label("a1", support.values[n], criterion=support.name, part=part) for n, part in ((0, "1"), (1, "2"))]
    labels = [label("a1", "perfect", criterion="grade"), *parts]
    store(project, row(answer="It is old. It is big.", labels=labels), rubric=[GRADE, support])
    for name in ("a2", "a3"):  # a manager asked for these, perhaps because of a verdict
        own = {
            "criterion": project.criteria.get(name="grade"),
            "rater": Rater.objects.create(project=project, name=name),
        }
        Label.objects.create(answer=Answer.objects.get(), value="incorrect", source="queue", **own)
    (found,) = analysis_rows(project)
    assert (found["consensus.grade"], found["after_review.grade"]) == ("perfect", "incorrect")
    assert (found["assisted.grade:a2"], "label.grade:a2" in found) == ("incorrect", False)
    assert json.loads(found[f"consensus.{support.name}"]) == {"1": support.values[0], "2": support.values[1]}
    for criterion in project.criteria.all():
        assert np.array_equal([found[f"consensus_score.{criterion.name}"]], load_evidence(criterion).scores)


def test_excluded_labels_are_in_no_column(graded, kappadesk):
    assert kappadesk("exclude", "trial", "--annotator", "A1")[0] == 0
    first = next(analysis_rows(graded))
    assert (first["label.grade:a1"], first["consensus.grade"], "label.grade:A1" in first) == (
        "perfect",
        "perfect",
        False,
    )


def test_the_page_the_api_and_the_command_give_it_and_record_it(graded, owner, client_of, kappadesk, tmp_path):
    expected, client = export(graded, "csv", analysis=True), client_of(owner)
    response = client.get("/p/trial/data/export/?format=analysis-csv")
    assert (response.getvalue(), "trial-analysis.csv" in response["Content-Disposition"]) == (expected, True)
    assert (AuditEntry.objects.last().actor, AuditEntry.objects.last().action) == ("owner", "exported")
    assert Rater.objects.get(name="owner").saw_verdicts_at
    token = {"Authorization": f"Token {issue_token(owner)}"}
    assert client.get("/api/v1/projects/trial/export/?format=csv&analysis=true", headers=token).getvalue() == expected
    kappadesk("export", "trial", "--analysis", "-o", tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_bytes() == expected
