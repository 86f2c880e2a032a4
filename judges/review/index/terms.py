"""What an answer is indexed under: its words, and a term for each thing that a filter can ask of it."""

from collections.abc import Collection
from hashlib import sha256
from typing import Any

from django.db.models import QuerySet

from annotate.data.writing import among
from annotate.models import Answer, Flag, Label, Preference, Skip
from judges.review.slices import slices_of
from kappadesk.text.search_terms import index_terms

# No word starts with an underscore.
SKIPPED, NOTED = "_skipped", "_noted"


def id_term(key: str) -> str:
    return "_id" + sha256(key.encode()).hexdigest()[:16]


def slice_term(name: str) -> str:
    return "_slice" + sha256(name.encode()).hexdigest()[:16]


def note_fields() -> list[tuple[QuerySet[Any], str, str]]:
    """Where people write about an answer: the rows, their answer and their note.

    The note of a cause is left out, since it gives a verdict away.
    """
    return [
        (Label.with_excluded.all(), "answer", "note"),
        (Skip.objects.all(), "answer", "reason"),
        (Flag.objects.all(), "answer", "note"),
        (Preference.objects.all(), "first", "note"),
        (Preference.objects.all(), "second", "note"),
    ]


def notes_on(answer_ids: Collection[int]) -> list[tuple[int, str]]:
    found: list[tuple[int, str]] = []
    for rows, answer, note in note_fields():
        found += rows.filter(**{f"{answer}__in": among(answer_ids)}).exclude(**{note: ""}).values_list(answer, note)
    return found


def terms_of(answer_ids: Collection[int]) -> dict[int, tuple[int, set[str]]]:
    """The position and terms of each of these answers that exists and is not hidden."""
    answers = Answer.objects.filter(pk__in=among(answer_ids))
    fields = ("id", "position", "text", "question__text", "question__key", "question__meta")
    found = {}
    for pk, position, text, question, key, meta in answers.values_list(*fields):
        slices = {slice_term(f"{name}:{value}") for name, value in slices_of(meta)}
        found[pk] = position, index_terms(f"{question}\n{text}") | slices | {id_term(key)}
    for pk, note in notes_on(found):
        found[pk][1].update(index_terms(note), [NOTED])
    for pk in Skip.objects.filter(answer__in=among(found)).values_list("answer", flat=True):
        found[pk][1].add(SKIPPED)
    return found
