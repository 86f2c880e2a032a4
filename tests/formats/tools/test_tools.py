import json

import pytest

from kappadesk.formats.reading import ReadOptions, preview
from kappadesk.formats.tools import FORMATS
from tests.formats.files import json_lines, labels, pairs, problems_of, reading, rows_of, warnings_of, write

FIRST, SECOND = (f"00000000-0000-4000-8000-00000000000{number}" for number in (1, 2))


def verdicts(row):
    return [(verdict.judge, verdict.value or verdict.score) for verdict in row.verdicts]


@pytest.mark.parametrize(
    ("name", "expected", "warning"),
    [
        ("made_flat.jsonl", [(FIRST, "perfect")], "a draft is no label"),
        ("made_nested.json", [(FIRST, "perfect"), (SECOND, "acceptable")], "only a flat export marks drafts"),
    ],
)
def test_argilla_keeps_responses_and_suggestions(shared, name, expected, warning):
    (row,) = rows_of(shared / "formats/argilla" / name)
    assert (row.id, row.question, row.answer, row.references) == (
        "q1",
        "Who wrote Emma?",
        "Jane Austen.",
        ["Jane Austen"],
    )
    assert (labels(row), verdicts(row)) == (expected, [("judge-v1", "perfect")])
    assert warning in warnings_of(shared / "formats/argilla" / name)


def test_a_nested_argilla_record_gives_labels_and_a_verdict(tmp_path):
    record = {"id": "q1", "fields": {"question": "Q", "answer": "A"}}
    record["responses"] = {"ok": [{"user_id": "a1", "value": "perfect"}, {"user_id": "a2", "value": "missing"}]}
    record["suggestions"] = {"ok": {"agent": "big", "value": "incorrect"}}
    (row,) = rows_of(write(tmp_path, [record]))
    assert (row.id, row.answer, labels(row)) == ("q1", "A", [("a1", "perfect"), ("a2", "missing")])
    assert verdicts(row) == [("big", "incorrect")]


@pytest.mark.parametrize("by_id", [True, False])
def test_argilla_by_column_or_by_id_keeps_skips_and_notes(tmp_path, by_id):
    record = {"question": "Q", "answer": "A", "ok.responses": ["perfect", None], "ok.responses.users": ["a1", "a2"]}
    record |= {"ok.responses.status": ["submitted", "discarded"], "comment.responses": ["Neat"]}
    record |= {"comment.responses.users": ["a1"]}
    content = {"q1": record} if by_id else {key: [value] for key, value in ({"id": "q1"} | record).items()}
    (row,) = rows_of(write(tmp_path, content))
    assert (row.id, labels(row), row.labels[0].note, row.skips[0].annotator) == (
        "q1",
        [("a1", "perfect")],
        "Neat",
        "a2",
    )


def test_langfuse_scores_follow_their_traces_and_credit_the_author(shared):
    folder = shared / "formats/langfuse"
    trace, person, judge = rows_of(folder / "made_scores_export.jsonl", folder / "made_traces_export.jsonl")
    assert (trace.id, pairs([trace]), trace.labels) == ("t1", [("Who wrote Emma?", "Jane Austen.")], [])
    assert (person.id, labels(person), person.verdicts) == ("t1", [("Ann", "acceptable")], [])
    assert (judge.id, judge.labels, verdicts(judge)) == ("t1", [], [("langfuse-verdict", "perfect")])


def test_langfuse_single_trace(shared):
    (row,) = rows_of(shared / "formats/langfuse/real_trace_download.json")
    assert (row.question, row.answer, row.latency_ms) == ("Say 'Hello World!'", "Hello World!", 645)


def test_langfuse_chat_gives_its_last_question_and_the_history(tmp_path):
    chat = [{"role": role, "content": text} for role, text in (("user", "Hi"), ("assistant", "Hello"), ("user", "Q"))]
    trace = {"id": "t", "sessionId": None, "release": None, "input": json.dumps({"messages": chat})}
    (row,) = rows_of(write(tmp_path, [trace | {"output": {"role": "assistant", "content": "A"}}]))
    assert (row.question, row.history, row.answer) == ("Q", chat[:2], "A")


def test_langfuse_numbers_are_scores_only_on_a_scale_from_0_to_1(tmp_path):
    scores = [
        {"name": name, "source": "EVAL", "dataType": "NUMERIC", "value": value, "subject": {"kind": "trace", "id": "t"}}
        for name, value in (("overlap", 1), ("stars", 1), ("stars", 5))
    ]
    rows = rows_of(write(tmp_path, {"data": scores, "meta": {}}))
    assert [verdicts(row)[0] for row in rows] == [
        ("langfuse-overlap", 1),
        ("langfuse-stars", "1"),
        ("langfuse-stars", "5"),
    ]


