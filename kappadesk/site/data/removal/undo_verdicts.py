"""Takes a judge's imported verdicts again without the undone import's, by the rules of `versioning`."""

import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.db import transaction

from annotate.data.provenance import Kind
from annotate.labels.references import edits_of
from annotate.models import Answer
from judges.models import Judge, JudgeVersion, Verdict
from judges.models.judges import RECORDED, kept_before_review
from kappadesk.formats import cells
from kappadesk.site.data.removal.history import History
from kappadesk.site.data.removal.plan import Plan, Values, rows_among
from kappadesk.site.data.versioning import (
    COLUMNS,
    NEW_VERSION,
    REPLACED,
    agrees,
    earlier_outcomes,
    holds,
    renews,
)

Key = tuple[int, int]  # an answer, and which repeat
_SAID = COLUMNS.split()[4:]
_OUT_OF_THE_WAY = 2**30  # added to version numbers while they change places
STALE = Verdict.Status.STALE.value


@dataclass(slots=True)
class _Said:
    """One verdict: a stored row, with `values` written over it, or `values` alone."""

    status: str
    value: str
    score: float | None
    detail: dict[str, Any]
    batch: int | None
    time: datetime | None = None  # when an import last gave it
    pk: int = 0
    values: Values = field(default_factory=dict)
    earlier: "_Said | None" = None  # what it renewed


def undo(history: History) -> None:
    plan = history.plan
    offers: dict[int, dict[int, list[Any]]] = defaultdict(lambda: defaultdict(list))  # by judge and batch
    for batch, answer, (judge_id, *entry) in history.entries(Kind.VERDICTS, Answer):
        if not plan.goes(Answer, answer):
            offers[judge_id][batch].append((answer, *entry))
    own = Verdict.objects.filter(batch=history.undone).values("version")
    touched = {*JudgeVersion.objects.filter(pk__in=own).values_list("judge", flat=True)}
    touched |= {*JudgeVersion.objects.filter(batch=history.undone).values_list("judge", flat=True)}
    touched |= {judge_id for judge_id, by_batch in offers.items() if history.undone in by_batch}
    judges = list(plan.project.judges.all())
    for judge in judges:
        if judge.pk in touched:
            _Replay(history, judge, offers[judge.pk]).run()
    _remove_readers(plan)
    for judge in judges:
        _choose_current(history, judge)


