"""`kappadesk judge PROJECT pairwise --systems A B`."""

import argparse

from django.db import transaction

from annotate.models import Project
from judges.models import PairJudge, Run
from judges.runs import pair_judging
from judges.versions import endpoints
from judges.versions.pair_judges import TRIAL, runs_of
from kappadesk.errors import InputError
from kappadesk.rubrics.preferences import FIRST, SECOND
from kappadesk.site.commands import terminal
from kappadesk.text.numbers import amount
from kappadesk.text.storable import storable


def judge_pairs(project: Project, args: argparse.Namespace) -> int:
    if not args.systems:
        raise InputError(f"“{args.judge}” chooses between two systems' answers. Name them with --systems A B.")
    terminal.refuse_flags(args, "python template parse scale timeout criterion set", "does not go with --systems")
    if args.repeats != 1:
        raise InputError("--repeats does not go with --systems: each pair is judged once in each order.")
    name = storable(args.name or args.judge).strip()
    known = project.pair_judges.filter(name=name).first()
    last = runs_of(known).last() if known else None
    earlier = last.endpoint if last else None
    address = terminal.chosen_address(args, earlier)
    if not (args.model or (known and known.model)):
        raise InputError(f"Name the model that “{name}” should ask at {address}, with --model.")
    config = {"name": name, "model": args.model or "", "scope": args.scope}
    config["prompt"] = terminal.warn_if_template(terminal.read_prompt(args.prompt)) if args.prompt else ""
    unreachable = endpoints.why_unreachable(address)
    with transaction.atomic():  # so that bad input leaves no endpoint, judge or run behind
        endpoint = terminal.chosen_endpoint(args, address, earlier)
        a, b = map(storable, args.systems)
        run = pair_judging.start_pair_run(project, a, b, endpoint, **config, **terminal.limits_of(args, endpoint))
        if unreachable:
            raise InputError(unreachable)
    status = terminal.wait_for(run, terminal.lent_key(args, endpoint), name, "verdicts")
    _summarise(project.pair_judges.get(name=name), run)
    return status


def _summarise(judge: PairJudge, run: Run) -> None:
    for verdict in pair_judging.tried(run) if run.options["scope"] == TRIAL else ():
        names = {FIRST: verdict.first_system.name, SECOND: verdict.second_system.name}
        shown_first, asked = names[SECOND if verdict.swapped else FIRST], " ".join(verdict.first.question.text.split())
        said = names.get(verdict.winner) or verdict.winner or verdict.status
        print(f"{said}, with {shown_first} shown first: {asked[:70]}\n    {verdict.reason}".rstrip())
    now = pair_judging.outlook(judge, *pair_judging.systems_of(run))
    spent = "" if run.spent is None else f" This run cost {amount(run.spent)}."
    print(f"{judge.name} has judged {now.pairs - now.left:,} of {now.pairs:,} pairs.{spent}")
    if now.left:
        cost = "The cost is not known." if now.cost is None else f"That costs about {amount(now.cost)}."
        print(f"The other {now.left:,} would take up to {2 * now.left:,} calls. {cost}")
