"""Spreadsheets and logs as teams keep them."""

import json

import pytest

from kappadesk.errors import InputError
from kappadesk.formats.fields import Field, parse_field
from kappadesk.formats.reading import ReadOptions
from tests.formats.files import SAMPLES, json_lines, labels, problems_of, refusal, rows_of, warnings_of, write

SCORES = "id,question,answer,judge,score\n1,Q,A,grader,1\n2,R,B,grader,2\n3,S,C,grader,5\n"


def graded(rows):
    return [(row.system, row.answer, labels(row)) for row in rows]


@pytest.mark.parametrize(
    ("spelling", "field"),
    [
        ("label.tone@v2:a1", Field("label", "a1", "tone", "v2")),
        ("label@gpt-4.1:a1@example.org", Field("label", "a1@example.org", system="gpt-4.1")),
        (r"score.recall\@5@llama3\:8b:big", Field("score", "big", "recall@5", "llama3:8b")),
        ("answer:llama3:8b", Field("answer", system="llama3:8b")),
        ("label.tone:a1", Field("label", "a1", "tone")),
    ],
)
def test_a_field_and_its_spelling(spelling, field):
    assert (parse_field(spelling), str(field)) == (field, spelling)


def test_two_systems_graded_by_two_people_in_four_columns():
    path = SAMPLES / "team-sheet.csv"
    assert graded(rows_of(path))[2:4] == [
        ("Old bot", "No.", [("Rater A", "Wrong"), ("Rater B", "Wrong")]),
        ("New bot", "Monday to Friday.", [("Rater A", "Good"), ("Rater B", "OK")]),
    ]
    columns = ["answer@old=Old bot", "answer:new=New bot"]
    columns += [f"label@{bot.lower()}:{who}={bot} bot - Rater {who}" for bot in ("Old", "New") for who in "AB"]
    rows = rows_of(path, columns=columns)
    assert graded(rows)[3] == ("new", "Monday to Friday.", [("A", "Good"), ("B", "OK")])
    assert (rows[3].question, rows[3].references) == ("Is lunch served?", ["On weekdays"])


def test_a_later_sheet_of_labels_names_its_systems(tmp_path):
    path = write(tmp_path, "id,x,y\nq1,Good,Wrong\n")
    assert graded(rows_of(path, columns=["label@v1:a=x", "label@v2:a=y"])) == [
        ("v1", None, [("a", "Good")]),
        ("v2", None, [("a", "Wrong")]),
    ]


def test_a_criterion_may_have_an_at_sign(tmp_path):
    path = write(tmp_path, "question,answer,x\nQ,A,yes\n")
    (row,) = rows_of(path, columns=["label.hit@5:a=x"], criteria=["grade", "hit@5"])
    assert row.labels[0].criterion == "hit@5"


@pytest.mark.parametrize(
    ("header", "columns", "message"),
    [
        ("answer,z,x,y", ["label:a=x", "label:a=y"], "“x” and “y” would be one person's labels"),
        ("answer,z,x,y", ["label:a=x", "label.grade:a=y"], "would be one person's labels"),
        ("answer,z,x,grade", ["label=x"], "would be one person's labels"),
        ("answer_a,answer_b,rater_a,rater_b", [], "unclear which one “rater_a” is about"),
        ("old,new,x,y", ["answer=old", "answer=new", "label@nwe:a=x"], "about the system “nwe”, but no column"),
    ],
)
def test_columns_of_labels_are_never_merged_or_misplaced(tmp_path, header, columns, message):
    path = write(tmp_path, f"question,{header}\nQ,A,B,Good,Wrong\n")
    assert message in refusal(path, columns=columns, criteria=["grade"])


def test_unnamed_columns_about_one_system_are_two_people(tmp_path):
    path = write(tmp_path, "question,v1,x,y\nQ,A,Good,Wrong\n")
    (row,) = rows_of(path, columns=["answer:v1=v1", "label@v1=x", "label@v1=y"])
    assert labels(row) == [("x", "Good"), ("y", "Wrong")]


