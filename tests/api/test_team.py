"""Projects, people, the queue and review."""

from judges.models import SealedAccess
from judges.versions.halves import start_tuning
from tests.api.caller import Caller
from tests.factories import add_answer, add_answers, add_judge, add_label


def test_a_project_is_made_changed_and_deleted(api, api_of, teammate):
    options = [{"value": "yes", "score": 1}, {"value": "no", "score": 0}]
    made = api.post("/projects/", 201, name="My test", labels_wanted=2, criteria=[{"name": "ok", "options": options}])
    assert (made["slug"], made["role"]) == ("my-test", "manager")
    api.post("/projects/", 409, name="My test")
    api_of(teammate).post("/projects/", 403, name="Mine")

    here = "/projects/my-test/"
    changed = api.patch(here + "settings/", guidelines="Be fair.")
    assert (changed["guidelines"], changed["labels_wanted"]) == ("Be fair.", 2)
    api.patch(here + "settings/", 400, poor_kappa=0.9)
    added = api.post(here + "criteria/", criteria=[{"preset": "grade"}])["results"][0]
    api.patch(f"{here}criteria/{added['id']}/", retired=True)
    assert [(each["name"], each["retired"]) for each in api.all(here + "criteria/")] == [("ok", False), ("grade", True)]

    api.delete(here, 400, confirm="another")
    api.delete(here, 204, confirm="my-test")
    assert [each["slug"] for each in api.all("/projects/")] == ["trial"]


def test_a_token_works_until_it_is_revoked(api):
    second = Caller(api.post("/tokens/", 201, name="ci")["token"])
    assert second.get("/me/")["name"] == "owner"
    api.delete(f"/tokens/{api.all('/tokens/')[-1]['id']}/", 204)
    second.get("/me/", 401)


def test_members_and_invitations(api, client, teammate):
    assert api.patch("members/teammate/", role="reviewer") == {"name": "teammate", "role": "reviewer"}
    api.patch("members/owner/", 409, role="annotator")
    assert client.get(api.post("members/teammate/reset/", 201)["url"]).status_code == 200
    invitation = api.post("invitations/", 201, role="annotator")["url"]
    assert client.get(invitation).status_code == 200
    api.delete("invitations/")
    assert client.get(invitation).status_code == 404
    api.delete("members/teammate/")
    assert [each["name"] for each in api.all("members/")] == ["owner"]
    assert [each["action"] for each in api.all("audit/", limit=2)] == ["person-removed", "invited", "role-changed"]


def test_a_closed_account_loses_its_tokens(api, api_of, administrator):
    assert api_of(administrator).patch("/users/owner/", active=False)["administrator"] is False
    api.get("/me/", 401)


def test_an_annotator_labels_skips_and_flags(api, api_of, project, teammate):
    first, second, third = add_answers(project, 3)
    mine = api_of(teammate)
    assert mine.post("next/")["id"] == first.pk
    assert mine.post("labels/", 201, answer=first.pk, value="perfect") == {"answer": first.pk, "stored": 1}
    assert mine.post("labels/", 200, answer=first.pk, value="perfect")["stored"] == 0
    mine.post("skips/", 204, answer=second.pk, note="Not my field")
    mine.post("flags/", 204, answer=third.pk, note="Out of date")
    assert mine.post("next/")["id"] == third.pk
    assert mine.get("progress/") == {"own": 1, "done": 1, "wanted": 3}
    mine.delete("reservations/")
    api.post("labels/", 201, answer=third.pk, value="missing")

    assert [label["value"] for label in api.all("labels/", annotator="teammate")] == ["perfect"]
    assert [label["value"] for label in api.all("labels/", answer=third.pk)] == ["missing"]
    assert api.get(f"answers/{second.pk}/")["skips"][0]["note"] == "Not my field"
    assert {each["name"]: each["skips"] for each in api.all("team/")} == {"owner": 0, "teammate": 1}
    (flag,) = api.all("flags/", resolved="false")
    assert api.patch(f"flags/{flag['id']}/", resolved=True)["resolved"]
    assert (len(api.all("flags/")), len(api.all("flags/", resolved="false"))) == (1, 0)


