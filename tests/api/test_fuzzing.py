"""Schemathesis against the real application. KAPPADESK_FUZZ_EXAMPLES and KAPPADESK_FUZZ_SEED make a longer run."""

import os
from collections import Counter

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from annotate.accounts.links import issue_token
from tests.api.world import furnish
from tests.model_server import ModelServer

EXAMPLES = int(os.environ.get("KAPPADESK_FUZZ_EXAMPLES", "2"))
SEED = int(os.environ.get("KAPPADESK_FUZZ_SEED", "1"))
AWKWARD = [2**63, -(10**400), 1e308, "nan", "\x00", "\ud800", "x" * 5000, "", None, True, [], {}, [[]]]


@pytest.fixture
def application(db):
    """Like Django's test client, it must keep the test's connection open."""
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def test_no_request_is_a_server_error(application, project, administrator):
    """It also holds each reply against the schema."""
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", application)
    headers, statuses = {"Authorization": f"Token {issue_token(administrator)}"}, Counter()
    with ModelServer() as server:
        places = furnish(project, administrator, server.url)
        real = {"answer": places["answer_id"], "answers": [places["answer_id"]], "judge": "crag", "value": "perfect"}
        real |= {"criterion": "grade", "system": "secret-system", "endpoint": "local", "version": 1, "part": ""}

        def fuzz(operation, mode):
            @seed(SEED)
            @settings(max_examples=EXAMPLES, phases=[Phase.generate])
            @given(operation.as_strategy(generation_mode=mode), st.randoms(use_true_random=False))
            def attempt(case, random):
                case.path_parameters = {name: places[name] for name in case.path_parameters or {}}
                for sent in (case.query, case.body):
                    for name in sent if isinstance(sent, dict) else ():
                        if name in real and random.random() < 0.8:
                            sent[name] = real[name]
                        if sent is case.body and case.media_type == "application/json" and random.random() > 0.9:
                            sent[name] = random.choice(AWKWARD)
                if isinstance(case.body, dict) and "base_url" in case.body:
                    case.body["base_url"] = server.url  # the product is never given another address
                with transaction.atomic():
                    reply = case.call(headers=headers)
                    transaction.set_rollback(True)
                statuses[reply.status_code // 100] += 1
                case.validate_response(reply, checks=[not_a_server_error, response_schema_conformance])

            attempt()

        for result in schema.get_all_operations():
            operation = result.ok()
            takes_input = bool(list(operation.query) or list(operation.body))
            for mode in GenerationMode if takes_input else [GenerationMode.POSITIVE]:
                fuzz(operation, mode)
    assert statuses[2] > statuses.total() / 4, "most requests were refused before they reached the code"
