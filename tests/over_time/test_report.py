"""From rows to the report and the gate, without a database."""

import io
import math

import numpy as np
import pytest
from openpyxl import load_workbook
from pydantic import TypeAdapter
from scipy.stats import binom, fisher_exact

import kappadesk
from kappadesk.errors import InputError
from kappadesk.formats.memory import Memory
from kappadesk.formats.reading import ReadOptions, read_files
from kappadesk.report.formats import render_report
from kappadesk.report.gate import Checks, decide
from kappadesk.report.rows import evidence_from_rows
from kappadesk.report.values import Report
from kappadesk.stats.correction import Target
from kappadesk.stats.drift import Count, fisher, rise_that_would_show
from tests.over_time.series import counted, dates, monday, release, rows

WORKED = [counted(70, 6, 4, 20), counted(36, 3, 2, 9), counted(160, 0, 0, 40)]
STEADY, DRIFTED = counted(165, 6, 5, 44), counted(165, 30, 5, 20)


def calibrated(data, releases=0, **options):
    return kappadesk.calibrate(data, random_sample=True, dates=dates(releases), **options)


def gate(data, releases=0, **checks):
    read = read_files([Memory(data)], ReadOptions())
    evidence, judges = evidence_from_rows(read, random_sample=True, dates=dates(releases))
    return decide(evidence, Checks(**checks), judges[0], judges, Target.THIS_SET).checks[0]


def ends(estimate):
    return estimate["value"], estimate["low"], estimate["high"]


def test_the_worked_forecast():
    report = calibrated(rows(WORKED, [100, 50, 0]), 3)
    first, _second, third = report.to_dict()["systems"]
    value, low, high = ends(third["forecast"])
    assert (round(value, 3), round(low, 2), round(high, 2)) == (0.543, 0.23, 0.85)
    assert (third["date"], third["corrected"]["value"], first["forecast"]["value"]) == ("2026-03-16", None, None)
    sheet = load_workbook(io.BytesIO(render_report(report.figures, "xlsx")))["Over time"]
    for text in (report.to_html(), report.to_markdown(), " ".join(str(row[0]) for row in sheet.values)):
        assert "0.54 (0.23 to 0.85). That is not a measurement" in text
        assert "Earlier forecasts that later labels bore out: 1 of 1." in text


def test_an_earlier_forecast_saw_none_of_the_later_labels():
    then = calibrated(rows(WORKED[:2], [100, 0]), 2).figures.releases[1]
    now = calibrated(rows(WORKED, [100, 50, 200]), 3).figures.releases[1]
    assert now.past_forecast.forecast == then.forecast
    assert (then.past_forecast, now.forecast.value) == (None, None)


@pytest.mark.parametrize("releases", [3, 0])
@pytest.mark.parametrize(("limit", "outcome"), [(0.2, "pass"), (0.3, "undecided"), (0.9, "fail")])
def test_the_gate_decides_on_a_forecast_only_when_asked(releases, limit, outcome):
    data = rows(WORKED, [100, 50, 0])
    asked = gate(data, releases, system="v3", min_score=limit, forecast=True)
    assert (asked.outcome, asked.forecast) == (outcome, True)
    assert "0.54 (0.23 to 0.85). It is not a measurement" in asked.why
    assert gate(data, releases, system="v3", min_score=limit).outcome == "undecided"


def test_a_forecast_never_overrules_a_systems_own_labels():
    found = gate(
        rows([STEADY, STEADY, counted(100, 0, 0, 100)], [220, 220, 40]), 3, system="v3", min_score=-0.1, forecast=True
    )
    assert not found.forecast and "forecast" not in found.why


def test_a_forecast_counts_unanswered_questions_as_missing():
    data = rows([STEADY, STEADY, counted(110, 0, 0, 0)], [220, 220, 0], same_questions=True)
    checks = {"system": "v3", "min_score": 0.5, "forecast": True}
    assert gate(data, 3, **checks, answered_only=True).outcome == "pass"
    assert gate(data, 3, **checks).outcome == "undecided"


def test_a_forecast_of_a_difference_is_narrow_where_few_answers_changed():
    data = rows([STEADY, STEADY], [220, 0], same_questions=True)
    for row in data[220:][::5]:
        row["answer"] = "changed"
    for row in data[220:]:
        row["answer"] = row["answer"].replace("1.", "0.")
    checks = {"system": "v2", "not_worse_than": "v1", "margin": 0.15}
    assert gate(data, 2, **checks).outcome == "undecided"
    assert gate(data, 2, **checks, forecast=True).outcome == "pass"


def test_a_drifted_judge_is_flagged_never_praised_and_gives_no_forecast():
    data = rows([STEADY] * 3 + [DRIFTED, STEADY], [220] * 4 + [0])
    report = calibrated(data, 5)
    (judge,), last = report.figures.judges, report.figures.systems[-1]
    assert [each.flagged for each in judge.by_release] == [False, False, False, True, False]
    assert [each.lets_through.value for each in judge.by_release] == [0.12, 0.12, 0.12, 0.6, None]
    (test,) = (each for each in judge.by_release[3].tests if each.rate == "lets_through")
    assert test.p_value == pytest.approx(fisher_exact([[18, 132], [30, 20]]).pvalue, abs=1e-11)
    assert judge.kappa.low > 0.6 and judge.trust.level == "not_yet_known"
    assert "agrees well" not in repr(report) and "j0 has drifted: on v4 it lets through 60%" in repr(report)
    assert (last.forecast.value, last.forecast.reason) == (None, "judge_drifted")
    assert not report.figures.releases[3].past_forecast.held
    assert gate(data, 5, judge="j0", min_kappa=0.1, sampled_only=True).outcome == "fail"
    for releases in (5, 0):
        refused = gate(data, releases, system="v5", min_score=-0.9, forecast=True)
        assert refused.outcome == "undecided" and "no forecast: the judge has changed" in refused.why


