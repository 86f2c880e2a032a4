"""Inserts a chunk's new questions, answers and submissions."""

from collections.abc import Collection
from typing import Any

from annotate.data.content import ChunkQuestion
from annotate.data.session import Session
from annotate.data.writing import as_json, insert, new_ids
from annotate.models import Answer, Question, Submission
from kappadesk.identity import placement


def write_content(session: Session, questions: Collection[ChunkQuestion]) -> None:
    """Also gives the questions and answers their ids."""
    project, batch = session.project.pk, session.batch.pk
    rows: list[tuple[Any, ...]] = []
    new = [question for question in questions if not question.id]
    for question, pk in zip(new, new_ids(Question, len(new)), strict=True):
        question.id = pk
        lists = map(as_json, (question.history, question.references, question.meta, question.passages))
        drawn = (question.rank, question.sealed, question.conversation)
        drafted = as_json(question.drafted) if question.drafted else None
        rows.append((pk, project, batch, question.key, question.digest, *drawn, question.text, *lists, drafted))
    columns = "id project_id batch_id key digest rank sealed conversation text history references meta passages"
    insert(Question, f"{columns} drafted", rows)

    rows = []
    answers = [(question, answer) for question in questions for answer in question.answers.values() if not answer.id]
    for (question, answer), pk in zip(answers, new_ids(Answer, len(answers)), strict=True):
        answer.id = pk
        position, draw = placement(session.seed, question.digest, question.rank, question.conversation, answer.digest)
        statements = None if answer.statements is None else as_json(answer.statements)
        texts = (answer.text, statements, as_json(answer.contexts), as_json(answer.sources) if answer.sources else None)
        rows.append((pk, project, batch, question.id, answer.digest, position, draw, *texts))
    columns = "id project_id batch_id question_id digest position overlap_draw text statements contexts sources"
    insert(Answer, columns, rows)

    rows = [
        (batch, question.id, given.system_id, given.answer.id, given.latency_ms, given.wave, given.sampled_in)
        for question in questions
        for given in question.submissions
        if not given.id
    ]
    insert(Submission, "batch_id question_id system_id answer_id latency_ms wave sampled_in", rows)
