import json
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from annotate.models import Label
from kappadesk.site.workers import workers

TABLE = "Fråga;Model answer;annotator;label\nVar ligger Åre?;I Jämtland;a1;Ja\nVad är 2+2?;=1+4;a1;Nej\n"


def serious_faults(page):
    found = Axe().run(page).response["violations"]
    return [fault["id"] for fault in found if fault["impact"] in ("serious", "critical")]


def test_a_file_is_corrected_imported_and_downloaded_again(page_of, owner):
    page = page_of(owner)
    page.goto("/p/trial/data/")
    page.set_input_files("#files", {"name": "svar.csv", "mimeType": "text/csv", "buffer": TABLE.encode("cp1252")})
    page.get_by_role("button", name="Upload and preview").click()

    expect(page.get_by_text("Var ligger Åre?")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_label("Fråga").select_option("question")
    page.get_by_label("Ja", exact=True).select_option("perfect")
    expect(page.get_by_text("1 value is not in the project's rubric")).to_be_visible()
    assert serious_faults(page) == []
    page.get_by_label("Nej", exact=True).select_option("incorrect")
    page.get_by_label("System", exact=True).fill("v1")
    page.get_by_role("button", name="Import", exact=True).click()

    expect(page.get_by_role("heading", name="Waiting to start")).to_be_visible()
    with workers():
        expect(page.get_by_text("Added: 2 questions, 2 answers, 2 labels.")).to_be_visible(timeout=30_000)
    assert sorted(Label.objects.values_list("value", flat=True)) == ["incorrect", "perfect"]

    page.get_by_role("link", name="Import more").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    rows = [json.loads(line) for line in Path(download.value.path()).read_text().splitlines()]
    assert [(row["system"], row["answer"]) for row in rows] == [("v1", "I Jämtland"), ("v1", "=1+4")]
    assert serious_faults(page) == []


def test_a_choice_made_the_moment_it_is_offered_reaches_the_preview(page_of, owner):
    page = page_of(owner)
    page.goto("/p/trial/data/")
    page.set_input_files("#files", {"name": "svar.csv", "mimeType": "text/csv", "buffer": TABLE.encode()})
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_text("Var ligger Åre?")).to_be_visible()
    page.wait_for_load_state()
    expect(page.locator("#value-1")).to_have_count(0)
    page.evaluate("""() => new MutationObserver((_, observer) => {
        const choice = document.getElementById("value-1");
        if (!choice) return;
        observer.disconnect();
        choice.value = "perfect";
        choice.dispatchEvent(new Event("change", { bubbles: true }));
    }).observe(document.body, { childList: true, subtree: true })""")

    page.get_by_label("Fråga").select_option("question")

    expect(page.get_by_text("1 value is not in the project's rubric")).to_be_visible()
