import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and other tools' samples, which is kept beside the project."""
    if not (SHARED / "data").is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("the public data in ../shared is absent")
    return SHARED
