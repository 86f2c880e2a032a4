"""Undoing an import, against making it. Each row has a label and a verdict.

python -m tests.benchmarks.undo_speed [--rows N]
"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.benchmarks import results
from tests.installation import Installation, write_answers


def seconds(installation, *arguments):
    started = time.perf_counter()
    installation.run(*arguments)
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    results.add_write_option(parser)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Installation(Path(name) / "home") as site:

        def file(grade, verdict):
            graded = {"labels": [{"annotator": "a1", "value": grade}], "verdicts": [{"judge": "j", "value": verdict}]}
            return write_answers(Path(name) / f"{grade}.jsonl", args.rows, contexts=["A source. " * 100], **graded)

        right, wrong = file("perfect", "accurate"), file("incorrect", "incorrect")
        site.run("import", "other", write_answers(Path(name) / "one.jsonl", 1))  # makes the database, as import 1
        first = seconds(site, "import", "speed", right)
        timings = {
            "That replaced every label and verdict": (
                seconds(site, "import", "speed", wrong),
                seconds(site, "undo", "speed", "--yes"),
            )
        }
        site.run("import", "speed", right)
        timings["Whose rows a later import all brought too"] = first, seconds(site, "undo", "speed", 2, "--yes")
        assert len(site.rows("speed")) == args.rows
        timings["Of new rows"] = first, seconds(site, "undo", "speed", "--yes")
        assert site.rows("speed") == []
    with results.section("undo-speed", args.write) as show:
        show(results.header(f"An import of {args.rows:,} rows", "Import, s", "Undo, s", "Ratio"))
        for case, (made, undone) in reversed(timings.items()):
            show(results.row(case, f"{made:.1f}", f"{undone:.1f}", f"{undone / made:.2f}"))
        show("", "The target is a ratio of at most 2.")


if __name__ == "__main__":
    main()
