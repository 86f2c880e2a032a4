"""Imports, endpoints, judges, runs, reports and tuning. The tests do the workers' part in their own thread."""

import json

from annotate.queues.planning import recount
from judges.models import Run
from judges.runs.driver import drive
from judges.tuning import jobs
from kappadesk.site.data.tasks import import_upload
from tests.factories import add_answer, add_answers, add_judge, add_label
from tests.model_server import ModelServer, chat

TABLE = b"Frage;Antwort;Urteil\nWho?;Me;Ja\nWhere?;Here;Nein\n"
COLUMNS = ["question=Frage", "answer=Antwort", "label:a1=Urteil"]


def finish(api, started):
    run = Run.objects.get(pk=started["id"])
    (jobs.work if run.kind == "tune" else drive)(run)
    return api.get(f"runs/{run.pk}/")


def half_right(project, count):
    """Every other answer holds its reference, and is labelled so."""
    answers = [add_answer(project, f"q{n}", f"Reference q{n}" if n % 2 else "No idea at all") for n in range(count)]
    for n, answer in enumerate(answers):
        add_label(answer, "a1", "perfect" if n % 2 else "incorrect")
    recount(project)
    return answers


def test_an_upload_is_previewed_corrected_tried_and_imported(api):
    number = api.upload("imports/", TABLE, 201, start="false", columns=COLUMNS, system="v1")["id"]
    here = f"imports/{number}/"
    seen = api.get(here + "preview/")
    assert seen["files"][0]["delimiter"] == ";"
    assert "not in the rubric" in seen["obstacle"]
    api.post(here + "dry-run/", 400)

    api.patch(here, values=["Ja=perfect", "Nein=incorrect"])
    assert api.get(here + "preview/")["obstacle"] == ""
    assert api.post(here + "dry-run/")["added"]["labels"] == 2
    assert api.all("answers/") == []

    assert api.post(here + "start/")["ended"] is False
    api.patch(here, 409, system="v2")
    import_upload(number)
    done = api.get(here)
    assert (done["state"], done["ended"], done["summary"]["added"]["answers"]) == ("complete", True, 2)
    rows = [json.loads(line) for line in api.get("export/").splitlines()]
    assert {(row["system"], row["answer"], row["labels"][0]["value"]) for row in rows} == {
        ("v1", "Me", "perfect"),
        ("v1", "Here", "incorrect"),
    }


def test_a_failed_import_says_why_and_can_be_tried_again(api):
    api.upload("imports/", TABLE, 400, columns="no equals sign")
    assert api.all("imports/") == []
    number = api.upload("imports/", TABLE, columns=COLUMNS)["id"]
    import_upload(number)
    failed = api.get(f"imports/{number}/")
    assert (failed["ended"], failed["summary"]) == (True, None)
    assert "Ja" in failed["error"]
    assert api.post(f"imports/{number}/retry/")["state"] == "uploaded"
    api.post(f"imports/{number}/cancel/", 204)
    assert api.all("imports/") == []


def test_a_model_judge_is_run_paused_and_retried(api, api_of, administrator, project):
    add_answers(project, 3)
    admin = api_of(administrator)
    with ModelServer([{"verdict": "accurate"}, chat("", refusal="No"), None]) as server:
        endpoint = admin.post("/endpoints/", 201, name="local", base_url=server.url, api_key="k-1", concurrency=1)
        assert admin.patch(f"/endpoints/{endpoint['id']}/", timeout_seconds=9)["has_key"]
        judge = api.post("judges/", 201, evaluator="crag", endpoint="local", model="m")
        run = api.post("runs/", 201, judge="crag")
        assert api.post(f"runs/{run['id']}/pause/")["state"] == "paused"
        assert api.post(f"runs/{run['id']}/resume/")["state"] == "running"
        done = finish(api, run)
        assert (done["state"], done["done"], done["of"]["judge"]) == ("finished", 3, "crag")
        assert done["failed"] == sum(each["count"] for each in done["failures"]) > 0
        assert finish(api, api.post("runs/", judge="crag", scope="failed"))["total"] == done["failed"]
        assert api.get(f"judges/{judge['id']}/versions/1/")["coverage"]["scored"] == 3
        assert admin.post(f"/endpoints/{endpoint['id']}/test/", model="m")["ok"]
        assert server.requests[0].headers["authorization"] == "Bearer k-1"

    here = f"judges/{judge['id']}/"
    assert api.post(here + "versions/", model="other")["number"] == api.get(here)["version"] == 2
    assert api.post(f"runs/{api.post('runs/', judge='crag')['id']}/cancel/")["state"] == "cancelled"
    assert api.patch(here, version=1)["version"] == 1
    assert api.patch(here, removed=True)["removed"]
    api.post("runs/", 409, judge="crag")


