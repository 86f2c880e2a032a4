"""The routes through which a function that stays with its owner takes tasks and gives results."""

from datetime import timedelta

from django.utils import timezone

from judges.models import Run, Verdict
from judges.runs.tasks import join, sweep_runs
from tests.factories import add_answers


def start(api, name="ours", **fields):
    described = {"function": "ours.py:grade", "fingerprint": "1", "arguments": "answer", **fields}
    return f"runs/{api.post('functions/judge/', 201, name=name, **described)['id']}/work/"


def leases(api, work, count):
    return [task["lease"] for task in api.post(work, take=count)["tasks"]]


def test_each_result_is_checked_against_the_rubric_and_stored_once(api, project):
    add_answers(project, 7)
    work = start(api)
    given = ["Perfect", "superb", 7, {"value": "missing", "confidence": 2}, [[]], None, {"score": 0.25}]
    results = [{"lease": lease, "returned": each} for lease, each in zip(leases(api, work, 9), given, strict=True)]
    run = api.post(work, results=results)["run"]
    again = api.post(work, results=[each | {"returned": "incorrect"} for each in results])["run"]
    assert (run["state"], run["done"], run["failed"]) == ("finished", 7, 4) and again == run
    failed = [("failed", "", None)] * 4
    stored = [("scored", "perfect", None), *failed, ("not_applicable", "", None), ("scored", "", 0.25)]
    assert list(Verdict.objects.order_by("pk").values_list("status", "value", "score")) == stored


def test_a_lease_that_is_not_kept_goes_to_the_next_taker(api, project):
    add_answers(project, 2)
    work = start(api)
    kept, lost = leases(api, work, 2)
    assert leases(api, work, 2) == []
    Verdict.objects.update(lease_until=timezone.now())
    (task,) = api.post(work, keep=[kept], take=2, arguments=["answer"])["tasks"]
    assert list(task["arguments"]) == ["answer"]
    late = [{"lease": lost, "returned": False}]
    assert api.post(work, results=late)["run"]["done"] == 0
    results = [{"lease": lease, "returned": True} for lease in (kept, task["lease"])]
    assert api.post(work, results=results)["run"]["state"] == "finished"


def test_results_reach_only_their_own_run_and_only_a_functions(api, project):
    add_answers(project, 1)
    ours, other = start(api), start(api, "other")
    (lease,) = leases(api, other, 1)
    assert api.post(ours, results=[{"lease": lease, "returned": True}])["run"]["done"] == 0
    assert not Verdict.objects.exclude(status="pending").exists()
    api.post(other, 400, results=[{"lease": lease}])
    api.post(other, 400, keep=["nonsense"])
    api.post("judges/", evaluator="contains")
    api.post(f"runs/{api.post('runs/', judge='contains')['id']}/work/", 409, take=1)


def test_the_server_loads_nothing_and_pauses_an_abandoned_run(api, project, tmp_path):
    add_answers(project, 1)
    (path := tmp_path / "ours.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\ndef grade(answer): return True")
    work = start(api, function=f"{path}:grade")
    join(Run.objects.get().pk)
    Run.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    sweep_runs()
    reply = api.post(work, take=1)
    assert (reply["tasks"], reply["run"]["state"]) == ([], "paused")
    assert "has stopped" in reply["run"]["cause"] and not (tmp_path / "ran").exists()
