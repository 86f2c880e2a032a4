"""What other people and runs do while a removal is planned or carried out, and what is removed after it."""

from contextlib import suppress
from functools import partial

import pytest

from annotate.labels import labelling
from annotate.labels.adjudication import settle
from annotate.labels.references import correct
from annotate.models import Label
from annotate.queues.reservations import next_slot
from judges.models import Run
from judges.reports import build
from kappadesk.errors import ConflictError
from kappadesk.report.gate import Checks
from kappadesk.site.data.exports import export_project
from kappadesk.site.data.removal import steps
from kappadesk.site.data.removal.systems import plan_deletion
from kappadesk.site.data.removal.undo import plan_undo
from tests.factories import add_label, annotator_of
from tests.site.data.moving import label, row, store
from tests.site.data.removal.test_undo import brought, undo


def delete(project, name):
    steps.carry_out(project, partial(plan_deletion, project.systems.get(name=name)), discard_work=True)


def test_work_on_what_is_about_to_go_is_refused_and_not_lost_in_silence(project, owner, monkeypatch):
    annotator = annotator_of(project, owner)
    store(project, row("q1"))
    kept = project.answers.get()
    store(project, row("q1", "Lyon", system="v2"), row("q2", labels=[label("a1", "perfect")]))
    going = project.answers.exclude(pk=kept.pk).order_by("question__key")
    with monkeypatch.context() as patched, suppress(ZeroDivisionError):
        patched.setattr(steps, "_do", lambda *_step: 1 / 0)  # its request dies once the steps are stored
        undo(project)

    good = [labelling.Choice("perfect")]
    for work in (
        partial(labelling.submit, annotator, going[0].pk, good),
        partial(labelling.flag_reference, annotator, going[1].pk),
        partial(settle, owner, project.criteria.get(), going[1].pk, "missing", blind=True),
        partial(correct, owner, going[1].question, ["Nice"]),
    ):
        with pytest.raises(ConflictError, match="A manager is removing this"):
            work()
    labelling.submit(annotator, kept.pk, good)
    steps.sweep()
    assert (project.answers.get(), Label.objects.get().answer) == (kept, kept)


def test_a_label_during_the_planning_stops_the_undo_that_would_take_its_annotator(project):
    store(project, row("q1"), row("q2"))
    store(project, row("q1", labels=[label("a1", "perfect")]))

    def plan_slowly():
        plan = plan_undo(project)
        add_label(project.answers.get(question__key="q2"), "a1", "missing")
        return plan

    with pytest.raises(steps.LaterWorkError):
        steps.carry_out(project, plan_slowly, discard_work=False)


def test_a_report_a_gate_and_an_export_that_a_removal_overtakes_fail(project, monkeypatch):
    for key in ("q1", "q2", "q3"):
        store(project, row(key))
    export, load = export_project(project), build.load_evidence
    monkeypatch.setattr(build, "load_evidence", lambda criterion: (load(criterion), undo(project))[0])
    gate = partial(build.run_gate, project, Checks(system="default", min_score=0.5))
    for read in (partial(build.build_report, project), gate, partial(list, export)):
        with pytest.raises(ConflictError, match="while it was being read"):
            read()


def test_a_system_is_not_deleted_while_its_answers_are_collected(project):
    store(project, row(system="v1"))
    run = Run.objects.create(project=project, kind=Run.Kind.COLLECT, system=project.systems.get())
    with pytest.raises(ConflictError, match="still being collected"):
        delete(project, "v1")
    run.cancel()
    delete(project, "v1")
    assert not project.answers.exists()


def test_a_shared_answer_goes_with_the_last_system_that_gave_it(project, owner):
    store(project, row(system="v1"))
    second = brought(project, row(system="v2"))
    delete(project, "v1")
    undo(project, second)
    assert (project.answer_count, next_slot(annotator_of(project, owner))) == (0, None)
