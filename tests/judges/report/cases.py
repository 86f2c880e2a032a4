"""Projects whose right figures can be worked out by hand."""

from tests.factories import add_answers, add_judge, add_label

VERDICT = {"perfect": "accurate", "acceptable": "accurate", "missing": "missing", "incorrect": "incorrect"}
# Of every ten answers. The score is (5 + 2 × 0.5 − 2) / 10 = 0.4.
TEN = ["perfect"] * 3 + ["incorrect", "acceptable", "perfect", "missing", "perfect", "acceptable", "incorrect"]


def truth(place):
    return TEN[place % 10]


def lenient(place):
    """Right, except that it accepts one incorrect answer in four."""
    return "accurate" if place % 20 == 3 else VERDICT[truth(place)]


def label(answers, count, rater="a1", **fields):
    for place, answer in enumerate(answers[:count]):
        add_label(answer, rater, truth(place), **fields)


def judge(project, answers, name="lenient", says=lenient, **fields):
    return add_judge(project, name, {answer: says(place) for place, answer in enumerate(answers)}, **fields)


def commonest(project, answers=200, labels=60):
    """One person, one system and one judge."""
    made = add_answers(project, answers)
    label(made, labels)
    judge(project, made)
    return made
