"""`make bench`: Kappadesk's speed, beside Potato's and Label Studio's where their environments are given."""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import reduce
from pathlib import Path

from tests.benchmarks.phases import PHASES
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


def measure_ours(phase):
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder) / "home", sqlite=True) as installation:
        return PHASES[phase](installation, Path(folder))


def measure_peer(script, environment, *phases):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, PEERS / script, environment, folder, *phases]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def table(found):
    def figure(path):
        return reduce(lambda within, key: (within or {}).get(key), path.split(), found)

    yield "| Work, and what it is set against | Ours | Theirs | Theirs / ours | Target |\n|---|---|---|---|---|"
    for work, our_path, their_path, target in RATIOS:
        ours, theirs, unit = figure(our_path), figure(their_path), "ms" if our_path.endswith("_ms") else "s"
        if ours is not None and theirs is None:
            yield f"| {work} | {ours} {unit} | not run | | {target} |"
        elif ours is not None:
            outcome = "met" if theirs / ours >= target else "**missed**"
            yield f"| {work} | {ours} {unit} | {theirs} {unit} | {theirs / ours:.2f} | {target}, {outcome} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--potato", type=Path, metavar="VENV")
    parser.add_argument("--label-studio", type=Path, metavar="VENV")
    parser.add_argument("--phases", nargs="+", choices=PHASES, default=list(PHASES))
    args = parser.parse_args()
    found = {}
    for phase in args.phases:
        found[phase] = measure_ours(phase)
        print(phase, json.dumps(found[phase]), flush=True)
    if args.potato:
        lines = measure_peer("potato_baseline.py", args.potato, "10k", "browser").splitlines()
        found["potato"] = {phase: figures for line in lines for phase, figures in json.loads(line).items()}
        print("potato", json.dumps(found["potato"]), flush=True)
    if args.label_studio:
        printed = measure_peer("label_studio_baseline.py", args.label_studio, "--phases", "10k", "100k")
        found["label-studio"] = json.loads(printed)
        print("label-studio", json.dumps(found["label-studio"]))
    print("", *table(found), sep="\n")


if __name__ == "__main__":
    main()
