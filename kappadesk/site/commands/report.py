"""Writes the calibration report to a file, or to standard output."""

import argparse
import gc
import sys
from pathlib import Path

from annotate.models import Project
from annotate.projects.lifecycle import find_project
from judges.reports.build import build_report
from judges.reports.downloads import criteria_in_use, export_report, export_reports
from judges.reports.snapshots import find_snapshot, report_of, save_snapshot
from kappadesk.errors import InputError
from kappadesk.report.formats import CONTENT_TYPES
from kappadesk.report.values import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project")
    parser.add_argument("--criterion", default="", help="default: the project's first")
    parser.add_argument("--all-criteria", action="store_true", help="one file for all, with systems by criteria")
    parser.add_argument("--judges", metavar="A,B", help="default: every judge of the criterion")
    parser.add_argument("--slice", metavar="FIELD", action="append", help="a `meta` field; may be given again")
    parser.add_argument(
        "--target",
        choices=("this-set", "questions-like-these"),
        help="what the scores' intervals speak of (default: this-set)",
    )
    parser.add_argument("--save-snapshot", metavar="NAME", help="also keep this report in the project")
    parser.add_argument("--snapshot", metavar="NAME", help="write a saved report instead of a new one")
    parser.add_argument("--format", choices=CONTENT_TYPES, help="default: by the file's extension, else html")
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="default: standard output")


def run(args: argparse.Namespace) -> None:
    project = find_project(args.project)
    path = None if args.output == Path("-") else args.output
    extension = path.suffix.lower().removeprefix(".") if path else ""
    chosen = args.format or (extension if extension in CONTENT_TYPES else "html")
    if chosen == "xlsx" and not path and sys.stdout.isatty():
        raise InputError("A workbook cannot be shown in a terminal. Name a file with -o.")
    if args.all_criteria:
        _write(export_reports(project, _all_reports(project, args), chosen, by=None)[1], path)
        return
    report = _report(project, args)
    _name, content = export_report(project, report, chosen, by=None, snapshot=args.snapshot or "")
    _write(content, path)
    if args.save_snapshot is not None:
        print(f"Saved the snapshot “{save_snapshot(project, report, args.save_snapshot, None).name}”", file=sys.stderr)


def _all_reports(project: Project, args: argparse.Namespace) -> list[Report]:
    if args.criterion or any(each is not None for each in (args.judges, args.snapshot, args.save_snapshot)):
        raise InputError("--all-criteria takes only --slice, --target, --format and -o.")
    return [
        build_report(project, name, slices=args.slice, target=args.target or "") for name in criteria_in_use(project)
    ]


def _report(project: Project, args: argparse.Namespace) -> Report:
    if args.snapshot is not None:
        if args.criterion or args.judges or args.slice or args.target or args.save_snapshot:
            raise InputError("A snapshot is written as it was saved: --snapshot takes only --format and -o.")
        return report_of(find_snapshot(project, args.snapshot))
    judges = None if args.judges is None else [name.strip() for name in args.judges.split(",") if name.strip()]
    # The rows that it loads are all kept, so looking through them for garbage is a tenth of the time for nothing.
    gc.disable()
    try:
        return build_report(project, args.criterion, judges, slices=args.slice, target=args.target or "")
    finally:
        gc.enable()


def _write(content: bytes, path: Path | None) -> None:
    if path is None:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
        return
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    print(f"Wrote {path}", file=sys.stderr)
