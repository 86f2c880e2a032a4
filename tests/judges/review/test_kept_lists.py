from collections import OrderedDict
from datetime import timedelta

import pytest

from annotate.db import background
from judges.models import Verdict
from judges.review import kept_lists
from tests.factories import add_judge, add_label
from tests.judges.review.builders import labelled


@pytest.fixture
def answers(project):
    """In the order of the list."""
    return sorted((labelled(project, key, "perfect") for key in "abc"), key=lambda answer: answer.position)


@pytest.fixture
def visit(project, owner, client_of, answers, monkeypatch):
    """Three disagreements have been opened, and since then people have come to agree with the judge on the last."""
    monkeypatch.setattr(kept_lists, "KEPT_FROM", 3)
    monkeypatch.setattr(kept_lists, "_kept", OrderedDict())
    judge, client = add_judge(project, "model", dict.fromkeys(answers, "missing")), client_of(owner)

    def visit(below="", **query):
        return client.get(f"/p/trial/review/judges/{judge.pk}/{below}", query)

    assert told(visit()) == (3, False)
    add_label(answers[2], "rater-1", "missing")
    return visit


def told(page):
    return len(page.context["selection"].listed), "The list was made" in page.text


def test_a_large_projects_list_is_kept_and_says_so_but_a_queue_is_made_afresh(visit, answers):
    assert [told(visit()), told(visit(at=answers[1].pk))] == [(3, True), (3, True)]
    assert visit("queue/").context["count"] == 2


def test_an_old_list_is_renewed_for_the_next_visit(visit, monkeypatch):
    monkeypatch.setattr(kept_lists, "RENEWED_AFTER", timedelta(0))
    monkeypatch.setattr(background, "spawn", lambda function, *arguments: function(*arguments))
    assert [told(visit()), told(visit())] == [(3, True), (2, True)]


def test_an_answer_that_is_no_disagreement_any_more_is_never_shown(visit, answers):
    assert told(visit(at=answers[2].pk)) == (2, False)
    Verdict.objects.filter(answer=answers[0]).delete()
    assert told(visit()) == (1, False)


def test_a_smaller_projects_list_is_always_made_afresh(visit, monkeypatch):
    monkeypatch.setattr(kept_lists, "KEPT_FROM", 4)
    visit("queue/")
    assert told(visit()) == (2, False)
