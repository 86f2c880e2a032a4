"""Lays a report out for reading, in the reader's language."""

from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Document
from kappadesk.report.sections.judges import judges_section
from kappadesk.report.sections.method import method_section
from kappadesk.report.sections.mistakes import mistakes_section
from kappadesk.report.sections.opening import opening
from kappadesk.report.sections.over_time import over_time_section
from kappadesk.report.sections.people import people_section
from kappadesk.report.sections.preferences import preferences_section
from kappadesk.report.sections.slices import slices_section
from kappadesk.report.sections.spans import spans_section
from kappadesk.report.sections.summary import summary
from kappadesk.report.sections.systems import systems_section
from kappadesk.report.sections.tags import tags_section
from kappadesk.report.values import Report
from kappadesk.rubrics import tags
from kappadesk.rubrics.presets import translated
from kappadesk.text.language import gettext as _
from kappadesk.text.markup import markdown_html


def lay_out(report: Report, addresses: Addresses | None = None) -> Document:
    addresses = addresses or Addresses()
    sections = []
    if report.method.answers:
        sections = [
            *filter(None, [spans_section(report), mistakes_section(report, addresses)]),
            *filter(None, [tags_section(report, addresses), over_time_section(report)]),
            systems_section(report, addresses),
            *filter(None, [preferences_section(report.preferences, addresses)]),
            judges_section(report, addresses),
            people_section(report),
            slices_section(report),
            method_section(report, addresses),
        ]
    subtitle = _("Criterion “%(criterion)s”, %(date)s")
    if report.criterion.options == tags.OPTIONS:
        subtitle = _("Failure tag “%(criterion)s”, %(date)s. A score is the share of answers that do not have it.")
    return Document(
        title=_("Calibration report: %(project)s") % {"project": report.project},
        subtitle=subtitle % {"criterion": translated(report.criterion.name), "date": report.date},
        description=report.description,
        description_html=markdown_html(report.description),
        topics=summary(report, addresses),
        sections=sections,
        opening=opening(report, addresses),
    )
