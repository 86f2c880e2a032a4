"""Prints a benchmark's results. With --write, they also replace its marked section of docs/benchmarks.md."""

import platform
import re
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.installation import CHECKOUT

PAGE = CHECKOUT / "docs" / "benchmarks.md"


def add_write_option(parser):
    parser.add_argument("--write", action="store_true", help="put the results in docs/benchmarks.md")


@contextmanager
def section(name, write):
    """Gives a function that prints lines of Markdown. A run that raises leaves the page as it was."""
    lines = []

    def show(*more):
        print(*more, sep="\n", flush=True)
        lines.extend(more)

    yield show
    if write:
        body = "\n".join([f"```sh\n{_command()}\n```\n", *lines, "", _hardware()])
        PAGE.write_text(replaced(PAGE.read_text(encoding="utf-8"), name, body), encoding="utf-8")


def replaced(page, name, body):
    start, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->"
    return f"{page[: page.index(start)]}{start}{body}\n{page[page.index(end) :]}"


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def header(*cells):
    return f"{row(*cells)}\n{'|---' * len(cells)}|"


def _command():
    """As it was typed, with DIR for each absolute path, which would mean nothing on another machine."""
    arguments = (re.sub(r"(^|=)/.*", r"\1DIR", argument) for argument in sys.argv[1:])
    return shlex.join(["python", "-m", f"tests.benchmarks.{Path(sys.argv[0]).stem}", *arguments])


def _hardware():
    cpus = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", cpus.read_text()) if cpus.exists() else None
    return (
        f"Measured on {psutil.cpu_count()} cores ({named[1] if named else platform.machine()}) with "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()} and Python {platform.python_version()}."
    )
