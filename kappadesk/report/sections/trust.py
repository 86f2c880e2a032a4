"""Which judge to use and how far to trust it, in sentences."""

from kappadesk.report.blocks import Cell, Text, named
from kappadesk.report.sections.drift import drift_warnings
from kappadesk.report.values import Doubt, DoubtKind, JudgeReport, Report
from kappadesk.report.wording import count, interval, joined, listed, percent, reason, stated, things
from kappadesk.rubrics.presets import translated
from kappadesk.stats.comparisons import among_many
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.trust import Level
from kappadesk.text.language import gettext as _
from kappadesk.text.language import ngettext


def trust_sentences(report: Report) -> list[Text]:
    judges = best_first(report)
    if not (judges and report.method.labels_used):
        return [Text(why_no_judge(report))]
    leader, *others = judges
    # A judge that cannot be trusted is named before the middling ones.
    sentences = [
        Text(
            _about(report, judge, fully=judge is leader),
            "warning" if is_unfit(report, judge) or _in_doubt(judge) else "",
        )
        for judge in (leader, *sorted(others, key=lambda judge: not is_unfit(report, judge)))
    ]
    if choice := _choice(report, judges):
        sentences.insert(0, Text(choice))
    sentences[:0] = [
        Text(_only_systems(judge, doubt), "warning")
        for judge in judges
        for doubt in judge.doubts
        if doubt.kind == DoubtKind.SYSTEMS
    ]
    sentences[:0] = drift_warnings(report)
    if report.random_sample and (unmeasured := [system.name for system in report.systems if not system.labelled]):
        sentences.append(
            Text(_("No judge is measured on %(names)s yet.") % {"names": listed(map(named, unmeasured))}, "hint")
        )
    if not report.random_sample:
        sentences.insert(0, Text(_("This describes these labels only: they are not a random sample."), "warning"))
    return sentences


def best_first(report: Report) -> list[JudgeReport]:
    """By the lower end of the interval, so that a judge is not put first for having been tested least."""

    def place(judge: JudgeReport) -> tuple[bool, bool, bool, float]:
        low = (judge.spearman if judge.gives == "score" else comparable_kappa(judge)).low
        lowest = min([low or 0, *(doubt.kappa.low or 0 for doubt in judge.doubts if doubt.serious)])
        return low is None, judge.gives == "score", judge.flagged, -lowest

    return sorted(report.judges, key=place)


def leading_judge(report: Report) -> JudgeReport | None:
    """The best that is measured, passing over those that cannot be trusted while another can."""
    measured = [judge for judge in best_first(report) if headline(judge).value is not None]
    return min(measured, key=lambda judge: is_unfit(report, judge), default=None)


def leading_grader(report: Report) -> JudgeReport | None:
    """The same among those that have a confusion matrix."""
    grading = [judge for judge in best_first(report) if judge.kappa.n]
    return min(grading, key=lambda judge: is_unfit(report, judge), default=None)


def why_no_judge(report: Report) -> str:
    if not report.judges:
        return _("No judge has been run on this criterion yet.")
    if not report.method.labels_used:
        return _("Nobody has labelled an answer yet, so no judge can be measured. Until then, trust none.")
    return _why_unmeasured(best_first(report)[0])


def doubts_about(report: Report, judge: JudgeReport) -> list[str]:
    """What its kappa leaves out, where that could change how far it is trusted."""
    found = [_only_systems(judge, doubt) for doubt in judge.doubts if doubt.kind == DoubtKind.SYSTEMS]
    lucky = judge.trust.level == Level.WELL and (_among_rivals(report, judge)[1].low or 0) < report.method.good_kappa
    return [*found, *filter(None, [_doubts(judge), _picked(report, judge) * lucky])]


def headline(judge: JudgeReport) -> Estimate:
    return judge.spearman if judge.gives == "score" else judge.leading_kappa


def comparable_kappa(judge: JudgeReport) -> Estimate:
    """On the classes that every judge of the criterion can speak in."""
    return judge.weighted_kappa if judge.weighted else judge.merged_kappa


def _in_doubt(judge: JudgeReport) -> bool:
    return judge.trust.level == Level.NOT_YET_KNOWN and any(doubt.serious for doubt in judge.doubts)


def _only_systems(judge: JudgeReport, doubt: Doubt) -> str:
    sentence = _(
        "%(judge)s may mostly be recognising which system answered. Within each system its kappa is %(within)s, "
        "against %(overall)s overall."
    )
    return sentence % {
        "judge": named(judge.name),
        "within": stated(doubt.kappa),
        "overall": stated(judge.leading_kappa),
    }


