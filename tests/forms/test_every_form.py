"""Sends every form twice at once, and reloads and switches language after each. `tours.py` lists the forms."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from functools import partial

import pytest
from django.db import connection
from django.template import engines
from django.template.loaders.filesystem import Loader
from django.test import Client

from annotate.projects.lifecycle import create_project
from judges.models import Endpoint
from tests.factories import add_user
from tests.forms.tours import TOURS
from tests.forms.visitor import Visitor, all_forms, find_form, marked, problems_on, secret_on


@pytest.fixture
def send_every_form(monkeypatch):
    def reset_templates():
        for loader in engines["django"].engine.template_loaders:
            loader.reset()

    def send(submit):
        sent = set()
        for tour in TOURS:
            Endpoint.every_kind.all().delete()  # of the tour before, whose server has gone
            project = create_project(tour.__name__, seed="fixed")
            visitor = partial(Visitor, submit, sent)
            tour(project, visitor(add_user(f"manager-of-{project.slug}", project, "manager")), visitor)
        assert not sorted(all_forms() - sent), "send these forms in tests/forms/tours.py"

    read = Loader.get_contents
    monkeypatch.setattr(Loader, "get_contents", lambda self, origin: marked(read(self, origin), origin.template_name))
    reset_templates()
    yield send
    reset_templates()


@contextmanager
def changes():
    """The statements by which this thread writes, apart from the record of sent forms."""
    found = []

    def note(execute, sql, *more):
        if sql.lstrip().upper().startswith(("INSERT", "UPDATE", "DELETE")) and "sentform" not in sql:
            found.append(sql)
        return execute(sql, *more)

    with connection.execute_wrapper(note):
        yield found


def test_a_form_sent_twice_at_once_is_done_once(transactional_db, send_every_form):
    together = threading.Barrier(2)

    def click(cookies, action, fields):
        client = Client(True)
        client.cookies = cookies
        together.wait()
        with changes() as made:
            return client.post(action, fields), made

    def close_connection(_):
        together.wait()
        connection.close()

    def double_click(client, action, fields):
        clicks = [pool.submit(click, deepcopy(client.cookies), action, deepcopy(fields)) for _ in range(2)]
        (first, _made), (second, made_again) = sorted(
            (each.result() for each in clicks), key=lambda each: -len(each[1])
        )
        assert (first.status_code, first.get("Location")) == (second.status_code, second.get("Location")), action
        assert first.status_code < 500
        assert first.status_code != 302 or not made_again, action
        client.cookies = second.client.cookies  # the browser drops the reply of the request that did the work
        return second

    with ThreadPoolExecutor(2) as pool:
        try:
            send_every_form(double_click)
        finally:
            list(pool.map(close_connection, range(2)))


def test_the_page_after_a_form_can_be_reloaded_and_put_in_another_language(db, send_every_form):
    def submit(client, action, fields):
        reply = client.post(action, deepcopy(fields))
        if reply.status_code == 302:
            page = client.get(reply["Location"], follow=True)
            assert page.status_code == 200, action
            assert not [each for each in problems_on(page) if "was cancelled" not in each], action
            reloaded = client.get(page.wsgi_request.get_full_path())
        else:
            page, reloaded = reply, client.post(action, fields)
        assert reloaded.status_code == page.status_code, action
        if 'lang="zh-hans">简体中文' in page.text:
            _place, switch, language = find_form(page, "简体中文")
            switched = client.post(switch, language, follow=True)
            assert (switched.status_code, '<html lang="zh-hans">' in switched.text) == (200, True), action
            assert secret_on(page) == secret_on(reloaded) == secret_on(switched), action
            del client.cookies["django_language"]
        return reply

    send_every_form(submit)
