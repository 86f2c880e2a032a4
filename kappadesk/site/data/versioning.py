"""Decides which version of a recorded judge an import's verdicts belong to.

A verdict on an answer that the version has already judged is written to a hidden draft version. After the last chunk,
the draft becomes the judge's next version if any of them conflicts, and is deleted otherwise. So a version never
mixes a changed judge with the old one, however late in the files the change shows. A change that no conflict shows,
as when the new judge saw other answers, is declared with `StoreOptions.new_version`.

A verdict that only repeats the stored one is set aside in a temporary file, and enters the draft only if it is needed.
So importing a file again writes no verdict.
"""

import pickle
from collections.abc import Iterator
from math import isclose
from tempfile import TemporaryFile
from typing import Any

from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils.translation import gettext as _

from annotate.data.amendments import Change, Kind
from annotate.data.batches import delete_rows
from annotate.data.session import IdSet, Session
from annotate.data.writing import among, id_pages, in_pages, insert
from judges.models import Judge, JudgeVersion, Verdict
from judges.models.judges import RECORDED
from kappadesk.evaluators.base import Judgement
from kappadesk.site.data.manifest import SAID, USAGE

GIVEN = (Verdict.Status.SCORED, Verdict.Status.NOT_APPLICABLE)
REPLACED = "replaced"  # a key of `Verdict.detail`: the outcomes that a stale verdict had before imports renewed it
NEW_VERSION = "new_version"  # in a judge's provenance: the import asked for its next version
_DRAFT_NUMBER = 2**31 - 1  # and downwards, out of the way of real numbers
COLUMNS = " ".join(["batch_id version_id answer_id repeat", *SAID, "detail before_review", *USAGE])
_COMPARED = ("pk", "answer_id", "repeat", "status", "value", "score", "detail")

Outcome = tuple[str, str, float | None]  # status, value and score


def differ(one: Outcome, other: Outcome) -> bool:
    """Compares what both give, since a table may round a score or leave it out."""
    (status, value, score), (its_status, its_value, its_score) = one, other
    if status not in GIVEN or its_status not in GIVEN:
        return False
    if Verdict.Status.NOT_APPLICABLE in (status, its_status):
        return status != its_status
    alike = [value == its_value] if value and its_value else []
    if score is not None and its_score is not None:
        alike.append(isclose(score, its_score, abs_tol=1e-9))
    return not alike or not all(alike)


