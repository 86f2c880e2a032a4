"""Failure tags, by keyboard."""

from playwright.sync_api import expect

from annotate.labels import tags
from annotate.models import Label
from kappadesk.site.workers import workers
from tests.browser.labelling_screen import Screen, serious_faults
from tests.judges.runs.builders import endpoint_of
from tests.model_server import ModelServer
from tests.site.data.moving import store
from tests.tags.worlds import STALE, by_year, counts, rate_of, rows


def use(page, role, name):
    page.get_by_role(role, name=name).first.focus()
    page.keyboard.press("Space" if role == "checkbox" else "Enter")


def test_one_key_opens_the_tags_and_a_plain_grade_stays_one_key_and_100_kb(page_of, project, teammate):
    store(project, *rows(4))
    tags.add_tag(project, STALE, "It relies on a page from 2019.")
    page, scripts = page_of(teammate), []
    page.on("response", lambda reply: reply.request.resource_type == "script" and scripts.append(reply))
    screen = Screen(page)
    screen.press("1")
    assert screen.stored("value", "tags") == [("perfect", None)]
    assert any("htmx" in each.url for each in scripts)
    assert 50_000 < sum(len(each.body()) for each in scripts) < 100_000

    screen.press("t")
    expect(page.get_by_role("checkbox", name=STALE)).to_be_visible()
    page.keyboard.type("sta\n<b>4 facts\n")
    assert serious_faults(page) == []
    screen.press("Enter")
    screen.says(f"{STALE}, <b>4 facts")
    screen.press("4")
    assert screen.stored("value", "tags")[1] == ("incorrect", ["<b>4 facts", STALE])

    screen = Screen(page)
    screen.press("ArrowLeft")
    screen.says(f"<b>4 facts, {STALE}")
    screen.press("t")
    page.keyboard.type("<b>4 facts\n\n")
    screen.press("ArrowRight")
    assert screen.stored("tags")[1:] == [(["<b>4 facts", STALE],), ([STALE],)]


def test_from_notes_to_a_tag_to_its_calibrated_judge(page_of, project, owner):
    noted = rows(24, 12, tagged=False)
    for each in noted[:12:4]:
        each["labels"][0]["note"], each["half"] = "Quotes the old price list.", "open"
    store(project, *noted, random_sample=True)
    page = page_of(owner)
    with ModelServer(by_year) as server, workers():
        endpoint_of(server)
        page.goto("/p/trial/review/")
        use(page, "link", "Notes and tags")
        use(page, "button", "Tag it")
        page.keyboard.type("wordy\n\n")
        expect(page.locator(".entries .tag")).to_have_text(["wordy"])
        assert serious_faults(page) == []
        use(page, "link", "Propose tags from the notes")
        page.get_by_label("Model").press_sequentially("m\n")
        use(page, "checkbox", f"Accept {STALE}")
        assert serious_faults(page) == []
        use(page, "button", "Add the ticked tags")
        use(page, "link", STALE)
        expect(page.locator("h1")).to_have_text(STALE)
        assert serious_faults(page) == []
        use(page, "link", "Look again")
        for left in range(12, 0, -1):
            expect(page.locator("h1")).to_contain_text(f" {left} left")
            if "2019" in page.locator(".said").inner_text():
                page.keyboard.press("1")
            page.wait_for_timeout(420)  # the same key sooner is taken for a bounce
            assert left != 11 or serious_faults(page) == []
            page.keyboard.press("ArrowRight")
        use(page, "link", "Back to the tags")
        assert counts(rate_of(project)) == (3, 12, 0)
        use(page, "link", STALE)
        use(page, "link", "Make a judge from this tag")
        expect(page.locator("h1")).to_contain_text("A judge for")
        assert serious_faults(page) == []
        page.get_by_label("Model").press_sequentially("m")
        use(page, "button", "Only save")
        use(page, "button", "Run on all answers")
        expect(page.locator("main")).to_contain_text("Every answer has its verdict.")
        use(page, "link", "Agreement with people")
        expect(page.locator("main")).to_contain_text(f"{STALE} against people")
        page.goto("/p/trial/report/#tags")
        page.get_by_text("Kinds of failure").press("Enter")
        expect(page.locator("#tags")).to_contain_text(f"is {STALE}, in 25%")
        assert serious_faults(page) == []
        page.goto(f"/p/trial/answers/{project.answers.first().pk}/")
        page.keyboard.press("t")
        page.keyboard.type("curt\n\n")
        expect(page.locator(".material .tag").filter(has_text="curt")).to_be_visible()
    assert Label.objects.filter(source="import").count() == 12
