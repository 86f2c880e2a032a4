"""What a person can say about their files, where a guess would be wrong or unsafe."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from kappadesk.errors import InputError
from kappadesk.evaluators.results import read_bounds
from kappadesk.formats.notices import Warn, ignore_warning
from kappadesk.formats.records import LabelRecord, Row
from kappadesk.text.language import gettext as _


@dataclass
class ReadOptions:
    columns: list[tuple[str, str]] = field(default_factory=list)  # (FIELD, HEADER); the other columns are guessed
    values: dict[str, str] = field(default_factory=dict)  # THEIRS to OURS; an empty OURS leaves the label out
    encoding: str = ""
    delimiter: str = ""
    header_row: int | None = None  # from 1
    sheet: str = ""
    format: str = ""  # a key of kappadesk.formats.tools.FORMATS
    annotator: str = ""  # who gave the labels that name nobody
    system: str = ""  # the import's own name for its system, which overrules a run's model
    criteria: list[str] = field(default_factory=list)  # the project's, so that a column named after one is understood
    scale: tuple[float, float] | None = None  # the worst and the best of the judges' scores, where not 0 and 1
    bar_is_text: bool = False  # " | " does not separate references
    blank_unanswered: bool = False  # a blank answer is no answer, rather than an empty one
    every_turn: bool = False  # each answer in a chat makes a row, rather than the last alone

    @classmethod
    def from_flags(
        cls, columns: Iterable[str] = (), values: Iterable[str] = (), scale: str = "", **others: Any
    ) -> "ReadOptions":
        """From the texts of `--column FIELD=HEADER`, `--value THEIRS=OURS` and `--scale LOW:HIGH`."""
        return cls(
            columns=[_pair(flag, "--column", "FIELD=HEADER") for flag in columns],
            values=dict(_pair(flag, "--value", "THEIRS=OURS") for flag in values),
            scale=read_bounds(scale),
            **others,
        )

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "ReadOptions":
        """The reverse of `to_dict`, also after a trip through JSON."""
        options = cls(**data)
        options.columns = [(name, header) for name, header in options.columns]
        options.scale = (options.scale[0], options.scale[1]) if options.scale else None
        return options

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _pair(flag: str, name: str, shape: str) -> tuple[str, str]:
    left, equals, right = flag.partition("=")
    if not equals or not left.strip():
        raise InputError(f"{name} takes {shape}, not “{flag}”.")
    return left.strip(), right.strip()


class ValueMap:
    """`--value THEIRS=OURS`, for labels and verdicts alike. THEIRS is matched after trimming and folding case."""

    def __init__(self, values: dict[str, str], warn: Warn = ignore_warning) -> None:
        self._warn = warn
        self._ours = {theirs.strip().casefold(): ours.strip() for theirs, ours in values.items()}

    def ours(self, theirs: str) -> str:
        return self._ours.get(theirs.casefold(), theirs)

    def apply(self, row: Row) -> Row:
        """A label that is mapped to nothing is left out, and such a verdict has failed."""
        given, row.labels = row.labels, self._labels(row.labels)
        if given and not row.labels:
            row.blank_labels = tuple(given)
            self._warn(row.where, _("every label of the row was left out, which can bias a random sample"))
        for verdict in row.verdicts:
            if verdict.value:
                verdict.value = self.ours(verdict.value)
                if not verdict.value and verdict.score is None:
                    verdict.status = "failed"
        return row

    def _labels(self, labels: list[LabelRecord]) -> list[LabelRecord]:
        for label in labels:
            label.value, label.history = self.ours(label.value), self._labels(label.history)
        return [label for label in labels if label.value]
