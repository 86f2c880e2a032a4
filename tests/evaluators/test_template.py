from dataclasses import replace

import pytest

from kappadesk.errors import InputError
from kappadesk.evaluators import template
from kappadesk.evaluators.base import Case, Setup
from kappadesk.evaluators.registry import checked_settings, evaluate
from kappadesk.rubrics.scale import GRADE, Option, Scale

STARS = Scale("stars", tuple(Option(str(n), n) for n in range(1, 6)))
CASE = Case("Why {answer}?", 'So {question} \\1 {"score": 1}', ["A", "B"], ["One", "Two"], meta={"a b": 7})
SCORE = {"parse": r"Score: ([\d.]+)", "scale": "1:5"}
WORDS = {"parse": "(?i)(pass|fail|accurate|正确)", "map": "pass=accurate, fail=incorrect, 正确=accurate"}


class Replying:
    def __init__(self, reply):
        self.reply, self.sent = reply, []

    def complete(self, messages):
        self.sent += messages
        return self.reply


def judged(reply, scale, /, **settings):
    return evaluate("template", CASE, Setup(scale, prompt="{answer}", settings=settings), Replying(reply))


def test_placeholders_are_filled_once_and_all_else_stays():
    model = Replying("perfect")
    prompt = ' {question}|{{ answer }}|{references}|{contexts}|{meta.a b}|{"n": {"m": 1}} {{"x": 1}} {} {1-5}\n'
    assert evaluate("template", CASE, Setup(GRADE, prompt=prompt), model).value == "perfect"
    filled = ' Why {answer}?|So {question} \\1 {"score": 1}|A\nB|One\n\nTwo|7|{"n": {"m": 1}} {{"x": 1}} {} {1-5}\n'
    assert model.sent == [{"role": "user", "content": filled}]


@pytest.mark.parametrize("prompt", ["{references}", "{context}", "{passages}", "{meta.absent}"])
def test_an_answer_that_lacks_what_is_named_is_not_sent(prompt):
    model, bare = Replying("perfect"), replace(CASE, references=[], contexts=[])
    assert (evaluate("template", bare, Setup(GRADE, prompt=prompt), model).status, model.sent) == ("not_applicable", [])


@pytest.mark.parametrize(
    ("reply", "scale", "settings", "value", "score"),
    [
        ("The passage says otherwise, so it failed.", GRADE, WORDS, "incorrect", None),
        ("Score: 4/5, for 2 reasons", GRADE, SCORE, "", 0.75),
        ("**Incorrect**.", GRADE, {}, "incorrect", None),
        ("<think>Score: 1</think>Fine. Score: 4. So, Score: 4.0", GRADE, SCORE, "", 0.75),
        ("Score: 1.0", STARS, {"parse": SCORE["parse"]}, "1", None),
        ('```json\n{"Verdict": "missing", "reason": "None."}\n```', GRADE, {}, "missing", None),
        ('{"out": {"ok": false}}', GRADE, {"field": "out.ok"}, "incorrect", None),
        ('{"made_up": true}', GRADE, {"field": "made_up", "map": "true=incorrect"}, "incorrect", None),
        ("[[PASS]]", GRADE, {"parse": r"\[\[(\w+)\]\]", "map": "pass=accurate, fail=incorrect"}, "accurate", None),
    ],
)
def test_a_verdict_is_read(reply, scale, settings, value, score):
    judgement = judged(reply, scale, **settings)
    assert (judgement.status, judgement.value, judgement.score) == ("scored", value, score)


@pytest.mark.parametrize(
    ("reply", "scale", "settings", "reason"),
    [
        ("Score: 2, or Score: 5", GRADE, SCORE, "more than one verdict"),
        ("It is inaccurate.", GRADE, WORDS, "no verdict"),
        ("It is not fully accurate.", GRADE, WORDS, "negates"),
        ("回答不正确", GRADE, WORDS, "negates"),
        ("Score: 3-4", GRADE, SCORE, "more than one verdict"),
        ("Score: 4/10", GRADE, SCORE, "out of 10"),
        ("Score: 4 out of 10", STARS, {"parse": SCORE["parse"]}, "out of 10"),
        ("Score: -1", GRADE, {"parse": r"(\d+)"}, "part of a number"),
        ("Score: 6", GRADE, SCORE, "not from 1 to 5"),
        ("Score: 10", GRADE, SCORE | {"parse": r"Score: (\d)"}, "part of a number"),
        ("I cannot say.", GRADE, SCORE, "no verdict"),
        ("It is not incorrect", GRADE, {}, "nor one of"),
        ("0", STARS, {}, "not one of: 1, 2"),
        ('It says {"score": 1}.', GRADE, {}, "only quotes"),
        ('{"verdict": "perfect", "grade": "missing"}', GRADE, {}, "more than one verdict"),
        ('{"score": null}', GRADE, {"field": "score"}, "no verdict"),
        ('{"score": NaN}', GRADE, {}, "not a number"),
    ],
)
def test_a_doubtful_reply_fails(reply, scale, settings, reason):
    judgement = judged(reply, scale, **settings)
    assert (judgement.status, reason in judgement.reason) == ("failed", True), judgement


@pytest.mark.parametrize(
    ("prompt", "settings", "problem"),
    [
        ("{answer} {qestion}", {}, "no placeholder {qestion}"),
        ("Grade it.", {}, "needs a placeholder"),
        ("{answer}", {"parse": "("}, "not valid"),
        ("{answer}", {"scale": "5"}, "as in 1:5"),
        ("{answer}", {"map": "yes=good"}, "“good” is not"),
    ],
)
def test_a_template_that_cannot_work_is_refused(prompt, settings, problem):
    with pytest.raises(InputError) as raised:
        template.check(prompt, checked_settings("template", settings), GRADE)
    assert problem in str(raised.value)


@pytest.mark.parametrize("pattern", ["(a{300}){300}", "(?x)a{90 000}", "(?x)a{9#\n0000}", "(" * 14 + "a" + ")+" * 14])
def test_a_pattern_that_takes_much_memory_to_compile_is_refused(pattern):
    with pytest.raises(InputError, match="nested repeats"):
        template.check("{answer}", checked_settings("template", {"parse": pattern}), GRADE)
