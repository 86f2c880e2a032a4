from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from judges.runs.driver import run_version
from kappadesk.site.workers import workers
from tests.judges.runs.builders import crag_at
from tests.judges.tuning.worlds import RULE, fill, rows, teachable
from tests.model_server import ModelServer

expect.set_options(timeout=40_000)


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    return [each["id"] for each in found if each["impact"] in ("serious", "critical")]


def test_from_an_error_through_an_edit_and_a_run_to_the_sealed_result(page_of, project, owner):
    with ModelServer(teachable) as server:
        first = crag_at(fill(project, rows(56)), server)
        run_version(first)
        page = page_of(owner)
        with workers():
            page.goto(f"/p/trial/judges/{first.judge_id}/")
            page.get_by_role("link", name="Improve and test it").click()
            expect(page.locator("#cases")).to_contain_text("or perhaps one of many other places")

            page.get_by_label("Prompt").fill(RULE)
            page.get_by_role("button", name="Save and run on the open half").click()
            expect(page.locator("[data-broke]")).to_have_text("0")
            expect(page.locator(".differences ins")).to_contain_text(RULE)
            page.get_by_role("link", name="Fixed (").click()
            page.get_by_role("button", name="Make this an example").first.click()
            expect(page.locator("#cases")).to_contain_text("It is an example")
            assert serious_faults(page) == []

            page.get_by_role("link", name="Prove it on the sealed half").click()
            page.get_by_role("button", name="Take the sealed test").click()
            expect(page.locator("[data-result]")).to_contain_text("Better: on the sealed half, crag (version 2)")
            expect(page.locator("[data-looks]")).to_have_text("1")
            assert serious_faults(page) == []
            page.get_by_role("button", name="Use this version").click()
            expect(page.get_by_role("status")).to_contain_text("now use version 2")
    assert project.judges.get().current.prompt == RULE
