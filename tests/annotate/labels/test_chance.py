"""Who the Team page points out."""

import random

import pytest

from annotate.labels.chance import findings
from kappadesk.rubrics.presets import PRESETS
from kappadesk.rubrics.scale import GRADE

ITEMS = [(n, n, "") for n in range(100)]


def team(seed, *cares, with_gold=False):
    """Each person gives the true grade with their own probability, and otherwise presses any key."""
    draw = random.Random(seed)
    truth = {item: draw.choices(GRADE.values, [6, 1, 1, 2])[0] for item in ITEMS}
    ratings = {
        rater: {item: truth[item] if draw.random() < care else draw.choice(GRADE.values) for item in ITEMS}
        for rater, care in enumerate(cares, 1)
    }
    return findings(ratings, ratings if with_gold else {}, truth, GRADE)


@pytest.mark.parametrize(
    ("cares", "with_gold", "expected"),
    [
        ((0.9, 0.9, 0), False, {3: "at_chance"}),
        ((0.9, 0.9, 0, 0), False, {3: "at_chance", 4: "at_chance"}),
        ((0.9, 0), False, {1: "unclear", 2: "unclear"}),
        ((0.9, 0), True, {2: "at_chance"}),
        ((0.9, 0.9), False, {}),
    ],
)
def test_it_takes_gold_or_a_third_person_to_blame_someone(cares, with_gold, expected):
    assert team(0, *cares, with_gold=with_gold) == expected


def test_a_hard_task_or_a_weaker_colleague_blames_nobody():
    for seed in range(3):
        for cares in ((0.4, 0.4, 0.4), (0.9, 0.9, 0.6)):
            assert "at_chance" not in team(seed, *cares).values()


def test_a_strict_person_is_not_a_careless_one():
    (scale,) = PRESETS["fluency"]
    usual = {item: str(2 + item[0] % 4) for item in ITEMS}
    strict = {item: str(int(value) - 1) for item, value in usual.items()}
    assert findings({1: usual, 2: usual, 3: strict}, {}, {}, scale) == {}
