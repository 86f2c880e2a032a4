"""Worked cases of undoing. test_undo_sequences.py covers how imports combine."""

import gzip
import json
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from annotate.labels import labelling
from annotate.labels.adjudication import settle
from annotate.models import AuditEntry, Batch, Label, Provenance, Slot
from annotate.projects.lifecycle import change_project, delete_project
from annotate.projects.rubric import change_rubric, set_retired
from annotate.queues.planning import create_comparison
from annotate.queues.reservations import next_slot
from judges.models import Run, Verdict
from judges.reports.build import build_report
from judges.versions.grading import inputs_hash
from kappadesk.errors import ConflictError, NotFoundError
from kappadesk.rubrics.scale import GRADE, Option, Scale
from kappadesk.site.data.removal import steps
from kappadesk.site.data.removal.undo import plan_undo
from tests.annotate.data.test_batches import elsewhere
from tests.factories import add_judge, add_label, annotator_of
from tests.site.data.moving import everything, exported, label, row, store

TONE = Scale("tone", (Option("kind", 1), Option("rude", 0)))
OLD_EXPORT = Path(__file__).parents[3] / "releases" / "0.1.0" / "export.jsonl.gz"


def brought(project, *rows, **options):
    store(project, *rows, **options)
    return project.batches.latest("pk").pk


def undo(project, number=None, discard_work=False):
    return steps.carry_out(project, partial(plan_undo, project, number), discard_work=discard_work)


def grades(project):
    return [(each["annotator"], each["value"]) for line in exported(project) for each in line["labels"]]


def test_the_right_labels_come_back_also_after_importing_them_again(project, kappadesk):
    brought(project, row(labels=[label("a1", "perfect")]))
    wrong = brought(project, row(labels=[label("a1", "incorrect")]))
    again = brought(project, row(labels=[label("a1", "perfect")]))
    assert grades(project) == [("a1", "incorrect")]

    status, out, err = kappadesk("undo", "trial", wrong)
    assert (status, grades(project)) == (2, [("a1", "incorrect")])
    assert "What goes: 1 label." in out
    assert "count again: 1." in out
    assert "Add --yes" in err

    assert kappadesk("undo", "trial", wrong, "--yes")[0] == 0
    assert grades(project) == [("a1", "perfect")]
    assert [line.endswith("Undone.") for line in kappadesk("imports", "trial")[1].splitlines()] == [False, True, False]
    assert AuditEntry.objects.get(action="import-undone").detail == {"number": wrong, "files": "", "labels": 1}
    assert "already been undone" in kappadesk("undo", "trial", wrong, "--yes")[2]
    assert f"Undo import {again}" in kappadesk("undo", "trial")[1]
    assert kappadesk("undo", "trial", 10**30)[0] == 2


def test_later_work_is_named_and_needs_a_yes(project, owner, teammate, client_of):
    number = brought(project, row("q1"), row("q2"))
    pointing = brought(project, {"id": "q2", "labels": [label("a1", "missing")]})
    answer = project.answers.get(question__key="q1")
    add_label(answer, "teammate", "perfect", note="Checked")
    settle(owner, project.criteria.get(), answer.pk, "incorrect", blind=True)
    add_judge(project, "paid", {answer: "accurate"}, evaluator="crag")
    before, page, url = everything(), client_of(owner), f"/p/trial/data/imports/{number}/undo/"

    assert steps.foresee(project, partial(plan_undo, project, number)).work == [
        "By owner: 1 settlement.",
        "By teammate: 1 label, 1 note.",
        "From runs, which may have cost money: 1 verdict.",
        f"From import {pointing}, which only points to these rows: 1 label.",
    ]
    assert "By teammate: 1 label, 1 note." in page.get(url).text
    assert (page.post(url, {"confirm": 1}).status_code, everything()) == (409, before)
    for _click in range(2):
        reply = page.post(url, {"confirm": 1, "discard_work": 1}, follow=True)
        assert "This import has been taken back" in reply.text
    assert exported(project) == []
    assert (project.answer_count, project.queues.get().wanted) == (0, 0)


def test_a_label_given_while_the_plan_is_made_stops_the_undo(project):
    brought(project, row())

    def label_meanwhile(outline):
        add_label(project.answers.get(), "teammate", "perfect")

    with pytest.raises(steps.LaterWorkError):
        steps.carry_out(project, partial(plan_undo, project), discard_work=False, announce=label_meanwhile)
    assert grades(project) == [("teammate", "perfect")]


def test_reservations_queues_and_runs_cope(project, teammate):
    brought(project, row("q1", system="v1"))
    brought(project, row("q1", "Lyon", system="v2"), row("q2", system="v2"))
    create_comparison(project, *project.systems.all(), project.criteria.get())
    version = add_judge(project, "paid", evaluator="crag").current
    run = Run.objects.create(project=project, version=version, total=3)
    Verdict.objects.bulk_create(Verdict(version=version, answer=answer, run=run) for answer in project.answers.all())
    held = []
    while slot := next_slot(annotator_of(project, teammate), besides=held):
        held.append(slot.answer_id)

    assert undo(project).work == []
    (answer,), run = project.answers.all(), Run.objects.get()
    assert (run.total, list(project.queues.values_list("kind", "wanted"))) == (1, [("random", 1)])
    assert set(Slot.objects.values_list("answer", flat=True)) <= {answer.pk}
    with pytest.raises(NotFoundError):
        labelling.submit(annotator_of(project, teammate), max(held), [labelling.Choice("perfect")])
    assert next_slot(annotator_of(project, teammate)).answer_id == answer.pk


