"""A report is built once for each state of the data, and an earlier one never passes for the latest."""

import json
import re
import threading
from contextlib import nullcontext
from dataclasses import asdict
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone, translation

from annotate.db import background
from annotate.models import Project, Question, Rater, ReferenceEdit, Skip
from annotate.projects.lifecycle import create_project
from judges.models import Endpoint, JudgeVersion, SealedAccess, StoredReport, Verdict
from judges.reports import build, states, stored
from judges.reports.build import build_report
from judges.reports.stored import fresh_report, latest_report
from tests.factories import add_answers, add_judge, add_label, work_through
from tests.installation import wait_until

URL = "/p/trial/report/"


@pytest.fixture
def answers(project):
    answers = add_answers(project, 6)
    for answer, value in zip(answers, ("perfect", "incorrect", "perfect"), strict=False):
        add_label(answer, "first", value)
    endpoint = Endpoint.objects.create(name="local", base_url="http://127.0.0.1:1/v1", revision=2)
    add_judge(project, "strict", dict.fromkeys(answers, "accurate"), endpoint=endpoint)
    return answers


@pytest.fixture
def builds(monkeypatch):
    """The thread of each build."""
    threads = []

    def noted(*arguments, **choice):
        threads.append(threading.current_thread())
        return build_report(*arguments, **choice)

    monkeypatch.setattr(build, "build_report", noted)
    return threads


@pytest.fixture
def busy_workers(monkeypatch):
    monkeypatch.setattr(stored, "build_asked", lambda: None)
    monkeypatch.setattr(stored, "SECONDS_WORTH_WAITING", 0)


def test_every_change_ends_the_state(project, answers, teammate, kappadesk, tmp_path):
    def command(*arguments):
        status, _, error = kappadesk(arguments[0], "trial", *arguments[1:])
        assert status == 0, error

    def settings(**changed):
        Project.objects.filter(pk=project.pk).update(**changed)

    def new_version():
        judge.current = JudgeVersion.objects.create(judge=judge, number=2, evaluator="recorded")
        judge.save()

    def in_plain_sql():
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM judges_verdict WHERE answer_id = %s", [answers[0].pk])

    judge, rater, file = project.judges.get(), Rater.objects.get(name="first"), tmp_path / "more.jsonl"
    file.write_text(json.dumps({"id": "new", "question": "Why?", "answer": "Because.", "system": "v2"}))
    changes = {
        "label": lambda: work_through(project, teammate, most=1),
        "skip": lambda: Skip.objects.create(answer=answers[4], rater=rater),
        "verdict": lambda: Verdict.objects.filter(answer=answers[1]).update(value="incorrect"),
        "plain SQL": in_plain_sql,
        "reference": lambda: Question.objects.filter(pk=answers[0].question_id).update(references=["Other"]),
        "edit": lambda: ReferenceEdit.objects.create(question=answers[0].question, rater=rater, before=[], after=[]),
        "setting": lambda: settings(good_kappa=0.9),
        "guidelines": lambda: settings(guidelines="Be fair.", guidelines_version=2),
        "rubric": lambda: project.criteria.update(version=2),
        "endpoint": lambda: Endpoint.objects.update(revision=3),
        "test set": lambda: SealedAccess.objects.create(project=project, judge=judge),
        "exclude": lambda: command("exclude", "--annotator", "first"),
        "restore": lambda: command("exclude", "--annotator", "first", "--restore"),
        "import": lambda: command("import", file),
        "undo": lambda: command("undo", "--yes"),
        "date": lambda: command("system", "system-a", "--date", "2020-01-01"),
        "retire": lambda: command("system", "system-a", "--retire"),
        "rename": lambda: command("system", "system-a", "--rename", "v1"),
        "forget": lambda: command("forget", "--id", "q0", "--yes"),
        "version": new_version,
    }
    fresh_report(project)
    for name, change in changes.items():
        assert states.current_state(project), name
        change()
        assert states.current_state(project) is None, name
        assert asdict(fresh_report(project)) == asdict(build_report(Project.objects.get(pk=project.pk))), name


