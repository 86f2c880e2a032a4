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
    invalid_count: int  # rows left out under `skip_invalid`
    invalid: list[str]
    ignored_columns: list[str]
    warnings: list[str]
    # These are None from an older server, which has stored the import all the same.
    requests: int | None = None  # rows with a time, each of which counts in scores
    new_requests: int | None = None
    new_versions: dict[str, int] | None = None  # by judge, the version that its changed verdicts became
    replaced_labels: dict[str, int] | None = None  # by annotator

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
    warning: str = ""  # that a judge's scale is assumed, and may be wrong


def parsed(shape: type[T], data: Any) -> T:
    """Replies may gain fields, which are passed over."""
    try:
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        message = f"The server is older or newer than this client: its {shape.__name__} cannot be read at “{place}”."
        raise ServerError(f"{message} Give both the same release.") from None
