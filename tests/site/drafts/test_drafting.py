import json
from collections import Counter
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotate.accounts.links import issue_token
from annotate.models import Batch, Project
from judges.models import Draft, Endpoint, Run
from judges.reports.build import build_report
from judges.runs import control, leases
from judges.runs.drafts import decide, open_drafts
from judges.runs.driver import drive
from kappadesk import calibrate
from kappadesk.drafting.kinds import Kind
from kappadesk.formats.native import row_from_dict
from kappadesk.report.drafted import Drafted
from kappadesk.site.data.imports import import_rows
from tests.model_server import ModelServer
from tests.site.data.moving import store
from tests.site.drafts.author import CHINESE, ENGLISH, add_draft, author, write_documents


@pytest.fixture
def docs(tmp_path):
    return write_documents(tmp_path / "docs", ENGLISH)


@pytest.fixture
def server():
    with ModelServer(author) as running:
        yield running


@pytest.fixture
def draft(kappadesk, docs, server):
    return lambda *flags: kappadesk(
        "questions", "trial", "--from", docs, "--base-url", server.url, "--model", "m", *flags
    )


def questions(slug="trial"):
    return Project.objects.get(slug=slug).questions.order_by("key")


def test_all_kinds_join_as_one_import_that_survives_export_and_can_be_undone(draft, kappadesk, docs, tmp_path):
    (docs / "scan.png").write_bytes(b"\x89PNG")
    status, _out, err = draft("--count", 7, "--accept")
    assert status == 0, err
    assert "Not read: scan.png" in err
    assert Counter(each.meta["kind"] for each in questions()) == Counter(Kind)
    for question in questions():
        assert question.passages
        assert all(each["text"] in ENGLISH[each["document"]] for each in question.drafted["evidence"])
        assert question.drafted["model"] == ("" if question.meta["kind"] == "continue" else "m")
        assert question.drafted["checked"] is False
    assert "Drafted questions" in kappadesk("imports", "trial")[1]

    assert build_report(Project.objects.get()).method.drafted == Drafted(6, 0, ("m",), 1, 0)

    for name in ("jsonl", "csv"):
        kappadesk("export", "trial", "--format", name, "-o", tmp_path / f"out.{name}")
        assert kappadesk("import", name, tmp_path / f"out.{name}")[0] == 0
        assert list(questions(name).values("key", "drafted")) == list(questions().values("key", "drafted"))

    assert calibrate(tmp_path / "out.jsonl").to_dict()["method"]["drafted"]["written"] == 6

    assert kappadesk("undo", "trial", "--yes")[0] == 0
    assert not questions()
    assert "Questions added: 7." in kappadesk("questions", "trial", "--accept")[1]


