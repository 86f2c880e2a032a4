"""A team's own workbook comes in as it is, and a wrong file is seen first and taken back."""

import csv
import io

from openpyxl import Workbook
from playwright.sync_api import expect

from annotate.models import Batch
from kappadesk.site.data import dry_runs
from kappadesk.site.data.exports import analysis_rows
from kappadesk.site.workers import workers
from tests.browser.test_data import serious_faults

SHEET = """\
No.,Customer question,Right answer,Old bot,New bot,Old bot - Rater A,Old bot - Rater B,New bot - Rater A,New bot - Rater B
1,Is parking free?,Yes,"Yes, all day.",Yes.,Good,Good,Good,Good
2,Is lunch served?,On weekdays,No.,Monday to Friday.,Wrong,Wrong,Good,OK
3,Is there a lift?,No,I cannot tell.,Yes.,No answer,No answer,Wrong,Wrong
"""  # noqa: E501
WORDS = {"Good": "perfect", "OK": "acceptable", "Wrong": "incorrect", "No answer": "missing"}
GRADES = [
    ("Old bot", "perfect", "perfect"),
    ("v2", "perfect", "perfect"),
    ("Old bot", "incorrect", "incorrect"),
    ("v2", "perfect", "acceptable"),
    ("Old bot", "missing", "missing"),
    ("v2", "incorrect", "incorrect"),
]
WRONG = "No.,Customer question,system,Rater A\n1,Is parking free?,v2,incorrect\n2,Is lunch served?,v2,missing\n"


def as_workbook(text):
    book, file = Workbook(), io.BytesIO()
    for line in csv.reader(io.StringIO(text)):
        book.active.append([int(cell) if cell.isdigit() else cell for cell in line])
    book.save(file)
    return file.getvalue()


def upload(page, name, content):
    page.goto("/p/trial/data/")
    page.set_input_files("#files", {"name": name, "mimeType": "application/octet-stream", "buffer": content})
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_role("heading", name="Check before importing")).to_be_visible(timeout=20_000)
    page.wait_for_load_state()


def grades(project):
    return [(row["system"], row["label.grade:Rater A"], row["label.grade:Rater B"]) for row in analysis_rows(project)]


def test_a_team_sheet_is_imported_and_a_wrong_file_is_undone(page_of, owner, project, monkeypatch):
    page = page_of(owner)
    start = page.get_by_role("button", name="Import", exact=True)
    with workers():
        upload(page, "team-sheet.xlsx", as_workbook(SHEET))
        page.get_by_label("From", exact=True).last.fill("v2")
        page.keyboard.press("Enter")
        expect(page.get_by_label("About").last).to_have_value("v2")
        for word, value in WORDS.items():
            page.get_by_label(word, exact=True).select_option(value)
        expect(page.get_by_text("Would add: 3 questions, 6 answers, 12 labels.")).to_be_visible(timeout=20_000)
        page.get_by_label("Skip invalid rows").press("Enter")
        page.reload()
        assert (Batch.objects.order_by("id").first().state, serious_faults(page)) == ("uploaded", [])
        start.dblclick()
        expect(page.get_by_text("Added: 3 questions, 6 answers, 12 labels.")).to_be_visible(timeout=20_000)
        assert grades(project) == GRADES

        monkeypatch.setattr(dry_runs, "ROWS_AT_ONCE", 0)  # as with a large file, the worker checks it
        upload(page, "wrong.csv", WRONG.encode())
        consent = page.get_by_label("Yes, replace 2 labels by Rater A.")
        consent.check()
        with page.expect_response("**/choose/"):
            page.get_by_label("missing", exact=True).select_option("incorrect")
        expect(page.get_by_text("Checking every row")).to_be_visible()
        expect(consent).not_to_be_checked(timeout=20_000)
        consent.check()
        start.click()
        expect(page.get_by_text("Replaced: 2 labels by Rater A.")).to_be_visible(timeout=20_000)
        assert grades(project) != GRADES

        page.get_by_role("link", name="Undo…").click()
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_text("Undone", exact=True)).to_be_visible(timeout=20_000)
    assert grades(project) == GRADES
