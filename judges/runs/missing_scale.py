"""Fails the verdicts of a user's own judge that were read on the wrong scale, because it was given none.

One number cannot show this: 1 is the best from 0 to 1, and the worst from 1 to 5. A version's numbers together can.
"""

from django.db.models import QuerySet

from judges.models import JudgeVersion, Run, Verdict
from judges.versions.grading import own_fields
from kappadesk.evaluators.results import OUT_OF_RANGE
from kappadesk.text.language import gettext_noop as _

_FEWEST_OUTSIDE = 3  # fewer may be slips of a judge that does mean 0 to 1
_OTHER_SCALE = _(
    "Its other numbers are not from 0 to 1, so this may not be either. Give the judge's scale, such as 1:5."
)
_ONE_AMONG_SCORES = _("The verdict 1 could be the option “1” or the best score. Give the judge's scale, such as 0:1.")
_ASSUMED = _(
    "No scale was given, so 0 to 1 is assumed, and the judge's 1s count as the best score. "
    "If 1 is its worst, give its scale, such as 1:5. Otherwise give 0:1."
)


def fail_misread(run: Run) -> None:
    """For a run that the caller has locked, and saves. Call it after storing verdicts, and at the run's end."""
    ended = run.state == Run.State.FINISHED
    if not (ended or run.failed >= _FEWEST_OUTSIDE) or run.version is None or not _lacks_scale(run.version):
        return
    numbers, outside = _numbers(run.version), _count_outside(run.version)
    if outside >= _FEWEST_OUTSIDE and not _has_below_one(numbers, outside):
        _fail(run, numbers, _OTHER_SCALE)
    elif ended and run.version.judge.criterion.scale.top_class != "1" and numbers.exists():
        grades = run.version.verdicts.filter(status=Verdict.Status.SCORED).exclude(value="")
        if not grades.exclude(value="1").exists():
            _fail(run, grades.filter(score=None), _ONE_AMONG_SCORES)


def scale_warning(version: JudgeVersion) -> str:
    """Empty unless 1s count as the best score, and too few numbers show whether that is what the judge means."""
    if not _lacks_scale(version) or _has_below_one(_numbers(version), _count_outside(version) + 1):
        return ""
    return _ASSUMED if _numbers(version).filter(score=1).exists() else ""


def _lacks_scale(version: JudgeVersion) -> bool:
    return own_fields(version) is not None and not version.settings.get("scale")


def _numbers(version: JudgeVersion) -> QuerySet[Verdict]:
    return version.verdicts.filter(status=Verdict.Status.SCORED, value="")


def _count_outside(version: JudgeVersion) -> int:
    return version.verdicts.filter(status=Verdict.Status.FAILED, reason__endswith=OUT_OF_RANGE).count()


def _has_below_one(numbers: QuerySet[Verdict], count: int) -> bool:
    """Counts no further than it must, since a run asks often."""
    return numbers.filter(score__lt=1)[:count].count() == count


def _fail(run: Run, verdicts: QuerySet[Verdict], reason: str) -> None:
    run.failed += verdicts.filter(run=run).count()
    verdicts.update(status=Verdict.Status.FAILED, value="", score=None, confidence=None, reason=reason)
