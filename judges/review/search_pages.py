"""The Answers tab: every answer, searched and filtered. It shows verdicts only once a judge is chosen."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from annotate.models import Answer, Flag, Role, Skip, Submission, User
from annotate.web.access import get_project, signed_in_user
from judges.models import Verdict
from judges.review.browsing import Search
from judges.review.cases import consensus_by_answer
from judges.review.index.terms import notes_on
from judges.review.parameters import page_bounds
from judges.review.search_form import SearchForm
from judges.versions.exposure import reveal_verdicts
from judges.versions.halves import OPEN, SEALED
from judges.versions.tag_looks import count_tag_looks
from kappadesk.text.search_terms import index_terms, query_terms

PATIENCE_SECONDS = 3  # for indexing. The workers do the rest.


@require_safe
def answer_list(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    form = SearchForm(project, request.GET)
    context: dict[str, Any] = {"project": project, "form": form}
    if not form.is_valid():
        return render(request, "judges/review/answers.html", context, status=400)
    search = replace(form.search(), patience=PATIENCE_SECONDS)
    page = search.page(**page_bounds(request))
    rows = _rows(search, page.ids, signed_in_user(request))
    if search.tag:
        count_tag_looks(project, signed_in_user(request), page.ids)
    if search.half == OPEN and not form.cleaned_data["half"]:
        # Counted without the verdict filter, which would reveal the judge's result on the test set.
        context["held_back"] = replace(search, half=SEALED, verdict="", patience=0).tally()
    context |= {"search": search, "page": page, "rows": rows, "count": search.tally(page)}
    return render(request, "judges/review/answers.html", context)


def _rows(search: Search, ids: list[int], user: User) -> list[dict[str, Any]]:
    labels, verdicts = consensus_by_answer(search.criterion, ids), {}
    systems = defaultdict(list)
    for pk, name in Submission.objects.filter(answer__in=ids).order_by("system").values_list("answer", "system__name"):
        systems[pk].append(name)
    if search.judge:
        said = Verdict.objects.filter(version=search.judge.current_id, answer__in=ids, repeat=0)
        shown = reveal_verdicts(search.criterion.project, user, said.defer("raw", "detail"), [Verdict.Status.SCORED])
        verdicts = {verdict.answer_id: verdict for verdict in shown}
    flagged = set(Flag.objects.filter(answer__in=ids, resolved=False).values_list("answer", flat=True))
    skipped = set(Skip.objects.filter(answer__in=ids).values_list("answer", flat=True))
    notes = _notes_to_show(search, ids)
    answers = Answer.objects.filter(pk__in=ids).order_by("position", "id")
    return [
        {
            **answer,
            "systems": systems[answer["id"]],
            "labels": Counter(label.final for label in labels[answer["id"]]).most_common(),
            "disputed": any(label.disputed for label in labels[answer["id"]]),
            "settled": any(label.settled for label in labels[answer["id"]]),
            "flagged": answer["id"] in flagged,
            "skipped": answer["id"] in skipped,
            "notes": notes[answer["id"]],
            "verdict": verdicts.get(answer["id"]),
        }
        for answer in answers.values("id", "text", asked=Left("question__text", 200))
    ]


def _notes_to_show(search: Search, ids: list[int]) -> dict[int, list[str]]:
    """Those that say why an answer is listed."""
    words, all_of_them = query_terms(search.text), search.noted or search.skipped
    notes: dict[int, list[str]] = defaultdict(list)
    for pk, note in notes_on(ids) if words or all_of_them else ():
        if note not in notes[pk] and (all_of_them or words & index_terms(note)):
            notes[pk].append(note)
    return notes
