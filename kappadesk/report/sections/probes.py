"""A judge's curves, and the checks that a sceptic asks for next."""

from kappadesk.report.blocks import Block, Cell, Chart, Group, Table, Text
from kappadesk.report.charts import Curve
from kappadesk.report.values import JudgeReport, Report
from kappadesk.report.wording import (
    Style,
    decimal,
    estimate_cell,
    heading,
    joined,
    listed,
    number_cell,
    p_value,
    percent,
    plain,
    signed,
    stated,
)
from kappadesk.rubrics.presets import translated
from kappadesk.stats.estimate import Estimate
from kappadesk.text.language import gettext as _


def curves(report: Report, judge: JudgeReport) -> list[Block]:
    charts: list[Block] = [chart for chart in (_roc(report, judge), _reliability(report, judge)) if chart]
    return [Group("", charts, "columns")] if charts else []


def further_checks(report: Report, judge: JudgeReport) -> list[Block]:
    by_length = _("The change in its score when an answer is twice as long and people score it the same.")
    by_family = _("Its lead over the other judges on answers from its own family of models.")
    checks: list[tuple[str, Estimate, Style, str]] = [
        (_("Weighted kappa"), judge.weighted_kappa, decimal, _("A disagreement counts by the gap between the scores.")),
        (_("Gwet's AC1"), judge.ac1, decimal, _("Like kappa, but steady when one class dominates.")),
        (_("Length bias"), judge.length_bias, signed, by_length),
        (_("Self-preference"), judge.self_preference, signed, by_family),
        (_("Brier score"), judge.reliability.brier, decimal, _("The mean squared error of its confidence or score.")),
        (_("Brier score, recalibrated"), judge.recalibrated_brier, decimal, _("After a fit on other questions.")),
    ]
    if judge.gives == "parts":
        checks.append((_("Spearman"), judge.spearman, decimal, _("Between its mean and people's, answer by answer.")))
    if judge.consistency:
        checks += [
            (_("Same verdict every time"), judge.consistency.unanimous, percent, _("Of the answers judged again.")),
            (_("Alpha between repeats"), judge.consistency.alpha, decimal, _("Its agreement with itself.")),
        ]
    if judge.drift:
        checks.append((_("Gap between repeats"), judge.drift, decimal, _("Of its score, which runs from 0 to 1.")))
    rows = [
        [Cell(name), estimate_cell(estimate, style, _flag(estimate) if style is signed else ""), Cell(meaning)]
        for name, estimate, style, meaning in checks
        if estimate.value is not None
    ]
    if judge.latent_accuracy is not None:
        meaning = _(
            "Inferred from all people and judges together. Judges that share mistakes look better than they are."
        )
        rows.append([Cell(_("Accuracy, by Dawid–Skene")), number_cell(judge.latent_accuracy, percent), Cell(meaning)])
    note = _("The probes of bias show association, not cause.") if judge.length_bias.value is not None else ""
    head = [*heading(_("Check"), _("Value")), Cell(_("What it is"))]
    return [*([Table("", head, rows, note=note)] if rows else []), *_alt_test(judge), *_missing(judge)]


def _flag(estimate: Estimate) -> str:
    return _("found") if estimate.excludes(0) else ""


def _missing(judge: JudgeReport) -> list[Block]:
    grading = judge.gives != "score"
    takes_alt_test = grading and not judge.spans
    wanted = [
        (grading and judge.ceiling.difference.value is None, _("the human ceiling (two labels on some answers)")),
        (
            takes_alt_test and judge.alt_test.passed is None,
            _("the alt-test (three people with 30 shared answers each)"),
        ),
        (judge.length_bias.value is None, _("length bias (30 labelled answers of different lengths)")),
        (judge.self_preference.value is None, _("self-preference (a system of its family, and another judge)")),
        (not (judge.consistency or judge.drift), _("consistency (a run with repeats)")),
        (not grading, _("kappa (thresholds that turn its numbers into grades)")),
    ]
    names = [name for lacking, name in wanted if lacking]
    said = joined(
        _("Not measured, with what each needs: %(names)s.") % {"names": listed(names)} if names else "",
        _("The alt-test does not apply to marked words.") if judge.spans else "",
    )
    return [Text(said, "hint")] if said else []


def _alt_test(judge: JudgeReport) -> list[Block]:
    test = judge.alt_test
    if test.winning_rate is None or test.advantage is None:
        return []
    finding = _("The judge passes: it could replace one of the people.")
    if not test.passed:
        finding = _("It is not shown that the judge could replace one of the people.")
    figures = {
        "beaten": percent(test.winning_rate),
        "epsilon": plain(test.epsilon),
        "advantage": percent(test.advantage),
    }
    detail = _(
        "With a handicap of %(epsilon)s it beats %(beaten)s of them, and half is a pass. It does at least as well as "
        "a person on %(advantage)s of answers."
    )
    rows = [
        [
            Cell(each.rater),
            number_cell(each.n),
            number_cell(each.judge_wins, percent),
            number_cell(each.rater_wins, percent),
            number_cell(each.p_value, p_value),
            Cell(_("beaten"), tone="best") if each.beaten else Cell(_("not shown"), tone="neutral"),
        ]
        for each in test.contests
    ]
    head = [*heading(_("Person"), _("Questions"), _("Judge as good"), _("Person as good"), "p"), Cell(_("Finding"))]
    return [Table(_("The alt-test"), head, rows, note=joined(finding, detail % figures))]


def _roc(report: Report, judge: JudgeReport) -> Chart | None:
    if not judge.roc:
        return None
    best = {"best": translated(report.criterion.top_class)}
    across, up = _("Others that pass"), _("“%(best)s” that pass") % best
    curve = Curve.through(across, up, [(point.false_positive_rate, point.true_positive_rate) for point in judge.roc])
    note = _("Every threshold on its score, from strict to lenient. The diagonal is chance.")
    rows = [[number_cell(value, decimal) for value in vars(point).values()] for point in judge.roc]
    return Chart(_("ROC curve"), curve, note, Table(_("ROC curve"), heading(_("Threshold"), across, up), rows))


def _reliability(report: Report, judge: JudgeReport) -> Chart | None:
    found = judge.reliability
    if not found.bins or found.ece is None or found.ece_by_chance is None:
        return None
    across, up = _("Its confidence"), _("Agrees with people")
    if judge.gives == "score":
        across, up = _("Its score"), _("People say “%(best)s”") % {"best": translated(report.criterion.top_class)}
    curve = Curve.through(across, up, [(each.confidence, each.accuracy) for each in found.bins])
    note = _(
        "On the diagonal, its numbers can be read as probabilities. The mean gap (ECE) is %(ece)s; chance alone would "
        "give about %(chance)s. Brier score: %(brier)s."
    ) % {"ece": decimal(found.ece), "chance": decimal(found.ece_by_chance), "brier": stated(found.brier)}
    rows = [[number_cell(each.confidence, decimal), estimate_cell(each.accuracy)] for each in found.bins]
    return Chart(_("Reliability"), curve, note, Table(_("Reliability"), heading(across, up), rows))
