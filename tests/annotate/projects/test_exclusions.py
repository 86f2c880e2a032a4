"""Excluding labels and restoring them, from the queue to the report, the gate and an export."""

import json
import random
from datetime import timedelta

import pytest
from django.utils import timezone

from annotate.accounts.links import issue_token
from annotate.labels import labelling
from annotate.labels.adjudication import settle
from annotate.labels.criteria import find_criterion
from annotate.labels.gold import set_gold
from annotate.models import AuditEntry, ConsensusLabel, Label
from annotate.projects.exclusions import effect_of, exclude, select
from annotate.projects.lifecycle import change_project
from annotate.queues import planning
from annotate.queues.progress import progress_of, why_empty
from annotate.queues.reservations import next_slot
from judges.reports.build import build_report, run_gate
from judges.versions.open_half import training_examples
from kappadesk.errors import ConflictError
from kappadesk.report.formats import as_data, render_report
from kappadesk.report.gate import Checks
from kappadesk.rubrics.scale import GRADE
from tests.factories import add_answers, add_label, add_user, annotator_of, work_through
from tests.site.data.moving import assert_same_report_elsewhere, export, label, row, store


def truth(answer):
    """One answer in ten is incorrect, so the score is 0.8."""
    return "incorrect" if answer.text.endswith("0") else "perfect"


def score(project):
    project.refresh_from_db()
    return build_report(project).systems[0]


def progress(project, user):
    return progress_of(annotator_of(project, user))[1:]


def test_a_careless_annotator_moves_the_score_and_excluding_them_brings_it_back(
    project, teammate, reviewer, kappadesk, tmp_path
):
    add_answers(project, 100)
    careless, keys = add_user("careless", project), iter(GRADE.values * 3)  # which average 0.125
    for _round in range(4):
        work_through(project, teammate, truth, most=22)
        spoiled = work_through(project, careless, lambda _answer: next(keys), most=3)
    before = score(project).human.value
    assert before == pytest.approx(0.8 - 12 * (1 - 0.125) / 100)  # 0.695, as those twelve were perfect
    checks = Checks(system="system-a", min_score=0.75)
    assert run_gate(project, checks).outcome == "fail"

    assert "would be excluded" in kappadesk("exclude", "trial", "--annotator", "careless", "--dry-run")[1]
    assert Label.objects.count() == 100
    status, out, _ = kappadesk("exclude", "trial", "--annotator", "careless")
    assert (status, "stop counting: 12." in out, "return to the queue: 12." in out) == (0, True, True)
    assert progress(project, teammate) == (88, 100)
    assert ConsensusLabel.objects.count() == 88
    assert not {each.answer_id for each in training_examples(find_criterion(project))} & {each.pk for each in spoiled}
    assert (score(project).labelled, run_gate(project, checks).outcome) == (22, "undecided")
    assert next_slot(annotator_of(project, careless)) is None
    assert why_empty(annotator_of(project, careless)) == "excluded"

    assert len(work_through(project, reviewer, truth)) == 12
    assert (score(project).human.value, run_gate(project, checks).outcome) == (0.8, "pass")
    report = as_data(build_report(project))
    assert report["method"]["excluded"]["by_annotator"] == {"careless": 12}
    assert "Excluded labels count in no figure: 12 by careless." in json.dumps(report["summary"])
    copy = assert_same_report_elsewhere(project, tmp_path)

    (tmp_path / "table.csv").write_bytes(export(project, "csv"))
    assert kappadesk("import", "table", tmp_path / "table.csv")[0] == 0
    assert Label.objects.filter(criterion__project__slug="table").count() == 100
    for slug in ("trial", copy.slug, "table"):
        assert "count again: 12." in kappadesk("exclude", slug, "--annotator", "careless", "--restore")[1]
        assert Label.objects.filter(criterion__project__slug=slug).count() == 112
    assert score(project).human.value == pytest.approx((before + 0.8) / 2)  # each of the twelve is now a tie
    logged = AuditEntry.objects.filter(project="trial", action__startswith="labels-").order_by("pk")
    assert [(each.action, each.detail["labels"]) for each in logged] == [
        ("labels-excluded", 12),
        ("labels-restored", 12),
    ]


