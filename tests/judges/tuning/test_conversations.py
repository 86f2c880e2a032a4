"""A conversation is the unit of tuning's folds, of its jackknife, and of what a judge has learned from."""

import random

import pytest

from judges.tuning import sealed
from judges.tuning.comparison import compare
from judges.versions import learned
from kappadesk.evaluators import combining
from tests.factories import add_judge
from tests.judges.tuning.worlds import fill


def conversations(project, count, turns, **fields):
    """The turns of a conversation share one label, which is drawn at random."""
    values = [random.Random(n).choice(["perfect", "incorrect"]) for n in range(count)]
    rows = [
        {
            "question": f"Turn {turn} of {n}?",
            "conversation": f"c{n}",
            "system": "v1",
            "answer": str(n),
            "labels": [{"annotator": "a1", "value": values[n]}],
            **fields,
        }
        for n in range(count)
        for turn in turns
    ]
    return fill(project, rows)


def scorer(project, name, **fields):
    scores = {each: random.Random(name + each.text).random() for each in project.answers.all()}
    return add_judge(project, name, scores, **fields).current


def test_cross_validation_holds_out_whole_conversations(project, monkeypatch):
    """Each conversation has a feature of its own, so only a leak could predict its label."""
    monkeypatch.setattr(combining, "lexical_features", lambda case: {case.answer: 1.0})
    criterion = conversations(project, 30, range(4), half="open").criteria.get()
    assert learned.trained(criterion, {})["fitted"]["cross_validated_kappa"] < 0.3


def test_more_turns_that_say_the_same_do_not_narrow_the_sealed_test(project):
    def margin(turns):
        conversations(project, 20, turns, half="sealed")
        project.judges.update(current=None)
        project.judges.all().delete()
        difference = compare(scorer(project, "new"), scorer(project, "old"))["difference"]
        return difference.n, difference.high - difference.low

    (few, alone), (many, repeated) = margin([0]), margin([1, 2])
    assert (few, many, repeated) == (20, 60, pytest.approx(alone))


def test_a_conversation_that_it_learned_one_turn_of_is_left_out(project):
    conversations(project, 20, range(3), half="sealed")
    version = scorer(project, "new", tuned=True, tuned_on=[project.questions.first().digest])
    assert len(sealed.sealed_answers(version)) == compare(version, scorer(project, "old"))["difference"].n == 57
