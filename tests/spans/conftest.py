import pytest

from annotate.projects.lifecycle import create_project
from kappadesk.rubrics.presets import MADE_UP
from tests.api.conftest import api, api_of  # noqa: F401
from tests.evaluators.conftest import endpoint, judge, server  # noqa: F401


@pytest.fixture
def project(db):
    return create_project("Trial", seed="fixed", scales=[MADE_UP])
