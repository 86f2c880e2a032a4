import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from annotate.accounts.links import issue_token
from annotate.labels import preferences
from annotate.models import PairSlot, Preference
from annotate.projects.lifecycle import change_project
from annotate.queues import pairs
from annotate.web.differences import marked_differences
from kappadesk.errors import ConflictError, InputError, NotFoundError
from tests.factories import add_user, annotator_of
from tests.pairs.builders import answer_rows, better, choose_on, figures, judged, opened, pair, worse
from tests.site.data.moving import row, store

SAVE = "/p/trial/label/side-by-side/save/"


def test_the_queue_is_the_random_order_of_the_differing_answers(project, teammate):
    opened(project, 12, identical=[3, 4])
    served = choose_on(project, teammate, 6)
    in_order = [each for each in project.questions.order_by("rank") if each.key not in ("q3", "q4")]
    assert [slot.first.question for slot in served] == in_order[:6]
    (rate,) = figures(project).systems
    assert (rate.a, rate.labelled, rate.human.value) == ("new", 6, pytest.approx(11 / 12))
    store(project, *answer_rows(range(12, 15)))
    assert figures(project).systems[0].labelled == 6  # next week's questions do not cut the sample short
    assert len(choose_on(project, teammate)) == 7
    assert figures(project).systems[0].human.width == 0


def test_a_pair_is_asked_once_whichever_systems_gave_it(project, teammate):
    opened(project, 4)
    choose_on(project, teammate)
    store(project, *(row(f"q{n}", f"Better {n}" + "!" * (n == 0), system="newer") for n in range(4)))
    pairs.open_queue(project, "old", "newer")
    assert len(choose_on(project, teammate, choice=worse)) == 1
    assert [(each.a, each.human.value) for each in figures(project).systems] == [("new", 1), ("old", 0.25)]


def test_a_choice_can_be_resent_changed_or_skipped_and_a_late_one_is_refused(project, teammate, owner):
    opened(project, 2)
    me, other = annotator_of(project, teammate), annotator_of(project, owner)
    slot = pairs.next_pair(me)
    assert pairs.next_pair(me).token == slot.token
    with pytest.raises(NotFoundError):
        preferences.choose(other, slot.token, "left")
    for choice in ("left", "left", "tie"):
        preferences.choose(me, slot.token, choice, note="Hm")
    assert Preference.objects.count() == 2 and figures(project).systems[0].human.value == 0.5
    slot = pairs.next_pair(me)
    assert pairs.next_pair(other) is None
    PairSlot.objects.update(expires=timezone.now())
    taken = pairs.next_pair(other)
    with pytest.raises(ConflictError, match="Other people"):
        preferences.choose(me, slot.token, "left")
    preferences.choose(other, taken.token, "skip")
    assert (pairs.next_pair(other), figures(project).systems[0].skipped) == (None, 1)
    preferences.choose(me, slot.token, "left")
    assert figures(project).systems[0].skipped == 0
    with pytest.raises(InputError, match="different systems"):
        pairs.open_queue(project, "new", "new")


@pytest.mark.django_db(transaction=True)
def test_eight_people_at_once_give_exactly_the_wanted_number_and_learn_no_system(project, client_of):
    change_project(project, labels_wanted=3)
    texts = {"secret-a": "Alpha", "secret-b": "Omega"}
    store(project, *(row(f"q{n}", texts[name], system=name, question="Why?") for n in range(16) for name in texts))
    pairs.open_queue(project, *texts)
    clients = [client_of(add_user(f"p{n}", project)) for n in range(8)]

    def work(client):
        sheets, sent = [], {}
        try:
            assert client.get("/p/trial/label/side-by-side/").content.count(b"secret") == 0
            while sheet := (reply := client.post(SAVE, sent | {"next": "1"}).json()).get("sheet"):
                assert reply.keys() == {"own", "sheet"}
                sheets.append(sheet)
                choice = "left" if sheet.index("Alpha") < sheet.index("Omega") else "right"
                sent = {"answer": re.search(r'data-token="(.+?)"', sheet)[1], "action": choice}
            assert "refused" not in reply
        finally:
            connection.close()
        return sheets

    with ThreadPoolExecutor(8) as pool:
        sheets = [sheet for own in pool.map(work, clients) for sheet in own]
    stored = Preference.objects.all()
    assert set(Counter(each.first_id for each in stored).values()) == {3} and len(stored) == len(sheets) == 48
    assert {each.winner for each in stored} == {"first"}
    assert len({re.search(r'data-token="(.+?)"', sheet)[1] for sheet in sheets}) == 48
    assert {sheet.index("Alpha") < sheet.index("Omega") for sheet in sheets} == {True, False}
    # But for the answers' words, a random token and a time, every sheet is the same.
    assert len({re.sub(r'Alpha|Omega|data-(token|receipt)=".+?"', "", sheet) for sheet in sheets}) == 1


