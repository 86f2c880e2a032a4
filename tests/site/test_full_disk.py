"""Taking the data out of a database that cannot be written."""

import json
import resource
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest
from django.db import OperationalError, connection
from django.test import Client

from annotate.accounts import people
from tests.factories import add_answers, add_judge
from tests.forms.test_repeats import opened
from tests.installation import Installation, write_answers


@contextmanager
def refusing_writes(message):
    def refuse(execute, sql, *more):
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            raise OperationalError(message)
        return execute(sql, *more)

    with connection.execute_wrapper(refuse):
        yield


@pytest.mark.skipif(connection.vendor != "sqlite", reason="a backup of PostgreSQL opens a second database")
@pytest.mark.django_db(transaction=True)
def test_a_backup_and_an_export_work_and_are_logged(project, owner, client_of, kappadesk, tmp_path, caplog):
    add_judge(project, "model", dict.fromkeys(add_answers(project, 3), "accurate"))
    client = client_of(owner)
    with refusing_writes("database or disk is full"):
        assert kappadesk("backup", tmp_path / "copy")[0] == 0
        assert client.get("/p/trial/data/export/").getvalue().count(b'"answer"') >= 3
    with closing(sqlite3.connect(tmp_path / "copy")) as copy:
        assert copy.execute("SELECT COUNT(*) FROM annotate_answer").fetchone() == (3,)
    assert "not in the audit log: a backup to copy" in caplog.text
    assert "not in the audit log: an export of trial by owner" in caplog.text
    with refusing_writes("database is locked"):
        assert kappadesk("export", "trial")[:2] == (1, "")


def test_a_manager_signs_in_and_exports_and_guessing_still_locks(transactional_db, project, owner):
    add_answers(project, 3)
    owner.set_password("right")
    owner.save()
    browsers = [Client(True), Client(True), Client(True, REMOTE_ADDR="127.0.0.2")]
    leaving, staying, guessing = browsers

    def send(client, page, action=None, **fields):
        return client.post(action or page, opened(client, page, **fields)).status_code

    with refusing_writes("database or disk is full"):
        for _try in range(8):
            assert send(guessing, "/sign-in/", username="owner", password="wrong") == 200
        assert [send(each, "/sign-in/", username="owner", password="right") for each in browsers] == [302, 302, 429]
        assert send(staying, "/p/trial/data/", "/language/", language="en") == 302
        assert 'href="/p/trial/data/"' in staying.get("/p/trial/").text
        assert staying.get("/p/trial/data/export/").getvalue().count(b'"answer"') >= 3
        assert send(staying, "/account/", "/account/tokens/") == 507
        assert send(leaving, "/account/", "/sign-out/") == 302
    assert [each.get("/account/").status_code for each in browsers] == [302, 200, 302]
    people.revoke_credentials(owner)
    assert staying.get("/account/").status_code == 302


def test_an_export_works_where_sqlite_has_no_room_for_its_shared_file(tmp_path):
    with Installation(tmp_path / "home", sqlite=True) as site:
        site.run("import", "trial", write_answers(tmp_path / "answers.jsonl", 3))
        done = subprocess.run(
            [*site.program, "export", "trial"],
            env=site.env | {"PYTHONDONTWRITEBYTECODE": "1"},
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        )
        assert done.returncode == 0, done.stderr
        assert sorted(json.loads(line)["id"] for line in done.stdout.splitlines()) == ["q0", "q1", "q2"]
