from playwright.sync_api import expect

from annotate.models import Label
from tests.annotate.queues.test_comparisons import two_systems
from tests.browser.labelling_screen import Screen
from tests.factories import add_answers


def test_a_manager_opens_a_comparison_and_labels_it(project, owner, page_of):
    pairs = two_systems(project, 2)
    (third,) = add_answers(project, 1, system="v3", text="Third {}")
    page = page_of(owner)
    page.goto("/p/trial/settings/queues/")
    page.get_by_role("link", name="Choose systems").click()
    expect(page.get_by_text("up to 2 answers")).to_be_visible()
    page.get_by_label("The other system").select_option("v2")
    expect(page.get_by_text("Choose two different systems")).to_be_visible()
    page.get_by_label("One system").select_option("v1")
    expect(page.get_by_text("up to 4 answers")).to_be_visible()
    page.get_by_role("button", name="Open the queue").click()
    expect(page.get_by_text("Labels given: 0 of 4.")).to_be_visible()

    screen = Screen(page)
    for answer_id in pairs[0] + pairs[1]:
        screen.shows(project.answers.get(pk=answer_id))
        screen.press("1")
    screen.shows(third)
    screen.settle()
    assert Label.objects.filter(source="comparison").count() == 4
