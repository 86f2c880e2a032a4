"""The dry run behind a preview: what importing the whole of an upload would add and replace.

It is kept in the upload's `summary`, with a digest of the choices and the project that it holds for.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Count, Max, QuerySet
from django.utils import translation

from annotate.data.session import CancelledError
from annotate.data.summary import Summary
from annotate.db import background
from annotate.db.project_lock import BusyError
from annotate.models import Batch
from kappadesk.errors import InputError
from kappadesk.formats.advice import about_an_upload
from kappadesk.formats.previews import Preview, Value
from kappadesk.formats.reading import read_files
from kappadesk.site.data import uploads
from kappadesk.site.data.imports import cause_of, import_rows
from kappadesk.site.data.previews import (
    PAGE_ROWS,
    CheckedValue,
    checked_values,
    obstacle,
    preview_upload,
    usable_options,
)

ROWS_AT_ONCE = 200  # so few take less time than a trip to the worker
State = Batch.State


@dataclass
class Outcome:
    summary: Summary | None
    error: str  # why the import would fail
    token: str  # a confirmation carries it, and so holds only for this outcome of these choices

    @property
    def replaced_labels(self) -> dict[str, int]:
        return self.summary.replaced_labels if self.summary else {}


def outcome_of(batch: Batch) -> Outcome | None:
    """None until the dry run of the present choices has ended."""
    kept = batch.summary
    if kept.get("pending", True) or kept["choices"] != _choices(batch):
        return None
    summary = Summary(**kept["summary"]) if kept["summary"] else None
    return Outcome(summary, kept["error"], _digest(kept["choices"], summary and summary.replaced_labels))


def is_pending(batch: Batch) -> bool:
    return batch.state == State.UPLOADED and bool(batch.summary.get("pending"))


def page_preview(batch: Batch) -> tuple[Preview, list[CheckedValue]]:
    """The start of each file, with the label values and options that a worker has found in the rest."""
    seen = preview_upload(batch, PAGE_ROWS)
    if whole := _whole(batch):
        seen.options_that_matter.update(whole["options"])
    return seen, _values(batch, seen)


def _whole(batch: Batch) -> dict[str, Any] | None:
    kept = batch.summary.get("whole")
    return kept if kept and kept["layout"] == _layout(batch) else None


def _values(batch: Batch, seen: Preview) -> list[CheckedValue]:
    whole = _whole(batch)
    return checked_values(batch, seen, [Value(**value) for value in whole["values"]] if whole else None)


def _read_whole(batch: Batch) -> dict[str, Any]:
    seen = preview_upload(batch)
    values, options = list(map(asdict, seen.values)), sorted(seen.options_that_matter)
    return {"layout": _layout(batch), "values": values, "options": options}


def ask(batch: Batch, seen: Preview) -> Outcome | None:
    """The outcome of the present choices. For a large upload it is None until a worker has found it."""
    if outcome := outcome_of(batch):
        return outcome
    asked = {"choices": _choices(batch), "pending": True, "language": translation.get_language()}
    batch.summary = asked | {"whole": batch.summary.get("whole")}
    Batch.objects.filter(pk=batch.pk, state=State.UPLOADED).update(summary=batch.summary)
    if all(file.complete for file in seen.files) and sum(file.rows_read for file in seen.files) <= ROWS_AT_ONCE:
        _run(batch, seen)
    if is_pending(batch):
        background.enqueue("kappadesk.site.data.dry_runs.run_pending", batch.pk)
    return outcome_of(batch)


def pending() -> QuerySet[Batch]:
    return Batch.objects.filter(state=State.UPLOADED, summary__pending=True)


def run_pending(batch_id: int) -> None:
    if batch := pending().filter(pk=batch_id).select_related("project").first():
        with translation.override(batch.summary["language"]):
            _run(batch)


def _run(batch: Batch, seen: Preview | None = None) -> None:
    """Where it has to give way, the dry run stays pending, and the sweep takes it up again."""
    result: dict[str, Any] = {"choices": _choices(batch), "pending": False, "summary": None, "error": ""}
    wanted = pending().filter(pk=batch.pk, summary__choices=batch.summary["choices"])

    def go_on(rows: int = 0, share: float | None = None) -> None:
        others_wait = Batch.objects.filter(project=batch.project, state=State.WAITING).exists()
        if others_wait or background.stopping.is_set() or not wanted.exists():
            raise CancelledError("")

    with suppress(BusyError, CancelledError):
        try:
            go_on()
            seen = seen or preview_upload(batch, PAGE_ROWS)
            if not all(file.complete for file in seen.files) and not _whole(batch):
                batch.summary["whole"] = _read_whole(batch)
            options = uploads.store_options(batch)
            if refusal := obstacle(seen, _values(batch, seen), skip_invalid=options["skip_invalid"]):
                raise InputError(refusal)
            with about_an_upload():
                rows = read_files(uploads.paths_of(batch), usable_options(batch, seen))
                summary = import_rows(
                    batch.project, rows, dry_run=True, gives_way=True, user=batch.user, progress=go_on, **options
                )
            result["summary"] = asdict(summary)
        except (BusyError, CancelledError):
            raise
        except Exception as error:
            result["error"] = cause_of(error)
            if not isinstance(error, InputError):
                wanted.update(summary=batch.summary | result)  # or the sweep would try it for ever
                raise
        batch.summary |= result
        wanted.update(summary=batch.summary)


def _choices(batch: Batch) -> str:
    project = batch.project
    imports = project.batches.filter(state=State.COMPLETE).aggregate(Count("pk"), Max("pk"))
    rubric = list(project.criteria.values_list("pk", "retired", "options"))
    content = project.question_count, project.answer_count, list(project.systems.values_list("name"))
    return _digest(uploads.read_options(batch).to_dict(), uploads.store_options(batch), imports, rubric, content)


def _layout(batch: Batch) -> str:
    """The choices that decide which label values are found."""
    return _digest(uploads.read_options(batch).to_dict() | {"values": None})


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
