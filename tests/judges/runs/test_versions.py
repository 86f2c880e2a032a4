import pytest

from annotate.labels.criteria import find_criterion
from annotate.projects.rubric import save_criteria
from judges.models import Judge, Run
from judges.runs import control
from judges.runs.driver import run_version
from judges.versions import editing
from judges.versions.endpoints import save_endpoint
from judges.versions.grading import KINDS, setup_of
from kappadesk.errors import ConflictError, InputError
from kappadesk.rubrics.scale import GRADE, Scale
from tests.factories import add_answers, add_judge


@pytest.fixture
def asking(db):
    return {"endpoint": save_endpoint(None, None, name="unused", base_url="http://127.0.0.1:9/v1"), "model": "m"}


def test_the_usual_prompt_and_default_settings_are_the_same_version(project, asking):
    first = editing.save_judge(project, "crag", **asking)
    usual = editing.default_prompt(KINDS["crag"], find_criterion(project)).replace("\n", "\r\n")
    assert editing.save_judge(project, "crag", prompt=usual, settings={"max_words": "0"}, **asking) == first
    edited = editing.save_judge(project, "crag", prompt="Be strict.", **asking)
    assert (edited.number, edited.parent, Judge.objects.get().current) == (2, first, edited)


def test_a_rubric_version_keeps_the_wording_that_it_was_made_with(project, asking):
    first = editing.save_judge(project, "rubric", **asking)
    save_criteria(project, [Scale("grade", GRADE.options, question="Reworded?")])
    second = editing.save_judge(project, "rubric", **asking)
    project.guidelines = "Be kind."
    project.save()
    editing.save_judge(project, "rubric", **asking)
    setups = [setup_of(version) for version in Judge.objects.get().versions.all()]
    assert first != second
    assert [(each.scale.question, each.guidelines) for each in setups] == [
        (GRADE.question, ""),
        ("Reworded?", ""),
        ("Reworded?", "Be kind."),
    ]


def test_a_change_drops_what_was_fitted_but_stays_marked_as_tuned(project, asking):
    tuned = editing.save_judge(project, "crag", fitted={"threshold": 0.4}, tuned=True, tuned_on=["d"], **asking)
    assert editing.add_version(tuned.judge, editing.revised(tuned, **asking)) == tuned
    other = editing.add_version(tuned.judge, editing.revised(tuned, model="n"), make_current=False)
    assert (other.fitted, other.tuned, other.tuned_on, Judge.objects.get().current) == ({}, True, ["d"], tuned)


def test_an_embedding_model_follows_the_model_that_it_came_from(project, asking):
    first = editing.save_judge(project, "semantic-similarity", **asking)
    second = editing.add_version(first.judge, editing.revised(first, model="n"))
    assert (second.model, second.settings["embedding_model"]) == ("n", "n")


def test_a_paused_run_ends_when_its_version_is_replaced(project, asking):
    run = control.start_run(editing.save_judge(project, "crag", **asking))
    control.pause(run)
    editing.save_judge(project, "crag", **asking)
    assert Run.objects.get().state == "paused"
    editing.save_judge(project, "crag", **asking | {"model": "n"})
    assert Run.objects.get().state == "cancelled"


def test_a_name_is_not_taken_from_another_judge(project):
    add_judge(project, "gpt-4")
    with pytest.raises(ConflictError, match="another judge"):
        editing.save_judge(project, "contains", name="gpt-4")


@pytest.mark.parametrize(
    ("evaluator", "given", "cause"),
    [
        ("crag", {}, "Choose an endpoint"),
        ("contains", {"prompt": "Hello"}, "cannot be edited"),
        ("contains", {"name": "a,b"}, "no comma"),
        ("recorded", {}, "no evaluator"),
    ],
)
def test_a_bad_recipe_leaves_no_judge(project, evaluator, given, cause):
    with pytest.raises(InputError, match=cause):
        editing.save_judge(project, evaluator, **given)
    assert not Judge.objects.exists()


def test_removing_a_judge_keeps_its_verdicts_and_ends_its_runs(project, owner):
    answers = add_answers(project, 3)
    version = editing.save_judge(project, "contains")
    run_version(version, answers=[answers[0].pk])
    waiting = control.start_run(version)
    editing.remove_judge(version.judge, owner)
    assert (version.verdicts.count(), Run.objects.get(pk=waiting.pk).state) == (1, "cancelled")
    with pytest.raises(ConflictError, match="removed"):
        control.start_run(version)
