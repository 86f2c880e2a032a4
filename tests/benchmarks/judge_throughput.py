"""Verdicts a second: `crag` against a server that takes 500 ms, and a local judge in bulk.

    python -m tests.benchmarks.judge_throughput

It runs the real command on a fresh installation (PostgreSQL if DATABASE_URL is set). It exits with 1 if 32 calls at
once reach less than 90% of the 64 verdicts a second that are possible.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.results import add_write_option, header, row, section
from tests.installation import Installation, write_answers
from tests.model_server import ModelServer

CONCURRENCY, SECONDS_A_CALL, TARGET = 32, 0.5, 0.9

# From the start of the first call to the moment when the last verdict is stored.
FINISHED = "from judges.models import Run; print(Run.objects.latest('pk').finished.timestamp())"


def timed_judge(folder, project, answers, *arguments):
    """The seconds that the whole command took, and the time at which its run finished."""
    with Installation(folder / project) as installation:
        installation.run("import", project, write_answers(folder / "rows.jsonl", answers, references=["A reference"]))
        started = time.perf_counter()
        printed = installation.run("judge", project, *arguments).stdout
        seconds = time.perf_counter() - started
        assert f"{answers:,} scored" in printed, printed
        return seconds, float(installation.python(FINISHED))


def against_a_server(folder, answers, show):
    arrivals = []

    def reply(request):
        arrivals.append(time.time())
        return {"reason": "It agrees.", "verdict": "accurate"}

    with ModelServer(reply, delay=SECONDS_A_CALL) as server:
        flags = "--base-url", server.url, "--model", "m", "--concurrency", CONCURRENCY
        seconds, finished = timed_judge(folder, "remote", answers, "crag", *flags)
    assert len(arrivals) == answers and server.most_at_once <= CONCURRENCY
    rate = answers / (finished - arrivals[0])
    share = rate / (CONCURRENCY / SECONDS_A_CALL)
    show(row(f"`crag`, {answers:,} answers", f"{rate:.1f}, or {share:.1%} of what is possible"))
    show(row("The same, with the command's start-up", f"{answers / seconds:.1f}"))
    return share


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--answers", type=int, default=1920)
    parser.add_argument("--local-answers", type=int, default=100_000)
    add_write_option(parser)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, section("judge-throughput", args.write) as show:
        show(header("Judge", "Verdicts a second"))
        share = against_a_server(Path(folder), args.answers, show)
        seconds, _ = timed_judge(Path(folder), "local", args.local_answers, "token-f1")
        show(row(f"`token-f1`, {args.local_answers:,} answers, with start-up", f"{args.local_answers / seconds:,.0f}"))
    return 0 if share >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
