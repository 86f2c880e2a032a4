import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from judges.reports import stored
from kappadesk.site.demos import nq301
from tests.judges.reports.cases import add_answers, judge, label, lenient, load

expect.set_options(timeout=20_000)

WORDS_OUTSIDE_CHARTS = r"""() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), words = [];
  while (walker.nextNode()) {
    const node = walker.currentNode, range = document.createRange();
    range.selectNode(node);
    const shown = node.parentElement.checkVisibility() && range.getBoundingClientRect().top < innerHeight;
    if (shown && !node.parentElement.closest("figure, .skip-link")) words.push(...node.data.split(/\s+/));
  }
  return words.filter(word => /\w/.test(word));
}"""


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")]


def test_choose_save_and_download_a_file_that_fetches_nothing(project, page_of, reviewer, tmp_path):
    answers = add_answers(project, 50)
    label(answers, 40)
    judge(project, answers, says=lambda place: {"value": lenient(place), "confidence": 0.9})
    judge(project, answers, "metric", lambda place: place / 50)
    page = page_of(reviewer, viewport={"width": 390, "height": 800})
    page.goto("/p/trial/report/")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert serious_faults(page) == []
    page.set_viewport_size({"width": 340, "height": 800})
    assert page.locator(".headline-judges .scroll").evaluate("box => box.scrollWidth - box.clientWidth") == 0

    page.get_by_text("Choose", exact=True).click()
    page.get_by_label("metric").uncheck()
    page.get_by_role("button", name="Show the report").click()
    expect(page.locator("#judges h3")).to_have_text(["lenient"])
    page.get_by_text("Snapshots", exact=True).click()
    page.get_by_label("Name").fill("First release")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("First release")
    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="HTML").click()
    download.value.save_as(tmp_path / "report.html")

    page.goto("/p/trial/report/")
    page.get_by_role("link", name="People: incorrect, Judge: accurate, 2").click()
    page.wait_for_url("**/report/cells/**")

    file, fetched = page_of(color_scheme="dark"), []
    file.on("request", lambda request: fetched.append(request.url))
    file.goto((tmp_path / "report.html").as_uri())
    assert fetched == [file.url]
    expect(file.locator("#judges h3")).to_have_text(["lenient"])
    assert serious_faults(file) == []
    folded = file.get_by_text("Weighted kappa")
    expect(folded).to_be_hidden()
    file.emulate_media(media="print")
    assert folded.evaluate("element => element.checkVisibility()")


@pytest.mark.parametrize("at_work", [False, True])
def test_a_newer_report_comes_by_itself_unless_it_would_wipe_what_was_typed(
    project, page_of, reviewer, monkeypatch, at_work
):
    answers = add_answers(project, 50)
    label(answers, 40)
    stored.fresh_report(project)
    judge(project, answers)
    monkeypatch.setattr(stored, "ask_for", lambda _row: None)
    page = page_of(reviewer)
    page.goto("/p/trial/report/")
    expect(page.locator(".report-age")).to_contain_text("out of date")
    expect(page.get_by_text("Show the latest")).to_be_hidden()
    if at_work:
        page.get_by_text("Snapshots", exact=True).click()
        page.get_by_label("Name").fill("First rel")
    stored.fresh_report(project)
    if at_work:
        expect(page.get_by_text("Show the latest")).to_be_visible()
        expect(page.get_by_label("Name")).to_have_value("First rel")
        expect(page.get_by_label("Name")).to_be_focused()
        page.keyboard.press("Escape")
        page.get_by_text("Show the latest").click()
    expect(page.locator("#judges h3")).to_have_text(["lenient"])
    expect(page.locator(".report-age")).to_have_count(0)


def test_the_first_screen_of_nq301_holds_three_answers_in_few_words(project, page_of, owner, shared):
    load(project, nq301.rows(shared / "data/nq301"), random_sample=True)
    page = page_of(owner)
    page.goto("/p/trial/report/")
    expect(page.locator(".headline h2")).to_have_text(
        ["How good is each system?", "Which judge to trust?", "What to do next"], timeout=120_000
    )
    for headline in page.locator(".headline").all():
        expect(headline.locator("figure")).to_be_in_viewport(ratio=1)
    assert 60 < len(page.evaluate(WORDS_OUTSIDE_CHARTS)) < 120
    assert serious_faults(page) == []
