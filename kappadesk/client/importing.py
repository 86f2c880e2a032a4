"""Uploads rows or files, and waits for their import."""

import json
import secrets
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kappadesk.client.connection import Connection, given, pauses
from kappadesk.client.results import ImportResult, parsed
from kappadesk.errors import InputError, ServerError
from kappadesk.formats.containers.file import File
from kappadesk.formats.memory import paths_in, plain_rows

_HINT = "Choices are arguments here: columns={FIELD: HEADER}, values={THEIRS: OURS}, skip_invalid=True."


def import_data(connection: Connection, project: str, data: Any, options: dict[str, Any]) -> ImportResult:
    """All of it is one import, so that it is stored whole or not at all, and repeated rows are counted together."""
    with ExitStack() as stack:
        paths = paths_in(data) or [_written(data, Path(stack.enter_context(TemporaryDirectory())))]
        files = [("files", (file.name, stack.enter_context(file.path.open("rb")))) for file in map(File, paths)]
        # Starting is a request of its own, as two tries of an upload can be under way at once.
        form, once = given(options) | {"start": False}, {"Idempotency-Key": secrets.token_hex(16)}
        number = connection.call("POST", f"{project}imports/", data=form, files=files, headers=once)["id"]
    here = f"{project}imports/{number}/"
    connection.post(f"{here}start/", {}, done=lambda: connection.get(here)["state"] != "uploaded")
    ended = _wait(connection, here)
    if ended["summary"] is None:
        error = InputError(ended["error"])
        error.add_note(_HINT)
        raise error
    return parsed(ImportResult, ended["summary"] | {"id": number})


def _written(data: Any, folder: Path) -> Path:
    path = folder / "data.jsonl"
    with path.open("w", encoding="ascii") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in plain_rows(data))
    if not path.stat().st_size:
        raise InputError("There are no rows to import.")
    return path


def _wait(connection: Connection, here: str) -> dict[str, Any]:
    deadline, waits = time.monotonic() + connection.timeout, pauses()
    while not (found := connection.get(here))["ended"]:
        if found["state"] == "waiting" and time.monotonic() > deadline:
            raise ServerError(
                f"Import {found['id']} has not begun after {connection.timeout:g} seconds: the server has no worker, "
                "or another import comes first. It stays in line, and the Data tab shows it."
            )
        time.sleep(next(waits))
    return found
