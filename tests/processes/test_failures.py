"""What the machine can do to a server: kill it, fill its disk, or take its database away."""

import os
import threading
from contextlib import suppress

import pytest
import requests

from tests.installation import disk_full, wait_until, write_answers

ON_POSTGRES = bool(os.environ.get("DATABASE_URL"))


@pytest.fixture
def loaded(installation, tmp_path):
    installation.run("import", "trial", write_answers(tmp_path / "answers.jsonl", 400))
    return installation


def test_every_acknowledged_label_survives_kill_9(loaded):
    people, server = loaded.annotators(4), loaded.serve()

    def work(person):
        with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            while person.label_one(server):
                pass

    threads = [threading.Thread(target=work, args=[person]) for person in people]
    for thread in threads:
        thread.start()
    wait_until(lambda: sum(len(person.acknowledged) for person in people) >= 40)
    server.kill()
    for thread in threads:
        thread.join()

    assert people[0].label_one(loaded.serve())
    acknowledged = {label for person in people for label in person.acknowledged}
    assert 40 < len(acknowledged) < 400
    assert acknowledged <= set(loaded.labels())


@pytest.mark.skipif(ON_POSTGRES, reason="the limit is on the server's own files")
def test_a_disk_that_takes_no_more_gives_a_clear_error_and_recovers(loaded):
    loaded.env["PYTHONDONTWRITEBYTECODE"] = "1"
    (person,), server = loaded.annotators(1), loaded.serve()
    person.label_one(server)
    answer = person.post(server, "next").json()["id"]

    with disk_full(server):
        refused = person.post(server, "labels", answer=answer, value="perfect")
        assert requests.get(f"{server.url}/health/").status_code == 507
    assert (refused.status_code, "disk is full" in refused.json()["detail"]) == (507, True)

    assert person.label_one(server)
    assert requests.get(f"{server.url}/health/").status_code == 200
    assert sorted(loaded.labels()) == sorted(person.acknowledged)


@pytest.mark.skipif(not ON_POSTGRES, reason="needs PostgreSQL")
def test_losing_the_database_gives_a_clear_error_and_recovers(loaded):
    (person,), server = loaded.annotators(1), loaded.serve()
    person.label_one(server)

    with loaded.database_away():
        refused = person.post(server, "next")
        assert (refused.status_code, "database is not available" in refused.json()["detail"]) == (503, True)
        assert requests.get(f"{server.url}/health/").status_code == 503
        assert "The database failed" in loaded.run("export", "trial", status=1).stderr

    assert person.label_one(server)
    assert requests.get(f"{server.url}/health/").status_code == 200
    assert sorted(loaded.labels()) == sorted(person.acknowledged)
