"""What the box for picking tags needs, on the labelling screen and in review."""

from typing import Any

from django import template
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template import Context
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from annotate.labels.tag_votes import load_votes, vocabulary_of
from annotate.labels.tagging import picked_tags
from annotate.labels.tags import current_tags
from annotate.models import Answer, Role
from annotate.web.access import get_project

register = template.Library()


@require_GET
@never_cache
def tag_names(request: HttpRequest, slug: str) -> HttpResponse:
    found = current_tags(get_project(request, slug, Role.ANNOTATOR))
    return JsonResponse({"tags": [[tag.name, tag.description] for tag in found]})


@register.simple_tag(takes_context=True)
def tags_on(context: Context, answer: Answer) -> dict[str, Any]:
    """For review: the tags that anyone gave the answer, and those that the reader gave in review."""
    request = context["request"]
    given = load_votes(request.project, vocabulary_of(request.project), [answer.pk]).given
    own = picked_tags(request.project, request.user, answer.pk) if given else []
    return {"answer": answer, "tags": sorted(given), "own": own}
