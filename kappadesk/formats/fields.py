"""What a column can be. A field is written KIND[.CRITERION][@SYSTEM][:NAME], as in `label.tone@v2:a1`."""

import re
from typing import NamedTuple

from kappadesk.errors import InputError
from kappadesk.formats.native import ROW_KEYS
from kappadesk.text.language import gettext as _

# Kinds that make a label or a verdict, kinds that describe the one on their row, and kinds that hold lists of them.
LABELS = ("label", "adjudication")
VERDICTS = ("verdict", "score")
LABEL_DETAILS = (
    *("annotator", "criterion", "part", "note", "seconds", "time", "source", "blind"),
    *("rubric_version", "guidelines_version", "excluded", "spans", "tags", "checked_for"),
)
VERDICT_DETAILS = (
    *("judge", "criterion", "confidence", "reason", "status", "version", "repeat"),
    *("detail", "usage", "before_review", "spans"),
)
WINNERS = ("winner", "judge_winner")  # which of two columns of answers a person, or a judge, prefers
PAIR_SYSTEMS = ("first_system", "second_system")  # whose those two answers are, line by line
LISTS = ("labels", "verdicts", "skips")
JOINED = ("references", "contexts", "passages")  # several columns make one list

KINDS = ROW_KEYS | {*WINNERS, *PAIR_SYSTEMS, *LABELS, *VERDICTS, *LABEL_DETAILS, *VERDICT_DETAILS, "ignore"}
NAMED = (*WINNERS, "answer", "contexts", "latency_ms", "meta", *LABELS, "note", *VERDICTS, "confidence", "reason")
WITH_CRITERION = (*LABELS, *VERDICTS, "labels", "verdicts")
OF_A_SYSTEM = ("answer", "contexts", "latency_ms")  # `answer:v1` is the same as `answer@v1`
WITH_SYSTEM = (*OF_A_SYSTEM, *LABELS, *VERDICTS, *LISTS, "annotator", "note", "confidence", "reason", "tags")
SPELLINGS = {"reference": "references", "context": "contexts", "passage": "passages", "latency": "latency_ms"}
SPELLINGS |= {"value": "label", "rater": "annotator", "final": "adjudication"}

# What a page offers first. The rest are an export's own columns.
COMMON = (
    *("ignore", "id", "question", "references", "history", "passages", "meta", "conversation"),
    *("system", "answer", "contexts", "latency_ms", "asked_at"),
    *("annotator", "label", "adjudication", "criterion", "note", "tags"),
    *("judge", "verdict", "score", "confidence", "reason"),
    *WINNERS,
    *PAIR_SYSTEMS,
)


# A backslash makes the next @ or : part of a name, as in `label@llama3\:8b:a1`.
_PART = r"((?:\\[@:]|[^@:])*)"
_SPELLING = re.compile(rf"([^.@:]*)(?:\.{_PART})?(?:@((?:\\:|[^:])*))?(?::(.*))?", re.DOTALL)


class Field(NamedTuple):
    """What a column is, by whom, on which criterion, and about which system. `parse_field` reads its `str`."""

    kind: str
    name: str = ""  # the annotator, judge or slice; for the kinds in NAMED
    criterion: str = ""  # for the kinds in WITH_CRITERION; empty: the project's first
    system: str = ""  # for the kinds in WITH_SYSTEM; empty: the row's own

    def __str__(self) -> str:
        if self.kind in OF_A_SYSTEM and self.system:
            return f"{self.kind}:{self.system}"
        parts = ((".", _escaped(self.criterion)), ("@", _escaped(self.system)), (":", self.name))
        return self.kind + "".join(mark + part for mark, part in parts if part)


IGNORE = Field("ignore")


def _escaped(name: str) -> str:
    return re.sub(r"[@:]", r"\\\g<0>", name)


def _unescaped(name: str) -> str:
    return re.sub(r"\\([@:])", r"\1", name).strip()


def parse_field(spelling: str) -> Field:
    kind, criterion, system, name = _SPELLING.fullmatch(spelling).groups("")  # type: ignore[union-attr]
    kind = re.sub(r"[ -]", "_", kind.strip().lower())
    kind = SPELLINGS.get(kind, kind)
    if kind == "meta" and criterion and not name:
        name, criterion, system = spelling.partition(".")[2], "", ""
    if kind not in KINDS:
        raise InputError(
            _("“%(spelling)s” is not a field. The fields are %(names)s.")
            % {"spelling": spelling, "names": ", ".join(COMMON)}
        )
    if name and kind not in NAMED:
        raise InputError(
            _("“%(spelling)s” is not a field: only %(names)s take a name after a colon.")
            % {"spelling": spelling, "names": ", ".join(NAMED)}
        )
    if criterion and kind not in WITH_CRITERION:
        raise InputError(
            _("“%(spelling)s” is not a field: only %(names)s take a criterion.")
            % {"spelling": spelling, "names": ", ".join(WITH_CRITERION)}
        )
    if system and kind not in WITH_SYSTEM:
        raise InputError(
            _("“%(spelling)s” is not a field: only %(names)s take a system.")
            % {"spelling": spelling, "names": ", ".join(WITH_SYSTEM)}
        )
    if kind in OF_A_SYSTEM and system and name:  # these take no other name, so the colon is the system's own
        system, name = f"{system}:{name}", ""
    if kind == "answer":
        return Field(kind, system=_unescaped(system) or name.strip())
    return Field(kind, name.strip(), _unescaped(criterion), _unescaped(system))
