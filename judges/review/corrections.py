"""Corrects a reference answer, and invalidates the verdicts that used the old one."""

from collections.abc import Iterable

from django.db import transaction

from annotate.labels import references
from annotate.models import Question, ReferenceEdit, User
from judges.runs.stale import mark_stale


def correct_reference(
    user: User, question: Question, texts: Iterable[str], *, note: str = "", replaces: int | None = None
) -> ReferenceEdit:
    """`references.correct`. The verdicts that used the old reference go stale with it, and run again."""
    with transaction.atomic():
        edit = references.correct(user, question, texts, note=note, replaces=replaces)
        mark_stale(question)
    return edit
