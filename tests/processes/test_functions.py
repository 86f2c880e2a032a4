"""A user's function in a real process, which is killed, and which ends although a call hangs."""

from collections import Counter

import pytest

from tests.installation import wait_until, write_answers

pytestmark = pytest.mark.database

SOURCE = """
import os, time
from concurrent.futures import ThreadPoolExecutor

def grade(answer):
    from annotate import note
    count = note(answer)
    if count == 6:
        os.kill(os.getpid(), 9)
    if count == 8:
        ThreadPoolExecutor().submit(time.sleep, 3600).result()
    return True
"""
NEIGHBOUR = """
def note(answer):
    with open("calls.txt", "a+") as file:
        print(answer, file=file)
        file.seek(0)
        return len(file.readlines())
"""


def test_a_killed_run_resumes_and_a_hung_call_fails_alone(installation, tmp_path, monkeypatch):
    (tmp_path / "judges.py").write_text(SOURCE)
    (tmp_path / "annotate.py").write_text(NEIGHBOUR)
    monkeypatch.chdir(tmp_path)
    installation.run("import", "trial", write_answers(tmp_path / "answers.jsonl", 10))
    command = "judge", "trial", "ours", "--python", "judges.py:grade", "--concurrency", 1, "--timeout", 2
    installation.run(*command, status=-9)
    again = installation.start(*command)
    wait_until(lambda: again.poll() is not None)
    assert "9 scored, 0 not applicable and 1 failed" in again.log.read_text()
    assert (again.returncode, "did not return within 2 seconds" in again.log.read_text()) == (1, True)
    calls = (tmp_path / "calls.txt").read_text().splitlines()
    assert Counter(calls) == Counter([*(f"Answer {n}" for n in range(10)), calls[5]])
