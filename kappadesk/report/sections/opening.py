"""The first screen: how good each system is, which judge to trust, and what to do next.

Each is one sentence and one picture, with the cautions that change it. summary.py has every finding in full.
"""

from collections.abc import Sized
from dataclasses import replace

from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Bar, Block, Cell, Headline, Table, Text, named
from kappadesk.report.charts import Axis, Key
from kappadesk.report.sections.cautions import judge_cautions, label_cautions, score_cautions
from kappadesk.report.sections.drift import release_name
from kappadesk.report.sections.judges import kappa_axis
from kappadesk.report.sections.next_steps import next_steps, sample_wanted
from kappadesk.report.sections.over_time import forecast_sentences, trend_chart, trend_sentence, why_not_subtracted
from kappadesk.report.sections.preferences import headlines
from kappadesk.report.sections.summary import comparison_cautions, lacking_scores
from kappadesk.report.sections.systems import ahead_first, best_systems_first
from kappadesk.report.sections.trust import (
    best_first,
    comparable_kappa,
    headline,
    is_unfit,
    leading_judge,
    trust_badge,
    why_no_judge,
)
from kappadesk.report.values import JudgeReport, Report, SystemReport
from kappadesk.report.wording import count, estimate_cell, listed, names, plain, questions, stated
from kappadesk.stats.correction import MIN_LABELS
from kappadesk.stats.trust import Level
from kappadesk.text.language import gettext as _
from kappadesk.text.language import ngettext

SYSTEMS_DRAWN, RELEASES_DRAWN, JUDGES_DRAWN = 12, 3, 5
RIVALS_NAMED = 2


def opening(report: Report, addresses: Addresses) -> list[Headline]:
    if not report.method.answers:
        return [_next(report, addresses)]
    if report.preferences and not report.method.labels_given:
        return headlines(report.preferences, addresses)
    return [scores_headline(report, addresses), _trust(report), _next(report, addresses)]


def scores_headline(report: Report, addresses: Addresses, most: int = SYSTEMS_DRAWN) -> Headline:
    """It draws at `most` so many systems."""
    scored = [system for system in best_systems_first(report) if system.best.value is not None]
    title = ngettext("How good is the system?", "How good is each system?", len(report.systems) or 1)
    lacking = lacking_scores([each for each in report.systems if each.best.value is None and not each.retired])
    trend = trend_sentence(report)
    if scored:
        sentence = Text(_latest_score(report, scored) or _best_score(report, scored))
    else:
        sentence = lacking.pop(0) if lacking else Text(_("Scores appear once there are labels or verdicts."))
    fall = [trend] if trend and trend.style == "warning" else []
    notes = [
        *fall,
        *forecast_sentences(report),
        *lacking,
        *comparison_cautions(report, addresses),
        *score_cautions(report),
    ]
    return Headline("scores", title, sentence, _pictures(report, scored, most, fall), notes)


def _pictures(report: Report, scored: list[SystemReport], most: int, said: list[Text]) -> list[Block]:
    table, trend = _scores_chart(report, scored, most), trend_chart(report)
    if trend is None:
        return [table] if table else []
    marked = (why_not_subtracted(report, each) for each in reversed(report.trend) if each.real)
    note = next(filter(None, marked), "")
    is_said = any(note in each.text for each in said)
    pictures: list[Block] = [*filter(None, [table]), replace(trend, note="" if is_said else note)]
    return pictures


def _latest_score(report: Report, scored: list[SystemReport]) -> str:
    """Empty unless all of them are one history: dated releases, or one system's traffic."""
    measured = [each for each in report.releases if each.score.value is not None]
    if not measured or not (len(scored) == 1 or all(each.date for each in scored)):
        return ""
    latest = measured[-1]
    name = named(release_name(report, latest.system, latest.period))
    sentence = _("The latest score, for %(release)s, is %(score)s.")
    if latest.labelled < min(MIN_LABELS, latest.questions):
        sentence = _("The latest score, for %(release)s, is %(score)s, from labels on only %(questions)s.")
    return sentence % {"release": name, "score": stated(latest.score), "questions": questions(latest.labelled)}


def _best_score(report: Report, scored: list[SystemReport]) -> str:
    first, *others = scored
    figures = {"system": named(first.name), "score": stated(first.best)}
    if not others:
        return _("%(system)s scores %(score)s.") % figures
    leads = (ahead_first(each) for each in report.system_differences if each.real and first.name in (each.a, each.b))
    beaten = {each.b for each in leads if each.a == first.name}
    level = [each.name for each in others if each.name not in beaten]
    if not level:
        sentence = _("%(system)s is the best, and scores %(score)s.")
    elif len(level) <= RIVALS_NAMED:
        sentence = _("%(system)s scores highest, %(score)s, but is not shown to beat %(others)s.")
    else:
        sentence = _("%(system)s scores highest, %(score)s, but is not shown to beat %(n)s of the others.")
    return sentence % (figures | {"others": names(level), "n": count(len(level))})


