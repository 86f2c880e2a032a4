import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import OperationalError, connection
from django.http import HttpResponse
from django.test import Client
from django.utils import timezone

from annotate.models import ApiToken, SentForm
from annotate.web import new_secrets, repeats
from tests.forms.tours import PASSWORD
from tests.forms.visitor import secret_on


def opened(client, address, **fields):
    return {"csrfmiddlewaretoken": str(client.get(address).context["csrf_token"]), **fields}


def test_a_new_token_is_stored_nowhere_and_shown_only_to_its_browser_for_a_while(owner, client_of, monkeypatch):
    client, elsewhere = client_of(owner), client_of(owner)
    address = client.post("/account/tokens/", opened(client, "/account/"))["Location"]
    secret = secret_on(client.get(address))
    stored = [*SentForm.objects.values(), *(each.get_decoded() for each in Session.objects.all())]
    assert secret.startswith("kd_")
    assert secret not in f"{address}{stored}{client.cookies}"
    assert address.split("=")[1][:40] not in str(stored)

    elsewhere.cookies["kappadesk_session"] = client.cookies["kappadesk_session"].value  # as the database has it
    assert secret_on(elsewhere.get(address)) == secret_on(client.get("/account/?new=é")) == ""
    monkeypatch.setattr(new_secrets, "SHOWN_SECONDS", -1)
    assert secret_on(client.get(address)) == ""


def test_a_form_is_meant_anew_from_a_new_page_after_another_form_or_later(owner, client_of):
    client = client_of(owner)
    first, second = opened(client, "/account/"), opened(client, "/account/")
    counts = []
    for form in (first, first, second, first):
        client.post("/account/tokens/", form)
        counts.append(ApiToken.objects.count())
    SentForm.objects.update(expires=timezone.now() - timedelta(seconds=1))
    client.post("/account/tokens/", first)
    assert [*counts, ApiToken.objects.count()] == [1, 1, 2, 3, 4]


@pytest.mark.parametrize("first_reply_arrived", [False, True])
def test_a_sign_in_is_replayed_to_its_own_browser_only(owner, first_reply_arrived):
    owner.set_password(PASSWORD)
    owner.save()
    client, stranger = Client(True), Client(True)
    form = opened(client, "/sign-in/", username="owner", password=PASSWORD)
    before = deepcopy(client.cookies)
    client.post("/sign-in/", form)
    client.cookies = client.cookies if first_reply_arrived else before
    stranger.get("/sign-in/")

    assert [each.post("/sign-in/", form).status_code for each in (stranger, client)] == [403, 302]
    assert [each.get("/account/").status_code for each in (stranger, client)] == [302, 200]
    assert Session.objects.count() == 1


def test_a_repeat_of_a_form_that_never_ends_is_told_so(owner, client_of):
    client = client_of(owner)
    form = opened(client, "/account/")
    client.post("/account/tokens/", form)
    SentForm.objects.update(reply="", expires=timezone.now() + timedelta(seconds=1))
    assert "still being done" in client.post("/account/tokens/", form).text
    assert ApiToken.objects.count() == 1


def test_a_page_goes_to_the_repeat_that_waits_for_it_and_to_no_later_one(transactional_db, rf):
    asked = []

    def ask_a_model(request):
        asked.append(request)
        while len(asked) == 2 and not SentForm.objects.filter(reply=SentForm.AWAITED).exists():
            time.sleep(0.01)
        return HttpResponse(f"回复 {len(asked)}")

    def send(_click):
        try:
            return middleware(rf.post("/", {"csrfmiddlewaretoken": "same"})).text
        finally:
            connection.close()

    middleware = repeats.RepeatedFormMiddleware(ask_a_model)
    with ThreadPoolExecutor(2) as pool:
        assert [*pool.map(send, [0]), *pool.map(send, [1, 2])] == ["回复 1", "回复 2", "回复 2"]


def test_a_form_during_which_the_disk_filled_can_be_sent_again_at_once(transactional_db, rf):
    asked = []

    def refuse(execute, *query):
        if asked:
            raise OperationalError("database or disk is full")
        return execute(*query)

    middleware = repeats.RepeatedFormMiddleware(lambda request: asked.append(request) or HttpResponse())
    with connection.execute_wrapper(refuse):
        middleware(rf.post("/", {"csrfmiddlewaretoken": "same"}))
    assert (middleware(rf.post("/", {"csrfmiddlewaretoken": "same"})).status_code, len(asked)) == (200, 2)