class VersionUpdate:
    """This import's verdicts for one recorded version that was there before it."""

    def __init__(self, session: Session, version: JudgeVersion, count: int) -> None:
        """`count` updates came before this one."""
        self.session, self.version = session, version
        self._number = _DRAFT_NUMBER - count
        self._draft: JudgeVersion | None = None
        self.numbered = False  # a row names this version by its number
        self.repeated = IdSet()  # the stored verdicts whose repeats are set aside
        self._aside, self._aside_count = session.resources.enter_context(TemporaryFile()), 0  # noqa: SIM115

    def set_aside(self, stored_id: int, values: tuple[Any, ...]) -> None:
        """`values` are those of COLUMNS, from the answer on."""
        self.repeated.add(stored_id)
        self._aside_count += 1
        pickle.dump(values, self._aside)

    def _draft_repeats(self) -> None:
        self._aside.seek(0)
        owners = self.session.batch.pk, self.draft().pk
        for page in in_pages((*owners, *pickle.load(self._aside)) for _count in range(self._aside_count)):
            with self.session.transaction():
                insert(Verdict, COLUMNS, page)
        self.session.summary.added["verdicts"] += self._aside_count

    def draft(self) -> JudgeVersion:
        if self._draft is None:
            self._draft = JudgeVersion.objects.create(
                judge_id=self.version.judge_id,
                batch=self.session.batch,
                number=self._number,
                parent=self.version,
                evaluator=RECORDED,
            )
        return self._draft

    def finish(self, judge: Judge) -> None:
        new, drafted = self._imported(self.version), self._imported(self._draft)
        changed = any(not agrees(row, stored) for row, stored in _pairs(drafted, self.version))
        older = None
        if self.session.options.new_version and (changed or new.exists() or self._renews_any(drafted)):
            self._draft_repeats()
            changed = True
        elif changed or (new.exists() and not self.numbered and self._other_versions().exists()):
            self._draft_repeats()
            older = self._version_with(new, self._imported(self._draft))
        else:
            self.session.summary.present["verdicts"] += self._aside_count
        if older:
            message = _(
                "these verdicts of “%(judge)s” are those of its version %(number)s, so nothing was changed. "
                "The judge's page chooses the version in use"
            )
            self.session.warn(self.session.project.slug, message % {"judge": judge.name, "number": older.number})
            self._merge_into(self.version, older)
            self._merge_into(self._draft, older)
        elif changed:
            self.session.summary.new_versions[judge.name] = self._promote(judge, new)
            self._count_replaced(judge)
            return
        else:
            self._merge_into(self._draft, self.version)
        if self._draft:
            JudgeVersion.including_hidden.filter(pk=self._draft.pk).delete()

    def _renews_any(self, drafted: QuerySet[Verdict]) -> bool:
        return any(renews(row, stored) for row, stored in _pairs(drafted, self.version))

    def _count_replaced(self, judge: Judge) -> None:
        summary, drafted = self.session.summary, self._imported(self._draft)
        pairs = _pairs(drafted.filter(repeat=0), self.version)
        changed = sum(differ(_outcome(row), _outcome(stored)) for row, stored in pairs if stored)
        again = drafted.filter(answer=OuterRef("answer"), repeat=0, status__in=GIVEN)
        dropped = Verdict.objects.filter(~Exists(again), version=self.version, repeat=0, status__in=GIVEN).count()
        summary.changed_verdicts[judge.name], summary.dropped_verdicts[judge.name] = changed, dropped

    def _imported(self, version: JudgeVersion | None) -> QuerySet[Verdict]:
        rows = Verdict.including_hidden
        return rows.filter(version=version, batch=self.session.batch) if version else rows.none()

    def _other_versions(self) -> QuerySet[JudgeVersion]:
        return JudgeVersion.objects.filter(judge=self.version.judge_id, evaluator=RECORDED).exclude(pk=self.version.pk)

    def _version_with(self, *imported: QuerySet[Verdict]) -> JudgeVersion | None:
        """Another version that already has all of these verdicts: its file is being imported again."""
        for other in self._other_versions().order_by("-number"):
            if all(holds(stored, row) for rows in imported for row, stored in _pairs(rows, other)):
                return other
        return None

    def _promote(self, judge: Judge, new: QuerySet[Verdict]) -> int:
        draft, session = self.draft(), self.session
        for ids in id_pages(new):
            with session.transaction():
                Verdict.including_hidden.filter(pk__in=among(ids)).update(version=draft)
        versions = JudgeVersion.including_hidden.filter(judge=judge)
        number = versions.filter(number__lt=_DRAFT_NUMBER // 2).aggregate(last=Max("number"))["last"] + 1
        versions.filter(pk=draft.pk).update(number=number)
        if judge.current_id == self.version.pk:
            session.on_completion.append(lambda: Judge.objects.filter(pk=judge.pk).update(current=draft))
        return number

    def _merge_into(self, version: JudgeVersion | None, kept: JudgeVersion) -> None:
        """Deletes imported verdicts that `kept` has. Those that renew a failed or stale one are written over it."""
        session = self.session
        for page in _pages(self._imported(version), kept):
            session.summary.added["verdicts"] -= len(page)
            renewals = {row.pk: stored for row, stored in page if kept == self.version and renews(row, stored)}
            session.summary.updated += len(renewals)
            session.summary.overwritten["renewed_verdicts"] += len(renewals)
            session.summary.present["verdicts"] += len(page) - len(renewals)
            changes = []
            for fields in Verdict.including_hidden.filter(pk__in=among(renewals)).values("pk", *SAID, "detail", *USAGE):
                stored = renewals[fields.pop("pk")]
                if stored.status == Verdict.Status.STALE:
                    fields["detail"][REPLACED] = earlier_outcomes(stored)
                if "thresholds" in kept.fitted and not fields["value"]:
                    from judges.versions.thresholds import graded  # numpy would slow every import's start

                    said = graded(kept.fitted, Judgement(fields["status"], score=fields["score"]))
                    fields |= {"value": said.value, "confidence": said.confidence}
                changes.append(Change(Kind.REPLACE, Verdict, stored.pk, fields))
            with session.transaction():
                session.changes += changes
        delete_rows(Verdict, session.batch, session.pace, version=version)


def _pages(rows: QuerySet[Verdict], version: JudgeVersion) -> Iterator[list[tuple[Any, Any]]]:
    """Imported verdicts, each with the version's stored one on the same answer, or None."""
    for ids in id_pages(rows):
        page = list(Verdict.including_hidden.filter(pk__in=among(ids)).values_list(*_COMPARED, named=True))
        stored = Verdict.objects.filter(version=version, answer_id__in=among(row.answer_id for row in page))
        found = {(row.answer_id, row.repeat): row for row in stored.values_list(*_COMPARED, named=True)}
        yield [(row, found.get((row.answer_id, row.repeat))) for row in page]


def _pairs(rows: QuerySet[Verdict], version: JudgeVersion) -> Iterator[tuple[Any, Any]]:
    return (pair for page in _pages(rows, version) for pair in page)


def _outcome(row: Any) -> Outcome:
    return row.status, row.value, row.score


def earlier_outcomes(stored: Any) -> list[Any]:
    """What a verdict said before it went stale, each time."""
    listed = stored.detail.get(REPLACED)
    earlier = [each for each in listed if _is_outcome(each)] if isinstance(listed, list) else []
    if stored.status == Verdict.Status.STALE:
        scored = stored.value or stored.score is not None
        earlier.append([Verdict.Status.SCORED if scored else Verdict.Status.NOT_APPLICABLE, stored.value, stored.score])
    return earlier


def _is_outcome(value: Any) -> bool:
    """An imported detail can have any shape."""
    return isinstance(value, list) and len(value) == 3 and isinstance(value[2], int | float | None)


def holds(stored: Any, row: Any) -> bool:
    """The stored verdict says, or once said, what the imported one says."""
    if stored is None or row.status not in GIVEN:
        return stored is not None
    if stored.status in GIVEN and row.detail.get("spans") not in (None, stored.detail.get("spans")):
        return False
    said = earlier_outcomes(stored) + ([_outcome(stored)] if stored.status in GIVEN else [])
    return any(not differ(_outcome(row), outcome) for outcome in said)


def agrees(row: Any, stored: Any) -> bool:
    return stored.status not in GIVEN or holds(stored, row)


def renews(row: Any, stored: Any) -> bool:
    return row.status in GIVEN and stored.status not in GIVEN