def _doubts(judge: JudgeReport) -> str:
    found = []
    for doubt in judge.doubts:
        figures = {
            "kappa": stated(doubt.kappa),
            "model": doubt.model,
            "share": percent(sum(doubt.causes.values()) / max(doubt.kappa.n, 1)),
        }
        if corrected := doubt.causes.get("corrected"):
            sentence = _("Verdicts made with hindsight, after review, flatter it: %(n)s.")
            found.append(sentence % {"n": count(corrected)})
        if doubt.kind == DoubtKind.MODEL:
            found.append(_("On the verdicts of %(model)s: %(kappa)s.") % figures)
        elif doubt.kind == DoubtKind.UNEVEN:
            found.append(
                _("It does worse where the labels are thinner. Over all answers, kappa is %(kappa)s.") % figures
            )
        elif doubt.kind == DoubtKind.UNMEASURED and (doubt.serious or corrected):
            found.append(
                _("It is not measured on %(share)s of the answers. If it is wrong on those, kappa is %(kappa)s.")
                % figures
            )
    return joined(*found)


def _among_rivals(report: Report, judge: JudgeReport) -> tuple[int, Estimate]:
    """The best of several equal judges is the luckiest. This is their number, and its figure allowing for that."""
    rivals = sum(
        headline(each).value is not None and (each.gives == "score") == (judge.gives == "score")
        for each in report.judges
    )
    return rivals, among_many(headline(judge), rivals, (-1, 1)) if rivals > 1 else headline(judge)


def _picked(report: Report, judge: JudgeReport) -> str:
    rivals, widened = _among_rivals(report, judge)
    if rivals < 2 or is_unfit(report, judge):
        return ""
    sentence = _(
        "It was picked as the best of %(n)s on these labels, which flatters it. Allowing for that, the interval is "
        "%(interval)s."
    )
    return sentence % {"n": count(rivals), "interval": interval(widened)}


def is_unfit(report: Report, judge: JudgeReport) -> bool:
    return _seems_poor(report, judge) or bool(judge.failed and not judge.scored)


def trust_badge(report: Report, judge: JudgeReport) -> Cell:
    if _is_chance(report, judge):
        return Cell(_("no better than chance"), tone="worst")
    if _is_poor(report, judge):
        return Cell(_("agrees poorly"), tone="worst")
    if judge.flagged:
        return Cell(_("has drifted"), tone="worst")
    if judge.gives == "score":
        return Cell(_("gives numbers"), tone="neutral")
    if judge.trust.level == Level.WELL:
        return Cell(_("agrees well"), tone="best")
    if judge.trust.level == Level.MODERATELY:
        return Cell(_("agrees moderately"), tone="good")
    return Cell(_("not yet known"), tone="neutral")


def _seems_poor(report: Report, judge: JudgeReport) -> bool:
    value = headline(judge).value
    return value is not None and value < report.method.poor_kappa and "people" not in judge.constant


def _is_poor(report: Report, judge: JudgeReport) -> bool:
    """A rank correlation is held to the same limit as kappa."""
    high = headline(judge).high
    return high is not None and high < report.method.poor_kappa and "people" not in judge.constant


def _is_chance(report: Report, judge: JudgeReport) -> bool:
    """The interval takes in chance, and not merely because a good start has few labels behind it."""
    return _seems_poor(report, judge) and (headline(judge).low or 0) <= 0


def _choice(report: Report, judges: list[JudgeReport]) -> str:
    measured = [judge for judge in judges if judge.kappa.value is not None and "people" not in judge.constant]
    if len(measured) < 2 or not report.random_sample:
        return ""
    if all(is_unfit(report, judge) for judge in measured):
        return _("None of the judges that give verdicts can be trusted by itself.")
    first = next(judge for judge in measured if not is_unfit(report, judge))
    second = next(judge for judge in measured if judge is not first)
    names = {"first": named(first.name), "second": named(second.name)}
    pair = next(each for each in report.judge_differences if {each.a, each.b} == {first.name, second.name})
    tested = pair.kappa if first.spans else pair.agreement
    ahead = pair.real and ((tested.value or 0) > 0) == (pair.a == first.name)
    if ahead and first.trust.level == Level.WELL:
        return _("Use %(first)s: it agrees with people more often than %(second)s, the next best.") % names
    if first.trust.level == Level.WELL:
        return _("Use %(first)s. These labels do not show that it is better than %(second)s, the next best.") % names
    if ahead:
        return _("%(first)s is the best of these judges, but use it only with the correction.") % names
    return _("%(first)s leads so far, but these labels do not show that it is better than %(second)s.") % names


