"""The side-by-side screen, and what its script asks for: JSON that holds pieces of HTML."""

from collections.abc import Collection

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotate.db.write_lock import write_lock
from annotate.labels import preferences
from annotate.labels.screen_pages import SECONDS
from annotate.queues import pairs
from annotate.queues.annotator import AnnotatorContext, annotator_context
from annotate.web.forms import ID, LIST, TEXT, cleaned
from annotate.web.middleware import describe_problem
from kappadesk.errors import InputError
from kappadesk.text.storable import storable

MOST_TOKENS = 500


@require_GET
@never_cache
def screen(request: HttpRequest, slug: str) -> HttpResponse:
    """Its script fetches the first pair too, after sending what an earlier visit left unsent."""
    annotator = annotator_context(request, slug)
    return render(request, "annotate/pairs/screen.html", {"project": annotator.project})


@require_POST
def save_and_next(request: HttpRequest, slug: str) -> HttpResponse:
    """Only a reply with "refused" is final. After any other failure the page keeps the choice and sends it again."""
    annotator = annotator_context(request, slug)
    sent = cleaned(
        request.POST,
        rater=TEXT,
        answer=TEXT,
        action=TEXT,
        note=TEXT,
        seconds=SECONDS,
        showing=ID,
        next=TEXT,
        besides=LIST,
    )
    if sent["rater"] not in ("", annotator.rater.name):
        raise PermissionDenied(_("Someone else has signed in to this browser. Sign in as yourself again."))
    try:
        if sent["answer"]:
            given = {"note": sent["note"], "seconds": sent["seconds"], "guidelines_version": sent["showing"]}
            with write_lock():
                preferences.choose(annotator, sent["answer"], sent["action"], **given)
    except InputError as error:
        status, message = describe_problem(error) or (400, "")
        return JsonResponse({"refused": message}, status=status)
    reply: dict[str, object] = {"own": preferences.count_own(annotator)}
    if sent["next"]:
        reply |= _next_pair(annotator, [storable(token) for token in sent["besides"][:MOST_TOKENS]])
    return JsonResponse(reply, json_dumps_params={"ensure_ascii": False})


@require_POST
def leave(request: HttpRequest, slug: str) -> HttpResponse:
    sent = cleaned(request.POST, token=LIST, receipt=LIST)
    receipts = dict(zip(map(storable, sent["token"][:MOST_TOKENS]), sent["receipt"], strict=False))
    pairs.give_back(annotator_context(request, slug), receipts)
    return HttpResponse(status=204)


def _next_pair(annotator: AnnotatorContext, besides: Collection[str]) -> dict[str, str]:
    with write_lock():
        slot = pairs.next_pair(annotator, besides)
    if slot is None:
        return {}
    pair = preferences.blind_pair(slot.first_id, slot.second_id, slot.swapped)
    context = {"pair": pair, "token": slot.token, "receipt": pairs.receipt(slot), "project": annotator.project}
    return {"sheet": render_to_string("annotate/pairs/task.html", context)}