def test_the_api_opens_a_queue_takes_choices_settles_and_gates(project, owner, teammate, reviewer, client):
    def call(user, path, **body):
        send = client.get if body.pop("get", False) else client.post
        headers = {"Authorization": f"Token {issue_token(user)}"}
        return send(f"/api/v1/projects/trial/{path}/", body, content_type="application/json", headers=headers)

    change_project(project, labels_wanted=2)
    store(project, *answer_rows(range(1)))
    assert call(owner, "pairs/queues", a="new", b="old").json()["pairs"] == 1
    for user, choice in ((owner, better), (teammate, worse)):
        shown = call(user, "pairs/next").json()
        assert shown.keys() == {"token", "question", "references", "history", "left", "right"}
        assert call(user, "preferences", token=shown["token"], choice=choice(shown["left"]["text"])).status_code == 204
    assert call(teammate, "pairs/next").status_code == 204
    assert [each["winner"] for each in call(reviewer, "preferences", get=True).json()["results"]] == ["first", "second"]
    (dispute,) = call(reviewer, "pairs/disputes", get=True).json()["results"]
    right = better(dispute["left"]["text"])
    assert dispute["people"][0] == {"annotator": "owner", "choice": right, "note": ""}
    assert call(reviewer, "pairs/disputes", token=dispute["token"], choice=right).status_code == 204
    assert call(reviewer, "gate", get=True, system="new", against="old", min_win_rate=0.9).json()["passed"]
    assert call(owner, "pairs/queues", a="old", b="new", closed=True).json()["closed"]


def test_review_settles_blind_and_shows_a_judge_only_where_people_agree(project, teammate, owner, reviewer, client_of):
    change_project(project, labels_wanted=2)
    opened(project, 2)
    assert client_of(teammate).get("/p/trial/label/").url == "/p/trial/label/side-by-side/"
    client_of(owner).post("/p/trial/report/label-first/?criterion=grade&answers=2")
    assert client_of(teammate).get("/p/trial/label/").status_code == 200  # those grades were asked for later
    pairs.open_queue(project, "new", "old")
    assert client_of(teammate).get("/p/trial/label/").status_code == 302
    choose_on(project, teammate)
    assert client_of(teammate).get("/p/trial/label/").status_code == 200
    choose_on(project, owner, 1, worse)
    store(project, *(pair(n, *judged("second", "second")) for n in range(2)))
    client, page = client_of(reviewer), "/p/trial/review/side-by-side/"
    assert client.get(page, {"judge": "big"}).context["count"] == 1
    case = client.get(page).context["case"]
    sent = {"token": case.token, "choice": better(case.pair.left.text), "note": "Plainly"}
    assert client.post(page, sent).status_code == 302
    assert figures(project).systems[0].human.value == 1
    against = client.get(page, {"judge": "big", "at": case.token}).context
    assert against["count"] == 2 and [each.choice for each in against["said"][2:]] == [worse(case.pair.left.text)] * 2
    refused = client.post(page + "?show=settled", sent | {"choice": "tie"}).content.decode()
    assert "another reviewer must settle" in refused and "Plainly</textarea>" in refused


def test_contexts_are_shown_only_where_both_answers_have_some(project):
    given = {"a": ["A page"], "b": ["Another"], "c": []}
    store(project, *(row(answer=name, system=name, contexts=contexts) for name, contexts in given.items()))
    a, b, c = project.answers.order_by("text").values_list("pk", flat=True)
    assert preferences.blind_pair(a, b, swapped=True).left.contexts == ["Another"]
    assert preferences.blind_pair(a, c, swapped=False).left.contexts == []


def test_differences_are_marked_by_word_and_by_chinese_character():
    assert marked_differences("It is <b>14</b> days.", "It is 30 days.")[1] == "It is <mark>30 </mark>days."
    assert "<b>" not in marked_differences("<b>x", "<b>y")[0]
    assert marked_differences("保留十四天", "保留三十天") == ("保留十<mark>四</mark>天", "保留<mark>三</mark>十天")
