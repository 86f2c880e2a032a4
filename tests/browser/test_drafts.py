"""From a folder of Chinese documents to the report, in one browser."""

import re

from playwright.sync_api import expect

from annotate.models import Question
from judges.models import Endpoint, Verdict
from kappadesk.site.workers import workers
from tests.browser.labelling_screen import Screen
from tests.model_server import ModelServer
from tests.site.drafts.author import CHINESE, author, write_documents


def draft(page, folder):
    page.goto("/new/")
    page.get_by_label("Name").fill("Trial")
    page.get_by_role("button", name="Create").click()
    page.get_by_role("link", name="Draft a test set").click()
    page.get_by_label("A folder").set_input_files(folder)
    page.get_by_role("button", name="Upload the documents").click()
    expect(page.get_by_text("These files were not read")).to_be_visible()
    page.get_by_label("Model").fill("scripted")
    page.get_by_role("button", name="Try a few first").click()
    expect(page.get_by_text("The other 43 would take about")).to_be_visible(timeout=20_000)
    page.get_by_role("link", name="Check the drafts").click()


def check(page):
    def press(key, then):
        page.keyboard.press(key)
        expect(page.get_by_text(then)).to_be_visible()

    expect(page.locator(".passage mark")).to_be_visible()
    page.wait_for_load_state()
    press("r", "0 accepted, 1 rejected")
    press("u", "0 accepted, 0 rejected")
    page.keyboard.press("e")
    page.keyboard.type("Dear reader: ")  # with letters that are keys outside the field
    press("ArrowDown", "Draft 1 of 7")
    page.keyboard.press("Escape")
    press("ArrowRight", "Draft 2 of 7")
    press("ArrowLeft", "Draft 1 of 7")
    expect(page.get_by_label("Question")).to_have_value(re.compile("Dear reader: "))
    page.get_by_role("button", name="Accept", exact=True).dblclick(delay=200)
    press("r", "1 accepted, 1 rejected")
    for accepted in range(2, 7):
        press("a", f"{accepted} accepted")
    page.get_by_role("button", name="Add the accepted to the project").click()


def answer_label_and_judge(page):
    page.get_by_label("System", exact=True).fill("baseline")
    page.get_by_label("Model").fill("scripted")
    page.get_by_label("Passages to show it").fill("5")
    page.get_by_role("button", name="Ask 6 questions").click()
    expect(page.get_by_text("It has answered 6 of 6 questions.")).to_be_visible(timeout=20_000)
    screen = Screen(page)
    for key in "114114":
        answer_id = page.locator("#stage .task").get_attribute("data-answer")
        screen.press(key)
        expect(page.locator(f'#stage .task[data-answer="{answer_id}"]')).to_have_count(0)
        screen.settle()
    page.goto("/p/trial/judges/add/")
    page.get_by_role("link", name="source-retrieved").click()
    page.get_by_role("button", name=re.compile("^Save and")).click()
    expect(page.get_by_text("Every answer has its verdict.")).to_be_visible(timeout=20_000)


def test_from_documents_to_the_report(page_of, administrator, tmp_path):
    folder = write_documents(tmp_path, CHINESE | {"照片.png": "?"})
    page = page_of(administrator)
    with ModelServer(author) as server, workers():
        Endpoint.objects.create(name="local", base_url=server.url)
        draft(page, folder)
        check(page)
        answer_label_and_judge(page)
    assert Question.objects.filter(text__contains="Dear reader: ").count() == 1
    assert all((folder / each.drafted["evidence"][0]["document"]).is_file() for each in Question.objects.all())
    assert Verdict.objects.filter(score=1, detail__metrics__rank=1).exists()
    page.goto("/p/trial/report/")
    sentence = re.compile(r"wrote \d of the 6 questions from documents. People checked 100% of those.")
    expect(page.get_by_text(sentence).first).to_be_visible()
