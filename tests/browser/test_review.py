import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from annotate.models import Label
from judges.models import Cause
from tests.factories import add_answers, add_judge, add_label
from tests.judges.review.builders import dispute

REVIEW = "/p/trial/review/"
expect.set_options(timeout=20_000)


@pytest.fixture
def answers(project):
    return [dispute(each, note="A note") for each in add_answers(project, 3)]


def settlements():
    return list(Label.objects.filter(source="adjudication").order_by("id").values_list("answer_id", "value", "note"))


def showing(page, answer):
    expect(page.locator(".said")).to_have_text(answer.text)


def test_one_key_settles_and_the_last_one_can_be_changed(page_of, reviewer, answers):
    page = page_of(reviewer)
    page.goto(REVIEW)
    page.keyboard.type("n1 of 2")
    page.keyboard.press("Escape")
    page.keyboard.press("2")
    showing(page, answers[1])
    page.keyboard.press("ArrowLeft")
    expect(page.locator("[aria-pressed=true]")).to_contain_text("acceptable")
    page.keyboard.press("4")
    showing(page, answers[1])
    page.keyboard.press("ArrowRight")
    showing(page, answers[2])

    expect(page.locator("[data-count]")).to_have_text("2")
    assert settlements() == [(answers[0].pk, "acceptable", "1 of 2"), (answers[0].pk, "incorrect", "")]


def test_a_held_or_doubled_key_settles_one_only(page_of, reviewer, answers):
    page = page_of(reviewer)
    page.goto(REVIEW)
    # The test moves the page's clock, so that a slow machine cannot turn a doubled key into two deliberate ones.
    page.evaluate("() => { window.time = 0; performance.now = () => window.time }")
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))

    page.keyboard.press("1")
    page.keyboard.press("1")
    showing(page, answers[1])
    page.keyboard.down("1")
    page.evaluate("() => { window.time = 5000 }")
    page.keyboard.down("1")  # still held
    page.keyboard.up("1")
    page.keyboard.press("3")
    showing(page, answers[2])

    assert len(sent) == 2
    assert settlements() == [(answers[0].pk, "perfect", ""), (answers[1].pk, "missing", "")]


def test_a_failed_save_is_seen_and_can_be_sent_again(page_of, reviewer, answers):
    page = page_of(reviewer)
    page.goto(REVIEW)
    page.route("**/settle/", lambda route: route.abort())
    page.get_by_role("textbox", name="Note").fill("Kept")
    page.get_by_role("button", name="missing").click()
    expect(page.locator("#unsaved")).to_contain_text("This was not saved. The server cannot be reached.")
    page.unroute("**/settle/")

    cookies = page.context.cookies()
    page.context.clear_cookies(name="kappadesk_session")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#unsaved")).to_contain_text("sign in")
    showing(page, answers[0])
    assert settlements() == []

    page.context.add_cookies(cookies)
    page.get_by_role("button", name="Try again").click()
    showing(page, answers[1])
    expect(page.locator("#unsaved")).to_be_hidden()
    assert settlements() == [(answers[0].pk, "missing", "Kept")]


def test_a_judges_error_is_settled_and_given_a_cause_by_keyboard(page_of, project, reviewer):
    answers = add_answers(project, 2)
    for answer in answers:
        add_label(answer, "rater-1", "incorrect")
    add_judge(project, "model", dict.fromkeys(answers, "accurate"))
    page = page_of(reviewer)
    page.goto(REVIEW + "judges/")
    page.get_by_role("link", name="Review model").click()
    page.wait_for_load_state()
    page.get_by_role("textbox", name="Note").fill("A slip")
    page.keyboard.press("Escape")
    page.keyboard.press("1")
    expect(page.locator(".settlement")).to_contain_text("Settled after review")
    page.keyboard.press("l")
    showing(page, answers[1])
    page.keyboard.press("j")

    expect(page.locator("[data-causes] dd")).to_have_text(["1", "1", "0", "0"])
    assert list(Cause.objects.order_by("id").values_list("kind", "note")) == [
        ("label-wrong", "A slip"),
        ("judge-wrong", ""),
    ]


def test_the_pages_fit_a_phone_and_pass_axe(page_of, project, owner, answers):
    judge = add_judge(project, "model", dict.fromkeys(answers, "missing"))
    page = page_of(owner, viewport={"width": 375, "height": 700})
    for address in ("review/", f"review/judges/{judge.pk}/", f"answers/?judge={judge.pk}", f"answers/{answers[0].pk}/"):
        page.goto("/p/trial/" + address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, address
        violations = Axe().run(page).response["violations"]
        assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == [], address
