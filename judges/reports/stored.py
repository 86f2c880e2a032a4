"""Reports are built once for each state of the data, one at a time, and stored.

Pages call `latest_report`, which may give an earlier one and says so. Whatever leaves the site calls `fresh_report`.
"""

import hashlib
import json
import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from django.db import connection
from django.db.models import F
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from annotate.db import background
from annotate.db.project_lock import BusyError, project_lock, require_whole
from annotate.labels.criteria import find_criterion
from annotate.models import Project
from judges.models import StoredReport
from judges.reports.states import current_state, name_state
from kappadesk import resources
from kappadesk.errors import ConflictError, InputError
from kappadesk.pacing import give_way

if TYPE_CHECKING:
    from pydantic import TypeAdapter

    from kappadesk.report.values import Report

logger = logging.getLogger(__name__)
KEPT = 60  # choices in each project
SECONDS_FOR_A_WORKER = 1  # to begin a build, before a process without workers does it itself
SECONDS_WORTH_WAITING = 3  # for a first report; a sixth of it where an earlier one can be shown
_building, _waiting = threading.Lock(), threading.Lock()
_built = threading.Event()  # wakes the request that waits, if the build was in its process


@dataclass(frozen=True)
class Latest:
    report: "Report | None"  # None until the first is built. Others share it, so do not change it
    fresh: bool  # otherwise a new one has been asked for, and the page must include judges/reports/age.html
    read_at: datetime | None  # the moment whose data it describes
    error: str  # why the data as it stands has no report
    stamp: str  # differs between any two builds


def latest_report(
    project: Project,
    criterion: str = "",
    judges: Sequence[str] | None = None,
    *,
    slices: Sequence[str] | None = None,
    target: str = "",
    wait: bool = False,
) -> Latest:
    """The last report built, with `build_report`'s arguments. With `wait`, it allows a quick build a moment to end."""
    row = _row(project, criterion, judges, slices, target)
    if not (fresh := is_fresh(row)):
        ask_for(row)
        if wait:
            _wait_for(row)
        row = _row(project, criterion, judges, slices, target)
        fresh = is_fresh(row)
    report = _report_in(row.pk, row.read_at) if row.read_at and not row.error else None
    return Latest(report, fresh and bool(report or row.error), row.read_at, row.error if fresh else "", _stamp(row))


def fresh_report(
    project: Project,
    criterion: str = "",
    judges: Sequence[str] | None = None,
    *,
    slices: Sequence[str] | None = None,
    target: str = "",
) -> "Report":
    """The report of the data as it stands. If none is stored, the caller waits its turn and builds it."""

    def stored() -> "Report | None":
        return _report_in(row.pk, row.read_at) if is_fresh(row) and not row.error else None

    require_whole(project)
    row = _row(project, criterion, judges, slices, target)
    if report := stored():
        return report
    with background.only_waiting(), _turn():
        row = _row(project, criterion, judges, slices, target)
        return stored() or _build(row)


def is_fresh(row: StoredReport) -> bool:
    today = row.read_at is not None and row.read_at.date() == timezone.now().date()  # a report bears its date
    return today and row.state == current_state(row.project)


def ask_for(row: StoredReport) -> None:
    """Safe to repeat. Repeating is what replaces a build whose process died."""
    if row.asked_at is None:
        StoredReport.objects.filter(pk=row.pk).update(asked_at=timezone.now())
    if connection.in_atomic_block:  # no other thread can see this transaction's data
        build_asked()
    elif background.has_workers.is_set():
        background.spawn(build_asked)
    else:
        if row.asked_at is None:
            background.enqueue("judges.reports.stored.build_asked")
        background.spawn(_stand_in)


def ask_again(project: Project, stamp: str) -> bool:
    """Whether the build that follows this one is still to come."""
    rows = project.stored_reports.filter(program=_program()).defer("content")
    row = next((row for row in rows if _stamp(row) == stamp), None)
    if row is None or is_fresh(row):
        return False
    ask_for(row)
    return True


def _stamp(row: StoredReport) -> str:
    return f"{row.pk}-{row.read_at.timestamp() if row.read_at else 0}"