def test_verdicts_follow_the_references_that_go(project):
    brought(project, row("q1"), row("q2"))
    first, second = project.answers.order_by("question__key")

    def said(answer, references):
        return {"value": "accurate", "inputs_hash": inputs_hash(answer.question.text, answer.digest, references)}

    version = add_judge(project, "paid", {first: said(first, [])}, evaluator="crag").current
    brought(project, row("q1", references=["Wrong"]), row("q2", references=["Wrong"]))
    Verdict.objects.create(version=version, answer=second, status="scored", **said(second, ["Wrong"]))
    assert [first.verdicts.get().status, second.verdicts.get().status] == ["stale", "scored"]
    undo(project)
    assert [first.verdicts.get().status, second.verdicts.get().status] == ["scored", "stale"]
    assert [line["references"] for line in exported(project)] == [[], []]


def test_a_rubric_and_settings_are_put_back_unless_changed_since(project):
    brought(project, row(labels=[label("a1", "kind")]), rubric=[TONE], overlap=3)
    undo(project)
    assert ([each.scale for each in project.criteria.all()], project.labels_wanted) == ([GRADE], 1)
    assert list(project.queues.values_list("criteria", flat=True)) == [["grade"]]

    brought(project, row(labels=[label("a1", "perfect")]))
    before = exported(project)
    reworded = brought(project, row("q2"), rubric=[replace(GRADE, question="Any good?"), TONE], overlap=2)
    brought(project, row(), overlap=3)
    undo(project, reworded)
    assert project.labels_wanted == 3
    undo(project)
    assert exported(project) == before

    brought(project, row(), overlap=2)
    change_project(project, labels_wanted=5)
    undo(project)
    assert project.labels_wanted == 5


def test_an_export_imported_twice_survives_either_undo_and_then_leaves_nothing(project):
    lines = gzip.decompress(OLD_EXPORT.read_bytes()).splitlines()[:12]
    first = brought(project, *map(json.loads, lines))
    whole = exported(project)
    brought(project, *map(json.loads, lines))
    assert undo(project, first).counts == {}
    assert exported(project) == whole
    undo(project)
    assert {name for name, rows in everything().items() if rows} == {"Criterion"}
    assert (Provenance.objects.exists(), project.guidelines, project.seed) == (False, "", "fixed")


def test_an_import_without_provenance_says_what_is_not_known(project):
    first = brought(project, row("q1", system="v1"), row("q2", system="v1"))
    second = brought(project, row("q1", "Lyon", system="v2", labels=[label("a1", "perfect")]), random_sample=True)
    Provenance.objects.all().delete()
    Batch.objects.update(has_provenance=False)
    notes = " ".join(undo(project, first).notes)
    assert "did not record what it changed" in notes
    assert f"which stored rows they brought too: {second}." in notes
    assert [(line["id"], line["system"], line["sampled"]) for line in exported(project)] == [("q1", "v2", True)]


def test_deleting_a_system_keeps_what_another_gave_too(project, kappadesk):
    good = [label("a1", "perfect")]
    brought(project, row("q1", system="v1", labels=good), row("q2", system="v1", labels=good), row("q1", system="v2"))
    assert kappadesk("system", "trial", "v1", "--delete")[0] == 2
    assert "What goes: 2 answers, 1 label." in kappadesk("system", "trial", "v1", "--delete", "--yes")[1]
    kept = [(line["id"], line.get("system"), len(line.get("labels", ()))) for line in exported(project)]
    assert kept == [("q1", "v2", 1), ("q2", None, 0)]
    assert (project.answer_count, project.queues.get().done) == (1, 1)


def test_labelling_goes_on_during_a_removal_and_all_else_waits(transactional_db, project, owner, monkeypatch):
    brought(project, row("q1"))
    kept, outcomes = project.answers.get(), []
    rivals = [
        lambda: delete_project(project, "trial", owner),
        lambda: change_rubric(project, [TONE], by=owner),
        lambda: set_retired(project.criteria.get(), False),
    ]
    brought(project, row("q2"), progress=lambda *_: outcomes.extend(map(elsewhere, rivals[:2])))
    do = steps._do

    def interfere(*step):
        monkeypatch.setattr(steps, "_do", do)
        do(*step)
        elsewhere(lambda: labelling.submit(annotator_of(project, owner), kept.pk, [labelling.Choice("perfect")]))
        outcomes.extend(map(elsewhere, [rivals[2], lambda: build_report(project)]))

    monkeypatch.setattr(steps, "_do", interfere)
    undo(project)
    assert [isinstance(outcome, ConflictError) for outcome in outcomes] == [True] * 4
    assert "An import or a removal is running in “trial”" in str(outcomes[0])
    assert (Label.objects.get().answer, project.queues.get().done, project.criteria.count()) == (kept, 1, 1)
