import re
from dataclasses import replace
from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotate.labels.criteria import find_criterion
from annotate.labels.gold import set_gold
from annotate.labels.parts import parts_of
from annotate.labels.tasks import MOST_CHOICES, buttons_of
from annotate.models import Flag, Label, Skip, Slot
from annotate.projects.lifecycle import change_project
from annotate.projects.rubric import save_criteria
from annotate.queues import planning
from kappadesk.rubrics.presets import FLUENCY
from kappadesk.rubrics.scale import Option, Scale
from tests.factories import add_answers, add_judge, add_label

PAGE, SAVE = "/p/trial/label/", "/p/trial/label/save/"


@pytest.fixture
def client(client_of, teammate):
    return client_of(teammate)


def shown_in(html):
    return int(re.search(r'data-answer="(\d+)"', html)[1])


def test_one_request_saves_and_brings_the_answer_after_the_one_loaded_ahead(project, client):
    first, second, third = add_answers(project, 3)
    assert shown_in(client.get(PAGE).text) == first.pk
    assert shown_in(client.post(SAVE, {"next": 1, "besides": first.pk}).json()["sheet"]) == second.pk
    sent = {"answer": first.pk, "value": "missing", "note": "Hm", "seconds": "2.5", "next": 1, "besides": second.pk}
    for _ in range(2):
        assert shown_in(client.post(SAVE, sent).json()["sheet"]) == third.pk
    assert list(Label.objects.values_list("value", "note", "seconds", "source")) == [("missing", "Hm", 2.5, "random")]


@pytest.mark.parametrize("count", [4, 40])
def test_saving_and_fetching_take_a_fixed_number_of_queries(project, client, count):
    first, second, *_ = add_answers(project, count)
    client.get(PAGE)
    client.post(SAVE, {"next": 1, "besides": first.pk})
    with CaptureQueriesContext(connection) as queries:
        client.post(SAVE, {"answer": first.pk, "value": "perfect", "next": 1, "besides": second.pk})
    assert len([query for query in queries if "SAVEPOINT" not in query["sql"]]) == 24


def test_nothing_that_could_sway_a_label_is_sent(project, client):
    change_project(project, labels_wanted=2)
    meta = {"winner": "SECRET-meta", "query_time": "3 May 2024"}
    answers = add_answers(project, 2, system="SECRET-system", meta=meta, passages=["SECRET-candidate"])
    for answer in answers:
        add_label(answer, "SECRET-rater", "incorrect", note="SECRET-note")
    add_judge(project, "SECRET-judge", {answer: {"value": "missing", "reason": "SECRET-why"} for answer in answers})
    planning.create_targeted(project, "SECRET-queue", [answers[1].pk], criteria=["grade"])
    page = client.get(PAGE).text
    saved = client.post(SAVE, {"answer": shown_in(page), "value": "perfect", "next": 1, "feedback": 1}).json()
    earlier = client.get(f"{PAGE}earlier/").json()["sheet"]
    assert "3 May 2024" in page
    assert "SECRET" not in page + str(saved) + earlier + client.get(f"{PAGE}progress/").text
    assert 'aria-pressed="true"' not in page + saved["sheet"]
    assert re.findall(r'value="(\w+)"[^>]*aria-pressed="true"', earlier) == ["perfect"]


def test_a_gold_answer_looks_like_any_other_and_gives_no_feedback(project, client, monkeypatch):
    [answer] = add_answers(project, 1)

    def task():
        return re.sub(r'data-receipt="[\d.]+"', "", client.post(SAVE, {"next": 1}).json()["sheet"])

    ordinary = task()
    Slot.objects.all().delete()
    set_gold(answer, find_criterion(project), "incorrect", explanation="SECRET")
    monkeypatch.setattr("random.random", lambda: 0)
    assert task() == ordinary
    reply = client.post(SAVE, {"answer": answer.pk, "value": "perfect", "feedback": 1}).text
    assert Label.objects.get().source == "gold"
    assert "SECRET" not in reply
    assert "incorrect" not in reply


def test_markup_in_the_data_is_shown_and_never_run(project, client):
    markup = "<script>alert(1)</script> <img src=/x> ![x](/x) [x](javascript:alert(1)) **bold**"
    history = [{"role": "user", "content": markup}]
    add_answers(project, 1, text=markup, question=markup, references=[markup], contexts=[markup], history=history)
    task = client.post(SAVE, {"next": 1}).json()["sheet"]
    assert not re.search('<script|<img|href="javascript', task)
    assert "<strong><mark>bold</mark></strong>" in task


