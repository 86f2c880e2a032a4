"""Collects a system's answers to a project's questions, and waits for them. It needs no server."""

import argparse
import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from django.db import transaction

from annotate.models import Project
from annotate.projects.lifecycle import find_project
from judges.models import Endpoint, Run
from judges.runs.collecting import TOOLS_UNUSED, SystemConfig, start_collection, system_config_of, tools_went_unused
from judges.versions import endpoints, services
from kappadesk.errors import InputError
from kappadesk.functions.calling import checked_timeout
from kappadesk.functions.roles import FunctionSystem
from kappadesk.llm.service import Service
from kappadesk.llm.service_file import read_service
from kappadesk.llm.tools.toolbox import USUAL_TIMEOUT, Toolbox
from kappadesk.site.commands import terminal
from kappadesk.text.numbers import amount
from kappadesk.text.storable import storable

_TOOL_FLAGS = "operation max-calls tool-tokens"
_MODEL_FLAGS = f"{terminal.MODEL_FLAGS} passages context-tokens max-tokens tools {_TOOL_FLAGS}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project")
    parser.add_argument("--system", required=True, metavar="NAME", help="the name that its answers are kept under")
    own = parser.add_mutually_exclusive_group()
    own.add_argument("--http", metavar="FILE.toml", type=Path, help="ask the HTTP service that this file describes")
    terminal.add_function_arguments(parser, own, "ask your own function, which runs in this process")
    terminal.add_run_arguments(parser)
    parser.add_argument("--passages", metavar="N", type=int, help="show it each question's first N (default 0)")
    parser.add_argument("--context-tokens", metavar="N", type=int, help="the passages' budget (default 4000)")
    parser.add_argument("--max-tokens", metavar="N", type=int, help="cut each answer off here")
    parser.add_argument("--tools", metavar="OPENAPI_URL", help="let the model call the service that this describes")
    parser.add_argument(
        "--operation",
        metavar="NAME",
        action="append",
        help="offer only this one, by name or path; repeat it, or use * (default: every GET and POST)",
    )
    parser.add_argument("--max-calls", metavar="N", type=int, help="of tools, for one question (default 5)")
    parser.add_argument("--tool-tokens", metavar="N", type=int, help="the budget of their results (default 4000)")


def run(args: argparse.Namespace) -> int:
    project = find_project(args.project)
    status, started = (_ask_function if args.python else _ask_service if args.http else _ask_model)(project, args)
    answered = project.questions.filter(submissions__system=started.system).distinct().count()
    print(
        f"{started.system} has answered {answered:,} of {project.questions.count():,} questions; "
        f"{started.failed:,} failed." + ("" if started.spent is None else f" This run cost {amount(started.spent)}.")
    )
    return status


def _ask_function(project: Project, args: argparse.Namespace) -> tuple[int, Run]:
    terminal.refuse_flags(args, f"{_MODEL_FLAGS} rate", "does not go with --python")
    function = FunctionSystem(args.python, timeout=terminal.timeout_of(args))
    config = SystemConfig(function=function.name, fingerprint=function.fingerprint)
    started = start_collection(project, args.system, None, config, concurrency=args.concurrency, borrows_key=True)
    return terminal.wait_for(started, None, args.system, "questions", function), started


def _ask_service(project: Project, args: argparse.Namespace) -> tuple[int, Run]:
    terminal.refuse_flags(args, _MODEL_FLAGS, "does not go with --http")
    file = read_service(terminal.read_prompt(args.http))
    file.secrets_in(os.environ)
    config = SystemConfig(function=args.http.name, fingerprint=file.fingerprint)
    with transaction.atomic():  # so that bad input leaves no endpoint, system or run behind
        endpoint = terminal.with_limits(args, services.service_at(file))
        timeout = endpoint.timeout_seconds if args.timeout is None else checked_timeout(args.timeout)
        concurrency = terminal.concurrency_of(args, endpoint)
        started = start_collection(project, args.system, endpoint, config, concurrency=concurrency, borrows_key=True)
    with closing(Service(file, os.environ, timeout)) as service:
        status = terminal.wait_for(started, None, args.system, "questions", service)
    given = project.answers.filter(submissions__system=started.system)
    if file.contexts and given.exists() and not given.exclude(contexts=[]).exists():
        terminal.say(f"Warning: no reply had any contexts at “{file.contexts}”.")
    return status, started


def _ask_model(project: Project, args: argparse.Namespace) -> tuple[int, Run]:
    last = project.runs.filter(system__name=storable(args.system).strip()).order_by("pk").last()
    if last and not system_config_of(last).model:
        if not args.model:
            raise InputError(f"“{last.system}” is your own function or service. Give --python or --http again.")
        last = None
    names = "model", "passages", "context_tokens", "max_tokens", "tools", "max_calls", "tool_tokens"
    given = {name: getattr(args, name) for name in names}
    given["prompt"] = args.prompt and terminal.warn_if_template(terminal.read_prompt(args.prompt))
    config = system_config_of(last) if last else SystemConfig("")
    config = replace(config, **{name: value for name, value in given.items() if value is not None})
    earlier = last.endpoint if last else None
    address = terminal.chosen_address(args, earlier)
    if not config.model:
        raise InputError(f"Name the model to ask at {address}, with --model.")
    if config.tools:
        return _ask_with_tools(project, args, config, address, earlier)
    terminal.refuse_flags(args, "timeout", "goes with --python, --http or --tools")
    terminal.refuse_flags(args, _TOOL_FLAGS, "goes with --tools")
    started = _start(project, args, config, address, earlier)
    return terminal.wait_for(started, terminal.lent_key(args, started.endpoint), args.system, "questions"), started


def _ask_with_tools(
    project: Project, args: argparse.Namespace, config: SystemConfig, address: str, earlier: Endpoint | None
) -> tuple[int, Run]:
    timeout = USUAL_TIMEOUT if args.timeout is None else checked_timeout(args.timeout)
    with closing(Toolbox(config.tools, args.operation or config.operations, timeout)) as toolbox:
        config = replace(config, tools=toolbox.url, operations=tuple(toolbox.operations))
        started = _start(project, args, config, address, earlier, borrows_key=True)  # the server may not call these
        terminal.say(f"Offering these tools: {', '.join(toolbox.operations)}.")
        key = terminal.lent_key(args, started.endpoint)
        status = terminal.wait_for(started, key, args.system, "questions", toolbox)
    if tools_went_unused(started):
        terminal.say(f"Warning: {TOOLS_UNUSED}")
    return status, started


def _start(
    project: Project,
    args: argparse.Namespace,
    config: SystemConfig,
    address: str,
    earlier: Endpoint | None,
    **limits: bool,
) -> Run:
    unreachable = endpoints.why_unreachable(address)
    with transaction.atomic():  # so that bad input leaves no endpoint, system or run behind
        endpoint = terminal.chosen_endpoint(args, address, earlier)
        started = start_collection(
            project, args.system, endpoint, config, **terminal.limits_of(args, endpoint) | limits
        )
        if unreachable:
            raise InputError(unreachable)
    return started
