import time

import pytest
from django.core.cache import cache

from judges.models import Verdict
from judges.review import disagreement_pages
from tests.factories import add_judge, add_label
from tests.judges.review.builders import labelled


@pytest.fixture
def length_at(project, reviewer, client_of, monkeypatch):
    """Three disagreements have been opened, and since then people have come to agree with the judge on "c"."""
    monkeypatch.setattr(disagreement_pages, "CACHED_FROM", 2)
    answers = {key: labelled(project, key, "perfect") for key in "abc"}
    judge, client = add_judge(project, "model", dict.fromkeys(answers.values(), "missing")), client_of(reviewer)

    def length_at(key=""):
        page = client.get(f"/p/trial/review/judges/{judge.pk}/", {"at": answers[key].pk} if key else {})
        return len(page.context["selection"].listed)

    assert length_at() == 3
    add_label(answers["c"], "rater-1", "missing")
    yield length_at
    cache.clear()


def test_a_step_keeps_a_long_list_and_opening_it_makes_it_afresh(length_at):
    assert [length_at("a"), length_at(), length_at("a")] == [3, 2, 2]


def test_a_kept_list_expires(length_at, monkeypatch):
    later = time.time() + disagreement_pages.CACHE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert length_at("a") == 2


def test_a_verdict_that_has_gone_is_not_shown_from_a_kept_list(length_at):
    Verdict.objects.filter(answer__question__key="a").delete()
    assert length_at("a") == 1
