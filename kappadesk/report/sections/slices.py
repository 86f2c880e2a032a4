"""Scores and agreement, slice by slice."""

from kappadesk.report.blocks import Block, Cell, Group, Section, Table, Text, named
from kappadesk.report.charts import Axis
from kappadesk.report.values import Report, Slice, SliceScore, Slicing
from kappadesk.report.wording import count, estimate_cell, heading, joined, listed, number_cell
from kappadesk.stats.correction import PROVISIONAL_BELOW
from kappadesk.stats.estimate import Estimate
from kappadesk.text.language import gettext as _


def slices_section(report: Report) -> Section:
    title = _("Slices")
    if not report.slice_fields:
        text = _(
            "Give questions a meta field, such as their domain, to see scores and agreement for each of its values."
        )
    elif not report.slices:
        text = _("The report can be sliced by: %(fields)s.") % {"fields": listed(report.slice_fields)}
    elif not report.method.labels_used:
        text = _("Slices appear once there are labels.")
    else:
        return Section("slices", title, [_slicing(report, slicing) for slicing in report.slices])
    return Section("slices", title, [Text(text, "hint")])


def _slicing(report: Report, slicing: Slicing) -> Group:
    blocks: list[Block] = []
    for place, judge in enumerate(report.judges):
        if weak := [_name(each) for each in slicing.slices if each.judges[place].weak and not each.thin]:
            text = _("%(judge)s agrees less than it usually does on: %(slices)s.")
            blocks.append(Text(text % {"judge": named(judge.name), "slices": listed(weak)}, "warning"))
    note = _("A thin slice has under 30 labelled questions. “Weak” allows for the number of slices.")
    if slicing.left_out:
        note = joined(note, _("Rare values left out: %(n)s.") % {"n": count(slicing.left_out)})
    unfolded = slicing is report.slices[0] or bool(blocks)
    if report.random_sample:
        blocks.append(_scores(report, slicing))
    if report.judges:
        blocks.append(_agreement(slicing))
    title = _("By %(field)s") % {"field": slicing.field}
    return Group(title, [*blocks, Text(note, "hint")], "card" if unfolded else "folded")


def _name(part: Slice) -> str:
    return _("(not given)") if part.value is None else part.value


def _named(part: Slice) -> list[Cell]:
    labelled = number_cell(part.labelled, detail=_("of %(n)s") % {"n": count(part.questions)})
    return [Cell(_name(part), badge=_("thin") if part.thin else ""), labelled]


def _best(score: SliceScore) -> Estimate:
    return score.human if score.corrected.value is None else score.corrected


def _score_cell(score: SliceScore) -> Cell:
    provisional = score.corrected.value is not None and score.labelled < min(PROVISIONAL_BELOW, score.questions)
    return estimate_cell(_best(score), badge=_("provisional") if provisional else "")


def _scores(report: Report, slicing: Slicing) -> Table:
    head = heading(slicing.field, _("Labelled"), *(system.name for system in report.systems))
    rows = [[*_named(part), *map(_score_cell, part.systems)] for part in slicing.slices]
    if len(report.systems) == 1:
        scores = [part.systems[0] for part in slicing.slices]
        axis = Axis.around(map(_best, scores), report.criterion.bounds)
        head.insert(1, Cell(plot=axis))
        for row, score in zip(rows, scores, strict=True):
            row.insert(
                1, Cell(plot=axis.strip([("hollow" if score.corrected.value is None else "solid", _best(score))]))
            )
    return Table(
        _("Score"), head, rows, note=_("Corrected where a slice has 30 labels, and otherwise from people only.")
    )


def _agreement(slicing: Slicing) -> Table:
    names = {"kappa": _("Kappa"), "spearman": _("Spearman")}
    head = heading(slicing.field, _("Labelled"))
    head += [Cell(each.judge, names[each.statistic], numeric=True) for each in slicing.slices[0].judges]
    rows = [
        [*_named(part), *(estimate_cell(each.estimate, badge=_("weak") if each.weak else "") for each in part.judges)]
        for part in slicing.slices
    ]
    return Table(_("Agreement with people"), head, rows)
