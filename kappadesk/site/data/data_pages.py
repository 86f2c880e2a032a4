"""The Data tab: what comes in, what has come in, and what goes out."""

from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect

from annotate.models import Project, Role
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import TEXT, cleaned
from annotate.web.operations import download
from judges.runs.drafts import export_warning
from kappadesk.errors import InputError
from kappadesk.formats import limits
from kappadesk.formats.writers.parquet import can_write_parquet
from kappadesk.site.data import uploads
from kappadesk.site.data.exports import export_project
from kappadesk.site.data.previews import recall_words
from kappadesk.site.data.wording import sentences

IMPORTS_PER_PAGE = 15
ANALYSIS = "analysis-"  # before a format, so that one set of radio buttons chooses both


@require_GET
def data(request: HttpRequest, slug: str) -> HttpResponse:
    return _page(request, get_project(request, slug, Role.MANAGER))


def _page(request: HttpRequest, project: Project, error: str = "") -> HttpResponse:
    batches = uploads.listed_batches(project).select_related("user").order_by("-id")
    page = Paginator(batches, IMPORTS_PER_PAGE).get_page(request.GET.get("page"))
    summaries = ((batch, uploads.summary_of(batch)) for batch in page)
    context = {
        "project": project,
        "page": page,
        "imports": [(batch, sentences(summary)[0] if summary else "") for batch, summary in summaries],
        "most_bytes": settings.MAX_UPLOAD_BYTES,
        "most": limits.size(settings.MAX_UPLOAD_BYTES),
        "too_large": uploads.too_large(),
        "error": error,
        "has_parquet": can_write_parquet(),
        "export_warning": export_warning(project),
    }
    return render(request, "site/data/overview.html", context, status=400 if error else 200)


@require_POST
def upload(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    with_htmx = "HX-Request" in request.headers
    try:
        batch = uploads.receive(project, signed_in_user(request), request.FILES.getlist("files"))
    except InputError as error:
        if with_htmx:
            raise
        return _page(request, project, str(error))
    recall_words(batch)
    url = reverse("import", args=[slug, batch.pk])
    return HttpResponseClientRedirect(url) if with_htmx else redirect(url)


@require_GET
def export(request: HttpRequest, slug: str) -> HttpResponseBase:
    project, user = get_project(request, slug, Role.MANAGER), signed_in_user(request)
    asked = cleaned(request.GET, format=TEXT, split=TEXT)
    analysis, file_format = asked["format"].startswith(ANALYSIS), asked["format"].removeprefix(ANALYSIS)
    file = export_project(project, file_format or "jsonl", split=asked["split"], analysis=analysis, user=user)
    return download(file, file.name, file.content_type)
