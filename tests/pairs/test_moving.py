"""Preferences in and out of a project."""

import pytest

from annotate.models import Preference, Submission
from annotate.projects.lifecycle import find_project
from annotate.queues.pairs import open_queue
from judges.models import PairJudge, PairVerdict
from kappadesk import calibrate
from kappadesk.errors import InputError
from kappadesk.report.dataset import Settings
from kappadesk.report.preferences import preference_report
from kappadesk.report.rows import evidence_from_rows
from kappadesk.site.demos import builtin, loading, pairs
from kappadesk.stats.correction import Target
from tests.pairs.builders import answer_rows, by, choose_on, figures, judged, opened, pair, worse
from tests.pairs.test_report import worked_rows
from tests.site.data.moving import assert_same_report_elsewhere, everything, export, row, store
from tests.site.data.test_data_tab import _own_home, manager  # noqa: F401
from tests.site.data.test_preview import Page

TABLES = {
    "named columns": (
        "question,answer_new,answer_old,Winner\nA?,a,b,new\nB?,c,d,old\nC?,e,f,Tie\nD?,g,h,NEW\n",
        [],
    ),
    "an arena": (
        "prompt,model_a,model_b,response_a,response_b,winner\nA?,new,old,a,b,model_a\nB?,old,new,d,c,model_a\n"
        "C?,old,new,f,e,tie (bothbad)\nD?,old,new,h,g,model_b\n",
        [],
    ),
    "numbers, with B before A": (
        "question,model_b,response_b,model_a,response_a,winner,latency_ms\nA?,old,b,new,a,１,5\nB?,old,d,new,c,2,5\n"
        "C?,old,f,new,e,0,5\nD?,new,g,old,h,2,5\n",
        [],
    ),
    "numbers, mapped": (
        "question,x,y,vote\nA?,a,b,1\nB?,c,d,2.0\nC?,e,f,0\nD?,g,h,1\n",
        ["--column", "answer:new=x", "--column", "answer:old=y", "--column", "winner:a1=vote"],
    ),
    "a line for each person": (
        "question,answer_new,answer_old,annotator,preference\nA?,a,b,a1,A\nA?,a,b,a2,left\nB?,c,d,a1,B\nC?,e,f,a1,even\n"
        "D?,g,h,a2,A is better\nD?,g,h,a1,\n",
        ["--value", "even=tie"],
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_with_two_answers_and_a_winner_is_read(kappadesk, tmp_path, name):
    text, flags = TABLES[name]
    (tmp_path / "pairs.csv").write_text(text, encoding="utf-8")
    status, out, err = kappadesk("import", "trial", tmp_path / "pairs.csv", *flags)
    assert status == 0 and "preferences" in out, err
    (rate,) = figures(find_project("trial")).systems
    assert (rate.human.value if rate.a == "new" else 1 - rate.human.value) == 2.5 / 4
    assert set(Submission.objects.values_list("times", flat=True)) == {1}
    assert Submission.objects.filter(latency_ms=5).count() == (8 if "latency_ms" in text else 0)


@pytest.mark.parametrize(
    ("rows", "columns", "cause"),
    [
        ([pair(0, by("a1", "frist"))], {}, "“frist” is none of"),
        ([pair(0, {"winner": "first"})], {}, "either an annotator or a judge"),
        ([pair(0) | {"pair": [{"answer": "One"}]}], {}, "two answers"),
        ([pair(0) | {"answer": "A third"}], {}, "rows of their own"),
        ([pair(0, texts=("One", None))], {}, "the answer of “old”"),
        ([row(winner="a")], {"winner": "winner"}, "exactly two columns"),
        (
            [{"question": "Q", "answer_a": "x", "answer_b": "y", "winner": n} for n in (0, 1)],
            {"winner": "winner"},
            "from 0",
        ),
    ],
)
def test_what_cannot_be_read_names_its_cause(rows, columns, cause):
    with pytest.raises(InputError, match=cause):
        calibrate(rows, columns=columns)


def winners(*said, header="winner"):
    return [
        {"question": f"Q{n}?", "answer_new": f"a{n}", "answer_old": f"b{n}", header: each}
        for n, each in enumerate(said)
    ]


@pytest.mark.filterwarnings("ignore")
def test_a_guessed_winner_column_refuses_no_table_and_invents_no_win_rate():
    with pytest.warns(UserWarning, match="“unsure” is none of.*counts as a skip"):
        (rate,) = calibrate(winners("new", "new", "unsure", "new")).figures.preferences.systems
    assert (rate.skipped, rate.skips_as_losses.value, rate.skips_as_wins.value) == (1, 0.75, 1)
    with pytest.warns(UserWarning, match="lacks one of its two answers"):
        rows = winners("new", "new", "old")
        (rate,) = calibrate([rows[0] | {"answer_old": None}, *rows[1:]]).figures.preferences.systems
    assert (rate.human.value, rate.only_a) == (0.5, 1)
    with pytest.warns(UserWarning, match="0 was read as a tie"):
        calibrate(winners(0, 1, 2))
    for rows in (winners(0, 1, "tie", 1), winners(*"ABCD", header="correct_choice")):
        assert not calibrate(rows).figures.preferences


@pytest.mark.filterwarnings("ignore")
def test_winners_numbered_from_0_need_both_numbers_mapped():
    rows, columns = winners(0, 1, 1, 1), {"winner": "winner"}
    with pytest.raises(InputError, match="from 0"):
        calibrate(rows, columns=columns, values={"0": "first"})
    (rate,) = calibrate(rows, columns=columns, values={"0": "first", "1": "second"}).figures.preferences.systems
    assert rate.human.value == 0.25


def test_the_preview_maps_unusual_winners(project, manager):  # noqa: F811
    page = Page(manager, "question,answer_new,answer_old,winner\nA?,a,b,new\nB?,c,d,new\nC?,e,f,even\nD?,g,h,old\n")
    assert (page["value"], page["value-1"]) == ("even", "") and "not in the project's rubric" not in page.text
    page.choose({"value-1": "tie"})
    assert page["value-1"] == "tie"
    page.start()
    assert figures(project).systems[0].human.value == 2.5 / 4


def test_a_pair_may_quote_stored_answers_or_only_name_their_systems(project):
    rows = [each | {"contexts": ["A page"]} for each in answer_rows(range(2))]
    rows += [pair(0, by("a1", "first")), pair(1, by("a1", "old"), texts=(None, None))]
    store(project, *rows)
    assert project.answers.count() == 4
    assert figures(project) == calibrate(rows, seed=project.seed).figures.preferences
    assert figures(project).systems[0].human.value == 0.5


def test_importing_again_changes_nothing_and_a_correction_can_be_undone(project, kappadesk):
    store(project, *worked_rows())
    before, found = everything(), figures(project)
    assert not store(project, *worked_rows()).changed
    assert everything() == before
    assert store(project, pair(0, by("a1", "second"))).replaced_labels == {"a1": 1}
    assert figures(project).humans.disputed == 2
    assert kappadesk("undo", "trial", "--yes")[0] == 0
    assert kappadesk("undo", "trial", project.batches.earliest("pk").pk, "--yes")[0] == 0
    assert figures(project) == found  # the second import brought it all too
    status, out, _err = kappadesk("undo", "trial", "--yes")
    assert status == 0 and "18 preferences, 18 pairwise verdicts" in out
    assert not (Preference.objects.exists() or PairJudge.objects.exists() or project.raters.exists())


def test_exclusion_forgetting_and_deleting_reach_preferences(project, teammate, kappadesk, tmp_path):
    opened(project, 6)
    choose_on(project, teammate, 4)
    store(project, *(pair(n, *judged("first", "first")) for n in range(6)))
    assert "preferences that stop counting: 4." in kappadesk("exclude", "trial", "--annotator", "teammate")[1]
    assert (figures(project).excluded, figures(project).systems[0].labelled) == (4, 0)
    copy = assert_same_report_elsewhere(project, tmp_path)
    for slug in ("trial", "copy"):
        assert (
            "preferences that count again: 4." in kappadesk("exclude", slug, "--annotator", "teammate", "--restore")[1]
        )
    assert figures(project) == figures(copy) and figures(copy).systems[0].labelled == 4
    copy.delete()
    key = Preference.objects.earliest("pk").first.question.key
    assert "1 preference, 2 pairwise verdicts" in kappadesk("forget", "trial", "--id", key, "--yes")[1]
    assert "3 preferences" in kappadesk("system", "trial", "old", "--delete", "--yes")[1]
    assert not (figures(project) or PairVerdict.objects.exists() or project.pair_queues.exists())


def test_the_team_page_excludes_and_restores_someone_who_gave_only_preferences(project, owner, client_of):
    store(project, *(pair(n, by("a1", "first"), by("a2", "second", excluded=True)) for n in range(3)))
    client = client_of(owner)
    page = client.get("/p/trial/team/")
    assert page.context["choosers"] == [("a1", 3)] and "?annotator=a1" in page.text
    assert [each[1:] for each in page.context["exclusions"]] == [("annotator=a2", 0, 3)]
    client.post(page.text.partition("?annotator=a1")[0].rpartition('"')[2] + "?annotator=a2&restore=1")
    assert figures(project).systems[0].human.value == 0.5


def test_deleting_a_system_keeps_what_other_win_rates_rest_on(project, teammate, kappadesk, tmp_path):
    opened(project, 6)
    choose_on(project, teammate)
    store(project, *(pair(n, *judged("first", "first")) for n in range(6)))
    store(project, *(row(f"q{n}", f"Better {n}" + "!" * (n < 2), system="newer") for n in range(6)))
    open_queue(project, "old", "newer")
    choose_on(project, teammate, choice=worse)
    out = kappadesk("system", "trial", "new", "--delete", "--yes")[1]
    assert "2 preferences, 4 pairwise verdicts" in out and "rest on them: 12." in out
    assert "queues that go: new against old." in out
    (rate,) = figures(project).systems
    assert (rate.human.value if rate.a == "newer" else 1 - rate.human.value) == pytest.approx(4 / 6)
    assert rate.unjudged == {"big": 2}
    assert_same_report_elsewhere(project, tmp_path)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_spreadsheet_export_keeps_them(project, kappadesk, tmp_path, kind):
    store(project, *worked_rows())
    (path := tmp_path / f"export.{kind}").write_bytes(export(project, kind))
    assert kappadesk("import", "copy", path)[0] == 0
    ours, theirs = figures(project), figures(find_project("copy"))
    assert (theirs.systems, theirs.humans) == (ours.systems, ours.humans)
    assert theirs.judges[0].swap_consistency == ours.judges[0].swap_consistency


def test_the_demo_has_a_sample_of_preferences_and_a_corrected_win_rate():
    rows = pairs.with_pairs(builtin.rows(()))
    evidence, _verdicts = evidence_from_rows(rows, settings=Settings(seed=loading.SEED))
    (rate,) = preference_report(evidence, Target.THIS_SET).systems
    assert (rate.labelled, rate.corrected_by, rate.real) == (50, (pairs.JUDGE,), True)
    first = sorted(evidence.data.pairs().verdicts, key=lambda each: evidence.answer_rows[each.first])[:50]
    assert {each.first for each in evidence.data.pairs().preferences} == {each.first for each in first}
