"""Several criteria's reports together."""

from collections.abc import Sequence

from kappadesk.report.blocks import Cell, Table
from kappadesk.report.sections.cautions import score_cautions
from kappadesk.report.sections.systems import best_systems_first
from kappadesk.report.values import Report, SystemReport
from kappadesk.report.wording import estimate_cell, joined, listed, number_cell, plain
from kappadesk.rubrics.presets import translated
from kappadesk.text.language import gettext as _


def systems_by_criteria(reports: Sequence[Report]) -> Table:
    """Systems are in the order of their scores on the first criterion."""
    found = [{system.name: system for system in best_systems_first(report)} for report in reports]
    head = [Cell(translated(report.criterion.name), _range(report), numeric=True) for report in reports]
    rows = [
        [Cell(name), *(_score(systems.get(name)) for systems in found)]
        for name in dict.fromkeys(name for systems in found for name in systems)
    ]
    note = _("Each score is corrected unless it says otherwise, and has its interval.")
    if careful := [translated(report.criterion.name) for report in reports if score_cautions(report)]:
        note = joined(note, _("Read the cautions in the reports on: %(criteria)s.") % {"criteria": listed(careful)})
    return Table(_("Systems by criteria"), [Cell(_("System")), *head], rows, note=note)


def _range(report: Report) -> str:
    low, high = map(plain, report.criterion.bounds)
    return _("%(low)s to %(high)s") % {"low": low, "high": high}


def _score(system: SystemReport | None) -> Cell:
    if system is None:
        return number_cell(None)
    uncorrected = system.corrected.value is None and bool(system.best.width)
    return estimate_cell(system.best, badge=_("people only") if uncorrected else _("provisional") * system.provisional)