def test_a_systems_answers_are_collected(api, api_of, administrator, project):
    add_answers(project, 2)
    with ModelServer(lambda request: "Paris") as server:
        api_of(administrator).post("/endpoints/", name="local", base_url=server.url)
        run = finish(api, api.post("collect/", 201, system="v2", endpoint="local", model="m"))
    assert (run["state"], run["system"]) == ("finished", "v2")
    assert [each["answer"] for each in api.all("answers/", system="v2")] == ["Paris", "Paris"]
    assert api.get(f"systems/{api.all('systems/')[1]['id']}/release/")["to_catch_up"] == 2


def test_a_snapshot_keeps_what_the_report_said(api, project):
    answers = half_right(project, 4)
    add_judge(project, "j", dict(zip(answers, ["incorrect", "accurate", "accurate", "accurate"], strict=True)))
    report = api.get("report/")
    assert report["judges"][0]["kappa"]["value"] == 0.5  # (3/4 - 1/2) / (1 - 1/2)
    assert api.get("report/", judges="")["judges"] == []
    assert api.get("report/", format="xlsx").startswith(b"PK")
    here = f"snapshots/{api.post('snapshots/', 201, name='First')['id']}/"
    add_label(answers[2], "a1", "perfect")
    assert api.get(here) == report != api.get("report/")
    assert api.get("gate/", judge="j", min_kappa=0.6)["passed"] is False
    api.get("gate/", 400, judge="j")
    api.delete(here)
    assert api.all("snapshots/") == []


def test_a_judge_is_aligned_accepted_and_carried_as_a_file(api, project):
    half_right(project, 60)
    judge = api.post("judges/", evaluator="token-f1")
    aligned = finish(api, api.post(f"judges/{judge['id']}/align/", 201))
    assert (aligned["state"], aligned["cause"]) == ("finished", "")
    made = aligned["made"]
    here = f"judges/{made['judge_id']}/"
    version = api.get(f"{here}versions/{made['version']}/")
    assert version["tuned"]
    assert version["fitted"]["thresholds"]

    finish(api, api.post("runs/", judge=made["judge"], version=made["version"]))
    assert api.post(here + "auto-accept/", version=made["version"], error_limit=0.3)["accepted"] == 60
    file = json.dumps(api.get(here + "export/", version=made["version"])).encode()
    assert api.upload("judges/import/", file, 201, field="file", name="copy")["evaluator"] == "token-f1"
    assert "judge-exported" in [each["action"] for each in api.all("audit/")]


def test_a_draft_is_tested_on_the_sealed_half_before_it_is_used(api, api_of, administrator, project):
    answers = half_right(project, 24)

    def reply(request):
        careful = "Be careful" in request.prompt and "No idea" in request.material
        return {"reason": "So it is.", "verdict": "incorrect" if careful else "accurate"}

    with ModelServer(reply) as server:
        api_of(administrator).post("/endpoints/", name="local", base_url=server.url)
        here = f"judges/{api.post('judges/', evaluator='crag', endpoint='local', model='m')['id']}/"
        assert api.post(here + "versions/", prompt="Be careful.", draft=True)["tuned"]
        assert finish(api, api.post(here + "sealed-test/", 201, version=2))["state"] == "finished"
    (test,) = api.get(here + "versions/2/")["tests"]
    assert (test["version"]["value"], test["against_version"], api.get(here)["version"]) == (1, 1, 1)

    by_half = {answer.question.sealed: answer.pk for answer in answers}
    api.post(here + "examples/", 409, answer=by_half[True])
    assert api.post(here + "examples/", answer=by_half[False], version=2)["parent"] == 2
    assert len(api.get(here + "versions/3/")["examples"]) == 1
    assert api.post(here + "versions/", version=3, keep_examples=[], draft=True)["number"] == 2
