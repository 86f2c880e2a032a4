"""What is typed or pressed outside the labelling screen survives, however slowly the server answers."""

import threading
from contextlib import contextmanager

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone
from playwright.sync_api import expect

from annotate.models import Label
from judges.models import Cause, Run
from judges.runs import control
from judges.runs.driver import drive, run_version
from kappadesk.site.data import uploads
from tests.factories import add_answers, add_judge, add_label
from tests.judges.review.builders import dispute
from tests.judges.runs.builders import ACCURATE, crag_at
from tests.judges.tuning.worlds import RULE, fill, rows, teachable
from tests.model_server import ModelServer

expect.set_options(timeout=20_000)


@contextmanager
def slow(page, address):
    """Requests to this address hang until the block ends."""
    held, released = [], []
    page.route(address, lambda route: route.continue_() if released else held.append(route))
    yield
    released.append(True)
    for route in held:
        route.continue_()


def settlements():
    return list(Label.objects.filter(source="adjudication").order_by("id").values_list("value", "note"))


def test_notes_and_keys_in_review(page_of, project, reviewer):
    first, second, third = add_answers(project, 3)
    dispute(first)
    dispute(second)
    add_label(third, "rater-1", "missing")
    judge = add_judge(project, "model", {third: "accurate"})
    page = page_of(reviewer)
    note = page.get_by_role("textbox", name="Note")

    page.goto("/p/trial/review/")
    note.fill("Both are fair")
    page.get_by_role("link", name="Show names").click()
    expect(page.get_by_text("rater-2")).to_be_visible()
    expect(note).to_have_value("Both are fair")
    page.wait_for_load_state()
    with slow(page, "**/settle/"):
        page.keyboard.type("24")
        expect(page.locator("#toast")).to_contain_text("was not taken")
        page.keyboard.type("n, and")
    expect(page.locator(".said")).to_have_text(second.text)
    page.keyboard.type(" 1 more")
    expect(note).to_have_value(", and 1 more")

    page.goto(f"/p/trial/review/judges/{judge.pk}/")
    note.fill("A slip")
    page.keyboard.press("Escape")
    with slow(page, "**/settle/"):
        page.keyboard.type("1l")
    expect(page.locator("[data-causes] dd")).to_have_text(["0", "1", "0", "0"])
    assert settlements() == [("acceptable", "Both are fair"), ("perfect", "A slip")]
    assert list(Cause.objects.values_list("answer", "kind", "note")) == [(third.pk, "label-wrong", "A slip")]

    page.goto(f"/p/trial/answers/{first.pk}/reference/")
    page.get_by_label("Reference 1").fill("")
    page.get_by_role("button", name="Save the correction").click()
    expect(page.get_by_text("Every box is empty")).to_be_visible()
    assert project.questions.filter(references=[]).count() == 0
    page.get_by_label("Remove every reference").check()
    page.get_by_role("button", name="Save the correction").click()
    expect(page.get_by_text("The reference is corrected")).to_be_visible()
    assert project.questions.get(references=[]) == first.question


def test_a_prompt_in_the_workbench(page_of, project, owner):
    with ModelServer(teachable) as server:
        version = crag_at(fill(project, rows(16)), server)
        run_version(version)
    run = Run.objects.create(project=project, version=version, total=1)
    page = page_of(owner)
    prompt, note = page.get_by_label("Prompt"), page.get_by_label("What you changed")
    box = page.get_by_label("References may be incomplete")
    page.goto(f"/p/trial/judges/{version.judge_id}/workbench/")
    with slow(page, "**/runs/*/"):
        prompt.fill(RULE)
        note.fill("Stricter")
        box.check()
        Run.objects.filter(pk=run.pk).update(state="finished", finished=timezone.now())
    expect(page.get_by_text("Agrees with people")).to_be_visible()
    expect(prompt).to_have_value(RULE)

    page.get_by_role("link", name="Align").click()
    page.get_by_role("link", name="Workbench").click()
    page.get_by_role("button", name="Make this an example").first.click()
    expect(page.locator("#cases")).to_contain_text("It is an example")
    expect(page.locator("[data-draft-notice]")).to_contain_text("not saved yet")
    page.get_by_role("button", name="Only save").click()
    expect(page.locator(".differences")).to_contain_text(RULE)
    saved = version.judge.versions.last()
    assert (saved.prompt, saved.note, len(saved.examples)) == (RULE, "Stricter", 1)
    assert (saved.parent, saved.settings["incomplete_references"]) == (version, True)
    expect(note).to_have_value("")

    page.wait_for_load_state()  # the text shows before the script that keeps drafts has run
    prompt.fill("Second thoughts")
    page.reload()
    page.get_by_role("button", name="Discard them").click()
    page.reload()
    expect(prompt).to_have_value(RULE)


def test_a_name_in_the_import_preview_and_a_double_click(page_of, project, owner):
    batch = uploads.receive(project, owner, [SimpleUploadedFile("a.csv", b"question,answer\nWhy?,So.\n")])
    page = page_of(owner)
    page.goto(f"/p/trial/data/imports/{batch.pk}/")
    page.route("**/choose/", lambda route: route.abort(), times=1)
    with page.expect_request("**/choose/"):
        page.get_by_label("System", exact=True).fill("v7")
    page.reload()
    expect(page.get_by_label("System", exact=True)).to_have_value("v7")
    expect(page.locator("#outcome")).to_contain_text("v7")

    page.goto("/account/")
    page.get_by_role("button", name="Make a token").evaluate("b => { b.click(); setTimeout(() => b.click(), 5) }")
    secret = page.locator("#secret").input_value()
    page.reload()
    assert (page.locator("#secret").input_value(), owner.tokens.count()) == (secret, 1)


def test_a_paused_run_counts_the_answers_that_were_under_way(page_of, project, owner):
    add_answers(project, 3)
    asked, gate = threading.Event(), threading.Event()

    def reply(request):
        asked.set()
        gate.wait(60)
        return ACCURATE

    with ModelServer(reply) as server:
        run = control.start_run(crag_at(project, server, concurrency=1))
        worker = threading.Thread(target=lambda: (drive(run), connection.close()))
        worker.start()
        asked.wait(60)
        page = page_of(owner)
        page.goto("/p/trial/judges/")
        page.get_by_role("button", name="Pause").click()
        expect(page.get_by_role("button", name="Resume")).to_be_visible()
        gate.set()
        worker.join()
    expect(page.locator(".run")).to_contain_text("1 of 3 done")
