"""The systems: forest plots of their scores and rates, their differences, and how judges order them."""

from collections.abc import Sequence
from dataclasses import replace

from kappadesk.evaluators.registry import is_template, scores_misses
from kappadesk.functions.roles import PYTHON
from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Block, Cell, Group, Section, Table, Text, named
from kappadesk.report.charts import JUDGE_SHAPES, Axis, Key
from kappadesk.report.sections.changes import changes_blocks
from kappadesk.report.sections.trust import best_first
from kappadesk.report.values import Figures, JudgeReport, Report, SystemDifference, SystemReport
from kappadesk.report.wording import (
    Style,
    count,
    decimal,
    estimate_cell,
    heading,
    listed,
    number_cell,
    p_value,
    percent,
    signed,
)
from kappadesk.rubrics.presets import translated
from kappadesk.rubrics.scale import GRADE
from kappadesk.stats.estimate import Bounds
from kappadesk.text.language import gettext as _

DIFFERENCES_UNFOLDED = 6
REVERSALS_NAMED = 3
MANY_LEFT_OUT = 0.1


def systems_section(report: Report, addresses: Addresses | None = None) -> Section:
    systems = best_systems_first(report)
    title = _("Systems")
    if not any(s.best.value is not None or set(s.uncorrected.values()) - {None} for s in systems):
        # Labels on the changed answers alone give a difference, and no scores.
        compared = _comparisons(report, systems) + changes_blocks(report, addresses or Addresses())
        hint = Text(_("Scores appear once there are labels or verdicts."), "hint")
        return Section("systems", title, compared or [hint])
    rows = [(Cell(system.name, _coverage(system)), system) for system in systems]
    scores = _forest(report, _("Score"), _("System"), rows, report.criterion.bounds, decimal)
    scores = replace(scores, note=_explanation(systems))
    blocks: list[Block] = [Group("", [scores, *_what_is_counted(report), *_rates(report, systems)])]
    if len(systems) > 1:
        blocks += _comparisons(report, systems) + changes_blocks(report, addresses or Addresses())
    else:
        blocks.append(Text(_("With a second system, this part also shows which differences are real."), "hint"))
    blocks += _uncorrected(report, systems) + _skips(systems) + _latency(systems)
    return Section("systems", title, blocks)


def _coverage(system: SystemReport) -> str:
    parts = [_("%(n)s of %(all)s labelled") % {"n": count(system.labelled), "all": count(system.questions)}]
    if system.date:
        parts.append(system.date)
    if system.retired:
        parts.append(_("retired"))
    if system.failed:
        parts.append(_("%(n)s failed") % {"n": count(system.failed)})
    if system.unanswered > system.failed:
        parts.append(_("%(n)s unanswered") % {"n": count(system.unanswered - system.failed)})
    return listed(parts)


def best_systems_first(report: Report) -> list[SystemReport]:
    return sorted(report.systems, key=lambda system: (system.best.value is None, -(system.best.value or 0)))


def ahead_first(difference: SystemDifference) -> SystemDifference:
    if (difference.best.value or 0) >= 0:
        return difference
    names = ("human", "corrected", "with_unanswered")
    negated = {name: estimate.mapped(-1) for name in names if (estimate := getattr(difference, name))}
    return replace(difference, a=difference.b, b=difference.a, **negated)


def _explanation(systems: list[SystemReport]) -> str:
    judges = sorted({name for system in systems if not system.fully_labelled for name in system.corrected_by})
    if not judges:
        return ""
    return _(
        "The corrected score starts from the verdicts of %(judges)s on every answer, and takes out the bias that the "
        "labelled sample shows. It estimates what people would have given."
    ) % {"judges": listed(judges)}


def _what_is_counted(report: Report) -> list[Text]:
    """How to read the judges' own figures."""
    found = [Text(text, "warning") for judge in report.judges for text in scale_doubts(report, judge)]
    if retrieval := [each.name for each in report.judges if scores_misses(each.evaluator, report.criterion)]:
        sentence = _(
            "With %(judges)s, an answer without passages either gets the worst score, as if nothing was retrieved, or "
            "has no grade and is left out. A file that leaves passages out can cause such scores."
        )
        found.append(Text(sentence % {"judges": listed(map(named, retrieval))}, "hint"))
    return found


def scale_doubts(report: Report, judge: JudgeReport) -> list[str]:
    """Without its scale, all that is left of a judge from 1 to 5 is its 1s, which then count as the best."""
    is_own = judge.evaluator == PYTHON or is_template(judge.evaluator)
    if not (is_own and judge.gives == "score" and {each.raw[judge.name] for each in report.systems} - {None} == {1}):
        return []
    sentence = _(
        "Every score of %(judge)s counts as the best. If it gave 1 and means its worst, run it again with its scale, "
        "such as 1:5."
    )
    return [sentence % {"judge": named(judge.name)}]


