"""Lays a report out for reading, in the reader's language."""

from annotate.presets import translated
from judges.report.addresses import Addresses
from judges.report.blocks import Document
from judges.report.sections.judges import judges_section
from judges.report.sections.method import method_section
from judges.report.sections.people import people_section
from judges.report.sections.slices import slices_section
from judges.report.sections.summary import summary
from judges.report.sections.systems import systems_section
from judges.report.values import Report
from kappadesk.text.language import gettext as _
from kappadesk.text.markup import markdown_html


def lay_out(report: Report, addresses: Addresses | None = None) -> Document:
    addresses = addresses or Addresses()
    sections = []
    if report.method.answers:
        sections = [
            systems_section(report),
            judges_section(report, addresses),
            people_section(report),
            slices_section(report),
            method_section(report, addresses),
        ]
    return Document(
        title=_("Calibration report: %(project)s") % {"project": report.project},
        subtitle=_("Criterion “%(criterion)s”, %(date)s")
        % {"criterion": translated(report.criterion.name), "date": report.date},
        description=report.description,
        description_html=markdown_html(report.description),
        topics=summary(report, addresses),
        sections=sections,
    )
