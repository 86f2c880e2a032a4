"""What the report says of excluded labels, and of those that were made under earlier guidelines."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple


@dataclass(frozen=True)
class Excluded:
    """Labels on the report's criterion that are kept, and count nowhere. Each is under the first reason that fits."""

    labels: int = 0
    by_annotator: dict[str, int] = field(default_factory=dict)
    before: str | None = None
    by_date: int = 0
    before_guidelines: int | None = None  # a version
    by_guidelines: int = 0
    reviews: int = 0  # settlements and changes, of labels that are all excluded
    imported: int = 0  # they came with that mark
    sample_gaps: int = 0  # answers of an imported random sample that are left without a label


@dataclass(frozen=True)
class Guidelines:
    """How many of the labels that count were made under which guidelines. One that was replaced is left out."""

    version: int = 1
    current: int = 0  # this and the next two are counted once there has been a change
    earlier: int = 0
    unknown: int = 0


class DatedLabel(NamedTuple):
    answer_id: int
    part: str
    annotator: str
    guidelines_version: int | None
    time: datetime


def excluded_of(
    labels: Iterable[tuple[str, str]], before: datetime | None, before_guidelines: int, sample_gaps: int
) -> Excluded:
    """`labels` has the reason and the annotator of each."""
    labels = list(labels)
    reasons = Counter(reason for reason, _name in labels)
    by_date, by_guidelines, reviews = reasons["date"], reasons["guidelines"], reasons["review"]
    return Excluded(
        labels=len(labels),
        by_annotator=dict(sorted(Counter(name for reason, name in labels if reason == "annotator").items())),
        before=before.astimezone(UTC).isoformat() if before else None,
        by_date=by_date,
        before_guidelines=before_guidelines if before_guidelines > 1 else None,
        by_guidelines=by_guidelines,
        reviews=reviews,
        imported=len(labels) - reasons["annotator"] - by_date - by_guidelines - reviews,
        sample_gaps=sample_gaps,
    )


def guidelines_of(labels: Iterable[DatedLabel], version: int, changed_at: datetime | None) -> Guidelines:
    """`labels` come oldest first. One without a version is known to be earlier if it is older than the change."""
    if version == 1:
        return Guidelines()
    latest = {(label.answer_id, label.part, label.annotator): label for label in labels}.values()
    current = sum(label.guidelines_version == version for label in latest)
    unknown = sum(label.guidelines_version is None and not (changed_at and label.time < changed_at) for label in latest)
    return Guidelines(version, current, len(latest) - current - unknown, unknown)
