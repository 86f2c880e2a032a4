"""CPU time and peak memory of `kappadesk judge`, for judges that ask no model.

    python -m tests.benchmarks.local_judges [--beside OTHER_CHECKOUT]

It runs `contains` on 50,000 answers, and `rouge-l` on one answer of 5 MB, each on a fresh installation.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from pathlib import Path

from tests.installation import CHECKOUT, Installation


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
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder) / "home") as installation:
        installation.env |= {"PYTHONPATH": str(checkout), "PYTHONSAFEPATH": "1"}
        installation.run("import", "trial", source)
        process = installation.start("judge", "trial", judge)
        usage = os.wait4(process.pid, 0)[2]
        assert f"{count:,} scored" in process.log.read_text(), process.log.read_text()
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--beside", type=Path, nargs="*", default=[])
    checkouts = [CHECKOUT, *parser.parse_args().beside]
    for judge, count, words in (("contains", 50_000, 30), ("rouge-l", 1, 780_000)):
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as source:
            source.writelines(f"{json.dumps(row)}\n" for row in rows(count, words))
            source.flush()
            for checkout in checkouts:
                seconds, megabytes = measure(checkout.resolve(), judge, source.name, count)
                print(f"{judge} on {count:,}, {checkout}: {seconds:.1f} s of CPU, {megabytes:,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
