from playwright.sync_api import expect

from tests.judges.reports.test_comparison import label, two_releases


def test_a_double_click_opens_one_queue_and_the_page_follows_the_labels(project, owner, teammate, page_of):
    two_releases(project, 60, 20, lambda n: "incorrect" if n % 5 else "perfect")
    page = page_of(owner)
    page.goto("/p/trial/judges/release/")
    page.get_by_role("button", name="Is v2 worse than v1?").dblclick()
    expect(page.get_by_role("status")).to_have_text("Not known yet.", timeout=20_000)
    assert project.queues.filter(kind="comparison").count() == 1
    label(project, teammate, 24)
    expect(page.get_by_text("12 questions")).to_be_visible(timeout=20_000)
    page.get_by_role("button", name="Close the queue").click()
    expect(page.get_by_text("Questions that got worse")).to_be_visible(timeout=20_000)
