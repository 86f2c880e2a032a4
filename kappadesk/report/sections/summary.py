"""Every finding, in sentences. The first screen has the few that decide, and the JSON has all of these."""

from collections import defaultdict
from collections.abc import Iterable

from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Text, Topic, named
from kappadesk.report.sections.cautions import ONE_BY_ONE, cautions, gaps_in_score, misestimate
from kappadesk.report.sections.next_steps import next_steps
from kappadesk.report.sections.over_time import forecast_sentences, trend_sentence
from kappadesk.report.sections.preferences import findings
from kappadesk.report.sections.systems import MANY_LEFT_OUT, ahead_first, best_systems_first
from kappadesk.report.sections.trust import best_first, trust_sentences
from kappadesk.report.values import Report, SystemDifference, SystemReport
from kappadesk.report.wording import (
    count,
    decimal,
    joined,
    listed,
    names,
    not_subtracted,
    percent,
    plain,
    questions,
    stated,
)
from kappadesk.rubrics.presets import translated
from kappadesk.stats.correction import MIN_LABELS, Target
from kappadesk.stats.estimate import Reason
from kappadesk.text.language import gettext as _
from kappadesk.text.language import ngettext


def summary(report: Report, addresses: Addresses) -> list[Topic]:
    if not report.method.answers:
        return [Topic("next", _("What to do next"), next_steps(report, addresses))]
    topics = [
        Topic(
            "judges",
            ngettext("Can the judge be trusted?", "Which judge to trust?", len(report.judges) or 1),
            trust_sentences(report),
        ),
        Topic(
            "scores", ngettext("What is the score?", "What are the scores?", len(report.systems) or 1), _scores(report)
        ),
        Topic("trend", _("What has changed?"), [*filter(None, [trend_sentence(report)]), *forecast_sentences(report)]),
        Topic("differences", _("Which differences are real?"), _differences(report, addresses)),
        Topic("preferences", _("Side by side"), findings(report.preferences)),
        Topic("cautions", _("Read with care"), cautions(report)),
        Topic("next", _("What to do next"), next_steps(report, addresses)),
    ]
    return [topic for topic in topics if topic.sentences]


def _scores(report: Report) -> list[Text]:
    systems = best_systems_first(report)
    scored = [system for system in systems if system.best.value is not None]
    low, high = map(plain, report.criterion.bounds)
    if len(scored) > ONE_BY_ONE:
        scores = listed(f"{named(system.name)} {stated(system.best)}" for system in scored)
        sentence = _("Best first, corrected where that is possible: %(scores)s.")
        if all(system.corrected.value is not None for system in scored):
            sentence = _("Corrected, and best first: %(scores)s.")
        sentences = [Text(sentence % {"scores": scores})]
        if provisional := [system.name for system in scored if system.provisional]:
            sentences.append(Text(_("Provisional, with under 50 labels: %(names)s.") % {"names": names(provisional)}))
    else:
        sentences = [Text(_score(report, system)) for system in scored]
    sentences += [Text(gaps, "warning") for system in systems if (gaps := gaps_in_score(system))]
    sentences += lacking_scores(systems)
    if scored:
        target = _("Scores run from %(low)s to %(high)s. Ranges are 95%% intervals for this set of questions.")
        if report.target == Target.QUESTIONS_LIKE_THESE:
            target = _("Scores run from %(low)s to %(high)s. Ranges are 95%% intervals for questions like these.")
        sentences.append(Text(target % {"low": low, "high": high}, "hint"))
    return sentences + [Text(unit, "hint") for unit in map(_unit, systems) if unit][:ONE_BY_ONE]


def lacking_scores(systems: list[SystemReport]) -> list[Text]:
    """Why some of these have no score, or no corrected one."""
    lacking = defaultdict(list)
    for system in systems:
        if system.corrected.value is None and (system.best.value is None or not system.fully_labelled):
            lacking[_why_not_corrected(system)].append(system.name)
    return [Text(sentence % {"names": names(some)}) for sentence, some in lacking.items()]


def _unit(system: SystemReport) -> str:
    if system.unit == "requests":
        sentence = _(
            "Each request to %(system)s counts: %(rows)s requests were merged into %(answers)s distinct answers."
        )
    elif system.answers > system.questions or (system.rows or 0) > system.answers:
        sentence = _(
            "Each question counts once for %(system)s, and its answers by how often they were given: %(rows)s rows "
            "were merged into %(answers)s distinct answers."
        )
    else:
        return ""
    return sentence % {
        "system": named(system.name),
        "rows": count(system.rows or system.answers),
        "answers": count(system.answers),
    }


def _score(report: Report, system: SystemReport) -> str:
    figures = {
        "system": named(system.name),
        "score": stated(system.best),
        "n": count(system.labelled),
        "questions": questions(system.questions),
    }
    if system.fully_labelled:
        sentence = _("%(system)s scores %(score)s. People labelled all that it answered, so it needs no correction.")
    elif system.corrected.value is None:
        sentence = _("%(system)s scores %(score)s, from people's labels alone on %(n)s of its %(questions)s.")
    else:
        sentence = _("%(system)s scores %(score)s, corrected by people's labels on %(n)s of its %(questions)s.")
    provisional = _("With under 50 labels, that is provisional.") if system.provisional else ""
    return joined(sentence % figures, provisional, _worst_rate(report, system), _judge_alone(report, system))