def test_a_judge_with_a_new_model_gives_no_forecast():
    data = rows([STEADY] * 2, [220, 0])
    for row in data:
        row["verdicts"][0]["usage"] = {"reported_model": f"model of {row['system']}"}
    assert calibrated(data, 2).figures.systems[1].forecast.reason == "judge_drifted"


def test_fishers_test_and_the_rise_that_it_would_show():
    rng = np.random.default_rng(0)
    for trials in rng.integers(1, 60, (40, 2)):
        hits = rng.integers(0, trials + 1)
        expected = fisher_exact(np.column_stack([hits, trials - hits])).pvalue
        assert fisher(*map(Count, hits, trials)) == pytest.approx(expected)
    rate = rise_that_would_show(Count(12, 100), 40, 0.005)
    flagged = [k for k in range(5, 41) if fisher_exact([[12, 88], [k, 40 - k]]).pvalue < 0.005]
    assert binom.pmf(flagged, 40, rate).sum() == pytest.approx(0.8)
    assert rise_that_would_show(Count(12, 100), 1, 0.005) is None


def test_sets_with_no_question_in_common_are_compared_unpaired():
    data = rows([counted(276, 0, 0, 24), counted(240, 0, 0, 60)], [300, 300])
    report = calibrated(data, 2)
    (step,) = report.to_dict()["trend"]
    margin = 1.96 * math.sqrt((1 - 0.84**2) / 300 + (1 - 0.6**2) / 300)
    assert (step["system"], step["previous"], step["paired"], step["real"]) == ("v2", "v1", False, True)
    assert ends(step["difference"]) == pytest.approx((-0.24, -0.24 - margin, -0.24 + margin), abs=1e-4)
    assert "The score fell from 0.84 (v1) to 0.60 (v2)" in repr(report) and "▼ −0.24" in report.to_html()
    assert gate(data, system="v2", not_worse_than="v1", margin=0.1).outcome == "fail"
    assert gate(data, system="v1", not_worse_than="v2").outcome == "pass"


def test_an_unpaired_change_is_not_real_where_other_people_labelled():
    data = rows([counted(276, 0, 0, 24), counted(240, 0, 0, 60)], [300, 300], annotators=("ana", "ben"))
    report = calibrated(data, 2)
    assert not report.figures.trend[0].real and "different people labelled the two" in repr(report)
    assert gate(data, system="v1", not_worse_than="v2").outcome == "undecided"


def test_samples_that_were_drawn_separately_are_compared_unpaired():
    rng = np.random.default_rng(0)
    pair = [release(rng, 600, score) for score in (0.8, 0.4)]
    data = rows(pair, [600, 600], same_questions=True)
    for start in (0, 600):
        for place in rng.permutation(600)[100:]:
            del data[start + place]["labels"]
    report = calibrated(data).figures
    (found,), (a, b) = report.system_differences, report.systems
    assert not found.paired and found.real and found.best.width < 0.5
    assert found.best.value == pytest.approx(a.best.value - b.best.value)
    assert found.best.low < pair[0][0].mean() - pair[1][0].mean() < found.best.high


def test_a_slow_slide_is_caught_against_the_first_release():
    report = calibrated(rows([counted(190 - 10 * k, 0, 0, 10 + 10 * k) for k in range(4)], [200] * 4), 4)
    assert not any(step.real for step in report.figures.trend)
    assert "The score fell from 0.90 (v1) to 0.60 (v4)" in repr(report)


@pytest.mark.parametrize(
    ("period", "expected"),
    [("week", [(str(monday(week)), 50) for week in range(6)]), ("month", [("2026-03-01", 250), ("2026-04-01", 50)])],
)
def test_traffic_falls_into_periods(period, expected):
    data = rows([counted(40, 1, 1, 8)] * 6, [50] * 6, traffic=True)
    releases = calibrated(data[::-1], period=period).figures.releases
    assert [(each.period, each.questions) for each in releases] == expected
    assert {each.score.value for each in releases} == {0.64}


def test_the_latest_week_of_traffic_gets_a_forecast_which_a_snapshot_keeps():
    data = rows(WORKED, [100, 50, 0], traffic=True)
    report = calibrated(data)
    assert round(report.figures.releases[-1].forecast.value, 3) == 0.543
    assert TypeAdapter(Report).validate_python(report.to_dict()) == report.figures
    assert gate(data, system="live", min_score=0.3, forecast=True).forecast


def test_weeks_that_are_labelled_unevenly_count_by_their_traffic():
    data = rows([counted(300, 0, 0, 0), counted(0, 0, 0, 300)], [200, 40], traffic=True)
    for row in data:
        del row["verdicts"]
    assert calibrated(data).figures.systems[0].human.value == 0


def test_without_dates_there_is_nothing_over_time():
    report = calibrated(rows(WORKED, [100, 50, 0]))
    assert (report.figures.trend, report.figures.judges[0].by_release) == ((), ())
    assert "Over time" not in report.to_markdown()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period": "year"}, "day, week or month"),
        ({"dates": {"v9": "2026-03-02"}}, "no system “v9”"),
        ({"dates": {"v1": "2/3/26"}}, "like 2026-03-02"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(InputError, match=message):
        kappadesk.calibrate(rows(WORKED[1:2], [0]), **options)
