"""Stores the verdicts of imported rows, and what reviewers found about them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from annotate.data import portable
from annotate.data.amendments import Change, Kind
from annotate.data.content import ChunkAnswer, ChunkQuestion, Content, RowTarget
from annotate.data.review import Step, add_once, annotator_in, answer_of
from annotate.data.session import Session
from annotate.data.summary import RowError
from annotate.data.writing import among, as_json, insert
from annotate.labels.references import edits_of
from annotate.models import Answer, Criterion, Provenance
from judges.models import Cause, Judge, JudgeVersion, SealedAccess, Verdict, VerdictExposure
from judges.models.judges import BEFORE_REVIEW, RECORDED, kept_before_review
from kappadesk.formats.merging import check_spans, replaces_failure
from kappadesk.formats.records import Row, VerdictRecord
from kappadesk.identity import canonical
from kappadesk.site.data.manifest import ACCESS, CAUSE, SAID, USAGE, Manifest
from kappadesk.site.data.versioning import COLUMNS, GIVEN, NEW_VERSION, Outcome, VersionUpdate, differ


@dataclass(slots=True)
class _Known:
    outcome: Outcome
    id: int = 0
    earlier: bool = False
    spans: Any = None


class Verdicts:
    """For each chunk: `begin`, then `check` and `add` for each row, then `write`. After the last, `finish`."""

    def __init__(self, session: Session) -> None:
        self.session, self.manifest = session, Manifest(session)
        self._known: dict[tuple[int, ChunkAnswer, int], _Known] = {}
        self._new: dict[tuple[int, ChunkAnswer, int], tuple[Any, ...]] = {}
        self._judged: set[tuple[int, ChunkAnswer]] = set()  # by a judge, before this import
        self._retried: dict[int, dict[str, Any]] = {}  # changes to failed verdicts of earlier chunks
        self._gained_references: list[int] = []
        self._updates: dict[int, VersionUpdate] = {}  # by version
        self._replaced_references: dict[int, set[frozenset[str]]] = defaultdict(set)  # by question
        for question_id, before in edits_of(session.project).exclude(before=[]).values_list("question", "before"):
            self._replaced_references[question_id].add(_wording(before))

    def begin(self, content: Content, rows: list[Row]) -> None:
        self._known, self._new, self._gained_references = {}, {}, content.gained_references
        self._judged = set()
        if content.answers and any(row.verdicts for row in rows):
            judges = {version.pk: version.judge_id for version in self.manifest.versions.values()}
            stored = Verdict.including_hidden.filter(answer_id__in=among(content.answers))
            fields = ("pk", "batch", "version", "answer", "repeat", "status", "value", "score", "detail__spans")
            for pk, batch, version, answer, repeat, status, value, score, spans in stored.values_list(*fields):
                known = _Known((status, value, score), pk, batch != self.session.batch.pk, spans)
                self._known[version, content.answers[answer], repeat] = known
                if known.earlier and version in judges:
                    self._judged.add((judges[version], content.answers[answer]))

    def check(self, row: Row, target: RowTarget) -> list[Step]:
        """Raises RowError, and stores nothing."""
        for verdict in row.verdicts:
            self._check_verdict(row, verdict, answer_of(target))
        return [
            *(self._cause(entry, row, answer_of(target)) for entry in portable.entries(row.review, "causes")),
            *(
                self._test_set_access(entry, row, answer_of(target))
                for entry in portable.entries(row.review, "sealed_looks")
            ),
            *(self._exposure(entry, answer_of(target)) for entry in portable.entries(row.review, "verdicts_seen")),
        ]

    def _check_verdict(self, row: Row, verdict: VerdictRecord, answer: ChunkAnswer) -> None:
        name, criterion = self.manifest.identify(verdict)
        check_spans(criterion.scale, verdict, row, answer.text, self.session.warn)
        if verdict.value:
            verdict.value = self.session.value(criterion, verdict.value, merged=True)
        verdict.usage = portable.typed(Verdict, verdict.usage, USAGE) if verdict.usage else {}
        if verdict.before_review:
            verdict.before_review = self._before_review(verdict.before_review, criterion)
        version = self.manifest.find(name, verdict.version)
        if version and version.evaluator != RECORDED and version.pk not in self.manifest.described:
            known = self._known.get((version.pk, answer, verdict.repeat))
            if known is None or known.outcome != _outcome(verdict):
                message = _("“%(name)s” is a judge that runs in this project. Give these verdicts another judge's name")
                raise RowError(message % {"name": name})

    def _before_review(self, given: dict[str, Any], criterion: Criterion) -> dict[str, Any]:
        said: dict[str, Any] = {"status": "scored", "value": "", "score": None, "confidence": None}
        said |= portable.typed(Verdict, given, BEFORE_REVIEW)
        numbers = [number for name in ("score", "confidence") if (number := said[name]) is not None]
        if said["value"]:
            said["value"] = self.session.value(criterion, said["value"], merged=True)
        empty = said["status"] == "scored" and not said["value"] and said["score"] is None
        if empty or not all(0 <= number <= 1 for number in numbers):
            raise RowError(_("“before_review” needs a value, or a score from 0 to 1"))
        return kept_before_review(said, given.get("spans"))

    def add(self, row: Row, target: RowTarget) -> None:
        session, answer = self.session, answer_of(target)
        outdated = self._has_old_references(row, target.question)
        for verdict in row.verdicts:
            version = self.manifest.version_for(verdict)
            key = version.pk, answer, verdict.repeat
            if outdated and version.evaluator == RECORDED and verdict.status in GIVEN:
                verdict.status = Verdict.Status.STALE.value
                session.warn(row.where, _("the row's references have since been corrected, so its verdicts are stale"))
            if verdict.version:
                session.provenance.uses(JudgeVersion, version.pk)
            if (version.judge_id, answer) in self._judged:
                entry = (version.judge_id, version.pk, verdict.repeat, *_values(verdict))
                session.provenance.note(Provenance.Kind.VERDICTS, Answer, answer.id, entry)
            known, outcome, set_aside = self._known.get(key), _outcome(verdict), False
            if version.evaluator == RECORDED and version.batch_id != session.batch.pk:
                update = self._update(version)
                update.numbered |= bool(verdict.version)
                if known and known.earlier and not (set_aside := known.id in update.repeated):
                    key = update.draft().pk, answer, verdict.repeat
                    same = known.outcome == outcome and verdict.spans in (None, known.spans)
                    if key not in self._known and same and verdict.status in GIVEN:
                        update.set_aside(known.id, (answer.id, verdict.repeat, *_values(verdict)))
                        continue
                    known = self._known.get(key)
            if known is None:
                self._known[key], self._new[key] = _Known(outcome), _values(verdict)
                session.summary.added["verdicts"] += 1
            elif replaces_failure(known.outcome[0], verdict.status):
                known.outcome = outcome
                self._replace_failure(key, known, verdict)
            else:
                if known.earlier and not set_aside:
                    session.count_present("verdicts", known.id)
                if differ(known.outcome, outcome):
                    message = _(
                        "“%(name)s” already has another verdict on this answer, which was kept. "
                        "Import a changed judge's verdicts by themselves, and they become its next version"
                    )
                    session.warn(row.where, message % {"name": verdict.judge})

    def _has_old_references(self, row: Row, question: ChunkQuestion) -> bool:
        if question.id not in self._replaced_references:
            return False
        return _wording(row.references) in self._replaced_references[question.id] - {_wording(question.references)}

    def _update(self, version: JudgeVersion) -> VersionUpdate:
        if version.pk not in self._updates:
            self._updates[version.pk] = VersionUpdate(self.session, version, len(self._updates))
        return self._updates[version.pk]

    def _replace_failure(self, key: tuple[int, ChunkAnswer, int], known: _Known, verdict: VerdictRecord) -> None:
        changes = {name: getattr(verdict, name) for name in (*SAID, "detail")} | USAGE | verdict.usage
        if known.earlier:
            self.session.changes.append(Change(Kind.REPLACE, Verdict, known.id, changes))
            self.session.summary.updated += 1
            self.session.summary.overwritten["renewed_verdicts"] += 1
        elif known.id:
            self._retried[known.id] = changes
        else:
            self._new[key] = _values(verdict)

    def write(self) -> None:
        batch_id = self.session.batch.pk
        rows = [(batch_id, version, answer.id, repeat, *said) for (version, answer, repeat), said in self._new.items()]
        insert(Verdict, COLUMNS, rows)
        while self._retried:
            pk, changes = self._retried.popitem()
            Verdict.including_hidden.filter(pk=pk).update(**changes)
        if self._gained_references:
            self._outdate()

    def finish(self) -> None:
        judges = {judge.pk: judge for judge in self.manifest.judges.values()}
        for update in self._updates.values():
            if self.session.options.new_version:
                self.session.provenance.note(Provenance.Kind.GIVEN, Judge, update.version.judge_id, {NEW_VERSION: True})
            update.finish(judges[update.version.judge_id])

    def _outdate(self) -> None:
        """What a judge said of a question without references is no longer its verdict, once there are some."""
        from judges.runs.stale import going_stale  # these load numpy, which would slow every import's start
        from judges.versions.grading import reads_references

        versions = [version.pk for version in self.manifest.versions.values() if reads_references(version)]
        given = Verdict.objects.filter(answer__question_id__in=self._gained_references, version__in=versions)
        for pk, changes in going_stale(given, keep=[Verdict.Status.SCORED]):
            self.session.changes.append(Change(Kind.REPLACE, Verdict, pk, changes))
            self.session.summary.overwritten["outdated_verdicts"] += 1

    def _judge_in(self, entry: dict[str, Any], row: Row) -> Callable[[], Judge]:
        """In an export without its first line, the judge may only be made by this row's verdict."""
        name = portable.name_in(entry, "judge")
        if name not in self.manifest.judges and all(verdict.judge != name for verdict in row.verdicts):
            raise RowError(_("the review names the judge “%(name)s”, which the project lacks") % {"name": name[:80]})
        return lambda: self.manifest.judges[name]

    def _cause(self, entry: dict[str, Any], row: Row, answer: ChunkAnswer) -> Step:
        session, judge, name = self.session, self._judge_in(entry, row), annotator_in(entry)
        fields = portable.typed(Cause, entry | {"kind": portable.name_in(entry, "kind")}, CAUSE)
        return lambda: add_once(
            session, Cause, fields | {"rater_id": session.rater_id(name)}, judge=judge(), answer_id=answer.id
        )

    def _exposure(self, entry: dict[str, Any], answer: ChunkAnswer) -> Step:
        session, name = self.session, annotator_in(entry)
        return lambda: add_once(session, VerdictExposure, {}, answer_id=answer.id, rater_id=session.rater_id(name))

    def _test_set_access(self, entry: dict[str, Any], row: Row, answer: ChunkAnswer) -> Step:
        judge, fields = self._judge_in(entry, row), portable.typed(SealedAccess, entry, ACCESS)

        def add() -> None:
            about = {"project": self.session.project, "version": self.manifest.numbered(judge(), entry.get("version"))}
            add_once(self.session, SealedAccess, fields | about, judge=judge(), answer_id=answer.id)

        return add


def _outcome(verdict: VerdictRecord) -> Outcome:
    return verdict.status, verdict.value, verdict.score


def _values(verdict: VerdictRecord) -> tuple[Any, ...]:
    said = (verdict.status, verdict.value, verdict.score, verdict.confidence, verdict.reason)
    before_review = as_json(verdict.before_review) if verdict.before_review else None
    return (*said, as_json(verdict.detail), before_review, *(USAGE | verdict.usage).values())


def _wording(references: list[str]) -> frozenset[str]:
    return frozenset(map(canonical, references))
