"""The report as a file to take away."""

from annotate.accounts import audit
from annotate.models import Project, User
from annotate.projects.lifecycle import slug_for
from kappadesk.report.formats import render_report
from kappadesk.report.values import Report


def export_report(
    project: Project, report: Report, format: str, *, by: User | None, snapshot: str = ""
) -> tuple[str, bytes]:
    """A file's name and content. The audit log records it."""
    content = render_report(report, format)
    detail = {"format": format, "criterion": report.criterion.name} | ({"snapshot": snapshot} if snapshot else {})
    audit.record(by, project, "report-exported", **detail)
    return f"{slug_for(f'{project.slug} report {snapshot or report.criterion.name}')}.{format}", content
