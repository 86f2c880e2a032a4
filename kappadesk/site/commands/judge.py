"""Runs a judge on a project's answers, and waits for it. It needs no server."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.db import transaction

from annotate.labels.criteria import find_criterion
from annotate.models import Project
from annotate.projects.lifecycle import find_project
from judges.models import JudgeVersion, Run
from judges.models.judges import RECORDED
from judges.runs import control
from judges.runs.forecast import coverage_of, forecast
from judges.runs.missing_scale import scale_warning
from judges.versions import configs, editing, endpoints, learned
from judges.versions.grading import KINDS, check_runnable
from judges.versions.retrieval import misses_notice
from kappadesk.errors import InputError, NotFoundError
from kappadesk.evaluators.pairwise import PAIRWISE
from kappadesk.evaluators.registry import is_template
from kappadesk.evaluators.results import read_bounds
from kappadesk.evaluators.template import TEMPLATE
from kappadesk.functions.roles import PYTHON, FunctionJudge
from kappadesk.site.commands import pairwise, terminal
from kappadesk.text.numbers import amount
from kappadesk.text.reasoning import final_answer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project")
    parser.add_argument(
        "judge", help=f"a judge of the project, a name for your own, or one of: {', '.join(KINDS)}, {PAIRWISE}"
    )
    own = parser.add_mutually_exclusive_group()
    own.add_argument("--template", metavar="FILE", type=Path, help="your own prompt, with {question} and the like")
    terminal.add_function_arguments(parser, own, "your own function, which runs in this process")
    parser.add_argument("--parse", metavar="REGEX", help="finds the verdict in a template's reply, as its first group")
    parser.add_argument("--scale", metavar="LOW:HIGH", help="the range of your own judge's numbers (default 0:1)")
    terminal.add_run_arguments(parser)
    parser.add_argument(
        "--systems", metavar=("A", "B"), nargs=2, help=f"for {PAIRWISE}: whose answers it chooses between"
    )
    parser.add_argument("--name", help="keep it as a judge of this name, beside others of the same evaluator")
    parser.add_argument("--criterion", help="what to compare it with (default: that of its name, else the first)")
    parser.add_argument("--set", metavar="SETTING=VALUE", action="append", default=[], help="an evaluator's setting")
    parser.add_argument("--repeats", metavar="N", type=int, default=1, help="verdicts on each answer (default 1)")
    which = parser.add_mutually_exclusive_group()
    for flag, scope, summary in (
        ("--labelled", "labelled", "only the answers that people have labelled"),
        ("--try", "trial", "judge five answers, and forecast the rest"),
    ):
        which.add_argument(flag, dest="scope", action="store_const", const=scope, default="all", help=summary)


def run(args: argparse.Namespace) -> int:
    project = find_project(args.project)
    if args.systems or (
        args.judge == PAIRWISE and not (args.python or args.template or editing.judge_named(project, PAIRWISE))
    ):
        return pairwise.judge_pairs(project, args)
    if args.python:
        return _run_function(project, args)
    name, earlier, config = _find(project, args)
    terminal.refuse_flags(args, "timeout", "goes with --python")
    if is_template(config.evaluator):
        terminal.refuse_flags(args, "prompt", "does not go with a template. Use --template")
    else:
        terminal.refuse_flags(args, "parse scale", "goes with your own judge, from --template or --python")
    in_use = _in_use(project, name)
    changes = _changes(args)
    address = _address(args, config, changes["settings"])
    unreachable = endpoints.why_unreachable(address) if address else ""
    criterion = find_criterion(project, args.criterion) if args.criterion else None
    if KINDS[config.evaluator].learns and (args.set or (args.judge in KINDS and not learned.must_keep(earlier))):
        settings = {**config.settings, **changes["settings"]}
        changes |= learned.trained(editing.judged_criterion(project, name, criterion), settings)
        config, earlier = editing.JudgeConfig(config.evaluator), None
        terminal.say(f"Trained on {changes['fitted']['labels']:,} answers. Test it: kappadesk tune --test.")
    with transaction.atomic():  # so that bad input leaves no endpoint, judge or run behind
        if address:
            changes["endpoint"] = terminal.chosen_endpoint(args, address, config.endpoint)
        config = editing.revised(earlier, **changes) if earlier else replace(config, **changes)
        version = editing.save_judge(
            project, name=name, criterion=criterion, trial=args.scope == "trial", **vars(config)
        )
        if unreachable and (args.repeats > 1 or coverage_of(version).left):
            raise InputError(unreachable)
        limits = terminal.limits_of(args, version.endpoint)
        started = control.start_run(version, scope=args.scope, repeats=args.repeats, **limits)
    if in_use and configs.why_outdated(in_use):
        terminal.say(configs.renewal_notice(in_use, version))
    if version == in_use and editing.is_only_tried(newest := version.judge.versions.latest("number")):
        terminal.say(f"Version {newest.number} was only tried. To use it, give its flags again without --try.")
    status = terminal.wait_for(started, terminal.lent_key(args, version.endpoint), name, "answers")
    return _conclude(version, in_use, started, args.scope, status)


def _run_function(project: Project, args: argparse.Namespace) -> int:
    terminal.refuse_flags(args, f"{terminal.MODEL_FLAGS} rate parse set", "does not go with --python")
    name = args.name or args.judge
    in_use = _in_use(project, name)
    criterion = find_criterion(project, args.criterion) if args.criterion else None
    function = loaded_function(args, in_use)
    with transaction.atomic():
        version = editing.save_judge(
            project, PYTHON, name=name, criterion=criterion, trial=args.scope == "trial", settings=function.settings
        )
        limits = {"concurrency": args.concurrency, "borrows_key": True}
        started = control.start_run(version, scope=args.scope, repeats=args.repeats, **limits)
    if in_use and in_use != version:
        what = "scale" if in_use.settings | {"scale": version.settings["scale"]} == version.settings else "code"
        terminal.say(f"Its {what} differs from that of version {in_use.number}. This is version {version.number}.")
    status = terminal.wait_for(started, None, name, "answers", function)
    return _conclude(version, in_use, started, args.scope, status)


def loaded_function(args: argparse.Namespace, earlier: JudgeVersion | None) -> FunctionJudge:
    """Without --scale, a function that has not changed keeps the scale that it had."""
    function = FunctionJudge(args.python, bounds=read_bounds(args.scale or ""), timeout=terminal.timeout_of(args))
    if (
        args.scale is None
        and earlier
        and earlier.settings == function.settings | {"scale": earlier.settings.get("scale")}
    ):
        function.bounds = read_bounds(earlier.settings["scale"])
    return function


def _in_use(project: Project, name: str) -> JudgeVersion | None:
    if not project.answers.exists():
        raise InputError(f"“{project.slug}” has no answers yet. Import some, or collect them with `kappadesk answer`.")
    return getattr(editing.judge_named(project, name), "current", None)


def _conclude(version: JudgeVersion, in_use: JudgeVersion | None, ended: Run, scope: str, status: int) -> int:
    _summarise(version, ended, scope == "trial")
    for notice in filter(None, (scale_warning(version), misses_notice(version))):
        terminal.say(notice)
    if in_use and version.judge.current != version:
        terminal.say(f"This was a trial, so reports still use version {in_use.number}. Leave out --try to change that.")
    elif (status or (ended.done and version.evaluator == PYTHON)) and in_use and editing.fall_back(version, in_use):
        who = "model" if version.endpoint else "function"
        terminal.say(f"The {who} gave no verdict, so reports still use version {in_use.number}.")
    if scope == "labelled" and not version.judge.criterion.standings.exists():
        terminal.say(f"No answer has a label on “{version.judge.criterion.name}” yet.")
    return status


def _find(project: Project, args: argparse.Namespace) -> tuple[str, JudgeVersion | None, editing.JudgeConfig]:
    """The name of the judge to run, the version that it starts from, and that version's config."""
    judge = editing.judge_named(project, args.judge)
    earlier = judge.current if judge else None
    if args.template:
        earlier = earlier if earlier and is_template(earlier.evaluator) else None
    elif earlier and earlier.evaluator not in (*KINDS, RECORDED):
        check_runnable(earlier)
    elif earlier is None or earlier.evaluator == RECORDED:
        if args.judge not in KINDS:
            if earlier:
                check_runnable(earlier)
            known = dict.fromkeys([*project.judges.filter(removed=False).values_list("name", flat=True), *KINDS])
            raise NotFoundError(f"There is no judge “{args.judge}”. Choose from: {', '.join(known)}.")
        earlier = None
    evaluator = earlier.evaluator if earlier else TEMPLATE.name if args.template else args.judge
    name = args.name or args.judge
    if judge and args.criterion and not args.name and find_criterion(project, args.criterion) != judge.criterion:
        name = f"{name}-{find_criterion(project, args.criterion).name}"
    if name != args.judge:
        own = editing.judge_named(project, name)
        if own and own.current and own.current.evaluator == evaluator:
            earlier = own.current
        elif args.judge in KINDS:
            earlier = None
    return name, earlier, editing.config_of(earlier) if earlier else editing.JudgeConfig(evaluator)


