"""A version made under earlier rules keeps its verdicts and gives no more, whichever way it is run."""

import json

import pytest
from django.urls import reverse

from annotate.accounts.links import issue_token
from judges.models import Judge, Run
from judges.runs import control
from judges.runs.driver import drive, run_version
from judges.tuning import jobs, judge_files, sealed
from judges.versions.editing import save_judge
from tests.api.caller import Caller
from tests.factories import add_answer, add_answers
from tests.judges.runs.builders import ACCURATE, PRICES, crag_at, statuses
from tests.judges.runs.test_stale import correct, finish_runs
from tests.judges.tuning.worlds import align, fill, rows, teachable
from tests.model_server import ModelServer

WHY = "The rules of “contains” have changed since version 1. Numbers, option letters"


def as_first_released(*versions):
    for version in versions:
        version.revision = 1
        version.settings.pop("incomplete_references", None)
        version.save()


def in_use(version):
    return Judge.objects.get(pk=version.judge_id).current


@pytest.fixture
def dose(project):
    return add_answer(project, "dose", "The dose is 25 mg.", references=["2.5 mg"])


@pytest.fixture
def old(project, dose):
    """`contains`, with the wrong verdict that its first rules gave, and an answer that it has yet to judge."""
    version = save_judge(project, "contains")
    run_version(version)
    version.verdicts.update(value="accurate")
    as_first_released(version)
    add_answers(project, 1)
    return version


def assert_succeeded(old, dose):
    finish_runs()
    new = in_use(old)
    assert (new.number, new.parent, new.tuned, old.judge.versions.count()) == (2, old, False, 2)
    assert new.note.startswith(WHY)
    assert (statuses(new), new.verdicts.get(answer=dose).value) == ({"scored": 2}, "incorrect")
    assert list(old.verdicts.values_list("value", flat=True)) == ["accurate"]


def test_the_command(kappadesk, old, dose):
    assert WHY in kappadesk("judge", "trial", "contains")[2]
    assert WHY not in kappadesk("judge", "trial", "contains")[2]
    assert_succeeded(old, dose)


@pytest.mark.parametrize("scope", ["all", "failed"])
def test_the_page(client_of, owner, old, dose, scope):
    client, where = client_of(owner), ["trial", old.judge_id]
    before = client.get(reverse("judge", args=where)).text
    assert WHY in before
    assert "2 answers have no verdict yet" in before
    after = client.post(reverse("judge-run", args=where), {"scope": scope, "version": 1}, follow=True)
    assert WHY in after.text
    assert after.redirect_chain[0][0].endswith("?version=2")
    assert_succeeded(old, dose)


def test_the_api(owner, old, dose):
    api = Caller(issue_token(owner))
    assert api.get(f"judges/{old.judge_id}/versions/1/")["outdated"].startswith(WHY)
    assert [api.post("runs/", judge="contains", version=1)["of"]["version"] for _ in range(2)] == [2, 2]
    assert_succeeded(old, dose)


def test_a_run_that_the_upgrade_interrupted(old, dose):
    run = Run.objects.create(project=dose.project, version=old, options={"scope": "all", "repeats": 1})
    assert (drive(run).state, run.cause[: len(WHY)]) == ("paused", WHY)
    assert (control.resume(run).version.number, run.state) == (2, "cancelled")
    assert_succeeded(old, dose)


def test_a_resumed_run_spends_only_what_is_left_of_its_cap(project, dose):
    with ModelServer(ACCURATE) as server:
        version = crag_at(project, server, **PRICES)
        run = control.start_run(version, spending_cap=5)
        Run.objects.update(state="paused", spent=2)
        as_first_released(version)
        assert control.resume(run).spending_cap == 3


def test_a_corrected_reference(old, dose):
    correct(dose, "3 mg")
    assert_succeeded(old, dose)


def test_a_corrected_reference_pays_for_its_own_answers_alone(project, dose):
    add_answers(project, 5)
    with ModelServer(ACCURATE) as server:
        version = crag_at(project, server)
        run_version(version)
        as_first_released(version)
        correct(dose, "3 mg")
        finish_runs()
        new = version.judge.versions.get(number=2)
        assert (len(server.requests), statuses(new), in_use(version)) == (7, {"scored": 1}, version)
        assert statuses(version) == {"scored": 5, "stale": 1}
        run_version(version)
    assert (len(server.requests), in_use(version)) == (12, new)


def test_a_panel_follows_its_members(project, old, dose):
    run_version(save_judge(project, "token-f1"))
    panel = save_judge(project, "panel", settings={"members": "contains, token-f1"})
    assert run_version(panel).version == panel  # it reads stored verdicts, all given under the same rules
    run_version(old)
    new = run_version(panel).version
    assert new.settings["members"] == [{"judge": "contains", "version": 2}, {"judge": "token-f1", "version": 1}]
    assert (new.number, in_use(panel), statuses(new)) == (2, new, {"scored": 2})
    assert "new rules: contains" in new.note
    assert panel.verdicts.get(answer=dose).score - new.verdicts.get(answer=dose).score == pytest.approx(0.5)


@pytest.mark.parametrize("name", ["token-f1", "learned"])
def test_a_tuned_version_stays_tuned(kappadesk, project, name):
    first = save_judge(fill(project, rows(64)), name)
    tuned = jobs.made_by(align(first)) or first
    assert tuned.fitted
    tuned.judge.current = tuned
    tuned.judge.name = "ours"
    tuned.judge.save()
    as_first_released(first, tuned)
    assert kappadesk("judge", "trial", "ours")[0] == 0
    new = in_use(tuned)
    assert (new.parent, new.fitted, new.tuned, new.tuned_on) == (tuned, tuned.fitted, True, tuned.tuned_on)


def test_alignment_and_its_test_use_the_present_rules_on_both_sides(project):
    with ModelServer(teachable) as server:
        version = crag_at(fill(project, rows(64)), server)
        as_first_released(version)
        made = jobs.made_by(align(version, ["examples"], 200))
    test = sealed.tests_of(made)[0]
    assert (made.number, test.against_version, test.outcome, in_use(version)) == (3, 2, "better", made)
    assert not version.verdicts.exists()


def test_a_judge_file_from_earlier_rules_opens_and_says_so(kappadesk, project, old, tmp_path):
    content = json.loads(judge_files.export_judge(old))
    assert content.pop("revision") == 1
    (tmp_path / "judge.json").write_text(json.dumps(content))
    status, _out, err = kappadesk("tune", "trial", "brought", "--import", tmp_path / "judge.json")
    assert (status, "made under other rules of “contains”" in err) == (0, True)
    assert run_version(project.judges.get(name="brought").current).version.number == 1
