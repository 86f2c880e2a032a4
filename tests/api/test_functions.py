"""The routes through which a function that stays with its owner takes tasks and gives results."""

from dataclasses import asdict
from datetime import timedelta

import pytest
from django.utils import timezone

from annotate.models import Criterion
from judges.models import Run, Verdict
from judges.runs import control
from judges.runs.tasks import join, sweep_runs
from judges.tuning import jobs
from kappadesk.rubrics.presets import PRESETS
from tests.api.test_pipeline import half_right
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


def test_the_server_loads_nothing_and_pauses_a_run_until_its_caller_is_back(api, project, tmp_path):
    add_answers(project, 1)
    (path := tmp_path / "ours.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\ndef grade(answer): return True")
    work = start(api, function=f"{path}:grade")
    join(Run.objects.get().pk)
    Run.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    sweep_runs()
    (run,) = api.all("runs/")
    assert run["state"] == "paused" and "has stopped" in run["cause"]
    (lease,) = leases(api, work, 1)
    assert api.post(work, results=[{"lease": lease, "returned": True}])["run"]["state"] == "finished"
    assert not (tmp_path / "ran").exists()


def test_two_versions_of_a_function_take_the_sealed_test(api, project):
    half_right(project, 40)
    for fingerprint, grade in (("1", lambda answer: True), ("2", lambda answer: "Reference" in answer)):
        work = start(api, fingerprint=fingerprint, scope="labelled")
        tasks = api.post(work, take=40)["tasks"]
        api.post(work, results=[{"lease": t["lease"], "returned": grade(t["arguments"]["answer"])} for t in tasks])
    here = f"judges/{api.all('judges/')[0]['id']}/"
    jobs.work(Run.objects.get(pk=api.post(here + "sealed-test/", 201)["id"]))
    (test,) = api.get(here + "versions/2/")["tests"]
    assert (test["outcome"], test["version"]["value"], test["baseline"]["value"]) == ("better", 1, 0)


def test_a_version_that_gives_no_verdict_falls_back_to_the_one_that_was_in_use(api, project):
    add_answers(project, 1)
    for fingerprint, returned, in_use in (
        ("a", True, 1),
        ("b", "?", 1),
        ("c", False, 3),
        ("b", "?", 3),
        ("d", None, 3),
    ):
        start(api, fingerprint=fingerprint)
        work = start(api, fingerprint=fingerprint)  # carries on the same run
        api.post(work, results=[{"lease": leases(api, work, 1)[0], "returned": returned}])
        assert (project.judges.get().current.number, Run.objects.open().count()) == (in_use, 0)


@pytest.mark.parametrize(
    ("rubric", "returned", "scored"),
    [
        ("grade", [1, 1, 2, 5, 5], 0),
        ("grade", [0, 1, 7, 8, 10], 0),
        ("grade", [0, 1, 1, 0.5, 7], 4),
        ("fluency", [1.0, 2.0, 3.0, 4.0], 0),
        ("fluency", [1, 0, 0.5], 2),
        ("fluency", [1, 2, 5], 3),
    ],
)
def test_a_1_is_no_grade_where_the_other_numbers_show_a_missing_scale(api, project, rubric, returned, scored):
    Criterion.objects.filter(project=project).update(options=list(map(asdict, PRESETS[rubric][0].options)))
    add_answers(project, len(returned))
    work = start(api)
    results = [{"lease": lease, "returned": each} for lease, each in zip(leases(api, work, 9), returned, strict=True)]
    assert api.post(work, results=results)["run"]["failed"] == len(returned) - scored
    assert Verdict.objects.filter(status="scored").count() == scored
    assert all("scale" in each.reason for each in Verdict.objects.filter(status="failed"))


@pytest.mark.parametrize("returned", [[1, 1, 2, 4, 5], [2, 4, 5, 1, 1]])
def test_a_1_is_not_the_best_score_before_the_run_has_ended(api, project, returned):
    add_answers(project, 9)
    work = start(api)
    for each in returned:
        run = api.post(work, results=[{"lease": leases(api, work, 1)[0], "returned": each}])["run"]
    assert (run["state"], run["done"], run["failed"]) == ("running", 5, 5)
    assert not Verdict.objects.filter(status="scored").exists()


@pytest.mark.parametrize(
    ("returned", "scale", "warned"),
    [
        ([1, 1, 1], "", True),
        ([1, 1, 4], "", True),
        ([1, 1, 0], "", False),
        ([1, 1, 1], "0:1", False),
        ([True], "", False),
    ],
)
def test_a_run_says_when_a_1_is_only_assumed_to_be_the_best(api, project, returned, scale, warned):
    add_answers(project, 9)
    work = start(api, scale=scale)
    api.post(work, results=[{"lease": leases(api, work, 1)[0], "returned": each} for each in returned])
    control.pause(Run.objects.get())
    assert ("is assumed" in api.get(work.removesuffix("work/"))["warning"]) == warned