def build_asked() -> None:
    asked = StoredReport.objects.filter(program=_program(), asked_at__isnull=False).defer("content")
    while asked.exists() and not background.stopping.is_set():
        with _turn():
            if (row := asked.order_by("asked_at").first()) is None:
                return
            try:
                if row.error or not is_fresh(row):
                    _build(row)
            except InputError:
                pass  # it is stored, for the page to show
            except Exception:
                logger.exception("Building a report failed")
            asked.filter(pk=row.pk).update(asked_at=None)


def _stand_in() -> None:
    if not background.stopping.wait(SECONDS_FOR_A_WORKER):
        build_asked()


def _row(
    project: Project, criterion: str, judges: Sequence[str] | None, slices: Sequence[str] | None, target: str
) -> StoredReport:
    from judges.reports.loading import find_judges
    from kappadesk.report.build import find_target

    aim, chosen = find_target(target), find_criterion(project, criterion)
    choice = {
        "criterion": chosen.name,
        "judges": None if judges is None else [judge.name for judge in find_judges(chosen, judges)],
        "slices": slices,
        "target": aim.value,
        "language": translation.get_language(),
    }
    key = hashlib.sha256(json.dumps([choice, _program()]).encode()).hexdigest()
    rows = project.stored_reports.defer("content")
    row, is_new = rows.get_or_create(
        project=project, key=key, defaults={"choice": json.dumps(choice), "program": _program()}
    )
    if is_new:
        oldest = rows.order_by(F("read_at").desc(nulls_first=True), "-pk").values_list("pk", flat=True)[KEPT:]
        rows.filter(pk__in=list(oldest)).delete()
    return row


def _build(row: StoredReport) -> "Report":
    """A removal deletes the row, so what was read before it is never stored after it."""
    from judges.reports.build import build_report

    choice, state = json.loads(row.choice), name_state(row.project)
    read_at, started = timezone.now(), time.monotonic()

    def store(content: str = "", error: str = "") -> None:
        built = {"state": state, "read_at": read_at, "seconds": time.monotonic() - started}
        StoredReport.objects.filter(pk=row.pk).update(content=content, error=error, asked_at=None, **built)
        _built.set()

    with translation.override(choice.pop("language")), background.at_low_priority():
        try:
            report = build_report(Project.objects.get(pk=row.project_id), **choice)  # its settings are read anew
            store(json.dumps(report, default=_fields_of, ensure_ascii=False))
        except ConflictError:  # a removal is under way, and the next visit asks again
            raise
        except InputError as error:
            store(error=str(error))
            raise
        except Exception:
            store(error=_("The report could not be built. The server's log says why."))
            raise
    return report


def _fields_of(value: Any) -> dict[str, Any]:
    """As `dataclasses.asdict` gives them, without its copy of every number."""
    give_way()
    return {each.name: getattr(value, each.name) for each in fields(value)}


@contextmanager
def _turn() -> Iterator[None]:
    """One build at a time, over all processes."""
    with _building, ExitStack() as held:
        while True:
            with suppress(BusyError):
                held.enter_context(project_lock(":reports"))  # no project's slug; each try waits a while
                break
        yield


def _wait_for(row: StoredReport) -> None:
    """Only one request waits at a time, so that the server's other threads stay free."""
    seconds = SECONDS_WORTH_WAITING / (6 if row.read_at and background.has_workers.is_set() else 1)
    if row.seconds > seconds or not _waiting.acquire(blocking=False):
        return
    try:
        deadline = time.monotonic() + seconds
        asked = StoredReport.objects.filter(pk=row.pk).exclude(asked_at=None)
        with background.only_waiting():
            while time.monotonic() < deadline and asked.exists():
                _built.wait(min(0.2, deadline - time.monotonic()))
                _built.clear()
    finally:
        _waiting.release()


@lru_cache(maxsize=16)
def _report_in(pk: int, read_at: datetime) -> "Report | None":
    """None if another build or a removal has just replaced it."""
    content = StoredReport.objects.filter(pk=pk, read_at=read_at).values_list("content", flat=True).first()
    return _reader().validate_json(content) if content else None


@cache
def _reader() -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    from kappadesk.report.values import Report

    return TypeAdapter(Report)


@cache
def _program() -> str:
    """A digest of the code and its translations, which also tells two builds of one version apart."""
    digest = hashlib.sha256()
    for package in ("kappadesk", "annotate", "judges"):
        for path in sorted((resources.PACKAGE.parent / package).rglob("*")):
            if path.suffix in (".py", ".mo"):
                digest.update(path.read_bytes())
    return digest.hexdigest()
