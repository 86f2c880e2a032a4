"""Long work gives way to requests without starving, and heavy pages take turns."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from annotate.db import background

STEP = 0.0001


class Requests:
    """A clock, by which another thread serves for `busy` seconds and then rests for `gap`."""

    def __init__(self, busy, gap):
        self.now, self.busy, self.gap = 1.0, busy, gap

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds * 1.037  # out of step with the requests
        is_busy = self.now % (self.busy + self.gap) < self.busy
        (background.serving.add if is_busy else background.serving.discard)(0)


@pytest.fixture(autouse=True)
def fresh_state(monkeypatch):
    monkeypatch.setattr(background, "serving", set())
    monkeypatch.setattr(background, "_own", type(background._own)())
    monkeypatch.setattr(background, "_turn", threading.Lock())


def shares_of_work(monkeypatch, busy, gap):
    """Of three seconds, the share that a busy loop gets, and the share that it takes from requests."""
    monkeypatch.setattr(background, "time", clock := Requests(busy, gap))
    steps = []
    while clock.now < 4:
        background.give_way()
        steps.append(bool(background.serving))
        clock.sleep(STEP)
    return len(steps) * STEP / 3, sum(steps) * STEP / 3


@pytest.mark.parametrize("gap", [0, 0.0002, 0.0005])
def test_work_gets_about_an_eleventh_of_the_time_however_short_the_gaps_between_requests(monkeypatch, gap):
    assert 0.07 < shares_of_work(monkeypatch, 0.01, gap)[0] < 0.13


def test_work_takes_nothing_from_quick_requests_with_gaps_between_them(monkeypatch):
    share, taken = shares_of_work(monkeypatch, 0.01, 0.01)
    assert (share > 0.4, taken) == (True, 0)


def another_gets_a_turn():
    def page():
        with background.as_a_heavy_page():
            return background._own.has_turn

    with ThreadPoolExecutor(1) as other:
        return other.submit(page).result()


def test_heavy_pages_take_turns_except_while_one_only_waits(monkeypatch):
    monkeypatch.setattr(background, "SECONDS_FOR_A_TURN", 0)
    with background.as_a_heavy_page():
        assert not another_gets_a_turn()
        assert not another_gets_a_turn()  # the one that went ahead did not end this turn
        with background.only_waiting():
            assert another_gets_a_turn()
        assert not another_gets_a_turn()
    assert another_gets_a_turn()


def test_an_error_ends_the_turn(monkeypatch):
    monkeypatch.setattr(background, "SECONDS_FOR_A_TURN", 0)
    with pytest.raises(KeyError), background.as_a_heavy_page(), background.only_waiting():
        raise KeyError
    assert another_gets_a_turn()


@pytest.mark.parametrize(("page", "is_heavy"), [("report/?shown=1", True), ("", False)])
def test_a_heavy_page_has_its_turn_from_its_first_query(owner, client_of, page, is_heavy):
    client, turns = client_of(owner), []

    def note(execute, *query):
        turns.append(background._own.has_turn)
        return execute(*query)

    with connection.execute_wrapper(note):
        assert client.get(f"/p/trial/{page}").status_code < 300
    assert set(turns) == {is_heavy}
    assert another_gets_a_turn()
