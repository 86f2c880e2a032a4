from django.urls import reverse

from judges.runs.choosing import grouped_kinds
from judges.runs.driver import run_version
from judges.versions.editing import save_judge
from judges.versions.following import changed_members
from tests.factories import add_answers


def names(groups):
    return {title: {kind.name for kind in kinds} for title, kinds in groups}


def test_judges_that_the_data_can_run_come_first_by_purpose(project, owner, client_of):
    add_answers(project, 2)  # with references, and no passages
    ready, lacking = map(names, grouped_kinds(project))
    assert {"crag", "contains"} <= ready["Is the answer right?"]
    assert ready["Is it relevant to the question?"] == {"answer-relevance", "answer-relevancy"}
    assert list(lacking) == ["Is it grounded in the passages?", "Did retrieval work?"]
    before, folded = client_of(owner).get(reverse("judge-add", args=["trial"])).text.split("which this project lacks")
    assert "evaluator=crag" in before and "evaluator=faithfulness" in folded and "faithfulness" not in before


def test_an_empty_project_is_offered_every_judge(project):
    assert grouped_kinds(project)[1] == []


def test_a_panel_says_that_a_member_has_changed_and_follows_it(project, owner, client_of):
    add_answers(project, 2)
    for evaluator in ("contains", "bleu"):
        run_version(save_judge(project, evaluator))
    panel = save_judge(project, "panel", settings={"members": ["contains", "bleu"]}).judge
    client, page = client_of(owner), reverse("judge", args=["trial", panel.pk])
    assert "Follow the change" not in client.get(page).text

    run_version(save_judge(project, "bleu", settings={"brevity_penalty": False}))
    assert "a version of bleu that is no longer in use" in client.get(page).text
    assert "a member has changed" in client.get(reverse("judges", args=["trial"])).text
    for _click in range(2):
        client.post(reverse("judge-change", args=["trial", panel.pk]), {"action": "follow", "version": 1})
    panel.refresh_from_db()
    assert panel.versions.count() == 2 and changed_members(panel.current) == []
    assert panel.current.settings["members"] == [{"judge": "bleu", "version": 2}, {"judge": "contains", "version": 1}]
    assert panel.current.runs.exists()
