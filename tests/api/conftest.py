import pytest

from annotate.accounts.links import issue_token
from tests.api.caller import Caller


@pytest.fixture
def api_of():
    """api_of(owner).get("answers/"). A path that starts with / is outside the project."""
    return lambda user: Caller(issue_token(user))


@pytest.fixture
def api(api_of, owner):
    return api_of(owner)
