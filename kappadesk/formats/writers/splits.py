"""CRAG's split of a benchmark: 30% of the questions for validation, 30% public and 40% private."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable

SPLITS = {"validation": (0, 30), "public": (30, 60), "private": (60, 100)}  # percentiles of the shuffled questions


def questions_in(split: str, seed: str, questions: Iterable[tuple[int, str]]) -> list[int]:
    """The ids in a split, of questions given as (id, digest). The draw is independent of the order and the halves.

    Questions with the same digest, as a conversation's turns have, stay in one split.
    """
    draws = sorted(
        hashlib.sha256(f"{seed}:split:{digest}".encode()).digest()[:16] + pk.to_bytes(8) for pk, digest in questions
    )
    start, end = (_boundary(draws, percentile) for percentile in SPLITS[split])
    return sorted(int.from_bytes(draw[16:]) for draw in draws[start:end])


def _boundary(draws: list[bytes], percentile: int) -> int:
    index = (len(draws) * percentile + 50) // 100
    return bisect_left(draws, draws[index][:16]) if index < len(draws) else index