def test_after_a_date_the_same_person_labels_again(project, teammate, kappadesk, tmp_path):
    answers = add_answers(project, 6)
    work_through(project, teammate, lambda _answer: "missing", most=4)
    tomorrow = (timezone.now() + timedelta(days=1)).date().isoformat()
    assert kappadesk("exclude", "trial", "--before", tomorrow)[0] == 0
    assert progress(project, teammate) == (0, 6)
    assert work_through(project, teammate, most=2) == answers[:2]
    planning.recount(project)
    assert (progress(project, teammate), score(project).human.value) == ((2, 6), 1)
    assert_same_report_elsewhere(project, tmp_path)

    status, _, err = kappadesk("exclude", "trial", "--before", "2020-01-01", "--restore")
    assert (status, "restored all together" in err) == (2, True)
    assert kappadesk("exclude", "trial", "--before", tomorrow, "--restore")[0] == 0
    assert (progress(project, teammate), score(project).human.value) == ((4, 6), 0.5)
    assert work_through(project, teammate) == answers[4:]


def test_a_file_that_is_labelled_again_counts_also_where_it_says_the_same(project):
    store(project, row("q1", labels=[label("a1", "perfect")]), row("q2", labels=[label("a1", "perfect")]))
    exclude(select(project, before=timezone.now()))
    store(project, row("q1", labels=[label("a1", "perfect")]), row("q2", labels=[label("a1", "incorrect")]))
    assert (score(project).labelled, score(project).human.value) == (2, 0)


def test_what_an_excluded_person_sends_later_is_kept_and_excluded(project, teammate, reviewer):
    add_answers(project, 2)
    held = next_slot(annotator_of(project, teammate)).answer
    exclude(select(project, "teammate"))
    sent = [labelling.submit(annotator_of(project, teammate), held.pk, [labelling.Choice("missing")]) for _ in "12"]
    store(project, row("new", labels=[label("teammate", "perfect")]))
    assert ([len(each) for each in sent], Label.with_excluded.count(), Label.objects.count()) == ([1, 0], 2, 0)
    assert (ConsensusLabel.objects.count(), progress(project, reviewer)) == (0, (0, 3))
    with pytest.raises(ConflictError, match="excluded"):
        settle(teammate, find_criterion(project), held.pk, "perfect", blind=True)
    exclude(select(project, "teammate"), restore=True)
    assert (ConsensusLabel.objects.count(), progress(project, reviewer)) == (2, (2, 3))


def test_a_settlement_stands_while_a_label_that_it_settled_does(project, reviewer):
    both, alone, unsettled = add_answers(project, 3)
    for answer in (both, alone, unsettled):
        add_label(answer, "careless", "incorrect")
    for answer in (both, unsettled):
        add_label(answer, "careful", "perfect")
    for answer in (both, alone):
        settle(reviewer, find_criterion(project), answer.pk, "acceptable", blind=True)

    def index():
        return {each.answer: (each.value, each.disputed) for each in ConsensusLabel.objects.all()}

    at_first = index()
    exclude(select(project, "careless"))
    assert index() == {both: ("acceptable", False), unsettled: ("perfect", False)}
    assert build_report(project).method.excluded.reviews == 1
    exclude(select(project, "careless"), restore=True)
    assert index() == at_first

    exclude(select(project, "careless"))
    assert work_through(project, add_user("third", project), lambda _answer: "missing") == [alone]
    planning.recount(project)
    assert index()[alone] == ("missing", False)