def test_promptfoo_without_assertions_has_no_verdict(shared):
    (row,) = rows_of(shared / "formats/promptfoo/real_trimmed_output.json")
    assert (row.question, row.answer) == ("Rephrase this in French: I'm hungry", "J'ai faim.")
    assert (row.system, row.verdicts) == ("openai:gpt-4o-mini", [])


def test_promptfoo_compares_prompts_on_one_question_and_keeps_errors_apart(tmp_path):
    def result(label, **others):
        return {
            "prompt": {"raw": f"{label} x", "label": label},
            "provider": {"id": "m"},
            "vars": {"topic": "x"},
        } | others

    by_hand = {"score": 0, "componentResults": [{"pass": False, "assertion": {"type": "human"}}]}
    results = [
        result("short", response={"output": {"a": 1}}, gradingResult={"score": 0.5}, namedScores={"tone": 1}),
        result("long", response={"output": "B"}, gradingResult=by_hand),
        result("long", error="timed out", failureReason=2),
    ]
    rows = rows_of(write(tmp_path, {"results": {"version": 2, "results": results}}))
    assert pairs(rows) == [("topic: x", '{"a": 1}'), ("topic: x", "B"), ("topic: x", None)]
    assert [row.system for row in rows] == ["m / short", "m / long", ""]
    assert verdicts(rows[0]) == [("promptfoo-tone", 1), ("promptfoo", 0.5)]
    assert (verdicts(rows[1]), labels(rows[1])) == ([], [("promptfoo-user", "fail")])


@pytest.mark.parametrize("name", ["real_goldens.csv", "real_goldens.json"])
def test_deepeval_data_sets(shared, name):
    rows = rows_of(shared / "formats/deepeval" / name)
    assert (len(rows), pairs(rows)[1], rows[1].references) == (15, ("Solve 5 * 7", "35"), ["35"])
    assert (rows[0].contexts, rows[0].passages) == (
        ["Mountain heights list", "Moutain list"],
        ["Geography", "Mountains"],
    )


def test_deepeval_test_run_keeps_its_metrics(shared):
    (row,) = rows_of(shared / "formats/deepeval/real_test_run.json", criteria=["grade", "faithfulness"])
    assert verdicts(row) == [("deepeval-answer-relevancy", 0.92), ("deepeval-faithfulness", 0.45)]
    assert [verdict.criterion for verdict in row.verdicts] == ["", "faithfulness"]


def test_deepeval_metrics_become_verdicts_and_an_error_is_a_failure(tmp_path):
    metrics = [{"name": "Answer Relevancy", "score": 0.75}, {"name": "Bias", "score": 0, "error": "Timed out"}]
    case = {"input": "Q", "actualOutput": "A", "expectedOutput": "R", "metricsData": metrics}
    (row,) = rows_of(write(tmp_path, {"testFile": "test_shop.py", "testCases": [case]}))
    assert (row.question, row.answer, row.references) == ("Q", "A", ["R"])
    assert [(verdict.judge, verdict.status, verdict.score) for verdict in row.verdicts] == [
        ("deepeval-answer-relevancy", "scored", 0.75),
        ("deepeval-bias", "failed", None),
    ]


def test_deepeval_golden_without_an_output_is_a_question(tmp_path):
    golden = {"input": "Q", "actual_output": "", "retrieval_context": "deepeval_source=a.md,deepeval_context=One|Two"}
    (row,) = rows_of(write(tmp_path, json_lines(golden)))
    assert (row.answer, row.passages) == (None, ["a.md\nOne", "Two"])


def test_a_damaged_record_is_an_invalid_row(tmp_path):
    good = {"data": {"question": "Q"}, "annotations": []}
    path = write(tmp_path, [good, good | {"annotations": [7]}, {"annotations": []}], "tasks.json")
    assert [problem.partition(" Label Studio")[0] for problem in problems_of(path)] == [
        "tasks.json, item 2: this does not have the shape that",
        "tasks.json, item 3: the key 'data' is missing, which",
    ]
    assert reading(path).formats == {"tasks.json": "Label Studio (JSON)"}


@pytest.mark.parametrize("chosen", FORMATS)
def test_any_format_can_be_chosen_for_any_sample_without_a_crash(shared, chosen):
    paths = [path for path in sorted((shared / "formats").rglob("*")) if path.is_file()]
    assert all(file.error or file.rows_read for file in preview(paths, ReadOptions(format=chosen)).files)
