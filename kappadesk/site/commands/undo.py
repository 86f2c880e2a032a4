"""Takes an import back."""

import argparse
from functools import partial

from annotate.projects.lifecycle import find_project
from kappadesk.site.commands import confirming
from kappadesk.site.data.removal.undo import find_import, plan_undo


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT")
    parser.add_argument("number", metavar="NUMBER", type=int, nargs="?", help="from `imports` (default: the latest)")
    confirming.add_yes(parser)


def run(args: argparse.Namespace) -> None:
    project = find_project(args.project)
    number = find_import(project, args.number).pk  # another may end while the person reads the question
    confirming.remove(project, partial(plan_undo, project, number), yes=args.yes)
