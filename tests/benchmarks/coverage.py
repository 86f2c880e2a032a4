"""How often each 95% interval holds the truth: python -m tests.benchmarks.coverage --nq301 DIR"""

import argparse
import sys
from pathlib import Path

import numpy as np

from kappadesk.site.demos import nq301
from tests.benchmarks.results import add_write_option, header, row, section
from tests.pairs.simulations import WIN_RATES
from tests.spans.simulations import SPANS
from tests.stats import simulations
from tests.stats.populations import judge, nq301_tables
from tests.stats.tag_simulations import TAGS

SIZES = (50, 100, 300)
FLOOR = 0.935
GROUPS = {
    "scores": simulations.SCORES,
    "kappa": simulations.KAPPAS,
    "agreement": simulations.AGREEMENT,
    "diagnostics": simulations.DIAGNOSTICS,
    "win-rates": WIN_RATES,
    "spans": SPANS,
    "tags": TAGS,
}


def nq301_scenarios(folder):
    scores, verdicts, answers = nq301_tables(nq301.rows(folder))
    distinct = np.unique(answers, return_index=True)[1]
    rated = distinct[~np.isnan(scores.ravel()[distinct])]
    judges = [judge(table.ravel()[rated]) for table in verdicts]
    return {
        "NQ301, GPT-4": lambda _: simulations.both_targets(scores.ravel()[rated], judges[:1]),
        "NQ301, three judges": lambda _: simulations.both_targets(scores.ravel()[rated], judges),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--draws", type=int, default=4000)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--nq301", type=Path, help="the folder of NQ301's files")
    add_write_option(parser)
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    with section("coverage", options.write) as show:
        return run(options, show)


def run(options, show):
    lowest = 1.0
    for group in options.groups or GROUPS:
        public = nq301_scenarios(options.nq301) if options.nq301 and group == "scores" else {}
        show(f"`{group}`: coverage % / mean width, {options.draws:,} draws", "")
        show(header("Case", "Figure", *(f"n = {n}" for n in options.sizes)))
        for name, scenario in (public | GROUPS[group]).items():
            results = [simulations.measure(scenario, n, options.draws) for n in options.sizes]
            for figure in (figure for figure in results[0] if all(figure in result for result in results)):
                cells = [result[figure] for result in results]
                lowest = min(lowest, *(cell[0] for cell in cells))
                show(row(name, figure, *(f"{100 * coverage:.1f} / {width:.3f}" for coverage, width, _ in cells)))
        show("")
    show(f"Lowest coverage: {lowest:.1%}, against a floor of {FLOOR:.1%}.")
    return int(lowest < FLOOR)


if __name__ == "__main__":
    sys.exit(main())
