"""An alignment or a sealed test from start to end, as a run that a worker or a command carries out.

The run names its version in its options and not by its key, or a judge that reads that version would wait for it.
"""

import time
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotate.db import background
from judges.models import Judge, JudgeVersion, Run
from judges.runs import control
from judges.runs.driver import drive
from judges.tuning import alignment, sealed
from judges.tuning.workbench import unjudged
from judges.versions import configs, editing, open_half
from judges.versions.endpoints import key_for
from judges.versions.grading import evaluator_of, members_of
from judges.versions.halves import start_tuning
from kappadesk.errors import ConflictError, InputError

USUAL_BUDGET = 1000
MOST_BUDGET = 1_000_000
SILENT_FOR = timedelta(minutes=3)  # then its process is taken to be dead
INTERRUPTED = gettext_noop("It was interrupted. Start it again.")
_FAULT = gettext_noop("Kappadesk met a fault of its own. Its log has the details.")
_WAITING = {"waiting": True}  # in `Run.bookmark` until a worker claims the job


class _StoppedError(Exception):
    pass


def jobs_of(judge: Judge) -> QuerySet[Run]:
    """Newest first."""
    return Run.objects.filter(project=judge.project_id, kind=Run.Kind.TUNE, options__judge=judge.pk).order_by("-pk")


def start_alignment(
    version: JudgeVersion, methods: Iterable[str] = (), budget: int = USUAL_BUDGET, *, here: bool = False
) -> Run:
    """Makes the job, for a worker. With `here`, the caller runs it by `work` instead."""
    if not alignment.LEAST_CALLS <= budget <= MOST_BUDGET:
        limits = {"least": alignment.LEAST_CALLS, "most": f"{MOST_BUDGET:,}"}
        raise InputError(_("A budget is from %(least)s to %(most)s calls.") % limits)
    options = {"methods": alignment.checked_methods(version, methods), "budget": budget}
    return _start(configs.renewed(version), options, budget, here)


def start_test(version: JudgeVersion, against: JudgeVersion | None = None, *, here: bool = False) -> Run:
    baseline = sealed.checked_baseline(version, against)
    if not (answers := sealed.sealed_answers(version)):
        raise ConflictError(_("No labelled answer in the sealed half can test these two yet. Label more answers."))
    version = _able_to_judge(version, answers)
    baseline = sealed.checked_baseline(version, _able_to_judge(baseline, answers))
    return _start(version, {"against": baseline.pk}, calls_to_test(version, baseline), here)


def cancel(run: Run, cause: str = "") -> None:
    _end(run, Run.State.CANCELLED, cause)


def calls_to_test(version: JudgeVersion, baseline: JudgeVersion | None) -> int:
    """Estimates a sealed test's calls. Without a baseline, the other side is a child that is yet to be made."""
    answers = sealed.sealed_answers(version)
    own = _calls(version, len(unjudged(version, answers)))
    return own + (_calls(baseline, len(unjudged(baseline, answers))) if baseline else _calls(version, len(answers)))


def work(run: Run, *, key: str | None = None, watch: Callable[[Run], None] = lambda _run: None) -> None:
    """Carries the job out, or leaves the cause in it. `key` is used in place of that of the version's endpoint."""
    try:
        _Job(run, key, watch).execute()
    except _StoppedError:
        cancel(run, INTERRUPTED)
    except InputError as error:
        cancel(run, str(error))
    except BaseException as error:
        cancel(run, _FAULT if isinstance(error, Exception) else INTERRUPTED)
        raise
    else:
        _end(run, Run.State.FINISHED)
    finally:
        Run.objects.filter(pk=run.pk).update(done=run.done)
    run.refresh_from_db()


def take_up(run_id: int) -> Run | None:
    """Claims a waiting job. Only one process gets it."""
    waiting = Run.objects.filter(pk=run_id, kind=Run.Kind.TUNE, finished=None, bookmark__isnull=False)
    return Run.objects.get(pk=run_id) if waiting.update(bookmark=None, heartbeat=timezone.now()) else None


def version_of(run: Run) -> JudgeVersion:
    """The one that is aligned or tested: the successor of the one asked for, if that was outdated."""
    return JudgeVersion.objects.get(pk=run.options["version"])


def made_by(run: Run) -> JudgeVersion | None:
    return JudgeVersion.objects.filter(pk=run.options.get("made", 0)).select_related("judge").first()


def _start(version: JudgeVersion, options: dict[str, Any], calls: int, here: bool) -> Run:
    judge = version.judge
    with transaction.atomic():
        Judge.objects.select_for_update(no_key=True).get(pk=judge.pk)
        going = jobs_of(judge).filter(finished=None)
        for abandoned in going.filter(heartbeat__lt=timezone.now() - SILENT_FOR):
            cancel(abandoned, INTERRUPTED)
        if going.exists():
            raise ConflictError(_("This judge is being aligned or tested. Wait for that to end, or cancel it."))
        start_tuning(judge)
        options = {"judge": judge.pk, "version": version.pk, **options}
        run = Run.objects.create(
            project=judge.project, kind=Run.Kind.TUNE, options=options, total=calls, bookmark=None if here else _WAITING
        )
        if not here:
            background.enqueue("judges.tuning.tasks.take_up", run.pk)
    return run


