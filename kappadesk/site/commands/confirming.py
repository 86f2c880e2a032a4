"""What the commands that remove something share: they say what would go, and ask."""

import argparse
import sys

from annotate.models import Project
from kappadesk.errors import InputError
from kappadesk.site.data.removal import steps
from kappadesk.site.data.removal.outline import Outline


def add_yes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", action="store_true", help="do not ask, even if work done on the rows goes too")


def remove(project: Project, planner: steps.Planner, *, yes: bool) -> None:
    if yes:
        done = steps.carry_out(project, planner, discard_work=True, announce=_print)
    else:
        foreseen = steps.foresee(project, planner)
        _print(foreseen)
        if not sys.stdin.isatty():
            raise InputError("Nothing was changed. Add --yes to go ahead.")
        print("Go ahead? This cannot be taken back. [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().casefold() not in ("y", "yes"):
            raise InputError("Nothing was changed.")
        done = steps.carry_out(project, planner, discard_work=bool(foreseen.work), token=foreseen.token)
    print(done.unfinished or "Done.")


def _print(outline: Outline) -> None:
    print(outline.title, *outline.goes, sep="\n")
    if outline.work:
        print("That includes later work on these rows:", *outline.work, sep="\n  ")
    for note in (*outline.notes, *outline.out_of_reach):
        print(note)
    sys.stdout.flush()
