"""Aligns a judge with the open half's labels, and tests it on the sealed half. It needs no server."""

import argparse
import signal
import sys
from pathlib import Path
from typing import Any

from django.db import transaction
from tqdm import tqdm

from annotate.models import Project
from annotate.projects.lifecycle import find_project
from judges.models import JudgeVersion, Run
from judges.runs import control
from judges.tuning import accepting, alignment, jobs, judge_files, rewriting, sealed, workbench
from judges.versions import configs, editing, endpoints, open_half
from judges.versions.halves import start_tuning
from kappadesk.errors import InputError, NotFoundError
from kappadesk.evaluators.registry import is_template
from kappadesk.formats.judge_file import read_judge
from kappadesk.functions.roles import PYTHON, FunctionJudge
from kappadesk.site.commands import terminal
from kappadesk.site.commands.judge import loaded_function


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project")
    parser.add_argument("judge", help="a judge of the project; with --import, the name to give it")
    parser.add_argument(
        "--version", metavar="N", type=int, help="default: the one in use; for --test, the latest draft"
    )
    methods = (alignment.SETTINGS, alignment.EXAMPLES, alignment.PROMPT, alignment.THRESHOLDS)
    parser.add_argument("--method", choices=methods, action="append", default=[], help="default: all that suit it")
    parser.add_argument("--budget", metavar="CALLS", type=int, help=f"default {jobs.USUAL_BUDGET}")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--base-url", metavar="URL", help="the judge's server, to which OPENAI_API_KEY then goes")
    where.add_argument("--endpoint", metavar="NAME", help="an endpoint that the administrator has set")
    instead = parser.add_argument_group("instead of aligning").add_mutually_exclusive_group()
    instead.add_argument("--prompt", metavar="FILE", type=Path, help="save a draft and run it on the open half")
    instead.add_argument("--test", action="store_true", help="take the sealed test")
    instead.add_argument("--use", action="store_true", help="have reports use the latest draft, or --version")
    instead.add_argument("--auto-accept", metavar="RATE", type=float, help="the tolerated error rate, such as 0.05")
    instead.add_argument("--export", metavar="FILE", type=Path, help="write the judge as one file")
    instead.add_argument("--import", metavar="FILE", type=Path, dest="source", help="add the judge in such a file")
    terminal.add_function_arguments(
        parser, parser, "a function's draft, to run on the open half, or with --test to test"
    )
    parser.add_argument("--scale", metavar="LOW:HIGH", help="with --python: the range of its numbers")
    parser.add_argument("--concurrency", metavar="N", type=int, help="with --python: calls at once (default 8)")
    parser.add_argument("--against", metavar="JUDGE[:N]", help="with --test: another baseline than its parent")
    parser.add_argument("--queue", action="store_true", help="with --auto-accept: send the other answers to people")
    parser.add_argument("--criterion", metavar="C", help="with --import: what to compare it with")


def run(args: argparse.Namespace) -> int:
    _check_flags(args)
    project = find_project(args.project)
    if args.source:
        return _import(project, args)
    version = _find(project, args.judge, args.version, draft=args.test or args.use or bool(args.python))
    if args.export:
        return _export(version, args.export)
    if args.auto_accept is not None:
        return _accept(version, args)
    if args.use:
        editing.use_version(version)
        print(f"Reports now use {sealed.title(version)}.")
        return 0
    key = _lent_key(args, version)
    if args.prompt:
        prompt = terminal.read_prompt(args.prompt)
        prompt = prompt if is_template(version.evaluator) else terminal.warn_if_template(prompt)
        draft = workbench.save(version, prompt=prompt)
        return _try_draft(version, draft, key, borrows_key=key is not None)
    if args.python:
        function = loaded_function(args, version)
        draft, limits = _draft_of(version, function), {"concurrency": args.concurrency, "borrows_key": True}
        if not args.test:
            return _try_draft(version, draft, None, function, **limits)
        version = draft
        sealed.checked_baseline(version, _against(project, args.against))  # before any call is paid for
        started = control.start_run(version, answers=sealed.sealed_answers(version), **limits)
        terminal.wait_for(started, None, version.judge.name, "answers", function)
        if started.state != Run.State.FINISHED:
            return 1
    if args.test:
        return _wait_for(jobs.start_test(version, _against(project, args.against), here=True), version, key)
    budget = jobs.USUAL_BUDGET if args.budget is None else args.budget
    started = jobs.start_alignment(version, args.method, budget, here=True)
    if not args.method and alignment.PROMPT in alignment.methods_for(version) and not rewriting.is_installed():
        terminal.say("The instructions are not rewritten. That needs GEPA: pip install 'gepa<0.2'.")
    return _wait_for(started, version, key)


