"""`make bench`: Kappadesk's speed, beside another checkout's, Potato's and Label Studio's where they are given."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks.phases import PHASES
from tests.benchmarks.results import add_write_option, header, row, section
from tests.benchmarks.workload import checkout_at
from tests.installation import CHECKOUT, Installation

PEERS = CHECKOUT.parent / "shared" / "peers"

# What is measured, our figure, the figure that it is set against, and the least that theirs / ours may be.
RATIOS = [
    ("Submit and get next, p50, Potato", "10k screen p50_ms", "potato 10k p50_ms", 5),
    ("Submit and get next, p95, Potato", "10k screen p95_ms", "potato 10k p95_ms", 5),
    ("Submit and get next, p50, Label Studio", "10k screen p50_ms", "label-studio 10k submit_and_next p50_ms", 10),
    ("Submit and get next, p95, Label Studio", "10k screen p95_ms", "label-studio 10k submit_and_next p95_ms", 10),
    ("The same as two API requests, p50, Potato", "10k api p50_ms", "potato 10k p50_ms", 5),
    ("The same as two API requests, p95, Potato", "10k api p95_ms", "potato 10k p95_ms", 5),
    ("Submit and get next at 1,000,000, p50, 10,000", "1m screen p50_ms", "10k screen p50_ms", 0.5),
    ("Submit and get next at 1,000,000, p95, 10,000", "1m screen p95_ms", "10k screen p95_ms", 0.5),
    *(
        (f"The {page} page at 1,000,000, 10,000", f"1m pages {page} p50_ms", f"10k pages {page} p50_ms", 0.5)
        for page in ("project", "review", "answers")
    ),
    ("Key to next answer, Potato", "browser key_to_next p50_ms", "potato browser key_to_next p50_ms", 6),
    ("Import of 100,000, Label Studio", "100k import seconds", "label-studio 100k import wall_s", 2),
    ("Export of 10,000, Label Studio", "10k export seconds", "label-studio 10k export_json_all wall_s", 10),
    ("First start, Label Studio", "start seconds", "label-studio first_start wall_s", 10),
    ("50 people at once, p95, Potato's one", "crowd p95_ms", "potato 10k p95_ms", 1),
]


def measure(phase, checkout):
    with (
        tempfile.TemporaryDirectory() as folder,
        Installation(Path(folder) / "home", sqlite=True, checkout=checkout) as installation,
    ):
        return dict(flattened(PHASES[phase](installation, Path(folder)), phase))


def measure_in_turns(phases, checkouts, rounds):
    """For each checkout, the median of every figure. They take turns to go first, so that both meet the same load."""
    found = [{} for _ in checkouts]
    for phase in phases:
        runs = [[] for _ in checkouts]
        for number in range(rounds):
            for index, checkout in list(enumerate(checkouts))[:: -1 if number % 2 else 1]:
                runs[index].append(measure(phase, checkout))
                print(checkout, json.dumps(runs[index][-1]), flush=True)
        for figures, own in zip(found, runs, strict=True):
            figures.update({name: round(median(run[name] for run in own), 2) for name in own[0]})
    return found


def flattened(figures, name):
    """Nested figures as pairs such as ("10k screen p50_ms", 5.1)."""
    if isinstance(figures, dict):
        for key, inner in figures.items():
            yield from flattened(inner, f"{name} {key}")
    else:
        yield name, figures


def measure_peer(script, environment, *phases):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, PEERS / script, environment, folder, *phases]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def targets_table(found):
    yield header("Work, and what it is set against", "Ours", "Theirs", "Theirs / ours", "Target")
    for work, our_path, their_path, target in RATIOS:
        ours, theirs, unit = found.get(our_path), found.get(their_path), "ms" if our_path.endswith("_ms") else "s"
        if ours is not None and theirs is None:
            yield f"| {work} | {ours} {unit} | not run | | {target} |"
        elif ours is not None:
            outcome = "met" if theirs / ours >= target else "**missed**"
            yield f"| {work} | {ours} {unit} | {theirs} {unit} | {theirs / ours:.2f} | {target}, {outcome} |"


def baseline_table(ours, theirs):
    yield header("Phase and figure", "This checkout", "Baseline", "This / baseline")
    for name, value in ours.items():
        is_cost = name.endswith(("seconds", "_s", "_ms", "_mb", "_kb"))
        yield row(name, value, theirs[name], f"{value / theirs[name]:.2f}" if is_cost and theirs[name] else "")


def measure_peers(args):
    found = {}
    if args.potato:
        for line in measure_peer("potato_baseline.py", args.potato, "10k", "browser").splitlines():
            print("potato", line, flush=True)
            found.update(flattened(json.loads(line), "potato"))
    if args.label_studio:
        printed = measure_peer("label_studio_baseline.py", args.label_studio, "--phases", "10k", "100k")
        print("label-studio", printed, flush=True)
        found.update(flattened(json.loads(printed), "label-studio"))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--potato", type=Path, metavar="VENV")
    parser.add_argument("--label-studio", type=Path, metavar="VENV")
    parser.add_argument("--baseline", type=checkout_at, metavar="CHECKOUT", help="run it too, in this environment")
    parser.add_argument("--phases", nargs="+", choices=PHASES, default=list(PHASES))
    parser.add_argument("--rounds", type=int, default=1, help="give the median of this many runs of each phase")
    add_write_option(parser)
    args = parser.parse_args()
    checkouts = [CHECKOUT, args.baseline] if args.baseline else [CHECKOUT]
    ours, *baseline = measure_in_turns(args.phases, checkouts, args.rounds)
    if baseline:
        with section("baseline", args.write) as show:
            show(*baseline_table(ours, *baseline))
    peers = measure_peers(args)
    if peers or not baseline:
        with section("speed", args.write) as show:
            show(*targets_table(ours | peers), "", header("Phase and figure", "Ours"))
            show(*(row(name, value) for name, value in ours.items()))


if __name__ == "__main__":
    main()