def _about(report: Report, judge: JudgeReport, *, fully: bool) -> str:
    found = headline(judge)
    if found.value is None:
        return _why_unmeasured(judge)
    numeric = judge.gives == "score"
    sentence, doubt = (_of_numbers(report, judge), "") if numeric else _of_kappa(report, judge)
    compared = things("answer" if numeric else report.criterion.unit, found.n)
    return joined(
        sentence % {"judge": named(judge.name), "figure": stated(found), "things": compared},
        _("Do not rely on it.") if is_unfit(report, judge) else doubt * fully,
        _("That is weighted kappa, since the scale is ordered.") if judge.weighted and fully and not numeric else "",
        _("That kappa is over characters.") if judge.spans and fully else "",
        _doubts(judge),
        _picked(report, judge) if fully else "",
        _lets_through(report, judge) * fully,
        _after_review(judge),
        _("It was tuned, so only the sealed half counts.") if judge.tuned else "",
    )


def _of_kappa(report: Report, judge: JudgeReport) -> tuple[str, str]:
    """What the interval shows, and what it leaves open."""
    low, high, level = judge.leading_kappa.low or 0, judge.leading_kappa.high or 0, judge.trust.level
    if "people" in judge.constant:
        return _("%(judge)s cannot be measured yet: people gave all %(things)s one class, which makes kappa 0."), ""
    if level == Level.POORLY and low <= 0:
        return _("%(judge)s agrees poorly with people, no better than chance: kappa %(figure)s on %(things)s."), ""
    if level == Level.POORLY:
        return _("%(judge)s agrees poorly with people: kappa %(figure)s on %(things)s."), ""
    if _is_chance(report, judge):
        return _("So far %(judge)s agrees with people no better than chance: kappa %(figure)s on %(things)s."), ""
    if _seems_poor(report, judge):
        return _("%(judge)s seems poor, though that is not yet known for sure: kappa %(figure)s on %(things)s."), ""
    if judge.flagged:
        return _("Over all releases %(judge)s has kappa %(figure)s on %(things)s, which hides its drift."), ""
    if level == Level.WELL:
        return _("%(judge)s agrees well with people: kappa %(figure)s on %(things)s."), ""
    if level == Level.MODERATELY:
        return _("%(judge)s agrees moderately with people: kappa %(figure)s on %(things)s."), ""
    if _in_doubt(judge):
        lowest = min(doubt.kappa.low or 0 for doubt in judge.doubts if doubt.serious)
        low, high = min(low, lowest), high if lowest >= report.method.poor_kappa else 1
    if low >= report.method.poor_kappa:
        sentence = _("%(judge)s agrees with people at least moderately: kappa %(figure)s on %(things)s.")
        return sentence, _("Whether it can be trusted further is not yet known.")
    if high < report.method.good_kappa:
        sentence = _("%(judge)s agrees with people moderately at best: kappa %(figure)s on %(things)s.")
        return sentence, _("Whether it is fit for use is not yet known.")
    sentence = _("How well %(judge)s agrees with people is not yet known: kappa %(figure)s on %(things)s.")
    return sentence, _("That could still be chance.") if (judge.leading_kappa.low or 0) <= 0 else ""


def _of_numbers(report: Report, judge: JudgeReport) -> str:
    if _is_chance(report, judge):
        return _("So far %(judge)s orders answers no better than chance: rank correlation %(figure)s on %(things)s.")
    if _is_poor(report, judge):
        return _("%(judge)s agrees poorly with people: rank correlation %(figure)s on %(things)s.")
    if _seems_poor(report, judge):
        return _("%(judge)s seems poor, though that is not yet known for sure: correlation %(figure)s on %(things)s.")
    return _("%(judge)s has a rank correlation with people of %(figure)s on %(things)s.")


def _lets_through(report: Report, judge: JudgeReport) -> str:
    if not judge.lets_through.value:
        return ""
    return _("It lets through %(share)s of what people call “%(worst)s”.") % {
        "share": stated(judge.lets_through, percent),
        "worst": translated(report.criterion.bottom_class),
    }


def _after_review(judge: JudgeReport) -> str:
    if not judge.after_review or not judge.after_review.changed or judge.after_review.kappa.value is None:
        return ""
    return _("After review, which flatters a judge, kappa is %(kappa)s.") % {"kappa": stated(judge.after_review.kappa)}


def _why_unmeasured(judge: JudgeReport) -> str:
    found = headline(judge)
    figures = {"judge": named(judge.name), "n": count(judge.failed), "reason": reason(found.reason)}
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