def _check_flags(args: argparse.Namespace) -> None:
    accepts = args.auto_accept is not None
    aligns = not (args.python or args.prompt or args.test or args.use or accepts or args.export or args.source)
    for given, fits, message in (
        (args.against, args.test, "--against goes with --test."),
        (
            args.python,
            not (args.prompt or args.use or accepts or args.export or args.source),
            "--python goes alone, or with --test.",
        ),
        (
            args.scale or args.timeout or args.concurrency,
            args.python,
            "--scale, --timeout and --concurrency go with --python.",
        ),
        (args.queue, accepts, "--queue goes with --auto-accept."),
        (args.criterion, args.source, "--criterion goes with --import."),
        (args.method or args.budget is not None, aligns, "--method and --budget are for aligning."),
    ):
        if given and not fits:
            raise InputError(message)


def _find(project: Project, name: str, number: int | None, *, draft: bool = False) -> JudgeVersion:
    judge = editing.judge_named(project, name)
    if judge is None or judge.current is None:
        known = ", ".join(project.judges.filter(removed=False).values_list("name", flat=True)) or "none yet"
        raise NotFoundError(f"There is no judge “{name}”. Add one with `kappadesk judge`. The project has: {known}.")
    if number is None:
        return workbench.working_version(judge) if draft else judge.current
    if version := next((each for each in judge.versions.all() if each.number == number), None):
        return version
    raise NotFoundError(f"“{name}” has no version {number}.")


def _against(project: Project, text: str | None) -> JudgeVersion | None:
    if not text:
        return None
    name, _colon, number = text.rpartition(":")
    if name and number.isdecimal() and not editing.judge_named(project, text):
        return _find(project, name, int(number))
    return _find(project, text, None)


def _lent_key(args: argparse.Namespace, version: JudgeVersion) -> str | None:
    endpoint = version.endpoint
    if endpoint and (args.base_url is not None or args.endpoint):
        named = terminal.chosen_address(argparse.Namespace(**vars(args), model=None), None)
        if named != endpoint.base_url:
            raise InputError(f"The judge asks {endpoint.base_url}. To move it, use `kappadesk judge`.")
    return terminal.lent_key(args, endpoint)


def _say_if_renewed(asked: JudgeVersion, version: JudgeVersion) -> JudgeVersion:
    if version != asked:
        terminal.say(configs.renewal_notice(asked, version))
    return version


def _wait_for(job: Run, version: JudgeVersion, key: str | None) -> int:
    version = _say_if_renewed(version, jobs.version_of(job))
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    pause = 0.1 if sys.stderr.isatty() else 10
    try:
        with tqdm(total=job.total, unit=" calls", mininterval=pause, disable=not version.endpoint) as bar:
            jobs.work(job, key=key, watch=lambda now: bar.update(now.done - bar.n))
    finally:
        signal.signal(signal.SIGTERM, before)
    made = jobs.made_by(job)
    if made:
        print(f"Made {sealed.title(made)}, with {job.done:,} calls.")
        _print_differences(made)
    if job.state != Run.State.FINISHED:
        terminal.say(f"kappadesk: {job.cause or 'It was cancelled.'}")
        return 1
    if "tested" in job.options:
        _print_test(made or version)
    elif made:
        calls = job.options.get("calls_to_test")
        why = f"would take about {calls:,} more calls" if calls else "needs labels in the sealed half"
        print(f"It is untested and not in use. The sealed test (--test) {why}.")
    else:
        print(f"Nothing did better on the open half than {sealed.title(version)}, in {job.done:,} calls.")
    return 0


