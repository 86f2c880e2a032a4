"""Two answers side by side: the native row's `pair` and `preferences`, and how people spell a winner."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.advice import advice
from kappadesk.formats.cells import CellError, bad_value
from kappadesk.formats.contexts import split_contexts
from kappadesk.rubrics.preferences import FIRST, IMPORT, SECOND, SOURCES, TIE, WINNERS
from kappadesk.text.language import gettext as _

_SPELLINGS = {
    FIRST: "first a left 1 左 左边 第一个 甲",
    SECOND: "second b right 2 右 右边 第二个 乙",
    TIE: "tie tied draw both neither equal same tiebothbad bothbad bothgood 平 平局 持平 相同",
}
_PLACES = {spelling: winner for winner, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_NOUN = re.compile(r"^(model|system|answer|response|output|回答|模型)|(isbetter|better|wins|更好)$")


@dataclass(slots=True)
class Side:
    system: str
    answer: str | None = None  # None: the system's stored answer
    contexts: list[str] = field(default_factory=list)
    sources: list[dict[str, Any]] = field(default_factory=list)


@dataclass(slots=True)
class PreferenceRecord:
    """A person's or a judge's. Without a winner, the person skipped the pair, or the judge failed."""

    annotator: str = ""
    judge: str = ""
    winner: str = ""
    note: str = ""
    source: str = IMPORT
    blind: bool = True
    sampled: bool = False
    excluded: bool = False
    seconds: float | None = None
    time: datetime | None = None
    guidelines_version: int | None = None
    swapped: bool = False
    reason: str = ""
    cost: float | None = None


_READERS: Mapping[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("annotator", "judge", "source"), cells.name),
    **dict.fromkeys(("note", "reason"), cells.text),
    **dict.fromkeys(("blind", "sampled", "excluded", "swapped"), cells.flag),
    "seconds": cells.duration,
    "time": cells.moment,
    "guidelines_version": cells.whole,
    "cost": cells.number,
}


def read_pair(value: Any, unknown: list[str]) -> list[Side]:
    """`unknown` gains the keys that were ignored. Sides that name no system are the systems “first” and “second”."""
    if cells.is_blank(found := cells.decoded(value)) or found == []:
        return []
    if type(found) is not list or len(found) != 2:
        raise bad_value(_("a pair is a list of two answers, and not %(value)s"), value)
    sides = []
    for place, item in zip((FIRST, SECOND), found, strict=True):
        data = item if type(item) is dict else {"answer": item}
        unknown += data.keys() - {"system", "answer", "contexts"}
        answer = None if data.get("answer") is None else cells.text(data["answer"])
        contexts = split_contexts(cells.passage_items(data["contexts"])) if data.get("contexts") else ([], [])
        sides.append(Side(cells.name(data.get("system")) or place, answer, *contexts))
    return sides


def read_preferences(
    value: Any, pair: Sequence[Side], unknown: list[str], warn: Callable[[str], None]
) -> list[PreferenceRecord]:
    found = []
    for data in cells.objects(value):
        if not pair:
            raise CellError(_("the row has preferences, but no “pair” of answers"))
        unknown += data.keys() - {*_READERS, "winner", "skipped", "status"}
        values = ((key, read(data[key])) for key, read in _READERS.items() if data.get(key) is not None)
        record = PreferenceRecord(**{key: each for key, each in values if each is not None})
        if bool(record.annotator) == bool(record.judge):
            raise bad_value(_("the preference %(value)s must name either an annotator or a judge"), data)
        record.source = record.source if record.source in SOURCES else IMPORT
        said = cells.name(data.get("winner"))
        if not (data.get("skipped") is True or data.get("status") == "failed"):
            record.winner = winner_meant(said, [[side.system] for side in pair])
            if not record.winner and record.annotator:
                raise no_winner(said, [side.system for side in pair])
            if not record.winner:
                warn(_("a judge's winner is none of first, second and tie, so that verdict counts as failed"))
        found.append(record)
    return found


def winner_meant(text: str, names: Sequence[Sequence[str]]) -> str:
    """Empty if it is none. `names` are what each side is called, which comes before the words for their places."""
    if text in WINNERS:
        return text
    for spell in (str, _bare):
        meant = [spell(text) in {spell(name) for name in own if name} for own in names]
        if text and spell(text) and sum(meant) == 1:
            return FIRST if meant[0] else SECOND
    return _PLACES.get(_bare(text), "")


def _bare(text: str) -> str:
    """“Model A”, “response_a” and “A is better” are all “a”. pandas writes 1 as 1.0."""
    plain = re.sub(r"^(\d)\.0$", r"\1", unicodedata.normalize("NFKC", text).casefold())
    return _NOUN.sub("", re.sub(r"[\W_]", "", plain))


def no_winner(said: str, systems: Sequence[str], mappable: bool = False) -> CellError:
    message = _("the winner “%(value)s” is none of first, second, tie, “%(one)s” and “%(other)s”. %(way)s")
    way = _("Correct the file")
    if mappable:  # only a table's values are
        way = advice(command=f'Say which it means with --value "{said[:60]}=WINNER"', upload=_("Say which it means"))
    return CellError(message % {"value": said[:60], "one": systems[0], "other": systems[1], "way": way})
