import json

import pytest

from annotate.accounts import audit
from annotate.projects.lifecycle import create_project
from judges.tuning import alignment
from tests.judges.tuning.worlds import RULE, fill, rows, teachable
from tests.model_server import ModelServer, error


@pytest.fixture
def server(project, kappadesk):
    fill(project, rows(56))
    with ModelServer(teachable) as serving:
        assert kappadesk("judge", "trial", "crag", "--base-url", serving.url, "--model", "m")[0] == 0
        serving.requests.clear()
        yield serving


def test_it_aligns_within_the_budget_with_the_lent_key(project, kappadesk, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-lent-0123456789")
    status, out, _ = kappadesk("tune", "trial", "crag", "--budget", 150, "--base-url", server.url)
    assert (status, "Better: on the sealed half" in out, "It is in use" in out) == (0, True, True)
    assert len(server.requests) <= 150
    assert {request.headers["authorization"] for request in server.requests} == {"Bearer sk-lent-0123456789"}


def test_an_edit_is_run_then_tested_then_used(project, kappadesk, server, tmp_path):
    (tmp_path / "prompt.txt").write_text(RULE)
    out = kappadesk("tune", "trial", "crag", "--prompt", tmp_path / "prompt.txt")[1]
    assert (f"+ {RULE}" in out, "broke 0" in out) == (True, True)
    assert "not in use" in kappadesk("tune", "trial", "crag", "--test", "--against", "crag:1")[1]
    kappadesk("tune", "trial", "crag", "--use")
    assert project.judges.get().current.prompt == RULE


def test_a_run_that_fails_is_status_1(project, kappadesk, server):
    server.script = error(401, "Incorrect API key")
    status, _, err = kappadesk("tune", "trial", "crag")
    assert (status, "key" in err) == (1, True)


def test_learned_trains_first_and_gives_the_same_verdicts_elsewhere(project, kappadesk, tmp_path):
    fill(project, rows(56))
    assert "56 scored" in kappadesk("judge", "trial", "learned")[1]
    assert "(version 1)" in kappadesk("judge", "trial", "learned")[1]
    assert "No threshold passes" in kappadesk("tune", "trial", "learned", "--auto-accept", 0.01)[1]
    kappadesk("tune", "trial", "learned", "--export", tmp_path / "judge.json")

    other = fill(create_project("other"), rows(56, labelled=0))
    assert "unmeasured" in kappadesk("tune", "other", "theirs", "--import", tmp_path / "judge.json")[1]
    assert kappadesk("judge", "other", "theirs")[0] == 0

    def verdicts(where):
        return set(where.judges.get().current.verdicts.values_list("answer__question__key", "value", "confidence"))

    assert verdicts(other) == verdicts(project)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("nobody", "The project has: token-f1"),
        ("token-f1", "Learning needs 20"),
        ("token-f1 --version 7", "no version 7"),
        ("token-f1 --queue", "goes with --auto-accept"),
        ("token-f1 --auto-accept 5", "between 0 and"),
        ("token-f1 --auto-accept 0.1", "no grade with a confidence"),
        ("token-f1 --test", "has no parent"),
        ("new --import absent.json", "Cannot read"),
    ],
)
def test_bad_input_is_status_2(project, kappadesk, flags, message):
    fill(project, rows(8))
    kappadesk("judge", "trial", "token-f1")
    status, _, err = kappadesk("tune", "trial", *flags.split())
    assert (status, message in err) == (2, True)


def test_an_export_and_a_queue_are_audited(project, kappadesk, tmp_path):
    fill(project, rows(80, labelled=60), random_sample=True)
    kappadesk("judge", "trial", "learned")
    kappadesk("tune", "trial", "learned", "--export", tmp_path / "judge.json")
    kappadesk("tune", "trial", "learned", "--auto-accept", 0.01, "--queue")
    assert [entry.action for entry in audit.entries_of(project)[:2]] == ["queue-made", "judge-exported"]


def test_a_draft_that_is_only_the_baseline_is_looked_at_too(project, kappadesk):
    fill(project, rows(56))
    for name in ("contains", "token-f1"):
        kappadesk("judge", "trial", name)
    draft = alignment.fit_thresholds(project.judges.get(name="token-f1").current)
    assert kappadesk("tune", "trial", "contains", "--test", "--against", "token-f1:2")[0] == 0
    assert draft.judge.sealed_looks.count() == 1


def test_a_file_with_examples_is_tuned_on_them_whatever_it_says(project, kappadesk, server, tmp_path):
    path, asked = tmp_path / "judge.json", project.questions.filter(sealed=True)[0]
    kappadesk("tune", "trial", "crag", "--export", path)
    example = {"question": asked.text, "answer": asked.answers.get().text, "value": "perfect"}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"examples": [example]}))
    assert kappadesk("tune", "trial", "edited", "--import", path, "--base-url", server.url)[0] == 0
    version = project.judges.get(name="edited").current
    assert (version.tuned, version.tuned_on) == (True, [asked.digest])
