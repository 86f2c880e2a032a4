"""Lists a project's imports, oldest first."""

import argparse

from annotate.data.summary import Summary
from annotate.models import Batch
from annotate.projects.lifecycle import find_project
from kappadesk.site.data.removal.undo import files_of, listed_imports
from kappadesk.site.data.wording import sentences


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT")


def run(args: argparse.Namespace) -> None:
    batches = list(listed_imports(find_project(args.project)).select_related("user"))
    width = max((len(str(batch.pk)) for batch in batches), default=0)
    for batch in batches:
        outcome = "Undone." if batch.state == Batch.State.UNDONE else sentences(Summary(**batch.summary))[0]
        who = batch.user.username if batch.user else "command line"
        print(f"{batch.pk:>{width}}  {batch.heartbeat:%Y-%m-%d %H:%M} UTC  {who}  {files_of(batch) or '–'}  {outcome}")
    if not batches:
        print("The project has no imports yet. Make one with `kappadesk import`.")
