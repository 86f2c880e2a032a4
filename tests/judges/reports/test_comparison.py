"""Is v2 worse than v1? And the labels that the report, the gate and the release page ask for."""

import html
import json
import re

import numpy as np
import pytest

from annotate.accounts.links import issue_token
from annotate.labels.criteria import find_criterion
from annotate.models import Label
from annotate.queues import planning
from judges.reports.build import build_report, run_gate
from judges.reports.comparing import Asked
from judges.reports.snapshots import report_of, save_snapshot
from kappadesk.report.formats import render_report
from kappadesk.report.gate import Checks
from kappadesk.stats.sequential import sequential_z
from tests.benchmarks.comparisons import equal_systems, score_run
from tests.factories import add_label, work_through
from tests.judges.reports.cases import load

PAGE = "/p/trial/report/comparison/?system=v2&than=v1"


def two_releases(project, size, changed, new=lambda n: "incorrect", name="v2"):
    """Each answer starts with its grade. v1's are perfect."""
    rows = [{"question": f"Question {n}?", "system": "v1", "answer": f"perfect old {n}"} for n in range(size)]
    load(project, rows)
    answers = [f"{new(n)} <new> {n}" if n < changed else rows[n]["answer"] for n in range(size)]
    load(project, [row | {"system": name, "answer": text} for row, text in zip(rows, answers, strict=True)])
    project.refresh_from_db()


def label(project, user, most):
    return work_through(project, user, lambda answer: answer.text.split()[0], most)


def another_queue(project):
    """The last answers of the order, which add to no sample."""
    last = project.answers.order_by("-position").values_list("pk", flat=True)[:20]
    planning.create_targeted(project, "Other work", list(last), criteria=["grade"])


def test_one_action_serves_the_changed_answers_first_and_says_when_to_stop(project, owner, teammate, client_of):
    two_releases(project, 100, 25)
    another_queue(project)
    client = client_of(owner)
    here = client.post(PAGE)["Location"]
    assert client.post(PAGE)["Location"] == here
    assert project.queues.get(kind="comparison").wanted == 50
    page = client.get(here)
    assert "Not known yet." in page.text and "They differ on 25 of 100 questions" in page.text
    poll = f"{here}&mark={page.context['mark']}"
    assert client.get(poll).status_code == 204

    served = label(project, teammate, 24)
    assert {int(answer.text.split()[-1]) for answer in served} <= set(range(25))
    page = client.get(poll)
    found = page.context["found"]
    # Each changed answer loses 2, on a quarter of the questions.
    assert (found.difference.value, found.finding, found.changes.labelled) == (-0.5, "worse", 12)
    widths = [step.difference.width for step in found.history]
    assert len(widths) > 3 and widths == sorted(widths, reverse=True)
    assert "Yes: v2 is worse than v1." in page.text and "You can stop labelling." in page.text
    assert "&lt;new&gt;" not in page.text and project.raters.get(name="teammate").last_saw_verdicts_at is None
    assert client.get(f"{here}&questions=1").text.count("&lt;new&gt;") == 12
    assert "&lt;new&gt;" in client.post(here, {"action": "close"}, follow=True).text

    report = build_report(project)
    assert report.system_differences[0].best.value == 0.5 and report.systems[0].labelled < 12
    assert (report.changes.worse, report.changes.better, len(report.changes.worse_examples)) == (12, 0, 10)
    example = report.changes.worse_examples[0]
    n = example.question.split()[1][:-1]
    assert (example.previous_answer, example.answer) == (f"perfect old {n}", f"incorrect <new> {n}")
    assert f"incorrect \\<new\\> {n} (score −1)" in render_report(report, "md").decode()
    assert report_of(save_snapshot(project, report, "then", owner)).changes == report.changes


def test_the_api_opens_the_same_queue_and_agrees_with_the_sequential_gate(project, owner, client_of):
    two_releases(project, 60, 12, lambda n: "perfect")
    client, address = client_of(owner), "/api/v1/projects/trial/"
    client.defaults["HTTP_AUTHORIZATION"] = f"Token {issue_token(owner)}"
    state = client.post(f"{address}comparison/", {"margin": 0.25}, "application/json").json()
    assert (state["system"], state["than"], state["queue"]["wanted"], state["stop"]) == ("v2", "v1", 24, False)
    seen = set()
    for _ in range(6):
        label(project, owner, 4)
        finding = client.get(f"{address}comparison/?margin=0.25").json()["finding"]
        gate = client.get(f"{address}gate/?system=v2&not_worse_than=v1&margin=0.25&sequential=true").json()
        seen.add((finding, gate["outcome"]))
    assert seen == {("undecided", "undecided"), ("not_worse", "pass")}
    assert client.get(f"{address}comparison/?margin=0").json()["finding"] == "cannot_tell"
    assert client.post(f"{address}queues/first/", {"sizes": {"v1": 60}}, "application/json").json()["wanted"] == 48


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("comparison/?system=v1&than=v1", 400),
        ("comparison/?margin=3", 400),
        ("comparison/?margin=nan", 400),
        ("comparison/?system=v9", 400),
        ("label-first/?system=v1", 400),
        ("label-first/?system=v1&size=many", 400),
        ("label-first/?system=v9&size=3", 404),
    ],
)
def test_a_wrong_choice_opens_no_queue(project, owner, client_of, query, status):
    two_releases(project, 3, 1)
    assert client_of(owner).post(f"/p/trial/report/{query}").status_code == status
    assert project.queues.count() == 1


