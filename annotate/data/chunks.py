"""One chunk of rows: looked up and checked while others may write, then written in one short transaction."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Protocol

from django.utils.translation import gettext as _

from annotate.data import amendments
from annotate.data.batches import advance
from annotate.data.content import ChunkSubmission, Content, Place
from annotate.data.labels import Labels
from annotate.data.new_content import NewContent
from annotate.data.review import Step, review_steps
from annotate.data.session import Session, check_names
from annotate.data.summary import Summary
from annotate.data.writing import Pace
from kappadesk.formats.records import InvalidRow, Row

CHUNK_RECORDS = 6000  # rows, labels and verdicts
CHUNK_CHARACTERS = 8_000_000
FIRST_CHUNK_RECORDS = 500
CHUNK_RECORDS_IN_COMPANY = 80  # a few milliseconds of the write lock
STEPS_PER_TRANSACTION = 30


class Layer(Protocol):
    """What the judges' layer does with the parts of a row that this one knows nothing about."""

    def header(self, header: Mapping[str, Any]) -> None: ...

    def begin(self, content: Content, rows: list[Row]) -> None:
        """A new chunk starts."""

    def check(self, row: Row, place: Place) -> list[Step]:
        """Raises RowError, and stores nothing."""

    def add(self, row: Row, place: Place) -> None: ...

    def write(self) -> None: ...

    def finish(self, summary: Summary) -> None:
        """The last chunk has been written."""


def chunks(
    rows: Iterable[Row | InvalidRow], give_way: Callable[[], None], pace: Pace
) -> Iterator[list[Row | InvalidRow]]:
    """Chunks grow while nobody else writes. A row that brings a header starts one."""
    chunk: list[Row | InvalidRow] = []
    most = min(CHUNK_RECORDS, FIRST_CHUNK_RECORDS)
    records = characters = 0
    for row in rows:
        give_way()
        if chunk and (records >= most or characters >= CHUNK_CHARACTERS or getattr(row, "project", None)):
            yield chunk
            chunk, records, characters = [], 0, 0
            most = min(CHUNK_RECORDS, CHUNK_RECORDS_IN_COMPANY if pace.has_company else 2 * most)
        chunk.append(row)
        records += 1
        if isinstance(row, Row):
            records += (len(row.labels) + len(row.verdicts)) // 2
            characters += len(row.question) + len(row.answer or "")
            characters += sum(map(len, (*row.contexts, *row.passages, *row.references)))
    if chunk:
        yield chunk


class Chunk:
    def __init__(self, session: Session, layer: Layer, rows: list[Row]) -> None:
        self.session, self.layer = session, layer
        self._digests = session.matcher.begin(rows)
        self._content = Content(session, [digest for each in self._digests.values() for digest in each])
        self._labels = Labels(session, self._content, rows)
        self._steps: list[Step] = []
        self._sampled: list[tuple[Place, int | None, bool]] = []
        self.given: list[tuple[ChunkSubmission, Row]] = []
        layer.begin(self._content, rows)

    def take(self, row: Row) -> None:
        """Takes all of the row, or raises RowError and takes none of it."""
        check_names(row.system or self.session.options.system)
        digest = self.session.matcher.meant(row, self._digests[id(row)], self._content.questions)
        place = self._content.locate(row, digest)
        annotated = place.answer if row.labels or row.skips else None
        if annotated:
            self._labels.check(row, annotated)
        steps = review_steps(self.session, row, place) if row.review else []
        if row.verdicts or row.review:
            steps += self.layer.check(row, place)
        self._steps += steps
        self._content.add(row, place)
        if place.submission:
            self.given.append((place.submission, row))
        self.session.met_unnamed_system |= not row.system
        self.session.met_labels |= annotated is not None
        afresh = self._labels.add(row, annotated) if annotated else False
        if row.verdicts:
            self.layer.add(row, place)
        if place.answer and (row.sampled or (annotated and self.session.options.random_sample)):
            self._declare_sampled(row, place, afresh)

    def _declare_sampled(self, row: Row, place: Place, afresh: bool) -> None:
        session, given = self.session, place.submission
        if given and not given.id:
            if given.sampled_in is None:
                given.sampled_in = given.wave
                if given.wave:
                    message = _(
                        "the system “%(system)s” already had answers. These labels count as a random sample of all "
                        "its answers, so they must have been drawn from all of them"
                    )
                    session.warn(row.where, message % {"system": place.system})
            if not session.options.random_sample:
                return
        elif row.sampled and row.wave is not None:  # an export's declaration, of waves that are not this project's
            return
        system = session.systems.get(place.system or row.system or session.options.system)
        submissions = [other for other in place.question.submissions if other.answer is place.answer]
        own = [other for other in submissions if system is None or other.system_id == system.id]
        if not afresh and any(other.earlier and other.sampled_in is None for other in own):
            session.tally.updated += 1
        self._sampled.append((place, system.id if system else None, afresh))

    def write(self, **progress: float) -> None:
        session, content = self.session, NewContent(self.session, self._content.questions.values())
        with session.pace.transaction():
            advance(session.batch, **progress)
            content.write()
            self._labels.write()
            self.layer.write()
            for place, system_id, afresh in self._sampled:
                assert place.answer is not None
                session.changes.append(amendments.declare_sampled(place.answer.id, system_id, afresh=afresh))
            amendments.stage(session.batch, session.changes)
            session.changes.clear()
        steps = iter(self._steps)
        while some := list(islice(steps, STEPS_PER_TRANSACTION)):
            with session.pace.transaction():
                advance(session.batch)
                for step in some:
                    step()
