"""Drives the labelling page as a person does."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from annotate.models import Label

READING_MS = 320  # a key that comes sooner after the last one is taken for a bounce

expect.set_options(timeout=20_000)


class Screen:
    def __init__(self, page):
        self.page = page
        page.goto("/p/trial/label/")
        self.settle()

    def settle(self):
        """Waits until the server has every choice, and the page has counted."""
        expect(self.page.locator("#progress b").first).to_be_attached()
        for _ in range(1000):
            if not self.page.evaluate("Object.keys(localStorage).some((key) => key.includes('outbox'))"):
                return
            self.page.wait_for_timeout(20)
        raise AssertionError("A choice was never saved.")

    def press(self, *keys):
        self.page.wait_for_timeout(READING_MS)
        for key in keys:
            self.page.keyboard.press(key)

    def shows(self, answer):
        expect(self.page.locator("#stage .task")).to_have_attribute("data-answer", str(answer.pk))

    def says(self, text):
        expect(self.page.locator("main").get_by_text(text).locator("visible=true")).to_be_visible()

    def stored(self, *fields):
        self.settle()
        return list(Label.objects.filter(rater__name="teammate").order_by("id").values_list(*fields))


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return [
        (fault["id"], node["html"])
        for fault in violations
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"]
    ]