def test_the_gaps_in_an_imported_sample_are_asked_first_and_count_at_once(project, teammate, tmp_path):
    """The excluded person had all the bad answers, so the rest of the sample alone would flatter the system."""
    drawn = random.Random(0).sample(range(10), 4)
    rows = [row(f"q{n}", f"Answer {n}") for n in range(100)]
    for each in (rows[10 * tens + n] for tens in drawn for n in range(10)):
        each["labels"] = [label("hard" if each["answer"][-1] in "01" else "easy", "perfect")]
    store(project, *rows, random_sample=True)
    exclude(select(project, "hard"))
    system = score(project)
    assert (system.labelled, system.skipped, system.skips.worst.value) == (32, 8, pytest.approx(0.6))
    report = build_report(project)
    assert report.method.excluded.sample_gaps == 8
    assert b"Skips or excluded labels leave 8 questions" in render_report(report, "json")
    assert run_gate(project, Checks(system="default", min_score=0.7)).outcome == "undecided"
    copy = assert_same_report_elsewhere(project, tmp_path)
    assert copy.queues.get(kind="targeted").wanted == 8

    work_through(project, teammate, truth, most=8)
    system = score(project)
    assert (system.labelled, system.skipped, system.human.value) == (40, 0, 0.8)
    exclude(select(project, "hard"), restore=True)
    assert not project.queues.filter(kind="targeted").exists()


def test_managers_queues_ask_again_and_are_full_again_after_a_restore(project, teammate, reviewer):
    answers = add_answers(project, 2)
    add_answers(project, 2, system="system-b", text="Other {}")
    planning.create_targeted(project, "", [answers[0].pk], criteria=["grade"])
    work_through(project, teammate, most=1)
    planning.create_comparison(project, *project.systems.all(), find_criterion(project))
    work_through(project, teammate)

    def done():
        return dict(project.queues.values_list("kind", "done"))

    assert done() == {"random": 4, "targeted": 1, "comparison": 4}
    exclude(select(project, "teammate"))
    assert done() == {"random": 0, "targeted": 0, "comparison": 0}
    exclude(select(project, "teammate"), restore=True)
    assert done() == {"random": 4, "targeted": 1, "comparison": 4}
    assert next_slot(annotator_of(project, reviewer)) is None


def test_a_practice_answer_that_loses_its_label_does_not_hold_the_sample_up(project, teammate, tmp_path):
    first, *_ = add_answers(project, 4)
    add_label(first, "careless", "perfect")
    set_gold(first, find_criterion(project), "perfect", practice=True)
    work_through(project, teammate)
    exclude(select(project, "careless"))
    assert (score(project).labelled, score(project).skipped) == (3, 1)
    assert_same_report_elsewhere(project, tmp_path)


