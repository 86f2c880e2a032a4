import pytest
from playwright.sync_api import expect

from annotate.labels.criteria import find_criterion
from annotate.labels.gold import set_gold
from tests.browser.labelling_screen import serious_faults
from tests.factories import add_answers, add_label

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_manager_writes_a_criterion_and_is_asked_it(project, owner, page_of):
    add_answers(project, 1)
    page = page_of(owner)
    page.goto("/p/trial/settings/rubric/")
    page.get_by_role("link", name="Write your own").click()
    page.get_by_label("Name", exact=True).fill("tone")
    page.get_by_role("button", name="Add an option").click()
    page.keyboard.type("curt")
    page.keyboard.press("Tab")
    page.keyboard.type("0.5")
    page.get_by_label("Value").first.fill("polite")
    page.get_by_role("button", name="Remove this option").nth(1).click()
    page.get_by_role("button", name="Save the criterion").click()
    page.get_by_role("link", name="Label", exact=True).click()
    expect(page.get_by_role("group", name="tone").locator("b")).to_have_text(["polite", "curt"])
    assert find_criterion(project, "tone").scale.scores == {"polite": 1, "curt": 0.5}


def test_the_settings_pages_fit_a_phone_and_are_accessible(project, owner, page_of):
    [answer], grade = add_answers(project, 1), find_criterion(project)
    add_label(answer, "a1", "perfect")
    set_gold(answer, grade, "perfect")
    page = page_of(owner, viewport={"width": 375, "height": 667})
    for path in ("", "rubric/", f"rubric/{grade.pk}/", "queues/", "gold/"):
        assert page.goto(f"/p/trial/settings/{path}").ok
        assert page.evaluate("document.documentElement.scrollWidth") == 375, path
        assert serious_faults(page) == [], path
