"""Excludes labels from every figure, or restores them. They are kept, so it asks for no confirmation."""

import argparse

from annotate.projects import exclusions
from annotate.projects.lifecycle import find_project
from kappadesk.site.commands.dates import moment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--annotator", metavar="NAME", default="", help="this person's labels, also those still to come")
    add("--before", metavar="ISO", type=moment, help="labels given before this date or time; UTC unless it says")
    add("--before-guidelines", metavar="N", type=int, help="labels made before this version of the guidelines")
    parser.add_argument("--restore", action="store_true", help="let them count again")
    parser.add_argument("--dry-run", action="store_true", help="only say what would change")


def run(args: argparse.Namespace) -> None:
    selection = exclusions.select(find_project(args.project), args.annotator, args.before, args.before_guidelines)
    effect = (exclusions.effect_of if args.dry_run else exclusions.exclude)(selection, restore=args.restore)
    print(f"{selection}: {'would be ' if args.dry_run else ''}{'restored' if args.restore else 'excluded'}.")
    print(*exclusions.consequences(selection, effect, restore=args.restore), sep="\n")
