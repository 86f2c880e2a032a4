import pytest

from annotate.models import ConsensusLabel, Label, Rater
from judges.models import VerdictExposure
from tests.factories import add_answers, add_judge
from tests.judges.review.builders import cited_answer, dispute

REVIEW = "/p/trial/review/"


@pytest.fixture
def answers(project):
    answers = [dispute(each, note="See the second line") for each in add_answers(project, 3, system="secret-system")]
    add_judge(project, "secret-judge", {each: {"value": "missing", "reason": "secret-reason"} for each in answers})
    return answers


def settle(client, page, value):
    form = {"criterion": page.context["criterion"].name, "part": page.context["part"].name, "value": value}
    form["next"] = f"{REVIEW}?criterion={form['criterion']}&after={page.context['dispute'].pk}"
    return client.post(f"/p/trial/answers/{page.context['answer'].pk}/settle/", form, follow=True)


@pytest.mark.parametrize("address", [REVIEW, REVIEW + "list/"])
def test_no_name_verdict_or_system_is_sent(client_of, reviewer, answers, address):
    text = client_of(reviewer).get(address).text
    assert answers[0].text in text
    assert "secret-" not in text
    assert "rater-1" not in text
    assert not VerdictExposure.objects.exists()
    assert not Rater.objects.filter(saw_verdicts_at__isnull=False).exists()


def test_notes_are_shown_and_names_on_request(client_of, reviewer, answers):
    text = client_of(reviewer).get(REVIEW + "?names=1").text
    assert text.count("See the second line") == 2
    assert "rater-1" in text


def test_disputes_come_in_order_and_one_passed_over_comes_back(client_of, reviewer, answers):
    client = client_of(reviewer)
    page = client.get(REVIEW, {"after": ConsensusLabel.objects.get(answer=answers[0]).pk})
    shown = []
    for value in ("perfect", "missing", "incorrect"):
        shown.append(page.context["answer"])
        page = settle(client, page, value)
    assert shown == [answers[1], answers[2], answers[0]]
    assert "No dispute is open" in page.text
    assert Label.objects.filter(source="adjudication", blind=True).count() == 3
    assert len(client.get(REVIEW + "list/?show=settled").context["rows"]) == 3


def test_a_part_is_shown_with_the_passage_that_it_cites(client_of, project, reviewer):
    answer, client = cited_answer(project), client_of(reviewer)
    for part in ("1:1", "2:4"):
        dispute(answer, "full", "none", criterion="citation-support", part=part)
    page = client.get(REVIEW)
    assert "Statement 1, citation [1]" in page.text
    assert page.context["part"].passages == [(1, "Ice is less dense than water.")]
    assert "no such passage" in settle(client, page, "full").text


def test_a_reviewer_who_has_seen_the_verdict_is_told_what_that_means(client_of, reviewer, answers):
    client = client_of(reviewer)
    client.get(f"/p/trial/answers/{answers[0].pk}/?verdicts=1")
    page = client.get(REVIEW)
    assert "counts only after review" in page.text
    assert "counts only after review" not in settle(client, page, "perfect").text
    assert not Label.objects.get(source="adjudication").blind


def test_settling_returns_only_to_this_site(client_of, reviewer, answers):
    address = f"/p/trial/answers/{answers[0].pk}/"
    for elsewhere in ("//example.invalid/", "projects", "/a\nb"):
        assert client_of(reviewer).post(address + "settle/", {"value": "perfect", "next": elsewhere}).url == address
