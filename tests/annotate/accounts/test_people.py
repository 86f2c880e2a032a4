import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F, QuerySet
from django.test import Client
from django.utils import timezone

from annotate.accounts import people
from annotate.accounts.links import issue_link, issue_token, user_of_token
from annotate.models import Answer, AuditEntry, Label, Link, Project, Question, User
from annotate.projects import members
from annotate.projects.lifecycle import create_project, delete_project
from annotate.queues.reservations import next_slot
from kappadesk.errors import ConflictError, InputError
from tests.factories import add_answers, add_judge, add_label, annotator_of

PASSWORD = "quiet-harbour-41"


def account(name):
    return {"username": name, "password1": PASSWORD, "password2": PASSWORD}


def secret_on(response):
    return re.search(r'id="secret"[^>]* value="([^"]+)"', response.text)[1]


def role_of(name):
    return User.objects.get(username=name).memberships.get().role


def test_the_first_link_creates_the_administrator_once(db, client):
    path, spare = issue_link(Link.Purpose.SETUP), issue_link(Link.Purpose.SETUP)
    assert client.get(path).status_code == 200
    assert client.post(path, account("first")).url == "/"
    assert User.objects.get().is_superuser
    assert [Client().post(link, account("second")).status_code for link in (path, spare)] == [404, 404]
    assert PASSWORD not in User.objects.get().password


def test_an_invitation_makes_an_account_with_its_role_once(owner, client_of, client):
    link = secret_on(client_of(owner).post("/p/trial/team/invite/", {"role": "reviewer"}, follow=True))
    assert "too common" in client.post(link, {"username": "new", "password1": "password", "password2": "password"}).text
    assert client.post(link, account("new")).url == "/p/trial/"
    assert role_of("new") == "reviewer"
    assert Client().post(link, account("another")).status_code == 404


def test_someone_with_an_account_joins_as_themselves_and_is_never_demoted(project, owner, outsider, client_of):
    for user in (outsider, owner):
        client_of(user).post(members.invite(project, "annotator", by=owner))
    assert (role_of("outsider"), role_of("owner")) == ("annotator", "manager")


def test_a_newcomer_cannot_take_an_imported_raters_name(project, owner, client):
    add_label(add_answers(project, 1)[0], "a1", "perfect")
    assert "already carry this name" in client.post(members.invite(project, "annotator", by=owner), account("a1")).text


def test_an_account_from_elsewhere_cannot_join_as_an_imported_rater(project, owner, outsider, client_of):
    add_label(add_answers(project, 1)[0], "outsider", "perfect", source="import")
    link = members.invite(project, "annotator", by=owner)
    assert client_of(outsider).post(link).status_code == 409
    assert not outsider.memberships.exists()
    people.set_role(project, outsider, "annotator", by=None)  # the command line says that they are the same person
    members.remove_member(project, outsider, by=owner)
    assert client_of(outsider).post(link).url == "/p/trial/"


def test_the_demo_account_stops_administering_when_someone_else_starts(db, client):
    demo = User.objects.create_user("demo", is_superuser=True)
    client.post(issue_link(Link.Purpose.SETUP), account("first"))
    demo.refresh_from_db()
    assert not demo.is_superuser


def test_a_newcomer_cannot_take_the_demo_accounts_name(project, owner, client):
    client.post(members.invite(project, "annotator", by=owner), account("demo"))
    assert not User.objects.filter(username="demo").exists()


def test_a_closed_account_gets_no_link_that_would_not_work(teammate, kappadesk):
    people.set_access(teammate, active=False, administrator=False, by=None)
    status, _, message = kappadesk("user", "link", "teammate")
    assert (status, "is closed" in message) == (2, True)


def test_a_name_that_cannot_be_stored_is_not_a_member(owner, client_of):
    assert client_of(owner).post("/p/trial/team/change/", {"name": "a\x00", "role": "reviewer"}).status_code == 404


