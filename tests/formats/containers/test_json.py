import json
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kappadesk.formats.containers import json_document
from kappadesk.formats.native import ROW_KEYS, row_from_dict
from kappadesk.formats.records import InvalidRow, LabelRecord, Row, SkipRecord, VerdictRecord
from tests.formats.files import json_lines, pairs, problems_of, reading, refusal, rows_of, warnings_of, write

ROWS = [{"question": "Q1", "answer": "A1"}, {"question": "Q2", "answer": "A2"}]


def test_every_field_of_the_native_row_is_read(tmp_path):
    plain = {
        "id": "q1",
        "question": "Q",
        "references": ["R", '["S"]'],
        "history": [{"role": "user", "content": "Hello"}],
        "passages": ["P"],
        "meta": {"domain": "finance"},
        "system": "v1",
        "model": "small",
        "answer": " A ",
        "contexts": ["", "C"],
        "statements": [{"text": "A", "citations": [2]}],
        "latency_ms": 840,
        "conversation": "c7",
        "times": 2,
        "rank": 2**47 - 1,
        "half": "sealed",
        "sampled": True,
        "wave": 1,
        "sampled_in": 0,
        "review": {"flags": []},
        "drafted": {"kind": "fact", "model": "big", "checked": True, "evidence": []},
        "project": {"seed": "s"},
    }
    label = {"annotator": "a1", "value": "perfect", "criterion": "grade", "part": "2:3", "note": "N", "source": "queue"}
    label |= {"blind": False, "seconds": 2.5, "rubric_version": 2}
    verdict = {"judge": "j", "value": "accurate", "score": 0.5, "confidence": 0.9, "reason": "R", "criterion": "grade"}
    verdict |= {"status": "stale", "version": 3, "repeat": 1, "detail": {"a": 1}, "usage": {"tokens": 5}}
    row = plain | {
        "asked_at": "2026-03-02T09:00:00+01:00",
        "requests": [{"asked_at": "2026-03-03", "times": 3}],
        "labels": [label | {"time": "2026-01-05T12:00:00+02:00", "history": [{"value": "missing"}]}],
        "skips": [{"annotator": "a2", "reason": "unsure"}],
        "verdicts": [verdict, {"judge": "k", "status": "failed"}],
    }
    earlier = LabelRecord("a1", "missing", "grade", "2:3")
    expected = Row(
        "rows.jsonl, line 1",
        **plain,
        asked_at=datetime(2026, 3, 2, 8, tzinfo=UTC),
        requests=((datetime(2026, 3, 3, tzinfo=UTC), 3),),
        labels=[LabelRecord(**label, time=datetime(2026, 1, 5, 10, tzinfo=UTC), history=[earlier])],
        skips=[SkipRecord("a2", "unsure")],
        verdicts=[VerdictRecord(**verdict), VerdictRecord("k", "failed")],
    )
    assert row.keys() == ROW_KEYS - {"pair", "preferences"}  # those need a row of their own: see tests/pairs
    assert row_from_dict(row, "rows.jsonl, line 1") == expected
    assert rows_of(write(tmp_path, json_lines(row, row), "rows.jsonl"))[0] == expected
    assert rows_of(write(tmp_path, json_lines(row | {"extra": 1}), "rows.jsonl")) == [expected]


@pytest.mark.parametrize(
    "content",
    [
        json_lines(*ROWS),
        "\r\n\r\n".join(map(json.dumps, ROWS)),
        "".join(json.dumps(row, indent=2) for row in ROWS),
        json.dumps(ROWS, indent=2),
        json.dumps(ROWS).replace("]", ",]"),
        json.dumps(ROWS[:1]) + "\n" + json.dumps(ROWS[1:]),
        json.dumps({"rows": ROWS}, indent=1).replace("]", ",],"),
        {"version": 1, "examples": ROWS},
        {"question": ["Q1", "Q2"], "answer": ["A1", "A2"]},
        {"question": {"0": "Q1", "1": "Q2"}, "answer": {"0": "A1", "1": "A2"}},
        {"columns": ["question", "answer"], "data": [["Q1", "A1"], ["Q2", "A2"]]},
        {"a": ROWS[0], "b": ROWS[1]},
        [{"Query": "Q1", "response": "A1"}, {"question": "Q2", "answer": "A2"}],
        [{"inputs": {"question": row["question"]}, "outputs": {"answer": row["answer"]}} for row in ROWS],
    ],
)
def test_json_is_recognised_in_every_shape_whatever_its_name(tmp_path, content):
    assert pairs(rows_of(write(tmp_path, content, "answers.json"))) == [("Q1", "A1"), ("Q2", "A2")]


def test_a_system_named_once_for_the_file_is_kept(tmp_path):
    assert [row.system for row in rows_of(write(tmp_path, {"system": "v2", "rows": ROWS}))] == ["v2", "v2"]
    rows = rows_of(write(tmp_path, {"v1": ROWS[:1], "v2": ROWS[:1]}), columns=["system=list name"])
    assert [row.system for row in rows] == ["v1", "v2"]


@pytest.mark.parametrize("shape", ["{}\n{}\n", "[{}, {}]", '{{"rows": [{}, {}]}}'])
def test_numbers_ids_and_nan_are_kept_as_meant(tmp_path, shape):
    first = '{"id": 9007199254740992, "question": "Q", "answer": 3.10, "reference": NaN}'
    second = '{"id": 9007199254740993, "question": "Q", "answer": 0, "reference": "NaN"}'
    rows = rows_of(write(tmp_path, shape.format(first, second)))
    assert [(row.id, row.answer, row.references) for row in rows] == [
        ("9007199254740992", "3.10", []),
        ("9007199254740993", "0", ["NaN"]),
    ]


