"""Renames, dates, retires, restores or deletes a system. Without an option it describes the system."""

import argparse
from functools import partial

from annotate.projects.lifecycle import find_project
from kappadesk.errors import InputError
from kappadesk.site.commands import confirming
from kappadesk.site.commands.dates import day
from kappadesk.site.data import systems
from kappadesk.site.data.removal.systems import plan_deletion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("project", metavar="PROJECT")
    add("name", metavar="NAME")
    add("--rename", metavar="NEW")
    add("--date", metavar="ISO", type=day, default=argparse.SUPPRESS, help='of its release; "" takes it away')
    state = parser.add_mutually_exclusive_group().add_argument
    state("--retire", action="store_true", help="keep its figures, and take it out of the queues and judge runs")
    state("--restore", action="store_true", help="take a retirement back")
    state("--delete", action="store_true", help="remove it, and the answers that only it gave")
    confirming.add_yes(parser)


def run(args: argparse.Namespace) -> None:
    system = systems.find_system(find_project(args.project), args.name)
    if args.delete:
        if args.rename is not None or "date" in args:
            raise InputError("--delete cannot be combined with --rename or --date.")
        confirming.remove(system.project, partial(plan_deletion, system), yes=args.yes)
        return
    if args.rename is not None:
        systems.rename(system, args.rename)
    if "date" in args:
        systems.set_date(system, args.date)
    changes = (args.retire or args.restore) and system.retired != args.retire
    if args.retire or args.restore:
        systems.set_retired(system, args.retire)
    dated = f"is dated {system.date}" if system.date else "has no date"
    print(f"“{system.name}” is {'retired' if system.retired else 'live'}, and {dated}.")
    if changes:
        print(systems.consequence(system, retiring=args.retire))
