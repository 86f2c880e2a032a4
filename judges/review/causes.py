"""Error analysis: the cause that a reviewer gives for a disagreement between a judge and the people."""

from collections import Counter, defaultdict

from django.db import transaction
from django.db.models import Count
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.labels.labelling import flag_reference
from annotate.models import Answer, Project, User
from annotate.queues.annotator import AnnotatorContext
from annotate.web.access import rater_for
from judges.models import Cause, Judge
from kappadesk.errors import InputError, NotFoundError
from kappadesk.text.storable import storable


def mark_cause(user: User, judge: Judge, answer: Answer, kind: str, note: str = "") -> Cause:
    """Saves the cause, replacing an earlier one for this judge and answer. A wrong reference is also flagged."""
    if kind not in Cause.Kind.values:
        raise InputError(_("The cause must be one of: %(kinds)s.") % {"kinds": ", ".join(Cause.Kind.values)})
    if not answer.verdicts.filter(version__judge=judge).exists():
        raise NotFoundError(_("%(judge)s has no verdict on this answer.") % {"judge": judge.name})
    rater = rater_for(judge.project, user)
    found = {"kind": kind, "note": storable(note).strip(), "rater": rater, "time": timezone.now(), "batch": None}
    with transaction.atomic():
        was_blamed = answer.causes.filter(judge=judge, kind=Cause.Kind.REFERENCE_WRONG).exists()
        cause, _created = Cause.objects.update_or_create(judge=judge, answer=answer, defaults=found)
        if kind == Cause.Kind.REFERENCE_WRONG and not was_blamed:
            flag_reference(AnnotatorContext(judge.project, rater), answer.pk, note)
    return cause


def count_causes(project: Project) -> dict[int, Counter[str]]:
    """By judge id, then by kind. A judge without any has an empty counter."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    marked = Cause.objects.filter(judge__project=project).values_list("judge_id", "kind").annotate(count=Count("id"))
    for judge_id, kind, count in marked:
        counts[judge_id][kind] = count
    return counts
