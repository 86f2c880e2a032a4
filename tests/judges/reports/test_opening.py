"""The first screen, the answers that it quotes, and the pages that share its figures."""

import io
import json
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from django.utils import translation
from django.utils.html import strip_tags

from annotate.accounts.links import issue_token
from annotate.models import Rater
from annotate.projects.lifecycle import create_project
from judges.models import Run, SealedAccess, Verdict, VerdictExposure
from judges.reports import stored
from judges.reports.build import build_report
from judges.reports.comparing import Asked
from judges.reports.snapshots import report_of, save_snapshot
from judges.reports.states import current_state
from kappadesk import calibrate
from kappadesk.report.document import lay_out
from kappadesk.report.wording import not_subtracted
from kappadesk.rubrics.presets import PASS_FAIL
from kappadesk.rubrics.scale import GRADE
from kappadesk.stats.estimate import Estimate
from tests.judges.reports.cases import add_answers, judge, label, load, truth
from tests.judges.reports.test_comparison import label as label_in_queue
from tests.judges.reports.test_comparison import two_releases
from tests.over_time import series

REASON = "It names the right year."


def first_screen(report):
    return {each.id: [each.sentence.text, *(note.text for note in each.cautions)] for each in lay_out(report).opening}


def calibrated(*cells, labelled=200, **options):
    rows = series.rows([series.counted(*each) for each in cells], [labelled] * len(cells))
    return calibrate(rows, **{"random_sample": True} | options).figures


def text_of(response):
    return " ".join(strip_tags(response.content.decode()).split())


@pytest.fixture
def answers(project):
    """The judge accepts everything, so it is wrong on three answers in ten."""
    made = add_answers(project, 60)
    label(made, 60)
    judge(project, made, says=lambda _place: {"value": "accurate", "reason": REASON})
    return made


def test_a_fall_and_a_drift_stand_on_the_first_screen():
    found = first_screen(calibrated((158, 2, 2, 38), (98, 50, 2, 50), dates=series.dates(2)))
    assert found["scores"][0] == "The latest score, for v2, is 0.00."
    assert found["scores"][1].startswith("The score fell from 0.60 (v1) to 0.00 (v2)")
    assert found["judges"][0].startswith("j0 has drifted, so use it only with the correction: its kappa, or agreement")
    assert "Uncorrected, j0 overestimates v2 by 0.48." in found["judges"]
    assert any(each.startswith("j0 has drifted: on v2 it lets through 50%") for each in found["judges"])
    assert found["next"] == ["Tune j0, or try another judge."]


def test_a_judge_is_recommended_only_on_a_random_sample():
    assert first_screen(calibrated((118, 2, 2, 78)))["judges"][0].startswith("Use j0, which agrees well")
    sentence, caution = first_screen(calibrated((118, 2, 2, 78), labelled=150, random_sample=False))["judges"]
    assert sentence.startswith("It is not yet known how far to trust j0")
    assert "not a random sample" in caution


def test_another_judges_failures_are_folded_and_the_leaders_are_not():
    report = calibrated((118, 2, 2, 78))
    (leader,) = report.judges
    weaker = replace(leader, name="weak", failed=100, merged_kappa=replace(leader.kappa, low=0.5))
    both = replace(report, judges=(replace(leader, failed=50), weaker), random_sample=False)
    both = replace(both, systems=())
    assert [each[:16] for each in first_screen(both)["judges"] if "failed" in each] == ["j0 failed on 20."]
    assert any("weak failed on 33" in each.text for topic in lay_out(both).topics for each in topic.sentences)


@pytest.mark.parametrize(
    ("gap", "a", "b", "why"),
    [
        (0.2, 0.7, 0.5, ""),
        (0.212, 0.706, 0.494, "are rounded."),
        (0.25, 0.7, 0.5, "it is estimated question by question."),
        (-0.67, -0.22, 0.9, "luck. It is estimated question by question."),
    ],
)
def test_a_difference_says_why_it_is_not_the_scores_subtracted(gap, a, b, why):
    said = not_subtracted(*(Estimate(value, value, value, 50) for value in (gap, a, b)))
    assert said.endswith(why) and bool(said) == bool(why)


def test_the_quoted_mistakes_are_the_first_that_are_open_and_undisputed(project, answers):
    wrong = [(place, each) for place, each in enumerate(answers) if truth(place) in ("missing", "incorrect")]
    (_place, disputed), *shown = [(place, each) for place, each in wrong if not each.question.sealed]
    for rater, value in (("a2", "perfect"), ("a3", truth(_place))):
        label([disputed], 1, rater, lambda _place, value=value: value)
    found = build_report(project).mistakes
    assert [(each.answer, each.label, each.verdict, each.reason) for each in found.by_judge] == [
        (each.text, truth(place), "accurate", REASON) for place, each in shown[:3]
    ]
    incorrect = [each.text for place, each in shown if truth(place) == "incorrect"]
    assert [each.answer for each in found.by_system] == incorrect[:3]


