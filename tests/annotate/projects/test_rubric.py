import json
from dataclasses import replace

import pytest

from annotate.labels.criteria import find_criterion
from annotate.projects.rubric import save_criteria, set_retired
from kappadesk.errors import ConflictError, InputError
from kappadesk.rubrics.files import load_rubric, parse_rubric, read_rubric, rubric_data
from kappadesk.rubrics.presets import PRESETS
from kappadesk.rubrics.scale import GRADE, Option
from tests.factories import add_answers, add_label

TWO = [{"value": "no", "score": 0}, {"value": "yes", "score": 1}]


def test_json_and_toml_give_the_same_rubric():
    toml = b'[[criteria]]\nname = "ok"\noptions = [{value = "no", score = 0}, {value = "yes", score = 1}]'
    (scale,) = load_rubric(toml, "rubric.toml")
    assert scale.scores == {"no": 0, "yes": 1}
    assert load_rubric(json.dumps({"criteria": [{"name": "ok", "options": TWO}]}).encode(), "rubric.json") == [scale]


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_is_a_valid_rubric(name):
    scales = parse_rubric({"criteria": [{"preset": name}]})
    assert parse_rubric(rubric_data(scales)) == list(PRESETS[name])


@pytest.mark.parametrize(
    ("criteria", "message"),
    [
        ([], "one or more criteria"),
        ([{"options": TWO}], "needs a name"),
        ([{"name": "a", "options": TWO[:1]}], "“a”: It needs from 2"),
        ([{"name": "a", "options": [*TWO, {"value": "YES", "score": 2}]}], "“YES” appears twice"),
        ([{"name": "a", "options": [*TWO, {"value": "so-so"}]}], "“so-so” needs a number"),
        ([{"name": "a", "options": [*TWO, {"value": "x", "score": float("nan")}]}], "“x” needs a number"),
        ([{"name": "a", "options": [TWO[0], {"value": "x", "score": 0}]}], "different scores"),
        ([{"name": "a", "options": TWO, "unit": "word"}], "unit must be one of"),
        ([{"name": "a", "options": TWO}, {"name": "A", "options": TWO}], "two criteria named"),
        ([{"preset": "flueny"}], "no preset “flueny”"),
    ],
)
def test_a_bad_rubric_is_refused_with_its_fault(criteria, message):
    with pytest.raises(InputError, match=message):
        parse_rubric({"criteria": criteria})


def test_a_missing_or_broken_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.json: No such file"):
        read_rubric(tmp_path / "gone.json")
    with pytest.raises(InputError, match=r"r\.json is not JSON or TOML"):
        load_rubric(b'{"criteria": [', "r.json")


def test_rewording_keeps_the_wording_that_older_labels_saw(project):
    add_label(add_answers(project, 1)[0], "a1", "perfect")
    save_criteria(project, [replace(GRADE, question="Any good?", options=(*GRADE.options, Option("harmful", -2)))])
    criterion = find_criterion(project)
    assert (criterion.version, criterion.question) == (2, "Any good?")
    assert criterion.earlier_versions[0]["question"] == GRADE.question


@pytest.mark.parametrize(
    "options",
    [
        GRADE.options[:3],
        (replace(GRADE.options[0], score=2), *GRADE.options[1:]),
        (replace(GRADE.options[0], merges_into=""), *GRADE.options[1:]),
        (*GRADE.options, Option("superb", 2, merges_into="accurate")),
    ],
)
def test_an_edit_never_changes_what_a_stored_label_meant(project, options):
    add_label(add_answers(project, 1)[0], "a1", "perfect")
    with pytest.raises(ConflictError, match="already has labels"):
        save_criteria(project, [replace(GRADE, options=options)])
    assert find_criterion(project).scale == GRADE


def test_an_unused_criterion_can_change_freely_but_the_last_cannot_retire(project):
    (criterion,) = save_criteria(project, [replace(GRADE, options=GRADE.options[2:])])
    assert find_criterion(project).scale.values == ("missing", "incorrect")
    with pytest.raises(ConflictError):
        set_retired(criterion, True)
