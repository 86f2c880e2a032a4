"""The drafts that passed the checks, and people's decisions on them."""

from collections import Counter

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from annotate.models import Project, Question
from judges.models import Draft
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.text.storable import storable

Status, Decision = Draft.Status, Draft.Decision
_LONGEST = 20_000  # characters of a question or a reference


def kept_drafts(project: Project) -> QuerySet[Draft]:
    """`joined` says whether one is a question of the project. An undo of its import makes it a draft again."""
    return project.drafts.filter(status=Status.KEPT).annotate(joined=_joined(project)).order_by("pk")


def open_drafts(project: Project) -> QuerySet[Draft]:
    return kept_drafts(project).filter(~_joined(project))


def waiting_drafts(project: Project) -> QuerySet[Draft]:
    return open_drafts(project).filter(decision=Decision.WAITING)


def _joined(project: Project) -> Exists:
    """After an undo, a later import of answers can keep the bare question, without what the draft gave it."""
    return Exists(Question.objects.filter(project=project, digest=OuterRef("digest"), drafted__isnull=False))


def decisions_in(project: Project) -> dict[str, int]:
    """How many of the open drafts have each decision."""
    counted = Counter(open_drafts(project).values_list("decision", flat=True))
    return {decision: counted[decision] for decision in Decision.values}


def export_warning(project: Project) -> str:
    """Empty unless a draft that may yet join the project would be left behind."""
    if not (count := open_drafts(project).exclude(decision=Decision.REJECTED).count()):
        return ""
    message = _(
        "Drafts that have not joined the project are in no export: %(count)s. Add them first, or take a backup."
    )
    return message % {"count": f"{count:,}"}


@transaction.atomic
def decide(
    project: Project,
    draft_id: int,
    *,
    decision: str | None = None,
    question: str | None = None,
    reference: str | None = None,
    revision: int | None = None,
) -> Draft:
    """Changes what is given. `revision` is the one that the person saw, so that nobody's edit is overwritten."""
    draft = kept_drafts(project).select_for_update(no_key=True).filter(pk=draft_id).first()
    if draft is None:
        raise NotFoundError(_("There is no such draft."))
    if vars(draft)["joined"]:
        raise ConflictError(_("This draft has joined the project. Undo its import to change it."))
    stored = draft.question, draft.reference
    texts = _tidied(question, draft.question), _tidied(reference, draft.reference)
    if texts != stored:
        if revision not in (None, draft.revision):
            raise ConflictError(_("Someone else has edited this draft. Copy what you wrote, and reload the page."))
        if not all(0 < len(text) <= _LONGEST for text in texts):
            message = _("A draft needs a question and a reference, each of up to %(most)s characters.")
            raise InputError(message % {"most": f"{_LONGEST:,}"})
        (draft.question, draft.reference), draft.revision = texts, draft.revision + 1
    draft.decision = decision or draft.decision
    draft.save(update_fields=["question", "reference", "revision", "decision"])
    return draft


def _tidied(given: str | None, stored: str) -> str:
    """A browser sends every line end as CRLF, which is no edit."""
    if given is None or given.splitlines() == stored.splitlines():
        return stored
    return storable(given).replace("\r\n", "\n").strip()