def test_calibrate_quotes_the_judges_reason():
    rows = series.rows([series.counted(20, 20, 0, 0)], [40])
    for row in rows:
        row["verdicts"][0]["reason"] = "<i>Fine</i>"
    assert "&lt;i&gt;Fine&lt;/i&gt;" in calibrate(rows, random_sample=True).to_html()


def test_a_built_in_reason_is_quoted_in_the_readers_language(project, answers, reviewer, client_of):
    Verdict.objects.update(reason="The answer is empty.")
    with translation.override("en"):  # a request leaves its language active
        page = client_of(reviewer).get("/p/trial/report/", headers={"Accept-Language": "zh-CN"})
    assert '<q dir="auto">回答为空。</q>' in page.text


@pytest.mark.parametrize("path", ["report/", "report/download.md", "report/criteria/download.json", "snapshot"])
def test_reading_a_quoted_verdict_is_recorded(project, answers, reviewer, client_of, path):
    saved = save_snapshot(project, build_report(project), "first", None)
    page = client_of(reviewer).get(f"/p/trial/{path.replace('snapshot', f'report/snapshots/{saved.pk}/')}")
    assert REASON in page.content.decode()
    seen = VerdictExposure.objects.filter(rater__name=reviewer.username).values_list("answer__text", flat=True)
    assert sorted(seen) == sorted(each.answer for each in report_of(saved).mistakes.by_judge)
    assert not SealedAccess.objects.exists()
    assert path == "snapshot" or current_state(project)  # reading it has not outdated it


def test_someone_who_labels_stays_blind_until_they_ask(project, answers, reviewer, client_of):
    label(answers, 1, reviewer.username)
    client = client_of(reviewer)
    for path in ("", "judges/", "report/criteria/", "report/download.html", "report/"):
        assert REASON not in (page := text_of(client.get(f"/p/trial/{path}")))
    assert "Show them" in page
    assert Rater.objects.get(name=reviewer.username).saw_verdicts_at is None
    assert REASON in text_of(client.get("/p/trial/report/?verdicts=show"))
    assert Rater.objects.get(name=reviewer.username).saw_verdicts_at


def test_a_forgotten_question_leaves_a_snapshots_examples(project, answers, kappadesk):
    saved = save_snapshot(project, build_report(project), "first", None)
    first, *others = report_of(saved).mistakes.by_judge
    assert kappadesk("forget", "trial", "--id", project.questions.get(text=first.question).key, "--yes")[0] == 0
    saved.refresh_from_db()
    assert first.question not in json.dumps(saved.report)
    assert list(report_of(saved).mistakes.by_judge) == others


def test_the_overview_and_the_judges_tab_show_figures_to_reviewers_only(answers, reviewer, teammate, client_of):
    assert "system-a scores 0.40." in text_of(client_of(reviewer).get("/p/trial/"))
    assert "0.40" not in text_of(client_of(teammate).get("/p/trial/"))
    tab = client_of(reviewer).get("/p/trial/judges/").content.decode().replace("</dt>", " ")
    assert all(each in " ".join(strip_tags(tab).split()) for each in ("Kappa 0.00", "through 100%", "not recorded"))
    Verdict.objects.update(cost=0.002)
    assert "2.00 per 1,000 answers" in text_of(client_of(reviewer).get("/p/trial/judges/"))


def test_one_table_and_one_download_cover_all_criteria(owner, client_of, kappadesk, tmp_path):
    project = create_project("two", owner=owner, scales=[GRADE, replace(PASS_FAIL, name="safe?/ok")])
    rows = [
        {
            "question": f"{n}?",
            "system": system,
            "answer": system,
            "labels": [
                {"annotator": "a", "value": truth(n) if system == "old" else "perfect"},
                {"annotator": "a", "criterion": "safe?/ok", "value": PASS_FAIL.values[n < fails]},
            ],
        }
        for system, fails in (("old", 1), ("new", 5))
        for n in range(10)
    ]
    load(project, rows, random_sample=True)
    expected, client = [["new", 1, 0.5], ["old", 0.4, 0.9]], client_of(owner)
    (table,) = client.get("/p/two/report/criteria/").context["blocks"]
    assert [[name.text, *(float(cell.text) for cell in row)] for name, *row in table.rows] == expected

    book = openpyxl.load_workbook(io.BytesIO(client.get("/p/two/report/criteria/download.xlsx").content))
    assert book.sheetnames == ["Summary", "1 grade", "2 safe ok"]
    assert np.allclose([[row[1], row[5]] for row in list(book["Summary"].values)[3:5]], [[1, 0.5], [0.4, 0.9]])
    token = {"Authorization": f"Token {issue_token(owner)}"}
    served = client.get("/api/v1/projects/two/report/?all_criteria=true", headers=token).json()
    assert [each["criterion"]["name"] for each in served["reports"]] == ["grade", "safe?/ok"]
    assert client.get("/api/v1/projects/two/report/?all_criteria=true&judges=x", headers=token).status_code == 400
    for format in ("json", "html"):
        assert kappadesk("report", "two", "--all-criteria", "-o", tmp_path / f"all.{format}")[0] == 0
    assert json.loads((tmp_path / "all.json").read_text()) == served
    assert (tmp_path / "all.html").read_text().count("How good is each system?") == 2
    assert "takes only" in kappadesk("report", "two", "--all-criteria", "--criterion", "grade")[2]


