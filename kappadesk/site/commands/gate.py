"""Passes or fails a judge or a system, for CI. It changes nothing."""

import argparse
import json
from dataclasses import fields

from annotate.projects.lifecycle import find_project
from judges.reports.build import run_gate
from kappadesk.report.decisions import Outcome
from kappadesk.report.gate import Checks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project")
    parser.add_argument("--judge", metavar="J", help="the judge to check, with --min-kappa")
    parser.add_argument("--min-kappa", metavar="X", type=float, help="the least kappa that the judge must have")
    parser.add_argument("--sampled-only", action="store_true", help="leave systems without a sample out of the kappa")
    parser.add_argument(
        "--system", metavar="S", help="the system to check, with --min-score, --not-worse-than or --against"
    )
    parser.add_argument("--min-score", metavar="X", type=float, help="the least score that the system must have")
    parser.add_argument("--not-worse-than", metavar="T", help="a system to compare with, question by question")
    parser.add_argument("--margin", metavar="M", type=float, help="how far below T the system may be (default 0)")
    parser.add_argument("--against", metavar="T", help="a system seen side by side with it, with --min-win-rate")
    parser.add_argument("--min-win-rate", metavar="X", type=float, help="how often people must prefer it (0.5 is even)")
    parser.add_argument(
        "--answered-only", action="store_true", help="leave out questions that the system was never asked"
    )
    parser.add_argument(
        "--forecast", action="store_true", help="where the system has few labels, decide on the judge's past errors"
    )
    parser.add_argument(
        "--sequential", action="store_true", help="widen the intervals, so that you may check after every label"
    )
    parser.add_argument(
        "--criterion", metavar="C", default="", help="default: the judge's own, else the project's first"
    )
    parser.add_argument(
        "--target", default="", help="what a score describes: this-set (the default) or questions-like-these"
    )
    parser.add_argument(
        "--undecided-status",
        metavar="N",
        type=int,
        choices=range(256),
        default=1,
        help="the exit status when the evidence cannot tell (default 1)",
    )
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument("--json", action="store_true", help="print the outcome and the checks as JSON")
    shape.add_argument("--markdown", action="store_true", help="print them as a comment for a pull request")


def run(args: argparse.Namespace) -> int:
    checks = Checks(**{field.name: getattr(args, field.name) for field in fields(Checks)})
    result = run_gate(find_project(args.project), checks, args.criterion, args.target)
    undecided = "FAIL (undecided)" if args.undecided_status == 1 else "UNDECIDED"
    words = {Outcome.PASS: "PASS", Outcome.FAIL: "FAIL", Outcome.UNDECIDED: undecided}
    if args.json:
        print(json.dumps(result.to_dict(), ensure_ascii=False))
    elif args.markdown:
        print(result.to_markdown(), end="")
    else:
        for check in result.checks:
            print(f"{words[check.outcome]} {check.why}" + (f" Label them at {check.link}" if check.link else ""))
    return {Outcome.PASS: 0, Outcome.FAIL: 1, Outcome.UNDECIDED: args.undecided_status}[result.outcome]
