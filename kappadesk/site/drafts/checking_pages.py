"""Accepting, editing and rejecting drafts, one at a time, with the evidence beside them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import replace_url

from annotate.models import Project, Role
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import FLAG, ID, TEXT, cleaned
from judges.models import Draft
from judges.runs.drafts import decide, decisions_in, kept_drafts, open_drafts, waiting_drafts
from kappadesk.drafting.kinds import MEANINGS, Kind
from kappadesk.errors import ConflictError
from kappadesk.site.drafts.joining import add_drafts

Decision = Draft.Decision
_DECISIONS = {"accept": Decision.ACCEPTED, "reject": Decision.REJECTED}
_ACTIONS = (*_DECISIONS, "next", "previous", "undo", "restore")
_FIELDS = {
    "action": forms.ChoiceField(choices=[(action, action) for action in _ACTIONS]),
    **dict.fromkeys(("draft", "revision", "last"), ID),
    **dict.fromkeys(("question", "reference"), TEXT),
    "was": forms.ChoiceField(choices=Decision, required=False),  # the decision that `last` had before
}


def check(request: HttpRequest, slug: str) -> HttpResponse:
    project, decided = get_project(request, slug, Role.REVIEWER), dict[str, Any]()
    if request.method == "POST":
        draft, decided = _act(project, cleaned(request.POST, **_FIELDS))
    else:
        asked = open_drafts(project).filter(pk=cleaned(request.GET, draft=ID)["draft"] or 0)
        draft = asked.first() or _next_waiting(project)
    context = {"project": project, "decisions": decisions_in(project), **decided, **_about(project, draft)}
    address = reverse("drafts", args=[slug]) + (f"?draft={draft.pk}" if draft else "")
    if request.headers.get("HX-Request"):
        return replace_url(render(request, "site/drafts/checking.html#stage", context), address)
    return redirect(address) if request.method == "POST" else render(request, "site/drafts/checking.html", context)


def _act(project: Project, given: dict[str, Any]) -> tuple[Draft | None, dict[str, Any]]:
    """Every action saves the edit first. Returns the draft to show next, and the decision that can be undone."""
    action, drafts, pk = given["action"], open_drafts(project), given["draft"]
    if before := kept_drafts(project).filter(pk=pk or 0).first():
        edit = {name: (before.written if action == "restore" else given)[name] for name in ("question", "reference")}
        draft = decide(project, pk, decision=_DECISIONS.get(action), revision=given["revision"], **edit)
    elif pk:
        raise ConflictError(_("There is no such draft."))
    if action == "undo":
        return decide(project, given["last"] or 0, decision=given["was"] or Decision.WAITING), {}
    if before is None:
        return drafts.last(), {}
    if action in _DECISIONS:
        return _next_waiting(project, pk), {"last": draft, "was": before.decision}
    if action == "next":
        return drafts.filter(pk__gt=pk).first() or _next_waiting(project), {}
    return (drafts.filter(pk__lt=pk).last() if action == "previous" else None) or draft, {}


def _next_waiting(project: Project, after: int = 0) -> Draft | None:
    waiting = waiting_drafts(project)
    return waiting.filter(pk__gt=after).first() or waiting.first()


def _about(project: Project, draft: Draft | None) -> dict[str, Any]:
    total = open_drafts(project).count()
    if draft is None:
        return {"total": total}
    return {
        "draft": draft,
        "total": total,
        "number": open_drafts(project).filter(pk__lte=draft.pk).count(),
        "meaning": MEANINGS[Kind(draft.kind)],
        "edited": (draft.question, draft.reference) != (draft.written["question"], draft.written["reference"]),
        "evidence": [
            (each["document"], *each["passage"].partition(each["text"])) for each in draft.written["evidence"]
        ],
    }


@require_POST
def add(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    try:
        added = add_drafts(project, **cleaned(request.POST, unchecked=FLAG), user=signed_in_user(request))
    except ConflictError as error:
        messages.warning(request, str(error))
        return redirect("drafts", slug)
    message = _("Questions added: %(count)s. For a baseline to beat, show a model 5 passages of each.")
    messages.success(request, message % {"count": f"{added:,}"})
    return redirect("collect", slug)