def test_the_final_answer_is_shown_whole_with_its_reasoning_folded_away(project, client, client_of, owner):
    [answer] = add_answers(project, 1, text="<think>Perhaps <b>9</b>.</think>\nIt is 2*3*4, in __init__.py.")
    review = client_of(owner).get(reverse("answer", args=["trial", answer.pk])).text
    for page in (client.get(PAGE).text, review):
        assert "<p>It is 2*3*4, in __init__.py.</p>" in page
        assert re.search(r'<details class="small reasoning">.*Perhaps &lt;b&gt;9.*</details>', page)
        assert "Perhaps" not in re.sub("<details.*?</details>", "", page, flags=re.DOTALL)
    assert "Perhaps" not in client_of(owner).get(reverse("answers", args=["trial"])).text


def test_statements_that_were_stored_with_the_reasoning_keep_their_numbers(project):
    stored, fresh = add_answers(project, 2, text="<think>\nHm.\n</think>\nIt is Oslo.")
    stored.statements = [{"text": "Hm.", "citations": []}, {"text": "It is Oslo.", "citations": []}]
    stored.save()
    assert [parts_of(answer, "statement") for answer in (stored, fresh)] == [["1", "2"], ["4"]]


def test_a_year_is_not_taken_for_a_list(project, client):
    add_answers(project, 1, text="1984.", references=["1984"])
    assert "<p><mark>1984</mark>.</p>" in client.get(PAGE).text


@pytest.mark.parametrize(
    ("sent", "status", "reason"),
    [
        ({"value": "splendid"}, 400, "is not a value of grade"),
        ({}, 400, "Choose a label"),
        ({"answer": "x" * 30, "value": "perfect"}, 400, "which answer"),
        ({"answer": 10**17, "value": "perfect"}, 404, "has no answer"),
        ({"action": "burn"}, 400, "label, skip or flag"),
        ({"value": "perfect"}, 409, "is full"),
    ],
)
def test_a_refusal_says_why(project, client, sent, status, reason):
    [answer] = add_answers(project, 1)
    add_label(answer, "a1", "perfect")
    response = client.post(SAVE, {"answer": answer.pk, **sent})
    assert response.status_code == status
    assert reason in response.json()["refused"]
    assert Label.objects.count() == 1


@pytest.mark.parametrize("seconds", ["nan", "inf", "-1", "soon", ""])
def test_a_strange_time_does_not_cost_the_label(project, client, seconds):
    [answer] = add_answers(project, 1)
    client.post(SAVE, {"answer": answer.pk, "value": "perfect", "seconds": seconds, "besides": "²", "next": 1})
    assert Label.objects.get().seconds is None


def test_a_kept_choice_is_not_saved_under_the_name_of_whoever_signs_in_next(project, client):
    [answer] = add_answers(project, 1)
    response = client.post(SAVE, {"answer": answer.pk, "value": "perfect", "rater": "owner"})
    assert response.status_code == 403
    assert not Label.objects.exists()


def test_a_skip_and_a_flag_are_not_labels(project, client):
    [answer] = add_answers(project, 1)
    client.post(SAVE, {"answer": answer.pk, "action": "flag", "note": "Out of date"})
    reply = client.post(SAVE, {"answer": answer.pk, "action": "skip", "note": "Too hard", "next": 1}).json()
    assert "You have done your part" in reply["nothing"]
    assert (Flag.objects.get().note, Skip.objects.get().reason, Label.objects.count()) == ("Out of date", "Too hard", 0)


def test_a_person_can_choose_a_later_pass(project, client):
    first, second = add_answers(project, 2)
    client.post(SAVE, {"answer": first.pk, "value": "perfect"})
    save_criteria(project, [FLUENCY])
    planning.recount(project)
    for query, answer, criterion in [("?criterion=fluency", first, "fluency"), ("?criterion=grade", second, "grade")]:
        page = client.get(PAGE + query).text
        assert shown_in(page) == answer.pk
        assert set(re.findall(r'data-criterion="(\w+)"', page)) == {criterion}
    assert client.get(f"{PAGE}?criterion=unknown").status_code == 200


@pytest.mark.parametrize("extra", [0, 1])
def test_the_longest_answer_that_a_screen_offers_can_be_saved(project, client, extra):
    [answer] = add_answers(project, 1, text="Yes.\n" * (MOST_CHOICES - 1 + extra))
    save_criteria(project, [replace(FLUENCY, unit="statement")])
    planning.recount(project)
    page = client.get(PAGE).text
    rows = re.findall(r'data-criterion="(\w+)" data-part="(\d*)"', page)
    if extra:
        assert (rows, "needs 1,001 choices, and a screen takes at most 1,000" in page) == ([], True)
    else:
        values = ["5" if part else "perfect" for _, part in rows]
        sent = dict(zip(("criterion", "part"), zip(*rows, strict=True), strict=True), answer=answer.pk, value=values)
        client.post(SAVE, urlencode(sent, doseq=True), content_type="application/x-www-form-urlencoded")
        assert Label.objects.count() == 1000


def test_digits_are_their_own_keys():
    scale = Scale("relevance", tuple(Option(str(score), score) for score in (0, 1, 2)))
    assert [button.key for button in buttons_of(scale)] == ["0", "1", "2"]