def _judge_alone(report: Report, system: SystemReport) -> str:
    for judge in best_first(report):
        alone = system.uncorrected[judge.name]
        if alone is None or system.unjudged[judge.name] or judge.gives == "score":
            continue
        sentence = _("Uncorrected, %(judge)s says %(score)s.")
        if (silent := system.without_verdict.get(judge.name, 0)) > MANY_LEFT_OUT * system.answers:
            sentence = _("Uncorrected, %(judge)s says %(score)s, from only %(share)s of the answers.")
            return sentence % {
                "judge": named(judge.name),
                "score": decimal(alone),
                "share": percent(1 - silent / system.answers),
            }
        if bias := misestimate(judge, system):
            sentence = _("Uncorrected, %(judge)s says %(score)s: the judge underestimates.")
            if bias > 0:
                sentence = _("Uncorrected, %(judge)s says %(score)s: the judge overestimates.")
        return sentence % {"judge": named(judge.name), "score": decimal(alone)}
    return ""


def _worst_rate(report: Report, system: SystemReport) -> str:
    if system.citations:
        figures = {name: stated(each.best, percent) for name, each in system.citations.items()}
        if "precision" in figures:
            return _("Citation recall is %(recall)s, and precision %(precision)s.") % figures
        return _("Citation recall is %(recall)s.") % figures
    worst = report.criterion.bottom_class
    if len(report.systems) > 1 or not report.criterion.whole or system.labelled < MIN_LABELS:
        return ""
    figures = {"share": stated(system.rates[worst].best, percent), "worst": translated(worst)}
    return _("Of its answers, %(share)s are “%(worst)s”.") % figures


def _why_not_corrected(system: SystemReport) -> str:
    if system.retired and system.human.value is None:
        return _("No score for %(names)s: retired without a sample.")
    if system.retired and system.corrected.reason == Reason.JUDGE_INCOMPLETE:
        return _("No corrected score for %(names)s: retired, and no judge has attempted every answer.")
    if system.human.reason == Reason.NO_LABELS:
        return _("No score yet for %(names)s: it takes labels, and no correction is borrowed from another system.")
    if system.human.reason == Reason.NO_RANDOM_SAMPLE:
        return _("No score yet for %(names)s: it takes labels on a random sample of its answers.")
    if system.human.reason == Reason.PARTLY_SAMPLED:
        return _("No score yet for %(names)s: the labels are a sample of only some of its answers.")
    if system.human.value is None:
        return _("No score yet for %(names)s: nothing that was labelled has a score.")
    if system.corrected.reason == Reason.JUDGE_INCOMPLETE:
        return _("No corrected score yet for %(names)s: a judge must first attempt every answer.")
    if system.corrected.reason == Reason.JUDGE_UNEVEN:
        return _(
            "No corrected score for %(names)s: failures, a new model or review set the judge's verdicts on the "
            "labelled answers apart from the others. Judge them all again."
        )
    if system.corrected.reason == Reason.NO_JUDGE:
        return _("No corrected score yet for %(names)s: it takes a judge's verdicts.")
    if system.human.n >= MIN_LABELS:
        return _("No corrected score yet for %(names)s: it takes 30 labelled questions that no judge was tuned on.")
    return _("No corrected score yet for %(names)s: it takes 30 labelled questions.")


def comparison_cautions(report: Report, addresses: Addresses) -> list[Text]:
    """Why the scores cannot simply be set side by side. Of two releases, only if one follows the other."""
    scored = {each.name for each in report.systems if each.best.value is not None}
    apart = any(_on_other_questions(report, each) for each in report.system_differences if {each.a, each.b} <= scored)
    released, steps = {each.system for each in report.releases}, [{each.system, each.previous} for each in report.trend]
    pairs = [each for each in report.system_differences if {each.a, each.b} in steps or {each.a, each.b} - released]
    return _unfair(report, pairs, addresses) + [Text(_not_like_for_like(), "warning")] * apart


def _not_like_for_like() -> str:
    return _("The systems answered different questions, so their scores are not like for like.")


def _unfair(report: Report, pairs: Iterable[SystemDifference], addresses: Addresses) -> list[Text]:
    return [
        Text(
            _different_raters(each),
            "warning",
            addresses.link(
                "compare", _("Open a comparison queue"), a=each.a, b=each.b, criterion=report.criterion.name
            ),
        )
        for each in pairs
        if each.different_raters and not each.real
    ][-ONE_BY_ONE:]


