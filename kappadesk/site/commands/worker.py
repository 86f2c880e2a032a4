"""Workers alone, beside a server that shares the database."""

import argparse
import signal
import sys
import time

from kappadesk.site.workers import workers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none: the environment says where the database is."""


def run(args: argparse.Namespace) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with workers():
        print("The worker is ready. Ctrl+C stops it.", file=sys.stderr, flush=True)
        while True:
            time.sleep(3600)
