"""Writes a project's questions, answers, labels and verdicts to a file, or to standard output."""

import argparse
import os
import sys
from pathlib import Path

from annotate.projects.lifecycle import find_project
from judges.runs.drafts import export_warning
from kappadesk.errors import InputError
from kappadesk.formats.writers.splits import SPLITS
from kappadesk.site.data.exports import CONTENT_TYPES, Export, export_project


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT")
    parser.add_argument("--format", choices=list(CONTENT_TYPES), help="default: by the file's extension, else jsonl")
    parser.add_argument(
        "--analysis", action="store_true", help="a row for each answer, a column for each annotator and judge"
    )
    parser.add_argument("--split", choices=list(SPLITS), help="only that 30%%, 30%% or 40%% of the questions")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="default: standard output")


def run(args: argparse.Namespace) -> None:
    project = find_project(args.project)
    path = None if args.output == Path("-") else args.output
    extension = path.suffix.lower().removeprefix(".") if path else ""
    chosen = args.format or (extension if extension in CONTENT_TYPES else "jsonl")
    if chosen in ("xlsx", "parquet") and not path and sys.stdout.isatty():
        raise InputError(
            f"{'A workbook' if chosen == 'xlsx' else 'Parquet'} cannot be shown in a terminal. Name a file with -o."
        )
    export = export_project(project, chosen, split=args.split or "", analysis=args.analysis)
    if path:
        _save(export, path)
    else:
        sys.stdout.buffer.writelines(export)
        sys.stdout.buffer.flush()
    if not (args.analysis or args.split) and (warning := export_warning(project)):
        print(f"Warning: {warning}", file=sys.stderr)
    if export.cut_cells:
        message = f"Warning: text too long for a workbook was cut in {export.cut_cells:,} of its cells."
        print(message, "The CSV and JSON Lines exports have all of it.", file=sys.stderr)


def _save(export: Export, path: Path) -> None:
    """An export that fails part-way must neither pass for a whole one nor destroy the last one."""
    is_device = path.exists() and not path.is_file()
    target = path.resolve()
    draft = path if is_device else target.with_name(f".{target.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.writelines(export)
        if not is_device:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if not is_device and draft.exists():
            draft.unlink()
    print(f"Wrote {path}", file=sys.stderr)
