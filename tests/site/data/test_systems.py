"""Renaming, dating, retiring and restoring systems."""

from datetime import date

import pytest
from django.db import transaction

from annotate.accounts.links import issue_token
from annotate.labels import labelling
from annotate.labels.criteria import find_criterion
from annotate.labels.gold import set_gold
from annotate.models import AuditEntry
from annotate.projects.lifecycle import change_project
from annotate.queues import planning
from annotate.queues.progress import progress_of, why_empty
from annotate.queues.reservations import next_slot
from judges.reports.build import build_report, run_gate
from judges.runs import control
from judges.runs.driver import run_version
from judges.runs.forecast import coverage_of
from judges.runs.planning import plan_some
from judges.versions.editing import save_judge
from kappadesk.errors import ConflictError, InputError
from kappadesk.report.gate import Checks
from kappadesk.site.data.systems import set_date, set_retired
from tests.factories import annotator_of, work_through
from tests.site.data.moving import assert_same_report_elsewhere, row, store


@pytest.fixture
def releases(project):
    """Ten questions. The two systems answer the first four alike."""
    old = [row(f"q{n}", f"{'same' if n < 4 else 'old'} {n}", system="old", references=["2"]) for n in range(10)]
    store(project, *old, *(row(f"q{n}", f"{'same' if n < 4 else 'new'} {n}", system="new") for n in range(10)))
    return project.systems.get(name="old"), project.systems.get(name="new")


def progress(project, user):
    return progress_of(annotator_of(project, user))[1:]


def test_a_retired_system_leaves_every_queue_and_returns_to_them(project, releases, teammate):
    old, new = releases
    criterion, own = find_criterion(project), list(project.answers.filter(text__startswith="old"))
    change_project(project, gold_share=0.5)
    set_gold(own[0], criterion, "perfect")
    planning.create_targeted(project, "", [own[1].pk, own[2].pk], criteria=["grade"])
    planning.create_comparison(project, old, new, criterion)
    next_slot(annotator_of(project, teammate))  # holds both answers to a question
    assert progress(project, teammate) == (0, 16 + 2 + 12)

    set_retired(old, True)
    assert progress(project, teammate) == (0, 10)
    served = work_through(project, teammate)
    assert sorted(answer.text.split()[0] for answer in served) == ["new"] * 6 + ["same"] * 4
    assert progress(project, teammate) == (10, 10)
    assert why_empty(annotator_of(project, teammate)) == "finished"
    with pytest.raises(ConflictError, match="retired"):
        planning.create_comparison(project, old, new, criterion)
    with pytest.raises(InputError, match="Only retired systems"):
        planning.create_targeted(project, "", [own[3].pk], criteria=["grade"])

    set_retired(old, False)
    assert progress(project, teammate) == (10, 30)
    assert set(work_through(project, teammate)) == set(own)


def test_a_label_on_its_way_is_kept_and_moves_no_progress(project, releases, teammate):
    set_retired(releases[1], True)
    held = []
    while not held or not held[-1].text.startswith("old"):
        held.append(next_slot(annotator_of(project, teammate), besides=[each.pk for each in held]).answer)
    set_retired(releases[1], False)
    set_retired(releases[0], True)
    assert labelling.submit(annotator_of(project, teammate), held[-1].pk, [labelling.Choice("perfect")])
    assert progress(project, teammate) == (0, 10)


def test_the_command(project, releases, kappadesk):
    status, out, _ = kappadesk("system", "trial", "old", "--rename", "v1", "--date", "2026-03-02", "--retire")
    assert status == 0
    assert "“v1” is retired, and is dated 2026-03-02" in out
    assert "judge runs: 6." in out
    assert "gave them too: 4." in out
    assert kappadesk("system", "trial", "v1", "--retire")[0] == 0
    assert "is live, and has no date" in kappadesk("system", "trial", "v1", "--restore", "--date", "")[1]
    logged = AuditEntry.objects.filter(action__startswith="system-").order_by("pk").values_list("action", flat=True)
    assert [each[7:] for each in logged] == ["renamed", "dated", "retired", "dated", "restored"]
    for arguments, message in [
        (["old"], "Its systems are: v1, new"),
        (["v1", "--rename", "new"], "already a system"),
        (["v1", "--rename", " "], "needs a name"),
        (["v1", "--date", "02/03/2026"], "such as 2026-01-31"),
    ]:
        status, _, err = kappadesk("system", "trial", *arguments)
        assert (status, message in err) == (2, True)


def test_a_page_left_open_does_not_take_back_a_new_name(project, releases, owner, client_of):
    client, page = client_of(owner), f"/p/trial/data/systems/{releases[0].pk}/"
    assert 'name="initial-name" value="old"' in client.get(page).text
    client.post(page, {"name": "v1", "initial-name": "old"})
    client.post(page, {"name": "old", "initial-name": "old", "date": "2026-03-02"})
    releases[0].refresh_from_db()
    assert (releases[0].name, str(releases[0].date)) == ("v1", "2026-03-02")


