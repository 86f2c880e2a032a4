import sqlite3
import stat
from contextlib import closing

import pytest

from tests.installation import Installation, write_answers

JUDGED = {"verdicts": [{"judge": "recorded", "value": "accurate", "reason": "東京"}], "meta": {"domain": "x"}}


@pytest.fixture
def sqlite_home(tmp_path):
    with Installation(tmp_path / "old", sqlite=True) as old:
        old.run("import", "trial", write_answers(tmp_path / "answers.jsonl", 30, **JUDGED))
        yield old


def test_a_backup_made_while_serving_moves_to_another_database_and_back(sqlite_home, installation, tmp_path):
    (person,), server = sqlite_home.annotators(1), sqlite_home.serve()
    for _ in range(5):
        person.label_one(server)
    backup = tmp_path / "backup.sqlite3"
    sqlite_home.run("backup", backup)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600

    installation.run("restore", backup)
    assert installation.rows() == sqlite_home.rows()
    assert person.label_one(installation.serve())

    installation.run("backup", backup)
    server.kill()
    assert "--replace" in sqlite_home.run("restore", backup, status=2).stderr
    sqlite_home.run("restore", backup, "--replace")
    assert sorted(sqlite_home.labels()) == sorted(person.acknowledged)
    assert len(list(sqlite_home.home.glob("before-restore-*"))) == 1


def test_a_damaged_backup_changes_nothing(sqlite_home, tmp_path):
    backup = tmp_path / "backup.sqlite3"
    sqlite_home.run("backup", backup)
    backup.write_bytes(backup.read_bytes()[: backup.stat().st_size // 2])
    assert "not a whole Kappadesk backup" in sqlite_home.run("restore", backup, "--replace", status=2).stderr
    assert len(sqlite_home.rows()) == 30


def test_sqlite_is_copied_before_a_migration_and_a_newer_database_is_refused(sqlite_home):
    def change(sql, path=sqlite_home.home / "kappadesk.sqlite3"):
        with closing(sqlite3.connect(path)) as database, database:
            return database.execute(sql).fetchall()

    change("DROP TABLE django_session")
    change("DELETE FROM django_migrations WHERE app = 'sessions'")
    assert "being upgraded" in sqlite_home.run("export", "trial").stderr
    (copy,) = sqlite_home.home.glob("before-migration-*")
    assert change("SELECT COUNT(*) FROM annotate_answer", copy) == [(30,)]
    assert change("SELECT name FROM sqlite_master WHERE name = 'django_session'", copy) == []

    change("INSERT INTO django_migrations (app, name, applied) VALUES ('annotate', '9999_future', '2100-01-01')")
    assert "newer Kappadesk" in sqlite_home.run("export", "trial", status=2).stderr