def _differences(report: Report, addresses: Addresses) -> list[Text]:
    if len(report.systems) < 2:
        return []
    tested = [ahead_first(each) for each in report.system_differences if each.best.value is not None]
    unfair = _unfair(report, report.system_differences, addresses)
    if not tested:
        return unfair or [
            Text(_("No two systems have labels on the same sampled questions yet, so none can be compared."))
        ]
    if len(tested) <= 3:
        sentences = [_difference(report, each) for each in sorted(tested, key=lambda each: -(each.best.value or 0))]
    else:
        sentences = _many_differences(report, tested)
    if doubtful := sorted({each.a for each in tested if each.rests_on_skips}):
        sentence = _("At their worst, the skipped answers could undo the lead of %(names)s over another system.")
        sentences.append(sentence % {"names": names(doubtful)})
    for judge in best_first(report):
        wrong = [each for each in report.reversals if each.judge == judge.name and each.real]
        if wrong and len(report.systems) <= ONE_BY_ONE:
            sentence = _("Uncorrected, %(judge)s puts %(prefers)s above %(over)s, which is the wrong way round.")
            sentences.append(sentence % {key: named(getattr(wrong[0], key)) for key in ("judge", "prefers", "over")})
    if len(report.systems) > ONE_BY_ONE and (judges := sorted({each.judge for each in report.reversals if each.real})):
        sentence = _("Uncorrected, these judges put some systems in the wrong order: %(judges)s.")
        sentences.append(sentence % {"judges": names(judges)})
    if len(tested) > 3 and any(_on_other_questions(report, each) for each in tested):
        sentences.append(_not_like_for_like())
    texts = [Text(sentence) for sentence in sentences] + unfair
    if report.target == Target.THIS_SET and any(each.real for each in tested):
        texts.append(
            Text(
                _(
                    "That holds for this set of questions, and allows for people's noise. "
                    "On others, a small lead may not last."
                ),
                "hint",
            )
        )
    return texts


def _difference(report: Report, difference: SystemDifference) -> str:
    if difference.real:
        sentence = _("%(a)s is better than %(b)s, by %(gap)s.")
    elif difference.rests_on_unanswered:
        sentence = _(
            "%(a)s leads %(b)s by %(gap)s where both answered, but is not shown to be better: with its unanswered "
            "questions counted as missing, the difference is %(counted)s."
        )
    elif difference.rests_on_skips:
        sentence = _("%(a)s leads %(b)s by %(gap)s where people gave a grade, but is not shown to be better.")
    elif difference.best.width == 0 and not difference.best.value:
        sentence = _("%(a)s and %(b)s score the same.")
    elif difference.best.excludes(0):
        sentence = _("%(a)s leads %(b)s by %(gap)s, but among several comparisons that could be chance.")
    else:
        sentence = _("These labels cannot tell %(a)s from %(b)s: the difference is %(gap)s.")
    figures = {"a": named(difference.a), "b": named(difference.b), "gap": stated(difference.best)}
    figures |= {
        "counted": stated(difference.with_unanswered or difference.best),
        "questions": questions(difference.questions),
    }
    paired = (
        _("It is not the scores subtracted: it counts only labels by a person who labelled both answers.")
        if difference.different_raters
        else ""
    )
    subsets = _(
        "They answered different questions, so their scores are not like for like. The difference is for the "
        "%(questions)s in common."
    )
    if not difference.paired:
        paired = _("It is unpaired, as their samples share few questions.")
        subsets = _("They answered different questions, which must be alike for this to be fair.")
    elif not (paired or _on_other_questions(report, difference)):
        scores = {each.name: each.best for each in report.systems}
        paired = not_subtracted(difference.best, scores[difference.a], scores[difference.b])
    return joined(sentence, subsets if _on_other_questions(report, difference) else "", paired) % figures


def _on_other_questions(report: Report, difference: SystemDifference) -> bool:
    return any(
        each.questions > difference.questions for each in report.systems if each.name in (difference.a, difference.b)
    )


def _different_raters(difference: SystemDifference) -> str:
    sentence = _(
        "Undecided between %(a)s and %(b)s: different people labelled them, and one may be more lenient. To settle it, "
        "have one person label both answers to each question."
    )
    return sentence % {"a": named(difference.a), "b": named(difference.b)}


def _many_differences(report: Report, tested: list[SystemDifference]) -> list[str]:
    leader = best_systems_first(report)[0].name
    own = [each for each in tested if leader in (each.a, each.b)]
    level = [each.b if each.a == leader else each.a for each in own if not (each.real and each.a == leader)]
    figures = {"real": count(sum(each.real for each in tested)), "n": count(len(tested)), "leader": named(leader)}
    sentences = [_("Differences that are real: %(real)s of %(n)s.") % figures]
    if level and len(level) == len(own):
        sentences.append(_("%(leader)s has the highest score, but is not shown to be better than any other.") % figures)
    elif level:
        sentence = _("%(leader)s has the highest score, but is not shown to be better than %(others)s.")
        sentences.append(sentence % (figures | {"others": names(level)}))
    elif own:
        sentences.append(_("%(leader)s is better than every system that it could be compared with.") % figures)
    return [joined(*sentences)]
