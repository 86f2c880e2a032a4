"""What a real browser sends on a double click, and after going back."""

from playwright.sync_api import expect

from judges.models import Run
from tests.factories import add_answers, add_judge, add_label
from tests.judges.runs.builders import endpoint_of
from tests.model_server import ModelServer
from tests.tags.worlds import by_year


def test_a_double_click_pays_once_and_going_back_means_it_anew(page_of, project, administrator):
    add_label(add_answers(project, 1, sealed=False)[0], "rater-1", "incorrect", note="An old page.")
    page = page_of(administrator)
    with ModelServer(by_year, delay=0.5) as server:
        endpoint = endpoint_of(server)
        page.goto("/p/trial/review/tags/propose/")
        page.get_by_label("Model", exact=True).fill("m")
        page.get_by_role("button", name="Ask the model").evaluate(
            "b => { b.click(); setTimeout(() => b.click(), 200) }"
        )
        expect(page.get_by_role("button", name="Add the ticked tags")).to_be_visible(timeout=20_000)
        assert sum("An old page." in each.prompt for each in server.requests) == 1

    with ModelServer() as server:
        type(endpoint).objects.update(base_url=server.url)
        sent = []
        page.on("request", lambda request: request.method == "POST" and sent.append(request))
        page.goto(f"/endpoints/{endpoint.pk}/")
        page.get_by_role("button", name="Test connection").evaluate("b => { b.click(); b.click() }")
        expect(page.locator("#connection")).not_to_be_empty(timeout=20_000)
        page.wait_for_load_state("networkidle")
        assert len(sent) == 1

    add_judge(project, "contains", evaluator="contains")
    page.goto("/p/trial/judges/")
    tokens = page.locator("[name=csrfmiddlewaretoken]")
    first = tokens.first.input_value()
    for count in (1, 2):
        tokens.evaluate_all("(all, first) => all.forEach((each) => (each.value = first))", first)  # as if cached
        with page.expect_navigation():
            page.get_by_role("button", name="Run", exact=True).click()
        assert Run.objects.count() == count
        Run.objects.all().update(state="cancelled")
        page.go_back()
