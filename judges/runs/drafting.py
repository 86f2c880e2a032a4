"""A run that drafts questions from a project's documents."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotate.models import Project
from judges.models import Draft, Endpoint, Run
from judges.runs import control, leases
from judges.runs.documents import corpus_of, documents_of
from judges.runs.jobs import Item, Outcome, storable_json
from judges.runs.leases import Lease
from kappadesk import identity
from kappadesk.documents.passages import Passage
from kappadesk.drafting.checks import REPEATS, Asked, DroppedError
from kappadesk.drafting.kinds import Kind, find_kinds
from kappadesk.drafting.sources import Source, spread
from kappadesk.drafting.writing import CALLS, Written, write
from kappadesk.errors import ConflictError, InputError
from kappadesk.llm.model import RecordingModel
from kappadesk.text.storable import storable

USUAL_COUNT, MOST_COUNT = 50, 2000
TRIAL_COUNT = len(Kind)
TRIES_PER_DRAFT = 3  # on average; so a model that writes nothing usable is not paid for ever
NOTHING_KEPT = gettext_noop("The run made no draft: every try was dropped or failed.")
Status = Draft.Status


def start_drafting(
    project: Project,
    endpoint: Endpoint | None,
    model: str = "",
    *,
    kinds: Collection[str] = (),
    count: int = USUAL_COUNT,
    trial: bool = False,
    documents: Collection[int] | None = None,
    **limits: Any,
) -> Run:
    """Drafts from these stored documents (ids), or from all. An open run with the same settings is carried on.

    A trial makes a few drafts of the `count`. `limits` are those of `control.launch`.
    """
    options = checked_options(model, kinds, count) | {"trial": trial, "documents": documents and sorted(documents)}
    if not options["model"]:
        endpoint = None
    elif endpoint is None:
        raise InputError(_("Choose the endpoint that serves the model."))
    wanted = min(count, TRIAL_COUNT) if trial else count
    earlier = open_drafting(project)
    sources = [] if earlier and earlier.options == options else _sources(project, options, wanted)
    with transaction.atomic():
        project.lock_row()
        run = open_drafting(project)
        if earlier and not (run or sources):  # it has just ended
            return earlier
        if run and run.options != options:
            if run.state == Run.State.RUNNING and leases.is_alive(run.heartbeat):
                raise ConflictError(_("Questions are being drafted already. Wait for that run, or cancel it."))
            control.cancel(run)
        if run and run.options == options:
            return control.launch(Run.objects.select_for_update(no_key=True).get(pk=run.pk), endpoint, **limits)
        project.drafts.filter(status=Status.SPARE).delete()  # of cancelled runs
        run = Run.objects.create(project=project, kind=Run.Kind.DRAFT, options=options, total=len(sources[:wanted]))
        Draft.objects.bulk_create(_row(run, source, place >= wanted) for place, source in enumerate(sources))
        return control.launch(run, endpoint, **limits)


def checked_options(model: str, kinds: Collection[str], count: int) -> dict[str, Any]:
    chosen, model = find_kinds(kinds), storable(model).strip()
    if not 1 <= count <= MOST_COUNT:
        raise InputError(_("Ask for 1 to %(most)s drafts.") % {"most": f"{MOST_COUNT:,}"})
    if needs_model(chosen) and not model:
        raise InputError(_("Name the model that writes the questions. Only the kind “continue” needs none."))
    return {"model": model if needs_model(chosen) else "", "kinds": list(map(str, chosen)), "count": count}


def needs_model(kinds: Collection[Kind]) -> bool:
    return any(CALLS[kind] for kind in kinds)


def open_drafting(project: Project) -> Run | None:
    return Run.objects.open().filter(project=project, kind=Run.Kind.DRAFT).select_related("endpoint").first()


def _sources(project: Project, options: Mapping[str, Any], wanted: int) -> list[Source]:
    if not (documents := documents_of(project, options["documents"])):
        raise ConflictError(_("The project has no documents yet. Upload some first."))
    kinds = list(map(Kind, options["kinds"]))
    if project.documents.count() == 1:
        kinds = [kind for kind in kinds if kind not in (Kind.MULTI, Kind.SUMMARY)]
    # Another model may do better with a passage, but the same one would write the same again.
    tried = project.drafts.filter(status=Status.KEPT) | project.drafts.filter(
        status=Status.DROPPED, model=options["model"]
    )
    used = set(tried.values_list("kind", "source_digest"))
    if sources := list(islice(spread(documents, kinds, used, project.seed), TRIES_PER_DRAFT * wanted)):
        return sources
    message = _(
        "No passage is left that suits these kinds. A passage gives one draft of each kind; “multi” and “summary” "
        "need two documents, and “continue” and “correct” two sentences of prose."
    )
    raise ConflictError(message)


def _row(run: Run, source: Source, spare: bool) -> Draft:
    about = {"kind": source.kind, "source": asdict(source.passage), "source_digest": source.digest}
    return Draft(project=run.project, run=run, status=Status.SPARE if spare else Status.PENDING, **about)


class Drafting:
    batch_size = 20

    def __init__(self, run: Run, _function: None = None) -> None:
        self.run, self.chat_model = run, run.options["model"]
        self.embedding: Mapping[str, Any] = {}
        self._corpus = corpus_of(run.project)
        self._asked, self._known = Asked(), set[int]()
        for text, references in run.project.questions.values_list("text", "references").iterator():
            self._asked.add(None, text, references[0] if references else "")
        self._note(run.project.drafts.all())

    def plan_some(self, run: Run) -> None:
        run.bookmark = None  # its rows were written when it started

    def must_wait(self) -> bool:
        return False

    def items(self, leases: Sequence[Lease]) -> list[Item]:
        found = Draft.objects.in_bulk([lease.row for lease in leases])
        return [
            Item(lease, partial(self._write, draft), notes={"draft": draft})
            for lease in leases
            if (draft := found.get(lease.row))
        ]

    def _write(self, draft: Draft, model: RecordingModel) -> Written | DroppedError:
        try:
            return write(Kind(draft.kind), Passage(**draft.source), self._corpus, model)
        except DroppedError as dropped:
            return dropped

    def store(self, outcomes: Sequence[Outcome]) -> int:
        drafts = Draft.objects.filter(run=self.run)
        self._note(drafts)  # other processes may work on this run too
        for outcome in outcomes:
            draft = self._ended(outcome)
            draft.save(force_update=True)
            if draft.status != Status.KEPT:
                self._replace(draft)
        if not drafts.filter(status=Status.PENDING).exists():
            drafts.filter(status=Status.SPARE).delete()
            if not drafts.filter(status=Status.KEPT).exists():
                Run.objects.filter(pk=self.run.pk).update(cause=NOTHING_KEPT)
        return sum(bool(outcome.failure) for outcome in outcomes)

    def _note(self, drafts: Any) -> None:
        new = set(drafts.filter(status=Status.KEPT).values_list("pk", flat=True)) - self._known
        for draft in Draft.objects.only("question", "reference", "written").in_bulk(new).values():
            self._asked.add(draft.pk, draft.question, draft.reference)
            if draft.written["question"] != draft.question:
                self._asked.add(draft.pk, draft.written["question"], draft.written["reference"])
        self._known |= new

    def _ended(self, outcome: Outcome) -> Draft:
        draft, written = outcome.item.notes["draft"], outcome.result
        draft.lease_holder, draft.lease_until = "", None
        if usage := outcome.usage:
            draft.model = self.chat_model
            draft.input_tokens, draft.output_tokens = usage["prompt_tokens"], usage["completion_tokens"]
        if outcome.failure:
            draft.status, draft.reason = Status.FAILED, storable(outcome.failure)
        elif isinstance(written, DroppedError):
            draft.status, draft.reason = Status.DROPPED, str(written)
        elif self._asked.is_repeat(draft.pk, written.question, written.reference):
            draft.status, draft.reason = Status.DROPPED, REPEATS
        else:
            draft.status, draft.written = Status.KEPT, storable_json(asdict(written))
            draft.question, draft.reference = draft.written["question"], draft.written["reference"]
            draft.key = f"{draft.kind}-{identity.question_digest('', draft.question)[:10]}"
            draft.digest = identity.question_digest(draft.key)
            self._asked.add(draft.pk, draft.question, draft.reference)
            self._known.add(draft.pk)
        return draft

    def _replace(self, draft: Draft) -> None:
        """With a spare of the same kind, or else of any."""
        spares = Draft.objects.filter(run=self.run, status=Status.SPARE).order_by("pk").values_list("pk", flat=True)
        if spare := spares.filter(kind=draft.kind).first() or spares.first():
            Draft.objects.filter(pk=spare).update(status=Status.PENDING)
            Run.objects.filter(pk=self.run.pk).update(total=F("total") + 1)
