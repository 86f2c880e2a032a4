"""Running a pairwise judge on two systems' differing answers. Each order of a pair is one row of the run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Avg, Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from annotate.models import Answer, Preference, Project, System
from annotate.queues.pairs import differing, on_pair, two_systems
from judges.models import Endpoint, PairJudge, PairVerdict, Run
from judges.runs import control, planning
from judges.runs.jobs import Item, Outcome
from judges.runs.leases import Lease
from judges.versions.pair_judges import TRIAL, runs_of, save_pair_judge
from kappadesk.errors import InputError
from kappadesk.evaluators.base import Case
from kappadesk.evaluators.pairwise import PAIRWISE, choose_between
from kappadesk.rubrics.preferences import turned
from kappadesk.text.storable import storable

SCOPES = ("all", "labelled", TRIAL)
TRIAL_PAIRS = 5
ORDERS = (False, True)
_PAIRS_PER_TRANSACTION = 250


@transaction.atomic
def start_pair_run(
    project: Project,
    a: str,
    b: str,
    endpoint: Endpoint,
    *,
    name: str = PAIRWISE,
    model: str = "",
    prompt: str = "",
    scope: str = "all",
    **limits: Any,
) -> Run:
    """Asks for the verdicts that are missing or failed. `limits` are those of `control.launch`."""
    if scope not in SCOPES:
        raise InputError(_("The scope must be one of: %(scopes)s.") % {"scopes": ", ".join(SCOPES)})
    systems = [system.pk for system in two_systems(project, a, b)]
    project.lock_row()
    judge = save_pair_judge(project, name, model, prompt)
    options = {"pair_judge": judge.pk, "model": judge.model, "systems": systems, "scope": scope}
    same = runs_of(judge) & Run.objects.open().filter(options=options)
    run = same.select_for_update(no_key=True).first() or Run(project=project, kind=Run.Kind.PAIRS, options=options)
    return control.launch(run, endpoint, **limits)


@dataclass(frozen=True)
class Outlook:
    pairs: int
    left: int  # pairs without a verdict
    cost: float | None  # of those, going by the judge's verdicts so far


def outlook(judge: PairJudge, a: System, b: System) -> Outlook:
    scored = PairVerdict.objects.filter(on_pair(OuterRef("pk"), OuterRef("other")), judge=judge, status="scored")
    missing = Exists(PairVerdict.objects.filter(on_pair(OuterRef("pk"), OuterRef("other")), judge=judge, winner=""))
    pairs = differing(a, b)
    left = pairs.filter(~Exists(scored) | missing).count()
    each = judge.verdicts.aggregate(mean=Avg("cost"))["mean"]
    return Outlook(pairs.count(), left, None if each is None else each * left * len(ORDERS))


def systems_of(run: Run) -> list[System]:
    """Fewer than two if one has been deleted."""
    found = System.objects.in_bulk(run.options["systems"])
    return [found[pk] for pk in run.options["systems"] if pk in found]


def _trial_pairs(systems: list[System]) -> list[tuple[int, int]]:
    """The last in the random order. Whoever reads their verdicts may be about to choose on the first."""
    return list(differing(*systems).reverse().values_list("pk", "other")[:TRIAL_PAIRS])


def tried(run: Run) -> QuerySet[PairVerdict]:
    """The verdicts on a trial's pairs, whichever run made them."""
    systems = systems_of(run)
    ids = [pk for pair in _trial_pairs(systems) for pk in pair] if len(systems) == 2 else []
    found = PairVerdict.objects.filter(judge=run.options["pair_judge"], first__in=ids, second__in=ids)
    return found.exclude(status="pending").order_by("first__position", "swapped")


class PairJudging:
    batch_size = 1

    def __init__(self, run: Run, _function: None = None) -> None:
        self.chat_model: str = run.options["model"]
        self.embedding: Mapping[str, Any] = {}

    def plan_some(self, run: Run) -> None:
        systems, scope = systems_of(run), run.options["scope"]
        if len(systems) < 2 or not PairJudge.objects.filter(pk=run.options["pair_judge"]).exists():
            run.bookmark = None
            return
        if scope == TRIAL:
            run.bookmark = None if self._make_pending(run, systems, _trial_pairs(systems)) else run.bookmark
            return
        pairs, cursor = differing(*systems), dict(run.bookmark or control.START)
        if scope == "labelled":
            pairs = pairs.filter(Exists(Preference.objects.filter(on_pair(OuterRef("pk"), OuterRef("other")))))
        ids, last = planning.next_batch(pairs, "position", "id", cursor["after"], _PAIRS_PER_TRANSACTION)
        if self._make_pending(run, systems, list(pairs.filter(pk__in=ids).values_list("pk", "other"))):
            run.bookmark = {"pass": 0, "after": last} if ids else None

    def _make_pending(self, run: Run, systems: list[System], pairs: list[tuple[int, int]]) -> bool:
        own = PairVerdict.objects.filter(judge=run.options["pair_judge"])
        known: dict[tuple[int, int], dict[str, int]] = defaultdict(dict)  # by the answers as they were shown
        stored = own.filter(first__in=[pk for pair in pairs for pk in pair])
        for pk, first, second, swapped, status in stored.values_list("pk", "first", "second", "swapped", "status"):
            known[(second, first) if swapped else (first, second)][status] = pk
        about = {"judge_id": run.options["pair_judge"], "first_system": systems[0], "second_system": systems[1]}
        new, again = [], []
        for first, second in pairs:
            for swapped in ORDERS:
                if not (rows := known[(second, first) if swapped else (first, second)]):
                    new.append(PairVerdict(first_id=first, second_id=second, swapped=swapped, run=run, **about))
                elif "scored" not in rows:
                    again.append(rows.get("pending") or rows["failed"])
        run.total += len(PairVerdict.objects.bulk_create(new))
        return planning.take_over(run, own.filter(pk__in=again), batch=None)

    def must_wait(self) -> bool:
        return False

    def items(self, leases: Sequence[Lease]) -> list[Item]:
        rows = PairVerdict.objects.select_related("judge", "first__question", "second")
        found = rows.defer("first__question__passages").in_bulk([lease.row for lease in leases])
        return [_item(lease, found[lease.row]) for lease in leases if lease.row in found]

    def store(self, outcomes: Sequence[Outcome]) -> int:
        for outcome in outcomes:
            said = {"status": "failed", "winner": "", "reason": storable(outcome.failure)}
            if not outcome.failure:
                winner = turned(outcome.result.value, outcome.item.notes["swapped"])
                said = {"status": "scored", "winner": winner, "reason": storable(outcome.result.reason)}
            row = PairVerdict.objects.filter(pk=outcome.item.lease.row)
            row.update(**said, cost=outcome.cost, lease_holder="", lease_until=None)
        return sum(bool(outcome.failure) for outcome in outcomes)


def _item(lease: Lease, row: PairVerdict) -> Item:
    asked = row.first.question

    def case(answer: Answer) -> Case:
        return Case(asked.text, answer.text, asked.references, answer.contexts, asked.history, asked.meta)

    first, second = (row.second, row.first) if row.swapped else (row.first, row.second)
    work = partial(choose_between, case(first), case(second), row.judge.prompt)
    return Item(lease, work, notes={"swapped": row.swapped}, failed_before=bool(row.reason))
