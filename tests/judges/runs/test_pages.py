import pytest
from django.urls import reverse

from annotate.accounts.links import issue_token
from annotate.models import AuditEntry, Submission
from annotate.projects.lifecycle import create_project
from judges.models import Endpoint, Judge, Run, VerdictExposure
from judges.runs import control
from judges.runs.driver import drive, run_version
from judges.versions.editing import save_judge
from judges.versions.endpoints import key_for, save_endpoint
from judges.versions.grading import KINDS
from tests.api.caller import Caller
from tests.factories import add_answers, add_judge
from tests.judges.runs.builders import ACCURATE, KEY, PRICES, crag_at, endpoint_of
from tests.model_server import ModelServer, error

ADD = "/p/trial/judges/add/"


@pytest.fixture
def server():
    with ModelServer(ACCURATE) as running:
        yield running


@pytest.fixture
def version(project, server):
    add_answers(project, 20)
    return crag_at(project, server, **PRICES)


def endpoint_form(url, **fields):
    return {"name": "scripted", "base_url": url, "concurrency": 4, "timeout_seconds": 60, **fields}


def at(route, *arguments):
    return reverse(route, args=["trial", *arguments])


def test_incomplete_references_are_set_by_flag_page_and_api(kappadesk, client_of, owner, project, version):
    kappadesk(
        "judge",
        "trial",
        "crag",
        "--name",
        "by-flag",
        "--set",
        "incomplete_references=true",
        "--model",
        "m",
        "--endpoint",
        "scripted",
        "--try",
    )
    form = {"name": "by-page", "endpoint": version.endpoint_id, "model": "m", "setting-max_words": 0}
    client_of(owner).post(f"{ADD}?evaluator=crag", form | {"setting-incomplete_references": "on"})
    config = {"endpoint": "scripted", "model": "m", "settings": {"incomplete_references": True}}
    Caller(issue_token(owner)).post("judges/", evaluator="crag", name="by-api", **config)
    chosen = {judge.name: judge.current.settings["incomplete_references"] for judge in project.judges.all()}
    assert chosen == {"crag": False, "by-flag": True, "by-page": True, "by-api": True}


def test_only_the_administrator_reaches_endpoints(client_of, owner, version):
    client, pk = client_of(owner), version.endpoint_id
    for address in ("", "new/", f"{pk}/", f"{pk}/test/", f"{pk}/delete/"):
        assert client.post(f"/endpoints/{address}", endpoint_form("http://127.0.0.1:9")).status_code == 403
    assert Endpoint.objects.get().api_key == KEY


def test_a_key_is_never_shown_again(client_of, administrator, server):
    client = client_of(administrator)
    refused = client.post("/endpoints/new/", endpoint_form("nonsense", api_key=KEY))
    saved = client.post("/endpoints/new/", endpoint_form(server.url + "/", api_key=KEY), follow=True)
    server.script = error(401, f"Incorrect API key provided: {KEY}")
    tested = client.post(f"/endpoints/{Endpoint.objects.get().pk}/test/", {"model": "m"})
    assert "http or https" in refused.text and "refused the API key" in tested.text
    assert KEY[8:] not in refused.text + saved.text + tested.text + client.get("/endpoints/").text
    assert KEY not in str(list(AuditEntry.objects.values()))
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_a_key_stays_until_the_address_changes_or_it_is_forgotten(client_of, administrator, server):
    endpoint = endpoint_of(server)

    def key_after(url, **fields):
        client_of(administrator).post(f"/endpoints/{endpoint.pk}/", endpoint_form(url, **fields))
        return Endpoint.objects.get().api_key

    assert key_after(server.url) == KEY
    assert key_after(server.url + "/other") == ""
    assert key_after(server.url, api_key="new") == "new"
    assert key_after(server.url, forget_key="on") == ""


def test_the_extra_body_goes_with_every_chat_request(client_of, administrator, version, server):
    def qwen(request):
        return ACCURATE if request.body.get("enable_thinking") is False else error(400, "enable_thinking must be false")

    server.script = qwen
    assert "enable_thinking must be false" in run_version(version).cause
    client, address = client_of(administrator), f"/endpoints/{version.endpoint_id}/"
    page = client.post(address, endpoint_form(server.url, extra_body='{"enable_thinking": false}'), follow=True)
    assert "{&quot;enable_thinking&quot;: false}</textarea>" in page.text
    assert run_version(version).done == version.verdicts.filter(status="scored").count() == 20
    client.post(f"{address}test/", {"model": "m"})
    assert "ice" in server.requests[-1].prompt and server.requests[-1].body["enable_thinking"] is False


