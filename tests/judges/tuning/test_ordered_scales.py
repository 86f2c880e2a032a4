"""On an ordered scale, every kappa in tuning is the quadratically weighted one that the report leads with."""

import itertools
import json
import random
import re

import pytest
from django.urls import reverse
from sklearn.metrics import cohen_kappa_score

from annotate.projects.lifecycle import create_project
from judges.runs.driver import run_version
from judges.tuning import jobs, sealed
from judges.tuning.judge_files import export_judge
from judges.versions.editing import save_judge
from judges.versions.thresholds import best_thresholds
from kappadesk.rubrics.presets import FLUENCY
from kappadesk.stats.coefficients import label_kappa
from tests.factories import add_judge
from tests.judges.runs.builders import endpoint_of
from tests.judges.tuning.worlds import RULE, align, fill, take_test
from tests.model_server import ModelServer


def weighted(people, judge):
    return cohen_kappa_score(people, judge, labels=FLUENCY.values, weights="quadratic")


def label(text):
    return text[-1]


def near(text):
    """Never right, and always one step away."""
    return "23454"[int(label(text)) - 1]


def far(text):
    """Right in the middle, and as wrong as can be at the ends."""
    return "52341"[int(label(text)) - 1]


@pytest.fixture
def rated(owner):
    texts = [f"Text {n} deserves {n % 5 + 1}" for n in range(120)]
    rows = [
        {"question": f"Q{n}?", "system": "v1", "answer": text, "labels": [{"annotator": "a1", "value": label(text)}]}
        for n, text in enumerate(texts)
    ]
    return fill(create_project("Rated", owner=owner, scales=[FLUENCY], seed="fixed"), rows)


def judge_by(project, rule):
    return add_judge(project, rule.__name__, {each: rule(each.text) for each in project.answers.all()}).current


def expected(project, rule, **which):
    texts = [each.text for each in project.answers.filter(**which)]
    return pytest.approx(weighted(list(map(label, texts)), list(map(rule, texts))), abs=1e-6)


def scripted(request):
    if "instructions" in request.schema["properties"]:
        return {"instructions": RULE}
    taught = RULE in request.prompt or "<example>" in request.prompt
    text = re.findall(r"Text \d+ deserves \d", request.material)[-1]
    return {"reason": "", "verdict": near(text) if taught else far(text)}


def test_a_failed_verdict_is_a_whole_scale_away():
    # Observed: (0 + 1) / 2. By chance: (0 + 1 + 1/16 + 1) / 4.
    assert label_kappa(["1", "2"], ["1", ""], FLUENCY.distance) == pytest.approx(1 - 0.5 / (33 / 64))


@pytest.mark.parametrize("seed", range(4))
def test_thresholds_reach_the_best_weighted_kappa_of_any(seed):
    draws = random.Random(seed)
    scores = [draws.randrange(5) / 4 for _ in range(40)]
    people = ["12345"[min(max(round(4 * score + draws.gauss(0, 1.5)), 0), 4)] for score in scores]
    rising = itertools.combinations_with_replacement("12345", 5)
    best = max(weighted(people, [grades[round(4 * score)] for score in scores]) for grades in rising)
    found = best_thresholds(scores, people, "12345", FLUENCY.distance)
    said = [[each["value"] for each in found if score >= each["from"]][-1] for score in scores]
    assert weighted(people, said) == pytest.approx(best)


def test_the_workbench_shows_it_and_names_it(rated, owner, client_of):
    page = client_of(owner).get(reverse("workbench", args=[rated.slug, judge_by(rated, near).judge_id]))
    assert page.context["kappa"] == expected(rated, near, question__sealed=False)
    assert "Weighted kappa" in page.text


def test_learned_must_beat_the_member_that_is_best_by_it_and_the_test_names_it(rated):
    judge_by(rated, far), judge_by(rated, near)
    version = save_judge(rated, "learned", settings={"members": "far,near", "lexical": "no"})
    test = take_test(version)
    assert (test.against, test.baseline.value) == ("near", expected(rated, near, question__sealed=True))
    assert sealed.explanation(version, test)[0].startswith("Weighted kappa: ")


@pytest.mark.parametrize("method", ["examples", "prompt"])
def test_alignment_prefers_near_misses_and_the_file_states_it(rated, method):
    with ModelServer(scripted) as server:
        version = save_judge(rated, "rubric", endpoint=endpoint_of(server), model="m")
        run_version(version)
        made = jobs.made_by(align(version, [method], 400))
    measured = json.loads(export_judge(made))["measured"]
    assert (measured["weighted"], measured["kappa"]["value"]) == (True, expected(rated, near, question__sealed=True))
