"""Whether a system is worse than the one before it, and the questions on which it did worse and better."""

from collections.abc import Sequence

from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Block, Cell, Group, Table, Text, named
from kappadesk.report.change_values import ChangedQuestion, ChangedQuestions
from kappadesk.report.charts import Axis
from kappadesk.report.comparison import Comparison, Finding
from kappadesk.report.values import Report
from kappadesk.report.wording import count, estimate_cell, joined, plain, questions, reason, signed, stated
from kappadesk.rubrics.scale import Scale
from kappadesk.stats.estimate import Reason
from kappadesk.text.language import gettext as _
from kappadesk.text.reasoning import final_answer

LONGEST = 400  # characters of a question or an answer


def changes_blocks(report: Report, addresses: Addresses) -> list[Block]:
    changes = report.changes
    if changes is None or not changes.labelled:
        return []
    names = {"system": changes.system, "than": changes.previous}
    link = addresses.comparison(report.criterion.name, changes.system, changes.previous)
    title = _("What changed from %(than)s to %(system)s") % names
    return [Group(title, [Text(tally(changes), link=link), *question_tables(changes)], "folded")]


def tally(changes: ChangedQuestions) -> str:
    sentence = _(
        "Changed questions: %(changed)s, of which %(labelled)s are in the labelled sample. "
        "There %(system)s did worse on %(worse)s, and better on %(better)s."
    )
    counts = {name: count(getattr(changes, name)) for name in ("changed", "labelled", "worse", "better")}
    return sentence % (counts | {"system": named(changes.system)})


def question_tables(changes: ChangedQuestions) -> list[Block]:
    def table(title: str, total: int, examples: Sequence[ChangedQuestion]) -> Table:
        rows = [
            [
                Cell(_shortened(each.question)),
                _answer(each.previous_answer, each.previous_score),
                _answer(each.answer, each.score),
            ]
            for each in examples
        ]
        note = _("The %(shown)s largest changes of %(total)s.") % {"shown": len(rows), "total": count(total)}
        head = [Cell(_("Question")), Cell(changes.previous), Cell(changes.system)]
        return Table(title, head, rows, note=note if total > len(rows) else "", prose=True)

    sides = (
        (_("Questions that got worse"), changes.worse, changes.worse_examples),
        (_("Questions that got better"), changes.better, changes.better_examples),
    )
    return [table(*side) for side in sides if side[2]]


def _answer(text: str, score: float) -> Cell:
    scored = _("score %(score)s") % {"score": plain(round(score, 2))}
    return Cell(_shortened(final_answer(text)) or _("(blank)"), scored)


def headline(comparison: Comparison) -> str:
    if comparison.changes and not comparison.changes.changed and comparison.finding == Finding.NOT_WORSE:
        return _("No: they gave the same answers.")
    sentences = {
        Finding.WORSE: _("Yes: %(system)s is worse than %(than)s."),
        Finding.SLIGHTLY_WORSE: _("Yes, but by less than %(margin)s."),
        Finding.NOT_WORSE: _("No: if %(system)s is worse at all, it is by less than %(margin)s."),
        Finding.BETTER: _("No: %(system)s is better than %(than)s."),
        Finding.CANNOT_TELL: _("These questions cannot tell."),
        Finding.UNDECIDED: _("Not known yet."),
    }
    names = {"system": comparison.system, "than": comparison.than}
    return sentences[comparison.finding] % (names | {"margin": plain(comparison.margin)})


def grounds(comparison: Comparison) -> list[Block]:
    """The figure, and whether to go on."""
    estimate, changes = comparison.difference, comparison.changes
    figures = {"system": named(comparison.system), "than": named(comparison.than), "gap": stated(estimate, signed)}
    if estimate.value is None:
        # The older system's labels are not yet a sample of the changed questions, which is nobody's mistake.
        is_early = estimate.reason in (Reason.NO_RANDOM_SAMPLE, Reason.PARTLY_SAMPLED)
        why = Reason.TOO_FEW_LABELS if is_early else estimate.reason
        figure = _("There is no figure yet: %(reason)s.") % {"reason": reason(why)}
    else:
        figure = _("%(system)s minus %(than)s is %(gap)s.") % figures
    scope = _("They answered different questions, so their two scores are compared.")
    if changes:
        sentence = _("They differ on %(changed)s of %(questions)s, and only those need labels.")
        scope = sentence % {"changed": count(changes.changed), "questions": questions(comparison.questions)}
    blocks: list[Block] = [Text(joined(figure, scope)), Text(_advice(comparison))]
    if comparison.rests_on_gaps:
        blocks.append(Text(_("Skipped or unanswered questions could undo what the interval shows."), "warning"))
    return blocks


def _advice(comparison: Comparison) -> str:
    if comparison.finding == Finding.CANNOT_TELL:
        return _("You can stop: nothing is left to label. Add questions, or allow a wider margin.")
    if comparison.stop:
        return _("You can stop labelling.")
    if comparison.more:
        return _("Labels on about another %(questions)s would tell.") % {"questions": questions(comparison.more)}
    if comparison.difference.value is None:
        return _("This page says when to stop.")
    return _("Keep labelling. If the difference stays as it is, even all the labels may not tell.")


def history_table(comparison: Comparison, scale: Scale) -> list[Block]:
    if not (steps := comparison.history):
        return []
    low, high = scale.bounds
    axis = Axis.around([step.difference for step in steps], (low - high, high - low), strong=[0])
    head = [Cell(_("Labelled")), Cell(plot=axis), Cell(_("Difference"), numeric=True)]
    rows = [
        [
            Cell(questions(step.labelled)),
            Cell(plot=axis.strip([("solid" if step is steps[-1] else "hollow", step.difference)])),
            estimate_cell(step.difference, signed),
        ]
        for step in steps
    ]
    note = _("These intervals are wider than the report's, so that they hold however often you look.")
    return [Table("", head, rows, note=note)]


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"