def test_the_api_sets_and_clears_the_extra_body(administrator, server):
    api, body = Caller(issue_token(administrator)), {"chat_template_kwargs": {"enable_thinking": False}}
    address = f"/endpoints/{api.post('/endpoints/', name='e', base_url=server.url, extra_body=body)['id']}/"
    api.patch(address, 400, extra_body={"stream": True})
    assert api.patch(address, concurrency=2)["extra_body"] == body
    assert api.patch(address, extra_body={})["extra_body"] == {}


def test_verdicts_after_an_edit_that_may_change_the_model_are_told_apart(project, server):
    answers = iter(add_answers(project, 4))
    version = crag_at(project, server)

    def model_after(**changes):
        version.endpoint = save_endpoint(version.endpoint, None, **changes)
        return run_version(version, answers=[next(answers).pk]).verdicts.get().reported_model

    with ModelServer(ACCURATE) as other:
        assert model_after(extra_body={"top_k": 1}) == "scripted"  # it had given no verdict yet
        assert model_after(concurrency=2, api_key="new") == "scripted"
        assert model_after(base_url=other.url) == "scripted (endpoint revision 2)"
        assert model_after(extra_body={}) == "scripted (endpoint revision 3)"


def test_the_servers_own_key_is_for_its_own_address_only(db, server, monkeypatch):
    endpoint = endpoint_of(server, api_key="")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    keys = [key_for(endpoint)]
    for url in (server.url + "/other", server.url + "/"):
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        keys.append(key_for(endpoint))
    assert keys == ["", "", KEY]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"base_url": "http://me:secret@127.0.0.1/v1"}, "Give the key by itself"),
        ({"base_url": "http://127.0.0.1:99999"}, "http or https"),
        ({"input_price": 1}, "both prices"),
        ({"extra_body": "{thinking: no}"}, "not valid JSON"),
        ({"extra_body": "[1]"}, "must be a JSON object"),
        ({"extra_body": '{"a": NaN}'}, "must be a JSON object"),
        ({"extra_body": r'{"a": "\u0000"}'}, "must be a JSON object"),
        ({"extra_body": '{"model": "other"}'}, "cannot set “model”"),
        ({"spending_cap": 1}, "needs the endpoint"),
        ({"api_key": "密钥"}, "cannot be sent"),
    ],
)
def test_a_bad_endpoint_is_refused_on_the_form(client_of, administrator, fields, cause):
    page = client_of(administrator).post("/endpoints/new/", endpoint_form("http://127.0.0.1:9/v1") | fields)
    assert cause in page.text and not Endpoint.objects.exists()


def test_the_connection_test_says_what_works(client_of, administrator, server):
    server.script = lambda sent: error(400, "json_schema is not supported") if sent.schema else {"verdict": "yes"}
    address = f"/endpoints/{endpoint_of(server).pk}/test/"
    page = client_of(administrator).post(address, {"model": "m", "embedding_model": "e"})
    assert "JSON mode, but no schema" in page.text and "32 dimensions" in page.text
    assert Endpoint.objects.get().capabilities["m"]["mode"] == "json_object"


def test_deleting_an_endpoint_keeps_verdicts_and_stops_runs(client_of, administrator, version):
    run_version(version, answers=[version.judge.project.answers.first().pk])
    run = control.start_run(version)
    client = client_of(administrator)
    client.post(f"/endpoints/{version.endpoint_id}/delete/")
    page = client.post(at("run-change", run.pk), {"action": "resume"}, follow=True)
    assert "has no endpoint here" in page.text
    assert (Run.objects.get(pk=run.pk).state, version.verdicts.count()) == ("paused", 1)


