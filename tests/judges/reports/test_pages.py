import io
import re

import pytest
from openpyxl import load_workbook

from annotate.models import AuditEntry, Project
from annotate.projects.rubric import save_criteria
from judges.reports.rendered import PLACE
from kappadesk.rubrics.presets import FLUENCY
from tests.factories import add_label
from tests.judges.reports.cases import add_answers, commonest, judge, label

REPORT = "/p/trial/report/"


def test_reviewers_read_the_report_and_others_do_not(client_of, reviewer, teammate, outsider):
    for address in (REPORT, f"{REPORT}download.json"):
        statuses = [client_of(user).get(address).status_code for user in (reviewer, teammate, outsider)]
        assert statuses == [200, 403, 404]
    assert client_of(teammate).post(f"{REPORT}snapshots/", {"name": "x"}).status_code == 403
    assert client_of(reviewer).get(f"{REPORT}snapshots/").status_code == 405


def test_the_page_leads_to_a_cell_s_answers_and_to_the_answer_that_holds_the_sample_up(project, client_of, reviewer):
    answers = commonest(project, 20, 10)
    add_label(answers[15], "a1", "perfect")
    page = client_of(reviewer).get(REPORT).text
    assert f"/p/trial/report/cells/{project.judges.get().pk}/?human=incorrect&amp;verdict=accurate" in page
    assert f'href="/p/trial/answers/{answers[10].pk}/"' in page


def test_the_choices_reach_the_report_and_its_downloads(project, client_of, reviewer):
    answers = add_answers(project, 10, meta={"domain": "law"})
    label(answers, 10)
    judge(project, answers, "one, two")
    judge(project, answers, "three")
    save_criteria(project, [FLUENCY])
    client = client_of(reviewer)
    page = client.get(REPORT, {"judge": ["", "one, two"], "slice": "domain", "target": "questions-like-these"}).text
    data = client.get(re.search(r'href="([^"]*download.json[^"]*)"', page)[1].replace("&amp;", "&")).json()
    assert [each["name"] for each in data["judges"]] == ["one, two"]
    assert (data["slices"][0]["field"], data["target"]) == ("domain", "questions_like_these")
    assert client.get(f"{REPORT}download.json?judge=").json()["judges"] == []
    assert client.get(f"{REPORT}download.json?criterion=fluency").json()["criterion"]["name"] == "fluency"


@pytest.mark.parametrize(
    "address", ["?criterion=%00", "?judge=x", "?slice=x", "?target=x", "download.pdf", "snapshots/9/"]
)
def test_a_wrong_address_is_refused_plainly(client_of, reviewer, address):
    assert client_of(reviewer).get(REPORT + address).status_code in (400, 404)
    assert not AuditEntry.objects.exists()


def test_downloads_are_audited_and_a_name_is_only_ever_text(project, client_of, reviewer):
    name = '=HYPERLINK("x") | <img src=x> ![a](b) @team\x07'
    answers = add_answers(project, 30, system=name)
    label(answers, 30)
    judge(project, answers, name)
    files = {each: client_of(reviewer).get(f"{REPORT}download.{each}") for each in ("html", "md", "xlsx")}
    assert files["html"]["Content-Disposition"] == 'attachment; filename="trial-report-grade.html"'
    assert not re.search(r"<(img|script|link|a)\b|url\(|@import", files["html"].text)
    assert r'=HYPERLINK("x") \| \<img src=x\> !\[a\](b)' in files["md"].text
    assert "@team" not in files["md"].text
    book = load_workbook(io.BytesIO(files["xlsx"].content))
    assert not [cell for sheet in book for row in sheet.rows for cell in row if cell.data_type == "f"]
    assert (name.replace("\x07", "\ufffd"), 0.4, 0.4, 0.4, 30) in [row[:5] for row in book["Systems"].values]
    entries = AuditEntry.objects.filter(action="report-exported").order_by("id")
    assert [(each.actor, each.detail["format"]) for each in entries] == [("reviewer", each) for each in files]


def test_a_snapshot_stays_as_it_was(project, client_of, reviewer, owner):
    answers = commonest(project, 20, 10)
    client = client_of(reviewer)
    before = client.get(f"{REPORT}download.json").json()
    address = client.post(f"{REPORT}snapshots/", {"name": "First release"}).url
    add_label(answers[10], "a1", "incorrect")
    assert client.get(f"{REPORT}download.json").json() != before
    assert client.get(f"{address}download.json").json() == before
    assert "10 of 20 labelled" in client.get(address).text

    again = client.post(f"{REPORT}snapshots/", {"name": "First release"})
    assert again.status_code == 400
    assert "already a snapshot" in again.text
    assert 'value="First release"' in again.text
    project.snapshots.update(report={"schema_version": 1})
    assert "cannot be read" in client.get(address).text
    assert client.post(f"{address}delete/").status_code == 403
    assert client_of(owner).post(f"{address}delete/").status_code == 302
    assert not project.snapshots.exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: [],
        lambda data: data | {"schema_version": 99},
        lambda data: data | {"criterion": data["criterion"] | {"options": []}},
        lambda data: data | {"systems": [data["systems"][0] | {"uncorrected": {}}]},
        lambda data: data | {"judges": [data["judges"][0] | {"confusion": [[1]]}]},
    ],
)
def test_a_damaged_snapshot_says_so_and_offers_to_be_deleted(project, client_of, owner, damage):
    commonest(project, 20, 10)
    client = client_of(owner)
    address = client.post(f"{REPORT}snapshots/", {"name": "First release"}).url
    project.snapshots.update(report=damage(project.snapshots.get().report))
    page = client.get(address)
    assert page.status_code == client.get(f"{address}download.md").status_code == 409
    assert "cannot be read" in page.text
    assert f'action="{address}delete/"' in page.text


def test_the_report_stands_once_in_its_place_whatever_things_are_called(project, client_of, reviewer):
    place = PLACE.decode()
    Project.objects.update(name=place)
    answers = add_answers(project, 10, system=place, meta={place: place})
    label(answers, 10)
    judge(project, answers, place)
    client = client_of(reviewer)
    for page in (client.get(REPORT), client.post(f"{REPORT}snapshots/", {"name": place * 20})):
        first = page.context["document"].sections[0]
        assert page.text.count(f'id="{first.id}"') == 1
        assert page.text.index("report/download") < page.text.index(f'id="{first.id}"')
        assert place not in page.text