def test_only_practice_gives_feedback(api, api_of, project, teammate):
    practice, other = add_answers(project, 2)
    add_label(practice, "a1", "missing")
    known = api.post("gold/", answer=practice.pk, value="missing", explanation="It declines.", practice=True)
    api.post("gold/", answer=other.pk, value="missing")
    mine = api_of(teammate)
    reply = mine.post("labels/", answer=mine.post("next/")["id"], value="perfect")
    assert [(each["expected"], each["explanation"]) for each in reply["feedback"]] == [("missing", "It declines.")]
    assert "feedback" not in mine.post("labels/", answer=mine.post("next/")["id"], value="perfect")
    api.delete(f"gold/{known['id']}/")
    assert [each["answer"] for each in api.all("gold/")] == [other.pk]


def test_answers_are_filtered_and_queued(api, api_of, project, teammate):
    plain = add_answers(project, 3)
    odd = add_answer(project, "odd", "Forty-two", system="system-b", meta={"domain": "maths"})
    for answer in plain:
        add_label(answer, "a1", "perfect")
    add_label(odd, "a1", "incorrect")
    for query in ({"q": "forty"}, {"system": "system-b"}, {"slice": "domain:maths"}, {"label": "incorrect"}):
        assert [each["id"] for each in api.all("answers/", **query)] == [odd.pk]
    api.get("answers/", 400, label="wrong")
    api.get("answers/", 400, verdict="accurate")

    api.post("queues/", 404, name="Again", answers=[odd.pk], people=["nobody"])
    queue = api.post("queues/", 201, name="Again", search={"label": "incorrect"}, people=["teammate"])
    assert api_of(teammate).post("next/")["id"] == odd.pk
    assert api.patch(f"queues/{queue['id']}/", closed=True)["closed"]


def test_a_settlement_is_blind_until_a_verdict_is_shown(api, project):
    answers = add_answers(project, 4)
    for answer in answers:
        add_label(answer, "a1", "perfect")
        add_label(answer, "a2", "incorrect")
    verdicts = dict(zip(answers, ["accurate", "accurate", "missing", "accurate"], strict=True))
    judge = f"judges/{add_judge(project, 'j', verdicts).pk}/"
    assert [each["answer"] for each in api.all("disputes/", limit=3)] == [answer.pk for answer in answers]
    api.all("answers/", judge="j")
    api.get(f"answers/{answers[0].pk}/")
    api.get(judge + "verdicts/", answer=answers[1].pk)
    api.all("answers/", judge="j", verdict="missing")
    api.post(judge + "causes/", answer=answers[3].pk, kind="judge-wrong")
    api.all(judge + "causes/")
    blind = [api.post("settlements/", answer=answer.pk, value="perfect")["blind"] for answer in answers]
    assert blind == [True, False, False, False]
    assert api.all("disputes/") == []


def test_tuning_holds_the_sealed_half_back_and_counts_looks(api, project):
    answers = add_answers(project, 10)
    for answer in answers:
        add_label(answer, "a1", "incorrect")
    judge = add_judge(project, "j", dict.fromkeys(answers, "accurate"))
    start_tuning(judge)
    sealed = {answer.pk for answer in answers if answer.question.sealed}
    for route in ("verdicts", "disagreements"):
        shown = {each["answer"] for each in api.all(f"judges/{judge.pk}/{route}/", limit=2)}
        assert shown == {answer.pk for answer in answers} - sealed
    assert not SealedAccess.objects.exists()
    (found,) = api.get(f"judges/{judge.pk}/disagreements/", half="sealed", limit=1)["results"]
    assert (found["verdict"]["value"], found["standings"][0]["value"]) == ("accurate", "incorrect")
    assert [look.answer_id for look in SealedAccess.objects.all()] == [found["answer"]]


def test_a_reference_is_corrected_once(api, project):
    (answer,) = add_answers(project, 1)
    add_label(answer, "a1", "perfect")
    edit = api.put(f"answers/{answer.pk}/references/", references=["Paris"], replaces=0)
    assert (edit["before"], edit["after"]) == (["Reference q0"], ["Paris"])
    api.put(f"answers/{answer.pk}/references/", 409, references=["Rome"], replaces=0)
    assert [each["answer"] for each in api.all("disputes/", show="corrected")] == [answer.pk]


def test_two_systems_are_compared_in_one_queue(api, project):
    add_answers(project, 2, system="v1")
    add_answers(project, 2, system="v2", text="New {}")
    api.post("queues/compare/", 404, a="v1", b="v9")
    queue = api.post("queues/compare/", 201, a="v1", b="v2")
    assert (queue["kind"], queue["wanted"], len(queue["systems"])) == ("comparison", 4, 2)
    assert api.post("queues/compare/", 201, a="v2", b="v1", criterion="grade") == queue
    assert api.patch(f"queues/{queue['id']}/", closed=True)["closed"]
