"""Chat logs, nested answers, and the files that other tools write today. The samples were written for this project."""

from datetime import UTC, datetime

import openpyxl
import pytest

from kappadesk.formats import limits
from tests.formats.files import SAMPLES, json_lines, labels, pairs, problems_of, refusal, rows_of, warnings_of, write


def scores(row):
    return {verdict.judge: verdict.score if verdict.status == "scored" else verdict.status for verdict in row.verdicts}


def chat(*contents, role="role", content="content", names=("user", "assistant")):
    return [{role: names[place % 2], content: text} for place, text in enumerate(contents)]


@pytest.mark.parametrize(
    "text",
    [
        "question,answer,judge_human,judge_gpt4\nQ,A,perfect,incorrect\n",
        "question,answer,human verdict,gpt4 verdict\nQ,A,perfect,incorrect\n",
        "question,answer,judge,verdict\nQ,A,human,perfect\nQ,A,gpt4,incorrect\n",
    ],
)
def test_people_among_the_judges_give_labels(tmp_path, text):
    rows = rows_of(write(tmp_path, text))
    assert [label for row in rows for label in labels(row)] == [("human", "perfect")]
    assert [(verdict.judge, verdict.value) for row in rows for verdict in row.verdicts] == [("gpt4", "incorrect")]


LISTED = [
    {"model": "one", "response": "Yes.", "label": "perfect"},
    {"model": "two", "response": "No.", "label": "missing"},
]


@pytest.mark.parametrize("lines", [1, 2])
@pytest.mark.parametrize(
    "nested",
    [
        {"results": LISTED},
        {"answers": LISTED},
        {"outputs": {each["model"]: {"answer": each["response"], "label": each["label"]} for each in LISTED}},
    ],
)
def test_nested_answers_give_a_row_for_each_system(tmp_path, nested, lines):
    rows = rows_of(write(tmp_path, json_lines({"prompt": "Q"} | nested) * lines), annotator="a")
    assert [(row.question, row.references, row.system, row.answer, labels(row)) for row in rows] == [
        ("Q", [], "one", "Yes.", [("a", "perfect")]),
        ("Q", [], "two", "No.", [("a", "missing")]),
    ] * lines


def test_an_answer_beside_nested_outputs_is_the_gold_answer_or_else_the_only_one(tmp_path):
    (row,) = rows_of(write(tmp_path, json_lines({"question": "Q", "answer": "A", "llm_calls": LISTED})))
    assert row.answer == "A"
    results = [{"system": "v1", "answer": "A"}]
    (row,) = rows_of(write(tmp_path, json_lines({"question": "Q", "answer": "R", "results": results})))
    assert (row.references, row.system, row.answer) == (["R"], "v1", "A")


def test_a_model_of_people_is_a_judge(tmp_path):
    (row,) = rows_of(write(tmp_path, "question,answer,judge,verdict\nQ,A,human-preference-model,perfect\n"))
    assert (row.labels, len(row.verdicts)) == ([], 1)


def test_an_empty_reply_is_an_answer_and_an_unknown_role_is_pointed_out(tmp_path):
    path = write(tmp_path, json_lines({"messages": [*chat("Q", "A", "R", ""), {"role": "kunde", "content": "S"}]}))
    assert pairs(rows_of(path)) == [("R", "")]
    assert "messages from “kunde” are neither" in warnings_of(path)


def test_a_promptfoo_metric_on_another_scale_is_read_whole_or_not_at_all(tmp_path):
    result = {"prompt": {"raw": "Q"}, "provider": {"id": "p"}, "vars": {}, "response": {"output": "A"}}
    path = write(tmp_path, json_lines(*(result | {"namedScores": {"stars": stars}} for stars in (1, 5))))
    assert [scores(row) for row in rows_of(path)] == [{}, {}]
    assert [scores(row) for row in rows_of(path, scale="1:5")] == [{"promptfoo-stars": 0}, {"promptfoo-stars": 1}]


def test_gold_answers_as_objects_stay_references(tmp_path):
    (row,) = rows_of(write(tmp_path, json_lines({"question": "Q", "answers": [{"text": "R", "answer_start": 3}]})))
    assert (row.references, row.answer) == (["R"], None)


def test_a_context_without_an_answer_is_the_questions_passage(tmp_path):
    (row,) = rows_of(write(tmp_path, "question,reference,context\nWhich way?,North,It flows north.\n"))
    assert (row.passages, row.contexts) == (["It flows north."], [])


