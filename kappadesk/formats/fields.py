"""What a column can be. A field is written KIND[.CRITERION][:NAME], as in `label.fluency:rater-1`."""

import re
from typing import NamedTuple

from kappadesk.errors import InputError
from kappadesk.formats.native import ROW_KEYS
from kappadesk.text.language import gettext as _

# Kinds that make a label or a verdict, kinds that describe the one on their row, and kinds that hold lists of them.
LABELS = ("label", "adjudication")
VERDICTS = ("verdict", "score")
LABEL_DETAILS = ("annotator", "criterion", "part", "note", "seconds", "time", "source", "blind", "rubric_version")
VERDICT_DETAILS = (
    *("judge", "criterion", "confidence", "reason", "status", "version", "repeat"),
    *("detail", "usage", "before_review"),
)
LISTS = ("labels", "verdicts", "skips")
JOINED = ("references", "contexts", "passages")  # several columns make one list

KINDS = ROW_KEYS | {*LABELS, *VERDICTS, *LABEL_DETAILS, *VERDICT_DETAILS, "ignore"}
NAMED = ("answer", "contexts", "latency_ms", "meta", *LABELS, "note", *VERDICTS, "confidence", "reason")
WITH_CRITERION = (*LABELS, *VERDICTS, "labels", "verdicts")
SPELLINGS = {"reference": "references", "context": "contexts", "passage": "passages", "latency": "latency_ms"}
SPELLINGS |= {"value": "label", "rater": "annotator", "final": "adjudication"}

# What a page offers first. The rest are an export's own columns.
COMMON = (
    *("ignore", "id", "question", "references", "history", "passages", "meta", "conversation"),
    *("system", "answer", "contexts", "latency_ms", "asked_at"),
    *("annotator", "label", "adjudication", "criterion", "note"),
    *("judge", "verdict", "score", "confidence", "reason"),
)


class Field(NamedTuple):
    kind: str
    name: str = ""  # the system, annotator, judge or slice that the column belongs to
    criterion: str = ""

    def __str__(self) -> str:
        return self.kind + (f".{self.criterion}" if self.criterion else "") + (f":{self.name}" if self.name else "")


IGNORE = Field("ignore")


def parse_field(spelling: str) -> Field:
    head, _colon, name = spelling.partition(":")
    kind, _dot, criterion = head.partition(".")
    kind = re.sub(r"[ -]", "_", kind.strip().lower())
    kind = SPELLINGS.get(kind, kind)
    if kind == "meta" and criterion and not name:
        name, criterion = criterion, ""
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
    return Field(kind, name.strip(), criterion.strip())