def _end(run: Run, state: Run.State, cause: str = "") -> None:
    Run.objects.filter(pk=run.pk, finished=None).update(state=state, cause=cause, finished=timezone.now())


def _calls(version: JudgeVersion, answers: int) -> int:
    kind = evaluator_of(version)
    return answers * (kind.chat_calls + bool(version.settings.get("embedding_model"))) if kind else 0


def _able_to_judge(version: JudgeVersion, answers: list[int]) -> JudgeVersion:
    """An outdated version is tested by its stored verdicts if it has them all, and else through its successor."""
    if not unjudged(version, answers):
        return version
    for member in members_of(version):
        if not _calls(member, 1) and unjudged(member, answers):
            configs.renewed(member)
    return configs.renewed(version)


class _Job:
    def __init__(self, run: Run, key: str | None, watch: Callable[[Run], None]) -> None:
        self.run, self.key, self.watch, self.last_heartbeat = run, key, watch, 0.0
        self.version = version_of(run)

    def execute(self) -> None:
        if "against" in self.run.options:
            self._test(self.version, JudgeVersion.objects.get(pk=self.run.options["against"]))
            return
        methods, self.version = self.run.options["methods"], configs.renewed(self.version)
        made = self._align(methods)
        if made == self.version:
            self._record()
            return
        self._record(made=made.pk)
        baseline = sealed.baseline_for(made) if made.judge != self.version.judge else self.version
        baseline = baseline and _able_to_judge(baseline, sealed.sealed_answers(made))
        needed = calls_to_test(made, baseline)
        if baseline is None or needed > self.run.total - self.run.done:
            self._record(calls_to_test=needed)
        elif sealed.sealed_answers(made):
            outcome = self._test(made, baseline).outcome
            gains_grades = bool(made.fitted) and not self.version.fitted  # and keeps its scores, so it loses nothing
            # It has been tested against its parent, so it may replace no other version.
            current = Judge.objects.get(pk=made.judge_id).current
            replaces = current and self.version in (current, configs.successor(current))
            if replaces and (outcome == sealed.BETTER or (gains_grades and outcome != sealed.WORSE)):
                editing.use_version(made)

    def _align(self, methods: list[str]) -> JudgeVersion:
        version, budget = self.version, self.run.total
        if methods == [alignment.TRAINING]:
            made = alignment.train_again(version)
            self._judge(made, None)
            return made
        if methods == [alignment.THRESHOLDS]:
            return self._fit_thresholds()
        # The sealed test is paid from the budget, unless it would leave too little to search with.
        for_test = calls_to_test(version, None)
        search = budget - for_test if budget - for_test >= max(budget // 3, alignment.LEAST_CALLS) else budget
        assert version.endpoint is not None
        key = key_for(version.endpoint) if self.key is None else self.key
        return alignment.improve_prompt(version, methods, search, key, self._heartbeat)

    def _fit_thresholds(self) -> JudgeVersion:
        version = self.version
        if not (each := _calls(version, 1)):
            self._judge(version, None)
        else:
            items = [item.answer_id for item in open_half.training_examples(version.judge.criterion)]
            self._judge(version, unjudged(version, items)[: self.run.total // each])
            held_back = sealed.sealed_answers(version)
            if each * len(unjudged(version, held_back)) <= self.run.total - self.run.done:
                self._judge(version, held_back)
        made = alignment.fit_thresholds(version)
        if made.judge != version.judge:
            self._judge(made, None)
        return made

    def _test(self, version: JudgeVersion, baseline: JudgeVersion) -> sealed.SealedTest:
        answers = sealed.sealed_answers(version)
        for side in (side for side in (baseline, version) if unjudged(side, answers)):
            for member in members_of(side):
                if not _calls(member, 1):
                    self._judge(member, answers)
            self._judge(side, answers)
        self._heartbeat(self.run.done, now=True)
        test = sealed.take_test(version, baseline)
        self._record(tested=version.pk)
        return test

    def _judge(self, version: JudgeVersion, answers: list[int] | None) -> None:
        """Runs the version on those of the answers that it has not judged, or on all of the project's."""
        waiting = None if answers is None else unjudged(version, answers)
        if evaluator_of(version) is None or waiting == []:
            return
        key = self.key if version.endpoint_id and version.endpoint_id == self.version.endpoint_id else None
        run, before = control.start_run(version, answers=waiting, borrows_key=key is not None), self.run.done
        try:
            drive(run, key=key, watch=lambda now: self._heartbeat(before + _calls(version, now.done)))
        finally:
            cause = run.cause
            control.cancel(run)  # what is left of it, if it or this job has been stopped
        self._heartbeat(before + _calls(version, run.done), now=True)
        if run.state != Run.State.FINISHED:
            raise ConflictError(cause or INTERRUPTED)

    def _heartbeat(self, calls: int, *, now: bool = False) -> None:
        self.run.done = calls
        self.watch(self.run)
        if now or time.monotonic() - self.last_heartbeat > 0.5:
            self.last_heartbeat = time.monotonic()
            alive = Run.objects.filter(pk=self.run.pk, finished=None).update(done=calls, heartbeat=timezone.now())
            if not alive or background.stopping.is_set():
                raise _StoppedError

    def _record(self, **results: int) -> None:
        self.run.options |= results
        self.run.save(update_fields=["options", "done"])
