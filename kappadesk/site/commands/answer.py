"""Collects a system's answers to a project's questions, and waits for them. It needs no server."""

import argparse
from dataclasses import replace

from django.db import transaction

from annotate.projects.lifecycle import find_project
from judges.runs.collecting import SystemConfig, start_collection, system_config_of
from judges.versions import endpoints
from kappadesk.errors import InputError
from kappadesk.site.commands import terminal
from kappadesk.text.numbers import amount
from kappadesk.text.storable import storable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project")
    parser.add_argument("--system", required=True, metavar="NAME", help="the name that its answers are kept under")
    terminal.add_run_arguments(parser)
    parser.add_argument("--passages", metavar="N", type=int, help="show it each question's first N (default 0)")
    parser.add_argument("--context-tokens", metavar="N", type=int, help="the passages' budget (default 4000)")
    parser.add_argument("--max-tokens", metavar="N", type=int, help="cut each answer off here")


def run(args: argparse.Namespace) -> int:
    project = find_project(args.project)
    last = project.runs.filter(system__name=storable(args.system).strip()).order_by("pk").last()
    given = {name: getattr(args, name) for name in ("model", "passages", "context_tokens", "max_tokens")}
    given["prompt"] = args.prompt and terminal.read_prompt(args.prompt)
    config = system_config_of(last) if last else SystemConfig("")
    config = replace(config, **{name: value for name, value in given.items() if value is not None})
    earlier = last.endpoint if last else None
    address = terminal.chosen_address(args, earlier)
    if not config.model:
        raise InputError(f"Name the model to ask at {address}, with --model.")
    unreachable = endpoints.why_unreachable(address)
    with transaction.atomic():  # so that bad input leaves no endpoint, system or run behind
        endpoint = terminal.chosen_endpoint(args, address, earlier)
        started = start_collection(project, args.system, endpoint, config, **terminal.limits_of(args, endpoint))
        if unreachable:
            raise InputError(unreachable)
    status = terminal.wait_for(started, terminal.lent_key(args, endpoint), args.system, "questions")
    answered = project.questions.filter(submissions__system=started.system).distinct().count()
    print(
        f"{started.system} has answered {answered:,} of {project.questions.count():,} questions; "
        f"{started.failed:,} failed." + ("" if started.spent is None else f" This run cost {amount(started.spent)}.")
    )
    return status
