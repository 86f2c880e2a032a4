"""The questions, answers and submissions of one chunk of rows: those that are stored, and those to be."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from annotate.data.amendments import Change, Kind
from annotate.data.session import KnownSystem, Session
from annotate.data.summary import RowError
from annotate.data.writing import among
from annotate.models import Answer, Question, Submission
from kappadesk import identity
from kappadesk.formats.advice import advice
from kappadesk.formats.merging import (
    DEFAULT_SYSTEM,
    SEVERAL_UNNAMED,
    check_same_question,
    question_gains,
    rank_and_half,
)
from kappadesk.formats.records import Row
from kappadesk.identity import canonical


@dataclass(slots=True, eq=False)
class ChunkQuestion:
    digest: str
    rank: int
    text: str
    history: list[dict[str, str]]
    references: list[str]
    meta: dict[str, Any]
    conversation: str
    drafted: dict[str, Any] | None
    passages: Any  # of a stored question, only whether it has some, until a row brings some too
    id: int = 0  # 0 until it is written
    earlier: bool = False  # it was there before this import
    key: str = ""
    sealed: bool = False
    answers: dict[str, "ChunkAnswer"] = field(default_factory=dict)
    submissions: list["ChunkSubmission"] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class ChunkAnswer:
    digest: str
    text: str
    id: int = 0
    earlier: bool = False
    contexts: list[str] | None = None  # None: stored, and read with `statements` only when parts are labelled
    statements: list[dict[str, Any]] | None = None
    sources: Any = None  # of a stored answer, only whether it has some


@dataclass(slots=True, eq=False)
class ChunkSubmission:
    system_id: int
    answer: ChunkAnswer
    sampled_in: int | None
    id: int = 0
    earlier: bool = False
    latency_ms: float | None = None
    wave: int = 0
    repeated: bool = False  # a row met it that did not add it


@dataclass(slots=True)
class RowTarget:
    """The question and answer that a row is about."""

    question: ChunkQuestion
    answer: ChunkAnswer | None = None
    system: str = ""  # empty: the row only points at a stored answer
    submission: ChunkSubmission | None = None  # once it is added


class Content:
    """Matches a chunk's rows to stored questions and answers, and collects the new ones."""

    def __init__(self, session: Session, digests: list[str]) -> None:
        self.session = session
        self.questions: dict[str, ChunkQuestion] = {}
        self.answers: dict[int, ChunkAnswer] = {}  # the stored ones
        self.gained_references: list[int] = []
        self._load(digests)

    def _load(self, digests: list[str]) -> None:
        batch_id, by_id = self.session.batch.pk, {}
        stored = Question.including_hidden.filter(project=self.session.project, digest__in=among(digests))
        columns = ("digest", "rank", "text", "history", "references", "meta", "conversation", "drafted", "has_passages")
        for batch, *values in stored.annotate(has_passages=~Q(passages=[])).values_list("batch", *columns, "pk"):
            question = ChunkQuestion(*values, earlier=batch != batch_id)  # type: ignore[misc]
            self.questions[question.digest] = by_id[question.id] = question
        if not by_id:
            return
        answers = Answer.including_hidden.filter(question_id__in=among(by_id))
        shown = ("pk", "question", "digest", "text", "batch", "has_sources")
        marked = answers.annotate(has_sources=Q(sources__isnull=False))
        for pk, question_id, digest, text, batch, has_sources in marked.values_list(*shown):
            loaded = ChunkAnswer(digest, text, pk, batch != batch_id, sources=has_sources)
            self.answers[pk] = by_id[question_id].answers[digest] = loaded
        given = Submission.including_hidden.filter(question_id__in=among(by_id))
        fields = ("pk", "question", "system", "answer", "sampled_in", "batch")
        for pk, question_id, system_id, answer_id, sampled_in, batch in given.values_list(*fields):
            if answer := self.answers.get(answer_id):  # or it has just been collected
                submission = ChunkSubmission(system_id, answer, sampled_in, pk, batch != batch_id)
                by_id[question_id].submissions.append(submission)

    def locate(self, row: Row, digest: str) -> RowTarget:
        """Changes nothing, so that a row that is refused leaves no trace."""
        question = self._question(row, digest)
        name = row.system or self.session.options.system
        annotated = bool(row.labels or row.verdicts or row.skips or row.pair)
        if row.answer is None:
            return RowTarget(question, self._answer_meant(question, name) if annotated else None)
        given = self._given(question, name or DEFAULT_SYSTEM)
        own = identity.answer_digest(row.answer, row.contexts)
        answer = question.answers.get(own)
        if answer is None and not row.contexts and question.answers and annotated:
            # A file of labels often quotes the answers without their contexts.
            candidates = [submission.answer for submission in given] if name else list(question.answers.values())
            known = (found for found in candidates if found.earlier or row.pair)
            quoted = [found for found in known if canonical(found.text) == canonical(row.answer)]
            answer = quoted[0] if len(quoted) == 1 else None
        if any(earlier.earlier for earlier in given) and all(earlier.answer is not answer for earlier in given):
            if not name and annotated and answer and answer.earlier:
                return RowTarget(question, answer)
            if not (row.asked_at or row.requests):  # in traffic, a question asked again may get another answer
                raise RowError(_another_answer(named_by_row=bool(row.system)) % {"system": name or DEFAULT_SYSTEM})
        return RowTarget(
            question, answer or ChunkAnswer(own, row.answer, contexts=row.contexts), name or DEFAULT_SYSTEM
        )

    def _question(self, row: Row, digest: str) -> ChunkQuestion:
        known = self.questions.get(digest)
        if known is None:
            if not row.question:
                message = _(
                    "the question is missing: the row has only the id “%(id)s”, which the project does not know. "
                    "Import the file with the questions and answers first, or together with this one"
                )
                raise RowError(message % {"id": row.id[:80]})
            rank, sealed = rank_and_half(self.session.seed, digest, row)
            texts = (row.question, row.history, row.references, row.meta, row.conversation, row.drafted, row.passages)
            return ChunkQuestion(digest, rank, *texts, key=row.id, sealed=sealed)
        check_same_question(row, known.text, known.history)
        return known

    def _given(self, question: ChunkQuestion, name: str) -> list[ChunkSubmission]:
        system = self.session.systems.get(name)
        return [given for given in question.submissions if given.system_id == system.id] if system else []

    def _answer_meant(self, question: ChunkQuestion, name: str) -> ChunkAnswer:
        found = [given.answer for given in self._given(question, name)] if name else list(question.answers.values())
        if len(found) == 1:
            return found[0]
        if found:
            raise RowError(_("this question has several answers. Say which is meant, with a system or answer column"))
        if name:
            raise RowError(_("the system “%(system)s” has no answer to this question to label") % {"system": name})
        raise RowError(_("the row has labels or verdicts, but neither it nor the project has an answer for them"))

    def add(self, row: Row, target: RowTarget) -> None:
        summary, question, answer = self.session.summary, target.question, target.answer
        if question.digest in self.questions:
            self._merge(row, question)
        else:
            self.questions[question.digest] = question
            summary.added["questions"] += 1
        if answer is None:
            return
        if answer.earlier:
            self.session.count_present("answers", answer.id)
        elif answer.digest not in question.answers:
            if not (row.system or self.session.options.system) and (row.labels or row.verdicts or row.skips):
                self._warn_of_misquote(row, question)
            question.answers[answer.digest] = answer
            summary.added["answers"] += 1
        if row.sources and not answer.sources and row.answer is not None:
            self._add_sources(answer, row.sources)
        if row.statements is not None:
            self.fix_statements(answer, row.statements)
        if target.system:
            target.submission = self._submit(row, question, answer, self.session.system(target.system, row.model))

    def _add_sources(self, answer: ChunkAnswer, sources: list[dict[str, Any]]) -> None:
        answer.sources = sources
        if answer.id:
            self.session.changes.append(Change(Kind.FILL, Answer, answer.id, {"sources": sources}))
            self.session.summary.updated += answer.earlier

    def _warn_of_misquote(self, row: Row, question: ChunkQuestion) -> None:
        """A spreadsheet may have changed or lost the answer that a file of labels was meant to quote."""
        if any(answer.earlier for answer in question.answers.values()):
            message = _(
                "this is none of the question's stored answers, and the row names no system, "
                "so it and its labels or verdicts went to the system “%(system)s”"
            )
            self.session.warn(row.where, message % {"system": DEFAULT_SYSTEM})

    def _submit(self, row: Row, question: ChunkQuestion, answer: ChunkAnswer, system: KnownSystem) -> ChunkSubmission:
        session = self.session
        for given in question.submissions:
            if given.system_id == system.id and given.answer is answer:
                if given.earlier:
                    session.count_present("submissions", given.id)
                given.repeated = True
                return given
        if system.name == DEFAULT_SYSTEM:
            quotes = answer.earlier and (row.labels or row.verdicts or row.skips)
            session.default_gave_answers |= bool(row.system or session.options.system or not quotes)
        others = [given for given in question.submissions if given.system_id == system.id]
        if any(given.earlier for given in others):
            message = _(
                "the system “%(system)s” already has another answer to this question, and both count as its traffic. "
                "A new release needs a new system name"
            )
            session.warn(row.where, message % {"system": system.name})
        elif others and not row.system and not row.asked_at:
            session.warn(row.where, _(SEVERAL_UNNAMED))
        # An export's waves mean something only for a system that has none here.
        restored = row.wave is not None and session.wave(system) == 0
        wave = row.wave if restored and row.wave else session.wave(system)
        sampled_in = row.sampled_in if restored and row.sampled else None
        given = ChunkSubmission(system.id, answer, sampled_in, 0, False, row.latency_ms, wave)
        question.submissions.append(given)
        session.summary.added["submissions"] += 1
        return given

    def _merge(self, row: Row, question: ChunkQuestion) -> None:
        session = self.session
        gains = question_gains(row, question)
        for name, value in gains.items():
            setattr(question, name, value)
        if "conversation" in gains:
            message = _(
                "the question's place and half were drawn before it had a conversation, and were kept. "
                "So turns of one conversation may lie in both halves; a new project would keep them together"
            )
            session.warn(row.where, message)
        elif row.conversation and row.conversation != question.conversation:
            message = _(
                "the question was first asked in another conversation, and stays there. "
                "Give each turn an id to keep them apart"
            )
            session.warn(row.where, message)
        if row.references and not set(map(canonical, row.references)) <= set(map(canonical, question.references)):
            session.warn(row.where, _("the question already has other references, which were kept"))
        if row.passages and row.passages != self._passages(question):
            session.warn(row.where, _("the question already has other passages, which were kept"))
        for name, value in row.meta.items():
            if question.meta[name] != value:
                message = _("the question already has another value of “%(name)s”, which was kept")
                session.warn(row.where, message % {"name": name[:80]})
        if gains and question.id:
            session.changes.append(Change(Kind.FILL, Question, question.id, gains))
        if question.earlier:
            session.count_present("questions", question.id)
            session.summary.updated += bool(gains)
            self.gained_references += [question.id] if "references" in gains else []

    def _passages(self, question: ChunkQuestion) -> list[str]:
        if not isinstance(question.passages, list):
            question.passages = Question.including_hidden.values_list("passages", flat=True).get(pk=question.id)
        return question.passages

    def read_parts(self, answer: ChunkAnswer) -> None:
        if answer.contexts is None:
            stored = Answer.including_hidden.values_list("contexts", "statements").get(pk=answer.id)
            answer.contexts, answer.statements = stored

    def fix_statements(self, answer: ChunkAnswer, statements: list[dict[str, Any]]) -> None:
        self.read_parts(answer)
        if answer.statements is None:
            answer.statements = statements
            if answer.id:
                self.session.changes.append(Change(Kind.FILL, Answer, answer.id, {"statements": statements}))


def _another_answer(*, named_by_row: bool) -> str:
    by_flag = _(
        "the system “%(system)s” already has another answer to this question. "
        "Import a new release under a new name, such as --system %(system)s-2"
    )
    in_file = _(
        "the system “%(system)s” already has another answer to this question. Give a new release a new system name, "
        "such as “%(system)s-2”: in the file, or with --system after --column ignore=HEADER for its system column"
    )
    upload = _(
        "the system “%(system)s” already has another answer to this question. Give a new release a new system name, "
        "such as “%(system)s-2”. The preview takes one for rows that name none"
    )
    return advice(command=in_file if named_by_row else by_flag, upload=upload)
