import pytest

from annotate.models import ConsensusLabel, Flag, Label, Queue
from judges.models import Cause, SealedAccess
from judges.versions.halves import start_tuning
from tests.factories import add_judge, add_label
from tests.judges.review.builders import cited_answer, labelled

STEPS = {"steps": [{"text": "Claim one", "result": "supported", "evidence": "Line two"}], "metrics": {"recall": 0.5}}


@pytest.fixture
def answers(project):
    return [labelled(project, key, "incorrect", sealed=key == "a") for key in "abc"]


@pytest.fixture
def judge(project, answers):
    said = {"value": "accurate", "reason": "It names the city.", "detail": STEPS}
    return add_judge(project, "model", {each: {**said, "confidence": 1 - n / 10} for n, each in enumerate(answers)})


@pytest.fixture
def address(judge):
    return f"/p/trial/review/judges/{judge.pk}/"


def test_the_reason_and_steps_are_shown_and_a_look_counts_before_tuning(client_of, reviewer, answers, address):
    page = client_of(reviewer).get(address, {"human": "incorrect", "verdict": "accurate"})
    for text in ("It names the city.", "Claim one", "Line two", "recall 0.50", "100% confident", "1 of 3"):
        assert text in page.text
    assert [look.answer for look in SealedAccess.objects.all()] == [answers[0]]


def test_sealed_answers_are_held_back_while_tuning(client_of, project, reviewer, answers, judge, address):
    labelled(project, "no-error", "perfect", sealed=True)
    start_tuning(judge)
    client = client_of(reviewer)
    page = client.get(address, {"at": answers[0].pk})
    assert page.context["answer"] == answers[1]
    assert "2 labelled answers are held back" in page.text
    assert not SealedAccess.objects.exists()

    assert client.get(address, {"half": "sealed"}).context["answer"] == answers[0]
    assert SealedAccess.objects.count() == 1


def test_settling_there_counts_only_after_review(client_of, reviewer, answers, address):
    client = client_of(reviewer)
    client.get(address)
    page = client.post(f"/p/trial/answers/{answers[0].pk}/settle/", {"value": "perfect", "next": address}, follow=True)
    assert "Settled after review" in page.text
    assert not Label.objects.get(source="adjudication").blind
    assert ConsensusLabel.objects.values_list("value", "final").get(answer=answers[0]) == ("incorrect", "perfect")


def test_causes_are_counted_and_can_be_changed(client_of, reviewer, answers, address):
    client = client_of(reviewer)
    marks = [(0, "label-wrong"), (0, "judge-wrong"), (1, "judge-wrong"), (2, "reference-wrong")]
    pages = [
        client.post(address + "cause/", {"answer": answers[n].pk, "kind": kind, "note": "Out of date"}, follow=True)
        for n, kind in marks
    ]
    assert [page.context.get("answer") for page in pages] == [answers[1], answers[1], answers[2], None]
    assert [each["count"] for each in pages[-1].context["causes"]] == [2, 0, 1, 0]
    [(_judge, causes)] = client.get("/p/trial/review/judges/").context["judges"]
    assert [each["count"] for each in causes] == [2, 0, 1, 0]
    assert Flag.objects.values_list("answer", "note").get() == (answers[2].pk, "Out of date")


def test_an_unknown_cause_is_refused(client_of, reviewer, answers, address):
    reply = client_of(reviewer).post(address + "cause/", {"answer": answers[0].pk, "kind": "fate"})
    assert reply.status_code == 400
    assert "judge-wrong" in reply.text
    assert not Cause.objects.exists()


@pytest.mark.parametrize("detail", [[], {"steps": "none", "parts": [1], "metrics": {"a": "b"}}, {"steps": ["one", 2]}])
def test_an_imported_detail_may_have_any_shape(client_of, project, reviewer, answers, detail):
    judge = add_judge(project, "odd", {answers[0]: {"value": "missing", "detail": detail}})
    assert "1 of 1" in client_of(reviewer).get(f"/p/trial/review/judges/{judge.pk}/").text


def test_only_the_parts_that_differ_are_shown(client_of, project, reviewer):
    answer = cited_answer(project)
    for part in "12":
        add_label(answer, "a1", "supported", criterion="citations", part=part)
    detail = {"parts": {"citations": {"1": "supported", "2": "unsupported"}}}
    judge = add_judge(project, "cites", {answer: {"score": 0.5, "detail": detail}}, criterion="citations")
    page = client_of(reviewer).get(f"/p/trial/review/judges/{judge.pk}/")
    assert [(part.text, part.verdict) for part in page.context["parts"]] == [("Lead sinks [4].", "unsupported")]


def test_a_manager_makes_a_queue_of_the_disagreements(client_of, owner, teammate, answers, address):
    form = {"name": "Again", "criteria": ["grade"], "people": ["teammate"], "labels_wanted": 1}
    client_of(owner).post(address + "queue/?half=open", form)
    queue = Queue.objects.get(kind="targeted")
    assert queue.people == ["teammate"]
    assert {slot.answer for slot in queue.slots.all()} == set(answers[1:])