def _forest(
    report: Report, title: str, what: str, rows: Sequence[tuple[Cell, Figures]], bounds: Bounds, style: Style
) -> Table:
    spoken = [j.name for j in best_first(report) if any(row.uncorrected[j.name] is not None for _name, row in rows)]
    shapes = dict(zip(spoken, JUDGE_SHAPES, strict=False))
    shown = [each for _name, row in rows for each in (row.corrected, row.human, *map(row.uncorrected.get, shapes))]
    axis = Axis.around(shown, bounds, percent=style is percent)
    with_judges, alone = bool(report.judges), list(shapes)[:1]
    head = [Cell(what), Cell(plot=axis), *([Cell(_("Corrected"), numeric=True)] if with_judges else [])]
    head += [Cell(_("People only"), numeric=True), *(Cell(_("Uncorrected"), judge, numeric=True) for judge in alone)]
    lines = []
    for name, row in rows:
        points = [(shape, row.uncorrected[judge]) for judge, shape in shapes.items()]
        strip = axis.strip([("solid", row.corrected), ("hollow", row.human)], points)
        corrected = estimate_cell(row.corrected, style, _("provisional") if row.provisional else "")
        if row.corrected.value is None and row.human.width == 0:
            corrected = replace(corrected, detail=_("not needed"))
        line = [name, Cell(plot=strip), *([corrected] if with_judges else []), estimate_cell(row.human, style)]
        lines.append(line + [number_cell(row.uncorrected[judge], style, _part_judged(row, judge)) for judge in alone])
    keys = [Key("solid", _("Corrected"))] if any(row.corrected.value is not None for _name, row in rows) else []
    keys += [Key("hollow", _("People only"))] if any(row.human.value is not None for _name, row in rows) else []
    keys += [Key(shape, _("%(judge)s, uncorrected") % {"judge": judge}) for judge, shape in shapes.items()]
    return Table(title, head, lines, keys)


def _part_judged(figures: Figures, judge: str) -> str:
    """The answers that a judge's own figure leaves out."""
    if not isinstance(figures, SystemReport):
        return ""
    lacking = (
        (figures.unjudged[judge], _("%(n)s not judged")),
        (figures.without_verdict.get(judge, 0), _("%(n)s without a grade")),
    )
    return listed(words % {"n": count(n)} for n, words in lacking if n)


def _comparable(system: SystemReport, judge: str) -> float | None:
    """The judge's own figure, if it speaks for nearly all of the system's answers."""
    partial = system.unjudged[judge] or system.without_verdict.get(judge, 0) > MANY_LEFT_OUT * system.answers
    return None if partial else system.uncorrected[judge]


def _rate_title(report: Report, name: str) -> str:
    if report.criterion.classes == GRADE.classes and name in GRADE.classes:
        return {"accurate": _("Accuracy"), "missing": _("Missing rate"), "incorrect": _("Hallucination rate")}[name]
    return _("Share of “%(value)s”") % {"value": translated(name)}


def _rates(report: Report, systems: list[SystemReport]) -> list[Block]:
    named = {"recall": _("Citation recall"), "precision": _("Citation precision")}
    measures = {named[name]: [s.citations[name] for s in systems] for name in named if name in systems[0].citations}
    scale = report.criterion
    # Not in the order of the keys: a database may have sorted those of a snapshot.
    for name in dict.fromkeys(scale.classes + scale.values):
        if name in systems[0].rates:
            measures[_rate_title(report, name)] = [system.rates[name] for system in systems]
    if len(systems) == 1:
        rows = [(Cell(title), figures) for title, (figures,) in measures.items()]
        return [replace(_forest(report, _("Rates"), _("Rate"), rows, (0, 1), percent), keys=[])]
    overview = [
        [Cell(system.name), *(estimate_cell(each[place].best, percent) for each in measures.values())]
        for place, system in enumerate(systems)
    ]
    note = _("Corrected where a corrected score is given, and otherwise from people only.")
    forests: list[Block] = [
        _forest(
            report, title, _("System"), [(Cell(s.name), f) for s, f in zip(systems, each, strict=True)], (0, 1), percent
        )
        for title, each in measures.items()
    ]
    return [
        Table(_("Rates"), heading(_("System"), *measures), overview, note=note),
        Group(_("Each rate, corrected and uncorrected"), forests, "folded"),
    ]


def _comparisons(report: Report, systems: list[SystemReport]) -> list[Block]:
    place = {system.name: index for index, system in enumerate(systems)}
    pairs = [ahead_first(each) for each in report.system_differences if each.best.value is not None]
    if not pairs:
        return []
    low, high = report.criterion.bounds
    axis = Axis.around([each.best for each in pairs], (low - high, high - low), strong=[0])
    head = [
        Cell(_("Systems")),
        Cell(plot=axis),
        *heading("", _("Difference"), _("Labelled"), _("p, after Holm"))[1:],
        Cell(_("Finding")),
    ]
    rows = [
        [
            Cell(f"{each.a} − {each.b}", _basis(each)),
            Cell(plot=axis.strip([("hollow" if each.corrected.value is None else "solid", each.best)])),
            estimate_cell(each.best, signed, _("provisional") if each.provisional else ""),
            number_cell(each.best.n),
            number_cell(each.p_holm, p_value),
            _finding(each),
        ]
        for each in sorted(pairs, key=lambda each: (place[each.a], place[each.b]))
    ]
    note = _(
        "A pair is compared question by question, unless it is marked as unpaired. An interval is for its own pair, "
        "and allows for people's noise; “real” also allows for the number of pairs, by Holm's method."
    )
    title = _("Differences between systems")
    if len(rows) > DIFFERENCES_UNFOLDED:
        return [Group(title, [Table("", head, rows, note=note)], "folded")]
    return [Group("", [Table(title, head, rows, note=note)])]


