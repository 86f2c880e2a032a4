"""Removals in real processes: killed half-way, on the database's own files, and on a database of release 0.1.0."""

import gzip
import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

from tests.installation import CHECKOUT, Installation, write_answers

MARKER = "zqxmarker"
KILLED_IN_A_STEP = """
import os, signal, sys, django
os.environ["DJANGO_SETTINGS_MODULE"] = "kappadesk.settings"
django.setup()
from kappadesk.cli import main
from kappadesk.site.data.removal import steps
apply, done = steps._apply, []
def die_in_the_second(*step):
    done.append(apply(*step))
    if len(done) == 2:
        os.kill(os.getpid(), signal.SIGKILL)
steps._apply = die_in_the_second
main(sys.argv[1:])
"""


def kill_during(installation, *arguments):
    command = [sys.executable, "-c", KILLED_IN_A_STEP, *arguments, "--yes"]
    assert subprocess.run(command, env=installation.env, capture_output=True).returncode == -signal.SIGKILL


def test_a_killed_undo_or_forget_is_whole_and_no_byte_of_the_text_is_left(installation, tmp_path):
    kept = {"id": "kept", "question": "Why?", "answer": "So."}
    theirs = write_answers(tmp_path / "theirs.jsonl", 600, contexts=[f"{MARKER} " * 300], meta={"customer": "c7"})
    theirs.write_text(theirs.read_text() + json.dumps(kept))
    installation.run("import", "trial", theirs)
    with closing(sqlite3.connect(installation.home / "kappadesk.sqlite3")) as server:  # keeps the log file in place
        server.execute("SELECT * FROM sqlite_master").fetchall()
        installation.run("import", "trial", write_answers(tmp_path / "wrong.jsonl", 1800, system="wrong"))
        kill_during(installation, "undo", "trial")
        assert [row["system"] for row in installation.rows()] == ["default"] * 601
        kill_during(installation, "forget", "trial", "--where", "customer=c7")
        assert [row["id"] for row in installation.rows()] == ["kept"]
        files = [path for path in installation.home.rglob("*") if path.is_file()]
        assert [path.name for path in files if MARKER.encode() in path.read_bytes()] == []


def test_an_import_of_the_first_release_is_undone(tmp_path):
    with Installation(tmp_path / "home", sqlite=True) as site:
        site.home.mkdir()
        packed = CHECKOUT / "tests/releases/0.1.0/database.sqlite3.gz"
        (site.home / "kappadesk.sqlite3").write_bytes(gzip.decompress(packed.read_bytes()))
        said = site.run("undo", "demo", 1, "--yes").stdout
        assert "An earlier Kappadesk made this import" in said
        assert "From runs" in said
        assert site.rows("demo") == []
        site.run(
            "import", "demo", write_answers(tmp_path / "new.jsonl", 1, labels=[{"annotator": "a", "value": "perfect"}])
        )
