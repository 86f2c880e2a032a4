"""Other ways into the same traps. Each is gross enough to show in one seeded draw."""

from itertools import permutations

import numpy as np
import pytest

from annotate.models import User
from judges.models import Endpoint, JudgeVersion, Verdict
from judges.reports.build import build_report, run_gate
from judges.review.corrections import correct_reference
from kappadesk.report.gate import Checks
from kappadesk.rubrics.presets import PRESETS
from kappadesk.rubrics.scale import GRADE
from tests.judges.reports.cases import load
from tests.weeks.projects import new_project, passes
from tests.weeks.situations import Seen, drawn, flipped, grades, row, rows

pytestmark = pytest.mark.django_db


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def system_of(project, name, criterion=""):
    return next(each for each in build_report(project, criterion, slices=[]).systems if each.name == name)


def assert_holds(estimate, truth):
    assert estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("fault", ["outage", "new model"])
def test_a_judge_that_changed_after_the_labelled_answers_corrects_nothing(rng, fault):
    project, scores, labelled = new_project(rng), grades(rng, 1000, -0.4), drawn(rng, 1000, 200)
    said = np.where(~labelled & (rng.random(1000) < 0.6), 1, scores)
    load(project, rows("v1", scores, labelled, said), random_sample=True)
    later = Verdict.objects.filter(answer__labels__isnull=True)
    Verdict.objects.update(reported_model="old")
    if fault == "outage":
        later.filter(value="accurate").update(status="failed", value="")
    else:
        later.update(reported_model="new")
    system = system_of(project, "v1")
    assert system.corrected.reason == "judge_uneven"
    assert_holds(system.best, scores.mean())


def test_a_judge_that_only_saw_corrected_references_corrects_nothing(rng):
    project, scores, labelled = new_project(rng), grades(rng, 600, 0.3), drawn(rng, 600, 150)
    said, reviewer = np.where(rng.random(600) < 0.3, -1, scores), User.objects.create_user("reviewer")
    load(project, rows("v1", scores, labelled), random_sample=True)
    for n in np.flatnonzero(labelled & (said != scores)):
        correct_reference(reviewer, project.questions.get(key=f"q{n}"), ["Better."])
    load(
        project,
        [
            each | {"references": []}
            for each in rows("v1", scores, np.zeros(600, bool), np.where(labelled, scores, said))
        ],
    )
    assert system_of(project, "v1").corrected.reason == "judge_uneven"
    assert not passes(project, judge="j", min_kappa=0.8)


def test_a_second_try_on_the_judges_mistakes_passes_nothing(rng):
    project, scores, labelled = new_project(rng), grades(rng, 600, 0.1), drawn(rng, 600, 200)
    said = flipped(rng, scores, 0.25)  # kappa 0.5
    load(project, rows("v1", scores, labelled, said), random_sample=True)
    load(project, rows("v1", scores, labelled, np.where(labelled, scores, said)))
    assert not passes(project, judge="j", min_kappa=0.7)


@pytest.mark.parametrize(("system", "labels"), [("v1", 25), ("v1", 0), ("v2", 0)])
def test_a_kappa_does_not_pass_on_the_easy_answers_alone(rng, system, labels):
    project, old, new = new_project(rng), grades(rng, 250, 0.2), grades(rng, 250, 0)
    load(project, rows("v1", old, drawn(rng, 250, 200), flipped(rng, old, 0.02)), random_sample=True)
    load(project, rows(system, new, drawn(rng, 250, labels), flipped(rng, new, 0.45), start=250), random_sample=True)
    assert not passes(project, judge="j", min_kappa=0.7)  # over all answers it is 0.53
    assert passes(project, judge="j", min_kappa=0.7, sampled_only=True) == (system == "v2")


