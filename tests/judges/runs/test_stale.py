import hashlib
import json

import pytest

from judges.models import Run, Verdict
from judges.review.corrections import correct_reference
from judges.runs.driver import drive, run_version
from judges.runs.stale import mark_stale
from judges.versions import grading
from judges.versions.editing import save_judge
from judges.versions.grading import inputs_hash
from tests.factories import add_answer, add_answers, add_judge
from tests.judges.runs.builders import ACCURATE, INCORRECT, crag_at, endpoint_of, statuses
from tests.model_server import ModelServer


def correct(answer, reference):
    answer.question.references = [reference]
    answer.question.save()
    return mark_stale(answer.question)


def finish_runs():
    for run in Run.objects.open().order_by("pk"):
        drive(run)


def test_verdicts_that_used_the_reference_are_judged_again(project):
    answer = add_answer(project, "capital", "Canberra")
    add_answers(project, 2)
    members = [save_judge(project, name) for name in ("exact-match", "contains")]
    panel = save_judge(project, "panel", settings={"members": "exact-match, contains", "method": "vote"})
    imported = add_judge(project, "gpt-4", {answer: "incorrect"}).current
    with ModelServer() as server:
        unread = save_judge(project, "answer-relevance", endpoint=endpoint_of(server), model="m")
        for version in (*members, panel, unread):
            run_version(version)

    assert mark_stale(answer.question) == 1  # what an imported verdict read is not known
    assert correct(answer, "Canberra") == 3
    assert [statuses(version) for version in (panel, unread)] == [{"scored": 2, "stale": 1}, {"scored": 3}]
    finish_runs()
    said = [version.verdicts.get(answer=answer).value for version in (*members, panel, imported)]
    assert said == ["accurate", "accurate", "accurate", "incorrect"]
    assert [(each.version, each.status) for each in Verdict.objects.exclude(status="scored")] == [(imported, "stale")]


@pytest.mark.parametrize("references", [None, [], ["北京", 'a "b"']])
def test_the_hash_of_a_verdicts_inputs_is_the_one_that_earlier_releases_stored(references):
    stored = hashlib.sha256(json.dumps(["首都?\n", "d1", references]).encode()).hexdigest()[:32]
    assert inputs_hash("首都?\n", "d1", references) == stored


def test_a_version_that_is_not_in_use_is_marked_but_not_paid_for(project):
    [answer] = add_answers(project, 1)
    with ModelServer(ACCURATE) as server:
        old = crag_at(project, server)
        run_version(old)
        save_judge(project, "crag", endpoint=old.endpoint, model="newer")
        correct(answer, "Something else")
        finish_runs()
    assert (statuses(old), len(server.requests)) == ({"stale": 1}, 1)


def test_a_verdict_without_a_model_is_not_kept_if_its_reference_changed_meanwhile(project, owner, monkeypatch):
    [answer] = add_answers(project, 1, text="Corrected")
    steps_for = grading.steps_for

    def edit_after_reading(version, cases):
        if cases and answer.question.references != ["Corrected"]:
            correct_reference(owner, answer.question, ["Corrected"])
        return steps_for(version, cases)

    monkeypatch.setattr(grading, "steps_for", edit_after_reading)
    run = run_version(save_judge(project, "contains"))
    assert (Verdict.objects.get().value, run.done, run.total) == ("accurate", 1, 1)


def test_a_reply_on_its_way_for_the_old_reference_is_not_kept(project):
    [answer] = add_answers(project, 1)
    with ModelServer(lambda request: ACCURATE if "Corrected" in request.material else INCORRECT, delay=0.6) as server:

        def edit_during_the_call(run):
            if server.requests and answer.question.references != ["Corrected"]:
                correct(answer, "Corrected")
            Verdict.objects.filter(lease_holder="").update(lease_until=None)  # spares the wait for it to run out

        run = run_version(crag_at(project, server), watch=edit_during_the_call)
    assert (Verdict.objects.get().value, run.done) == ("accurate", 1)
