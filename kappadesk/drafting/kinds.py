"""The kinds of question. The first five follow CRUD-RAG (Lyu and others, 2024)."""

from collections.abc import Iterable
from enum import StrEnum

from kappadesk.errors import InputError
from kappadesk.text.language import gettext as _
from kappadesk.text.language import gettext_noop


class Kind(StrEnum):
    SINGLE = "single"
    MULTI = "multi"
    CONTINUE = "continue"
    SUMMARY = "summary"
    CORRECT = "correct"
    UNANSWERABLE = "unanswerable"
    FALSE_PREMISE = "false-premise"


MEANINGS = {
    Kind.SINGLE: gettext_noop("A fact that one passage states"),
    Kind.MULTI: gettext_noop("A question that takes two or three documents"),
    Kind.CONTINUE: gettext_noop("Continue a text from its first half"),
    Kind.SUMMARY: gettext_noop("Summarise a document's subject from the other documents"),
    Kind.CORRECT: gettext_noop("Correct a factual error in a text"),
    Kind.UNANSWERABLE: gettext_noop("A question that the documents do not answer"),
    Kind.FALSE_PREMISE: gettext_noop("A question that assumes what a passage contradicts"),
}


def find_kinds(names: Iterable[str]) -> list[Kind]:
    """In their usual order. No names are all kinds."""
    wanted = {name.strip().lower().replace("_", "-") for name in names} - {""}
    if unknown := wanted.difference(Kind):
        message = _("“%(name)s” is not a kind of question. The kinds are: %(names)s.")
        raise InputError(message % {"name": min(unknown), "names": ", ".join(Kind)})
    return [kind for kind in Kind if kind in wanted or not wanted]
