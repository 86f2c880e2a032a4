import argparse
import sys
from pathlib import Path

from kappadesk.site.backups import back_up


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")


def run(args: argparse.Namespace) -> None:
    back_up(args.file)
    print(f"Backed up to {args.file}.")
    print("It holds password hashes and endpoint keys, so keep it private.", file=sys.stderr)
