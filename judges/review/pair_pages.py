"""Reviewing pairs of answers, one at a time: between people, and against a pairwise judge."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from annotate.models import Role
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import TEXT, cleaned
from judges.review import pairs
from kappadesk.errors import InputError

SETTLED = "settled"


@require_http_methods(["GET", "HEAD", "POST"])
def review_pairs(request: HttpRequest, slug: str) -> HttpResponse:
    project, user = get_project(request, slug, Role.REVIEWER), signed_in_user(request)
    asked = cleaned(request.GET, judge=TEXT, show=TEXT, at=TEXT)
    sent, error = cleaned(request.POST, token=TEXT, choice=TEXT, note=TEXT), ""
    if request.method == "POST":
        try:
            pairs.settle(project, user, **sent)
        except InputError as refusal:
            error = str(refusal)
        else:
            messages.success(request, _("The pair is settled."))
            return redirect(request.get_full_path())
    every = pairs.pair_cases(project, user)
    if asked["judge"]:
        cases = pairs.against_judge(every, asked["judge"])
    else:
        cases = [
            each for each in every if (each.opinions.settled if asked["show"] == SETTLED else each.opinions.disputed)
        ]
    # A pair that has left the list gives way to the next one that is in it.
    start = next((n for n, each in enumerate(every) if each.token == (sent["token"] or asked["at"])), 0)
    later = {each.token for each in every[start:]}
    place = next((n for n, each in enumerate(cases) if each.token in later), 0)
    context = {"project": project, "section": "pairs", "asked": asked, "error": error, "note": sent["note"]}
    context["judges"] = project.pair_judges.all()
    if cases:
        case = cases[place]
        said = [*case.people(), *(case.verdicts(asked["judge"]) if asked["judge"] else ())]
        context |= {"case": case, "said": said, "place": place + 1, "count": len(cases)}
        context |= {"before": cases[place - 1].token, "after": cases[(place + 1) % len(cases)].token}
    return render(request, "judges/review/pairs.html", context, status=400 if error else 200)