def test_hand_picked_and_skipped_changed_answers_decide_nothing(project, owner):
    two_releases(project, 40, 20, lambda n: "perfect")
    changed = project.answers.filter(text__contains="new").order_by("position")
    pairs = [project.answers.filter(question=answer.question_id) for answer in changed]
    for answer in (answer for pair in pairs[:10] for answer in pair):
        add_label(answer, "a1", "perfect", source="import")
    assert Asked.of(project).answer().difference.value is None

    Label.objects.all().delete()
    for answer in (answer for pair in pairs[::2] for answer in pair):
        add_label(answer, "a1", "perfect", source="comparison")
    for answer in (answer for pair in pairs[1::2] for answer in pair):
        answer.skips.create(rater=project.raters.get(), reason="")
    found = Asked.of(project, margin=0.55).answer()
    assert found.difference.low > -0.55 and (found.finding, found.rests_on_gaps) == ("cannot_tell", True)


def test_the_labels_that_the_gate_asks_for_come_first_and_settle_it(project, owner, teammate, client_of):
    two_releases(project, 120, 120, lambda n: "incorrect" if n % 5 == 0 else "perfect")
    client, checks = client_of(owner), Checks(system="v2", min_score=0.4)
    client.post(PAGE)
    another_queue(project)
    counts = []
    while (check := run_gate(project, checks).checks[0]).link and len(counts) < 5:
        counts.append(int(re.search(r"(\d+) (more )?questions (in the queue|would tell)", check.why)[1]))
        assert client.post(check.link)["Location"] == client.post(check.link)["Location"] == "/p/trial/label/"
        before = build_report(project).systems[1].labelled
        served = label(project, teammate, counts[-1])
        assert all("new" in answer.text for answer in served)
        assert build_report(project).systems[1].labelled == before + counts[-1]
    assert check.passed and counts[0] == 30 and len(counts) <= 4
    assert project.queues.filter(name=planning.NEXT_IN_ORDER).count() == 1


def test_the_counts_of_the_release_page_and_the_report_fall_with_each_label(project, owner, teammate, client_of):
    two_releases(project, 50, 25)
    client = client_of(owner)
    client.post(PAGE)
    another_queue(project)

    def follow(address):
        text = client.get(address).text
        client.post(html.unescape(re.search(r'"(/p/trial/report/label-first/[^"]+)"', text)[1]))

    follow("/p/trial/judges/release/")
    for left in (30, 29, 28):
        assert f"{left} more answers need a label" in client.get("/p/trial/judges/release/").text
        label(project, teammate, 1)
    client.post(PAGE)
    follow("/p/trial/report/")
    label(project, teammate, project.queues.get(name=planning.NEXT_IN_ORDER).wanted)
    assert [system.labelled for system in build_report(project).systems] == [30, 30]
    assert planning.first_queue(project).kind == "comparison" and find_criterion(project).labels.count() < 60


def test_the_command_widens_its_interval_and_writes_a_comment(project, owner, kappadesk):
    name = "v2 *[x](y)* @all"
    two_releases(project, 200, 200, lambda n: "incorrect" if n % 4 == 0 else "perfect", name)
    for answer in project.answers.filter(text__contains="new").order_by("position")[:60]:
        add_label(answer, "a1", answer.text.split()[0])
    score = build_report(project).systems[1].best
    low = score.value - (score.value - score.low) * sequential_z(60) / 1.96
    gate = "gate", "trial", "--system", name, "--min-score"
    assert [kappadesk(*gate, low + 0.01)[0], kappadesk(*gate, low - 0.01, "--sequential")[0]] == [0, 0]
    status, out, _ = kappadesk(*gate, low + 0.01, "--sequential", "--markdown", "--undecided-status", 0)
    assert status == 0 and out.startswith(
        "### Kappadesk gate: UNDECIDED\n\n- **Undecided.** The score of v2 \\*\\[x\\]"
    )
    assert "@all" not in out and len(out.splitlines()) == 3
    assert "label-first" in json.loads(kappadesk(*gate, low + 0.01, "--sequential", "--json")[1])["checks"][0]["link"]


def test_watching_passes_a_system_at_the_limit_only_rarely():
    rng = np.random.default_rng(0)
    scores = rng.choice([1.0, -1.0], 150, p=[0.7, 0.3])
    plain, sequential = np.mean([score_run(rng, scores, 150) for _ in range(75)], axis=0)
    assert sequential <= 0.04 < plain
    assert np.mean([equal_systems(rng)(22).excludes(0) for _ in range(200)]) <= 0.08