def test_a_chat_log_gives_its_last_turn_or_every_turn():
    (last,) = rows_of(SAMPLES / "chat-log.jsonl")
    assert (last.question, last.answer, last.conversation) == ("Also at night?", "Until ten.", "c1")
    assert [turn["content"] for turn in last.history] == ["Be brief.", "Is parking free?", "Yes."]
    assert last.asked_at == datetime(2026, 3, 2, 9, tzinfo=UTC)
    assert last.contexts == ["Parking is free until 22:00."]
    assert last.sources == [{"url": "https://example.org/parking", "score": 0.8}]
    first, second = rows_of(SAMPLES / "chat-log.jsonl", every_turn=True)
    assert (first.id, first.question, first.answer, first.contexts) == ("c1:1", "Is parking free?", "Yes.", [])
    assert (first.conversation, first.asked_at, second) == ("c1", last.asked_at, last)


TOOL_USE = [{"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}, {"role": "tool", "content": "42"}]


@pytest.mark.parametrize(
    "row",
    [
        {"messages": chat("Q", "A", "Thanks")},
        {"messages": chat("Q"), "response": "A"},
        {"messages": chat("Q", "A", names=("User:", "ＡＩ"))},
        {"messages": [*chat("Q", "Let me look."), *TOOL_USE, *chat("", [{"type": "text", "text": "A"}])]},
        {"conversations": chat("Q", "A", role="from", content="value", names=("human", "gpt"))},
    ],
)
def test_chats_in_other_shapes(tmp_path, row):
    assert pairs(rows_of(write(tmp_path, json_lines(row)))) == [("Q", "A")]


def test_a_chats_label_is_about_its_last_answer(tmp_path):
    path = write(tmp_path, json_lines({"messages": chat("Q", "A", "R", "B"), "model": "v1", "label": "perfect"}))
    rows = rows_of(path, every_turn=True, annotator="a")
    assert [(row.system, labels(row)) for row in rows] == [("v1", []), ("v1", [("a", "perfect")])]


def test_a_row_without_a_chat_is_invalid(tmp_path):
    path = write(tmp_path, json_lines({"messages": chat("Q", "A")}, {"messages": []}))
    assert problems_of(path) == ["answers.csv, line 2: the chat has no message from the user"]


def test_a_promptfoo_graders_error_is_a_failure_and_assertions_give_contexts_and_references():
    passed, failed, grounded = rows_of(SAMPLES / "promptfoo-grader-error.json")
    assert scores(passed) == {"promptfoo-correct": 1, "promptfoo": 1}
    assert scores(failed) == {"promptfoo-correct": "failed", "promptfoo": "failed"}
    assert (grounded.contexts, grounded.references) == (["Bridge 3 opened in 1903."], ["It opened in 1903"])


def test_a_langfuse_trace_is_its_root_observation():
    paths = SAMPLES / "langfuse-v4-scores.jsonl", SAMPLES / "langfuse-v4-events.jsonl"
    assert [(row.id, row.question, labels(row)) for row in rows_of(*paths)] == [
        ("trace1", "When did bridge 1 open?", []),
        ("trace2", "When did bridge 2 open?", []),
        ("trace1", "", [("rater-a", "perfect")]),
        ("trace2", "", [("rater-a", "perfect")]),
    ]
    assert "line 2 and 3 more: a step inside a trace was left out" in warnings_of(*paths)
    (row,) = rows_of(SAMPLES / "langfuse-v4-trace-download.json")
    assert (row.id, row.answer, labels(row)) == ("trace1", "In 1901.", [("cm1", "perfect")])


@pytest.mark.parametrize(
    "names", [("crud-bm25.json", "crud-dense.json"), ("alce-ndoc3.json", "alce-ndoc5-summary.json")]
)
def test_two_runs_of_one_model_are_not_merged(names):
    one, other = (SAMPLES / name for name in names)
    assert "each with its own --system NAME" in refusal(one, other)
    assert "each with its own --system NAME" in refusal(one, other, system="both")
    assert {row.system[:7] for row in rows_of(one, one)} == {"gpt-3.5"}
    assert {(row.system, row.model[:7]) for row in rows_of(other, system="dense")} == {("", "gpt-3.5")}


def test_deepevals_latest_test_run():
    (row,) = rows_of(SAMPLES / "deepeval-latest-test-run.json")
    assert (row.answer, row.references, scores(row)) == ("In 1901.", ["1901"], {"deepeval-faithfulness": 1})


def test_every_ragas_metric_is_a_judge():
    assert list(scores(rows_of(SAMPLES / "ragas-metrics.csv")[1]).values()) == [0.5, 0.2, 0.3, 1, 0.5, 0.25, 0.5]


def test_a_workbooks_row_has_the_same_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 1000)
    book = openpyxl.Workbook()
    for line in (["question", "answer"], ["Q" * 600, "A" * 600]):
        book.active.append(line)
    book.save(tmp_path / "long.xlsx")
    assert "row 2: the row is longer than the limit of 1,000" in refusal(tmp_path / "long.xlsx")
