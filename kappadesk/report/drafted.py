"""How many questions were drafted from documents, and how many of those people checked."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Drafted:
    """Of all the project's questions. One that was accepted in bulk is not checked."""

    written: int = 0  # by a model
    written_checked: int = 0
    models: tuple[str, ...] = ()
    cut: int = 0  # out of a document, with no model
    cut_checked: int = 0


def drafted_of(given: Iterable[Any]) -> Drafted:
    """Takes each question's `drafted`. One that has only evidence is its owner's own question."""
    questions = [(each["model"], each["checked"]) for each in given if each and (each["model"] or each["kind"])]
    written = [checked for model, checked in questions if model]
    cut = [checked for model, checked in questions if not model]
    models = tuple(sorted({model for model, _checked in questions if model}))
    return Drafted(len(written), sum(written), models, len(cut), sum(cut))
