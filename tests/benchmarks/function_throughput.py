"""Verdicts a second from a user's function that takes 500 ms, plain and async.

    python -m tests.benchmarks.function_throughput

It runs the real command on a fresh installation (PostgreSQL if DATABASE_URL is set). It exits with 1 if 32 calls at
once reach less than 90% of the 64 verdicts a second that are possible.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.judge_throughput import CONCURRENCY, SECONDS_A_CALL, TARGET, timed_judge
from tests.benchmarks.results import add_write_option, header, row, section

# The clock starts when the file is loaded, which is before the run is planned.
SOURCE = f"""
import asyncio, pathlib, time

pathlib.Path(__file__).with_name("started").write_text(str(time.time()))

def plain(answer):
    time.sleep({SECONDS_A_CALL})
    return True

async def awaited(answer):
    await asyncio.sleep({SECONDS_A_CALL})
    return True
"""


def share_reached(folder, function, answers):
    flags = "--python", f"{folder / 'slow.py'}:{function}", "--concurrency", CONCURRENCY
    _seconds, finished = timed_judge(folder, function, answers, "ours", *flags)
    return answers / (finished - float((folder / "started").read_text())) / (CONCURRENCY / SECONDS_A_CALL)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--answers", type=int, default=1920)
    add_write_option(parser)
    args, shares = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder, section("function-throughput", args.write) as show:
        Path(folder, "slow.py").write_text(SOURCE)
        show(header("Function", "Verdicts a second"))
        for function, title in (("plain", "Plain"), ("awaited", "`async`")):
            shares.append(share := share_reached(Path(folder), function, args.answers))
            rate = share * CONCURRENCY / SECONDS_A_CALL
            show(row(f"{title}, {args.answers:,} answers", f"{rate:.1f}, or {share:.1%} of what is possible"))
    return 0 if min(shares) >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
