import argparse
from pathlib import Path

from annotate.models import Label, Project
from kappadesk.site.backups import restore


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "--replace", action="store_true", help="replace what is here, after backing it up; stop the server first"
    )


def run(args: argparse.Namespace) -> None:
    kept = restore(args.file, replace=args.replace)
    print(f"Restored {args.file}. Projects: {Project.objects.count():,}. Labels: {Label.with_excluded.count():,}.")
    if kept:
        print(f"What was here before is in {kept}.")
