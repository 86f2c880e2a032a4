"""Tables of tags and of marked words have dated systems in date order, and then the others."""

import re

from kappadesk import calibrate
from tests.spans.rows import RUBRIC, marked_rows
from tests.tags.worlds import rows

NAMES = ("alpha", "beta", "gamma", "delta")  # in the order of their import
DATES = {"beta": "2026-03-01", "gamma": "2026-01-01", "delta": "2026-03-01"}
ORDER = ["gamma", "beta", "delta", "alpha"]


def in_tables(report, title):
    section = report.to_markdown().split(f"## {title}")[1].split("\n## ")[0]
    return re.findall("|".join(NAMES), "".join(line for line in section.splitlines() if line.startswith("|")))


def test_tags():
    given = [each for name in NAMES for each in rows(20, 20, system=name)]
    found = in_tables(calibrate(given, random_sample=True, dates=DATES), "Kinds of failure")
    assert found == [*ORDER, *ORDER[:3], *ORDER]  # all tags, over time, and the one tag's own table


def test_marked_words():
    given = [each for name in NAMES for each in marked_rows(20, system=name)]
    assert in_tables(calibrate(given, rubric=RUBRIC, random_sample=True, dates=DATES), "Marked words") == ORDER
