import json
from dataclasses import replace
from functools import partial

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from annotate.accounts.links import issue_token
from annotate.labels.references import correct
from annotate.models import AuditEntry
from annotate.projects.lifecycle import change_project
from annotate.projects.rubric import change_rubric
from judges.models import Attempt, Memo, Snapshot
from judges.reports.build import build_report
from judges.reports.snapshots import report_of, save_snapshot
from kappadesk.errors import InputError
from kappadesk.rubrics.scale import GRADE
from kappadesk.site.data import uploads
from kappadesk.site.data.removal import steps
from kappadesk.site.data.removal.forget import plan_forgetting
from kappadesk.site.data.removal.undo import plan_undo
from tests.api.caller import Caller
from tests.factories import add_judge, add_label
from tests.site.data.moving import exported, label, row, store

MARKER = "zqxmarker"
ASKED, ANSWERED, STOCK = f"Where is {MARKER}'s parcel?", f"It is at {MARKER} Street.", "I am sorry, I do not know."
THEIRS = {"question": ASKED, "answer": ANSWERED, "meta": {"customer": 42}}


def tables_holding(text):
    rows = {model.__name__: list(model._base_manager.values()) for model in apps.get_models()}
    return {name for name, found in rows.items() if text in json.dumps(found, default=repr)}


def test_no_table_and_no_upload_keeps_the_text(project, owner, kappadesk):
    said = {"labels": [label("a1", "perfect", note=MARKER)], "verdicts": [{"judge": "j", "score": 1, "reason": MARKER}]}
    stock = THEIRS | {"system": "v2", "answer": STOCK}
    for _ in range(2):
        store(
            project, THEIRS | said, stock, row("q2", STOCK), row("q3", labels=[label("a1", MARKER)]), skip_invalid=True
        )
    question = project.questions.get(key="")
    correct(owner, question, [f"Ask {MARKER}"])
    change_project(project, guidelines=f"“{ANSWERED}” is good. “{STOCK}” is missing.")
    examples = [{"question": ASKED, "answer": ANSWERED}, {"question": "Question q2?", "answer": STOCK}]
    version = add_judge(project, "tuned", evaluator="crag", examples=examples, prompt=f"Take “{ASKED}”.").current
    Memo.objects.create(version=version, digest="d", value=[MARKER])
    Attempt.objects.create(system=project.systems.first(), question=question, status="failed", reason=MARKER)
    Snapshot.objects.create(project=project, name="Then", report={"systems": [{"held_up_by": ASKED}]})
    (path,) = uploads.paths_of(uploads.receive(project, owner, [SimpleUploadedFile("more.csv", ASKED.encode())]))
    assert tables_holding(MARKER) >= {"Provenance", "Batch", "AuditEntry", "Project", "JudgeVersion", "Snapshot"}

    status, out, _err = kappadesk("forget", "trial", "--where", "customer=42", "--yes")
    assert (status, tables_holding(MARKER), path.exists()) == (0, set(), False)
    assert all(text in out for text in ("1 question, 2 answers", "Not reached: backups", "more.csv", "tuned"))
    assert [line["id"] for line in exported(project)] == ["q2"]
    assert project.guidelines == f"“[forgotten]” is good. “{STOCK}” is missing."
    version.refresh_from_db()
    assert (version.examples, version.prompt) == (examples[1:], "Take “[forgotten]”.")
    assert "42" not in json.dumps(AuditEntry.objects.get(action="questions-forgotten").detail)

    steps.carry_out(project, partial(plan_undo, project, project.batches.earliest("pk").pk), discard_work=True)
    assert [line["id"] for line in exported(project)] == ["q2"]


def test_a_real_snapshot_the_rubric_and_quoted_sources_lose_the_text_too(project, owner):
    long_question, source = f"{MARKER} asks: " + "where is it? " * 9, f"The letter that {MARKER} wrote."
    meta = {"customer": MARKER, "expected": "missing"}  # the second is also a value of the rubric
    theirs = {"question": long_question, "answer": "Lost", "passages": [source], "meta": meta}
    store(project, theirs, *(row(f"q{n}", meta={"customer": "other"}) for n in range(9)))
    for answer in project.answers.exclude(text="Lost"):
        add_label(answer, "a1", "missing", source="import")
    snapshot = save_snapshot(project, build_report(project, slices=["customer"]), "Then", owner)
    assert MARKER in json.dumps(snapshot.report["summary"])
    for example in (source, f"{source} Really."):
        first, *others = GRADE.options
        change_rubric(project, [replace(GRADE, options=(replace(first, description=example), *others))], by=owner)

    steps.carry_out(project, partial(plan_forgetting, project, where=f"customer={MARKER}"), discard_work=True)
    assert tables_holding(MARKER) == set()
    assert project.criteria.get().scale.options[0].description == "[forgotten] Really."
    before = json.loads(json.dumps(snapshot.report))
    snapshot.refresh_from_db()
    assert (report_of(snapshot).criterion.name, snapshot.report["criterion"]) == ("grade", before["criterion"])


@pytest.mark.parametrize(
    ("which", "message"),
    [
        ({"ids": ["q1", "q9"]}, "q9"),
        ({"where": "customer=43"}, "No question"),
        ({"where": "42"}, "KEY=VALUE"),
        ({}, "either"),
    ],
)
def test_a_mistake_forgets_nothing(project, which, message):
    store(project, row("q1", meta={"customer": 42}))
    with pytest.raises(InputError, match=message):
        plan_forgetting(project, **which)


def test_the_page_and_the_api_say_what_would_go_first(project, owner, client_of):
    store(project, row("q1"), row("q2"), row("q3", system="v2"), row("q4"))
    page, api = client_of(owner), Caller(issue_token(owner))
    assert "What goes: 1 question, 1 answer." in page.post("/p/trial/data/forget/", {"ids": " q1\r\n"}).text
    assert "Not reached" in page.post("/p/trial/data/forget/", {"ids": "q1", "confirm": 1}, follow=True).text
    system, number = project.systems.get(name="v2").pk, project.batches.get().pk
    for path, body, counts in (
        ("forget/", {"ids": ["q2"]}, {"questions": 1, "answers": 1}),
        (f"systems/{system}/delete/", {}, {"answers": 1}),
        (f"imports/{number}/undo/", {}, {"questions": 2, "answers": 1}),
    ):
        for confirm in (False, True):
            reply = api.post(path, **body, confirm=confirm)
            assert (reply["done"], reply["counts"]) == (confirm, counts)
    found = api.get(f"imports/{number}/")
    assert (found["state"], found["ended"], exported(project)) == ("undone", True, [])
