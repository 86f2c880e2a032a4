"""A model that answers with the operations of a real FastAPI service."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from django.urls import reverse

from annotate.accounts.links import issue_token
from annotate.models import Answer
from annotate.queues.planning import recount
from judges.models import Attempt, Endpoint, Run, ToolService
from judges.runs import control
from judges.runs.driver import drive
from kappadesk.text.tokens import estimate_tokens
from tests.api.caller import Caller
from tests.factories import add_answer
from tests.judges.runs.graph_service import graph, serving
from tests.model_server import ModelServer, chat, error


def calling(*calls):
    reply = chat(None, finish_reason="tool_calls")
    reply.body["choices"][0]["message"]["tool_calls"] = [
        {"id": f"call{number}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for number, (name, given) in enumerate(calls)
        for arguments in [given if isinstance(given, str) else json.dumps(given)]
    ]
    return reply


def results(request):
    return [each["content"] for each in request.body["messages"] if each["role"] == "tool"]


def search_then_fetch(request):
    """It knows only what the tools tell it."""
    found = [json.loads(each.partition("] ")[2])["result"] for each in results(request)]
    if not found:
        return calling(("open_search_entity_by_name", {"query": "orvane"}))
    return calling(("open_get_entity", {"query": found[0][0]})) if len(found) == 1 else f"In {found[1]['opened']} [3]."


@pytest.fixture
def world(project):
    add_answer(project, "q", "Old", question="When did the bridge at Orvane open?", passages=["A page.", "Another."])
    recount(project)
    with ModelServer(search_then_fetch) as model, ModelServer() as elsewhere, ExitStack() as service:
        app = graph(elsewhere.url)
        url = service.enter_context(serving(app))
        app.openapi()["servers"][0]["url"] = elsewhere.url.removesuffix("/v1")
        command = "answer", "trial", "--system", "kg", "--base-url", model.url, "--model", "m", "--tools", url
        yield SimpleNamespace(model=model, url=url, paths=app.state.paths, command=command, stop=service.close)
        assert elsewhere.requests == []


def collected():
    return Answer.objects.get(submissions__system__name="kg")


def test_a_search_and_then_a_fetch_answer_the_question_and_are_its_contexts(kappadesk, world):
    replies = iter([search_then_fetch, search_then_fetch, lambda _: error(503), search_then_fetch])
    world.model.script = lambda request: next(replies)(request)

    status, _out, err = kappadesk(*world.command, "--passages", "1")
    assert (status, "Warning" in err) == (0, False)

    assert collected().text == "In 1910 [3]."
    assert collected().contexts == [
        "A page.",
        'open_search_entity_by_name({"query": "orvane"})\n{"result": ["Orvane Bridge", "Orvane Bridge (film)"]}',
        'open_get_entity({"query": "Orvane Bridge"})\n{"result": {"opened": 1910, "river": "青溪"}}',
    ]
    assert world.paths == ["/openapi.json", "/open/search_entity_by_name", "/open/get_entity"]  # none twice
    offered = {each["function"]["name"]: each["function"] for each in world.model.requests[0].body["tools"]}
    assert offered.keys() == {
        "open_search_entity_by_name",
        "open_get_entity",
        "open_get_all",
        "open_moved",
        "places_name",
    }
    assert offered["open_get_entity"]["parameters"]["required"] == ["query"]
    assert "Names that are like" in offered["open_search_entity_by_name"]["description"]


def test_next_week_needs_no_flags_and_other_tools_need_another_name(kappadesk, world, project):
    assert kappadesk(*world.command, "--operation", "/open/*entity*")[0] == 0
    add_answer(project, "new", "Old")
    assert "2 of 2" in kappadesk("answer", "trial", "--system", "kg")[1]
    assert len(world.model.requests[-1].body["tools"]) == 2
    assert "Use a new system name" in kappadesk(*world.command, "--operation", "open_get_entity")[2]


def test_errors_go_back_to_the_model_and_are_recorded(kappadesk, world):
    attempts = {
        ("open_get_entity", '{"query": "Nowhere"}'): 'HTTP 404. {"detail": "No such entity"}',
        ("open_get_entity", "{}"): "HTTP 422",
        ("open_get_entity", '{"query": '): "must be a JSON object",
        ("open_get_entity", '{"url": "x"}'): "no argument “url”",
        ("open_moved", ""): "redirects elsewhere",
        ("delete_places_name", '{"name": "a"}'): "no tool",
        ("places_name", '{"name": "../open/get_all"}'): "stand in a path",
        ("places_name", '{"name": "a?b#c@d", "fields": 2}'): '["a?b#c@d", 2]',
    }
    world.model.script = [calling(*attempts), "I don't know."]

    assert kappadesk(*world.command, "--max-calls", "8")[0] == 0

    shown = results(world.model.requests[-1])
    for words, result, context in zip(attempts.values(), shown, collected().contexts, strict=True):
        assert words in result and context.endswith(result.partition("] ")[2])


def test_calls_and_their_results_stay_within_the_limits(kappadesk, world):
    everything = calling(*[("open_get_all", {})] * 2)
    world.model.script = lambda request: "Many." if request.body["tool_choice"] == "none" else everything

    assert kappadesk(*world.command, "--max-calls", "3", "--tool-tokens", "400")[0] == 0

    assert world.paths.count("/open/get_all") == 3
    kept = [each.removeprefix("open_get_all({})\n").removesuffix(" … (cut off)") for each in collected().contexts]
    assert list(map(estimate_tokens, kept)) == [200, 100, 100]
    assert "No more calls" in results(world.model.requests[-1])[3]


def test_a_model_that_never_stops_calling_fails_that_question(kappadesk, world):
    world.model.script = calling(("open_get_all", {}))
    status, _out, err = kappadesk(*world.command, "--max-calls", "1")
    assert (status, "went on calling" in err, len(world.model.requests)) == (1, True, 3)


def test_a_service_that_is_down_gives_no_answer(kappadesk, world):
    world.model.script = lambda request: world.stop() or search_then_fetch(request)
    status, _out, err = kappadesk(*world.command)
    assert (status, "Cannot reach the tools" in err) == (1, True)
    assert not Attempt.objects.filter(status="answered").exists()


def test_a_model_without_tools_pauses_the_run(kappadesk, world):
    world.model.script = error(400, "library/smol:latest does not support tools")
    assert "cannot call tools" in kappadesk(*world.command)[2]
    assert Run.objects.get().state == "paused"


def test_a_model_that_never_calls_a_tool_is_pointed_out(kappadesk, world, owner, client_of):
    world.model.script = "In 1910."
    assert "called no tool" in kappadesk(*world.command, "--passages", "1")[2]
    assert "called no tool" in client_of(owner).get(reverse("collect", args=["trial"])).text
    assert "key" not in control.why_abandoned(Run.objects.get())


def test_mistakes_are_named_and_leave_no_run(kappadesk, world):
    for flags, words in {
        ("--tools", world.url.replace("openapi.json", "docs")): "not an OpenAPI 3 description",
        ("--tools", f"{world.url}x"): "HTTP 404",
        ("--tools", "openapi.json"): "description's address",
        ("--operation", "get_entty"): "open_get_entity",
        ("--max-calls", "0"): "from 1 to 100",
    }.items():
        status, _out, err = kappadesk(*world.command, *flags)
        assert (status, words in err) == (2, True), err
    assert "goes with --tools" in kappadesk(*world.command[:-2], "--max-calls", "2")[2]
    assert not Run.objects.exists()


def test_the_server_does_not_carry_on_with_a_commands_address(kappadesk, world):
    world.model.script = error(401)
    kappadesk(*world.command)
    assert "administrator does not allow" in drive(control.resume(Run.objects.get())).cause
    assert world.paths == ["/openapi.json"]


def test_the_administrator_sets_the_address_and_a_manager_chooses(world, project, owner, administrator, client_of):
    administrator, manager = client_of(administrator), client_of(owner)
    assert manager.post(reverse("tools-add"), {"name": "Graph", "url": world.url}).status_code == 403
    page = administrator.post(reverse("tools-add"), {"name": "Graph", "url": world.url}).url
    allowed = ["open_search_entity_by_name", "open_get_entity", "open_get_all"]
    administrator.post(page, {"name": "Graph", "operations": allowed})
    service, endpoint = ToolService.objects.get(), Endpoint.objects.create(name="e", base_url=world.model.url)
    form = {"system": "kg", "endpoint": endpoint.pk, "model": "m", "passages": 1, "context_tokens": 99}
    form |= {"tool_service": service.pk, "tools": "http://127.0.0.1:9/"}

    collect, ticked = reverse("collect", args=["trial"]), f"operations_{service.pk}"
    assert "Choose from 1" in manager.post(collect, form).text
    assert "not one of the available" in manager.post(collect, form | {ticked: ["open_moved"]}).text
    manager.post(collect, form | {ticked: allowed[:2]})
    drive(Run.objects.get())
    assert (collected().text, len(world.model.requests[0].body["tools"])) == ("In 1910 [3].", 2)

    add_answer(project, "new", "Old")
    manager.post(collect, {"again": "kg"})
    assert drive(Run.objects.last()).done == 1

    api = Caller(issue_token(owner, "script"))
    body = {"system": "all", "endpoint": "e", "model": "m", "tools": "Graph"}
    api.post("collect/", 404, **body | {"tools": world.url})
    api.post("collect/", 400, **body, operations=["open_moved"])
    api.post("collect/", 201, **body)
    administrator.post(page, {"delete": "1"})
    assert (Run.objects.last().state, sorted(Run.objects.last().options["operations"])) == ("paused", sorted(allowed))
