from contextlib import ExitStack

import pytest

from kappadesk.llm.client import Client
from tests.model_server import ModelServer

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def connect():
    """Starts a scripted server, and returns it with a client."""
    with ExitStack() as stack:

        def start(script=None, *, key=KEY, timeout=30, capabilities=None, **options):
            server = stack.enter_context(ModelServer(script, **options))
            client = Client(server.url, key, "judge-model", timeout=timeout, capabilities=capabilities)
            return server, stack.enter_context(client)

        yield start