def test_drafts_can_join_again_after_an_undo_that_kept_their_questions(draft, kappadesk, tmp_path):
    draft("--count", 2, "--kinds", "single", "--accept")
    before = list(questions().values("key", "references", "passages", "meta", "drafted"))
    rows = [{"id": each.key, "question": each.text, "answer": "Yes"} for each in questions()]
    (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    kappadesk("import", "trial", tmp_path / "answers.jsonl")
    kappadesk("undo", "trial", Batch.objects.earliest("pk").pk, "--yes")
    assert [each.references for each in questions()] == [[], []]
    assert "Questions added: 2." in kappadesk("questions", "trial", "--accept")[1]
    assert list(questions().values(*before[0])) == before


@pytest.mark.parametrize("reworded_first", [False, True])
def test_a_reworded_draft_joins_beside_the_question_that_kept_its_id(draft, kappadesk, tmp_path, reworded_first):
    draft("--count", 2, "--kinds", "single", "--accept")
    project, before = Project.objects.get(), dict(questions().values_list("key", "text"))
    reworded = project.drafts.filter(key__in=before).first()
    rows = [{"id": key, "question": text, "answer": "Yes"} for key, text in before.items()]
    (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    if not reworded_first:
        kappadesk("import", "trial", tmp_path / "answers.jsonl")
    kappadesk("undo", "trial", Batch.objects.earliest("pk").pk, "--yes")
    decide(project, reworded.pk, question="In other words?")
    if reworded_first:
        kappadesk("import", "trial", tmp_path / "answers.jsonl")
    assert "Questions added: 2." in kappadesk("questions", "trial", "--accept")[1]
    assert dict(questions().filter(answers__text="Yes").values_list("key", "text")) == before
    assert questions().get(key=reworded.key).drafted is None
    assert questions().get(answers=None, text="In other words?").references == [reworded.reference]
    assert (questions().count(), open_drafts(project).count()) == (3, 0)


@pytest.mark.parametrize(
    ("imported", "corrected", "expected"),
    [
        ([], "New", [["New"]]),
        (["Old"], "New", [["New"], ["Old"]]),
        (["New"], "New", [["New"]]),
        (["Old"], None, [["Old"]]),
    ],
)
def test_a_reference_corrected_after_an_undo_is_not_lost(draft, kappadesk, imported, corrected, expected):
    draft("--count", 1, "--kinds", "single", "--accept")
    project, asked = Project.objects.get(), questions().get()
    store(project, {"id": asked.key, "question": asked.text, "answer": "Yes"})
    kappadesk("undo", "trial", Batch.objects.earliest("pk").pk, "--yes")
    store(project, {"id": asked.key, "question": asked.text, "references": imported})
    decide(project, project.drafts.get(key=asked.key).pk, reference=corrected)
    kappadesk("questions", "trial", "--accept")
    assert sorted(each.references for each in questions()) == expected
    assert not open_drafts(project).exists()


def test_forgetting_a_question_takes_its_draft_and_its_evidence(draft, kappadesk):
    draft("--count", 3, "--kinds", "false-premise", "--accept")
    asked = questions().get(meta__document="ferry.md")
    assert kappadesk("forget", "trial", "--id", asked.key, "--yes")[0] == 0
    left = json.dumps([*Draft.objects.values("source", "written", "question"), *asked.project.documents.values()])
    assert "carries 120 passengers" in asked.drafted["evidence"][0]["text"]
    assert "carries 120 passengers" not in left
    assert "began running in 1910" in left
    assert set(Draft.objects.values_list("key", flat=True)) == set(questions().values_list("key", flat=True))


def test_a_dropped_draft_is_replaced_and_counted(draft, server):
    server.script = [lambda request: author(request) | {"evidence": "Nowhere in the text."}, "No JSON.", author]
    status, out, err = draft("--count", 1, "--kinds", "single")
    assert status == 0
    assert "Drafts made: 1 (1 single)." in out
    assert "1 dropped: The quoted evidence is not in the passage." in out
    assert "1 failed: The reply has no verdict" in err
    assert Run.objects.values_list("total", "done", "failed").get() == (3, 3, 1)


def test_a_run_that_yields_nothing_fails_and_says_why(draft, server):
    server.script = lambda request: author(request) | {"question": "What does the passage say?"}
    status, out, err = draft("--count", 2, "--kinds", "single,false-premise", "--accept")
    assert (status, len(server.requests)) == (1, 6)
    assert "6 dropped: The question cannot be understood without the passage." in out
    assert "The run made no draft" in err


def test_a_trial_forecasts_and_a_capped_run_carries_on(draft, server):
    out = draft("--try", "--count", 21, "--kinds", "single,correct,false-premise", "--prices", 1000, 0)[1]
    # Seven calls of 100 tokens in and 20 out made seven drafts.
    assert "The other 14 would take about 1,400 tokens in and 280 out. That costs about 1.40." in out
    status, _out, err = draft("--count", 3, "--kinds", "unanswerable", "--cap", 0.3)
    assert status == 1
    assert "spending cap" in err
    run = Run.objects.last()
    (killed,) = leases.claim(run, 1)  # by a process that then died
    Draft.objects.filter(pk=killed.row).update(lease_until=timezone.now() - timedelta(seconds=1))
    assert draft("--count", 3, "--kinds", "unanswerable", "--cap", 5)[0] == 0
    assert Run.objects.last() == run
    assert len(server.requests) == 7 + 3 * 2


def test_a_trial_counts_towards_the_run_that_it_forecast(draft, kappadesk, server):
    flags = "--count", 9, "--kinds", "single,correct,false-premise", "--prices", 1000, 0
    assert "The other 2 would take about 200 tokens in" in draft("--try", *flags)[1]
    assert "in no export: 7." in kappadesk("export", "trial")[2]
    assert draft(*flags, "--cap", 0.05, "--concurrency", 1)[0] == 1
    assert "Questions added: 9." in draft(*flags, "--cap", 1, "--accept")[1]
    assert (len(server.requests), Run.objects.count()) == (9, 2)
    assert kappadesk("export", "trial")[2] == ""


def test_the_report_says_when_a_system_is_judged_only_where_it_retrieved_something(kappadesk, tmp_path):
    """Its one miss is an answer that it shares with a system that records no contexts."""
    rows = [
        {"question": f"Q{n}?", "system": system, "answer": "Yes", "drafted": {"evidence": [{"text": "It opened"}]}}
        | {"contexts": ["It opened in 1910."] if system == "bold" or (n and system == "shy") else []}
        for n in range(4)
        for system in ("shy", "bold", "silent")
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    kappadesk("import", "trial", tmp_path / "rows.jsonl")
    kappadesk("judge", "trial", "source-retrieved")
    report = kappadesk("report", "trial", "--format", "md")[1]
    assert "no grade to 25.0% of the answers of **shy**, against 0% for **bold**" in report


def test_continue_needs_no_model_and_next_week_repeats_nothing(kappadesk, tmp_path):
    docs = write_documents(tmp_path / "docs", CHINESE)
    command = ("questions", "trial", "--from", docs, "--kinds", "continue", "--accept")
    status, out, err = kappadesk(*command)
    assert (status, questions().count(), Endpoint.objects.count()) == (0, 3, 0)
    assert "fewer than 50" in err
    status, out, err = kappadesk(*command)
    assert status == 2
    assert "No passage is left" in err
    changed = CHINESE["渡轮.md"].replace("4元", "5元")  # its first half is the same
    write_documents(docs, {"渡轮.md": changed, "花园.txt": "湖边花园每天早上七点开门。园内种有二十种玫瑰花。"})
    status, out, err = kappadesk(*command)
    assert "1 dropped: The question repeats another." in out
    assert questions().count() == 4


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--kinds", "hard"], "not a kind"), (["--count", "0"], "1 to 2,000"), ([], "Name the model")],
)
def test_a_mistake_leaves_nothing_behind(kappadesk, docs, flags, message):
    status, _out, err = kappadesk("questions", "trial", "--from", docs, *flags)
    assert status == 2
    assert message in err
    assert not Project.objects.exists()


def test_the_api_from_upload_to_questions(project, owner, client):
    client.defaults["HTTP_AUTHORIZATION"] = f"Token {issue_token(owner)}"

    def call(method, path, **body):
        data = json.dumps(body) if method != "GET" else ""
        return client.generic(method, f"/api/v1/projects/trial/{path}", data, "application/json").json()

    files = [SimpleUploadedFile(name, text.encode()) for name, text in {**ENGLISH, "empty.md": ""}.items()]
    read = client.post("/api/v1/projects/trial/documents/", {"files": files}).json()
    assert read["unread"] == [{"name": "empty.md", "reason": "It has no text."}]
    number = call("POST", "drafting/", kinds=["continue"], count=3)["id"]
    assert call("POST", "drafting/", kinds=["continue"], count=3)["id"] == number
    assert call("POST", "drafting/", kinds=["continue"], count=2)["status"] == 409
    run = Run.objects.get()
    control.pause(run)
    drive(control.resume(run))
    assert call("GET", f"drafting/{number}/")["kinds"] == {"continue": 3}

    first, second, _waiting = (f"drafts/{each['id']}/" for each in call("GET", "drafts/")["results"])
    assert call("POST", "drafts/add/")["status"] == 409
    call("PATCH", first, decision="accepted", reference="Mine.", revision=0)
    assert call("PATCH", first, reference="Theirs.", revision=0)["status"] == 409
    call("PATCH", second, decision="rejected")
    assert call("POST", "drafts/add/") == {"added": 1}
    assert list(questions().values_list("references", "drafted__checked")) == [(["Mine."], True)]
    assert call("PATCH", first, decision="rejected")["status"] == 409
    assert call("POST", "drafts/add/", unchecked=True) == {"added": 1}


def test_the_overview_leads_reviewers_to_drafts_while_they_wait(project, reviewer, teammate, client_of):
    def is_linked(user):
        return "/p/trial/data/drafts/" in client_of(user).get("/p/trial/").text

    import_rows(project, [row_from_dict({"question": "Where?", "answer": "Here."}, "test")])
    add_draft(project)
    assert is_linked(reviewer) and not is_linked(teammate)
    project.drafts.update(decision="rejected")
    assert not is_linked(reviewer)


def test_every_action_saves_the_edit_and_a_decision_can_be_undone(project, reviewer, client_of):
    first, second, client = add_draft(project), add_draft(project, "Why?"), client_of(reviewer)

    def press(action, draft, **fields):
        draft.refresh_from_db()
        sent = {"action": action, "draft": draft.pk, "question": draft.question, "reference": draft.reference}
        return client.post("/p/trial/data/drafts/", sent | fields, headers={"HX-Request": "true"})

    assert press("reject", first, question="When\r\nwas it?")["HX-Replace-Url"].endswith(f"={second.pk}")
    assert press("undo", second, question="How?", last=first.pk, was="waiting")["HX-Replace-Url"].endswith(
        f"={first.pk}"
    )
    assert list(project.drafts.order_by("pk").values_list("question", "decision")) == [
        ("When\nwas it?", "waiting"),
        ("How?", "waiting"),
    ]
    assert press("accept", first, reference=" ").status_code == 400
    assert ">When did it open?</textarea>" in press("restore", first).text
