"""Against a real OpenID provider on loopback."""

import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urljoin, urlsplit

import lxml.html
import pytest
import requests
from django.test import Client

from annotate.accounts import people, sso
from annotate.accounts.links import issue_link, issue_token, user_of_token
from annotate.models import Link, User
from annotate.projects import members
from kappadesk.errors import InputError
from kappadesk.site.commands import serve
from tests.installation import CHECKOUT

PASSWORD = "quiet-harbour-41"
RETURN = "http://localhost/sso/return/"


@pytest.fixture(scope="module")
def registration(tmp_path_factory):
    program = [sys.executable, Path(__file__).with_name("openid_provider.py"), tmp_path_factory.mktemp("oidc"), RETURN]
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as process:
        yield {"ISSUER": process.stdout.readline().strip(), "CLIENT_ID": "kappadesk", "CLIENT_SECRET": "secret"}
        process.kill()


@pytest.fixture
def provider(registration, settings, db):
    settings.OIDC, settings.PUBLIC_URL = registration | {"NAME": "Company"}, "http://localhost"
    return registration["ISSUER"]


def reply_for(client, then="/", *, agreeing=True, **claims):
    """Signs in at the provider, agrees or not, and returns the address that it sends the browser back to."""
    there, browser = client.get("/sso/", {"next": then})["Location"], requests.Session()
    consent = browser.get(urljoin(there, "/accounts/login/"), params=claims | {"next": there})
    fields = dict(lxml.html.fromstring(consent.text).forms[0].form_values()) | ({"allow": "yes"} if agreeing else {})
    return browser.post(there, fields, allow_redirects=False).headers["Location"].removeprefix("http://localhost")


def sign_on(client, subject, then="/", **claims):
    return client.get(reply_for(client, then, sub=subject, **claims), follow=True)


def who(client):
    page = client.get("/account/")
    return page.context["user"].username if page.status_code == 200 else None


def connected(user, provider, subject):
    user.sso_identity = f"{provider} {subject}"
    user.save()


def test_an_invitation_decides_project_and_role_and_the_identity_then_signs_in(provider, project, owner, client):
    link = members.invite(project, "reviewer", by=owner)
    assert "Continue with Company" in client.get(link).text
    page = sign_on(client, "s1", link, name="new comer@example.org")
    assert ('value="new-comer"' in page.text, 'type="password"' in page.text, who(client)) == (True, False, None)
    assert link.split("/")[2] not in str(dict(client.session))
    assert client.post(link, {"username": "newcomer"})["Location"] == "/p/trial/"
    user = User.objects.get(username="newcomer")
    assert (user.memberships.get().role, user.has_usable_password(), user.is_superuser) == ("reviewer", False, False)
    assert Client().get(link).status_code == 404

    later = Client()
    assert sign_on(later, "s1", "/p/trial/answers/?q=a+b").redirect_chain[-1][0] == "/p/trial/answers/?q=a+b"
    assert who(later) == "newcomer"
    for elsewhere in ("//localhost:1/", "http://localhost:1/", "/\\localhost:1"):
        assert later.get(reply_for(later, elsewhere, sub="s1"))["Location"] == "/"


def test_an_accounts_name_or_address_does_not_open_it(provider, project, owner, client):
    User.objects.filter(pk=owner.pk).update(email="owner@example.org")
    assert "“owner” is not connected to an account here" in sign_on(client, "owner", email="owner@example.org").text
    link = members.invite(project, "annotator", by=owner)
    sign_on(client, "owner", link, email="owner@example.org")
    assert all("already exists" in client.post(link, {"username": name}).text for name in ("owner", "Owner"))
    assert (who(client), User.objects.get().sso_identity) == (None, "")


def test_the_same_subject_of_another_provider_is_someone_else(provider, owner, client):
    connected(owner, "https://earlier.example.org", "s1")
    assert "is not connected" in sign_on(client, "s1").text


def test_a_refused_sign_in_says_so_and_keeps_the_invitation(provider, project, owner, client):
    link = members.invite(project, "annotator", by=owner)
    for page in ("/", link):
        assert "Company refused" in client.get(reply_for(client, page, sub="s1", agreeing=False), follow=True).text
    assert (who(client), Link.objects.count()) == (None, 1)


def test_a_reply_works_once_and_only_for_the_browser_that_asked(provider, owner, client):
    connected(owner, provider, "s1")
    reply, stranger = reply_for(client, sub="s1"), Client()
    assert "began in another browser" in stranger.get(reply, follow=True).text
    client.get(reply)
    assert who(client) == "owner"
    client.post("/sign-out/")
    assert "has been used" in client.get(reply, follow=True).text

    # With a state of their own: first the spent code, and then a fresh one, which was made for another browser.
    for stolen in (reply, reply_for(client, sub="s1")):
        state = parse_qs(urlsplit(stranger.get("/sso/")["Location"]).query)["state"]
        page = stranger.get("/sso/return/", parse_qs(urlsplit(stolen).query) | {"state": state}, follow=True)
        assert "Signing in with Company failed" in page.text
    assert [who(client), who(stranger)] == [None, None]


