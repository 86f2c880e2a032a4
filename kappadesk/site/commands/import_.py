"""Reads files into a project, all or nothing."""

import argparse
import gc
import sys
from pathlib import Path

from tqdm import tqdm

from annotate.data.summary import Summary
from annotate.models import Criterion
from annotate.projects.lifecycle import slug_for
from kappadesk.formats.reading import ReadOptions, read_files
from kappadesk.rubrics.files import read_rubric
from kappadesk.site.commands.dates import day
from kappadesk.site.data.imports import import_rows
from kappadesk.site.data.wording import sentences
from kappadesk.text.storable import storable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("project", metavar="PROJECT", help="made if it is new")
    add("files", metavar="FILE", nargs="+", type=Path, help="the format is recognised by content")
    add("--rubric", metavar="FILE", type=Path, help="criteria as JSON or TOML; a new project without one gets `grade`")
    add("--system", metavar="NAME", default="", type=storable, help="the system of the rows that name none")
    add("--date", metavar="ISO", type=day, help="the release date of the systems whose answers these are")
    add("--random-sample", action="store_true", help="declare that the labelled rows were drawn at random")
    add("--overlap", metavar="N", type=int, help="labels wanted per answer")
    add("--skip-invalid", action="store_true", help="store the valid rows, and list the others")
    add("--new-version", action="store_true", help="the verdicts come from a changed judge: make them its next version")
    add("--dry-run", action="store_true", help="check every row, say what would be added and replaced, keep nothing")
    add = parser.add_argument_group("where a guess is wrong").add_argument
    add("--column", metavar="FIELD=HEADER", action="append", default=[], type=storable, help="as in label@v2:a1=Grade")
    add("--value", metavar="THEIRS=OURS", action="append", default=[], type=storable, help="as in Yes=perfect")
    add("--scale", metavar="LOW:HIGH", default="", help="the range of the judges' scores, as in 1:5 or --scale=-1:1")
    add("--bar-is-text", action="store_true", help="a | does not separate references")
    add("--blank-unanswered", action="store_true", help="a blank answer is no answer, rather than an empty one")
    add("--every-turn", action="store_true", help="take each answer in a chat, rather than the last")
    add("--annotator", metavar="NAME", default="", type=storable, help="who gave the labels that name nobody")
    add("--encoding", metavar="E", default="", help="such as utf-8, cp1252 or gb18030")
    add("--delimiter", metavar="CHARACTER", default="", help="between the cells of a table")
    add("--header-row", metavar="N", type=int, help="the row with the column names, from 1")
    add("--sheet", metavar="NAME", default="", help="of a workbook")
    add("--format", default="", help="the tool or benchmark that wrote the files")


def run(args: argparse.Namespace) -> None:
    gc.set_threshold(100_000)  # rows hold no cycles, and searching each chunk for them takes a tenth of the time
    rubric = read_rubric(args.rubric) if args.rubric else []
    known = Criterion.objects.filter(project__slug=slug_for(args.project)).values_list("name", flat=True)
    criteria = [*known, *(scale.name for scale in rubric)] or ["grade"]
    as_given = ["annotator", "encoding", "delimiter", "header_row", "sheet", "format"]
    as_given += ["system", "scale", "bar_is_text", "blank_unanswered", "every_turn"]
    options = ReadOptions.from_flags(
        args.column, args.value, criteria=criteria, **{name: getattr(args, name) for name in as_given}
    )
    reading = read_files(args.files, options)
    with tqdm(total=1, bar_format="{percentage:3.0f}%|{bar}| {desc}", disable=None, leave=False, delay=0.5) as bar:

        def show(rows: int, share: float | None) -> None:
            bar.set_description_str(f"{rows:,} rows", refresh=False)
            bar.update((share or 0) - bar.n)

        summary = import_rows(
            storable(args.project),
            reading,
            system=args.system,
            date=args.date,
            random_sample=args.random_sample,
            skip_invalid=args.skip_invalid,
            new_version=args.new_version,
            dry_run=args.dry_run,
            rubric=rubric,
            overlap=args.overlap,
            progress=show,
        )
    _print(summary)


def _print(summary: Summary) -> None:
    for warning in summary.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    for problem in summary.invalid:
        print(f"Skipped {problem}", file=sys.stderr)
    if unlisted := summary.invalid_count - len(summary.invalid):
        print(f"Skipped {unlisted:,} more.", file=sys.stderr)
    files = ", ".join(f"{name} ({title})" for name, title in summary.formats.items())
    print(f"Read {summary.rows:,} {'row' if summary.rows == 1 else 'rows'} from {files}.")
    if summary.created:
        print(f"{'Would make' if summary.dry_run else 'Made'} the project “{summary.project}”.")
    print(*sentences(summary), sep="\n")
    if summary.dry_run:
        print("This was a dry run: nothing was stored.")
