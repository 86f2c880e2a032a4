"""The report as a file."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from annotate import audit
from annotate.models import Project, User
from annotate.projects import slug_for
from judges.report.addresses import Addresses
from judges.report.document import lay_out
from judges.report.markdown import as_markdown
from judges.report.sections.summary import summary
from judges.report.values import Report
from kappadesk.errors import InputError

CONTENT_TYPES = {
    "html": "text/html; charset=utf-8",
    "json": "application/json",
    "md": "text/markdown; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def export_report(
    project: Project, report: Report, format: str, *, by: User | None, snapshot: str = ""
) -> tuple[str, bytes]:
    """A file's name and content. The audit log records it."""
    content = render_report(report, format)
    detail = {"format": format, "criterion": report.criterion.name} | ({"snapshot": snapshot} if snapshot else {})
    audit.record(by, project, "report-exported", **detail)
    return f"{slug_for(f'{project.slug} report {snapshot or report.criterion.name}')}.{format}", content


def render_report(report: Report, format: str) -> bytes:
    check_format(format)
    if format == "json":
        return (json.dumps(as_data(report), ensure_ascii=False, allow_nan=False, indent=1) + "\n").encode()
    document = lay_out(report)
    if format == "xlsx":
        from judges.report.workbook import as_workbook

        return as_workbook(document)
    if format == "md":
        return as_markdown(document).encode()
    return render_to_string("report/file.html", {"document": document, "css": mark_safe(_css())}).encode()


def check_format(format: str) -> None:
    if format not in CONTENT_TYPES:
        raise InputError(_("A report's format is one of: %(formats)s.") % {"formats": ", ".join(CONTENT_TYPES)})


def as_data(report: Report) -> dict[str, Any]:
    """What the JSON holds."""
    data = asdict(report)
    del data["links"]
    topics = summary(report, Addresses(report))
    sentences = [{"topic": topic.id, "text": each.text} for topic in topics for each in topic.sentences]
    return {"schema_version": data["schema_version"], "summary": sentences, **data}


def _css() -> str:
    folder = Path(settings.STATICFILES_DIRS[0]) / "css"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in ("base.css", "report.css"))
