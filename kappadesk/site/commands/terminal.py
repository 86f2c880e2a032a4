"""What the commands that start a run share: their flags, their endpoint, and waiting for the run."""

import argparse
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from judges.models import Endpoint, Run
from judges.runs import control, keys
from judges.runs.driver import drive
from judges.runs.forecast import commonest_failures
from judges.runs.leases import RUN_CAP
from judges.runs.waits import Wait, wait_of
from judges.versions import endpoints
from kappadesk.errors import InputError
from kappadesk.functions.calling import USUAL_CONCURRENCY, USUAL_TIMEOUT
from kappadesk.text.numbers import amount
from kappadesk.text.placeholders import PLACEHOLDER

MODEL_FLAGS = "base-url endpoint model prompt cap prices"
_SECONDS_TO_REPEAT = 30  # before the same reason for waiting is printed again


def add_run_arguments(parser: argparse.ArgumentParser, *, prompt: bool = True) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--base-url", metavar="URL", help="an OpenAI-compatible server (default: OPENAI_BASE_URL)")
    where.add_argument("--endpoint", metavar="NAME", help="an endpoint that the administrator has set")
    parser.add_argument("--model", metavar="NAME", help="the chat model; for semantic-similarity, the embedding model")
    if prompt:
        parser.add_argument("--prompt", metavar="FILE", type=Path, help="a text file with your own instructions")
    parser.add_argument("--concurrency", metavar="N", type=int, help="calls at once (default: 8, or the endpoint's)")
    parser.add_argument("--cap", metavar="AMOUNT", type=float, help="pause before the run spends more than this")
    parser.add_argument(
        "--prices", metavar=("IN", "OUT"), type=float, nargs=2, help="per million tokens; kept with the endpoint"
    )
    parser.add_argument("--rate", metavar="N", type=int, help="requests a minute; kept with the endpoint")


def add_function_arguments(parser: argparse.ArgumentParser, group: Any, summary: str) -> None:
    group.add_argument("--python", metavar="FILE.py:FUNCTION", help=summary)
    parser.add_argument(
        "--timeout", metavar="SECONDS", type=float, help="for one call of your function or service (default 120)"
    )


def timeout_of(args: argparse.Namespace) -> float:
    return USUAL_TIMEOUT if args.timeout is None else args.timeout


def refuse_flags(args: argparse.Namespace, names: str, why: str) -> None:
    """`names` are separated by spaces."""
    for name in names.split():
        if getattr(args, name.replace("-", "_")) not in (None, []):
            raise InputError(f"--{name} {why}.")


def warn_if_template(prompt: str) -> str:
    if found := PLACEHOLDER.search(prompt):
        say(
            f"Warning: --prompt sends {found[0]} as it is written. For a judge's prompt with placeholders, use "
            "`kappadesk judge --template`."
        )
    return prompt


