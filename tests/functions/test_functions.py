import asyncio
import builtins
import importlib
import sys
import threading
from enum import Enum
from functools import partial

import numpy as np
import pytest

from kappadesk.errors import InputError
from kappadesk.evaluators.base import Judgement
from kappadesk.evaluators.results import read_bounds
from kappadesk.functions.calling import call_each
from kappadesk.functions.roles import FunctionJudge, FunctionSystem
from kappadesk.rubrics.scale import GRADE, Option, Scale

STARS = Scale("stars", tuple(Option(str(n), n) for n in range(1, 6)))
ROW = {"question": "Who?", "answer": "<think>Hm.</think>Ada", "references": ["Ada"]}


def judged(result, scale=GRADE, bounds=None):
    return FunctionJudge(lambda answer: result, bounds=bounds)(ROW, scale)


@pytest.mark.parametrize(
    ("result", "scale", "bounds", "value", "score"),
    [
        (" Perfect", GRADE, None, "perfect", None),
        (True, GRADE, None, "accurate", None),
        (np.False_, GRADE, None, "incorrect", None),
        (np.float32(0.25), GRADE, None, "", 0.25),
        (Judgement(score=0.5), GRADE, (0, 10), "", 0.5),
        (0, GRADE, None, "", 0),
        (4, GRADE, (1, 5), "", 0.75),
        (1, STARS, None, "1", None),
        (1.0, STARS, None, "", 1),
        (1, STARS, (0, 10), "", 0.1),
        ({"value": "missing", "score": 0.5}, GRADE, None, "missing", 0.5),
    ],
)
def test_a_result_becomes_a_value_or_a_score(result, scale, bounds, value, score):
    judgement = judged(result, scale, bounds)
    assert (judgement.status, judgement.value, judgement.score) == ("scored", value, score)


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        (float("nan"), "nan is not a number"),
        (7, "7 is not from 0 to 1"),
        ("great", "“great” is not a number, nor one of: perfect"),
        ("", "is not a number"),
        ([1], "[1] is not a number"),
        ({"grade": 1}, "neither “value” nor “score”"),
        ({"score": 1, "confidence": 90}, "confidence 90"),
    ],
)
def test_nonsense_fails_with_the_reason(result, reason):
    judgement = judged(result)
    assert (judgement.status, judgement.value, judgement.score) == ("failed", "", None)
    assert reason in judgement.reason


def test_none_is_not_applicable():
    assert judged(None).status == judged({"score": None}).status == "not_applicable"


@pytest.mark.parametrize("text", ["5:1", "1", "a:b", "0:inf", "1:2:3"])
def test_a_bad_scale_is_refused(text):
    with pytest.raises(InputError, match="as in 1:5"):
        read_bounds(text)


def test_arguments_are_given_by_name_as_copies():
    def grade(answer, /, references, *, meta, strict=True):
        return answer == references.pop() and meta == {} and strict

    assert FunctionJudge(grade)(ROW, GRADE).value == "accurate"
    assert ROW["references"] == ["Ada"]
    with pytest.raises(InputError, match="needs the argument “output”"):
        FunctionJudge(lambda question, output: 1)


def test_raising_and_hanging_fail_that_call_alone():
    release = threading.Event()

    def plain(answer):
        return {"exit": sys.exit, "raise": lambda: 1 / 0, "hang": release.wait, "block": release.wait}.get(
            answer, int
        )()

    async def later(answer):
        return await asyncio.sleep(60) if answer == "hang" else plain(answer)

    for function in (plain, later):
        judge = FunctionJudge(function, timeout=0.3)
        for answer, reason in (
            ("exit", "SystemExit"),
            ("raise", "ZeroDivision"),
            ("hang", "0.3 s"),
            ("block", "0.3 s"),
        ):
            assert reason in judge({"answer": answer}, GRADE).reason
        judge.timeout = 30
        assert judge({"answer": "fine"}, GRADE).score == 0
    release.set()


def test_calls_run_together_and_async_ones_share_a_loop():
    together, loops = asyncio.Barrier(4), set()

    async def system(question):
        loops.add(asyncio.get_running_loop())
        await together.wait()
        return {"answer": question.upper(), "contexts": ["a", {"text": "b", "score": np.float32(0.5)}]}

    done = list(call_each(FunctionSystem(system, timeout=30), [{"question": text} for text in "abcdefgh"], 4))
    assert sorted((row["question"], reply.answer) for row, reply in done) == [(c, c.upper()) for c in "abcdefgh"]
    assert done[0][1].contexts == ["a", {"text": "b", "score": 0.5}]
    assert len(loops) == 1
    assert "neither text" in FunctionSystem(lambda question: None)(ROW).failure