def test_a_wrong_secret_or_issuer_is_told_and_logged(provider, settings, client, caplog):
    settings.OIDC = settings.OIDC | {"CLIENT_SECRET": "wrong"}
    assert ("Company failed" in sign_on(client, "s1").text, "invalid_client" in caplog.text) == (True, True)
    settings.OIDC = settings.OIDC | {"ISSUER": f"{provider}/realm"}
    assert ("Company failed" in client.get("/sso/", follow=True).text, "404" in caplog.text) == (True, True)


def test_someone_connects_their_own_account_by_confirming(provider, owner, teammate, client_of, monkeypatch):
    client, other = client_of(owner), client_of(teammate)
    assert "Connect “s2” to this account" in sign_on(client, "s2", "/account/").text
    assert "is not connected" in sign_on(Client(), "s2").text
    assert "signs in with Company" in client.post("/account/sso/", follow=True).text
    assert sign_on(Client(), "s2").context["user"] == owner

    sign_on(other, "s2", "/account/")
    assert (other.post("/account/sso/").status_code, who(other)) == (409, "teammate")
    monkeypatch.setattr(sso, "PROOF_SECONDS", -1)
    sign_on(other, "s3", "/account/")
    assert other.post("/account/sso/").status_code == 400


def test_a_closed_account_stays_closed_and_a_reset_leaves_only_the_new_way_in(provider, owner, client):
    connected(owner, provider, "s1")
    people.set_access(owner, active=False, administrator=False, by=None)
    assert "Your account is closed" in sign_on(client, "s1").text
    people.set_access(owner, active=True, administrator=False, by=None)
    client.post(people.reset_link(owner, by=None), {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert "is not connected" in sign_on(Client(), "s1").text

    link, token, new = people.reset_link(owner, by=None), issue_token(owner), Client()
    sign_on(new, "s2", link)
    new.post(link)
    assert [who(new), who(client), user_of_token(token)] == ["owner", None, None]
    assert not User.objects.get().has_usable_password()


def test_passwords_can_be_switched_off(provider, settings, project, owner, client, client_of):
    owner.set_password(PASSWORD)
    owner.save()
    settings.PASSWORDS = False
    typed = dict.fromkeys(("password", "old_password"), PASSWORD)
    typed |= dict.fromkeys(("password1", "password2", "new_password1", "new_password2"), PASSWORD * 2)
    setup = issue_link(Link.Purpose.SETUP)
    for page in ("/sign-in/", setup, members.invite(project, "manager", by=owner), people.reset_link(owner, by=None)):
        assert 'type="password"' not in client.get(page).text
        client.post(page, typed | {"username": "owner" if page == "/sign-in/" else "new"})
    assert client_of(owner).post("/account/", typed).status_code == 403
    assert (who(client), Link.objects.count(), User.objects.get().check_password(PASSWORD)) == (None, 3, True)

    sign_on(client, "s1", setup)
    client.post(setup, {"username": "first"})
    assert (who(client), people.has_administrator()) == ("first", True)


def test_an_administrator_who_has_only_a_password_is_told_the_way_in(
    provider, settings, administrator, client, kappadesk, monkeypatch
):
    administrator.set_password(PASSWORD)
    administrator.save()
    monkeypatch.setattr(serve, "serve", lambda args, link: None)
    assert kappadesk("serve")[2] == ""
    settings.PASSWORDS = False
    assert f"Run `kappadesk user link {administrator}`" in kappadesk("serve")[2]
    link = urlsplit(kappadesk("user", "link", administrator.username)[1].strip()).path
    sign_on(client, "s1", link)
    client.post(link)
    assert (who(client), kappadesk("serve")[2]) == (administrator.username, "")


def test_without_its_variables_nothing_is_offered(owner, client, client_of):
    assert "/sso/" not in client.get("/sign-in/").text + client_of(owner).get("/account/").text
    assert [client.get(page)["Location"] for page in ("/sso/", "/sso/return/?code=1")] == ["/sign-in/"] * 2


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "authlib.integrations.django_client", None)
    with pytest.raises(InputError, match=r"kappadesk\[sso\]"):
        sso._provider("https://localhost", "id", "secret")


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"OIDC_CLIENT_ID": "id", "OIDC_CLIENT_SECRET": "s"}, "also needs KAPPADESK_OIDC_ISSUER"),
        ({"OIDC_CLIENT_ID": "id", "OIDC_CLIENT_SECRET": "s", "OIDC_ISSUER": "http://example.org"}, "https://"),
        ({"PASSWORDS": "off"}, "if single sign-on is set"),
    ],
)
def test_settings_that_cannot_work_are_refused(given, told):
    env = os.environ | {f"KAPPADESK_{name}": value for name, value in given.items()}
    command = [sys.executable, "-c", "import kappadesk.settings"]
    assert told in subprocess.run(command, env=env, cwd=CHECKOUT, capture_output=True, text=True).stderr