def test_a_build_reads_only_what_is_watched(project, answers):
    with CaptureQueriesContext(connection) as queries:
        build_report(Project.objects.get(pk=project.pk))
    # The count of removals in the audit log is no part of a report, and each removal deletes the stored ones.
    sql = " ".join(query["sql"] for query in queries if "'import-undone'" not in query["sql"])
    tables = {model._meta.db_table: model.__name__ for model in apps.get_models()}
    read = {tables[word] for word in re.findall(r"\w+", sql) if word in tables}
    assert {"Label", "Verdict"} <= read
    assert not read & states.UNREAD_TABLES
    # Loading a whole row names every column, so these are looked for in the code.
    code = "".join(path.read_text() for path in (stored.resources.PACKAGE.parent / "judges/reports").glob("load*.py"))
    assert "saw_verdicts_at" in code
    assert not [name for names in states.UNREAD_COLUMNS.values() for name in names if name in code]


def test_one_build_serves_until_something_that_matters_changes(project, answers, owner, client_of, builds, monkeypatch):
    client = client_of(owner)
    client.get(f"/p/trial/answers/{answers[0].pk}/")  # the first sight of a verdict is a change
    first = latest_report(project)
    assert asdict(first.report) == asdict(build_report(project))
    add_answers(create_project("Other"), 1)
    Endpoint.objects.update(spent=1)
    project.systems.update(retired=False)
    assert client.get(f"{URL}download.json").status_code == 200
    assert (latest_report(project), len(builds)) == (first, 1)

    with translation.override("zh-hans"):
        latest_report(project)
    StoredReport.objects.update(read_at=timezone.now() - timedelta(days=1))
    latest_report(project)
    monkeypatch.setattr(stored, "_program", lambda: "the next release")
    latest_report(project)
    assert len(builds) == 4


def test_a_stale_report_says_so_and_never_leaves_the_site(project, answers, owner, client_of, busy_workers):
    client = client_of(owner)
    assert "being built" in client.get(URL).text
    fresh_report(project)
    add_label(answers[3], "first", "perfect")
    page = client.get(URL)
    assert (page.context["report"].method.labels_used, "may be out of date" in page.text) == (3, True)
    waiting = {"shown": page.context["latest"].stamp}
    assert client.get(URL, waiting).status_code == 204
    assert client.get(f"{URL}download.json").json()["method"]["labels_used"] == 4
    assert "report-ready" in client.get(URL, waiting).headers["HX-Trigger"]
    add_label(answers[4], "first", "perfect")
    client.post(f"{URL}snapshots/", {"name": "Now"})
    assert project.snapshots.get().report["method"]["labels_used"] == 5


def test_a_label_during_a_build_leaves_it_stale(project, answers, monkeypatch):
    def interrupted(*arguments, **choice):
        report = build_report(*arguments, **choice)
        add_label(answers[3], "first", "perfect")
        return report

    monkeypatch.setattr(build, "build_report", interrupted)
    latest = latest_report(project)
    assert (latest.report.method.labels_used, latest.fresh) == (3, False)


def test_no_report_outlives_a_removal_even_one_under_way(project, answers, kappadesk, monkeypatch, busy_workers):
    def overtaken(*arguments, **choice):
        report = build_report(*arguments, **choice)
        assert kappadesk("forget", "trial", "--id", "q0", "--yes")[0] == 0
        return report

    fresh_report(project, target="questions-like-these")
    monkeypatch.setattr(build, "build_report", overtaken)
    fresh_report(project)
    assert not StoredReport.objects.exists()
    assert latest_report(project).report is None


def test_a_failed_build_is_shown_and_not_repeated(project, answers, owner, client_of, builds):
    client = client_of(owner)
    for _ in range(2):
        page = client.get(URL, {"slice": "nowhere"})
        assert (page.status_code >= 400, "nowhere" in page.text) == (True, True)
    assert len(builds) == 1


def test_without_workers_the_page_renews_itself(page_of, project, answers, owner, builds, monkeypatch):
    fresh_report(project)
    add_label(answers[3], "first", "perfect")
    monkeypatch.setattr(stored, "SECONDS_WORTH_WAITING", 0)
    page = page_of(owner)
    with stored._building:
        for _ in range(3):
            page.goto(URL)
        assert "may be out of date" in page.locator(".report-age").inner_text()
    page.locator(".report-age").wait_for(state="detached")
    wait_until(lambda: not background._running)
    assert [thread.name for thread in builds[1:]] == ["_stand_in"]
    assert page.locator("main h1").count() == 1


def test_a_build_does_not_give_way_to_the_download_that_waits_for_it(project, answers, monkeypatch):
    def turn():
        served_while_waiting.append(set(background.serving))
        return nullcontext()

    served_while_waiting = []
    monkeypatch.setattr(background, "serving", {threading.get_ident()})
    monkeypatch.setattr(stored, "_turn", turn)
    fresh_report(project)
    assert served_while_waiting == [set()]