class _Replay:
    def __init__(self, history: History, judge: Judge, offers: dict[int, list[Any]]) -> None:
        self.history, self.plan, self.judge, self.offers = history, history.plan, judge, offers
        self.versions = {version.pk: version for version in judge.versions.all()}
        self.latest = next(reversed(self.versions))
        self.named = history.records(Kind.GIVEN, JudgeVersion, self.versions)  # by a header, or by their numbers
        self.held: dict[int, dict[Key, _Said]] = {}  # by version, in the order that they came to be
        self.makers: dict[int, int | None] = {}  # the batch that made each of those
        self.current = 0
        self.stored: dict[tuple[int, Key], int] = {}
        self.places: dict[int, tuple[int, str, int | None]] = {}  # each stored row's version, status and batch
        self.rows: dict[int | None, list[tuple[int, Key, _Said]]] = defaultdict(list)  # by batch
        self.edits: dict[int, list[datetime]] = defaultdict(list)  # of references, by answer
        self.before = history.before(Verdict)

    def run(self) -> None:
        history = self.history
        later = Verdict.objects.filter(version__in=list(self.versions), batch__in=history.later)
        if not (self.offers.keys() & {history.undone, *history.later} or later.exists()):
            self.plan.remove(Verdict, self._own_verdicts())
            self._pass_on_versions()
            return
        self._load()
        free = self._may_be_renumbered()
        asked = history.records(Kind.GIVEN, Judge, {self.judge.pk})[self.judge.pk]
        self._keep_in_place(None)
        for batch in history.batches:
            if free and batch in history.later:
                self._take_again(batch, (batch, {NEW_VERSION: True}) in asked)
            elif batch != history.undone:
                self._keep_in_place(batch)
        self._write_verdicts()
        self._write_before_review()
        if free:
            self._write_versions()
        self._pass_on_versions()

    def _own_verdicts(self) -> list[int]:
        own = Verdict.objects.filter(version__in=list(self.versions), batch=self.history.undone, run=None)
        return list(own.values_list("pk", flat=True))

    def _may_be_renumbered(self) -> bool:
        """Only if nothing but plain imports made the versions from the undone one on, and nothing names a number."""
        history, since = self.history, {self.history.undone, *self.history.later}
        panels = JudgeVersion.objects.filter(judge__project=self.plan.project)
        return (
            all(version.evaluator == RECORDED and version.batch_id for version in self.versions.values())
            and not any(batch in history.later for records in self.named.values() for batch, _values in records)
            and all(history.batches[batch].has_provenance for batch in since & self.rows.keys() - {history.undone})
            and not any(name == self.judge.name for panel in panels for name, _number in _members(panel))
        )

    def _load(self) -> None:
        history, plan = self.history, self.plan
        for answer, time in edits_of(plan.project).filter(batch=None).values_list("question__answers", "time"):
            self.edits[answer].append(time)
        columns = ("pk", "batch", "version", "answer", "repeat", "status", "value", "score", f"detail__{REPLACED}")
        stored = Verdict.objects.filter(version__in=list(self.versions)).order_by("pk")
        for pk, *row, replaced, spans in stored.values_list(*columns, "detail__spans").iterator(5000):
            batch, version, answer, repeat, status, value, score = row
            if plan.goes(Verdict, pk):
                continue
            planned = plan.changes[Verdict].get(pk, {})
            batch, status = planned.get("batch_id", batch), planned.get("status", status)
            self.stored[version, (answer, repeat)], self.places[pk] = pk, (version, status, batch)
            detail = {REPLACED: replaced, "spans": spans}
            said = _Said(status, value, score, detail, batch, batch and history.time(batch), pk)
            if first := next((values for values in self.before.get(pk, ()) if "reason" in values), None):
                said = replace(said, **{name: first[name] for name in ("status", "value", "score", "detail")})
                said.values = first
            if said.status == STALE and self._is_outdated(version, answer, said.time):  # but not yet, back then
                said.status = "scored" if said.value or said.score is not None else "not_applicable"
            self.rows[batch].append((version, (answer, repeat), said))

    def _is_outdated(self, version: int, answer: int, since: datetime | None, until: datetime | None = None) -> bool:
        """Whether someone corrected the references between these times."""
        times = self.edits.get(answer, ()) if since and self.versions[version].evaluator == RECORDED else ()
        return any(since and since < time and (until is None or time < until) for time in times)

    def _offered(self, batch: int) -> list[tuple[int, Key, _Said]]:
        found = []
        for answer, version, repeat, *said in self.offers.get(batch, ()):
            values = dict(zip(_SAID, said, strict=True))
            values |= {name: json.loads(values[name] or "null") for name in ("detail", "before_review")}
            outcome = (values["status"], values["value"], values["score"], values["detail"])
            found.append((version, (answer, repeat), _Said(*outcome, batch, self.history.time(batch), 0, values)))
        return found

    def _at(self, version: int, key: Key, time: datetime | None) -> _Said | None:
        said = self.held[version].get(key)
        if said and said.status in Verdict.ATTEMPTED and self._is_outdated(version, key[0], said.time, time):
            return replace(said, status=STALE)
        return said

    def _merge(self, version: int, key: Key, said: _Said) -> None:
        if (known := self._at(version, key, said.time)) is None:
            self.held[version][key] = said
        elif renews(said, known) and (self.versions[version].evaluator == RECORDED or known.status == "failed"):
            detail = said.detail | ({REPLACED: earlier_outcomes(known)} if known.status == STALE else {})
            values = {name: value for name, value in said.values.items() if name != "before_review"}
            renewed = known.values | values | {"detail": detail}
            said = replace(said, earlier=self.held[version][key])
            self.held[version][key] = replace(said, detail=detail, batch=known.batch, pk=known.pk, values=renewed)

    def _keep_in_place(self, batch: int | None) -> None:
        """Its rows stay in their versions. What it repeated fills the gaps that the undone import leaves."""
        made = [pk for pk, version in self.versions.items() if version.batch_id == batch]
        for pk in made:
            self.held.setdefault(pk, {})
            self.makers[pk], self.current = batch, pk
        for version, key, said in self.rows.get(batch, ()):
            self.held.setdefault(version, {})[key] = said
        superseded = {self.versions[pk].parent_id for pk in made}
        for version, key, said in self._offered(batch) if batch else ():
            version = version if version in self.versions else self.current
            row = self.stored.get((version, key))
            named = any(by == batch for by, _values in self.named.get(version, ()))
            went_there = version not in superseded or (named and all(pk in self.named for pk in made))
            if went_there and row and (self.places[row][2] == self.history.undone or row in self.before):
                self.held.setdefault(version, {})
                self._merge(version, key, said)

    def _take_again(self, batch: int, new_version: bool) -> None:
        """As `VersionUpdate.finish` decides."""
        given: dict[Key, _Said] = {}
        for _version, key, said in self._offered(batch):
            if key not in given or (given[key].status, said.status) == ("failed", "scored"):
                given[key] = said
        for _version, key, said in self.rows.get(batch, ()):
            said.values = given[key].values if key in given and said.values else said.values
            given[key] = replace(given[key], pk=said.pk) if key in given else said
        if not given:
            return
        time, current = self.history.time(batch), self.current
        pairs = [(said, self._at(current, key, time)) for key, said in given.items()] if current else []
        is_new = any(known is None for _said, known in pairs)
        changed = any(known and not agrees(said, known) for said, known in pairs)
        if new_version and (is_new or any(known and renews(said, known) for said, known in pairs)):
            changed = True
        elif (changed or is_new) and not new_version:
            others = [version for version in self.held if version != current]
            if any(all(holds(self._at(each, key, time), said) for key, said in given.items()) for each in others):
                return
        if changed or not current:
            self._begin_version(batch)
        for key, said in given.items():
            self._merge(self.current, key, said)

    def _begin_version(self, batch: int) -> None:
        """In the batch's own row if it has one, or else in one that is no longer needed, or a new one."""
        place = self.history.place
        unused = [each for pk, each in self.versions.items() if pk not in self.held]
        if usable := [each for each in unused if place[each.batch_id or 0] <= place[batch]]:
            self.current = max(usable, key=lambda each: place[each.batch_id or 0]).pk
        else:
            values = {"judge_id": self.judge.pk, "batch_id": batch, "evaluator": RECORDED}
            values["number"] = _OUT_OF_THE_WAY - len(self.versions)
            with transaction.atomic():  # only to draw an id, which is never given out twice
                version = JudgeVersion.objects.create(**values)
                JudgeVersion.objects.filter(pk=version.pk).delete()
            self.plan.added[JudgeVersion].append(values | {"id": version.pk, "created": self.history.time(batch)})
            self.current, self.versions[version.pk] = version.pk, version
        self.held[self.current], self.makers[self.current] = {}, batch

    def _write_verdicts(self) -> None:
        plan = self.plan
        wanted = [(version, key, self._at(version, key, None)) for version, own in self.held.items() for key in own]
        moved = {said.pk for version, _key, said in wanted if said and said.pk and self.places[said.pk][0] != version}
        whole = {row.pop("id"): row for rows in rows_among(Verdict, moved) for row in rows.values()}
        kept = set()
        for version, key, said in wanted:
            assert said is not None
            values = whole.get(said.pk, {}) | said.values
            if pk := self.stored.get((version, key)):
                kept.add(pk)
                if said.status == STALE and pk != said.pk:
                    values.pop("before_review", None)  # the stored one's is what the correction kept
                if values or (said.status, said.batch) != self.places[pk][1:]:
                    plan.change(
                        Verdict, pk, **values | {"status": said.status, "batch_id": said.batch, "version_id": version}
                    )
            else:
                owners = {"batch_id": said.batch, "version_id": version, "answer_id": key[0], "repeat": key[1]}
                plan.added[Verdict].append(values | owners | {"status": said.status})
        for pk in self.places.keys() - kept:
            if self.places[pk][2] == self.history.undone:
                plan.doomed[Verdict][pk] = self.history.undone
            else:
                plan.replaced[Verdict].add(pk)

    def _write_before_review(self) -> None:
        """A correction keeps the verdict of that moment for the blind figures, and it may be the undone import's."""
        for version, key, undone in self._offered(self.history.undone) if self.edits else ():
            since = [time for time in self.edits.get(key[0], ()) if time > self.history.time(self.history.undone)]
            pk, said = self.stored.get((version, key)), self.held.get(version, {}).get(key)
            if not since or pk not in self.before:  # no import has renewed it
                continue
            while said and said.time and said.time > min(since):
                said = said.earlier
            kept = Verdict.objects.values_list("before_review", flat=True).get(pk=pk)
            if said and said.values and kept == _for_review(undone) != _for_review(said):
                was_stale = self._is_outdated(version, key[0], said.time, min(since))
                self.plan.change(Verdict, pk, before_review=None if was_stale else _for_review(said))

    def _write_versions(self) -> None:
        plan, history, number, parent = self.plan, self.history, 0, None
        renumbered = {}
        for pk, batch in self.makers.items():
            version, number = self.versions[pk], number + 1
            if batch in history.later:
                plan.change(JudgeVersion, pk, batch_id=batch, parent_id=parent)
                if batch != version.batch_id:
                    plan.change(JudgeVersion, pk, created=history.time(batch))
                renumbered[pk] = number
            else:
                number = version.number
            parent = pk
        for offset in (_OUT_OF_THE_WAY, 0):
            plan.last_changes += [(JudgeVersion, pk, {"number": new + offset}) for pk, new in renumbered.items()]
        unused = [pk for pk, version in self.versions.items() if pk not in self.makers]
        plan.replaced[JudgeVersion].update(pk for pk in unused if self.versions[pk].batch_id != history.undone)
        if self.current and self.judge.current_id == self.latest:  # or a person chose the version in use
            plan.change(Judge, self.judge.pk, current_id=self.current)

    def _pass_on_versions(self) -> None:
        """One of the undone import's stays if a later one named it, or it keeps any verdict."""
        for pk in self.history.own(JudgeVersion) & self.versions.keys():
            users = {row["batch_id"] for row in self.plan.afterwards(Verdict, "version_id", [pk], "batch_id")}
            users |= {batch for batch, _values in self.named.get(pk, ())} - {self.history.undone}
            if users:
                self.plan.change(JudgeVersion, pk, batch_id=self.history.first(filter(None, users)))
            else:
                self.plan.remove(JudgeVersion, [pk])


