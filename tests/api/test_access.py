import re

import pytest

from annotate.projects.lifecycle import create_project
from kappadesk import urls
from tests.api.caller import Caller
from tests.api.world import furnish
from tests.factories import add_user
from tests.model_server import ModelServer

ROUTES = urls.urlpatterns[0].url_patterns
OPERATIONS = [
    (method.upper(), route, operation.function.__name__)
    for route in ROUTES
    for method, operation in getattr(getattr(route.callback, "cls", None), "operations", {}).items()
]
ANYONE = {"get_me", "list_tokens", "create_token", "revoke_token", "list_projects", "create_project", "list_evaluators"}
ANNOTATOR = ANYONE | {
    *("get_project", "list_criteria", "next_answer", "save_label", "skip_answer", "flag_reference"),
    *("get_progress", "release_reservations", "list_tags", "next_pair", "save_preference"),
}
REVIEWER = ANNOTATOR | {
    *("list_labels", "list_flags", "change_flag", "list_systems", "get_release", "list_answers", "get_answer"),
    *("correct_references", "list_disputes", "settle", "list_judges", "get_judge", "list_versions", "get_version"),
    *("list_verdicts", "list_disagreements", "list_causes", "mark_cause", "list_runs", "get_run", "get_report"),
    *("list_snapshots", "save_snapshot", "get_snapshot", "check_gate", "get_system", "get_comparison"),
    *("add_tag", "change_tag", "delete_tag", "next_unchecked", "tag_answer", "get_drafting", "list_drafts"),
    *("change_draft", "list_pair_queues", "list_preferences", "list_pair_disputes", "settle_pair"),
}


@pytest.fixture
def places(project, owner):
    with ModelServer() as server:
        yield furnish(project, owner, server.url)


def address(route, places):
    places = places | {"run_id": places["drafting_id"]} if "drafting" in route.name else places
    return "/" + re.sub(r"<\w+:(\w+)>", lambda found: str(places[found[1]]), str(route.pattern))


def replies(api, places, operations=OPERATIONS):
    return {name: api.send(method, address(route, places)) for method, route, name in operations}


def test_every_route_is_named_for_the_api():
    assert all(route.name.startswith("api-") for route in ROUTES)


def test_nothing_answers_without_a_token(places):
    assert {reply.status_code for reply in replies(Caller("kd_unknown"), places).values()} == {401}


def test_a_browsers_session_is_no_token(client_of, owner):
    assert client_of(owner).get("/api/v1/me/").status_code == 401


def test_each_role_reaches_only_its_own_operations(api_of, places, teammate, reviewer):
    for user, allowed in ((teammate, ANNOTATOR), (reviewer, REVIEWER)):
        assert {name for name, reply in replies(api_of(user), places).items() if reply.status_code != 403} == allowed


def test_a_manager_reaches_nothing_of_the_administrators(api, places):
    site = [each for each in OPERATIONS if not str(each[1].pattern).startswith("projects/") and each[2] not in ANYONE]
    assert len(site) == 10
    assert {reply.status_code for reply in replies(api, places, site).values()} == {403}


def test_an_outsider_does_not_learn_that_the_project_exists(api_of, places, outsider):
    inside = [each for each in OPERATIONS if "slug" in str(each[1].pattern)]
    assert {reply.status_code for reply in replies(api_of(outsider), places, inside).values()} == {404}


def test_an_id_does_not_reach_into_another_project(api_of, places):
    api = api_of(add_user("neighbour", create_project("Other"), "manager"))
    by_id = [each for each in OPERATIONS if re.search("slug.*<int:", str(each[1].pattern))]
    found = replies(api, places | {"slug": "other"}, by_id)
    assert all(reply.status_code == 404 or "required" in reply.json()["detail"] for reply in found.values())

    other, answer = "/projects/other/", places["answer_id"]
    api.post(other + "judges/", evaluator="contains")
    api.post(other + "runs/", 404, judge="contains", answers=[answer])
    api.post(other + "queues/", 400, name="Again", answers=[answer])
    for route in ("labels/", "settlements/", "gold/"):
        api.post(other + route, 404, answer=answer, value="perfect")
    assert api.all(other + "labels/", answer=answer) == []


def test_an_annotator_is_told_no_verdict_system_or_label_of_another(api_of, places, teammate):
    found = replies(api_of(teammate), places)
    assert found["next_answer"].status_code == 200
    assert not [name for name, reply in found.items() if b"secret-" in reply.content]


def test_the_administrator_can_read_everything_but_a_key(api_of, places, administrator):
    reading = [each for each in OPERATIONS if each[0] == "GET" and each[2] not in ("check_gate", "get_comparison")]
    found = replies(api_of(administrator), places, reading)
    assert {name: reply.content for name, reply in found.items() if reply.status_code != 200} == {}
    assert not [name for name, reply in found.items() if b"secret-key" in reply.getvalue()]