def test_an_empty_answer_is_an_answer_and_null_is_none(tmp_path):
    path = write(tmp_path, json_lines({"question": "Q", "answer": ""}, {"question": "Q", "answer": None}))
    assert [row.answer for row in rows_of(path)] == ["", None]


@pytest.mark.parametrize("as_lines", [True, False])
def test_a_nul_and_a_lone_surrogate_are_replaced_with_a_warning(tmp_path, as_lines):
    rows = [{"question": "Q", "answer": answer, "meta": {answer: answer}} for answer in ("a\0b", "a\ud800b", "😀")]
    path = write(tmp_path, json_lines(*rows) if as_lines else rows)
    assert [(row.answer, row.meta) for row in rows_of(path)] == [(a, {a: a}) for a in ("a\ufffdb", "a\ufffdb", "😀")]
    assert "a NUL character or half of a surrogate pair" in warnings_of(path)


def test_one_bad_row_in_ten_thousand_is_named(tmp_path):
    lines = json_lines(*({"question": f"Q{number}"} for number in range(10_000))).splitlines()
    lines[7000] = '{"question": "Q", "answer": oops}'
    rows = list(reading(write(tmp_path, "\n".join(lines), "rows.jsonl")))
    (invalid,) = [row for row in rows if isinstance(row, InvalidRow)]
    assert (len(rows), invalid.where) == (10_000, "rows.jsonl, line 7001")
    assert "not valid JSON" in invalid.problem and "oops" in invalid.problem


@pytest.mark.parametrize(
    ("extra", "problem"),
    [
        ({"question": " "}, "the question is empty"),
        ({"question": ["a", "b"]}, 'question: “["a", "b"]” is not text'),
        ({"labels": [{"value": "perfect"}]}, "the label “perfect” names no annotator"),
        ({"labels": [{"annotator": "a1"}]}, "the label by a1 has no value"),
        ({"labels": ["perfect"]}, "labels: “perfect” is not an object"),
        ({"labels": [{"annotator": "a", "value": "x", "source": "hunch"}]}, "source: “hunch” is not one of import"),
        ({"labels": [{"annotator": "a", "value": "x", "time": "01/02/2024"}]}, "time: “01/02/2024” is not a time"),
        ({"verdicts": [{"judge": "j"}]}, "the verdict by j needs a value"),
        ({"verdicts": [{"judge": "j", "score": 4}]}, "score: “4” is not between 0 and 1"),
        ({"latency_ms": "1,250"}, "could mark thousands or decimals"),
        ({"latency_ms": -1}, "is negative"),
        ({"rank": 2**47}, "is not a whole number from 0"),
    ],
)
def test_a_bad_value_is_named_with_its_cause(extra, problem):
    assert problem in row_from_dict({"question": "Q"} | extra).problem


def test_a_key_that_first_comes_late_is_still_read(tmp_path):
    rows = [{"question": "Q"}] * 500 + [{"question": "Q", "response": "A", "mood": "good"}]
    read = reading(write(tmp_path, json_lines(*rows)))
    assert list(read)[-1].answer == "A"
    assert read.ignored_columns == ["mood"]


def test_a_misspelt_key_of_a_label_is_reported(tmp_path):
    path = write(tmp_path, [{"question": "Q", "labels": [{"annotator": "a", "value": "x", "critrion": "tone"}]}])
    assert "the key “critrion” is not known" in warnings_of(path)


def test_a_broken_document_is_refused_with_its_line(tmp_path):
    text = json.dumps(ROWS * 2000, indent=1)
    cut = refusal(write(tmp_path, text[:-1], "a.json"))
    assert cut.startswith("a.json, line 16002: this is not valid JSON (the text ends too early")
    assert refusal(write(tmp_path, text + "\n]", "a.json")).startswith("a.json, line 16003: this is not valid JSON")
    assert "code fence" in refusal(write(tmp_path, f"```json\n{text}\n```"))
    assert "the columns differ in length" in refusal(write(tmp_path, {"question": ["a", "b"], "answer": ["c"]}))
    assert problems_of(write(tmp_path, [ROWS[0], 7], "a.json")) == ["a.json, item 2: “7” is not a JSON object"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["annotator", "judge", "value", "score", "time", "text", "role"]), inner, max_size=3
        )
    ),
    max_leaves=6,
)
QUICK = settings(max_examples=80, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@QUICK
@given(st.dictionaries(st.sampled_from(sorted(ROW_KEYS)), VALUES, max_size=3))
def test_any_value_gives_a_row_or_a_reason(data):
    assert isinstance(row_from_dict({"question": "Q"} | data), Row | InvalidRow)


@QUICK
@given(st.lists(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")), min_size=1), st.booleans())
def test_any_text_survives_wherever_a_chunk_ends(tmp_path, monkeypatch, answers, escaped):
    monkeypatch.setattr(json_document, "CHUNK", 3)
    rows = [{"question": "Q", "answer": answer} for answer in answers]
    for document in (rows, {"size": 1.25e10, "rows": rows}):
        path = write(tmp_path, json.dumps(document, ensure_ascii=escaped))
        assert [row.answer for row in rows_of(path)] == answers


def test_a_trailing_comma_is_dropped_only_outside_strings(tmp_path):
    path = write(tmp_path, '{"rows": [{"question": "a \\",]", "answer": "{b,}"},]}')
    assert pairs(rows_of(path)) == [('a ",]', "{b,}")]


def test_a_rows_own_lists_are_not_taken_for_rows(tmp_path):
    (row,) = rows_of(write(tmp_path, {"contexts": [{"text": "C", "query": "search"}], "question": "Q"}))
    assert (row.question, row.passages) == ("Q", ["C"])
