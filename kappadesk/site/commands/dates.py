"""Dates and times as options take them."""

import argparse
from datetime import UTC, date, datetime


def moment(text: str) -> datetime:
    """A time without a zone is in UTC."""
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        raise argparse.ArgumentTypeError(f"“{text}” is not a date such as 2026-01-31, or 2026-01-31T09:30Z") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def day(text: str) -> date | None:
    return moment(text).date() if text else None
