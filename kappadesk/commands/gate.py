"""Passes or fails a judge or a system, for CI. It changes nothing."""

import argparse

from annotate.projects import find_project
from annotate.rubric import find_criterion
from judges.report.verdicts import find_judges
from judges.tuning.gate import Gate
from judges.versions import judge_named
from kappadesk.errors import InputError
from kappadesk.stats.correction import Target


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project")
    parser.add_argument("--judge", metavar="J")
    parser.add_argument("--min-kappa", metavar="X", type=float, help="the least kappa that the judge must have")
    parser.add_argument("--system", metavar="S")
    parser.add_argument("--min-score", metavar="X", type=float, help="the least score that the system must have")
    parser.add_argument("--not-worse-than", metavar="T", help="a system to compare with, question by question")
    parser.add_argument("--margin", metavar="M", type=float, help="how far below T the system may be (default 0)")
    parser.add_argument("--criterion", metavar="C", help="default: the judge's own, else the project's first")
    targets = [target.value for target in Target]
    parser.add_argument("--target", choices=targets, default=Target.THIS_SET.value, help="what a score describes")


def run(args: argparse.Namespace) -> int:
    _check_flags(args)
    project = find_project(args.project)
    named = judge_named(project, args.judge) if args.judge is not None else None
    criterion = named.criterion if named and not args.criterion else find_criterion(project, args.criterion or "")
    gate, decisions = Gate(criterion, Target(args.target)), []
    if args.judge is not None:
        decisions.append(gate.min_kappa(find_judges(criterion, [args.judge])[0], args.min_kappa))
    if args.min_score is not None:
        decisions.append(gate.min_score(args.system, args.min_score))
    if args.not_worse_than is not None:
        decisions.append(gate.not_worse(args.system, args.not_worse_than, args.margin or 0))
    for decision in decisions:
        print("PASS" if decision.passed else "FAIL", decision.why)
    return 0 if all(decision.passed for decision in decisions) else 1


def _check_flags(args: argparse.Namespace) -> None:
    about_system = args.min_score is not None or args.not_worse_than is not None
    if (args.judge is None) != (args.min_kappa is None):
        raise InputError("--judge and --min-kappa go together.")
    if (args.system is not None) != about_system:
        raise InputError("--system goes with --min-score or --not-worse-than.")
    if args.margin is not None and args.not_worse_than is None:
        raise InputError("--margin goes with --not-worse-than.")
    if args.judge is None and args.system is None:
        raise InputError(
            "Say what to check: --judge with --min-kappa, or --system with --min-score or --not-worse-than."
        )
