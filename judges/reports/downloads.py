"""The report as a file to take away."""

from collections.abc import Sequence

from annotate.accounts import audit
from annotate.models import Project, User
from annotate.projects.lifecycle import slug_for
from judges.reports.readers import for_reader
from kappadesk.report.formats import render_report, render_reports
from kappadesk.report.values import Report


def export_report(
    project: Project, report: Report, format: str, *, by: User | None, snapshot: str = ""
) -> tuple[str, bytes]:
    """A file's name and content. The audit log records it."""
    content = render_report(for_reader(project, by, report), format)
    detail = {"format": format, "criterion": report.criterion.name} | ({"snapshot": snapshot} if snapshot else {})
    audit.record(by, project, "report-exported", **detail)
    return f"{slug_for(f'{project.slug} report {snapshot or report.criterion.name}')}.{format}", content


def criteria_in_use(project: Project) -> list[str]:
    return list(project.criteria.filter(retired=False).order_by("id").values_list("name", flat=True))


def export_reports(project: Project, reports: Sequence[Report], format: str, *, by: User | None) -> tuple[str, bytes]:
    """The same for all criteria in one file."""
    content = render_reports([for_reader(project, by, report) for report in reports], format)
    criteria = ", ".join(report.criterion.name for report in reports)
    audit.record(by, project, "report-exported", format=format, criterion=criteria)
    return f"{slug_for(f'{project.slug} report all criteria')}.{format}", content
