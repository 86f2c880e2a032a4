"""Counts how often the rows of one import give each answer, and at which times."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from kappadesk.formats.records import Row

MOST_TIMES = 2**31 - 1
Key = tuple[int, int]  # an answer and its system

# A signature tells apart rows about one answer: the hash of a label's or verdict's author and subject, or one of these.
_BARE = 0  # the row has neither
_TOTAL = 1  # an export's row, whose count is final however many lines repeat it


class Count(NamedTuple):
    key: Key
    times: int  # in rows without a time
    requests: dict[datetime, int]

    @property
    def merged(self) -> int:
        return (sum(self.requests.values()) or self.times) - 1


class Occurrences:
    """Rows are noted in a temporary SQLite file, so that memory does not grow with the import."""

    def __init__(self) -> None:
        self._notes = sqlite3.connect("")
        self._notes.execute("CREATE TABLE note (answer, system, time, file, signature, n, wanted)")

    def close(self) -> None:
        self._notes.close()

    def add(self, rows: Iterable[tuple[int, int, Row, bool]]) -> None:
        """Takes the answer, the system, the row, and whether another row may have the same answer and system."""
        notes = []
        for answer, system, row, repeats in rows:
            time = row.asked_at.isoformat() if row.asked_at else ""
            wanted = 1 if repeats or time or row.times > 1 else 0
            for signature in _signatures(row):
                notes.append((answer, system, time, row.file, signature, row.times, wanted))
            for asked_at, times in row.requests:
                notes.append((answer, system, asked_at.isoformat(), row.file, _TOTAL, times, 1))
        self._notes.executemany("INSERT INTO note VALUES (?, ?, ?, ?, ?, ?, ?)", notes)

    def counts(self) -> Iterator[Count]:
        """For each answer that was given more than once, or has a time."""
        found = self._notes.execute(
            f"""SELECT answer, system, time, file, signature,
            CASE signature WHEN {_TOTAL} THEN MAX(n) ELSE SUM(n) END FROM note
            WHERE answer IN (SELECT answer FROM note WHERE wanted) GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3"""
        )
        for key, notes in groupby(found, lambda note: note[:2]):
            by_time = {time: _count(some, timed=bool(time)) for time, some in groupby(notes, lambda note: note[2])}
            times = by_time.pop("", 1)
            if by_time or times > 1:
                yield Count(key, times, {datetime.fromisoformat(time): count for time, count in by_time.items()})


def _signatures(row: Row) -> Iterable[int]:
    """A label's value is part of its signature, because an annotator's other value is a correction, not a repeat."""
    if row.wave is not None:
        return (_TOTAL,)
    signatures = set()
    for label in row.labels or row.blank_labels:
        signatures.add(hash((label.annotator, label.criterion, label.part, label.value, label.source, label.blind)))
    for verdict in row.verdicts:
        signatures.add(hash((verdict.judge, verdict.criterion, verdict.version, verdict.repeat)))
    for skip in row.skips:
        signatures.add(hash((skip.annotator, skip.criterion)))
    return signatures or (_BARE,)


def _count(notes: Iterable[tuple[int, int, str, int, int, int]], *, timed: bool) -> int:
    """Rows with different signatures can tell of one occurrence, as in a long table. Rows with the same one cannot.

    Logs may overlap, so a time counts as often as the fullest file has it. Samples without a time add up over files.
    """
    by_file: dict[int, dict[int, int]] = defaultdict(dict)
    for *_, file, signature, count in notes:
        by_file[file][signature] = count
    most, summed = 1, Counter[int]()
    for signatures in by_file.values():
        most = max(most, signatures.pop(_TOTAL, 1))
        summed.update(signatures)
        most = max(most, signatures.pop(_BARE, 0) + max(signatures.values(), default=0))
    return min(most if timed else max([most, *summed.values()]), MOST_TIMES)
