import gc
import os
import shutil
import threading
from pathlib import Path

import pytest
from django.test import Client
from hypothesis import HealthCheck, settings

from tests.installation import Installation

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def skip_or_fail(reason):
    """What a developer's machine may lack, CI must have."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and other tools' samples, which is kept beside the project."""
    if not (SHARED / "data").is_dir():
        skip_or_fail("the public data in ../shared is absent")
    return SHARED


@pytest.fixture
def project(db):
    """An empty project, `trial`, with the `grade` criterion and a fixed seed."""
    from annotate.projects.lifecycle import create_project

    return create_project("Trial", seed="fixed")


def _person(name, project=None, role=""):
    from tests.factories import add_user

    return add_user(name, project, role)


@pytest.fixture
def owner(project):
    return _person("owner", project, "manager")


@pytest.fixture
def reviewer(project):
    return _person("reviewer", project, "reviewer")


@pytest.fixture
def teammate(project):
    return _person("teammate", project, "annotator")


@pytest.fixture
def outsider(db):
    return _person("outsider")


@pytest.fixture
def administrator(django_user_model):
    return django_user_model.objects.create_superuser("administrator")


@pytest.fixture
def client_of():
    """client_of(owner).get(...)"""

    def sign_in(user):
        client = Client()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client

    return sign_in


@pytest.fixture
def kappadesk(db, capsys):
    """Runs a command in this process, on the test database: status, out, err = kappadesk("report", "trial")."""
    from kappadesk.cli import main

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def installation(tmp_path):
    """A home and a database of its own, for real processes. Each one costs a second or two to start."""
    with Installation(tmp_path / "home") as fresh:
        yield fresh


@pytest.fixture(scope="module")
def browser():
    """Chromium, or the system's own Firefox if TEST_FIREFOX names its program."""
    from playwright.sync_api import sync_playwright

    if program := os.environ.get("TEST_FIREFOX"):
        with sync_playwright() as playwright:
            firefox = playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=shutil.which(program) or program,
                firefox_user_prefs={"network.http.keep-alive.timeout": 1},  # or connections outlive their page
            )
            yield firefox
            firefox.close()
        return
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        if not program and not Path(playwright.chromium.executable_path).exists():
            skip_or_fail("Chromium is not installed")
        chromium = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
        yield chromium
        chromium.close()


@pytest.fixture
def finished_requests(live_server, transactional_db, monkeypatch):
    """Waits for what a closed page left running, which would deadlock with the emptying of the database."""
    server, threads = live_server.thread.httpd, []
    serve_connection = server.process_request_thread

    def serve_and_note(*connection):
        threads.append(threading.current_thread())
        serve_connection(*connection)

    monkeypatch.setattr(server, "process_request_thread", serve_and_note)
    yield
    for thread in threads:
        thread.join(20)
    assert not any(thread.is_alive() for thread in threads)


@pytest.fixture
def page_of(browser, live_server, finished_requests, client_of):
    """page_of(owner).goto("/p/trial/"). A script error or a breach of the content policy fails the test."""
    contexts, faults = [], []

    def open_page(user=None, **options):
        options.setdefault("viewport", {"width": 1280, "height": 800})
        context = browser.new_context(base_url=live_server.url, **options)
        contexts.append(context)
        context.set_default_timeout(20_000)
        if user:
            cookie = client_of(user).cookies["kappadesk_session"]
            context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db", "live_server", "installation"} & set(
            item.fixturenames
        ):
            item.add_marker("database")


def pytest_collection_finish():
    """As in the commands: what has been imported is never garbage, and searching it slows every test."""
    gc.freeze()
    gc.set_threshold(20_000)
