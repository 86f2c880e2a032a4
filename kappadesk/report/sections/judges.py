"""The judges: side by side, then each with its confusion matrix or its curves."""

from functools import partial

from kappadesk.evaluators.registry import EVALUATORS
from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Block, Cell, Facts, Group, Matrix, Section, Table, Text
from kappadesk.report.charts import Axis
from kappadesk.report.sections.probes import curves, further_checks
from kappadesk.report.sections.trust import best_first, comparable_kappa, headline, trust_badge
from kappadesk.report.values import JudgeReport, Report
from kappadesk.report.wording import (
    class_cell,
    count,
    dominance_warning,
    estimate_cell,
    heading,
    joined,
    matrix,
    number_cell,
    p_value,
    percent,
    plain,
    points,
    signed,
    stated,
    things,
)
from kappadesk.rubrics.presets import translated
from kappadesk.stats.estimate import Estimate
from kappadesk.text.language import gettext as _
from kappadesk.text.numbers import amount

UNFOLDED = 3


def judges_section(report: Report, addresses: Addresses) -> Section:
    judges, title = best_first(report), _("Judges")
    if not judges:
        return Section("judges", title, [Text(_("Run a judge to see how well it agrees with people."), "hint")])
    blocks: list[Block] = []
    if report.method.labels_used and not report.random_sample:
        blocks.append(Text(_("This describes these labels only: they are not a random sample."), "warning"))
    if sum(headline(judge).value is not None for judge in judges) > 1:
        blocks.append(Group("", [*_side_by_side(report, judges), *_differences(report)]))
    for place, judge in enumerate(judges):
        layout = "card" if place < UNFOLDED else "folded"
        blocks.append(Group(judge.name, _judge(report, judge, addresses), layout, trust_badge(report, judge)))
    return Section("judges", title, blocks)


def at_a_glance(report: Report, judge: JudgeReport) -> Facts:
    """For the list of judges."""
    name = _("Spearman") if judge.gives == "score" else _("Weighted kappa") if judge.weighted else _("Kappa")
    basis = _("on the sealed half") if judge.tuned else "" if report.random_sample else _("no random sample")
    facts = [(name, estimate_cell(headline(judge), badge=basis))]
    if judge.gives != "score":
        worst = _("Lets “%(worst)s” through") % {"worst": translated(report.criterion.bottom_class)}
        facts.append((worst, estimate_cell(judge.lets_through, percent)))
    return Facts([*facts, (_("Cost"), _cost(judge)), (_("Finding"), trust_badge(report, judge))])


def _cost(judge: JudgeReport) -> Cell:
    usage, kind = judge.usage, EVALUATORS.get(judge.evaluator)
    if usage.cost is not None and usage.priced:
        return number_cell(1000 * usage.cost / usage.priced, amount, _("per 1,000 answers"))
    if kind and not (judge.model or kind.chat_calls or kind.embeds or kind.learns or kind.needs_members):
        return Cell(_("free"), _("runs on this machine"))
    return number_cell(None, detail=_("not recorded"))


def _side_by_side(report: Report, judges: list[JudgeReport]) -> list[Block]:
    grading = [judge for judge in judges if judge.gives != "score"]
    if len(grading) < 2:
        return _numbers_side_by_side(judges)
    limits = (report.method.poor_kappa, report.method.good_kappa)
    axis = kappa_axis(report, [comparable_kappa(judge) for judge in grading])
    head = [
        Cell(_("Judge")),
        Cell(plot=axis),
        *heading("", _("Weighted kappa") if grading[0].weighted else _("Kappa"), _("Agreement"), _("Compared"))[1:],
        Cell(_("Finding")),
    ]
    rows = [
        [
            Cell(judge.name, _("on merged classes") if judge.classes != report.criterion.classes else ""),
            Cell(plot=axis.strip([("solid", comparable_kappa(judge))])),
            estimate_cell(comparable_kappa(judge)),
            estimate_cell(judge.merged_agreement, percent),
            number_cell(judge.kappa.n),
            trust_badge(report, judge),
        ]
        for judge in grading
    ]
    note = _("Kappa is 0 for chance and 1 for full agreement. Below %(poor)s is poor, and from %(good)s is good.")
    note %= {"poor": plain(limits[0]), "good": plain(limits[1])}
    return [Table(_("Agreement with people"), head, rows, note=note), *_numbers_side_by_side(judges)]


