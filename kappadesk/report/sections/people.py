"""How well people agree with each other."""

from itertools import combinations

from kappadesk.report.blocks import Block, Cell, Facts, Group, Section, Table, Text
from kappadesk.report.values import Report
from kappadesk.report.wording import (
    count,
    dominance_warning,
    estimate_cell,
    heading,
    joined,
    listed,
    matrix,
    number_cell,
    percent,
    reason,
    stated,
    things,
)
from kappadesk.rubrics.presets import translated
from kappadesk.stats.trust import Level
from kappadesk.text.language import gettext as _

PAIRS_UNFOLDED = 6


def people_section(report: Report) -> Section:
    humans, scale, title = report.humans, report.criterion, _("People")
    if not humans.alpha.n:
        text = _(
            "When two people label the same answers, this part shows how well they agree: the ceiling for any judge."
        )
        return Section("people", title, [Text(text, "hint")])
    blocks: list[Block] = [Text(joined(_level(report), _most_confused(report)))]
    if not report.random_sample:
        blocks.append(Text(_("This describes these labels only: they are not a random sample."), "warning"))
    facts = [
        (_("Alpha, ordinal") if humans.ordinal else _("Krippendorff's alpha"), estimate_cell(humans.leading_alpha)),
        (_("Agreement"), estimate_cell(humans.agreement, percent)),
        (_("Fleiss's kappa"), estimate_cell(humans.fleiss)),
        (_("Gwet's AC1"), estimate_cell(humans.ac1)),
    ]
    if len(scale.values) > 2 and humans.alpha_ordinal.value is not None:
        other = (_("Alpha, nominal"), humans.alpha) if humans.ordinal else (_("Alpha, ordinal"), humans.alpha_ordinal)
        facts.append((other[0], estimate_cell(other[1])))
        facts.append((_("Alpha, by score"), estimate_cell(humans.alpha_interval)))
    blocks.append(Facts(facts))
    if scale.unit == "span":
        text = _("Alpha and Cohen's kappa count characters. The other figures here count answers, marked or not.")
        blocks.append(Text(text, "hint"))
    if humans.dominant:
        blocks.append(Text(dominance_warning(humans.dominant), "warning"))
    if constant := sorted({name for pair in humans.pairs for name in pair.constant}):
        text = _("A pair's kappa says nothing where one of the two gave the same value throughout: %(names)s.")
        blocks.append(Text(text % {"names": listed(constant)}, "warning"))
    note = _("Each pair of labels is counted both ways round.")
    confused = matrix(
        _("Which values get confused"), (_("One"), _("Another")), scale, scale.values, humans.coincidences, note
    )
    if len(humans.pairs) > PAIRS_UNFOLDED:
        blocks += [Group("", [confused], "columns"), Group(_("Pair by pair"), [_pairs(report, "")], "folded")]
    else:
        blocks.append(Group("", [confused, _pairs(report, _("Pair by pair"))], "columns"))
    return Section("people", title, [Group("", blocks)])


def _level(report: Report) -> str:
    alpha = report.humans.leading_alpha
    sentence = {
        Level.WELL: _("People agree well with each other: alpha %(alpha)s on %(things)s."),
        Level.MODERATELY: _("People agree moderately with each other: alpha %(alpha)s on %(things)s."),
        Level.POORLY: _("People agree poorly with each other: alpha %(alpha)s on %(things)s."),
        Level.NOT_YET_KNOWN: _("How well people agree is not yet known: alpha %(alpha)s on %(things)s."),
    }[report.humans.trust.level]
    if alpha.value is None:
        sentence = _("How well people agree cannot be measured on %(things)s: %(reason)s.")
    return sentence % {
        "alpha": stated(alpha),
        "things": things(report.criterion.unit, alpha.n),
        "reason": reason(alpha.reason),
    }


def _most_confused(report: Report) -> str:
    table, values = report.humans.coincidences, report.criterion.values
    row, column = max(combinations(range(len(values)), 2), key=lambda pair: table[pair[0]][pair[1]])
    if len(values) < 3 or not table[row][column]:
        return ""
    names = {"one": translated(values[row]), "another": translated(values[column])}
    return _("They most often differ between “%(one)s” and “%(another)s”.") % names


def _pairs(report: Report, title: str) -> Table:
    rows = [
        [
            Cell(listed((pair.a, pair.b))),
            estimate_cell(pair.kappa),
            estimate_cell(pair.weighted_kappa),
            number_cell(pair.kappa.n),
        ]
        for pair in report.humans.pairs
    ]
    note = _("Weighted kappa counts a disagreement by the gap between the two scores.")
    if report.humans.pairs_left_out:
        left_out = _("Pairs left out for sharing the fewest answers: %(n)s.") % {
            "n": count(report.humans.pairs_left_out)
        }
        note = joined(note, left_out)
    return Table(title, heading(_("People"), _("Cohen's kappa"), _("Weighted"), _("Compared")), rows, note=note)
