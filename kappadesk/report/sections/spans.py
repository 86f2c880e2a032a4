"""Marked words: how many answers have any, and how well judges and people agree on which."""

from kappadesk.report.blocks import Block, Cell, Group, Section, Table, Text
from kappadesk.report.sections.tags import in_date_order
from kappadesk.report.sections.trust import best_first
from kappadesk.report.span_values import SpanAgreement
from kappadesk.report.values import Report
from kappadesk.report.wording import estimate_cell, heading, listed, number_cell, percent
from kappadesk.rubrics.scale import MARKED
from kappadesk.stats.estimate import Estimate
from kappadesk.text.language import gettext as _


def spans_section(report: Report) -> Section | None:
    if report.criterion.unit != "span":
        return None
    meaning = _(
        "On this criterion a system's score is its share of answers with nothing marked. Kappa, alpha, precision, "
        "recall and F1 count characters other than white space, unless they say otherwise."
    )
    blocks: list[Block] = [Text(meaning)]
    shares = [
        [Cell(system.name), estimate_cell(rate.human, percent), estimate_cell(rate.corrected, percent)]
        for system in in_date_order(report)
        if (rate := system.rates.get(MARKED)) and rate.best.value is not None
    ]
    if shares:
        blocks.append(Table(_("Answers with a mark"), heading(_("System"), _("People"), _("Corrected")), shares))
    rows = [_row(judge.name, judge.kappa, judge.spans) for judge in best_first(report) if judge.spans]
    rows += [_row(listed((pair.a, pair.b)), pair.kappa, pair.spans) for pair in report.humans.pairs if pair.spans]
    if rows:
        head = heading(_("Judge or people"), _("Kappa"), _("Precision"), _("Recall"), _("F1"))
        head += heading("", _("Kappa on any mark"), _("Answers"))[1:]
        note = _(
            "Precision is the share of a judge's marks that people marked too, and recall the share of people's marks "
            "that it found. Of two people, the first is taken as right. The kind of a mark is not compared."
        )
        blocks.append(Table(_("Agreement on the words"), head, rows, note=note))
    return Section("spans", _("Marked words"), [Group("", blocks)], folded=False)


def _row(name: str, kappa: Estimate, spans: SpanAgreement) -> list[Cell]:
    shares = (estimate_cell(each, percent) for each in (spans.precision, spans.recall))
    rest = map(estimate_cell, (spans.f1, spans.any_kappa))
    return [Cell(name), estimate_cell(kappa), *shares, *rest, number_cell(kappa.n)]
