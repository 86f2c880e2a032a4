"""What the labelling page's script asks for. Replies are JSON that holds pieces of HTML."""

import re
from itertools import zip_longest

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotate.db.write_lock import taking_turns
from annotate.labels import labelling
from annotate.labels.gold import practice_feedback
from annotate.labels.screen_pages import next_piece, sheet_html
from annotate.labels.tasks import earlier_sheet
from annotate.queues import renewal
from annotate.queues.annotator import AnnotatorContext, annotator_context
from annotate.web.middleware import describe_problem
from kappadesk.errors import InputError

_ID = re.compile("[0-9]{1,18}")
_MOST_IDS = 500
_LONGEST_SECONDS = 24 * 3600


@require_POST
@taking_turns()
def save_and_next(request: HttpRequest, slug: str) -> HttpResponse:
    """Stores a label, skip or flag if one is sent, and reserves the next answer if `next` is set.

    Only a reply with "refused" is final. After any other failure the page keeps the choice and sends it again.
    """
    annotator, sent = annotator_context(request, slug), request.POST
    if sent.get("rater", annotator.rater.name) != annotator.rater.name:
        raise PermissionDenied(_("Someone else has signed in to this browser. Sign in as yourself again."))
    try:
        reply = _store(annotator, sent) if "answer" in sent else {}
    except InputError as error:
        status, message = describe_problem(error) or (400, "")
        return _json({"refused": message}, status)
    if sent.get("next"):
        reply |= next_piece(request, annotator, besides=_ids(sent, "besides"))
    return _json(reply)


@require_GET
@never_cache
def earlier(request: HttpRequest, slug: str) -> HttpResponse:
    sheet = earlier_sheet(annotator_context(request, slug), besides=_ids(request.GET, "besides"))
    return _json({"sheet": sheet_html(sheet)} if sheet else {})


@require_POST
def renew(request: HttpRequest, slug: str) -> HttpResponse:
    return JsonResponse(renewal.renew(annotator_context(request, slug), _ids(request.POST, "answer")))


@require_POST
def leave(request: HttpRequest, slug: str) -> HttpResponse:
    receipts = dict(zip(_ids(request.POST, "answer"), request.POST.getlist("receipt"), strict=False))
    renewal.give_back(annotator_context(request, slug), receipts)
    return HttpResponse(status=204)


def _store(annotator: AnnotatorContext, sent: QueryDict) -> dict[str, str]:
    if not (answer_ids := _ids(sent, "answer")):
        raise InputError(_("Say which answer this is about."))
    answer_id, action, note = answer_ids[0], sent.get("action", "label"), sent.get("note", "")
    if action == "skip":
        labelling.skip(annotator, answer_id, note)
    elif action == "flag":
        labelling.flag_reference(annotator, answer_id, note)
    elif action == "label":
        fields = zip_longest(*map(sent.getlist, ("value", "criterion", "part")), fillvalue="")
        choices = [labelling.Choice(*choice) for choice in fields]
        labelling.submit(annotator, answer_id, choices, note=note, seconds=_seconds(sent.get("seconds", "")))
        if sent.get("feedback"):
            context = {"feedback": practice_feedback(annotator, answer_id)}
            return {"feedback": render_to_string("annotate/labels/feedback.html", context)}
    else:
        raise InputError(_("The action must be label, skip or flag."))
    return {}


def _ids(sent: QueryDict, name: str) -> list[int]:
    return [int(text) for text in sent.getlist(name)[:_MOST_IDS] if _ID.fullmatch(text)]


def _seconds(text: str) -> float | None:
    """A strange time is unknown, and no reason to refuse a label."""
    try:
        return float(text) if 0 <= float(text) <= _LONGEST_SECONDS else None
    except ValueError:
        return None


def _json(reply: dict[str, str], status: int = 200) -> JsonResponse:
    return JsonResponse(reply, status=status, json_dumps_params={"ensure_ascii": False})