def _basis(difference: SystemDifference) -> str:
    notes = _("people only") * (difference.corrected.value is None), _("unpaired") * (not difference.paired)
    return listed(filter(None, notes))


def _finding(difference: SystemDifference) -> Cell:
    doubt = _("unanswered questions could undo it") if difference.rests_on_unanswered else ""
    doubt = _("skips could undo it") if difference.rests_on_skips else doubt
    return Cell(_("real"), doubt, tone="best") if difference.real else Cell(_("not shown"), doubt, tone="neutral")


def _uncorrected(report: Report, systems: list[SystemReport]) -> list[Block]:
    judges = [j.name for j in best_first(report) if any(s.uncorrected[j.name] is not None for s in systems)]
    if not judges or (len(judges) == len(systems) == 1 and report.judges[0].gives != "score"):
        return []

    def rank(value: float | None, among: list[float | None]) -> str:
        if value is None or len(systems) == 1:
            return ""
        return _("rank %(rank)s") % {"rank": 1 + sum(other is not None and other > value for other in among)}

    def judged(system: SystemReport, judge: str) -> Cell:
        details = rank(_comparable(system, judge), comparable[judge]), _part_judged(system, judge)
        return number_cell(system.uncorrected[judge], decimal, listed(filter(None, details)))

    estimates = [system.best.value for system in systems]
    comparable = {judge: [_comparable(system, judge) for system in systems] for judge in judges}
    rows = [
        [Cell(system.name), number_cell(value, decimal, rank(value, estimates)), *(judged(system, j) for j in judges)]
        for system, value in zip(systems, estimates, strict=True)
    ]
    raw = [
        [Cell(system.name), *(number_cell(system.raw[j], percent, _part_judged(system, j)) for j in judges)]
        for system in systems
    ]
    blocks: list[Block] = [
        Table(_("On the criterion's scale"), heading(_("System"), _("Estimate"), *judges), rows),
        *(Text(text) for judge in judges if (text := _reversals(report, judge))),
        Table(
            _("As each judge reports it"),
            heading(_("System"), *judges),
            raw,
            note=_("A metric's own mean, or a judge's share of “%(best)s”. Failed verdicts are left out.")
            % {"best": translated(report.criterion.top_class)},
        ),
    ]
    unfolded = len(systems) <= DIFFERENCES_UNFOLDED and any(each.real for each in report.reversals)
    return [Group(_("What the judges say, uncorrected"), blocks, "card" if unfolded else "folded")]


def _reversals(report: Report, judge: str) -> str:
    found = [each for each in report.reversals if each.judge == judge]
    if not found:
        return ""
    examples = listed(_("%(prefers)s above %(over)s") % vars(each) for each in found[:REVERSALS_NAMED])
    return _(
        "Pairs that %(judge)s puts the other way round: %(n)s, of which %(real)s really differ. It puts %(examples)s."
    ) % {"judge": judge, "n": count(len(found)), "real": count(sum(each.real for each in found)), "examples": examples}


def _skips(systems: list[SystemReport]) -> list[Block]:
    rows = [
        [
            Cell(system.name),
            number_cell(system.skipped, detail=percent(system.skipped / (system.skipped + system.labelled))),
            *map(estimate_cell, (system.skips.worst, system.best, system.skips.best)),
        ]
        for system in systems
        if system.skips
    ]
    head = heading(_("System"), _("Skipped"), _("If all were worst"), _("Left out"), _("If all were best"))
    note = _("A skip is no grade. The score leaves skipped questions out; here they are set to each end of the scale.")
    return (
        [Group(_("What the skipped questions could change"), [Table("", head, rows, note=note)], "folded")]
        if rows
        else []
    )


def _latency(systems: list[SystemReport]) -> list[Block]:
    rows = [
        [
            Cell(system.name),
            estimate_cell(system.latency_ms, _whole)
            if system.latency_ms.value is not None
            else number_cell(None, detail=_("too few timings")),
            number_cell(system.latency_p95_ms, _whole),
            number_cell(system.latency_ms.n),
        ]
        for system in systems
        if system.latency_ms.n
    ]
    head = heading(_("System"), _("Median, ms"), _("95th percentile, ms"), _("Answers timed"))
    return [Group(_("Latency"), [Table("", head, rows)], "folded")] if rows else []


def _whole(value: float) -> str:
    return count(round(value))
