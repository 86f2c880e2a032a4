"""Periods and forecasts in a stored project: its queue, settings, command and API."""

import json
from collections import Counter

from annotate.accounts.links import issue_token
from annotate.projects.lifecycle import change_project, find_project
from judges.reports.build import build_report
from tests.api.caller import Caller
from tests.factories import add_user, work_through
from tests.judges.reports.cases import load
from tests.over_time.series import counted, monday, rows


def traffic(*sizes):
    return rows([counted(size, 0, 0, 0) for size in sizes], [0] * len(sizes), traffic=True)


def labelled(project):
    return [release.labelled for release in build_report(project).releases]


def test_every_period_gets_its_sample_and_new_traffic_cuts_none_short(project, teammate):
    weeks = traffic(300, 35, 40)
    load(project, weeks[:335])
    work_through(project, teammate, most=60)
    assert labelled(project) == [30, 30]
    load(project, weeks[335:])
    assert labelled(project) == [30, 30, 0]
    assert {answer.text for answer in work_through(project, teammate, most=30)} == {"2."}
    report = build_report(project)
    assert [release.labelled for release in report.releases] == [30, 30, 30]
    assert report.method.labels_used == 90
    assert report.systems[0].labelled >= 0.9 * 90  # strata join when that loses few labels


def test_the_first_answers_of_a_period_get_every_label_that_they_want(project, teammate):
    change_project(project, labels_wanted=2)
    load(project, traffic(3, 3))
    people = teammate, add_user("second", project), add_user("third", project)
    served = Counter(answer.pk for person in people for answer in work_through(project, person))
    assert list(served.values()) == [2] * 6


def test_the_period_is_a_setting_that_an_export_keeps(project, owner, client_of, kappadesk, tmp_path):
    load(project, traffic(*[2] * 6))
    api = Caller(issue_token(owner))
    api.patch("settings/", 400, period="year")
    assert api.patch("settings/", period="month")["period"] == "month"
    assert '<option value="month" selected>' in client_of(owner).get("/p/trial/settings/").text
    assert kappadesk("export", "trial", "--output", tmp_path / "all.jsonl")[0] == 0
    assert kappadesk("import", "copy", tmp_path / "all.jsonl")[0] == 0
    releases = build_report(find_project("copy")).releases
    assert [(each.period, each.questions) for each in releases] == [("2026-03-01", 10), ("2026-04-01", 2)]


def test_the_command_and_the_api_decide_on_a_forecast(project, reviewer, kappadesk):
    data = rows([counted(70, 6, 4, 20), counted(36, 3, 2, 9), counted(160, 0, 0, 40)], [100, 50, 0])
    for week in (2, 0, 1):
        load(project, [row for row in data if row["system"] == f"v{week + 1}"], date=monday(week))
    assert [(step.previous, step.system) for step in build_report(project).trend] == [("v1", "v2"), ("v2", "v3")]
    asked = "gate", "trial", "--system", "v3", "--min-score", "0.2"
    assert kappadesk(*asked)[0] == 1
    status, out, _err = kappadesk(*asked, "--forecast", "--json")
    assert status == 0 and "0.54 (0.23 to 0.85)" in out
    reply = Caller(issue_token(reviewer)).get("gate/", system="v3", min_score=0.2, forecast="true")
    assert reply == json.loads(out) and reply["checks"][0]["forecast"]
    assert "--forecast goes with --system" in kappadesk("gate", "trial", "--forecast")[2]