def _print_differences(version: JudgeVersion) -> None:
    for sign, line in workbench.differences(version):
        if sign != " ":
            print(f"  {sign} {line}")


def _print_test(version: JudgeVersion) -> None:
    test, judge = sealed.tests_of(version)[0], version.judge
    print(sealed.headline(version, test), *sealed.explanation(version, test), sep="\n")
    judge.refresh_from_db()
    use = "It is in use." if judge.current == version else "It is not in use; --use changes that."
    print(f"{use} Looks at the sealed half for this judge: {judge.sealed_looks.count():,}.")


def _draft_of(parent: JudgeVersion, function: FunctionJudge) -> JudgeVersion:
    """The version that this source already is, or else a tuned child that is not in use."""
    judge = parent.judge
    if parent.evaluator != PYTHON:
        raise InputError(f"“{judge.name}” is not a Python function. Add one with `kappadesk judge --python`.")
    for known in (parent, *judge.versions.reverse()):
        if known.settings == function.settings:
            return known
    config = editing.as_tuned(judge, editing.revised(parent, settings=function.settings))
    return editing.add_version(judge, config, parent=parent, make_current=False)


def _try_draft(
    parent: JudgeVersion, version: JudgeVersion, key: str | None, function: FunctionJudge | None = None, **limits: Any
) -> int:
    start_tuning(version.judge)
    started = control.start_run(version, scope="open-half", **limits)
    version = _say_if_renewed(version, started.version or version)
    status = terminal.wait_for(started, key, version.judge.name, "answers", function)
    items = open_half.training_examples(version.judge.criterion)
    predicted = workbench.predictions(version, items)
    right = sum(each.right for each in predicted)
    print(f"{sealed.title(version)} is right on {right:,} of {len(predicted):,} open answers.")
    if version != parent:
        _print_differences(version)
        found = workbench.changes_from(workbench.predictions(parent, items), predicted)
        print(f"Of {found.compared:,} that both judged, it fixed {len(found.fixed):,} and broke {len(found.broke):,}.")
        print("That is no proof. Take the sealed test with --test.")
    return status


def _accept(version: JudgeVersion, args: argparse.Namespace) -> int:
    found = accepting.assess(version, args.auto_accept)
    print(*accepting.sentences(found), "", "confidence  accepted  labelled  errors  at most", sep="\n")
    for point in found.calibration.curve:
        outcome = {True: "passes", False: "fails", None: "not tested"}[point.passed]
        counts = f"{point.labelled:8}  {point.errors:6}"
        print(f"{point.confidence:10.4f}  {point.share:8.0%}  {counts}  {point.error_bound:7.1%}  {outcome}")
    if args.queue:
        queue = accepting.queue_the_rest(found)
        print(f"The queue “{queue.name}” holds {queue.wanted:,} answers." if queue else "No answer is left for people.")
        print("The judge's Auto-accept page has the record of what was accepted.")
    return 0


def _export(version: JudgeVersion, path: Path) -> int:
    content = judge_files.export_judge(version)
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    terminal.say(f"Wrote {sealed.title(version)} to {path}.")
    return 0


def _import(project: Project, args: argparse.Namespace) -> int:
    try:
        with args.source.open("rb") as source:
            file = read_judge(source)
    except OSError as error:
        raise InputError(f"Cannot read {args.source}: {error.strerror}.") from error
    with transaction.atomic():  # so that a refused file leaves no endpoint behind
        endpoint = endpoints.find_endpoint(args.endpoint) if args.endpoint else None
        if file.model and not endpoint:
            address = terminal.chosen_address(argparse.Namespace(**vars(args), model=file.model), None)
            endpoint = endpoints.endpoint_at(address)
        criterion = args.criterion or ""
        version = judge_files.import_judge(project, file, name=args.judge, criterion=criterion, endpoint=endpoint)
    print(
        f"Added {sealed.title(version)}. It is unmeasured here until it has judged answers that people have labelled."
    )
    if changes := judge_files.changes_since(file):
        terminal.say(changes)
    return 0
