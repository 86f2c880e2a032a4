"""No choice is lost, whatever happens between the key and the server."""

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from annotate.labels.labelling import Choice, submit
from annotate.models import Label, Slot
from tests.browser.labelling_screen import Screen
from tests.factories import add_answers, annotator_of

pytestmark = pytest.mark.django_db(transaction=True)

SAVE = "**/label/save/*"
LOSE_REPLIES = """() => {
    const send = fetch;
    window.fetch = (...request) => send(...request).then(() => Promise.reject(new TypeError()));
}"""


def until(page, condition):
    for _ in range(500):
        if condition():
            return
        page.wait_for_timeout(20)
    raise AssertionError("It never happened.")


def with_next_loaded(page):
    with page.expect_response(SAVE):
        return Screen(page)


def test_failed_saves_are_shown_and_sent_again_in_order(project, teammate, page_of):
    first, second, third = add_answers(project, 3)
    page = page_of(teammate)
    screen = with_next_loaded(page)
    page.route(SAVE, lambda route: route.fulfill(status=507, content_type="text/plain", body="The disk is full."))
    screen.press("1")
    screen.shows(second)
    screen.says("The disk is full.")
    screen.press("ArrowLeft", "4")
    screen.press("2")
    assert not Label.objects.exists()
    page.unroute(SAVE)
    assert screen.stored("answer", "value") == [
        (first.pk, "perfect"),
        (first.pk, "incorrect"),
        (second.pk, "acceptable"),
    ]
    screen.shows(third)
    expect(page.locator("#unsaved")).to_be_hidden()


def test_a_lost_reply_and_a_reload_store_one_label(project, teammate, page_of):
    first, second = add_answers(project, 2)
    page = page_of(teammate)
    page.on("dialog", lambda warning: warning.accept())
    screen = with_next_loaded(page)
    page.evaluate(LOSE_REPLIES)
    screen.press("3")
    screen.says("The server cannot be reached.")
    assert Label.objects.count() == 1
    page.reload()
    assert screen.stored("answer", "value") == [(first.pk, "missing")]
    screen.shows(second)


def test_a_choice_outlives_an_expired_sign_in(project, teammate, page_of):
    teammate.set_password("correct horse battery")
    teammate.save()
    first, second = add_answers(project, 2)
    page = page_of(teammate)
    page.on("dialog", lambda warning: warning.accept())
    screen = with_next_loaded(page)
    Session.objects.all().delete()
    screen.press("4")
    screen.says("You have been signed out.")
    page.get_by_role("link", name="Sign in").click()
    page.locator("[name=username]").fill("teammate")
    page.locator("[name=password]").fill("correct horse battery")
    page.keyboard.press("Enter")
    screen.shows(second)
    assert screen.stored("answer", "value") == [(first.pk, "incorrect")]


def test_a_refusal_says_why_and_does_not_hold_up_later_labels(project, teammate, owner, page_of):
    first, second = add_answers(project, 2)
    screen = with_next_loaded(page_of(teammate))
    Slot.objects.filter(answer=first).update(expires=timezone.now())
    submit(annotator_of(project, owner), first.pk, [Choice("missing")])
    screen.press("1")
    screen.says("This answer is full")
    screen.says(f"{first.question.text} — perfect")
    screen.press("2")
    assert screen.stored("answer", "value") == [(second.pk, "acceptable")]


def test_a_refused_choice_and_its_note_stay_in_sight_until_dismissed(project, teammate, owner, page_of):
    first, _ = add_answers(project, 2)
    page = page_of(teammate)
    screen = with_next_loaded(page)
    Slot.objects.filter(answer=first).update(expires=timezone.now())
    submit(annotator_of(project, owner), first.pk, [Choice("missing")])
    page.locator("#note").fill("The year is off by one.")
    screen.press("Enter", "4")
    screen.says("This answer is full")
    page.reload()
    screen.says(f"{first.question.text} — incorrect")
    screen.says("The year is off by one.")
    page.get_by_role("button", name="Dismiss").click()
    page.reload()
    screen.settle()
    expect(page.locator("#refusals .notice")).to_have_count(0)


def test_reservations_are_renewed_while_someone_reads_and_freed_when_they_leave(project, teammate, page_of):
    add_answers(project, 3)
    page = page_of(teammate)
    page.clock.install()
    with_next_loaded(page)
    held = Slot.objects.filter(rater__name="teammate")
    before = timezone.now()
    held.update(expires=before)
    page.clock.fast_forward("06:00")
    with page.expect_response("**/label/renew/") as renewal:
        page.mouse.move(10, 10)
    renewal.value.finished()
    assert held.filter(expires__gt=before).count() == 2
    page.get_by_role("link", name="Overview").click()
    until(page, lambda: not held.exists())