def test_the_team_page_points_out_who_labels_at_chance_and_excludes_them(project, owner, client_of):
    def labels(n):
        careful = GRADE.values[n % 4]
        return [label("a1", careful), label("a2", careful), label("a&3", GRADE.values[n // 4 % 4])]

    store(project, *(row(f"q{n}", labels=labels(n)) for n in range(48)))
    client, address = client_of(owner), "/p/trial/team/exclude/?annotator=a%263"
    page = client.get("/p/trial/team/").text
    assert (page.count("about as well as chance"), "a&amp;3 labels about" in page, address in page) == (1, True, True)
    assert "stop counting: 48." in client.get(address).text
    client.post(address)
    assert f"{address}&amp;restore=1" in client.post(address, follow=True).text
    assert "excluded</span>" in client.get(f"/p/trial/answers/{project.answers.first().pk}/").text
    assert client.get("/p/trial/team/exclude/?before=soon").status_code == 400
    assert client.get("/p/trial/team/exclude/?annotator=nobody").status_code == 404

    client.defaults["HTTP_AUTHORIZATION"] = f"Token {issue_token(owner)}"
    api = "/api/v1/projects/trial/"
    assert client.get(f"{api}exclusions/").json()["results"] == [{"annotator": "a&3", "labels": 48}]
    assert client.get(f"{api}labels/?annotator=a%263").json()["results"][0]["excluded"] == "annotator"
    assert client.post(f"{api}exclusions/", {}, "application/json").status_code == 400
    for body, counting in (({"dry_run": True}, 96), ({}, 144)):
        reply = client.post(f"{api}exclusions/", {"annotator": "a&3", "restore": True} | body, "application/json")
        assert (reply.json()["labels"], Label.objects.count()) == (48, counting)


def test_labels_from_before_a_change_of_the_guidelines_are_reported_and_asked_again(
    project, owner, teammate, client_of, tmp_path
):
    answers = add_answers(project, 6)
    add_label(answers[0], "imported", "missing", source="import")
    work_through(project, teammate, lambda _answer: "missing", most=2)
    for text in ("Be strict.", "Be strict.\n"):
        change_project(project, by=owner, guidelines=text)
    screen = client_of(teammate)

    def save(answer, value, version):
        sent = {"answer": answer.pk, "value": value, "guidelines_version": version, "showing": version}
        return screen.post("/p/trial/label/save/", sent).json()

    assert "Be strict." in save(answers[3], "missing", 1)["guidelines"]  # from a screen that was open all along
    assert save(answers[4], "perfect", 2).keys() == {"version"}
    work_through(project, teammate, most=1)  # by a script that does not say
    assert list(Label.objects.order_by("pk").values_list("guidelines_version", flat=True)) == [None, 1, 1, 1, 2, None]
    project.refresh_from_db()
    report = as_data(build_report(project))
    assert report["method"]["guidelines"] == {"version": 2, "current": 1, "earlier": 4, "unknown": 1}
    assert "4 of the 6 labels were made before version 2" in json.dumps(report["summary"])

    manager = client_of(owner)
    assert "still count: 4." in manager.get("/p/trial/settings/guidelines/").text
    manager.post("/p/trial/team/exclude/?before_guidelines=2")
    save(answers[0], "missing", 1)  # it had waited in an outbox
    assert work_through(project, teammate, guidelines_version=2) == answers[:4]
    assert (score(project).labelled, score(project).human.value, Label.with_excluded.count()) == (6, 1, 11)
    assert build_report(project).method.guidelines.earlier == 0

    copy = assert_same_report_elsewhere(project, tmp_path)
    assert [(each.version, each.text) for each in copy.earlier_guidelines.all()] == [(1, "")]
    manager.defaults["HTTP_AUTHORIZATION"] = f"Token {issue_token(owner)}"
    listed = manager.get("/api/v1/projects/trial/guidelines/").json()["results"]
    assert [(each["version"], each["labels"]) for each in listed] == [(2, 5), (1, 4)]


@pytest.mark.parametrize(("wanted", "returning"), [(1, 1), (2, 2), (3, 3)])
def test_only_answers_that_are_left_short_of_labels_are_said_to_return(project, owner, wanted, returning):
    change_project(project, by=owner, labels_wanted=wanted)
    people = ["a1", "a2", "a3"]
    store(project, *(row(f"q{n}", labels=[label(name, "perfect") for name in people[:n]]) for n in (1, 2, 3)))
    assert effect_of(select(project, "a1"))[:4] == (3, 3, 0, returning)


def test_restoring_says_what_another_exclusion_still_holds(project, kappadesk):
    store(project, row(labels=[label("a1", "perfect"), label("a2", "perfect")]))
    exclude(select(project, "a1"))
    exclude(select(project, before=timezone.now()))
    said = kappadesk("exclude", "trial", "--annotator", "a1", "--restore")[1]
    assert ("count again: 0." in said, "for another reason: 1." in said) == (True, True)


def test_excluded_labels_are_not_blamed_on_people_skipping(project, kappadesk):
    rows = (row(f"q{n}", labels=[label("a1" if n % 2 else "a2", "perfect")]) for n in range(6))
    store(project, *rows, row("unlabelled"), random_sample=True)
    exclude(select(project, "a1"))
    said = kappadesk("report", "trial")[1]
    assert ("count as skipped until they get one: 3" in said, "skipped 50% of the sample" in said) == (True, False)
