"""Flagged references, and correcting one."""

from django import forms
from django.contrib import messages
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotate.labels import references
from annotate.models import Flag, Role
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import FLAG, ID, TEXT, cleaned, way_back
from annotate.web.keyset import PAGE_SIZE, tally
from judges.models.judges import RECORDED
from judges.review.corrections import correct_reference
from judges.review.parameters import get_answer
from kappadesk.errors import ConflictError, InputError

RECENT_EDITS = 10
TEXTS = forms.Field(required=False, widget=forms.MultipleHiddenInput)


@require_safe
def flags_and_edits(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    asked = cleaned(request.GET, show=TEXT, before=ID)
    resolved = asked["show"] == "resolved"
    flags = references.flags_of(project).filter(resolved=resolved)
    page = flags.select_related("rater", "answer__question").defer("answer__question__passages", "answer__contexts")
    if asked["before"]:
        page = page.filter(pk__lt=asked["before"])
    shown = list(page.order_by("-id")[: PAGE_SIZE + 1])
    edits = references.edits_of(project).select_related("rater").annotate(asked=Left("question__text", 200))
    in_doubt = [(each, tally(references.labels_in_doubt(each))) for each in project.criteria.filter(retired=False)]
    context = {
        "project": project,
        "section": "references",
        "resolved": resolved,
        "count": tally(flags),
        "flags": shown[:PAGE_SIZE],
        "older": shown[PAGE_SIZE - 1].pk if len(shown) > PAGE_SIZE else None,
        "edits": edits.order_by("-id")[:RECENT_EDITS],
        "in_doubt": [(criterion, count) for criterion, count in in_doubt if count],
    }
    return render(request, "judges/review/references.html", context)


@require_POST
def resolve_flag(request: HttpRequest, slug: str, flag_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    resolved = cleaned(request.POST, action=TEXT)["action"] != "reopen"
    references.set_resolved(signed_in_user(request), project, flag_id, resolved)
    return redirect(way_back(request, reverse("review-references", args=[slug])))


@require_http_methods(["GET", "HEAD", "POST"])
def edit_reference(request: HttpRequest, slug: str, answer_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    answer = get_answer(project, answer_id)
    question, back = answer.question, way_back(request, reverse("review-references", args=[slug]))
    texts, sent, problem = question.references, cleaned(request.POST, note=TEXT, replaces=ID), None
    if request.method == "POST":
        typed = cleaned(request.POST, reference=TEXTS, remove_all=FLAG)
        texts = typed["reference"] or []
        try:
            if question.references and not any(map(str.strip, texts)) and not typed["remove_all"]:
                raise InputError(
                    _("Every box is empty. To leave the question without a reference, tick the box below.")
                )
            correct_reference(signed_in_user(request), question, texts, **sent)
        except InputError as error:
            problem = error
        else:
            done = _("The reference is corrected. Judges that used it run again, and its labels are up for review.")
            messages.success(request, done)
            if project.judges.filter(removed=False, current__evaluator=RECORDED).exists():
                messages.info(request, _("Imported verdicts on this question are stale until you import new ones."))
            return redirect(back)
    context = {
        "project": project,
        "answer": answer,
        "texts": [*(text for text in texts if text.strip()), ""],
        "is_blank": question.references and not any(map(str.strip, texts)),
        "note": sent["note"],
        "problem": problem,
        "back": back,
        "replaces": references.last_edit_id(question),
        "flags": Flag.objects.filter(answer__question=question, resolved=False).order_by("id"),
        "edits": question.reference_edits.select_related("rater").order_by("-id"),
    }
    status = 409 if isinstance(problem, ConflictError) else 400 if problem else 200
    return render(request, "judges/review/edit_reference.html", context, status=status)
