import pytest

from judges.runs import calls


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(calls, "BACKOFF", (0.01,) * len(calls.BACKOFF))
    monkeypatch.setattr(calls, "RATE_LIMIT_BACKOFF", (0.01,) * len(calls.RATE_LIMIT_BACKOFF))
