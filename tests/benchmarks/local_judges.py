"""CPU time and peak memory of `kappadesk judge`, for judges that ask no model.

    python -m tests.benchmarks.local_judges [--baseline CHECKOUT]

It runs `contains` on 50,000 answers, and `rouge-l` on one answer of 5 MB, each on a fresh installation.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.results import add_write_option, header, row, section
from tests.benchmarks.workload import checkout_at
from tests.installation import CHECKOUT, Installation

WORK = [("contains", "50,000 answers of 30 words", 50_000, 30), ("rouge-l", "one answer of 5 MB", 1, 780_000)]


def rows(count, words):
    draw = random.Random(0)
    vocabulary = [f"w{n}" for n in range(20_000)]
    for number in range(count):
        answer = draw.choices(vocabulary, k=words)
        reference = " ".join(answer[3:5] if number % 2 else draw.choices(vocabulary, k=2))
        question = f"What is item {number}?"
        yield {"id": number, "question": question, "references": [reference], "answer": f"It is {' '.join(answer)}."}


def measure(checkout, judge, source, count):
    """CPU seconds and peak megabytes of the whole command."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Installation(Path(folder) / "home", checkout=checkout) as installation,
    ):
        installation.run("import", "trial", source)
        process = installation.start("judge", "trial", judge)
        usage = os.wait4(process.pid, 0)[2]
        assert f"{count:,} scored" in process.log.read_text(), process.log.read_text()
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--baseline", type=checkout_at, metavar="CHECKOUT")
    add_write_option(parser)
    args = parser.parse_args()
    checkouts = {"This checkout": CHECKOUT} | ({"Baseline": args.baseline} if args.baseline else {})
    with section("local-judges", args.write) as show:
        show(header("CPU time and peak memory", *checkouts))
        for judge, work, count, words in WORK:
            with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as source:
                source.writelines(f"{json.dumps(each)}\n" for each in rows(count, words))
                source.flush()
                found = [measure(checkout, judge, source.name, count) for checkout in checkouts.values()]
            show(row(f"`{judge}`, {work}", *(f"{seconds:.1f} s, {megabytes:,.0f} MB" for seconds, megabytes in found)))


if __name__ == "__main__":
    main()
