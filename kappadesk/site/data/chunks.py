"""One chunk of rows: looked up and checked while others may write, then written in one short transaction."""

from collections.abc import Iterable, Iterator
from typing import Any

from annotate.data import provenance
from annotate.data.amendments import Change, Kind
from annotate.data.content import ChunkAnswer, ChunkSubmission, Content, RowTarget
from annotate.data.labels import Labels
from annotate.data.new_content import write_content
from annotate.data.review import Step, review_steps
from annotate.data.session import Session, check_names
from annotate.data.writing import Pace, in_pages
from annotate.db.background import give_way
from annotate.models import Answer, Question
from kappadesk.formats.records import InvalidRow, Row
from kappadesk.site.data.pairs import Pairs
from kappadesk.site.data.verdicts import Verdicts

CHUNK_RECORDS = 6000  # rows, labels and verdicts
CHUNK_CHARACTERS = 8_000_000
FIRST_CHUNK_RECORDS = 500
CHUNK_RECORDS_BESIDE_WRITERS = 80  # a few milliseconds of the write lock
STEPS_PER_TRANSACTION = 30


def chunks(rows: Iterable[Row | InvalidRow], pace: Pace) -> Iterator[list[Row | InvalidRow]]:
    """Chunks grow while nobody else writes. A row that brings a header starts one."""
    chunk: list[Row | InvalidRow] = []
    most = min(CHUNK_RECORDS, FIRST_CHUNK_RECORDS)
    records = characters = 0
    for row in rows:
        give_way()
        if chunk and (records >= most or characters >= CHUNK_CHARACTERS or getattr(row, "project", None)):
            yield chunk
            chunk, records, characters = [], 0, 0
            most = min(CHUNK_RECORDS, CHUNK_RECORDS_BESIDE_WRITERS if pace.others_are_writing else 2 * most)
        chunk.append(row)
        records += 1
        if isinstance(row, Row):
            records += (len(row.labels) + len(row.verdicts)) // 2
            characters += len(row.question) + len(row.answer or "")
            for side in row.pair:
                records += 1 + len(row.preferences)
                characters += len(side.answer or "") + sum(map(len, side.contexts))
            characters += sum(map(len, (*row.contexts, *row.passages, *row.references)))
    if chunk:
        yield chunk


class Chunk:
    def __init__(self, session: Session, verdicts: Verdicts, rows: list[Row]) -> None:
        self.session, self._verdicts = session, verdicts
        self._digests = session.matcher.begin(rows)
        self._content = Content(session, [digest for each in self._digests.values() for digest in each])
        self._labels = Labels(session, self._content, rows)
        self._pairs = Pairs(session, self._content)
        self._steps: list[Step] = []
        self._sampled: list[tuple[ChunkAnswer, int | None, bool]] = []
        self._submitted: list[tuple[ChunkAnswer, dict[str, Any]]] = []  # recorded once the answers have ids
        self.given: list[tuple[ChunkSubmission, Row]] = []
        verdicts.begin(self._content, rows)

    def take(self, row: Row) -> None:
        """Takes all of the row, or raises RowError and takes none of it."""
        check_names(row.system or self.session.options.system)
        digest = self.session.matcher.meant(row, self._digests[id(row)], self._content.questions)
        (self._take_pair if row.pair else self._take_answer)(row, digest)

    def _take_pair(self, row: Row, digest: str) -> None:
        check_names(*(side.system for side in row.pair), *(each.annotator or each.judge for each in row.preferences))
        sides = row.sides()
        for side in sides:
            self._content.locate(side, digest)
        targets = [self._take_answer(side, digest) for side in sides]
        systems = [self.session.system(side.system).id for side in sides]
        self._pairs.add(row, [(each.answer, pk) for each, pk in zip(targets, systems, strict=True) if each.answer])

    def _take_answer(self, row: Row, digest: str) -> RowTarget:
        target = self._content.locate(row, digest)
        annotated = target.answer if row.labels or row.skips else None
        if annotated:
            self._labels.check(row, annotated)
        steps = review_steps(self.session, row, target) if row.review else []
        if row.verdicts or row.review:
            steps += self._verdicts.check(row, target)
        self._steps += steps
        self._content.add(row, target)
        if target.question.earlier:
            self._record_question(row, target)
        if target.answer and (target.answer.earlier or row.sampled or row.wave is not None):
            self._record_answer(row, target, target.answer)
        if target.submission and not row.pair:
            self.given.append((target.submission, row))
        self.session.met_unnamed_system |= not row.system
        self.session.met_labels |= annotated is not None
        afresh = self._labels.add(row, annotated) if annotated else False
        if row.verdicts:
            self._verdicts.add(row, target)
        if target.answer and (row.sampled or (annotated and self.session.options.random_sample)):
            self._declare_sampled(row, target, target.answer, afresh)
        return target

    def _record_question(self, row: Row, target: RowTarget) -> None:
        given = {name: value for name in provenance.QUESTION_FIELDS if (value := getattr(row, name))}
        if row.question:
            given["text"] = row.question
        if row.rank is not None or row.half:
            given |= {"rank": row.rank, "half": row.half}
        if target.answer and target.answer.earlier and (row.labels or row.verdicts or row.skips):
            given["quotes"] = True  # it may name the question only to say what it labels
        if given.keys() - {"quotes"}:
            self.session.provenance.note(provenance.Kind.GIVEN, Question, target.question.id, given)

    def _record_answer(self, row: Row, target: RowTarget, answer: ChunkAnswer) -> None:
        given: dict[str, Any] = {}
        if answer.earlier and row.answer is not None:
            given["fields"] = {name: value for name in provenance.ANSWER_FIELDS if (value := getattr(row, name))}
        if (submission := target.submission) and (
            answer.earlier or row.sampled or self.session.systems[target.system].wave
        ):
            given |= {"system": submission.system_id, "latency_ms": row.latency_ms, "wave": row.wave}
            given |= {"sampled_in": row.sampled_in} if row.sampled else {}
        if given:
            self._submitted.append((answer, given))

    def _declare_sampled(self, row: Row, target: RowTarget, answer: ChunkAnswer, afresh: bool) -> None:
        session, given = self.session, target.submission
        if given and not given.id:
            if given.sampled_in is None:
                given.sampled_in = given.wave
            if not session.options.random_sample:
                return
        elif row.sampled and row.wave is not None:  # an export's declaration, of waves that are not this project's
            return
        system = session.systems.get(target.system or row.system or session.options.system)
        submissions = [other for other in target.question.submissions if other.answer is answer]
        own = [other for other in submissions if system is None or other.system_id == system.id]
        if not afresh and any(other.earlier and other.sampled_in is None for other in own):
            session.summary.updated += 1
        self._sampled.append((answer, system.id if system else None, afresh))

    def write(self, **progress: float) -> None:
        session = self.session
        with session.transaction(**progress):
            write_content(session, self._content.questions.values())
            for answer, given in self._submitted:
                session.provenance.note(provenance.Kind.GIVEN, Answer, answer.id, given)
            self._labels.write()
            self._verdicts.write()
            self._pairs.write()
            for answer, system_id, afresh in self._sampled:
                session.changes.append(Change(Kind.SAMPLE, Answer, answer.id, {"system": system_id, "afresh": afresh}))
        for steps in in_pages(self._steps, STEPS_PER_TRANSACTION):
            with session.transaction():
                for step in steps:
                    step()