def _changes(args: argparse.Namespace) -> dict[str, Any]:
    if wrong := [pair for pair in args.set if "=" not in pair]:
        raise InputError(f"--set takes SETTING=VALUE, not “{wrong[0]}”.")
    changes: dict[str, Any] = {"settings": dict(pair.split("=", 1) for pair in args.set)}
    if args.model is not None:
        changes["model"] = args.model
    if args.prompt:
        changes["prompt"] = terminal.warn_if_template(terminal.read_prompt(args.prompt))
    if args.template:
        changes["prompt"] = terminal.read_prompt(args.template)
    changes["settings"] |= {name: value for name in ("parse", "scale") if (value := getattr(args, name)) is not None}
    return changes


def _address(args: argparse.Namespace, config: editing.JudgeConfig, settings: dict[str, str]) -> str:
    kind = editing.find_kind(config.evaluator)
    named = args.model or args.base_url or args.endpoint
    model = args.model or config.model or (not kind.chat_calls and settings.get("embedding_model"))
    if not (kind.chat_calls or (kind.embeds and (named or (model and not settings.get("local_model"))))):
        if named:
            terminal.say(f"“{kind.name}” asks no model at an endpoint, so none is used.")
        return ""
    address = terminal.chosen_address(args, config.endpoint)
    if not model:
        raise InputError(f"Name the model that “{kind.name}” should ask at {address}, with --model.")
    return address


