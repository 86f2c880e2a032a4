import json
from pathlib import Path

import pytest

from tests.formats.files import labels, refusal, rows_of, warnings_of, write

FOLDER = Path(__file__).parent / "label_studio_1_23"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


def email(annotator):
    return EXPECTED["user_ids"].get(annotator, annotator)


@pytest.mark.parametrize("name", ["export.json", "snapshot-expanded.json", "export-min.json", "export.csv"])
def test_every_export_gives_the_true_labels_and_notes(name):
    found = [(row.id, email(label.annotator), label) for row in rows_of(FOLDER / name) for label in row.labels]
    assert sorted((item, who, label.value) for item, who, label in found) == [
        tuple(label.values()) for label in EXPECTED["labels"]
    ]
    assert [(item, who, label.note) for item, who, label in found if label.note] == [
        tuple(note.values()) for note in EXPECTED["notes"]
    ]
    assert {(label.criterion, label.blind, label.time.year) for _, _, label in found} == {("", True, 2026)}


@pytest.mark.parametrize("name", ["export.json", "snapshot-expanded.json"])
def test_skips_are_kept(name):
    skips = [
        {"item": row.id, "annotator": email(skip.annotator)} for row in rows_of(FOLDER / name) for skip in row.skips
    ]
    assert skips == EXPECTED["skipped"]


def test_predictions_become_verdicts_where_the_export_holds_them():
    rows = rows_of(FOLDER / "snapshot-expanded.json")
    verdicts = [(row.id, each.judge, each.value, each.confidence) for row in rows for each in row.verdicts]
    assert verdicts == [tuple(prediction.values()) for prediction in EXPECTED["predictions"]]
    assert "only the ids of predictions" in warnings_of(FOLDER / "export.json")


@pytest.mark.parametrize("name", ["real_choices", "real_enterprise_reviews_predictions", "real_int_completed_by"])
def test_an_export_of_other_work_says_that_questions_are_missing(shared, name):
    assert "has no column of questions" in refusal(shared / f"formats/label-studio/{name}.json")


def test_each_control_is_a_criterion_that_the_user_can_rename_or_leave_out(tmp_path):
    result = [
        {"from_name": "quality", "type": "choices", "value": {"choices": ["perfect"]}},
        {"from_name": "stars", "type": "rating", "value": {"rating": 4}},
    ]
    task = {"data": {"question": "Q", "answer": "A"}, "completions": [{"completed_by": 1, "result": result}]}
    path = write(tmp_path, task)

    def criteria(**options):
        return [(label.criterion, label.value) for label in rows_of(path, **options)[0].labels]

    assert criteria() == [("quality", "perfect"), ("stars", "4")]
    assert criteria(columns=["labels.grade=quality (labels)", "ignore=stars (labels)"]) == [("grade", "perfect")]


def test_a_label_that_began_as_a_prediction_is_not_blind(tmp_path):
    result = [{"from_name": "label", "type": "choices", "value": {"choices": ["perfect"]}}]
    annotation = {"completed_by": 1, "result": result, "parent_prediction": 3}
    (row,) = rows_of(write(tmp_path, [{"data": {"question": "Q", "answer": "A"}, "annotations": [annotation]}]))
    assert row.labels[0].blind is False


def test_a_control_that_has_a_data_keys_name_does_not_replace_the_answer(tmp_path):
    text = 'annotation_id,annotator,lead_time,question,answer,_data_answer\n1,7,2,Q,"[{""rating"":4}]",A\n'
    (row,) = rows_of(write(tmp_path, text), columns=["label=answer (control)"])
    assert (row.answer, labels(row)) == ("A", [("7", "4")])
