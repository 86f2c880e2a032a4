"""A run outlives the processes that work on it, and ends with exactly one verdict for each answer."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from tests.conftest import skip_or_fail
from tests.installation import Installation, disk_full, wait_for_output, wait_until, write_answers
from tests.judges.runs.builders import ACCURATE, KEY
from tests.model_server import ModelServer

ANSWERS, AT_ONCE, BEFORE_THE_GATE = 40, 4, 12
ON_POSTGRES = bool(os.environ.get("DATABASE_URL"))
pytestmark = pytest.mark.database

START = """
from annotate.projects.lifecycle import find_project
from judges import endpoints, versions
from judges.runs.control import start_run
endpoint = endpoints.save_endpoint(None, None, name="e", base_url="{url}", api_key="{key}", concurrency={at_once})
start_run(versions.save_judge(find_project("trial"), "crag", endpoint=endpoint, model="m"))
"""
KILLED_IN_THIRD_BATCH = """
import os, django
os.environ["DJANGO_SETTINGS_MODULE"] = "kappadesk.settings"
django.setup()
from django.db import connection
from judges.models import Verdict
from judges.runs import judging
from kappadesk.cli import main
commit, judging.DIRECT_BATCH = connection.commit, 10
connection.commit = lambda: os.kill(os.getpid(), 9) if Verdict.objects.count() > 20 else commit()
main(["judge", "trial", "contains"])
"""
RUNS = "SELECT state, total, done FROM judges_run"


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    with Installation(folder / "home") as installation:
        installation.run("import", "trial", write_answers(folder / "answers.jsonl", ANSWERS, references=["Reference"]))
        yield installation


@pytest.fixture
def loaded(imported):
    """The tests share one installation, as making it takes longer than most of them."""
    yield imported
    for process in imported.processes:
        kill(process)
    sql(imported, "UPDATE judges_judge SET current_id = NULL")
    for table in ("verdict", "run", "judgeversion", "judge", "endpoint"):
        sql(imported, f"DELETE FROM judges_{table}")


@pytest.fixture
def model():
    """It answers some calls, and holds the rest until `model.gate` is set."""

    def reply(request):
        if next(n for n, each in enumerate(server.requests) if each is request) >= BEFORE_THE_GATE:
            server.gate.wait()
        return ACCURATE

    with ModelServer(reply) as server:
        server.gate = threading.Event()
        yield server
        server.gate.set()


def sql(installation, statement):
    """Spares starting Django for each look at the database."""
    if ON_POSTGRES:
        import psycopg

        connection = psycopg.connect(installation.env["DATABASE_URL"], autocommit=True)
    else:
        connection = sqlite3.connect(installation.home / "kappadesk.sqlite3", timeout=60, isolation_level=None)
    with closing(connection):
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


def kill(process):
    process.kill()
    process.wait()


def end_leases_in(installation, year):
    """The first test waits for leases to run out. The others move them."""
    sql(installation, f"UPDATE judges_verdict SET lease_until = '{year}-01-01 00:00:00' WHERE lease_holder <> ''")


def start_run(installation, model):
    installation.python(START.format(url=model.url, key=KEY, at_once=AT_ONCE))


def wait_for_the_gate(model):
    wait_until(lambda: len(model.requests) >= BEFORE_THE_GATE + AT_ONCE)


def assert_whole(installation, model, *, paid_twice):
    wait_until(lambda: sql(installation, RUNS)[0][0] != "running")
    assert sql(installation, RUNS) == [("finished", ANSWERS, ANSWERS)]
    verdicts = sql(installation, "SELECT answer_id, status FROM judges_verdict")
    assert len(verdicts) == len(dict(verdicts)) == ANSWERS and {status for _, status in verdicts} == {"scored"}
    assert len(model.requests) == ANSWERS + paid_twice


def test_the_command_takes_back_the_work_of_one_that_was_killed(loaded, model):
    command = "judge", "trial", "crag", "--base-url", model.url, "--model", "m", "--concurrency", AT_ONCE
    first = loaded.start(*command)
    wait_for_the_gate(model)
    kill(first)
    model.gate.set()
    assert "40 scored" in loaded.run(*command).stdout
    assert_whole(loaded, model, paid_twice=AT_ONCE)


def test_a_judge_without_a_model_that_is_killed_before_a_commit_loses_and_doubles_nothing(loaded):
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_THIRD_BATCH], env=loaded.env)
    assert killed.returncode == -signal.SIGKILL
    assert sql(loaded, RUNS) == [("running", 20, 20)]
    assert sql(loaded, "SELECT COUNT(*) FROM judges_verdict") == [(20,)]
    assert "40 scored" in loaded.run("judge", "trial", "contains").stdout
    assert sql(loaded, RUNS) == [("finished", ANSWERS, ANSWERS)]


def test_a_stopped_command_pauses_its_run(loaded, model):
    command = loaded.start("judge", "trial", "crag", "--base-url", model.url, "--model", "m", "--concurrency", AT_ONCE)
    wait_for_the_gate(model)
    command.send_signal(signal.SIGTERM)
    assert command.wait() == 130 and "Traceback" not in command.log.read_text()
    assert sql(loaded, RUNS) == [("paused", ANSWERS, BEFORE_THE_GATE)]


def test_a_killed_server_carries_on_when_it_is_started_again(loaded, model):
    start_run(loaded, model)
    server = loaded.serve()
    wait_for_the_gate(model)
    kill(server)
    end_leases_in(loaded, 2000)
    model.gate.set()
    again = loaded.serve()
    assert_whole(loaded, model, paid_twice=AT_ONCE)
    assert KEY not in server.log.read_text() + again.log.read_text()


def test_two_workers_keep_one_limit_and_either_may_be_killed(loaded, model):
    start_run(loaded, model)
    first = loaded.start("worker")
    wait_for_the_gate(model)
    wait_for_output(loaded.start("worker"), "ready")
    kill(first)
    end_leases_in(loaded, 9000)  # to the second, it is still at work
    beat = sql(loaded, "SELECT heartbeat FROM judges_run")
    wait_until(lambda: sql(loaded, "SELECT heartbeat FROM judges_run") != beat)  # it has had a turn to claim more
    assert sql(loaded, "SELECT count(*) FROM judges_verdict WHERE lease_holder <> ''") == [(AT_ONCE,)]
    assert len(model.requests) == BEFORE_THE_GATE + AT_ONCE
    end_leases_in(loaded, 2000)
    model.gate.set()
    assert_whole(loaded, model, paid_twice=AT_ONCE)
    assert model.most_at_once == AT_ONCE


def test_replies_that_arrive_while_the_database_fails_are_kept(loaded, model):
    start_run(loaded, model)
    loaded.env["PYTHONDONTWRITEBYTECODE"] = "1"
    worker = loaded.start("worker")
    wait_for_the_gate(model)
    with loaded.database_away() if ON_POSTGRES else disk_full(worker):
        model.gate.set()
        wait_for_output(worker, "The database failed")
    assert_whole(loaded, model, paid_twice=0)


def test_redis_can_carry_the_tasks(installation, tmp_path):
    if not shutil.which("redis-server"):
        skip_or_fail("redis-server is not installed")
    path = tmp_path.parent / "redis.socket"
    redis = subprocess.Popen(["redis-server", "--port", "0", "--unixsocket", path, "--save", ""], cwd=tmp_path)
    installation.processes.append(redis)
    wait_until(lambda: socket.socket(socket.AF_UNIX).connect_ex(str(path)) == 0)
    installation.env["REDIS_URL"] = f"unix://{path}"
    printed = installation.python(
        "import sys, queue\n"
        "from annotate.db import background\n"
        "from kappadesk.site.workers import workers\n"
        "done = queue.Queue()\n"
        "sys.carry = done.put\n"
        "background.enqueue('sys.carry', 'carried')\n"
        "with workers():\n"
        "    print(done.get(timeout=60))"
    )
    assert printed == "carried\n" and not (installation.home / "tasks.sqlite3").exists()
