"""What one import knows from start to end: its batch, and the project's criteria, raters and systems."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.data.amendments import Change, Kind, stage
from annotate.data.batches import MADE_PROJECT
from annotate.data.provenance import Recorder
from annotate.data.question_matching import QuestionMatcher
from annotate.data.summary import RowError, StoreOptions, Summary
from annotate.data.tags import ImportedTags
from annotate.data.writing import Pace
from annotate.models import Batch, Criterion, Provenance, Rater, Submission, System
from kappadesk.errors import ConflictError
from kappadesk.formats import merging
from kappadesk.formats.advice import advice
from kappadesk.formats.merging import DEFAULT_SYSTEM as DEFAULT_SYSTEM
from kappadesk.formats.notices import Notices

LONGEST_NAME = 200


@dataclass(slots=True)
class KnownSystem:
    id: int
    name: str
    model: str
    new: bool
    date: "date | None" = None
    retired: bool = False
    wave: int | None = None  # of the answers that this import adds; looked up at the first
    named_with: set[str] = field(default_factory=set)  # the models that this import's rows give it


class IdSet:
    """A set of ids as bits, since there may be millions."""

    def __init__(self) -> None:
        self._blocks: dict[int, int] = defaultdict(int)

    def __contains__(self, pk: int) -> bool:
        return bool(self._blocks[pk >> 10] >> (pk & 1023) & 1)

    def add(self, pk: int) -> None:
        self._blocks[pk >> 10] |= 1 << (pk & 1023)


class CancelledError(ConflictError):
    """Someone has stopped the import."""


class Session:
    def __init__(self, batch: Batch, options: StoreOptions) -> None:
        self.batch, self.project, self.options = batch, batch.project, options
        self.seed = self.project.seed
        self.summary = Summary(self.project.slug, bool(batch.options.get(MADE_PROJECT)), options.dry_run)
        self.pace, self.notices = Pace(), Notices()
        self.warn = self.notices.warn
        self._counted: dict[str, IdSet] = defaultdict(IdSet)
        self.resources = ExitStack()  # temporary files, which are closed when the last row is stored
        self.changes: list[Change] = []  # to stored rows; the next transaction stages them
        self.provenance = Recorder(self.project.pk, batch.pk)  # the next transaction stores it
        self.on_completion: list[Callable[[], object]] = []  # run in the transaction that shows the rows
        self.tags = ImportedTags(batch, self.provenance)
        self.on_completion.append(self.tags.complete)
        self.criteria = {criterion.name.casefold(): criterion for criterion in self.project.criteria.all()}
        self.raters = dict(self.project.raters.values_list("name", "pk"))
        self.systems = {
            system.name: KnownSystem(system.pk, system.name, system.model, False, system.date, system.retired)
            for system in self.project.systems.all()
        }
        self.guidelines_versions: set[int] = set()  # those that mean the same in the files as in the project
        self._dated: set[int] = set()
        self.matcher = QuestionMatcher(self.project, self.warn)
        self.met_unnamed_system = self.met_labels = False
        self.default_gave_answers = False  # rather than only quoting stored ones, to label them

    @contextmanager
    def transaction(self, **progress: object) -> Iterator[None]:
        """One short write, which also saves `progress` in the batch. A cancelled import stops here."""
        running = Batch.objects.filter(pk=self.batch.pk, state=Batch.State.RUNNING)
        with self.pace.transaction():
            if not running.update(heartbeat=timezone.now(), **progress):
                raise CancelledError(_("The import was cancelled. Nothing was stored."))
            yield
            stage(self.batch, self.changes)
            self.changes.clear()
            self.provenance.write()

    def count_present(self, kind: str, pk: int) -> None:
        """Counts a row from before this import, once however often the files repeat it."""
        if pk not in (counted := self._counted[kind]):
            counted.add(pk)
            self.summary.present[kind] += 1

    def criterion(self, name: str) -> Criterion:
        if not name:
            return min(self.criteria.values(), key=lambda criterion: criterion.retired)
        if found := self.criteria.get(name.casefold()):
            return found
        raise merging.no_such_criterion(name, map(str, self.criteria.values()))

    def value(self, criterion: Criterion, text: str, *, merged: bool = False) -> str:
        return merging.checked_value(criterion.scale, text, merged=merged)

    def rater_id(self, name: str, **fields: Any) -> int:
        if name not in self.raters:
            check_names(name)
            self._warn_of_similar_name(name, self.raters)
            defaults = {"batch": self.batch, **fields}
            rater, _made = Rater.including_hidden.get_or_create(project=self.project, name=name, defaults=defaults)
            self.raters[name] = rater.pk
        self.provenance.uses(Rater, self.raters[name])
        return self.raters[name]

    def system(self, name: str, model: str = "", date: date | None = None, **state: Any) -> KnownSystem:
        """`state` is what an export says of its retirement, which only a new system takes on."""
        known = self.systems.get(name)
        if known is None:
            check_names(name)
            self._warn_of_similar_name(name, self.systems)
            defaults = {"batch": self.batch, "model": model, **state}
            system, made = System.including_hidden.get_or_create(project=self.project, name=name, defaults=defaults)
            known = self.systems[name] = KnownSystem(system.pk, name, system.model, new=made)
        if model not in known.named_with:
            known.named_with.add(model)
            self.provenance.note(Provenance.Kind.GIVEN, System, known.id, {"model": model})
        if model and not known.model:
            known.model = model
            self.changes.append(Change(Kind.FILL, System, known.id, {"model": model}))
        elif model and model != known.model:
            message = _("the system “%(system)s” already has the model “%(model)s”, which was kept")
            self.warn(self.project.slug, message % {"system": name, "model": known.model[:80]})
        if day := date or self.options.date:
            self._date(known, day)
        return known

    def _date(self, system: KnownSystem, day: date) -> None:
        if system.id in self._dated:
            return
        self._dated.add(system.id)
        self.provenance.note(Provenance.Kind.GIVEN, System, system.id, {"date": day.isoformat()})
        if system.date is None:
            self.changes.append(Change(Kind.FILL, System, system.id, {"date": day.isoformat()}))
            self.summary.updated += not system.new
        elif system.date != day:
            message = advice(
                command=_("the system “%(system)s” keeps its date, %(date)s; `kappadesk system --date` changes it"),
                upload=_("the system “%(system)s” keeps its date, %(date)s; change it under “Manage the systems”"),
            )
            self.warn(self.project.slug, message % {"system": system.name, "date": system.date.isoformat()})

    def _warn_of_similar_name(self, name: str, names: Iterable[str]) -> None:
        folded = name.casefold()
        if other := next((other for other in names if other.casefold() == folded), None):
            message = _("“%(name)s” and “%(other)s” differ only in case, and count as two names")
            self.warn(self.project.slug, message % {"name": name, "other": other})

    def wave(self, system: KnownSystem) -> int:
        if system.wave is None:
            if system.retired:
                message = _("the system “%(system)s” is retired, so its new answers are neither labelled nor judged")
                self.warn(self.project.slug, message % {"system": system.name})
            last = Submission.objects.filter(system_id=system.id).aggregate(last=Max("wave"))["last"]
            system.wave = 0 if last is None else last + 1
        return system.wave


def check_names(*names: str) -> None:
    for name in names:
        if len(name) > LONGEST_NAME:
            message = _("the name “%(name)s…” is longer than %(most)s characters. Is it in the right column?")
            raise RowError(message % {"name": name[:40], "most": LONGEST_NAME})
