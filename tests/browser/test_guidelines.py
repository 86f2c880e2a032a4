import pytest
from playwright.sync_api import expect

from annotate.projects.lifecycle import change_project
from tests.browser.labelling_screen import Screen, serious_faults
from tests.factories import add_answers

pytestmark = pytest.mark.django_db(transaction=True)


def test_an_open_screen_gets_new_guidelines_and_a_manager_asks_for_the_earlier_labels_again(
    project, owner, teammate, page_of
):
    answers = add_answers(project, 4)
    screen = Screen(page_of(teammate))
    screen.shows(answers[0])
    screen.page.wait_for_load_state("networkidle")  # it has fetched the second answer
    change_project(project, by=owner, guidelines="Count a missing unit as **incorrect**.")
    screen.press("1")
    screen.says("The guidelines have changed")
    screen.says("Count a missing unit")
    screen.press("4")
    assert screen.stored("value", "guidelines_version") == [("perfect", 1), ("incorrect", 2)]

    page = page_of(owner)
    page.goto("/p/trial/settings/guidelines/")
    assert not serious_faults(page)
    page.get_by_role("link", name="Ask for them again").click()
    expect(page.locator("main")).to_contain_text("Labels that stop counting: 1.")
    page.get_by_role("button", name="Exclude the labels").dblclick()
    expect(page.locator("main")).to_contain_text("Labels from before version 2 are excluded")
    assert screen.stored("value") == [("incorrect",)]
