"""Results a second through `Client`, from a judge or a system that takes 500 ms, plain and async.

    python -m tests.benchmarks.client_throughput

It starts a real server on a fresh installation (PostgreSQL if DATABASE_URL is set), and times each whole call. It exits
with 1 if 32 calls at once reach less than 90% of the 64 results a second that are possible.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from pathlib import Path

from kappadesk.client import Client
from tests.benchmarks.judge_throughput import CONCURRENCY, SECONDS_A_CALL, TARGET
from tests.benchmarks.results import add_write_option, header, row, section
from tests.installation import Installation, write_answers


def plain(question):
    time.sleep(SECONDS_A_CALL)
    return "perfect"


async def awaited(question):
    await asyncio.sleep(SECONDS_A_CALL)
    return "perfect"


def rate_of(call, function, count, **names):
    started = time.perf_counter()
    run = call(function, concurrency=CONCURRENCY, progress=False, **names)
    assert (run.done, run.failed) == (count, 0), run
    return count / (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--answers", type=int, default=1920)
    add_write_option(parser)
    args, shares = parser.parse_args(), []
    with (
        tempfile.TemporaryDirectory() as folder,
        Installation(Path(folder, "home")) as site,
        section("client-throughput", args.write) as show,
    ):
        token = site.run("user", "add", "admin", "--admin", "--token").stdout
        project = Client(site.serve().url, token).project("Speed", create=True)
        project.add(write_answers(Path(folder, "rows.jsonl"), args.answers))
        show(header(f"Function, {args.answers:,} calls", "Results a second"))
        for role, call, key in (("judge", project.judge, "name"), ("system", project.answer, "system")):
            for kind, function in (("Plain", plain), ("`async`", awaited)):
                rate = rate_of(call, function, args.answers, **{key: function.__name__})
                shares.append(share := rate / (CONCURRENCY / SECONDS_A_CALL))
                show(row(f"{kind} {role}", f"{rate:.1f}, or {share:.1%} of what is possible"))
    return 0 if min(shares) >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
