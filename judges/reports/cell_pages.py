"""A cell of a confusion matrix, one answer at a time."""

from hashlib import sha256

from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from annotate.labels.criteria import find_criterion
from annotate.models import Role
from annotate.web.access import get_project
from annotate.web.forms import ID, TEXT, cleaned
from judges.models import Verdict
from judges.review.disagreement_pages import Selection, show
from judges.review.parameters import get_judge
from judges.versions.halves import BOTH, is_being_tuned

CACHE_SECONDS = 300


@require_safe
def cell_page(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    """While the judge is being tuned, it asks before it shows a sealed answer."""
    from judges.reports.cells import cell_of

    judge = get_judge(get_project(request, slug, Role.REVIEWER), judge_id)
    asked = cleaned(request.GET, criterion=TEXT, human=TEXT, verdict=TEXT, half=TEXT, at=ID)
    if (version := judge.current) is None:
        raise Http404
    criterion = find_criterion(judge.project, asked["criterion"]) if asked["criterion"] else judge.criterion
    sides, at = (asked["human"], asked["verdict"]), asked["at"]
    # Opening a cell reads every label. A step to the answer `at` reuses that list.
    key = "cell:" + sha256(repr((version.pk, criterion.pk, sides)).encode()).hexdigest()
    cell = cache.get(key) if at else None
    if not (cell and Verdict.objects.filter(pk__in=[e.verdict_id for e in cell.listed if e.answer_id == at]).exists()):
        cache.set(key, cell := cell_of(version, criterion, *sides), CACHE_SECONDS)
    sealed = sum(each.sealed for each in cell.listed) if is_being_tuned(judge) and asked["half"] != BOTH else 0
    selection = Selection(version, criterion, BOTH, *sides, listed=[] if sealed else cell.listed)
    return show(request, judge, selection, at, cell=cell, sealed_to_confirm=sealed)
