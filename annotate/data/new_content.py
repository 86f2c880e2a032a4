from collections.abc import Iterable

from annotate.data.content import ChunkQuestion
from annotate.data.session import Session
from annotate.data.writing import as_json, insert, new_ids
from annotate.models import Answer, Question, Submission
from kappadesk import identity


class NewContent:
    """A chunk's new questions, answers and submissions, hashed and encoded before the write lock is taken."""

    def __init__(self, session: Session, questions: Iterable[ChunkQuestion]) -> None:
        self._owners = session.project.pk, session.batch.pk
        self._questions, self._answers, self._submissions = [], [], []
        for question in questions:
            if not question.id:
                lists = map(as_json, (question.history, question.references, question.meta, question.passages))
                place = (question.rank, question.sealed, question.conversation)
                values = (question.key, question.digest, *place, question.text, *lists)
                self._questions.append((question, values))
            for answer in question.answers.values():
                if not answer.id:
                    position, draw = identity.placement(
                        session.seed, question.digest, question.rank, question.conversation, answer.digest
                    )
                    statements = None if answer.statements is None else as_json(answer.statements)
                    own = (answer.digest, position, draw, answer.text, statements, as_json(answer.contexts))
                    self._answers.append((question, answer, own))
            self._submissions += [(question, given) for given in question.submissions if not given.id]

    def write(self) -> None:
        """Also gives the questions and answers their ids."""
        owners = self._owners
        for (question, _), pk in zip(self._questions, new_ids(Question, len(self._questions)), strict=True):
            question.id = pk
        for (_, answer, _), pk in zip(self._answers, new_ids(Answer, len(self._answers)), strict=True):
            answer.id = pk
        insert(
            Question,
            "id project_id batch_id key digest rank sealed conversation text history references meta passages",
            [(question.id, *owners, *values) for question, values in self._questions],
        )
        insert(
            Answer,
            "id project_id batch_id question_id digest position overlap_draw text statements contexts",
            [(answer.id, *owners, question.id, *values) for question, answer, values in self._answers],
        )
        insert(
            Submission,
            "batch_id question_id system_id answer_id latency_ms wave sampled_in",
            [
                (
                    owners[1],
                    question.id,
                    given.system_id,
                    given.answer.id,
                    given.latency_ms,
                    given.wave,
                    given.sampled_in,
                )
                for question, given in self._submissions
            ],
        )