def read_prompt(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text.") from None


def chosen_address(args: argparse.Namespace, earlier: Endpoint | None) -> str:
    """The flags come first. What was used before outranks the environment, unless a model is named anew."""
    if args.base_url is not None:
        return endpoints.checked_base_url(args.base_url)
    if args.endpoint:
        return endpoints.find_endpoint(args.endpoint).base_url
    if os.environ.get("OPENAI_BASE_URL") and (args.model or not earlier):
        try:
            return endpoints.checked_base_url(os.environ["OPENAI_BASE_URL"])
        except InputError as error:
            raise InputError(f"OPENAI_BASE_URL cannot be used. {error}") from None
    if earlier:
        return earlier.base_url
    raise InputError("Say where the model is, with --base-url, --endpoint or OPENAI_BASE_URL. There is no default.")


def chosen_endpoint(args: argparse.Namespace, address: str, earlier: Endpoint | None) -> Endpoint:
    if args.endpoint:
        endpoint = endpoints.find_endpoint(args.endpoint)
    else:
        endpoint = earlier if earlier and earlier.base_url == address else endpoints.endpoint_at(address)
    return with_limits(args, endpoint)


def with_limits(args: argparse.Namespace, endpoint: Endpoint) -> Endpoint:
    """Saves the limits and prices that the flags give."""
    changes: dict[str, Any] = {}
    if args.prices:
        changes.update(input_price=args.prices[0], output_price=args.prices[1])
    if args.rate is not None:
        changes.update(requests_per_minute=args.rate)
    if (args.concurrency or 0) > endpoint.concurrency:
        if endpoint.automatic:
            changes.update(concurrency=args.concurrency)
        else:
            say(f"The administrator allows {endpoint.concurrency} calls at once at “{endpoint.name}”.")
    if args.cap is not None and not (args.prices or endpoint.has_prices):
        raise InputError("--cap needs the endpoint's prices. Give them with --prices IN OUT.")
    return endpoints.save_endpoint(endpoint, None, **changes) if changes else endpoint


def lent_key(args: argparse.Namespace, endpoint: Endpoint | None) -> str | None:
    """OPENAI_API_KEY, where this command is to send it in place of the endpoint's own."""
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not key or endpoint is None or key == endpoint.api_key or (args.endpoint and endpoint.api_key):
        return None
    pointed_here = keys.may_go_to(endpoint, key, named=args.base_url is not None)
    return endpoints.checked_key(key) if pointed_here else None


def concurrency_of(args: argparse.Namespace, endpoint: Endpoint | None) -> int | None:
    usual = USUAL_CONCURRENCY if endpoint and endpoint.automatic else None
    return usual if args.concurrency is None else args.concurrency


def limits_of(args: argparse.Namespace, endpoint: Endpoint | None) -> dict[str, Any]:
    concurrency = concurrency_of(args, endpoint)
    return {"concurrency": concurrency, "spending_cap": args.cap, "borrows_key": lent_key(args, endpoint) is not None}


def wait_for(run: Run, key: str | None, title: str, unit: str, function: Any = None) -> int:
    """Works on the run behind a progress bar, says what went wrong, and returns the exit status."""
    pause = 0.1 if sys.stderr.isatty() else 10
    explained: dict[str, float] = {}
    if key and run.endpoint:
        keys.note_pair(run.endpoint.base_url, key)
    with (
        _paused_if_interrupted(run) as interrupted,
        tqdm(desc=title, unit=f" {unit}", mininterval=pause, miniters=0) as bar,
    ):

        def show(now: Run) -> None:
            if interrupted.is_set() and now.state == Run.State.RUNNING:
                bar.write("Pausing once the calls under way are done. Press Ctrl+C again to drop them.", sys.stderr)
                control.pause(run)
            wait = wait_of(now) if now.done == bar.n else None  # spares a busy run the queries
            if wait and time.monotonic() >= explained.get(wait.reason, 0):
                explained[wait.reason] = time.monotonic() + _SECONDS_TO_REPEAT
                bar.write(wait.message, sys.stderr)
            bar.total = None if now.bookmark else now.total  # not known until all is planned
            bar.set_postfix_str(_notes(now, wait), refresh=False)
            bar.update(now.done - bar.n)

        drive(run, key=key, function=function, watch=show)
    failures = run.rows
    if run.version or run.system:
        failures = failures.filter(version=run.version) if run.version else failures.filter(system=run.system)
    for reason, count in commonest_failures(failures, 3):
        say(f"{count:,} failed: {reason}")
    if run.state == Run.State.FINISHED:
        if run.failed and run.kind != Run.Kind.DRAFT:  # it has tried others in their place
            say("Run the command again to retry only the failures.")
        return 1 if run.failed else 0
    if run.state != Run.State.PAUSED:
        ending = "was cancelled" if run.state == Run.State.CANCELLED else "was taken over by another command"
        say(f"kappadesk: The run {ending}.")
        return 1
    advice = "Run the command again" if not run.cause else "Once that is put right, run the command again"
    advice = "Run the command again with a higher --cap" if run.cause == RUN_CAP else advice
    say(f"kappadesk: The run is paused. {run.cause or 'Someone paused it.'} {advice} to resume.")
    if "key" in run.cause and key is function is None and os.environ.get("OPENAI_API_KEY"):
        say("OPENAI_API_KEY was not sent: it goes only to OPENAI_BASE_URL, or to --base-url where that is unset.")
    return 1


def say(message: str) -> None:
    print(message, file=sys.stderr)


def _notes(run: Run, wait: Wait | None) -> str:
    notes = [f"{run.failed:,} failed"] if run.failed else []
    if wait:
        length = f"{wait.seconds_waited} s so far" if wait.seconds_left is None else f"{wait.seconds_left} s more"
        notes.append(f"waiting ({wait.reason.replace('_', ' ')}) {length}")
    return ", ".join(notes if run.spent is None else [*notes, f"spent {amount(run.spent)}"])


@contextmanager
def _paused_if_interrupted(run: Run) -> Iterator[threading.Event]:
    """Or a server, now or later, would go on spending on a run that its owner had stopped.

    A first Ctrl+C only sets the event, so that what has been paid for can be kept. A second, or SIGTERM, does not wait.
    """
    interrupted = threading.Event()

    def note(*_arguments: Any) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        interrupted.set()

    handlers: dict[int, Any] = {signal.SIGINT: note, signal.SIGTERM: signal.default_int_handler}
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield interrupted
        if interrupted.is_set():
            raise KeyboardInterrupt
    except KeyboardInterrupt:
        control.pause(run)
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
