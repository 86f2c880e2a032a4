import pytest

from judges.runs.driver import run_version
from judges.versions.editing import save_judge
from kappadesk.errors import InputError
from tests.factories import add_answers, add_judge


def panel_says(project, said, method):
    [answer] = add_answers(project, 1)
    names = [add_judge(project, f"j{number}", {answer: each}).name for number, each in enumerate(said)]
    version = save_judge(project, "panel", settings={"members": names, "method": method})
    run_version(version)
    return version.verdicts.get()


@pytest.mark.parametrize(
    ("said", "score"),
    [(["accurate", "incorrect"], 0.5), (["accurate", "missing"], 0.75), (["acceptable", 0.25], 0.5)],
)
def test_the_average_runs_from_0_for_the_worst_to_1_for_the_best(project, said, score):
    assert panel_says(project, said, "average").score == score


def test_a_vote_counts_merged_classes(project):
    verdict = panel_says(project, ["perfect", "acceptable", "incorrect"], "vote")
    assert (verdict.value, verdict.confidence) == ("accurate", pytest.approx(2 / 3))
    assert [step["result"] for step in verdict.detail["steps"]] == ["perfect", "acceptable", "incorrect"]


def test_a_tie_goes_to_the_worse_verdict_and_says_so(project):
    verdict = panel_says(project, ["accurate", "missing"], "vote")
    assert verdict.value == "missing" and "tie" in verdict.reason


@pytest.mark.parametrize(("other", "status"), [(None, "failed"), ({"status": "not_applicable"}, "not_applicable")])
def test_a_panel_does_not_speak_without_one_of_its_members(project, other, status):
    verdict = panel_says(project, ["accurate", "accurate", other], "vote")
    assert (verdict.status, verdict.value) == (status, "") and "j2" in verdict.reason


def test_scores_cannot_vote(project):
    with pytest.raises(InputError, match="cannot vote"):
        panel_says(project, ["accurate", 0.5], "vote")


def models_of_panel(project, **reported):
    """Each keyword is a member, with the model that it reported on each answer."""
    answers = add_answers(project, len(reported["a"]))
    for name, models in reported.items():
        said = [{"value": "accurate", "reported_model": model} for model in models]
        add_judge(project, name, dict(zip(answers, said, strict=True)))
    version = save_judge(project, "panel", settings={"members": list(reported)})
    run_version(version)
    return [version.verdicts.get(answer=answer).reported_model for answer in answers]


def test_a_member_that_decides_by_rule_does_not_look_like_another_model(project):
    found = models_of_panel(project, b=["n", "n", "", ""], a=["", "m", "m", ""], words=[""] * 4)
    assert found == ["a: m, b: n"] * 3 + [""]


def test_a_member_s_new_model_shows_even_where_another_member_decides_by_rule(project):
    found = models_of_panel(project, a=["m", "m", "", ""], b=["old", "", "new", "new"])
    assert found == ["a: m, b: old"] * 2 + ["a: m, b: new"] * 2


def test_a_verdict_by_rule_goes_with_the_model_that_was_in_use_then(project):
    found = models_of_panel(project, a=["m"] * 4, b=["old", "", "new", ""])
    assert found == ["a: m, b: old"] * 2 + ["a: m, b: new"] * 2
