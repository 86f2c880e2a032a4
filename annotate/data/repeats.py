"""Stores how often each answer was given. A stored count only grows, so importing again changes nothing."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from annotate.data.amendments import Change, Kind
from annotate.data.content import ChunkSubmission
from annotate.data.session import Session
from annotate.data.writing import among, as_time, in_pages, insert
from annotate.models import Provenance, Request, Submission
from kappadesk.formats.occurrences import Occurrences
from kappadesk.formats.records import Row

Traffic = tuple[int, datetime, int]  # a submission, a time, and how often it was given then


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

    def store(self) -> None:
        """Call after the last chunk."""
        for traffic in in_pages(self._store_times()):
            self._store_requests(traffic)
        if Submission.including_hidden.filter(system__in=self._systems).exists():  # rows may only have quoted answers
            has_traffic = Request.including_hidden.filter(submission__system__in=self._systems).exists()
            self.session.summary.unit = "requests" if has_traffic else "questions"
        for file in self._timed_files & self._untimed.keys():
            message = _("this row has no time, though others do. It counts only if no row with a time has its answer")
            self.session.warn(self._untimed[file], message)

    def _store_times(self) -> Iterator[Traffic]:
        """Stores the counts without a time, and yields the others."""
        session, summary = self.session, self.session.summary
        has_traffic = Exists(Request.objects.filter(submission=OuterRef("pk")))
        for page in in_pages(self._occurrences.counts()):
            counts = {count.key: count for count in page}
            stored = Submission.including_hidden.filter(answer_id__in=among({answer for answer, _system in counts}))
            rows = stored.values_list("answer", "system", "pk", "times", "batch", has_traffic)
            changes = []
            for answer, system, pk, times, batch, timed in rows.order_by("pk"):
                if count := counts.get((answer, system)):
                    summary.merged += count.merged if count.requests or not timed else 0
                    if count.times > 1 and not count.requests:
                        session.provenance.note(Provenance.Kind.GIVEN, Submission, pk, {"times": count.times})
                    if count.times > times and not timed and not count.requests:
                        changes.append(Change(Kind.REPLACE, Submission, pk, {"times": count.times}))
                        summary.updated += batch != session.batch.pk
                        summary.overwritten["counts"] += batch != session.batch.pk
                    yield from ((pk, *request) for request in count.requests.items())
            with session.transaction():
                session.changes += changes

    def _store_requests(self, traffic: list[Traffic]) -> None:
        session, new = self.session, []
        submissions, moments, _times = zip(*traffic, strict=True)
        stored = Request.objects.filter(
            submission_id__in=among(set(submissions)), asked_at__range=(min(moments), max(moments))
        )
        known = {row[:2]: row[2:] for row in stored.values_list("submission", "asked_at", "pk", "times")}
        for submission, asked_at, times in traffic:
            pk, before = known.get((submission, asked_at), (None, 0))
            session.summary.requests += times
            session.summary.new_requests += max(times - before, 0)
            if pk is None:
                new.append((session.batch.pk, submission, as_time(asked_at), times))
                continue
            session.provenance.note(Provenance.Kind.GIVEN, Request, pk, {"times": times})
            if times > before:
                session.changes.append(Change(Kind.REPLACE, Request, pk, {"times": times}))
        with session.transaction():
            insert(Request, "batch_id submission_id asked_at times", new)
