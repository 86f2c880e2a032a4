"""The demo of marked words: the built-in demo's answers, with their made-up words marked."""

import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from kappadesk.formats.records import LabelRecord, Row, VerdictRecord
from kappadesk.rubrics.spans import value_of
from kappadesk.site.demos import builtin

NAME = "demo-marks"
JUDGE = "unseen-words"

DESCRIPTION = (
    "The help pages demo's answers again, with the words marked that their contexts do not back. "
    "The marks by model-a are model-labelled: a language model made them. "
    f"The judge {JUDGE} is a plain rule, computed on this machine: it marks long words and numbers that are in "
    "neither the question nor the contexts. The report shows how little that is worth."
)

GUIDELINES = """\
Mark the words that the answer's **own contexts** do not back, and no more words than it takes.

- Other wording, a correct sum and harmless advice are not made up.
- What an archived page says is backed, though out of date.
- An answer that says it does not know has nothing to mark.
"""

_TELLING = re.compile(r"(?<![\[\d])\d+(?:[.,]\d+)*|[A-Za-z]{7,}")


def rows(labelled_ids: Collection[str]) -> Iterator[Row]:
    marks = tomllib.loads(Path(__file__).with_name("marks.toml").read_text(encoding="utf-8"))
    for row in builtin.rows(labelled_ids):
        quoted = ((kind, by_question.get(row.id, {}).get(row.system)) for kind, by_question in marks.items())
        spans = [{"text": text, "value": kind} for kind, text in quoted if text]
        labels = [LabelRecord(builtin.RATERS[0], value_of(spans), spans=spans)] if row.labels else []
        yield replace(row, passages=[], labels=labels, verdicts=[_verdict(row)])


def _verdict(row: Row) -> VerdictRecord:
    known = " ".join([row.question, *row.contexts]).casefold()
    unseen = (found for found in _TELLING.finditer(row.answer or "") if found[0].casefold()[:6] not in known)
    spans = [{"start": found.start(), "end": found.end()} for found in unseen]
    return VerdictRecord(JUDGE, value=value_of(spans), spans=spans)
