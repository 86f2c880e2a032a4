from concurrent.futures import ThreadPoolExecutor

import pytest

from kappadesk.llm.capabilities import Capabilities
from tests.llm.grading import ACCURATE, grade
from tests.model_server import chat, error


def modes(server):
    return [request.body.get("response_format", {}).get("type", "text") for request in server.requests]


def test_one_request_asks_for_a_strict_schema_and_describes_it_too(connect):
    server, client = connect(ACCURATE)
    assert grade(client).value == "accurate"
    [request] = server.requests
    assert request.body["response_format"]["json_schema"]["strict"] is True
    assert request.schema["required"] == ["reason", "verdict"]
    assert request.schema["additionalProperties"] is False
    assert '"accurate" | "missing" | "incorrect"' in request.prompt
    assert "JSON" in request.prompt
    assert (request.body["model"], request.body["temperature"], request.body["logprobs"]) == ("judge-model", 0, True)


def test_a_schema_falls_back_to_json_mode_and_then_text_once(connect):
    server, client = connect(
        lambda request: (
            error(400, "response_format is unavailable") if "response_format" in request.body else "Accurate"
        )
    )
    assert [grade(client).value, grade(client).value] == ["accurate", "accurate"]
    assert modes(server) == ["json_schema", "json_object", "text", "text"]


@pytest.mark.parametrize(
    ("field", "rejection", "learned"),
    [
        ("temperature", error(400, "Unsupported value: 'temperature' does not support 0"), {"temperature": False}),
        ("temperature", error(400, "Unsupported value", param="temperature"), {"temperature": False}),
        ("logprobs", error(403, "You are not allowed to request logprobs from this model"), {"logprobs": False}),
        ("logprobs", error(500, "logprobs is not supported"), {"logprobs": False}),
        (
            "max_tokens",
            error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
            {"token_limit": "max_completion_tokens"},
        ),
    ],
)
def test_only_the_rejected_parameter_is_given_up(connect, field, rejection, learned):
    server, client = connect(lambda request: rejection if field in request.body else ACCURATE)
    assert [grade(client).value, grade(client).value] == ["accurate", "accurate"]
    assert len(server.requests) == 3
    assert client.capabilities == Capabilities(**learned)


def test_a_reasoning_model_is_adapted_to_by_many_threads_at_once(connect):
    def reasoning_model(request):
        refused = [name for name in ("max_tokens", "temperature", "logprobs") if name in request.body]
        return error(400, f"Unsupported parameter: '{refused[0]}'", param=refused[0]) if refused else ACCURATE

    server, client = connect(reasoning_model)
    with ThreadPoolExecutor(8) as pool:
        assert {verdict.value for verdict in pool.map(grade, [client] * 16)} == {"accurate"}
    assert client.capabilities == Capabilities(temperature=False, token_limit="max_completion_tokens", logprobs=False)
    assert server.requests[-1].body["max_completion_tokens"] == 4096


def test_instructions_join_the_user_message_where_there_is_no_system_role(connect):
    server, client = connect([error(400, "System role not supported"), ACCURATE])
    assert grade(client).value == "accurate"
    [message] = server.requests[-1].body["messages"]
    assert message["role"] == "user"
    assert message["content"].startswith("Grade an answer")
    assert message["content"].endswith("</answer>")


def test_a_server_that_does_not_say_what_it_dislikes_gets_plainer_requests(connect):
    _, client = connect(lambda request: error(400, "Bad request") if request.schema else ACCURATE)
    assert grade(client).value == "accurate"
    assert client.capabilities.mode == "json_object"


def test_guesses_that_did_not_help_are_forgotten(connect):
    _, client = connect(lambda request: error(400, "Bad request") if "Lyon" in request.prompt else "OK")
    verdict = grade(client)
    assert (verdict.status, verdict.reason) == ("failed", "The endpoint rejected the request (HTTP 400: Bad request).")
    assert client.capabilities == Capabilities()


def test_one_rejected_answer_does_not_weaken_a_working_endpoint(connect):
    server, client = connect([ACCURATE, error(400, "Bad request")])
    assert [grade(client).status, grade(client).status] == ["scored", "failed"]
    assert (len(server.requests), client.capabilities) == (2, Capabilities())


def test_stored_capabilities_save_the_rejections(connect):
    stored = Capabilities(mode="text", logprobs=False).to_json() | {"from_a_later_release": 1}
    server, client = connect(ACCURATE, capabilities=Capabilities.from_json(stored))
    grade(client)
    assert set(server.requests[0].body) == {"model", "messages", "temperature", "max_tokens"}


def test_a_cut_off_reply_is_asked_for_again_with_a_larger_budget_that_is_then_kept(connect):
    server, client = connect([chat("<think>Let me", finish_reason="length"), ACCURATE])
    assert [grade(client).value, grade(client).value] == ["accurate", "accurate"]
    assert [request.body["max_tokens"] for request in server.requests] == [1024, 4096, 4096]