def test_reviewers_read_and_managers_act(client_of, reviewer, teammate, outsider, version):
    run, judge = control.start_run(version), version.judge_id
    reading = [at("judges"), at("judge", judge), at("run-progress", run.pk)]
    acting = [ADD, at("collect"), at("run-change", run.pk)]
    acting += [at(route, judge) for route in ("judge-edit", "judge-run", "judge-change")]
    for user, read, act in ((reviewer, 200, 403), (teammate, 403, 403), (outsider, 404, 404)):
        client = client_of(user)
        assert {client.get(address).status_code for address in reading} == {read}
        assert {client.post(address, {"action": "cancel"}).status_code for address in acting} == {act}
    assert "Pause" not in client_of(reviewer).get(at("judges")).text


def test_another_projects_judges_and_runs_are_not_found(client_of, owner):
    foreign = save_judge(create_project("Other"), "contains")
    run, client = control.start_run(foreign), client_of(owner)
    assert client.get(at("judge", foreign.judge_id)).status_code == 404
    assert client.post(at("run-change", run.pk), {"action": "cancel"}).status_code == 404


def test_every_evaluator_has_a_form(client_of, owner, version):
    client = client_of(owner)
    choices = client.get(ADD).text
    for name in KINDS:
        assert f"?evaluator={name}" in choices and "Only save" in client.get(ADD, {"evaluator": name}).text


def test_a_trial_shows_its_verdicts_and_the_cost_of_the_rest(client_of, owner, version):
    client = client_of(owner)
    fields = {"name": "mine", "endpoint": version.endpoint_id, "model": "m", "setting-max_words": 0, "scope": "trial"}
    address = client.post(f"{ADD}?evaluator=crag", fields).url
    drive(Run.objects.get())
    assert "It agrees." not in client.get(address.partition("?")[0]).text and not VerdictExposure.objects.exists()
    page = client.get(address).text
    assert page.count("It agrees.") == VerdictExposure.objects.count() == 5
    assert "about 15 calls, with 1,500 tokens in and 300 out" in page and "about 3.00" in page


def test_a_taken_name_keeps_what_was_typed(client_of, owner, version):
    fields = {"name": "crag", "endpoint": version.endpoint_id, "model": "n", "setting-max_words": 0, "prompt": "Mine."}
    page = client_of(owner).post(f"{ADD}?evaluator=crag", fields).text
    assert "already another judge" in page and "Mine." in page


def test_a_change_is_a_version_and_can_be_taken_back(client_of, owner, version):
    client, judge = client_of(owner), version.judge_id
    fields = {"endpoint": version.endpoint_id, "model": "m", "setting-max_words": 0, "prompt": "Be strict."}
    assert "Be strict." in client.post(at("judge-edit", judge), fields, follow=True).text
    assert Judge.objects.get().current.number == 2
    client.post(at("judge-change", judge), {"action": "use", "version": 1})
    assert Judge.objects.get().current == version
    for action, removed in (("remove", True), ("restore", False)):
        client.post(at("judge-change", judge), {"action": action})
        assert Judge.objects.get().removed == removed


def test_failures_are_shown_with_their_reasons(client_of, owner, project, version, server):
    server.script = [error(400, "The prompt is too long"), ACCURATE]
    run_version(version)
    imported = add_judge(project, "gpt-4", {project.answers.first(): None})
    assert "The prompt is too long for the model" in client_of(owner).get(at("judge", version.judge_id)).text
    assert "Retry" not in client_of(owner).get(at("judge", imported.pk)).text


def test_bad_parameters_never_give_a_server_error(client_of, owner, version):
    client, judge = client_of(owner), version.judge_id
    for bad in ("x", "²", "-1", "9" * 30, "nan"):
        for name in ("version", "trial", "evaluator"):
            assert client.get(ADD if name == "evaluator" else at("judge", judge), {name: bad}).status_code < 500
        for name in ("version", "scope", "repeats", "spending_cap"):
            assert client.post(at("judge-run", judge), {name: bad}).status_code < 500
    assert not Run.objects.exists()


def test_answers_are_collected_from_the_page(client_of, owner, version, server):
    fields = {"system": "new", "endpoint": version.endpoint_id, "model": "m", "passages": 0, "context_tokens": 4000}
    client = client_of(owner)
    assert "Pause" in client.post(at("collect"), fields, follow=True).text
    server.script = [error(400, "The prompt is too long"), "Yes."]
    drive(Run.objects.get())
    page = client.get(at("collect")).text
    assert "19 of 20" in page and "too long" in page and "questions that are left" in page
    assert Submission.objects.filter(system__name="new").count() == 19
