"""All criteria at once: the table of systems by criteria, and one download."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from annotate.models import Role
from annotate.web.access import get_project, signed_in_user
from judges.reports.report_pages import attachment
from judges.reports.stored import fresh_report, latest_report


@require_GET
def all_criteria(request: HttpRequest, slug: str) -> HttpResponse:
    from judges.reports.downloads import criteria_in_use
    from kappadesk.report.criteria import systems_by_criteria

    project = get_project(request, slug, Role.REVIEWER)
    found = [latest_report(project, name) for name in criteria_in_use(project)]
    reports = [each.report for each in found if each.report]
    context = {
        "criteria": project.criteria.order_by("retired", "id"),
        "blocks": [systems_by_criteria(reports)] if any(report.systems for report in reports) else [],
        "latest": next((each for each in reversed(found) if each.error or not each.fresh), None),
    }
    return render(request, "judges/reports/criteria.html", context)


@require_GET
def download(request: HttpRequest, slug: str, format: str) -> HttpResponse:
    from judges.reports.downloads import criteria_in_use, export_reports
    from kappadesk.report.formats import check_format

    project = get_project(request, slug, Role.REVIEWER)
    check_format(format)
    reports = [fresh_report(project, name) for name in criteria_in_use(project)]
    return attachment(*export_reports(project, reports, format, by=signed_in_user(request)), format)