def test_links_expire_and_die_with_their_issuers_rights(project, owner, client):
    expired = members.invite(project, "manager", by=owner)
    Link.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.get(expired).status_code == 404
    orphaned = members.invite(project, "manager", by=owner)
    people.set_role(project, owner, "annotator", by=None)
    assert client.get(orphaned).status_code == 404


def test_a_managers_link_resets_a_password(owner, teammate, client_of, client):
    link = secret_on(
        client_of(owner).post("/p/trial/team/change/", {"name": "teammate", "action": "reset"}, follow=True)
    )
    client.post(link, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert Client().post("/sign-in/", {"username": "teammate", "password": PASSWORD}).url == "/"


def test_a_manager_cannot_reset_an_account_that_opens_more_than_they_manage(
    project, owner, teammate, administrator, client
):
    earlier = people.reset_link(teammate, by=owner)
    people.set_role(create_project("Other"), teammate, "annotator", by=None)
    people.set_role(project, administrator, "annotator", by=None)
    for user in (teammate, administrator):
        with pytest.raises(ConflictError):
            people.reset_link(user, by=owner)
    assert client.get(earlier).status_code == 404


def test_guessing_locks_one_name_and_not_the_office(owner, teammate, client):
    for user in (owner, teammate):
        user.set_password(PASSWORD)
        user.save()
    for _ in range(8):
        client.post("/sign-in/", {"username": "owner", "password": "guess"})
    assert client.post("/sign-in/", {"username": "owner", "password": PASSWORD}).status_code == 429
    assert client.post("/sign-in/", {"username": "teammate", "password": PASSWORD}).status_code == 302


def test_trying_again_does_not_lengthen_a_lockout(owner, client):
    owner.set_password(PASSWORD)
    owner.save()

    def sign_in_after(minutes, password):
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))
        return client.post("/sign-in/", {"username": "owner", "password": password}).status_code

    assert [sign_in_after(0, "guess") for _ in range(8)][-1] == sign_in_after(10, "guess") == 429
    assert sign_in_after(6, PASSWORD) == 302


@pytest.mark.parametrize("event", ["reset", "changed", "closed and reopened", "reopened"])
def test_nothing_that_opened_an_account_before_does_so_after(project, owner, teammate, client_of, client, event):
    owner.set_password(PASSWORD * 2)
    owner.sso_identity = "of whoever had the account"
    owner.save()
    browsers = [client_of(user) for user in (owner, teammate)]
    tokens = [issue_token(user) for user in (owner, teammate)]
    links = [members.invite(project, "manager", by=owner), issue_link(Link.Purpose.SIGN_IN, user=owner)]
    if event == "reset":
        client.post(people.reset_link(owner, by=None), {"new_password1": PASSWORD, "new_password2": PASSWORD})
        assert client.get("/account/").status_code == 200
    elif event == "changed":
        client = client_of(owner)
        typed = {"old_password": PASSWORD * 2, "new_password1": PASSWORD, "new_password2": PASSWORD}
        assert "Connect single sign-on again" in client.post("/account/", typed, follow=True).text
        assert client.get("/account/").status_code == 200
    elif event == "closed and reopened":
        for active in (False, True):
            people.set_access(owner, active=active, administrator=False, by=None)
    else:
        owner.is_active = False  # as release 0.1.0 closed it
        people.set_access(owner, active=True, administrator=False, by=None)
    assert [browser.get("/account/").status_code for browser in browsers] == [302, 200]
    assert [user_of_token(token) for token in tokens] == [None, teammate]
    assert [Client().get(link).status_code for link in links] == [404, 404]
    assert bool(User.objects.get(pk=owner.pk).sso_identity) == ("reopened" in event)