@pytest.mark.parametrize(
    "text",
    [
        SCORES,
        "question,answer,judge_score\nQ,A,1\nR,B,2\nS,C,5\n",
        json_lines(*({"question": "Q", "answer": "A", "verdicts": [{"judge": "j", "score": n}]} for n in (1, 2, 5))),
    ],
)
def test_scores_on_a_scale_of_their_own(tmp_path, text):
    assert [row.verdicts[0].score for row in rows_of(write(tmp_path, text), scale="1:5")] == [0, 0.25, 1]


def test_one_score_above_one_stops_the_file_until_the_scale_is_known(tmp_path):
    path = write(tmp_path, SCORES)
    assert "line 3: score: “2” is not between 0 and 1. Give the scores' range, as in --scale 1:5" in refusal(path)
    assert problems_of(path, scale="1:4") == ["answers.csv, line 4: the score “5” is not between 1 and 4"]
    shares = write(tmp_path, "question,answer,judge,score\nQ,A,overlap,0.4\n")
    assert "every score of “overlap” is from 0 to 1" in warnings_of(shares, scale="0:10")


@pytest.mark.parametrize("scale", ["5", "5:1", "1:1", "a:b", "0:inf", "nan:1"])
def test_a_scale_needs_two_ends(scale):
    with pytest.raises(InputError, match="as in 1:5"):
        ReadOptions.from_flags(scale=scale)


def test_a_scale_survives_json():
    options = ReadOptions.from_flags(scale="-1:1")
    assert ReadOptions.from_dict(json.loads(json.dumps(options.to_dict()))).scale == (-1, 1)


def test_a_bar_can_be_text(tmp_path):
    path = write(tmp_path, "question,references,answer\nWhich command counts lines?,cat log | wc -l,cat log\n")
    assert "--bar-is-text" in warnings_of(path)
    assert rows_of(path, bar_is_text=True)[0].references == ["cat log | wc -l"]


def test_blank_answers_are_counted_and_can_be_no_answers(tmp_path):
    path = write(tmp_path, "Question,Right answer,v1 answer,v2 answer\nQ,Yes,A,B\nR,No,C,\n")
    assert [(row.system, row.answer, row.references) for row in rows_of(path)][2:] == [
        ("v1", "C", ["No"]),
        ("v2", "", ["No"]),
    ]
    assert "count in a score: 1. If the system was not asked, add --blank-unanswered" in warnings_of(path)
    assert [row.answer for row in rows_of(path, blank_unanswered=True)] == ["A", "B", "C", None]


def test_more_names_for_references_and_answers(tmp_path):
    for reference in ("truth", "gt_answer"):
        (row,) = rows_of(write(tmp_path, f"question,{reference},assistant_response\nQ,R,A\n"))
        assert (row.references, row.answer) == (["R"], "A")


@pytest.mark.parametrize(
    ("table", "references"), [("truth\nQ,A,TRUE", []), ("truth\nQ,A,yes", ["yes"]), ("reference,truth\nQ,A,R,1", ["R"])]
)
def test_a_column_that_says_whether_the_answer_is_true_is_no_reference(tmp_path, table, references):
    (row,) = rows_of(write(tmp_path, f"question,answer,{table}\n"))
    assert row.references == references


def test_another_tools_use_of_the_keys_that_mark_a_label_does_not_cost_the_row(tmp_path):
    theirs = {"annotator": "a1", "value": "perfect", "excluded": False, "guidelines_version": "v2.1"}
    path = write(tmp_path, json.dumps({"question": "Q", "answer": "A", "labels": [theirs]}))
    (row,) = rows_of(path)
    assert (row.labels[0].value, row.labels[0].excluded, row.labels[0].guidelines_version) == ("perfect", "", None)
