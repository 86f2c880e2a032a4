import threading

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from judges.runs.collecting import SystemConfig, start_collection
from judges.runs.driver import drive, run_version
from judges.versions.editing import save_judge
from kappadesk.site.workers import workers
from tests.factories import add_answers, add_judge
from tests.judges.runs.builders import ACCURATE, INCORRECT, KEY, PRICES, crag_at
from tests.model_server import ModelServer, error

pytestmark = pytest.mark.django_db(transaction=True)
PATIENCE = {"timeout": 60_000}


def test_from_a_new_endpoint_through_a_trial_and_a_pause_to_a_finished_run(page_of, project, administrator):
    add_answers(project, 20)
    gate = threading.Event()

    def reply(request):
        if len(server.requests) > 10:
            gate.wait(60)
        return ACCURATE if "reason" in request.schema["properties"] else {"verdict": "yes"}

    page = page_of(administrator)
    with ModelServer(reply) as server, workers():
        page.goto("/endpoints/new/")
        typed = {"Name": "local", "Base URL": server.url, "API key": KEY, "Calls at once": "1"}
        for label, text in (typed | {"tokens in": "1000", "tokens out": "5000"}).items():
            page.get_by_label(label).fill(text)
        page.get_by_role("button", name="Save").click()
        page.get_by_label("Model", exact=True).fill("m")
        page.get_by_role("button", name="Test connection").click()
        expect(page.get_by_text("strict JSON schema")).to_be_visible(**PATIENCE)

        page.goto("/p/trial/judges/")
        page.get_by_role("link", name="Add a judge").click()
        page.locator("[href='?evaluator=crag']").click()
        page.get_by_label("Model").fill("m")
        page.get_by_role("button", name="Save and try").click()
        expect(page.get_by_text("That costs about 3.00.")).to_be_visible(**PATIENCE)
        expect(page.get_by_text("It agrees.")).to_have_count(5)

        page.get_by_role("button", name="Run on all answers").click()
        expect(page.get_by_text("4 of 15 done")).to_be_visible(**PATIENCE)
        page.get_by_role("button", name="Pause").click()
        gate.set()
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_text("Every answer has its verdict.")).to_be_visible(**PATIENCE)
    assert len(server.requests) == 1 + 20


def test_the_pages_fit_a_phone_and_pass_axe(page_of, project, administrator):
    answers = add_answers(project, 30)
    add_judge(project, "gpt-4", dict.fromkeys(answers[:25], "accurate"))
    run_version(save_judge(project, "token-f1"))
    save_judge(project, "contains")
    with ModelServer([ACCURATE, "Prose.", INCORRECT, ACCURATE]) as server:
        first = crag_at(project, server, **PRICES)
        version = save_judge(project, "crag", endpoint=first.endpoint, model="n", prompt="Be strict.")
        trial = run_version(version, scope="trial")
        run_version(first, spending_cap=1)
        tried = save_judge(project, "rubric", endpoint=first.endpoint, model="n")
        run_version(tried, answers=[answers[0].pk])
        server.script = lambda sent: error(400, "The prompt is too long") if "q1?" in sent.material else "Yes."
        drive(start_collection(project, "new", first.endpoint, SystemConfig("m")))
    judge = f"judges/{version.judge_id}/"
    own = ["judges/", "judges/add/", "judges/add/?evaluator=panel", f"{judge}?trial={trial.pk}", f"{judge}edit/"]
    own += [f"judges/{tried.judge_id}/", "data/collect/"]
    page = page_of(administrator, viewport={"width": 375, "height": 700})
    for address in ["/endpoints/", f"/endpoints/{first.endpoint_id}/", *(f"/p/trial/{each}" for each in own)]:
        assert page.goto(address).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, address
        violations = Axe().run(page).response["violations"]
        assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == [], address
