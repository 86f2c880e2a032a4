"""A judge quotes, and its quotations are located."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judges.reports.build import build_report
from kappadesk import load_judge
from kappadesk.evaluators.base import Case
from kappadesk.functions.exchange import read_judgement, write_judgement
from kappadesk.functions.roles import FunctionJudge
from kappadesk.rubrics.presets import MADE_UP
from kappadesk.text.reasoning import final_answer, final_stretches
from kappadesk.text.spans import locate
from tests.site.data.moving import row, store
from tests.spans.rows import quoted, span

ANSWER = "<think>Was it 1910?</think>\n🙂 Built in 1910, it was **sold in\n1910** to O’Neil."
CASE = Case("When?", ANSWER, contexts=["It was built in 1910."])


def reply(*marks):
    return {"reason": "Why", "marks": [{"before": before, "text": text, "value": kind} for before, text, kind in marks]}


def test_the_rubric_judge_marks_places_in_the_whole_text(judge, server):
    marks = ("sold in", "1910", "contradicted"), ("", "to o'neil", "unsupported")
    found = judge("rubric", CASE, reply(*marks), scale=MADE_UP)
    second = ANSWER.rindex("1910")
    assert found.detail["spans"] == [span(second, second + 4, "contradicted"), quoted(ANSWER, "to O’Neil")]
    assert found.value == "marked"
    assert '"contradicted": The contexts say otherwise' in server.requests[0].prompt
    assert "It was built in 1910." in server.requests[0].material
    assert judge("rubric", CASE, reply(), scale=MADE_UP).value == "unmarked"


@pytest.mark.parametrize("text", ["It was built in 1911", "Was it 1910?", " "])
def test_a_quotation_that_is_not_in_the_answer_is_a_failure(judge, text):
    found = judge("rubric", CASE, reply(("", "Built", "unsupported"), ("", text, "unsupported")), scale=MADE_UP)
    assert (found.status, found.value) == ("failed", "")
    assert "is not in the answer" in found.reason


@pytest.mark.parametrize(
    ("text", "quotation", "place"),
    [
        ("110 or 10", "10", (7, 9)),
        ("Go, or go", "go", (7, 9)),
        ("a **b c** d", "a b  c d", (0, 11)),
        ("x <answer> y", "&lt;answer>", (2, 10)),
        ("建于（1910）年", "(1910)", (2, 8)),
        ("cafe\u0301 x", "café", (0, 5)),
    ],
)
def test_locating(text, quotation, place):
    assert locate(text, quotation) == place


def test_a_function_returns_quotations_here_or_through_the_api():
    found = FunctionJudge(lambda answer: ["1910", "1910"])({"answer": ANSWER}, MADE_UP)
    assert [each["start"] for each in found.detail["spans"]] == [ANSWER.index("1910,"), ANSWER.rindex("1910")]
    assert read_judgement(write_judgement(found)["returned"], MADE_UP, ANSWER) == found
    assert FunctionJudge(lambda answer: {"spans": ["1911"]})({"answer": ANSWER}, MADE_UP).status == "failed"


def test_a_model_and_a_function_run_from_the_command_line_to_the_report(
    project, owner, client_of, kappadesk, server, tmp_path
):
    labels = [{"annotator": "a1", "spans": [quoted(ANSWER, "to O’Neil")]}]
    store(project, *(row(key, ANSWER, contexts=["Built."], labels=labels) for key in "abc"), random_sample=True)
    server.script = lambda request: reply(("", "O’Neil", "unsupported"))
    (tmp_path / "mine.py").write_text("def mark(answer):\n    return [answer[answer.index('** to') : -1]]\n")
    assert kappadesk("judge", "trial", "rubric", "--base-url", server.url, "--model", "m")[0] == 0
    assert kappadesk("judge", "trial", "mine", "--python", f"{tmp_path / 'mine.py'}:mark")[0] == 0
    found = [(each.spans.precision.value, each.spans.recall.value) for each in build_report(project).judges]
    assert found == [(1, 1), (1, 6 / 8)]
    pk = project.judges.get(name="rubric").pk
    assert client_of(owner).get(f"/p/trial/judges/{pk}/workbench/").status_code == 200
    assert kappadesk("tune", "trial", "rubric", "--export", tmp_path / "judge.json")[0] == 0
    loaded = load_judge(tmp_path / "judge.json", base_url=server.url, api_key="none")
    assert loaded(question="Who?", answer="To O’Neil.").detail["spans"] == [span(3, 9)]


@given(st.lists(st.sampled_from(["<think>", "</think>", "\n", " ", "a.", "`", "🙂"]), max_size=12).map("".join))
def test_the_stretches_of_the_final_answer_spell_it(text):
    assert "".join(text[start:end] for start, end in final_stretches(text)) == final_answer(text)
