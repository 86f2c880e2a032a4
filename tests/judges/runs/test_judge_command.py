import os
import signal
import socket

import pytest

from annotate.projects.rubric import save_criteria
from judges.models import Endpoint, Judge, JudgeVersion, Run, Verdict
from judges.runs import driver
from judges.versions.editing import save_judge
from kappadesk.llm import local
from kappadesk.rubrics.scale import Option, Scale
from tests.factories import add_answer, add_answers, add_judge
from tests.installation import wait_until
from tests.judges.runs.builders import ACCURATE, KEY, endpoint_of, statuses
from tests.model_server import ModelServer, Response, chat, error


@pytest.fixture
def answers(project):
    return add_answers(project, 12)


@pytest.fixture
def server():
    with ModelServer(ACCURATE) as running:
        yield running


def crag(server, *more):
    return "judge", "trial", "crag", "--base-url", server.url, "--model", "m", *more


def stored():
    return [model.objects.count() for model in (Endpoint, Judge, JudgeVersion, Run, Verdict)]


def test_a_local_judge_needs_no_endpoint(kappadesk, project):
    add_answer(project, "right", "Reference right")
    add_answer(project, "bare", "Anything", references=[])
    add_answers(project, 3)
    status, out, err = kappadesk("judge", "trial", "exact-match")
    assert (status, out) == (0, "exact-match (version 1): 4 scored, 1 not applicable and 0 failed, of 5 answers.\n")
    assert "5/5" in err
    assert sorted(Verdict.objects.values_list("value", flat=True)) == ["", "accurate", *["incorrect"] * 3]


def test_running_again_reuses_the_version_and_pays_for_nothing(kappadesk, answers, server):
    assert kappadesk(*crag(server))[0] == kappadesk(*crag(server))[0] == kappadesk("judge", "trial", "crag")[0] == 0
    assert len(server.requests) == 12
    assert statuses(JudgeVersion.objects.get()) == {"scored": 12}


def test_other_settings_make_a_version_and_the_old_ones_find_theirs(kappadesk, answers, server):
    kappadesk(*crag(server))
    assert "version 2" in kappadesk(*crag(server, "--set", "max_words=75"))[1]
    assert "version 1" in kappadesk(*crag(server, "--set", "max_words=0"))[1]
    assert (Judge.objects.get().current.number, len(server.requests)) == (1, 24)


def test_failures_give_status_1_and_only_they_are_asked_again(kappadesk, answers):
    with ModelServer(["No idea.", "No idea.", ACCURATE]) as server:
        status, out, err = kappadesk(*crag(server))
        assert (status, "10 scored" in out, "2 failed" in err) == (1, True, True)
        assert kappadesk(*crag(server))[0] == 0
    assert len(server.requests) == 14


