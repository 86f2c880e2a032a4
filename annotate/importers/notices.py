from collections.abc import Callable

Warn = Callable[[str, str], None]  # where, and what

MOST_KINDS = 100


class Notices:
    """Warnings, each told once: with its first place and the number of others."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self._last: dict[str, str] = {}
        self._counts: dict[str, int] = {}

    def warn(self, where: str, message: str) -> None:
        if message in self._counts:
            self._counts[message] += where != self._last[message]
            self._last[message] = where
        elif len(self._counts) < MOST_KINDS:
            self._first[message], self._last[message], self._counts[message] = where, where, 1

    def sentences(self) -> list[str]:
        return [
            f"{self._first[message]}{f' and {count - 1:,} more' if count > 1 else ''}: {message}."
            for message, count in self._counts.items()
        ]


def unheard(where: str, message: str) -> None:
    """For a first look at rows that will be read again."""
