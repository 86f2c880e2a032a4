import pickle
import threading

import pytest
from django.utils.module_loading import import_string
from huey.registry import Message

from annotate.accounts.links import issue_token
from annotate.db import background
from annotate.models import Batch
from judges.models import Run
from judges.runs import control
from judges.tuning import jobs
from judges.versions.editing import save_judge
from kappadesk.site.workers import SWEEPS, workers
from tests.api.caller import Caller
from tests.factories import add_answers, add_label
from tests.installation import wait_until

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def api(owner):
    return Caller(issue_token(owner))


@pytest.fixture
def no_queue(monkeypatch):
    monkeypatch.setattr(background, "enqueue", lambda *arguments: None)


def test_tasks_that_release_0_1_0_queued_are_carried_out(project, api, no_queue, monkeypatch):
    monkeypatch.setattr("kappadesk.site.workers.SWEEPS", {})  # or they would find the work
    for number, answer in enumerate(add_answers(project, 60)):
        add_label(answer, "a1", "perfect" if number % 2 else "incorrect")
    run = control.start_run(save_judge(project, "contains"))
    job = jobs.start_alignment(save_judge(project, "token-f1"))
    upload = api.upload("imports/", b'{"question": "New?", "answer": "Yes"}')["id"]
    queued = {
        "judges.runs.tasks.join": run.pk,
        "judges.tuning.tasks.take_up": job.pk,
        "judges.transfer.tasks.take_up": upload,
    }
    with background.task_queue() as (huey, _call):
        huey.storage.flush_queue()
        for task in queued.items():
            huey.storage.enqueue(pickle.dumps(Message(task[0], "judges.background._run_task", args=task, kwargs={})))
    with workers():
        wait_until(lambda: not Run.objects.filter(finished=None).exists())
        wait_until(lambda: Batch.objects.get(pk=upload).state == "complete")
    assert run.verdicts.filter(status="scored").count() >= 60
    assert project.questions.filter(text="New?").exists()


def test_sweeps_keep_finding_work_whose_task_was_lost(project, api, no_queue):
    add_answers(project, 3)
    with workers():
        for evaluator in ("contains", "token-f1"):
            control.start_run(save_judge(project, evaluator))
            wait_until(lambda: not Run.objects.open().exists())
        api.upload("imports/", b'{"question": "New?", "answer": "Yes"}')
        wait_until(project.questions.filter(text="New?").exists)
    assert list(Run.objects.values_list("state", "done")) == [("finished", 3)] * 2


def test_every_sweep_can_be_called(db):
    for name in SWEEPS:
        assert import_string(name)() is None


def test_a_call_that_is_under_way_is_not_started_again():
    calls, gate = [], threading.Event()

    def work(number):
        calls.append(number)
        gate.wait(60)

    for number in (1, 1, 2):
        background.spawn(work, number)
    gate.set()
    wait_until(lambda: not background._running)
    assert sorted(calls) == [1, 2]
