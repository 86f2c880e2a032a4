"""The report as a file."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.template import Context, Engine
from django.utils.safestring import mark_safe

from kappadesk.errors import InputError
from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Document, Table
from kappadesk.report.criteria import systems_by_criteria
from kappadesk.report.document import lay_out
from kappadesk.report.markdown import all_as_markdown, as_markdown
from kappadesk.report.sections.summary import summary
from kappadesk.report.values import METHOD_VERSION, SCHEMA_VERSION, Report
from kappadesk.resources import STATIC, TEMPLATES
from kappadesk.text.language import current_language
from kappadesk.text.language import gettext as _

CONTENT_TYPES = {
    "html": "text/html; charset=utf-8",
    "json": "application/json",
    "md": "text/markdown; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def render_report(report: Report, format: str) -> bytes:
    check_format(format)
    if format == "json":
        return _as_json(as_data(report))
    document = lay_out(report)
    if format == "xlsx":
        from kappadesk.report.workbook import as_workbook

        return as_workbook(document)
    if format == "md":
        return as_markdown(document).encode()
    return _as_html([document])


def render_reports(reports: Sequence[Report], format: str) -> bytes:
    """One file for several criteria: the table of systems by criteria, and then each report whole."""
    check_format(format)
    if format == "json":
        return _as_json({"schema_version": SCHEMA_VERSION, "reports": [as_data(report) for report in reports]})
    overview, documents = systems_by_criteria(reports), [lay_out(report) for report in reports]
    if format == "xlsx":
        from kappadesk.report.workbook import all_as_workbook

        return all_as_workbook(overview, documents)
    if format == "md":
        return all_as_markdown(overview, documents).encode()
    return _as_html(documents, overview)


def _as_json(data: dict[str, Any]) -> bytes:
    return (json.dumps(data, ensure_ascii=False, allow_nan=False, indent=1) + "\n").encode()


def _as_html(documents: Sequence[Document], overview: Table | None = None) -> bytes:
    page = Engine(dirs=[str(TEMPLATES)]).get_template("report/file.html")
    css = "\n".join((STATIC / "css" / name).read_text(encoding="utf-8") for name in ("base.css", "report.css"))
    context = {
        "title": documents[0].title,
        "overview": [overview] if overview else [],
        "documents": [(f"c{n}-" if overview else "", each) for n, each in enumerate(documents, 1)],  # its ids' prefix
        "css": mark_safe(css),
        "language": current_language(),
    }
    return page.render(Context(context, use_l10n=False)).encode()


def check_format(format: str) -> None:
    if format not in CONTENT_TYPES:
        raise InputError(_("A report's format is one of: %(formats)s.") % {"formats": ", ".join(CONTENT_TYPES)})


def as_data(report: Report) -> dict[str, Any]:
    """What the JSON holds."""
    data = asdict(report)
    del data["links"]
    topics = summary(report, Addresses())
    sentences = [{"topic": topic.id, "text": each.text} for topic in topics for each in topic.sentences]
    saved = data.pop("summary")  # an earlier method's figures keep the words that were written for them
    return {
        "schema_version": data["schema_version"],
        "summary": list(saved) if saved and report.method.version < METHOD_VERSION else sentences,
        **data,
    }
