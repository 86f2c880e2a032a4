"""A run ends only when all that it was asked for is done, whatever other runs and earlier failures did."""

from datetime import timedelta

import pytest
from django.utils import timezone

from judges.models import Attempt, Run, Verdict
from judges.runs import calls, control, leases, planning
from judges.runs.collecting import Collecting, SystemConfig, start_collection
from judges.runs.driver import drive, run_version
from judges.versions.editing import save_judge
from tests.factories import add_answer, add_answers
from tests.judges.runs.builders import ACCURATE, crag_at, endpoint_of, statuses
from tests.model_server import ModelServer, error


def expiring(model):
    """A watcher that lets a dead process's lease run out, but only after the run has had time to pass it by."""
    turns = []

    def watch(run):
        turns.append(run)
        if len(turns) == 6:
            model.objects.exclude(run=run).update(lease_until=timezone.now())

    return watch


@pytest.fixture
def long_leases(monkeypatch):
    monkeypatch.setattr(leases, "LEASE", timedelta(hours=1))


def test_a_run_takes_back_what_a_killed_run_of_another_scope_held(project, long_leases):
    answers = add_answers(project, 3)
    version = save_judge(project, "contains")
    killed = control.start_run(version, answers=[answers[0].pk])
    planning.plan_some(killed, version)
    killed.save()
    assert leases.claim(killed, 1)
    run = run_version(version, watch=expiring(Verdict))
    assert (run.state, run.total, statuses(version)) == ("finished", 3, {"scored": 3})


def test_a_collection_takes_back_what_a_cancelled_one_held(project, long_leases):
    add_answers(project, 3)
    with ModelServer() as server:
        endpoint = endpoint_of(server)
        killed = start_collection(project, "new", endpoint, SystemConfig("m"))
        Collecting(killed).plan_some(killed)
        assert leases.claim(killed, 1)
        control.cancel(killed)
        run = drive(start_collection(project, "new", endpoint, SystemConfig("m")), watch=expiring(Attempt))
    assert (run.state, run.done, run.system.submissions.count()) == ("finished", 3, 3)


@pytest.mark.parametrize("kind", [Run.Kind.JUDGE, Run.Kind.COLLECT])
def test_old_failures_do_not_keep_a_run_from_new_answers(project, monkeypatch, kind):
    def script(request):
        return error(400, "This exceeds the context length") if "Enormous" in request.material else ACCURATE

    def run():
        if kind == Run.Kind.JUDGE:
            return run_version(version)
        return drive(start_collection(project, "new", version.endpoint, SystemConfig("m")))

    for number in range(3):
        add_answer(project, f"old{number}", "An answer", question=f"Enormous {number}?")
    with ModelServer(script) as server:
        version = crag_at(project, server, concurrency=1)
        assert run().failed == 3
        monkeypatch.setattr(calls, "MOST_FAILURES_IN_A_ROW", 2)
        add_answers(project, 2)
        again = run()
    assert (again.state, again.done, again.failed) == ("finished", 5, 3)
