import pytest

from annotate.labels import references
from annotate.labels.labelling import flag_reference, skip
from annotate.models import Gold, Queue
from annotate.projects.lifecycle import create_project
from annotate.queues import planning
from judges.models import SealedAccess, VerdictExposure
from judges.versions.halves import start_tuning
from tests.factories import add_answer, add_answers, add_judge, add_label, annotator_of
from tests.judges.review.builders import dispute, labelled

ANSWERS = "/p/trial/answers/"


@pytest.fixture
def answers(project):
    answers = [labelled(project, "open", "perfect"), labelled(project, "sealed", "incorrect", sealed=True)]
    planning.recount(project)
    return answers


@pytest.fixture
def judge(project, answers):
    return add_judge(project, "model", {each: {"score": 0.77, "reason": "Words match."} for each in answers})


def listed(page):
    return {row["id"] for row in page.context["rows"]}


def test_an_unreadable_reply_counts_as_a_verdict_seen_and_a_stale_one_stays_hidden(client_of, reviewer, project):
    failed, stale = add_answer(project, "a", "x"), add_answer(project, "b", "x")
    said = {"reason": "It looks right", "raw": "It looks right"}
    add_judge(project, "model", {failed: said | {"status": "failed"}, stale: said | {"status": "stale"}})
    assert "It looks right" in client_of(reviewer).get(f"{ANSWERS}{failed.pk}/").text
    assert client_of(reviewer).get(f"{ANSWERS}{stale.pk}/").context["findings"][0].verdict.reason == ""
    assert VerdictExposure.objects.get().answer == failed


def test_the_list_shows_verdicts_only_when_asked(client_of, reviewer, answers, judge):
    client = client_of(reviewer)
    assert "0.77" not in client.get(ANSWERS).text
    assert listed(client.get(ANSWERS, {"verdict": ":low"})) == {each.pk for each in answers}
    assert not VerdictExposure.objects.exists()

    assert client.get(ANSWERS, {"judge": judge.pk}).text.count("0.77") == 2
    assert VerdictExposure.objects.count() == 2
    assert SealedAccess.objects.get().answer == answers[1]


def test_a_tuned_judges_sealed_verdicts_wait_for_a_click(client_of, reviewer, answers, judge):
    start_tuning(judge)
    client = client_of(reviewer)
    page = client.get(ANSWERS, {"judge": judge.pk})
    assert listed(page) == {answers[0].pk}
    assert "Sealed answers held back: 1." in page.text
    assert "Words match." not in client.get(f"{ANSWERS}{answers[1].pk}/").text
    assert not SealedAccess.objects.exists()

    assert "Words match." in client.get(f"{ANSWERS}{answers[1].pk}/?verdicts=1").text
    assert SealedAccess.objects.count() == 1


def test_opening_a_disputed_answer_does_not_cost_its_blind_settlement(client_of, reviewer, answers, judge):
    add_label(answers[0], "rater-2", "missing")
    assert "Words match." not in client_of(reviewer).get(f"{ANSWERS}{answers[0].pk}/").text
    assert not VerdictExposure.objects.exists()


def test_the_next_page_keeps_the_filters(client_of, project, reviewer):
    wanted = add_answers(project, 27, system="new & better")
    add_answers(project, 5, text="Older {}")
    client = client_of(reviewer)
    first = client.get(ANSWERS, {"system": "new & better"})
    assert str(first.context["count"]) == "27"
    link = first.text.partition('rel="next" href="')[2].partition('"')[0].replace("&amp;", "&")
    assert listed(client.get(ANSWERS + link)) == {each.pk for each in wanted[25:]}


def test_an_unknown_filter_is_named_and_not_ignored(client_of, reviewer, answers):
    page = client_of(reviewer).get(ANSWERS, {"system": "gone"})
    assert page.status_code == 400
    assert "“gone” is not among the choices" in page.text


def test_an_answers_page_shows_all_that_is_known(client_of, project, reviewer, teammate, answers, judge):
    answer = answers[0]
    add_label(answer, "rater-1", "acceptable", note="On second thoughts")
    add_answer(project, "open", answer.text, system="system-b")
    add_answer(project, "open", "A rival answer")
    skip(annotator_of(project, teammate), answer.pk, "Not my subject")
    flag_reference(annotator_of(project, teammate), answer.pk, "It moved")
    references.correct(reviewer, answer.question, ["The new wording"])

    page = client_of(reviewer).get(f"{ANSWERS}{answer.pk}/")
    for text in ("system-a, system-b", "On second thoughts", "Not my subject", "It moved", "Words match."):
        assert text in page.text
    for text in ("Reference open", "The new wording", "A rival answer"):
        assert text in page.text
    assert [(row["label"].value, row["replaced"]) for row in page.context["history"]] == [
        ("acceptable", False),
        ("perfect", True),
    ]


def test_another_projects_answer_is_not_found(client_of, owner, answers):
    foreign = dispute(add_answer(create_project("Other"), "q", "x"))
    client = client_of(owner)
    assert client.get(f"{ANSWERS}{foreign.pk}/").status_code == 404
    for action in ("settle/", "gold/", "reference/"):
        assert client.post(f"{ANSWERS}{foreign.pk}/{action}", {"value": "perfect"}).status_code == 404


def test_a_manager_makes_it_gold_then_practice_then_neither(client_of, owner, answers):
    client, address = client_of(owner), f"{ANSWERS}{answers[0].pk}/gold/"
    for action, expected in (("gold", [False]), ("practice", [True]), ("remove", [])):
        client.post(address, {"action": action, "value": "perfect", "explanation": "Why"})
        assert [gold.practice for gold in Gold.objects.all()] == expected


def test_a_refused_explanation_is_kept(client_of, project, owner):
    form = {"action": "practice", "value": "missing", "explanation": "A long explanation"}
    page = client_of(owner).post(f"{ANSWERS}{add_answer(project, 'q', 'x').pk}/gold/", form)
    assert page.status_code == 400
    for text in ("must already have a label", "A long explanation", 'value="missing" selected'):
        assert text in page.text


def test_a_manager_makes_a_queue_of_the_current_filter(client_of, owner, answers):
    client, form = client_of(owner), {"name": "Wrong ones", "criteria": ["grade"], "labels_wanted": 2}
    assert "the queue would be empty" in client.post(ANSWERS + "queue/?label=missing", form).text
    assert client.post(ANSWERS + "queue/?system=gone", form).status_code == 400
    assert client.post(ANSWERS + "queue/?label=incorrect", form).url == ANSWERS + "?label=incorrect"
    assert [slot.answer for slot in Queue.objects.get(kind="targeted").slots.all()] == [answers[1]] * 2
