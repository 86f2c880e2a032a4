"""The report as a file."""

import json
from dataclasses import asdict
from typing import Any

from judges.report.values import Report


def as_data(report: Report) -> dict[str, Any]:
    """What the JSON holds."""
    data = asdict(report)
    del data["links"]
    return data


def render_report(report: Report, format: str) -> bytes:
    return (json.dumps(as_data(report), ensure_ascii=False, allow_nan=False, indent=1) + "\n").encode()
