"""Drafts test questions from documents, and waits for them. It needs no server."""

import argparse
from pathlib import Path
from typing import Any

from django.db import transaction

from annotate.models import Project
from annotate.projects.lifecycle import create_project, find_project, slug_for
from judges.models import Run
from judges.runs.documents import store_documents
from judges.runs.draft_yield import forecast_after, yield_of
from judges.runs.drafting import USUAL_COUNT, checked_options, needs_model, start_drafting
from judges.runs.drafts import decisions_in
from judges.versions import endpoints
from kappadesk.documents.reading import read_documents
from kappadesk.drafting.kinds import Kind, find_kinds
from kappadesk.errors import InputError
from kappadesk.site.commands import terminal
from kappadesk.site.drafts.joining import add_drafts
from kappadesk.text.numbers import amount


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("project", metavar="PROJECT", help="made if it is new")
    add("--from", dest="paths", metavar="PATH", nargs="+", action="extend", type=Path, help="files, folders or zips")
    add("--kinds", metavar="K,K", help=f"of: {', '.join(Kind)} (default: all)")
    add("--count", metavar="N", type=int, help=f"drafts in all (default {USUAL_COUNT})")
    add("--try", dest="trial", action="store_true", help="make a few of them, and forecast the rest")
    add("--accept", action="store_true", help="add them unchecked; without --from, add all that are not rejected")
    terminal.add_run_arguments(parser, prompt=False)


def run(args: argparse.Namespace) -> int:
    if not args.paths:
        if not args.accept:
            raise InputError("Name the documents, with --from.")
        terminal.refuse_flags(args, "kinds count model", "goes with --from")
        return _accept(find_project(args.project), [])
    started, trial = _start(args)
    terminal.wait_for(started, terminal.lent_key(args, started.endpoint), "drafts", "tries")
    kept = _summarise(started)
    if started.state != Run.State.FINISHED:
        return 1
    if not kept:
        terminal.say(f"kappadesk: {started.cause}")
        return 1
    if args.accept:
        _accept(started.project, [trial, started] if trial else [started])
    slug = started.project.slug
    if waiting := decisions_in(started.project)["waiting"]:
        print(
            f"Drafts that wait: {waiting:,}. Check them at /p/{slug}/data/drafts/ with `kappadesk serve`, "
            f"or add them unchecked with `kappadesk questions {slug} --accept`."
        )
    return 0


def _start(args: argparse.Namespace) -> tuple[Run, Run | None]:
    """Also gives the trial that the run completes. The model and its address are the last run's, unless given."""
    kinds, count = find_kinds((args.kinds or "").split(",")), USUAL_COUNT if args.count is None else args.count
    project = Project.objects.filter(slug=slug_for(args.project)).first()
    last = project and project.runs.filter(kind=Run.Kind.DRAFT, endpoint__isnull=False).order_by("pk").last()
    earlier, model = (last.endpoint, args.model or last.options["model"]) if last else (None, args.model or "")
    options = checked_options(model, kinds, count)
    address = terminal.chosen_address(args, earlier) if needs_model(kinds) else ""
    if address and (unreachable := endpoints.why_unreachable(address)):
        raise InputError(unreachable)
    found = read_documents(args.paths)
    for each in found.unread:
        terminal.say(f"Not read: {each.name}: {each.reason}")
    print(f"Documents read: {len(found.documents):,}.")
    with transaction.atomic():  # so that bad input leaves no endpoint or project behind
        endpoint = terminal.chosen_endpoint(args, address, earlier) if address else None
        project = project or create_project(args.project)
    trial = None if args.trial else _trial_of(project, options)
    if trial:
        count -= yield_of(trial).kept
        print(f"Drafting the {count:,} that the trial has left of {options['count']:,}.")
    chosen = {
        "kinds": kinds,
        "count": count,
        "trial": args.trial,
        "documents": store_documents(project, found.documents),
    }
    return start_drafting(project, endpoint, model, **chosen, **terminal.limits_of(args, endpoint)), trial


def _trial_of(project: Project, options: dict[str, Any]) -> Run | None:
    """The last finished run, if it was a trial of these settings. Its drafts count, as they did in its forecast."""
    last = project.runs.filter(kind=Run.Kind.DRAFT, state=Run.State.FINISHED).order_by("pk").last()
    if last and last.options["trial"] and all(last.options[name] == options[name] for name in ("model", "kinds")):
        return last if 0 < yield_of(last).kept < options["count"] else None
    return None


def _summarise(ended: Run) -> int:
    made = yield_of(ended)
    for draft in ended.drafts.filter(status="kept").order_by("pk") if ended.options["trial"] else ():
        print(f"{draft.kind}: {_short(draft.question)}\n    {_short(draft.reference)}")
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in made.kinds.items())
    print(f"Drafts made: {made.kept:,} ({kinds})." + ("" if ended.spent is None else f" Cost: {amount(ended.spent)}."))
    for reason, count in made.dropped:
        print(f"{count:,} dropped: {reason}")
    if rest := forecast_after(ended):
        cost = "The cost is not known." if rest.cost is None else f"That costs about {amount(rest.cost)}."
        tokens = f"{rest.input_tokens:,} tokens in and {rest.output_tokens:,} out"
        print(f"The other {rest.drafts:,} would take about {tokens}. {cost}")
    elif ended.state == Run.State.FINISHED and not ended.options["trial"] and 0 < made.kept < ended.options["count"]:
        terminal.say(f"That is fewer than {ended.options['count']:,}: the run has used up its passages or its tries.")
    return made.kept


def _accept(project: Project, runs: list[Run]) -> int:
    added = add_drafts(project, unchecked=True, runs=runs)
    print(f"Questions added: {added:,}. `kappadesk undo {project.slug}` takes them back.")
    return 0


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 110 else f"{line[:109]}…"
