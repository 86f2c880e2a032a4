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


def fail_misread(run: Run) -> None:
    """For a run that the caller has locked, and saves."""
    version = run.version
    if version is None or own_fields(version) is None or version.settings.get("scale"):
        return
    if found := _misread(version):
        verdicts, reason = found
        run.failed += verdicts.filter(run=run).count()
        verdicts.update(status=Verdict.Status.FAILED, value="", score=None, confidence=None, reason=reason)


def _misread(version: JudgeVersion) -> tuple[QuerySet[Verdict], str] | None:
    scored = version.verdicts.filter(status=Verdict.Status.SCORED)
    numbers, grades = scored.filter(value=""), scored.exclude(value="")
    if not numbers.exists():
        return None
    outside = version.verdicts.filter(status=Verdict.Status.FAILED, reason__endswith=OUT_OF_RANGE).count()
    if outside >= _FEWEST_OUTSIDE and outside > numbers.filter(score__lt=1).count():
        return numbers, _OTHER_SCALE
    if version.judge.criterion.scale.top_class != "1" and not grades.exclude(value="1").exists():
        return grades.filter(score=None), _ONE_AMONG_SCORES
    return None