def test_a_first_password_ends_nothing(owner, client_of):
    owner.set_unusable_password()
    owner.sso_identity = "their own"
    owner.save()
    token = issue_token(owner)
    client_of(owner).post("/account/", {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert (user_of_token(token).check_password(PASSWORD), user_of_token(token).sso_identity) == (True, "their own")


def test_removing_a_person_keeps_their_labels_and_frees_their_work(project, owner, teammate, client_of):
    first, second = add_answers(project, 2)
    add_label(first, "teammate", "perfect")
    next_slot(annotator_of(project, teammate))
    client_of(owner).post("/p/trial/team/change/", {"name": "teammate", "action": "remove"})
    assert client_of(teammate).get("/p/trial/").status_code == 404
    assert Label.objects.get().rater.name == "teammate"
    assert next_slot(annotator_of(project, owner)).answer == second
    assert "Removed a person" in client_of(owner).get("/p/trial/settings/audit/").text


def test_role_changes_are_audited_and_leave_a_manager(owner, teammate, client_of):
    change = lambda name, role: client_of(owner).post("/p/trial/team/change/", {"name": name, "role": role})  # noqa: E731
    assert change("owner", "annotator").status_code == 409
    change("teammate", "reviewer")
    assert (role_of("owner"), role_of("teammate")) == ("manager", "reviewer")
    assert AuditEntry.objects.get().detail == {"person": "teammate", "before": "annotator", "after": "reviewer"}


def test_a_token_is_shown_once_stored_hashed_and_revocable(teammate, owner, client_of):
    client = client_of(teammate)
    secret = secret_on(client.post("/account/tokens/", {"name": "ci"}, follow=True))
    token = teammate.tokens.get()
    assert user_of_token(secret) == teammate
    assert secret not in token.digest + client.get("/account/").text
    assert client_of(owner).post(f"/account/tokens/{token.pk}/revoke/").status_code == 404
    client.post(f"/account/tokens/{token.pk}/revoke/")
    assert user_of_token(secret) is None


def test_a_closed_account_loses_its_session_and_tokens(administrator, teammate, client_of, kappadesk):
    _, token, _ = kappadesk("user", "add", "teammate", "--project", "trial", "--role", "annotator", "--token")
    client = client_of(teammate)
    assert user_of_token(token.strip()) == teammate
    client_of(administrator).post(f"/people/{teammate.pk}/", {"action": "close"})
    assert client.get("/").status_code == 302
    assert user_of_token(token.strip()) is None


def test_the_command_names_a_bad_project_or_name(project, kappadesk):
    status, _, message = kappadesk("user", "add", "a1", "--project", "nope", "--role", "manager")
    assert (status, "The projects are: trial" in message) == (2, True)
    assert kappadesk("user", "add", "a b", "--project", "trial", "--role", "manager")[0] == 2
    assert not User.objects.exists()


def test_deleting_a_project_asks_for_its_name(project, owner):
    (answer,) = add_answers(project, 1)
    add_label(answer, "a1", "perfect")
    add_judge(project, "judge", {answer: "accurate"})
    with pytest.raises(InputError, match="type its name"):
        delete_project(project, "yes", owner)
    assert Label.objects.exists()
    delete_project(project, "Trial", owner)
    assert not Label.objects.exists()
    assert AuditEntry.objects.get().action == "project-deleted"


def test_a_large_project_goes_in_short_steps_and_nobody_works_in_what_is_left(project, owner, monkeypatch):
    monkeypatch.setattr("annotate.projects.lifecycle.QUESTIONS_AT_ONCE", 2)
    add_answers(project, 5)
    (kept,) = add_answers(create_project("Other"), 1)

    delete, steps = QuerySet.delete, []

    def crash_in_the_second_step(rows):
        steps.append(rows.model)
        if steps.count(Question) == 2:
            raise KeyboardInterrupt
        return delete(rows)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(QuerySet, "delete", crash_in_the_second_step)
        delete_project(project, "Trial", owner)
    left = Project.objects.get(name="Trial")
    assert (left.answers.count(), left.memberships.count(), left.slug.startswith("deleting-")) == (3, 0, True)
    delete_project(left, "Trial", None)
    assert list(Answer.including_hidden.all()) == [kept]
