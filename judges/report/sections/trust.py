"""Which judge to use and how far to trust it, in sentences."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotate.presets import translated
from judges.report.blocks import Cell, Text
from judges.report.values import JudgeReport, Report
from judges.report.wording import count, joined, percent, reason, stated, things
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.trust import Level


def trust_sentences(report: Report) -> list[Text]:
    judges = best_first(report)
    if not judges:
        return [Text(_("No judge has been run on this criterion yet."))]
    if not report.method.labels_used:
        return [Text(_("Nobody has labelled an answer yet, so no judge can be measured. Until then, trust none."))]
    sentences = [Text(_about(report, judge), "warning" if is_unfit(report, judge) else "") for judge in judges]
    if choice := _choice(report, judges):
        sentences.insert(0, Text(choice))
    return sentences


def best_first(report: Report) -> list[JudgeReport]:
    """By the lower end of the interval, so that a judge is not put first for having been tested least."""

    def place(judge: JudgeReport) -> tuple[bool, bool, float]:
        low = (judge.spearman if judge.gives == "score" else judge.merged_kappa).low
        return low is None, judge.gives == "score", -(low or 0)

    return sorted(report.judges, key=place)


def headline(judge: JudgeReport) -> Estimate:
    return judge.spearman if judge.gives == "score" else judge.kappa


def is_unfit(report: Report, judge: JudgeReport) -> bool:
    return judge.trust.level == Level.POORLY or _is_chance(report, judge) or bool(judge.failed and not judge.scored)


def trust_badge(report: Report, judge: JudgeReport) -> Cell:
    if _is_chance(report, judge):
        return Cell(_("no better than chance"), tone="worst")
    if judge.gives == "score":
        return Cell(_("gives numbers"), tone="neutral")
    return {
        Level.WELL: Cell(_("agrees well"), tone="best"),
        Level.MODERATELY: Cell(_("agrees moderately"), tone="good"),
        Level.POORLY: Cell(_("agrees poorly"), tone="worst"),
        Level.NOT_YET_KNOWN: Cell(_("not yet known"), tone="neutral"),
    }[judge.trust.level]


def _is_chance(report: Report, judge: JudgeReport) -> bool:
    """The interval takes in chance, and not merely because a good start has few labels behind it."""
    found = headline(judge)
    if found.value is None or found.low is None or "people" in judge.constant:
        return False
    return found.low <= 0 and found.value < report.method.poor_kappa


def _choice(report: Report, judges: list[JudgeReport]) -> str:
    measured = [judge for judge in judges if judge.kappa.value is not None]
    if len(measured) < 2 or not report.random_sample:
        return ""
    if all(is_unfit(report, judge) for judge in measured):
        return _("None of the judges that give verdicts can be trusted by itself.")
    first = next(judge for judge in measured if not is_unfit(report, judge))
    second = next(judge for judge in measured if judge is not first)
    names = {"first": first.name, "second": second.name}
    pair = next(each for each in report.judge_differences if {each.a, each.b} == {first.name, second.name})
    ahead = pair.real and ((pair.agreement.value or 0) > 0) == (pair.a == first.name)
    if ahead and first.trust.level == Level.WELL:
        return _("Use %(first)s: it agrees with people more often than %(second)s, the next best.") % names
    if first.trust.level == Level.WELL:
        return _("Use %(first)s. These labels do not show that it is better than %(second)s, the next best.") % names
    if ahead:
        return _("%(first)s is the best of these judges, but use it only with the correction.") % names
    return _("%(first)s leads so far, but these labels do not show that it is better than %(second)s.") % names


def _about(report: Report, judge: JudgeReport) -> str:
    if headline(judge).value is None:
        return _why_unmeasured(judge)
    sealed = _("It was tuned, so only the sealed half counts.") if judge.tuned else ""
    if judge.gives == "score":
        return joined(_about_numbers(report, judge), sealed)
    return joined(_about_kappa(report, judge), _lets_through(report, judge), _after_review(judge), sealed)


def _about_kappa(report: Report, judge: JudgeReport) -> str:
    kappa, level, limits = judge.kappa, judge.trust.level, report.method
    assert kappa.low is not None and kappa.high is not None
    advice = ""
    if "people" in judge.constant:
        sentence = _("%(judge)s cannot be measured yet: people gave all %(things)s one class, which makes kappa 0.")
    elif level == Level.POORLY:
        advice = _("Do not rely on its verdicts.")
        sentence = _("%(judge)s agrees poorly with people: kappa %(kappa)s on %(things)s.")
        if kappa.low <= 0:
            sentence = _("%(judge)s agrees poorly with people, no better than chance: kappa %(kappa)s on %(things)s.")
    elif _is_chance(report, judge):
        advice = _("Do not rely on its verdicts.")
        sentence = _("So far %(judge)s agrees with people no better than chance: kappa %(kappa)s on %(things)s.")
    elif level == Level.WELL:
        sentence = _("%(judge)s agrees well with people: kappa %(kappa)s on %(things)s.")
    elif level == Level.MODERATELY:
        sentence = _("%(judge)s agrees moderately with people: kappa %(kappa)s on %(things)s.")
    else:
        sentence = _("How well %(judge)s agrees with people is not yet known: kappa %(kappa)s on %(things)s.")
        if kappa.low <= 0:
            advice = _("That could still be chance.")
        elif kappa.low >= limits.poor_kappa:
            advice = _("It agrees at least moderately.")
        elif kappa.high < limits.good_kappa:
            advice = _("It agrees moderately at best.")
    figures = {"judge": judge.name, "kappa": stated(kappa), "things": things(report.criterion.unit, kappa.n)}
    return joined(sentence % figures, advice)


def _about_numbers(report: Report, judge: JudgeReport) -> str:
    if _is_chance(report, judge):
        sentence = _("So far %(judge)s orders answers no better than chance: Spearman %(rho)s on %(things)s.")
    else:
        sentence = _("%(judge)s gives numbers. Its rank correlation with people is %(rho)s on %(things)s.")
    return sentence % {"judge": judge.name, "rho": stated(judge.spearman), "things": things("answer", judge.spearman.n)}


def _lets_through(report: Report, judge: JudgeReport) -> str:
    if not judge.lets_through.value:
        return ""
    return _("It lets through %(share)s of what people call “%(worst)s”.") % {
        "share": percent(judge.lets_through.value),
        "worst": translated(report.criterion.bottom_class),
    }


def _after_review(judge: JudgeReport) -> str:
    if not judge.after_review or not judge.after_review.changed or judge.after_review.kappa.value is None:
        return ""
    return _("After review, which flatters a judge, kappa is %(kappa)s.") % {"kappa": stated(judge.after_review.kappa)}


def _why_unmeasured(judge: JudgeReport) -> str:
    found = headline(judge)
    figures = {"judge": judge.name, "n": count(judge.failed), "reason": reason(found.reason)}
    if judge.failed and not judge.scored:
        sentence = ngettext(
            "%(judge)s failed on the %(n)s answer that it tried, so it cannot be measured.",
            "%(judge)s failed on all %(n)s answers that it tried, so it cannot be measured.",
            judge.failed,
        )
    elif judge.not_applicable and not judge.scored:
        sentence = _("%(judge)s applies to none of the answers that it tried, so it cannot be measured.")
    elif not judge.scored:
        sentence = _("%(judge)s has given no verdict yet.")
    elif found.reason == Reason.NO_PAIRS and judge.tuned:
        sentence = _("%(judge)s was tuned, and has no verdict yet on a labelled answer in the sealed half.")
    elif found.reason == Reason.NO_PAIRS:
        sentence = _("%(judge)s has no verdict yet on an answer in the labelled sample.")
    elif found.reason == Reason.ONE_CLASS:
        sentence = _("%(judge)s and people have all given one and the same class, which says nothing of the judge.")
    else:
        sentence = _("%(judge)s cannot be measured yet: %(reason)s.")
    return sentence % figures
