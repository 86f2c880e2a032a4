"""What an import was asked to do, and what it did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from kappadesk.errors import RowError as RowError
from kappadesk.rubrics.scale import Scale

KINDS = ("questions", "answers", "submissions", "labels", "skips", "verdicts", "preferences", "pair_verdicts")
# What an import can overwrite, beside labels: a label's note, a verdict that had failed or gone stale, a verdict that
# new references make stale, how often an answer was given, a criterion's wording or options, and a project's setting.
OVERWRITTEN = ("notes", "renewed_verdicts", "outdated_verdicts", "counts", "criteria", "settings")
LISTED_INVALID_ROWS = 1000


@dataclass(frozen=True)
class StoreOptions:
    system: str = ""  # for the rows that name none
    date: "date | None" = None  # of the release of each system that the rows give answers of
    random_sample: bool = False
    skip_invalid: bool = False
    dry_run: bool = False
    rubric: Sequence[Scale] = ()
    overlap: int | None = None  # labels wanted per answer
    new_version: bool = False  # verdicts start their judge's next version, even if none differs from a stored one
    may_replace: Mapping[str, int] | None = None  # by annotator, the most labels that it may replace. None: any


@dataclass
class Summary:
    """`added` and `present` count by KINDS. An answer is distinct; a submission is one system giving it."""

    project: str = ""
    created: bool = False
    dry_run: bool = False
    rows: int = 0
    added: dict[str, int] = field(default_factory=lambda: dict.fromkeys(KINDS, 0))
    present: dict[str, int] = field(default_factory=lambda: dict.fromkeys(KINDS, 0))  # stored before this import
    new_systems: list[str] = field(default_factory=list)
    new_annotators: list[str] = field(default_factory=list)
    updated: int = 0  # stored rows that gained something, such as references
    unit: str = ""  # what counts once in these systems' scores: questions or requests. Empty: no row gave an answer
    merged: int = 0  # rows that repeat an answer of their system, and raise its count
    requests: int = 0  # in the files
    new_requests: int = 0
    new_versions: dict[str, int] = field(default_factory=dict)  # by judge: the version that its changed verdicts became
    changed_verdicts: dict[str, int] = field(default_factory=dict)  # by judge: those that its new version changes
    dropped_verdicts: dict[str, int] = field(default_factory=dict)  # by judge: those that its new version lacks
    replaced_labels: dict[str, int] = field(default_factory=dict)  # by who gave them: those that get another value
    overwritten: dict[str, int] = field(default_factory=lambda: dict.fromkeys(OVERWRITTEN, 0))
    invalid_count: int = 0
    invalid: list[str] = field(default_factory=list)  # the first LISTED_INVALID_ROWS
    formats: dict[str, str] = field(default_factory=dict)
    ignored_columns: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        return any((*self.added.values(), *self.overwritten.values(), self.updated, self.new_requests))

    def count_replaced_label(self, annotator: str, change: int) -> None:
        """`change` is -1 where a later row brings the stored value back."""
        if count := self.replaced_labels.pop(annotator, 0) + change:
            self.replaced_labels[annotator] = count