def _summarise(version: JudgeVersion, ended: Run, trial: bool) -> None:
    if trial:
        tried = version.verdicts.filter(answer_id__in=ended.options["answers"], repeat=0)
        for verdict in tried.exclude(status="pending"):
            said = verdict.value or (verdict.status if verdict.score is None else f"{verdict.score:.2f}")
            print(f"{said}: {' '.join(final_answer(verdict.answer.text).split())[:70]}\n    {verdict.reason}".rstrip())
    has = coverage_of(version)
    print(
        f"{version.judge.name} (version {version.number}): {has.scored:,} scored, "
        f"{has.not_applicable:,} not applicable and {has.failed:,} failed, of {has.answers:,} answers."
        + ("" if ended.spent is None else f" This run cost {amount(ended.spent)}.")
    )
    if trial and version.endpoint and has.left:
        rest = forecast(version, has.left)
        parts = [f"{rest.calls:,} calls"]
        if rest.input_tokens is not None:
            parts.append(f"{rest.input_tokens:,} tokens in and {rest.output_tokens:,} out")
        cost = "The cost is not known." if rest.cost is None else f"That costs about {amount(rest.cost)}."
        which = " that it applies to" if rest.answers < has.left else ""
        print(f"The other {rest.answers:,}{which} would take about {', '.join(parts)}. {cost}")