def kappa_axis(report: Report, shown: list[Estimate]) -> Axis:
    limits = (report.method.poor_kappa, report.method.good_kappa)
    start = -1 if any((each.low or 0) < 0 for each in shown) else 0
    return Axis(start, 1, tuple(sorted({start, 0, *limits, 1})), limits)


def _numbers_side_by_side(judges: list[JudgeReport]) -> list[Block]:
    rows = [
        [Cell(judge.name), *map(estimate_cell, (judge.spearman, judge.kendall, judge.auc))]
        for judge in judges
        if judge.gives == "score"
    ]
    head = heading(_("Judge"), _("Spearman"), _("Kendall"), _("AUC"))
    return [Table(_("Judges that give numbers"), head, rows)] if len(rows) > 1 else []


def _differences(report: Report) -> list[Block]:
    rows = [
        [
            Cell(f"{each.a} − {each.b}"),
            estimate_cell(each.kappa, signed),
            estimate_cell(each.agreement, points),
            number_cell(each.agreement.n),
            number_cell(each.p_holm, p_value),
            Cell(_("real"), tone="best") if each.real else Cell(_("not shown"), tone="neutral"),
        ]
        for each in report.judge_differences
        if each.agreement.value is not None
    ]
    head = [
        *heading(_("Judges"), _("Kappa"), _("Agreement, points"), _("Compared"), _("p, after Holm")),
        Cell(_("Finding")),
    ]
    note = _("Each pair is compared on the labels that both judged. The test is of the difference in agreement.")
    if report.criterion.unit == "span":
        note = _("Each pair is compared on the labels that both judged. The test is of the difference in kappa.")
    return [Group(_("Differences between judges"), [Table("", head, rows, note=note)], "folded")] if rows else []


def _judge(report: Report, judge: JudgeReport, addresses: Addresses) -> list[Block]:
    blocks: list[Block] = []
    if judge.kappa.n:
        blocks += [_kappa_facts(report, judge), *_warnings(judge), _classes(report, judge, addresses)]
    if judge.kappa.n and judge.spans:
        blocks.append(Text(_("Kappa counts characters. The other figures here count answers, marked or not."), "hint"))
    if judge.spearman.n and judge.gives != "parts":
        figures = zip((_("Spearman"), _("Kendall"), _("AUC")), (judge.spearman, judge.kendall, judge.auc), strict=True)
        blocks.append(Facts([(name, estimate_cell(each)) for name, each in figures]))
    blocks += curves(report, judge)
    blocks += [Text(text) for text in (_after_review(report, judge), _ceiling(report, judge), _sealed(judge)) if text]
    blocks.append(Text(_record(judge), "hint"))
    if headline(judge).value is not None or judge.consistency or judge.drift:
        blocks.append(Group(_("Further checks"), further_checks(report, judge), "folded"))
    return blocks


def _kappa_facts(report: Report, judge: JudgeReport) -> Facts:
    facts = [(_("Weighted kappa"), estimate_cell(judge.weighted_kappa))] if judge.weighted else []
    facts.append((_("Kappa"), estimate_cell(judge.kappa)))
    if judge.within_systems.n:
        facts.append((_("Within systems"), estimate_cell(judge.within_systems)))
    if judge.after_review:
        facts.append((_("Kappa after review"), estimate_cell(judge.after_review.kappa)))
    if judge.dominant:
        facts.append((_("Gwet's AC1"), estimate_cell(judge.ac1)))
    worst = _("Lets “%(worst)s” through") % {"worst": translated(report.criterion.bottom_class)}
    facts += [
        (_("Agreement"), estimate_cell(judge.agreement, percent)),
        (worst, estimate_cell(judge.lets_through, percent)),
    ]
    return Facts([*facts, (_("Compared"), number_cell(judge.kappa.n))])


def _warnings(judge: JudgeReport) -> list[Text]:
    found = [dominance_warning(judge.dominant)] if judge.dominant else []
    if judge.constant == ("judge",):
        found.append(_("This judge gave the same verdict every time, which makes kappa 0 whatever people say."))
    return [Text(text, "warning") for text in found]


