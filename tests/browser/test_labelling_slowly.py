"""Nothing typed on the labelling screen is lost, while every reply is late."""

import threading
from contextlib import contextmanager

import pytest
from django.core.signals import request_started
from playwright.sync_api import expect

from annotate.models import Flag, Label, Skip
from annotate.projects.members import remove_member
from tests.browser.labelling_screen import Screen
from tests.factories import add_answers

pytestmark = pytest.mark.django_db(transaction=True)


@contextmanager
def stalled_network():
    """The server takes up no request until the block ends."""
    is_over = threading.Event()

    def stall(**_request):
        is_over.wait(20)

    request_started.connect(stall)
    try:
        yield
    finally:
        is_over.set()
        request_started.disconnect(stall)


def opened(page):
    with page.expect_response("**/label/save/*") as loading_ahead:
        screen = Screen(page)
    loading_ahead.value.finished()
    return screen


def reasons(screen):
    screen.settle()
    return dict(Skip.objects.values_list("answer", "reason"))


def test_a_skip_keeps_what_was_typed_and_can_be_changed_and_taken_back(project, teammate, page_of):
    first, second, third = add_answers(project, 3)
    screen = opened(page_of(teammate))
    page = screen.page
    with stalled_network():
        screen.press("n", *"Hm", "Enter", "s")
        page.get_by_label("Another reason").fill("which year")
        screen.press("Escape", "s")
        expect(page.get_by_label("Another reason")).to_have_value("which year")
        screen.press("3")
        screen.shows(second)
    assert reasons(screen) == {first.pk: "The question is unclear: which year\nHm"}

    page.reload()
    screen.shows(second)
    with page.expect_response("**/label/earlier/*"), stalled_network():  # it must not arrive under the typing
        screen.press("ArrowLeft", "n", "x")
    screen.press("1", "Enter")
    screen.shows(second)
    screen.press("ArrowLeft")
    screen.says("You skipped this answer.")
    expect(page.locator("#note")).to_have_value("Hm")
    with stalled_network():
        screen.press("s", "1")
        screen.press("ArrowLeft", "n", "End", "m", "Enter", "ArrowRight")
    assert reasons(screen) == {first.pk: "I don't know the subject\nHmm"}
    with stalled_network():
        screen.press("ArrowLeft", "4")
        screen.press("2")
    screen.shows(third)
    assert reasons(screen) == {}
    assert screen.stored("answer", "value", "note") == [(first.pk, "incorrect", "Hmm"), (second.pk, "acceptable", "x1")]


def test_a_second_tab_replaces_a_label_only_when_told_to(project, teammate, page_of):
    first, second, _ = add_answers(project, 3)
    one = opened(page_of(teammate))
    two = opened(page_of(teammate))
    with stalled_network():  # a page may change its own label, even before that is saved
        one.press("1")
        one.press("ArrowLeft", "n", "a", "Enter", "2")
    assert one.stored("value", "note") == [("perfect", ""), ("acceptable", "a")]
    with stalled_network():
        two.press("n", "b", "Enter", "4")
        two.shows(second)
    two.says("You have labelled this answer “acceptable” in another tab")
    assert Label.objects.count() == 2
    two.page.reload()
    two.page.get_by_role("button", name="Use this one instead").click()
    assert two.stored("answer", "value", "note")[2:] == [(first.pk, "incorrect", "b")]


def test_typing_outlives_a_closed_tab_and_a_removed_person_is_told(project, teammate, owner, page_of):
    [first] = add_answers(project, 1)
    screen = opened(page_of(teammate))
    tabs = screen.page.context
    screen.press("n", "a", "Enter", "f", "b", "Escape")
    with stalled_network():
        screen.page.close()
    screen = opened(tabs.new_page())
    screen.shows(first)
    expect(screen.page.locator("#note")).to_have_value("a")
    with stalled_network():
        screen.press("f", "Enter")
        screen.press("f", "c", "Enter")
    screen.settle()
    assert Flag.objects.get().note == "b\nc"

    remove_member(project, teammate, by=owner)
    screen.press("1")
    screen.says("You are no longer in this project")
    project.memberships.create(user=teammate, role="annotator")
    assert screen.stored("answer", "value", "note") == [(first.pk, "perfect", "a")]
