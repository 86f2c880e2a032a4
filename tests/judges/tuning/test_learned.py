import itertools
import json
import random

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import cohen_kappa_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from judges.reports.build import build_report
from judges.runs.driver import run_version
from judges.tuning import jobs, sealed
from judges.versions import logistic
from judges.versions.editing import save_judge
from judges.versions.thresholds import best_thresholds
from kappadesk.errors import InputError
from kappadesk.evaluators.fitted import probabilities
from kappadesk.site.demos import nq301
from kappadesk.site.demos.loading import SEED
from kappadesk.stats.coefficients import label_kappa
from tests.factories import add_judge
from tests.judges.tuning.worlds import align, fill, rows, take_test


@pytest.fixture
def world(project):
    return fill(project, rows(64))


@pytest.mark.parametrize("names", ["ab", "abc"])
def test_stored_coefficients_give_scikit_learns_probabilities(names, monkeypatch):
    monkeypatch.setattr(logistic, "_STRENGTHS", (1.0,))
    table = np.random.default_rng(0).normal(3, [1, 5], (60, 2))
    classes = [names[int(row[0] * 2) % len(names)] for row in table]
    features = [{"x": x, "y": y} for x, y in table]
    model, _ = logistic.fit(features, classes, [str(n // 2) for n in range(60)])
    oracle = make_pipeline(StandardScaler(), LogisticRegression()).fit(table, classes).predict_proba(table)
    model = json.loads(json.dumps(model))
    assert np.allclose([list(probabilities(model, each).values()) for each in features], oracle, atol=1e-4)


def test_cross_validation_holds_out_whole_questions():
    """Each question has a feature of its own and two equal labels, which only a leak could predict."""
    classes = [random.Random(n // 2).choice("ab") for n in range(80)]
    _, held_out = logistic.fit([{str(n // 2): 1} for n in range(80)], classes, [str(n // 2) for n in range(80)])
    assert label_kappa(classes, held_out) < 0.2


@pytest.mark.parametrize("seed", range(6))
def test_thresholds_reach_the_best_kappa_of_any(seed):
    draws = random.Random(seed)
    scores = [draws.randrange(7) / 6 for _ in range(40)]
    classes = ["abc"[min(max(round(2 * score + draws.gauss(0, 0.8)), 0), 2)] for score in scores]
    cuts = itertools.combinations_with_replacement([n / 6 - 0.01 for n in range(8)], 2)
    best = max(label_kappa(classes, ["abc"[(s > low) + (s > high)] for s in scores]) for low, high in cuts)
    found = best_thresholds(scores, classes, "abc")
    said = [[each["value"] for each in found if score >= each["from"]][-1] for score in scores]
    assert cohen_kappa_score(classes, said) == pytest.approx(best)


def test_learned_is_tuned_on_every_labelled_open_question_and_measured_on_the_rest(world):
    run_version(save_judge(world, "contains"))
    version = save_judge(world, "learned")
    run_version(version)

    assert set(version.tuned_on) == set(world.questions.filter(sealed=False).values_list("digest", flat=True))
    reported = next(each for each in build_report(world).judges if each.name == "learned")
    assert (reported.kappa.value, reported.kappa.n) == (1, world.questions.filter(sealed=True).count())
    assert reported.sealed_tests == 1  # being reported is a look
    test = take_test(version)
    assert (test.outcome, test.against) == ("better", "contains")
    assert "It is recommended over “contains”." in sealed.explanation(version, test)
    assert save_judge(world, "learned") == version


def test_a_stack_that_only_equals_its_best_member_is_not_recommended(world):
    truth = {each: "accurate" if each.text.startswith("Marlow") else "incorrect" for each in world.answers.all()}
    add_judge(world, "oracle", truth)
    run_version(save_judge(world, "contains"))
    version = save_judge(world, "learned", settings={"members": "contains,oracle", "lexical": "no"})
    test = take_test(version)
    assert (test.outcome, test.against) == ("not-shown", "oracle")
    assert "It is not recommended over “oracle”." in sealed.explanation(version, test)


def test_a_panel_that_reads_a_tuned_judge_is_tuned(world):
    tuned, _plain = save_judge(world, "learned"), [save_judge(world, name) for name in ("contains", "exact-match")]
    panel = save_judge(world, "panel", settings={"members": "contains,learned"})
    assert (panel.tuned, panel.tuned_on) == (True, tuned.tuned_on)
    assert not save_judge(world, "panel", name="other", settings={"members": "contains,exact-match"}).tuned


def test_thresholds_grade_old_scores_and_new_answers(project):
    found = rows(64)
    for n, row in enumerate(found):  # token F1 is 1/2 where people accept it, and 0 elsewhere
        row["answer"] = f"Marlowburg{n} up north" if n % 2 == 0 else "Elsewhere"
    parent = save_judge(fill(project, found), "token-f1")
    made = jobs.made_by(align(parent))

    assert made.fitted["thresholds"] == [{"value": "incorrect", "from": 0}, {"value": "accurate", "from": 0.25}]
    assert (project.judges.get().current, made.verdicts.count()) == (made, 64)
    fill(project, [{"id": "q0", "question": found[0]["question"], "system": "v2", "answer": "Marlowburg0 perhaps"}])
    run_version(made)
    verdict = made.verdicts.get(answer__text="Marlowburg0 perhaps")
    assert (verdict.value, verdict.score) == ("accurate", pytest.approx(2 / 3))
    assert 0.9 < verdict.confidence <= 1


def test_imported_scores_are_graded_by_a_judge_of_their_own(world):
    scores = {each: 0.9 if each.text.startswith("Marlow") else 0.7 for each in world.answers.all()}
    ragas = add_judge(world, "ragas", scores)
    made = jobs.made_by(align(ragas.current))

    assert (made.judge.name, made.fitted["thresholds"][1]["from"]) == ("ragas-graded", pytest.approx(0.8))
    test = sealed.tests_of(made)[0]
    assert (test.outcome, test.version.value, test.baseline.value, test.baseline_rounded) == ("better", 1, 0, True)
    assert ragas.versions.count() == 1


@pytest.mark.parametrize(
    ("count", "settings", "message"),
    [
        (12, {}, "Learning needs 20 labelled answers"),
        (64, {"members": "nobody"}, "cannot read “nobody”"),
        (64, {"members": "contains"}, "Run them first"),
        (64, {"lexical": "false"}, "at least one judge"),
        (64, {"depth": 3}, "no setting “depth”"),
    ],
)
def test_what_it_cannot_learn_from_leaves_no_judge(project, count, settings, message):
    save_judge(fill(project, rows(count)), "contains")
    with pytest.raises(InputError, match=message):
        save_judge(project, "learned", settings=settings)
    assert project.judges.count() == 1


def test_on_nq301_it_beats_contains_on_the_sealed_half(db, shared):
    from annotate.projects.lifecycle import create_project

    found = [{**row, "verdicts": []} for row in nq301.rows(shared / "data" / "nq301")]
    project = fill(create_project("nq301", seed=SEED), found)
    save_judge(project, "contains")
    test = take_test(save_judge(project, "learned"))
    assert (test.outcome, test.against) == ("better", "contains")
    assert test.baseline.value == pytest.approx(0.51, abs=0.02)
