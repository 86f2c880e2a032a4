"""What drafting has made: its counts, a forecast, and people's decisions."""

from collections import Counter
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet, Sum
from django.utils.translation import gettext as _

from annotate.models import Project, Question
from judges.models import Draft, Run
from judges.runs.forecast import commonest_failures
from judges.versions.endpoints import cost_of
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.text.storable import storable

Status, Decision = Draft.Status, Draft.Decision
_LONGEST = 20_000  # characters of a question or a reference


@dataclass(frozen=True)
class Yield:
    """Of one run."""

    kinds: dict[str, int]  # the kept drafts, by each kind that was asked for
    dropped: list[tuple[str, int]]  # by reason, the commonest first
    failed: list[tuple[str, int]]

    @property
    def kept(self) -> int:
        return sum(self.kinds.values())


@dataclass(frozen=True)
class DraftForecast:
    drafts: int
    input_tokens: int
    output_tokens: int
    cost: float | None  # None without prices


def yield_of(run: Run) -> Yield:
    kept = Counter(run.drafts.filter(status=Status.KEPT).values_list("kind", flat=True))
    dropped = run.drafts.filter(status=Status.DROPPED).values_list("reason").annotate(count=Count("pk"))
    kinds = {kind: kept[kind] for kind in run.options["kinds"]}
    return Yield(kinds, list(dropped.order_by("-count", "reason")), commonest_failures(run.drafts.all(), 5))


def forecast_after(trial: Run) -> DraftForecast | None:
    """For the drafts that it was a trial of, at its tokens for each one kept. So dropped tries are paid for too."""
    kept = trial.drafts.filter(status=Status.KEPT).count()
    left = trial.options["count"] - kept
    used = trial.drafts.aggregate(read=Sum("input_tokens"), written=Sum("output_tokens"))
    if not (trial.options["trial"] and trial.state == Run.State.FINISHED and kept and left and used["read"]):
        return None
    read, written = (round(tokens * left / kept) for tokens in (used["read"], used["written"]))
    return DraftForecast(left, read, written, cost_of(trial.endpoint, read, written))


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