def test_rows_drawn_at_random_do_not_favour_questions_with_one_answer(rng):
    steady = np.repeat(rng.random(400) < 0.5, 5)
    scores = np.where(steady, 1, grades(rng, 2000, -0.4))
    found = [
        row(n // 5, "v1", f"Answer {n // 5 if steady[n] else -n}", a1=score if rng.random() < 0.15 else None)
        for n, score in enumerate(scores)
    ]
    assert_holds(system_of(load(new_project(rng), found, random_sample=True), "v1").best, scores.mean())


@pytest.mark.parametrize("nothing", [{"answer": ""}, {"answer": None, "asked_at": "2026-03-02T09:00:00Z"}])
def test_labels_on_real_answers_do_not_speak_for_blank_ones(rng, nothing):
    found = rows("v1", grades(rng, 300, 0.9), drawn(rng, 300, 150))
    found[180:] = [each | nothing | {"labels": []} for each in found[180:]]
    project = load(new_project(rng), found, random_sample=True)
    system = system_of(project, "v1")
    assert (system.best.reason, system.unsampled.questions) == ("partly_sampled", 120)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_releases_may_be_imported_in_any_order(rng, order):
    scores, texts, releases = grades(rng, 400, 0), np.zeros(400, int), []
    for number in range(3):
        changed = drawn(rng, 400, 100 if number else 400)
        scores, texts = (
            np.where(changed, grades(rng, 400, 0.9 * bool(number)), scores),
            np.where(changed, number, texts),
        )
        found = rows(f"v{number}", scores, changed & drawn(rng, 400, 160))
        releases.append([each | {"answer": f"Answer {text}"} for each, text in zip(found, texts, strict=True)])
    project = new_project(rng)
    for number in order:
        load(project, releases[number], random_sample=True)
    assert_holds(system_of(project, "v2").best, scores.mean())


def test_an_answer_is_unchanged_to_a_person_if_only_its_contexts_are_new(rng):
    project, changed = new_project(rng), drawn(rng, 400, 100)
    load(
        project,
        [each | {"contexts": ["One."]} for each in rows("v1", grades(rng, 400, 0.2), drawn(rng, 400, 120))],
        random_sample=True,
    )
    second = rows("v2", grades(rng, 400, 0.85), changed & drawn(rng, 400, 200))
    second = [
        each | {"contexts": ["Two."]} | ({} if changed[n] else {"answer": f"v1 {n}"}) for n, each in enumerate(second)
    ]
    assert system_of(load(project, second, random_sample=True), "v2").best.reason == "partly_sampled"


def test_a_release_whose_few_changes_are_all_labelled_inherits_the_rest(rng):
    project, old, changed = new_project(rng), grades(rng, 400, 0.2), drawn(rng, 400, 12)
    load(project, rows("v1", old, drawn(rng, 400, 150)), random_sample=True)
    new = np.where(changed, 1, old)
    load(
        project,
        [each if changed[n] else each | {"answer": f"v1 {n}"} for n, each in enumerate(rows("v2", new, changed))],
    )
    assert_holds(system_of(project, "v2").best, new.mean())
    assert passes(project, system="v2", not_worse_than="v1", margin=0.1)


def test_a_declaration_does_not_cover_labels_picked_later_for_another_criterion(rng):
    project, scores, labelled = (
        new_project(rng, (GRADE, *PRESETS["pass-fail"])),
        grades(rng, 300, 0.2),
        drawn(rng, 300, 100),
    )
    load(project, rows("v1", scores, labelled), random_sample=True)
    label = {"labels": [{"annotator": "a1", "criterion": "pass-fail", "value": "pass"}]}
    picked = [row(n, "v1") | label for n in np.flatnonzero(labelled & (scores == 1))]
    assert system_of(load(project, picked), "v1", "pass-fail").best.reason == "no_random_sample"
    assert system_of(load(project, picked, random_sample=True), "v1", "pass-fail").best.value == 1


def test_a_second_look_where_v1_was_wrong_does_not_pair_the_systems(rng):
    old, new = grades(rng, 400, 0.2), grades(rng, 400, 0.1)
    lenient = np.where(rng.random(400) < 0.5, 1, new)
    second = [row(n, "v2", a2=lenient[n], a1=new[n] if old[n] == -1 else None) for n in range(400)]
    project = load(new_project(rng), rows("v1", old) + second)
    assert run_gate(project, Checks(system="v2", not_worse_than="v1")).outcome == "undecided"


def test_a_good_judge_of_two_unlike_systems_is_not_suspected(rng):
    found = []
    for name, mean in (("good", 0.85), ("bad", -0.85)):
        scores = grades(rng, 400, mean)
        found += rows(name, scores, None, flipped(rng, scores, 0.03))
    assert "recognising" not in Seen(build_report(load(new_project(rng), found), slices=[])).opening


def test_a_kappa_does_not_pass_once_its_endpoint_points_elsewhere(rng):
    scores = grades(rng, 100, 0)
    project, endpoint = load(new_project(rng), rows("v1", scores, None, scores)), Endpoint.objects.create(name="e")
    JudgeVersion.objects.update(endpoint=endpoint, model="m")
    Verdict.objects.update(reported_model="m")
    assert passes(project, judge="j", min_kappa=0.7)
    Endpoint.objects.update(revision=2)
    assert not passes(project, judge="j", min_kappa=0.7)


def test_a_score_does_not_pass_by_one_persons_leniency(rng):
    old, new, again = grades(rng, 100, 0.46), grades(rng, 100, 0.2), drawn(rng, 100, 50)
    lenient = np.where(rng.random(100) < 0.7, 1, new)
    found = [row(n, "v1", strict=old[n], lead=old[n] if again[n] else None) for n in range(100)]
    found += [row(n, "v2", lenient=lenient[n], lead=new[n] if again[n] else None) for n in range(100)]
    project = load(new_project(rng), found)
    system = system_of(project, "v2")
    assert (system.best.value > 0.5, system.severity.rater) == (True, "lenient")
    assert not passes(project, system="v2", min_score=0.5)
    assert passes(project, system="v2", min_score=0)
