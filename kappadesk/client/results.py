"""What the client's calls return."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from kappadesk.errors import ServerError

T = TypeVar("T")


@dataclass(frozen=True)
class ImportResult:
    """`added` and `present` count questions, answers, submissions, labels, skips and verdicts."""

    id: int
    rows: int
    added: dict[str, int]
    present: dict[str, int]  # what the project already had
    updated: int
    requests: int  # rows with a time, each of which counts in scores
    new_requests: int
    invalid_count: int  # rows left out under `skip_invalid`
    invalid: list[str]
    ignored_columns: list[str]
    warnings: list[str]
    new_versions: dict[str, int]  # by judge, the version that its changed verdicts became
    replaced_labels: dict[str, int] = field(default_factory=dict)  # by annotator

    @property
    def notices(self) -> list[str]:
        """The warnings, and what was left out."""
        columns = [f"These columns were not read: {', '.join(self.ignored_columns)}."] if self.ignored_columns else []
        rows = [f"{self.invalid_count:,} invalid rows were skipped. The first: {each}" for each in self.invalid[:1]]
        return [*self.warnings, *columns, *rows]


@dataclass(frozen=True)
class Failure:
    reason: str
    count: int


@dataclass(frozen=True)
class RunResult:
    """A finished run. It counts what it did before a pause or a kill too, but not what an earlier run stored."""

    id: int
    name: str  # of the judge or the system
    version: int | None  # of the judge
    done: int  # the failed among them
    failed: int
    failures: list[Failure] = field(default_factory=list)  # the commonest


def parsed(shape: type[T], data: Any) -> T:
    """Replies may gain fields, which are passed over."""
    try:
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        message = f"The server's {shape.__name__} cannot be read at “{place}”. Give client and server the same release."
        raise ServerError(message) from None