def test_a_wrong_key_pauses_and_the_same_command_resumes(kappadesk, answers, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ModelServer(error(401, f"Incorrect API key provided: {KEY}")) as server:
        status, out, err = kappadesk(*crag(server, "--concurrency", 1))
        assert (status, len(server.requests)) == (1, 1)
        assert "refused the API key" in err and KEY not in out + err
        server.script = ACCURATE
        assert kappadesk(*crag(server))[0] == 0
    assert (Run.objects.get().done, Endpoint.objects.get().api_key) == (12, "")


def test_an_unreachable_endpoint_leaves_nothing_behind(kappadesk, answers):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        status, out, err = kappadesk("judge", "trial", "crag", "--base-url", url, "--model", "m")
    assert (status, out, len(err.splitlines()), stored()) == (2, "", 1, [0] * 5)
    assert f"Cannot reach {url}" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nonsense", "There is no judge “nonsense”"),
        ("crag --model m", "There is no default"),
        ("crag --base-url URL", "with --model"),
        ("crag --base-url localhost:1 --model m", "http or https"),
        ("crag --base-url URL --model m --set colour=red", "no setting “colour”"),
        ("crag --base-url URL --model m --set colour", "SETTING=VALUE"),
        ("crag --base-url URL --model m --concurrency 0", "concurrency must be from 1"),
        ("crag --base-url URL --model m --cap 5", "--prices"),
        ("crag --base-url URL --model m --cap nan --prices 1 1", "spending cap must be"),
        ("crag --base-url URL --model m --criterion style", "no criterion “style”"),
        ("crag --base-url URL --model m --prompt absent.txt", "Cannot read absent.txt"),
        ("crag --endpoint absent --model m", "no endpoint “absent”"),
        ("crag --base-url URL --model m --try --repeats 3", "gives one verdict on each answer"),
        ("semantic-similarity --base-url URL --model e --set local_model=x", "not both"),
        ("contains --repeats 3", "repeats would measure nothing"),
        ("panel --set members=a,b", "two or more judges"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(kappadesk, answers, server, monkeypatch, arguments, cause):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    status, _, err = kappadesk("judge", "trial", *arguments.replace("URL", server.url).split())
    assert (status, stored(), server.requests) == (2, [0] * 5, [])
    assert cause in err


def test_an_imported_judge_cannot_run(kappadesk, project, answers):
    add_judge(project, "gpt-4", {answers[0]: "accurate"})
    status, _, err = kappadesk("judge", "trial", "gpt-4")
    assert status == 2 and "were imported" in err


def test_the_environments_key_goes_only_where_it_was_pointed(kappadesk, answers, server, monkeypatch):
    def keys(of):
        sent = {request.headers.get("authorization") for request in of.requests}
        of.requests.clear()
        return sent

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    kappadesk(*crag(server))
    assert keys(server) == {f"Bearer {KEY}"}
    kappadesk("judge", "trial", "crag", "--model", "same-key")
    assert keys(server) == {f"Bearer {KEY}"}
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-another-provider")
    kappadesk("judge", "trial", "crag", "--model", "another-key")
    assert keys(server) == {None}
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ModelServer(ACCURATE) as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        kappadesk("judge", "trial", "crag", "--model", "paired")
        kappadesk(*crag(server, "--name", "elsewhere"))
    assert (keys(other), keys(server)) == ({f"Bearer {KEY}"}, {None})


def test_concurrency_is_the_commands_own_but_stays_under_the_administrators(kappadesk, answers):
    with ModelServer(ACCURATE, delay=0.3) as free, ModelServer(ACCURATE, delay=0.05) as limited:
        kappadesk(*crag(free, "--concurrency", 12))
        endpoint_of(limited, concurrency=3)
        assert "allows 3 calls" in kappadesk(*crag(limited, "--concurrency", 12))[2]
    assert free.most_at_once > 8 and limited.most_at_once <= 3


def test_a_trial_forecasts_the_rest(kappadesk, project, server):
    add_answers(project, 25)
    status, out, _ = kappadesk(*crag(server, "--try", "--prices", 1000, 5000))
    assert (status, len(server.requests)) == (0, 5)
    assert "The other 20 would take about 20 calls, 2,000 tokens in and 400 out. That costs about 4.00." in out
    assert not Verdict.objects.filter(answer__question__sealed=True).exists()
    assert "This run cost 4.00." in kappadesk(*crag(server))[1]


def test_a_judge_takes_the_criterion_of_its_name_unless_told(kappadesk, project, answers):
    save_criteria(project, [Scale("bleu", (Option("good", 1), Option("bad", 0)))])
    for arguments in (["bleu"], ["token-f1"], ["token-f1", "--criterion", "bleu"]):
        assert kappadesk("judge", "trial", *arguments)[0] == 0
    judges = dict(Judge.objects.values_list("name", "criterion__name"))
    assert judges == {"bleu": "bleu", "token-f1": "grade", "token-f1-bleu": "bleu"}


def test_a_bad_address_in_the_environment_is_named(kappadesk, answers, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "localhost/v1")
    status, _, err = kappadesk("judge", "trial", "crag", "--model", "m")
    assert status == 2 and "OPENAI_BASE_URL" in err


@pytest.mark.parametrize("reply", [error(404, "The model `typo` does not exist"), Response("<html>Sign in</html>")])
def test_a_mistake_does_not_take_a_working_version_out_of_reports(kappadesk, project, answers, server, reply):
    add_answer(project, "declined", "I don't know.")
    kappadesk(*crag(server))
    server.script = reply
    status, _, err = kappadesk("judge", "trial", "crag", "--model", "typo")
    assert (status, Judge.objects.get().current.number) == (1, 1) and "still use version 1" in err
    server.script = ACCURATE
    assert kappadesk("judge", "trial", "crag", "--model", "typo")[0] == 0
    assert statuses(Judge.objects.get().current) == {"scored": 13} and Judge.objects.get().current.number == 2


def test_a_run_at_its_cap_says_how_to_go_on(kappadesk, answers, server):
    status, _, err = kappadesk(*crag(server, "--prices", 1000, 5000, "--cap", 0.5))
    assert status == 1 and "a higher --cap" in err


def test_ctrl_c_keeps_the_calls_under_way(kappadesk, answers, monkeypatch):
    def reply(request):
        if request is server.requests[0]:
            os.kill(os.getpid(), signal.SIGINT)
        return chat(ACCURATE, delay=0.4)

    monkeypatch.setattr(driver, "SECONDS_TO_FINISH", 0)  # as if the model were slow
    with ModelServer(reply) as server:
        status, _, err = kappadesk(*crag(server, "--concurrency", 1))
    run = Run.objects.get()
    assert (status, run.state, run.done, len(server.requests)) == (130, "paused", 1, 1) and "Ctrl+C again" in err


def test_a_second_ctrl_c_does_not_wait(kappadesk, answers, monkeypatch):
    def reply(request):
        os.kill(os.getpid(), signal.SIGINT)
        wait_until(lambda: signal.getsignal(signal.SIGINT) is signal.default_int_handler)
        os.kill(os.getpid(), signal.SIGINT)
        return chat(ACCURATE, delay=60)

    monkeypatch.setattr(driver, "SECONDS_TO_FINISH", 0)
    with ModelServer(reply) as server:
        assert kappadesk(*crag(server, "--concurrency", 1))[0] == 130
    assert (Run.objects.get().state, statuses(JudgeVersion.objects.get())) == ("paused", {"pending": 12})


def test_one_source_of_embeddings_takes_the_place_of_the_other(kappadesk, project, server, monkeypatch):
    def source(name, *arguments):
        assert kappadesk("judge", "trial", name, *arguments)[0] == 0
        version = Judge.objects.get(name=name).current
        return version.settings["embedding_model"], version.settings["local_model"]

    monkeypatch.setattr(local, "is_installed", lambda: True)
    monkeypatch.setattr(local.LocalEmbedder, "_embed_one", lambda self, text: [1.0])
    add_answers(project, 1)
    save_judge(project, "semantic-similarity")
    assert source("semantic-similarity", "--base-url", server.url, "--model", "e") == ("e", "")
    assert source("semantic-similarity", "--set", "local_model=here") == ("", "here")
    server.script = None
    assert source("answer-relevancy", "--base-url", server.url, "--model", "m")[1] == local.DEFAULT_EMBEDDING_MODEL
    assert source("answer-relevancy", "--set", "embedding_model=e") == ("e", "")
    assert source("answer-relevancy", "--set", "local_model=here") == ("", "here")