def _for_review(said: _Said) -> Values:
    return kept_before_review(said.values, cells.mapping(said.values["detail"]).get("spans"))


def _members(version: JudgeVersion) -> list[tuple[Any, Any]]:
    listed = version.settings.get("members")
    return [(each.get("judge"), each.get("version")) for each in listed if isinstance(each, dict)] if listed else []


def _remove_readers(plan: Plan) -> None:
    """A panel of a version that goes, or thresholds fitted to its scores, would keep its verdicts in the report."""
    versions = list(JudgeVersion.objects.filter(judge__project=plan.project).select_related("judge").order_by("pk"))
    gone: set[tuple[str, int]] = set()
    for version in versions:
        derived = version.evaluator == RECORDED and version.batch_id is None and version.parent_id
        if gone.intersection(_members(version)) or (derived and plan.goes(JudgeVersion, version.parent_id or 0)):
            plan.remove(JudgeVersion, [version.pk])
        if plan.goes(JudgeVersion, version.pk):
            gone.add((version.judge.name, version.number))


def _choose_current(history: History, judge: Judge) -> None:
    """A judge goes with its last version."""
    plan, versions = history.plan, {version.pk: version for version in judge.versions.all()}
    staying = list(plan.afterwards(JudgeVersion, "id", versions, "batch_id"))
    if not staying:
        plan.remove(Judge, [judge.pk] if versions or judge.batch_id == history.undone else [])
        return
    if judge.batch_id == history.undone:
        plan.change(Judge, judge.pk, batch_id=history.first(filter(None, (row["batch_id"] for row in staying))))
    current = plan.changes[Judge].get(judge.pk, {}).get("current_id", judge.current_id)
    if current and plan.goes(JudgeVersion, current):
        while current and plan.goes(JudgeVersion, current):
            current = versions[current].parent_id
        latest = max((row["id"] for row in staying), key=lambda pk: versions[pk].number)
        plan.change(Judge, judge.pk, current_id=current or latest)
