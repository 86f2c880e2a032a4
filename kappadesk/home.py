"""The folder where one installation keeps its state."""

import os
import secrets
import tempfile
from pathlib import Path

from platformdirs import user_data_path

from kappadesk.errors import InputError


def prepare_home() -> Path:
    home = Path(os.environ.get("KAPPADESK_HOME") or user_data_path("kappadesk")).expanduser().absolute()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use {home} as KAPPADESK_HOME: {error.strerror}.") from error
    return home


def private_file(path: Path) -> Path:
    """Creates the file for its owner alone. SQLite gives its journals the same mode."""
    if not path.exists():
        try:
            path.touch(mode=0o600)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return path


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    if not path.exists():
        try:
            # Written aside and then linked, so that processes starting together agree on one whole key.
            with tempfile.NamedTemporaryFile("w", dir=home) as draft:
                draft.write(secrets.token_urlsafe(50))
                draft.flush()
                os.link(draft.name, path)
        except FileExistsError:
            pass
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return path.read_text().strip()
