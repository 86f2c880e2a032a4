"""The report's pages. They import it when first asked, since it loads NumPy."""

from typing import TYPE_CHECKING, Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HTMX_STOP_POLLING, trigger_client_event

from annotate.db.project_lock import require_whole
from annotate.labels.criteria import find_criterion
from annotate.models import Project, Role
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import TEXT, cleaned
from annotate.web.heavy_pages import heavy_page
from judges.reports.readers import for_reader, names_answers
from judges.reports.stored import Latest, ask_again, fresh_report, latest_report
from kappadesk.errors import ConflictError, InputError

if TYPE_CHECKING:
    from kappadesk.report.values import Report


@require_GET
@heavy_page
def live_report(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    if "shown" in request.GET:  # judges/reports/age.html waits for a newer one
        if ask_again(project, request.GET["shown"]):
            return HttpResponse(status=204)
        return trigger_client_event(HttpResponse(status=HTMX_STOP_POLLING), "report-ready")
    require_whole(project)
    latest = latest_report(project, **_choice(request), wait=not vars(request)["htmx"])
    if latest.error:
        raise InputError(latest.error)
    if latest.report is None:
        return render(request, "judges/reports/building.html", {"latest": latest})
    return _live_page(request, project, latest.report, latest=latest)


@require_GET
def download(request: HttpRequest, slug: str, format: str, pk: int | None = None) -> HttpResponse:
    from judges.reports.downloads import export_report
    from judges.reports.snapshots import report_of
    from kappadesk.report.formats import check_format

    project = get_project(request, slug, Role.REVIEWER)
    check_format(format)
    snapshot = None if pk is None else get_object_or_404(project.snapshots, pk=pk)
    report = report_of(snapshot) if snapshot else fresh_report(project, **_choice(request))
    saved_as = snapshot.name if snapshot else ""
    return attachment(*export_report(project, report, format, by=signed_in_user(request), snapshot=saved_as), format)


def attachment(name: str, content: bytes, format: str) -> HttpResponse:
    from kappadesk.report.formats import CONTENT_TYPES

    response = HttpResponse(content, content_type=CONTENT_TYPES[format])
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


@require_POST
def save(request: HttpRequest, slug: str) -> HttpResponse:
    from judges.reports.snapshots import save_snapshot

    project = get_project(request, slug, Role.REVIEWER)
    report = fresh_report(project, **_choice(request))
    try:
        snapshot = save_snapshot(project, report, cleaned(request.POST, name=TEXT)["name"], signed_in_user(request))
    except InputError as error:
        return _live_page(request, project, report, str(error))
    return redirect("snapshot", slug, snapshot.pk)


@require_GET
def snapshot_page(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    from judges.reports.snapshots import report_of
    from kappadesk.report.document import lay_out

    snapshot = get_object_or_404(get_project(request, slug, Role.REVIEWER).snapshots, pk=pk)
    try:
        report = report_of(snapshot)
    except ConflictError as error:
        return render(request, "judges/reports/snapshot.html", {"snapshot": snapshot, "error": str(error)}, status=409)
    document = lay_out(for_reader(snapshot.project, signed_in_user(request), report))
    return render(request, "judges/reports/snapshot.html", {"snapshot": snapshot, "document": document})


@require_POST
def delete(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    from judges.reports.snapshots import delete_snapshot

    snapshot = get_object_or_404(get_project(request, slug, Role.MANAGER).snapshots, pk=pk)
    delete_snapshot(snapshot, signed_in_user(request))
    messages.success(request, _("The snapshot “%(name)s” is deleted.") % {"name": snapshot.name})
    return redirect("report", slug)


def _choice(request: HttpRequest) -> dict[str, Any]:
    query = request.GET
    # The form always sends one blank judge, which tells choosing none from not choosing.
    judges = list(filter(None, query.getlist("judge"))) if "judge" in query else None
    slices = list(filter(None, query.getlist("slice"))) or None
    return {
        "criterion": query.get("criterion", ""),
        "judges": judges,
        "slices": slices,
        "target": query.get("target", ""),
    }


def _live_page(
    request: HttpRequest, project: Project, report: "Report", error: str = "", latest: Latest | None = None
) -> HttpResponse:
    from judges.reports.loading import judges_of
    from judges.reports.rendered import render_body
    from kappadesk.report.addresses import Addresses

    def url_of(route: str, *ids: int) -> str:
        return (
            ""
            if route in ("data", "compare") and not vars(request)["can_manage"]
            else reverse(route, args=[project.slug, *ids])
        )

    report = for_reader(project, signed_in_user(request), report, asked=request.GET.get("verdicts") == "show")
    shown = vars(request)["can_manage"], report.mistakes.withheld, names_answers(report)
    key = latest and (latest.stamp, project.slug, *shown)
    rendered = render_body(report, Addresses(url_of, report.links), key)
    chosen = [judge.name for judge in report.judges]
    offered = {judge.name for judge in judges_of(find_criterion(project, report.criterion.name))}
    context = {
        "report": report,
        "document": rendered.document,
        "criteria": project.criteria.order_by("retired", "id"),
        "judges": [(name, name in chosen) for name in sorted(offered.union(chosen))],
        "snapshots": project.snapshots.defer("report").order_by("-id"),
        "error": error,
        "latest": latest,
    }
    return rendered.placed_in(render(request, "judges/reports/page.html", context, status=400 if error else 200))
