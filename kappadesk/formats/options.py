"""What a person can say about their files, where a guess would be wrong or unsafe."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from kappadesk.errors import InputError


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
    criteria: list[str] = field(default_factory=list)  # the project's, so that a column named after one is understood

    @classmethod
    def from_flags(cls, columns: Iterable[str] = (), values: Iterable[str] = (), **others: Any) -> "ReadOptions":
        """From the texts of `--column FIELD=HEADER` and `--value THEIRS=OURS`."""
        return cls(
            columns=[_pair(flag, "--column", "FIELD=HEADER") for flag in columns],
            values=dict(_pair(flag, "--value", "THEIRS=OURS") for flag in values),
            **others,
        )

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "ReadOptions":
        """The reverse of `to_dict`, also after a trip through JSON."""
        options = cls(**data)
        options.columns = [(name, header) for name, header in options.columns]
        return options

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _pair(flag: str, name: str, shape: str) -> tuple[str, str]:
    left, equals, right = flag.partition("=")
    if not equals or not left.strip():
        raise InputError(f"{name} takes {shape}, not “{flag}”.")
    return left.strip(), right.strip()