def test_a_file_and_its_neighbours_may_have_the_names_of_our_apps(tmp_path, monkeypatch):
    monkeypatch.setattr(builtins, "__import__", builtins.__import__)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "annotate.py").write_text("VALUE = 'missing'")
    (tmp_path / "go_between.py").write_text("from annotate import VALUE\nimport judges\nMARK = judges.MARK")
    source = (
        "MARK = 'theirs'\ndef grade(answer):\n import go_between as g\n return dict(value=g.VALUE, reason=g.MARK)\n"
    )
    (tmp_path / "judges.py").write_text(source)
    judge = FunctionJudge(f"{tmp_path}/judges.py:grade")
    judgement = judge(ROW, GRADE)
    assert (judgement.value, judgement.reason, judge.name) == ("missing", "theirs", "judges.py:grade")
    from annotate import models

    assert models.Project
    assert FunctionJudge(judge._function).settings == judge.settings
    (tmp_path / "judges.py").write_text(source + "1 / 0")
    with pytest.raises(InputError, match=r"at line 5\. ZeroDivisionError"):
        FunctionJudge(f"{tmp_path}/judges.py:grade")
    (tmp_path / "judges.py").write_text(source + "# edited")
    assert FunctionJudge(f"{tmp_path}/judges.py:grade").fingerprint != judge.fingerprint


def test_a_closure_over_another_value_is_another_judge_but_not_after_counting_calls():
    def at_least(least):
        calls = 0

        def grade(answer):
            nonlocal calls
            calls += 1
            return len(answer) > least

        return grade

    used = at_least(1)
    used("Ada")
    assert FunctionJudge(used).settings == FunctionJudge(at_least(1)).settings != FunctionJudge(at_least(2)).settings


def test_a_partial_with_other_arguments_is_another_judge():
    def grade(answer, least):
        return len(answer) > least

    assert FunctionJudge(partial(grade, least=1)).fingerprint != FunctionJudge(partial(grade, least=2)).fingerprint


def test_a_bool_score_and_an_enum_keep_their_meaning():
    assert judged({"score": True}, bounds=(1, 5)).score == 1
    assert judged(Enum("Grade", "INCORRECT PERFECT").INCORRECT).value == "incorrect"  # whose value is 1


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith("their_")]:
        del sys.modules[name]


def test_an_edit_to_a_file_that_the_function_imports_is_another_judge(folder):
    (folder / "their_app").mkdir()
    files = {
        "their_app/limits.py": "LEAST = 1",
        "their_app/rules.py": "def long(text):\n from .limits import LEAST\n return len(text) > LEAST",
        "their_rag.py": "",
        "their_judge.py": "import their_rag\nfrom their_app import rules\ncheck = rules.long\n"
        "def grade(answer):\n return check(answer)",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    before = FunctionJudge("their_judge.py:grade")
    assert FunctionJudge(before._function).fingerprint == before.fingerprint
    (folder / "their_rag.py").write_text("VERSION = 2")
    assert FunctionJudge("their_judge.py:grade").fingerprint == before.fingerprint
    (folder / "their_app/limits.py").write_text("LEAST = 2")
    assert FunctionJudge("their_judge.py:grade").fingerprint != before.fingerprint


def test_an_edit_that_was_not_reloaded_is_not_credited_with_the_old_codes_verdicts(folder):
    def write(least, sign=">"):
        (folder / "their_judge.py").write_text(f"LEAST = {least}\ndef grade(answer):\n return len(answer) {sign} LEAST")

    write(1)
    module = importlib.import_module("their_judge")
    write(1, "<")
    never_read = FunctionJudge(module.grade).fingerprint
    first = FunctionJudge(importlib.reload(module).grade).fingerprint
    write(2, "<")
    with pytest.warns(UserWarning, match="Reload it"):
        assert FunctionJudge(module.grade).fingerprint == first != never_read
    assert FunctionJudge(importlib.reload(module).grade).fingerprint not in (first, never_read)


@pytest.mark.parametrize("edit", ["WORD = 'b'", "LEAST = 2", "def has(text): return text"])
def test_an_edit_to_another_cell_of_a_notebook_is_another_judge(edit):
    cells = {"WORD": "a", "LEAST": 1}
    exec("def has(text): return WORD in text\ndef grade(answer): return any(has(x) > LEAST for x in answer)", cells)
    before = FunctionJudge(cells["grade"]).fingerprint
    assert FunctionJudge(cells["grade"]).fingerprint == before
    exec(edit, cells)
    assert FunctionJudge(cells["grade"]).fingerprint != before
