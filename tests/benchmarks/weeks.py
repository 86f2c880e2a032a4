"""How often the report and the gate are sure and wrong in a team's ordinary weeks.

python -m tests.benchmarks.weeks [WORDS...] [--draws N]
"""

import argparse
import os
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from multiprocessing import get_context

import django
import numpy as np

from tests.benchmarks.results import add_write_option, header, row, section

LEAST_COVERAGE, MOST_FALSE = 0.93, 0.07


def set_up():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.core.management import call_command

    from tests.weeks import projects

    call_command("migrate", verbosity=0)
    projects.IN_MEMORY = True


def measure(title, draws):
    """The share of draws in which each figure was given, its interval held the truth, and each claim was made."""
    from django.db import transaction

    from tests.weeks.situations import SITUATIONS

    covered, given, false, true = (defaultdict(list) for _ in range(4))
    for draw in range(draws):
        with transaction.atomic():
            seen = SITUATIONS[title](np.random.default_rng(draw))
            transaction.set_rollback(True)
        for name, (estimate, truth) in seen.figures.items():
            given[name].append(estimate.value is not None)
            if estimate.value is not None:
                covered[name].append(estimate.low - 1e-9 <= truth <= estimate.high + 1e-9)
        for found, claims in ((false, seen.false), (true, seen.true)):
            for name, made in claims.items():
                found[name].append(bool(made))
    return [{name: float(np.mean(each)) for name, each in found.items()} for found in (covered, given, false, true)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the situations whose names hold one of these")
    parser.add_argument("--draws", type=int, default=400)
    add_write_option(parser)
    options = parser.parse_args()
    with section("weeks", options.write) as show:
        return run(options, show)


def run(options, show):
    set_up()
    from tests.weeks.situations import SITUATIONS

    names = [name for name in SITUATIONS if not options.words or any(word in name for word in options.words)]
    show(
        header(
            "Situation", "Gives a figure", "Lowest coverage", "Most frequent false claim", "Least frequent true claim"
        )
    )
    missed = False
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=set_up) as pool:
        for name, (covered, given, false, true) in zip(
            names, pool.map(measure, names, repeat(options.draws)), strict=True
        ):
            cells = [f"{100 * min(each.values()):.1f}%" if each else "" for each in (given, covered)]
            for claims, pick in ((false, max), (true, min)):
                claim = pick(claims, key=claims.get, default="")
                cells.append(claim and f"{100 * claims[claim]:.1f}% ({claim})")
            missed |= min(covered.values(), default=1) < LEAST_COVERAGE or max(false.values(), default=0) > MOST_FALSE
            show(row(name, *cells))
    show("", f"Each situation has {options.draws:,} draws.")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
