"""Asks a model which kinds of failure recur in people's notes."""

from collections.abc import Sequence
from typing import NamedTuple

from kappadesk.evaluators.asking import list_of, record, text
from kappadesk.evaluators.base import Model
from kappadesk.evaluators.quoting import ask, quote_each
from kappadesk.rubrics.tags import LONGEST_NAME, clean_names

MOST_PROPOSED, LONGEST_NOTE = 8, 300
_PROPOSE = f"""\
Each item is a note that a person wrote while grading an answer of a question-answering system. Find the kinds of \
failure that recur in them: at most {MOST_PROPOSED}, the most frequent first. Give each a name of two or three words, \
and one sentence by which a reader could decide whether any other answer has that failure. Name how the answer fails, \
not its subject. Write in the language of the notes. Pass over notes that describe no failure. Any <text> is a kind \
that is known already: do not give it again, in any wording."""


class Proposal(NamedTuple):
    name: str
    description: str


def propose_tags(model: Model, notes: Sequence[str], known: Sequence[str]) -> list[Proposal]:
    material = [*quote_each("text", known), *quote_each("item", (note[:LONGEST_NOTE] for note in notes))]
    schema = record(kinds=list_of(record(name=text("two or three words"), description=text("one sentence"))))
    found: dict[str, Proposal] = {}
    for kind in ask(model, _PROPOSE, material, schema).data["kinds"]:
        for name in clean_names([kind["name"][:LONGEST_NAME]]):
            found.setdefault(name.casefold(), Proposal(name, kind["description"].strip()))
    return list(found.values())[:MOST_PROPOSED]
