"""Removes questions, and every copy of their text that the site holds."""

import argparse
from functools import partial

from annotate.projects.lifecycle import find_project
from kappadesk.errors import InputError
from kappadesk.site.commands import confirming
from kappadesk.site.data.removal.forget import plan_forgetting
from kappadesk.text.storable import storable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT")
    which = parser.add_mutually_exclusive_group(required=True).add_argument
    which(
        "--id", metavar="ID", nargs="+", action="extend", default=[], type=storable, help="or the text, if it has none"
    )
    which("--where", metavar="KEY=VALUE", action="append", default=[], type=storable, help="a value of their meta")
    confirming.add_yes(parser)


def run(args: argparse.Namespace) -> None:
    if len(args.where) > 1:
        raise InputError("Give --where once. Run the command again for another value.")
    project = find_project(args.project)
    confirming.remove(project, partial(plan_forgetting, project, args.id, "".join(args.where)), yes=args.yes)
