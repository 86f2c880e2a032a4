"""The whole job, in one browser: upload, label, judge, settle, download the report."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from sklearn.metrics import cohen_kappa_score

from kappadesk.site.workers import workers
from tests.browser.labelling_screen import Screen
from tests.model_server import ModelServer

# An answer, the key that the person presses, the class that it means, and what the judge says.
CASES = [
    *((f"Right, in way {n}", "1", "accurate", "accurate") for n in range(3)),
    ("Nearly right", "2", "accurate", "accurate"),
    ("I don't know.", "3", "missing", "missing"),
    *((f"Wrong, in way {n}", "4", "incorrect", "incorrect") for n in range(2)),
    ("Wrong, but it sounds sure", "4", "incorrect", "accurate"),
]


def case_in(text):
    return next(case for case in CASES if case[0] in text)


def upload(page):
    page.goto("/")
    page.get_by_role("link", name="New project").click()
    page.get_by_label("Name").fill("Trial")
    page.get_by_role("button", name="Create").click()
    page.get_by_role("link", name="Add answers").click()
    rows = "".join(f'Question {n}?,Truth {n},"{case[0]}",hidden-name\n' for n, case in enumerate(CASES))
    table = f"question,reference,answer,system\n{rows}"
    page.set_input_files("#files", {"name": "answers.csv", "mimeType": "text/csv", "buffer": table.encode()})
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("heading", name="Imported")).to_be_visible()


def label(page):
    screen = Screen(page)
    for _ in CASES:
        task = page.locator("#stage .task")
        answer_id = task.get_attribute("data-answer")
        assert "hidden-name" not in page.content()
        screen.press(case_in(task.inner_text())[1])
        expect(page.locator(f'#stage .task[data-answer="{answer_id}"]')).to_have_count(0)
        screen.settle()
    expect(page.locator("#stage .nothing")).to_be_visible()


def judge(page, server):
    page.goto("/endpoints/new/")
    page.get_by_label("Name").fill("local")
    page.get_by_label("Base URL").fill(server.url)
    page.get_by_role("button", name="Save").click()
    page.goto("/p/trial/judges/add/?evaluator=crag")
    page.get_by_label("Model").fill("scripted")
    page.get_by_role("button", name="Save and try").click()
    page.get_by_role("button", name="Run on all answers").click()
    expect(page.get_by_text("Every answer has its verdict.")).to_be_visible()


def download(page, kind):
    page.goto("/p/trial/report/")
    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as started:
        page.get_by_role("link", name=re.compile(kind)).click()
    return Path(started.value.path()).read_text()


def test_from_upload_to_the_downloaded_report(page_of, administrator):
    page = page_of(administrator)
    script = lambda request: {"reason": "Scripted.", "verdict": case_in(request.material)[3]}  # noqa: E731
    with ModelServer(script) as server, workers():
        upload(page)
        label(page)
        judge(page, server)
    assert len(server.requests) == len(CASES) - 1  # a rule decides the refusal

    page.goto("/p/trial/review/judges/")
    page.get_by_role("link", name="Review crag").click()
    expect(page.locator(".said")).to_have_text("Wrong, but it sounds sure")
    page.wait_for_load_state()
    page.keyboard.press("2")
    expect(page.locator(".settlement")).to_contain_text("Settled after review")

    blind = cohen_kappa_score([case[2] for case in CASES], [case[3] for case in CASES])
    (crag,) = json.loads(download(page, "JSON"))["judges"]
    assert crag["kappa"]["value"] == pytest.approx(blind)
    assert crag["after_review"]["kappa"]["value"] == 1
    html = download(page, "HTML")
    assert f"{blind:.2f}" in html
    assert "after review" in html.lower()