def confusion_matrix(report: Report, judge: JudgeReport, addresses: Addresses) -> Matrix:
    scale = report.criterion
    note = _("A tied label is split between its values.") if any(n % 1 for row in judge.confusion for n in row) else ""
    if addresses.links.judges:
        note = joined(_("Choose a cell to see its answers."), note)
    url_of = partial(addresses.confusion_cell, judge.name, scale.name)
    return matrix(_("Confusion matrix"), (_("People"), _("Judge")), scale, judge.classes, judge.confusion, note, url_of)


def _classes(report: Report, judge: JudgeReport, addresses: Addresses) -> Group:
    scale, confusion = report.criterion, confusion_matrix(report, judge, addresses)
    rows = [
        [
            class_cell(scale, row.name),
            *(estimate_cell(each, percent) for each in (row.precision, row.recall)),
            estimate_cell(row.f1),
        ]
        for row in judge.per_class
    ]
    per_class = Table(_("By class"), heading(_("Class"), _("Precision"), _("Recall"), _("F1")), rows)
    return Group("", [confusion, per_class], "columns")


def _after_review(report: Report, judge: JudgeReport) -> str:
    if not judge.after_review:
        return ""
    return _(
        "After review counts what was settled with a verdict in view, or judged again on a corrected reference: "
        "%(things)s, of which %(changed)s changed. Review looks where the judge disagrees and leaves shared mistakes "
        "alone, so it flatters the judge. Trust the blind kappa."
    ) % {
        "things": things(report.criterion.unit, judge.after_review.reviewed),
        "changed": count(judge.after_review.changed),
    }


def _ceiling(report: Report, judge: JudgeReport) -> str:
    gap = judge.ceiling.difference
    if gap.value is None:
        return ""
    finding = _("These labels cannot tell the judge from another person.")
    if gap.excludes(0):
        finding = (
            _("The judge falls short of another person.")
            if gap.value < 0
            else _("The judge does better than another person.")
        )
    sentence = _(
        "Like for like, on %(things)s with two or more labels, its kappa with one person is %(judge)s, and one "
        "person's with another is %(people)s. The difference is %(gap)s."
    ) % {
        "things": things(report.criterion.unit, gap.n),
        "judge": stated(judge.ceiling.judge),
        "people": stated(judge.ceiling.people),
        "gap": stated(gap, signed),
    }
    return joined(finding, sentence)


def _sealed(judge: JudgeReport) -> str:
    if not (judge.tuned or judge.sealed_tests):
        return ""
    looks = _(
        "Looks at the sealed half so far: %(tests)s by a sealed test, and %(answers)s at single answers. Each look "
        "makes it a little less of a fair test."
    ) % {"tests": count(judge.sealed_tests), "answers": count(judge.sealed_answers_seen)}
    return joined(_("This version was tuned, so it is measured on the sealed half only.") if judge.tuned else "", looks)


def _record(judge: JudgeReport) -> str:
    usage, parts = judge.usage, [_("Verdicts: %(n)s.") % {"n": count(judge.scored)}]
    parts.append(_("Failed: %(n)s.") % {"n": count(judge.failed)})
    if judge.not_applicable:
        parts.append(_("Not applicable: %(n)s.") % {"n": count(judge.not_applicable)})
    if judge.remaining:
        parts.append(_("Not attempted: %(n)s.") % {"n": count(judge.remaining)})
    if usage.cost is not None:
        figures = {"cost": f"{usage.cost:,.{2 if usage.cost >= 1 else 4}f}", "things": things("answer", usage.priced)}
        parts.append(_("Cost: %(cost)s for %(things)s.") % figures)
    if usage.input_tokens and usage.output_tokens is not None:
        figures = {"sent": count(usage.input_tokens), "received": count(usage.output_tokens)}
        parts.append(_("Tokens: %(sent)s in, %(received)s out.") % figures)
    if usage.latency_ms.value:
        parts.append(_("Median latency: %(ms)s ms.") % {"ms": count(usage.latency_ms.value)})
    return joined(*parts)
