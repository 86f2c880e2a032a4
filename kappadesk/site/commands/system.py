"""Renames, dates, retires or restores a system. Without an option it describes the system."""

import argparse

from annotate.projects.lifecycle import find_project
from kappadesk.site.commands.dates import day
from kappadesk.site.data import systems


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("project", metavar="PROJECT")
    add("name", metavar="NAME")
    add("--rename", metavar="NEW")
    add("--date", metavar="ISO", type=day, default=argparse.SUPPRESS, help='of its release; "" takes it away')
    state = parser.add_mutually_exclusive_group().add_argument
    state("--retire", action="store_true", help="keep its figures, and take it out of the queues and judge runs")
    state("--restore", action="store_true", help="take a retirement back")
    add("--yes", action="store_true", help="do not ask")


def run(args: argparse.Namespace) -> None:
    system = systems.find_system(find_project(args.project), args.name)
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