def test_a_few_labels_are_named_and_convict_no_judge():
    """The judge is always right. The twelve labelled answers happen to be the wrong ones."""
    people = np.repeat([-1, 1], [12, 88])
    rows = series.rows([series.counted(80, 0, 0, 20), (people, people[None])], [100, 12])
    found = first_screen(calibrate(rows, random_sample=True, dates=series.dates(2)).figures)
    assert found["scores"][0].endswith("from labels on only 12 questions.")
    assert not any("overestimates" in each for each in found["judges"])


def test_other_people_are_a_caution_only_between_neighbouring_releases():
    rows = series.rows([series.counted(30, 0, 0, 10)] * 3, [40] * 3, same_questions=True, annotators="abc")
    found = first_screen(calibrate(rows, random_sample=True, dates=series.dates(3)).figures)
    pairs = [each.split(":")[0] for each in found["scores"] if each.startswith("Undecided")]
    assert pairs == ["Undecided between v1 and v2", "Undecided between v2 and v3"]


def test_the_judges_tab_gives_its_figures_age_during_a_run(project, answers, owner, client_of, monkeypatch):
    client = client_of(owner)
    assert "out of date" not in text_of(client.get("/p/trial/judges/"))
    Run.objects.create(project=project, version=project.judges.get().current, total=3)
    label(answers, 1, "a2")
    monkeypatch.setattr(stored, "ask_for", lambda _row: None)
    page = client.get("/p/trial/judges/")
    assert "may be out of date" in text_of(page) and "report-ready" not in page.text


def test_the_report_names_no_answers_system_to_whoever_is_comparing(project, owner, reviewer, client_of):
    two_releases(project, 40, 20)
    Asked.of(project).open_queue(owner)
    comparer, other = client_of(owner), client_of(reviewer)
    label(list(project.answers.filter(text__startswith="perfect")), 40, says=lambda _place: "perfect")
    assert "no figure yet: too few labels" in text_of(other.get("/p/trial/report/comparison/"))
    label_in_queue(project, owner, 20)
    saved = comparer.post("/p/trial/report/snapshots/", {"name": "first"}).url
    for address in ("/p/trial/report/", "/p/trial/report/download.html", saved, f"{saved}download.html"):
        assert "&lt;new&gt;" in other.get(address).text
        assert "&lt;new&gt;" not in comparer.get(address).text
    comparer.post("/p/trial/report/comparison/", {"action": "close"})
    assert "&lt;new&gt;" in comparer.get("/p/trial/report/").text


def test_a_forgotten_question_leaves_a_snapshots_changed_questions(project, owner, kappadesk):
    two_releases(project, 4, 4)
    label_in_queue(project, owner, 8)
    saved = save_snapshot(project, build_report(project), "first", None)
    assert "perfect old 2" in json.dumps(saved.report)
    assert kappadesk("forget", "trial", "--id", "Question 2?", "--yes")[0] == 0
    saved.refresh_from_db()
    assert not any(text in json.dumps(saved.report) for text in ("Question 2?", "perfect old 2", "<new> 2"))
    assert len(report_of(saved).changes.worse_examples) == 3


@pytest.mark.parametrize("changed", [True, False])
def test_labelling_just_the_changed_answers_does_not_make_a_person_strict(changed):
    """A newcomer fails a third of v2's answers. If those are just the ones that changed, the answers explain it."""

    def row(n, system, text, annotator, value):
        labels = [{"annotator": annotator, "value": value}]
        return {"question": f"{n}?", "system": system, "answer": text, "labels": labels}

    rows = [row(n, "v1", "kept" if changed else "old", "ana", "perfect") for n in range(60)]
    rows += [row(n, "v2", "kept", "ana", "perfect") for n in range(40)]
    rows += [row(n, "v2", "changed", "new", "incorrect") for n in range(40, 60)]
    (system,) = (each for each in calibrate(rows, random_sample=True).figures.systems if each.name == "v2")
    assert (system.severity is None) == changed
