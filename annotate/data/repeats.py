"""Stores how often each answer was given. A stored count only grows, so importing again changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from annotate.data import amendments
from annotate.data.amendments import Change, Kind
from annotate.data.batches import advance
from annotate.data.content import ChunkSubmission
from annotate.data.session import Session
from annotate.data.summary import Summary
from annotate.data.writing import among, as_time, insert
from annotate.models import Request, Submission
from kappadesk.formats.occurrences import Count, Occurrences
from kappadesk.formats.records import Row

PER_TRANSACTION = 500


@dataclass(slots=True)
class _Traffic:
    submission: int
    asked_at: datetime
    times: int


class Repeats:
    def __init__(self, session: Session, occurrences: Occurrences) -> None:
        self.session, self._occurrences = session, occurrences
        self._systems: set[int] = set()
        self._timed_files: set[int] = set()
        self._untimed: dict[int, str] = {}  # by file, its first row without a time

    def note(self, given: list[tuple[ChunkSubmission, Row]]) -> None:
        """Call once the answers have their ids."""
        self._occurrences.add((each.answer.id, each.system_id, row, each.repeated) for each, row in given)
        for each, row in given:
            self._systems.add(each.system_id)
            if row.asked_at:
                self._timed_files.add(row.file)
            elif row.file not in self._untimed and row.wave is None:
                self._untimed[row.file] = row.where

    def store(self, summary: Summary) -> None:
        """Call after the last chunk."""
        traffic = self._store_times(summary)
        while some := list(islice(traffic, PER_TRANSACTION)):
            self._store_requests(some, summary)
        if Submission.including_hidden.filter(system__in=self._systems).exists():  # rows may only have quoted answers
            has_traffic = Request.including_hidden.filter(submission__system__in=self._systems).exists()
            summary.unit = "requests" if has_traffic else "questions"
        for file in self._timed_files & self._untimed.keys():
            message = _("this row has no time, though others do. It counts only if no row with a time has its answer")
            self.session.warn(self._untimed[file], message)

    def _store_times(self, summary: Summary) -> Iterator[_Traffic]:
        """Stores the counts without a time, and yields the others."""
        session, counts = self.session, self._occurrences.counts()
        has_traffic = Exists(Request.objects.filter(submission=OuterRef("pk")))
        while page := {count.key: count for count in islice(counts, PER_TRANSACTION)}:
            stored = Submission.including_hidden.filter(answer_id__in=among({answer for answer, _system in page}))
            rows = stored.values_list("answer", "system", "pk", "times", "batch", has_traffic)
            found: list[tuple[int, Count]] = []
            changes = []
            for answer, system, pk, times, batch, timed in rows.order_by("pk"):
                if count := page.get((answer, system)):
                    found.append((pk, count))
                    summary.merged += count.merged if count.requests or not timed else 0
                    if count.times > times and not timed and not count.requests:
                        changes.append(Change(Kind.REPLACE, Submission, pk, {"times": count.times}))
                        session.tally.updated += batch != session.batch.pk
            with session.pace.transaction():
                advance(session.batch)
                amendments.stage(session.batch, changes)
            yield from (_Traffic(pk, *request) for pk, count in found for request in count.requests.items())

    def _store_requests(self, traffic: list[_Traffic], summary: Summary) -> None:
        batch, times = self.session.batch, [each.asked_at for each in traffic]
        stored = Request.objects.filter(
            submission_id__in=among({each.submission for each in traffic}), asked_at__range=(min(times), max(times))
        )
        known = {row[:2]: row[2:] for row in stored.values_list("submission", "asked_at", "pk", "times")}
        new, changes = [], []
        for each in traffic:
            pk, before = known.get((each.submission, each.asked_at), (None, 0))
            summary.requests += each.times
            summary.new_requests += max(each.times - before, 0)
            if pk is None:
                new.append((batch.pk, each.submission, as_time(each.asked_at), each.times))
            elif each.times > before:
                changes.append(Change(Kind.REPLACE, Request, pk, {"times": each.times}))
        with self.session.pace.transaction():
            advance(batch)
            insert(Request, "batch_id submission_id asked_at times", new)
            amendments.stage(batch, changes)