def _scores_chart(report: Report, scored: list[SystemReport], most: int) -> Table | None:
    """The best systems. Where the trend shows them all, the latest."""
    drawn = scored[:most]
    if report.releases and all(each.date for each in scored):
        drawn = sorted(scored, key=lambda each: each.date or "", reverse=True)[:RELEASES_DRAWN]
    if not drawn:
        return None
    axis = Axis.around([each.best for each in drawn], report.criterion.bounds)
    shapes = {each.name: "hollow" if each.corrected.value is None else "solid" for each in drawn}
    rows = [
        [
            Cell(each.name, _standing(each)),
            Cell(plot=axis.strip([(shapes[each.name], each.best)])),
            estimate_cell(each.best),
        ]
        for each in drawn
    ]
    kinds = {"solid": _("Corrected"), "hollow": _("People only")}
    low, high = map(plain, report.criterion.bounds)
    return Table(
        "",
        [Cell(_("System")), Cell(plot=axis), Cell(_("Score"), numeric=True)],
        rows,
        [Key(shape, text) for shape, text in kinds.items() if shape in shapes.values()],
        _("From %(low)s to %(high)s, with 95%% intervals.") % {"low": low, "high": high} + _more(scored, drawn),
    )


def _standing(system: SystemReport) -> str:
    return listed(filter(None, (_("provisional") * system.provisional, _("retired") * system.retired)))


def _more(everything: Sized, drawn: Sized) -> str:
    hidden = len(everything) - len(drawn)
    return " " + _("Others, in the full report: %(n)s.") % {"n": count(hidden)} if hidden else ""


def _trust(report: Report) -> Headline:
    title = ngettext("Can the judge be trusted?", "Which judge to trust?", len(report.judges) or 1)
    if not (judge := leading_judge(report)):
        return Headline("judges", title, Text(why_no_judge(report)), [], label_cautions(report, None))
    notes = [*judge_cautions(report, judge), *label_cautions(report, judge)]
    return Headline("judges", title, Text(_advice(report, judge)), [_judges_chart(report, judge)], notes)


def _advice(report: Report, judge: JudgeReport) -> str:
    if "people" in judge.constant:
        advice = _("%(judge)s cannot be measured until people give a second class")
    elif is_unfit(report, judge):
        advice = ngettext("Do not rely on %(judge)s", "Do not rely even on %(judge)s", len(report.judges))
    elif judge.flagged:
        advice = _("%(judge)s has drifted, so use it only with the correction")
    elif judge.gives == "score":
        advice = _("%(judge)s gives numbers, so use it only with the correction")
    elif judge.trust.level == Level.WELL and report.random_sample:
        advice = _("Use %(judge)s, which agrees well")
    elif judge.trust.level == Level.MODERATELY and report.random_sample:
        advice = _("%(judge)s agrees moderately, so use it only with the correction")
    else:
        advice = _("It is not yet known how far to trust %(judge)s")
    sentence = _("%(advice)s: its kappa, or agreement with people beyond chance, is %(figure)s.")
    if judge.gives == "score":
        sentence = _("%(advice)s: its rank correlation with people is %(figure)s.")
    elif judge.weighted:
        sentence = _("%(advice)s: its weighted kappa, or agreement with people beyond chance, is %(figure)s.")
    return sentence % {"advice": advice % {"judge": named(judge.name)}, "figure": stated(headline(judge))}


def _judges_chart(report: Report, leader: JudgeReport) -> Table:
    """The judges that can be compared with the leader."""
    numeric = leader.gives == "score"
    figure = headline if numeric else comparable_kappa
    rivals = [each for each in best_first(report) if (each.gives == "score") == numeric and each is not leader]
    measured = [leader, *(each for each in rivals if figure(each).value is not None)]
    drawn = measured[:JUDGES_DRAWN]
    axis = kappa_axis(report, [figure(each) for each in drawn])
    rows = [
        [
            Cell(each.name, _("on merged classes") * (figure(each) != headline(each))),
            Cell(plot=axis.strip([("solid" if each is leader else "hollow", figure(each))])),
            replace(estimate_cell(figure(each)), detail=""),
            trust_badge(report, each),
        ]
        for each in drawn
    ]
    name = _("Spearman") if numeric else _("Kappa")
    note = _("0 is chance, and 1 is full agreement.") + _more(measured, drawn)
    return Table("", [Cell(_("Judge")), Cell(plot=axis), Cell(name, numeric=True), Cell(_("Finding"))], rows, note=note)


def _next(report: Report, addresses: Addresses) -> Headline:
    done = Text(_("Nothing is waiting: share this report."))
    step, wanted = next(iter(next_steps(report, addresses)), done), sample_wanted(report)
    active = [system for system in report.systems if not system.retired and system.questions]
    if not active:
        return Headline("next", _("What to do next"), step)
    system = max(active, key=lambda each: (wanted.get(each.name, 0), -each.labelled / each.questions))
    figures = {"system": system.name, "n": count(system.labelled), "all": count(system.questions)}
    caption = _("%(system)s: %(n)s of %(all)s questions labelled") % figures
    if more := wanted.get(system.name, 0):
        caption = _("%(labelled)s, %(n)s more wanted") % {"labelled": caption, "n": count(more)}
    bar = Bar(caption, *(f"{n / system.questions:.1%}" for n in (system.labelled, system.labelled + more)))
    return Headline("next", _("What to do next"), step, [bar])
