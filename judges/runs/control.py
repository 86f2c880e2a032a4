"""Starting, pausing, resuming and cancelling runs."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotate.db import background
from annotate.queues import planning
from judges.models import Endpoint, Judge, JudgeVersion, Run
from judges.runs.scopes import run_options
from judges.versions import configs, sealed_access
from judges.versions.endpoints import check_number
from judges.versions.grading import check_runnable, members_of
from judges.versions.retrieval import mark_changed_misses
from kappadesk.errors import ConflictError, InputError
from kappadesk.functions.roles import PYTHON

START = {"pass": 0, "after": -1}  # the cursor of a run whose pending rows are yet to be written
_KEY_GONE = gettext_noop("The command that had the key has stopped. Run it again.")
_FUNCTION_GONE = gettext_noop("The command or script that this run belongs to has stopped. Run it again.")


def start_run(
    version: JudgeVersion,
    *,
    answers: Iterable[int] | None = None,
    scope: str = "all",
    repeats: int = 1,
    **limits: Any,
) -> Run:
    """Judges whatever has no verdict yet, or a failed one: the chosen `answers` (ids), or else those of the scope.

    It returns at once, and workers do the rest. `limits` are those of `launch`.
    """
    if not (version.evaluator == PYTHON and limits.get("borrows_key")):
        check_runnable(version)
    return start_selection(version, run_options(version, scope, answers, repeats), **limits)


def start_selection(version: JudgeVersion, options: dict[str, Any], **limits: Any) -> Run:
    """Carries on the open run that has these options, if there is one. An outdated version's successor runs for it."""
    with transaction.atomic():
        if configs.why_outdated(version):
            version = configs.renewed(version)
            options = _for_successor(version, options)
        if options["scope"] in ("all", "labelled"):
            _succeed(version)
        JudgeVersion.objects.select_for_update(no_key=True).get(pk=version.pk)
        earlier = Run.objects.open().filter(version=version).order_by("pk").select_for_update(no_key=True)
        run = next((each for each in earlier if _work_of(each) == options), None)
        if options["scope"] == "all":
            mark_changed_misses(version)
        run = run or Run(project=version.judge.project, version=version, options=options)
        return launch(run, version.endpoint, **limits)


def note_replaced(run: Run, earlier: JudgeVersion | None) -> None:
    """Keeps the number of the version that was in use, to go back to if the run's own gives no verdict."""
    if earlier and earlier != run.version:
        run.options = run.options | {"replaces": earlier.number}
        run.save(update_fields=["options"])


def _work_of(run: Run) -> dict[str, Any]:
    return {name: value for name, value in run.options.items() if name != "replaces"}


def _for_successor(version: JudgeVersion, options: dict[str, Any]) -> dict[str, Any]:
    """It has no failed or stale verdicts to redo. A corrected reference never starts a paid run on every answer."""
    if options["scope"] == "stale" and _is_paid(version):
        return options | {"scope": "chosen"}
    return {"scope": "all", "repeats": 1} if options["scope"] in ("failed", "stale") else options


def _is_paid(version: JudgeVersion) -> bool:
    return version.endpoint_id is not None or any(map(_is_paid, members_of(version)))


def _succeed(version: JudgeVersion) -> None:
    """Puts the version in use if it is the successor of the one in use."""
    current = Judge.objects.get(pk=version.judge_id).current
    if current and configs.successor(current) == version:
        for run in Run.objects.open().filter(version=current):
            cancel(run)
        version.judge.current = version
        version.judge.save(update_fields=["current"])
        sealed_access.count_use(version)


def launch(
    run: Run,
    endpoint: Endpoint | None,
    *,
    concurrency: int | None = None,
    spending_cap: float | None = None,
    borrows_key: bool = False,
) -> Run:
    """Sets a new or locked run going. It keeps its cap unless it is given another.

    With `borrows_key`, the caller holds a key or a function that the run needs, so workers leave the run alone.
    """
    if concurrency is not None:
        check_number("concurrency", concurrency)
    if spending_cap is not None and endpoint:
        _check_cap(endpoint, spending_cap)
        run.spending_cap = spending_cap
    run.endpoint, run.concurrency, run.borrows_key, run.bookmark = endpoint, concurrency, borrows_key, START
    run.state, run.cause, run.heartbeat = Run.State.RUNNING, "", timezone.now()
    run.progressed, run.backoff = run.heartbeat, None
    run.save()
    _enqueue(run)
    return run


def calls_function(run: Run) -> bool:
    """Such a run is worked on only by the process that holds the user's function, or their service's file."""
    if run.kind == Run.Kind.COLLECT:
        return bool(run.options.get("function"))
    return run.version is not None and run.version.evaluator == PYTHON


def why_abandoned(run: Run) -> str:
    """For a run that only its own process can work on, once that has gone."""
    return _FUNCTION_GONE if calls_function(run) or run.options.get("tools") else _KEY_GONE


def pause(run: Run, cause: str = "") -> None:
    """Answers that are under way are finished and kept. `cause` is empty when a person asks for it."""
    if Run.objects.filter(pk=run.pk, state=Run.State.RUNNING).update(state=Run.State.PAUSED, cause=cause):
        recount(run)
    run.refresh_from_db()


def resume(run: Run) -> Run:
    """Returns the run that goes on. For an outdated version it is a new one, with what is left of the cap."""
    run.refresh_from_db()
    if run.state in (Run.State.CANCELLED, Run.State.FINISHED):
        raise ConflictError(_("This run has ended. Start a new one: it skips what is done."))
    if run.version:
        check_runnable(run.version)
        if configs.why_outdated(run.version):
            left = None if run.spending_cap is None else max(run.spending_cap - (run.spent or 0), 0)
            with transaction.atomic():
                started = start_selection(run.version, run.options, concurrency=run.concurrency, spending_cap=left)
                cancel(run)
            return started
    elif calls_function(run):
        raise ConflictError(_(_FUNCTION_GONE))
    elif run.endpoint_id is None and (run.kind != Run.Kind.DRAFT or run.options["model"]):
        raise ConflictError(_("This run's endpoint has been deleted. Cancel it, and start a new one."))
    paused = Run.objects.filter(pk=run.pk, state=Run.State.PAUSED)
    now = timezone.now()
    paused.update(state=Run.State.RUNNING, cause="", borrows_key=False, heartbeat=now, progressed=now, backoff=None)
    run.refresh_from_db()
    _enqueue(run)
    return run


def set_cap(run: Run, spending_cap: float | None) -> None:
    if spending_cap is not None:
        _check_cap(run.endpoint, spending_cap)
    run.spending_cap = spending_cap
    run.save(update_fields=["spending_cap"])


def cancel(run: Run) -> None:
    run.cancel()
    recount(run)


def recount(run: Run) -> None:
    """Brings the queues up to date with the answers that a run collected, once it has stopped."""
    if run.kind == Run.Kind.COLLECT:
        planning.recount(run.project)


def _check_cap(endpoint: Endpoint | None, spending_cap: float) -> None:
    check_number("spending_cap", spending_cap)
    if not (endpoint and endpoint.has_prices):
        raise InputError(_("A spending cap needs the endpoint's prices."))


def _enqueue(run: Run) -> None:
    background.enqueue("judges.runs.tasks.join", run.pk)