def test_the_page_and_the_api(project, releases, owner, client_of):
    old, client = releases[0], client_of(owner)
    page = f"/p/trial/data/systems/{old.pk}/"
    assert page in client.get("/p/trial/data/systems/").text
    assert "judge runs: 6." in client.get(page).text
    assert "already a system" in client.post(page, {"name": "new", "date": "2026-01-05"}).text
    client.post(page, {"name": "v1", "date": "2026-03-02"})
    client.post(f"{page}retire/")
    client.post(f"{page}retire/")
    old.refresh_from_db()
    assert (old.name, old.date, old.retired) == ("v1", date(2026, 3, 2), True)

    client.defaults["HTTP_AUTHORIZATION"] = f"Token {issue_token(owner)}"
    address = f"/api/v1/projects/trial/systems/{old.pk}/"
    assert client.patch(address, {"name": "new"}, "application/json").status_code == 409
    changed = client.patch(address, {"date": None, "retired": False}, "application/json").json()
    assert changed == {"id": old.pk, "name": "v1", "model": "", "date": None, "retired": False}


def test_a_retired_system_keeps_its_score_while_its_shared_answers_are_labelled(project, teammate, tmp_path):
    """Both answer nine questions in ten alike, and well. On the tenth the old one is wrong, so it scores 0.8."""
    store(project, *(row(f"q{n}", "same", system="new") for n in range(80)))
    order = project.questions.order_by("rank").values_list("key", flat=True)
    store(project, *(row(key, "same" if n % 10 else "wrong", system="old") for n, key in enumerate(order)))
    grades = {"same": "perfect", "wrong": "incorrect"}
    old = project.systems.get(name="old")

    def label_and_report(most):
        work_through(project, teammate, lambda answer: grades[answer.text], most)
        report = build_report(project)
        return report, *((each.labelled, each.human.value) for each in report.systems)

    work_through(project, teammate, lambda answer: grades[answer.text], 35)
    kept = label_and_report(0)[2]
    assert kept == (31, pytest.approx(23 / 31))
    set_date(old, date(2026, 3, 2))
    set_retired(old, True)
    report, new, retired = label_and_report(30)
    assert (new, retired) == ((61, 1), kept)  # with the shared answers that follow, it would have 0.8 on 40
    assert (report.systems[1].date, report.systems[1].retired) == ("2026-03-02", True)
    assert report.system_differences[0].human.value == pytest.approx(8 / 31, abs=0.06)
    assert_same_report_elsewhere(project, tmp_path)

    for retired in (False, True, False):
        set_retired(old, retired)
        assert label_and_report(0)[2] == kept
    assert label_and_report(1)[2] == (50, 0.8)
    assert label_and_report(100)[1:] == ((80, 1), (80, 0.8))


def test_a_later_judge_is_run_and_measured_on_the_live_systems_alone(project, releases, teammate):
    old, new = releases
    set_retired(new, True)
    work_through(project, teammate, lambda answer: "perfect" if answer.text[-1] in "02468" else "incorrect")
    set_retired(new, False)
    waiting = control.start_run(save_judge(project, "contains"))
    with transaction.atomic():
        plan_some(waiting, waiting.version)
        waiting.save()
    set_retired(old, True)
    project.refresh_from_db()
    version = save_judge(project, "contains")
    run_version(version)
    assert not version.verdicts.filter(answer__text__startswith="old").exists()
    assert (coverage_of(version).answers, coverage_of(version).left) == (10, 0)
    waiting.refresh_from_db()
    assert waiting.total == waiting.done

    work_through(project, teammate, most=3)
    report = build_report(project)
    (judge,) = report.judges
    assert (judge.passed_over, judge.remaining) == (("old",), 0)
    assert judge.agreement.n == report.systems[0].labelled
    assert "yet to judge" not in run_gate(project, Checks(judge="contains", min_kappa=0.5)).reason


def test_an_import_dates_its_systems(project, releases, kappadesk, tmp_path):
    (tmp_path / "v3.csv").write_text("id,question,answer\nq1,Question q1?,Third\n")
    for day, is_kept in (("2026-04-01", False), ("2026-04-02", True)):
        status, _, err = kappadesk("import", "trial", tmp_path / "v3.csv", "--system", "v3", "--date", day)
        assert (status, "keeps its date, 2026-04-01" in err) == (0, is_kept)
        dates = {each.name: each.date for each in build_report(project).systems}
        assert dates == {"old": None, "new": None, "v3": "2026-04-01"}
