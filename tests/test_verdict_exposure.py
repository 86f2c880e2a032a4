"""No route shows a verdict without recording who saw it. A new route is checked here without being listed."""

import re

from django.db import transaction

from annotate.accounts.links import issue_token
from judges.models import Cause, Run, Verdict, VerdictExposure
from judges.review.causes import mark_cause
from tests.judges.review.builders import labelled
from tests.test_every_route import address, all_routes, arguments  # noqa: F401

# An export holds every verdict, so only its time is recorded.
EXPORTS = {"export", "api-export"}
TOKENS = r'(nonce|value|content)="[\w+/=:-]{22,}"|"X-CSRFToken": "\w+"|data-receipt="[\d.]+"'
TIMES = r"\d\d:\d\d(:[\d.]+)?|\bnow\b|\w+\s\w+ ago"
NEIGHBOURS = r"\bat=\d+"  # the address of the next disagreement holds its id, and nothing else of it
IGNORED = re.compile("|".join([TOKENS, TIMES, NEIGHBOURS]))


def visit(client, path, answers):
    """What was sent back, and whether an exposure was recorded on the answers. Undoes the request."""
    with transaction.atomic():
        reply = client.get(path)
        body = b"".join(reply.streaming_content) if reply.streaming else reply.content
        recorded = VerdictExposure.objects.filter(answer__in=answers).exists()
        transaction.set_rollback(True)
    return IGNORED.sub("", body.decode(errors="replace")), recorded


def test_a_route_whose_reply_depends_on_one_verdict_records_it(arguments, project, owner, client_of):  # noqa: F811
    """Two answers with the same label swap verdicts. No total changes, so only a reply that shows one can differ."""
    judge, pair = project.judges.get(), [labelled(project, key, "perfect") for key in "ab"]
    first = arguments["answer_id"] = pair[0].pk
    verdicts = [Verdict.objects.create(version=judge.current, answer=each, status="scored") for each in pair]
    Run.objects.filter(pk=arguments["run_id"]).update(options={"trial": True, "answers": [first]})
    client = client_of(owner)
    client.defaults["HTTP_AUTHORIZATION"] = f"Token {issue_token(owner)}"
    arguments["token_id"] = owner.tokens.get().pk
    queries = ["", f"trial={arguments['run_id']}&at={first}&judge={judge.pk}", f"judge={judge.name}&verdict=incorrect"]
    paths = [(name, f"{address(name, takes, arguments)}?{query}") for name, takes in all_routes() for query in queries]
    visits = []
    for right, wrong in (verdicts, verdicts[::-1]):
        Verdict.objects.filter(pk=right.pk).update(value="accurate", reason="It agrees.")
        Verdict.objects.filter(pk=wrong.pk).update(value="incorrect", reason="It differs.")
        Cause.objects.all().delete()
        mark_cause(owner, judge, wrong.answer, "judge-wrong")
        visits.append([visit(client, path, pair) for _, path in paths])

    compared = zip(paths, *visits, strict=True)
    showing = [(name, one[1] or other[1]) for (name, _), one, other in compared if one[0] != other[0]]
    assert {name for name, recorded in showing if not recorded} == EXPORTS
    known = "answer answers judge review-judge workbench api-answers api-verdicts api-disagreements api-causes"
    assert {name for name, recorded in showing if recorded} >= set(known.split())
