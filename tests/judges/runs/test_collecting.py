import pytest

from annotate.models import Answer, Question, Submission, System
from judges.models import Attempt, Endpoint, Run
from judges.runs.collecting import SystemConfig, contexts_for
from kappadesk import identity
from tests.factories import add_answer, add_answers
from tests.model_server import ModelServer, Response, chat, error


@pytest.fixture
def questions(project):
    add_answers(project, 4, passages=["First passage.", "Second passage.", "Third passage."])


def answer(server, *more, system="new"):
    return "answer", "trial", "--system", system, "--base-url", server.url, "--model", "m", *more


def collected():
    return Submission.objects.filter(system__name="new")


def test_answers_are_kept_with_their_contexts_and_join_the_queue(kappadesk, project, questions):
    with ModelServer("<think>Hm.</think> It is so [1].", delay=0.02) as server:
        status, out, _ = kappadesk(*answer(server, "--passages", 2))
    assert (status, out) == (0, "new has answered 4 of 4 questions; 0 failed.\n")
    assert all("[2] Second" in sent.material and "Third" not in sent.material for sent in server.requests)
    for submission in collected():
        given = submission.answer
        assert (given.text, given.contexts) == (
            "<think>Hm.</think> It is so [1].",
            ["First passage.", "Second passage."],
        )
        assert given.position == identity.position(project.seed, given.question.rank, given.digest)
        assert given.overlap_draw == given.question.answers.earliest("pk").overlap_draw
        assert submission.latency_ms >= 20
    project.refresh_from_db()
    assert (project.answer_count, project.queues.get().wanted, System.objects.get(name="new").model) == (8, 8, "m")


def test_a_rerun_adds_no_second_answer_where_one_was_stored_without_its_reasoning(kappadesk, project):
    add_answer(project, "q1", "Old")
    with ModelServer(["Oslo.", "<think>Bergen?</think>Oslo."]) as server:
        kappadesk(*answer(server))
        add_answer(project, "q2", "Old")
        assert kappadesk(*answer(server))[0] == 0
    assert sorted(collected().values_list("answer__text", flat=True)) == ["<think>Bergen?</think>Oslo.", "Oslo."]
    assert len(server.requests) == 2


def test_a_reply_that_is_cut_off_in_its_reasoning_is_no_answer(kappadesk, questions):
    with ModelServer(chat("<think>It may be", finish_reason="length")) as server:
        status, _, err = kappadesk(*answer(server, "--max-tokens", 4))
    assert status == 1 and "4 failed: The reply was cut off" in err and not collected().exists()


def test_the_system_sees_history_and_time_but_never_the_reference(kappadesk, project):
    history = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    add_answer(project, "q", "Old", history=history, meta={"query_time": "03/05/2024"})
    with ModelServer() as server:
        kappadesk(*answer(server))
    [sent] = server.requests
    assert sent.body["messages"][1:3] == history and "03/05/2024" in sent.material and "Reference" not in sent.prompt


def test_an_answer_that_another_system_gave_is_stored_once(kappadesk, project):
    add_answer(project, "q", "Canberra")
    with ModelServer(" Canberra\n") as server:
        kappadesk(*answer(server))
    assert Answer.objects.get().submissions.count() == 2


def test_an_error_is_kept_apart_but_an_empty_answer_is_an_answer(kappadesk, questions):
    with ModelServer([error(400, "The prompt is too long"), chat(""), "Yes."]) as server:
        status, _, err = kappadesk(*answer(server, "--concurrency", 1))
        assert status == 1 and "1 failed: The prompt is too long" in err
        assert sorted(collected().values_list("answer__text", "wave")) == [("", 0), ("Yes.", 0), ("Yes.", 0)]
        assert kappadesk("answer", "trial", "--system", "new")[0] == 0
    assert len(server.requests) == 5 and not Attempt.objects.exclude(status="answered").exists()
    assert sorted(collected().values_list("wave", flat=True)) == [0, 0, 0, 1]


def test_a_paused_collection_resumes_in_the_same_wave(kappadesk, questions):
    with ModelServer(["Yes.", error(402), "Yes."]) as server:
        assert kappadesk(*answer(server, "--concurrency", 1))[0] == 1
        assert kappadesk(*answer(server))[0] == 0
    assert (Run.objects.get().done, list(collected().values_list("wave", flat=True))) == (4, [0] * 4)


def test_a_mistyped_model_can_be_put_right(kappadesk, questions):
    with ModelServer(lambda sent: "Yes." if sent.body["model"] == "m" else error(404, "No such model")) as server:
        assert kappadesk(*answer(server, "--model", "typo"))[0] == 1
        assert kappadesk(*answer(server))[0] == 0
    assert (collected().count(), System.objects.get(name="new").model) == (4, "m")


def test_one_system_never_mixes_two_ways_of_asking(kappadesk, questions):
    with ModelServer() as server:
        kappadesk(*answer(server))
        for arguments in (answer(server, "--passages", 5), answer(server, system="system-a")):
            status, _, err = kappadesk(*arguments)
            assert status == 2 and "new system name" in err


def test_an_unreachable_endpoint_leaves_nothing_behind(kappadesk, questions):
    with ModelServer() as server:
        pass
    status, _, err = kappadesk(*answer(server))
    assert status == 2 and "Cannot reach" in err
    assert (System.objects.count(), Endpoint.objects.count(), Run.objects.count()) == (1, 0, 0)


def test_a_project_without_questions_says_so(kappadesk, project):
    with ModelServer() as server:
        assert "no questions" in kappadesk(*answer(server))[2] and not Question.objects.exists()


@pytest.mark.parametrize(
    ("budget", "contexts"),
    [(100, ["a" * 40, "好" * 20]), (15, ["a" * 40, "好" * 5]), (10, ["a" * 40]), (5, ["a" * 20])],
)
def test_passages_stop_at_the_budget(budget, contexts):
    assert contexts_for(["a" * 40, "好" * 20, "unwanted"], SystemConfig("m", 2, budget)) == contexts


@pytest.mark.parametrize(
    "reply",
    [
        chat("The capital is", finish_reason="error"),
        chat("The capital is", finish_reason="abort"),
        chat("", finish_reason="insufficient_system_resource"),
        Response({"choices": [{"index": 0, "text": "In another API's form."}]}),
    ],
)
def test_a_reply_that_the_server_broke_off_is_no_answer(kappadesk, project, reply):
    add_answers(project, 1)
    with ModelServer(reply) as server:
        assert kappadesk(*answer(server))[0] == 1
    assert (collected().count(), Attempt.objects.get().status) == (0, "failed")
