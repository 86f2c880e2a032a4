"""Headings and reasoning are not asked about, and still move no label that names its statement by number."""

import json

import pytest

from annotate.labels.labelling import Choice, submit
from annotate.labels.parts import parts_of, statements_of
from annotate.labels.tasks import task_for
from annotate.models import Answer, Label
from annotate.projects.rubric import change_rubric
from annotate.queues.reservations import next_slot
from kappadesk.errors import InputError
from kappadesk.rubrics.presets import PRESETS
from tests.factories import add_answers, annotator_of

TEXT = "<think>\nHm [1].\n</think>\n## Oslo\nIt is big [1].\n## Bergen\nIt is dry."
AS_FIRST_RELEASED = ["<think>", "Hm [1].", "</think>", "Oslo", "It is big [1].", "Bergen", "It is dry."]
VALUES = {"4": "not-worth-verifying", "5": "supported", "7": "unsupported"}


@pytest.mark.parametrize("is_split", [False, True])
@pytest.mark.parametrize("is_export", [False, True])
def test_a_file_counts_headings_and_reasoning(kappadesk, tmp_path, is_split, is_export):
    row, path = {"question": "Cities?", "answer": TEXT, "system": "v1", "contexts": ["Big."]}, tmp_path / "rows.jsonl"
    rubric = tmp_path / "rubric.toml"
    rubric.write_text('[[criteria]]\npreset = "citations"')
    if is_split:
        path.write_text(json.dumps(row))
        kappadesk("import", "p", path, "--rubric", rubric)
        statements_of(Answer.objects.get())
    if is_export:
        row["statements"] = [{"text": text, "citations": [1] * ("[1]" in text)} for text in AS_FIRST_RELEASED]
    labels = [{"annotator": "a1", "criterion": "citations", "part": n, "value": value} for n, value in VALUES.items()]
    path.write_text(json.dumps(row | {"labels": labels}))
    assert kappadesk("import", "p", path, "--rubric", rubric)[0] == 0

    statements = Answer.objects.get().statements
    assert {statements[int(label.part) - 1]["text"]: label.value for label in Label.objects.all()} == {
        "Oslo": "not-worth-verifying",
        "It is big [1].": "supported",
        "It is dry.": "unsupported",
    }


def test_the_screen_asks_only_about_claims_and_a_script_may_send_more(project, teammate, owner):
    whole, single = change_rubric(project, PRESETS["citations"], by=owner)
    [answer] = add_answers(project, 1, text=TEXT, contexts=["Big."])
    annotator = annotator_of(project, teammate)
    task = task_for(annotator, next_slot(annotator))
    assert [(each.number, each.text) for each in task.statements] == [(5, "It is big [1]."), (7, "It is dry.")]
    assert parts_of(answer, single.unit) == ["5:1"]

    choices = [Choice(value, whole.name, part) for part, value in VALUES.items()]
    for wrong in (choices[:2], [*choices, Choice("supported", whole.name, "8")]):
        with pytest.raises(InputError, match="these parts: 5, 7"):
            submit(annotator, answer.pk, wrong)
    assert {label.part: label.value for label in submit(annotator, answer.pk, choices)} == VALUES
