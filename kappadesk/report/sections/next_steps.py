"""What to do next, the most pressing first."""

from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Link, Text, named
from kappadesk.report.dataset import RECORDED
from kappadesk.report.sections.systems import MANY_LEFT_OUT
from kappadesk.report.sections.trust import best_first, is_unfit, leading_judge
from kappadesk.report.values import Report, SystemReport
from kappadesk.report.wording import count, joined, plain, questions, things
from kappadesk.stats.correction import MIN_LABELS
from kappadesk.text.language import gettext as _
from kappadesk.text.language import ngettext


def next_steps(report: Report, addresses: Addresses) -> list[Text]:
    if not report.method.answers:
        return [Text(_("The project has no answers yet. Import some."), link=addresses.link("data", _("Import")))]
    return [*_after_a_fall(report, addresses), *_labelling_steps(report, addresses), *_other_steps(report, addresses)]


def sample_wanted(report: Report) -> dict[str, int]:
    """The further questions to label, by system: for a corrected score, and after that for the target margin."""
    return _short_of_minimum(report) or _short_of_margin(report)


def _waiting(report: Report) -> list[SystemReport]:
    return [system for system in report.systems if system.held_up_by is not None and not system.retired]


def _short_of_minimum(report: Report) -> dict[str, int]:
    short = {s.name: min(MIN_LABELS, s.questions - s.skipped) - s.labelled for s in _waiting(report)}
    return {name: n for name, n in short.items() if n > 0}


def _short_of_margin(report: Report) -> dict[str, int]:
    if _is_out_of_reach(report):
        return {}
    short = {s.name: min(s.plan.more or 0, s.questions - s.labelled - s.skipped) for s in _waiting(report) if s.plan}
    return {name: n for name, n in short.items() if n > 0}


def _is_out_of_reach(report: Report) -> bool:
    return any(each.plan and each.plan.more is None for each in report.systems if not each.retired)


def _link_to(report: Report, addresses: Addresses, more: dict[str, int]) -> Link | None:
    sizes = {each.name: each.labelled + more[each.name] for each in report.systems if each.name in more}
    return addresses.labels_first(report.criterion.name, sizes)


def _after_a_fall(report: Report, addresses: Addresses) -> list[Text]:
    latest = next((each for each in reversed(report.trend) if each.difference.value is not None), None)
    if not (latest and latest.real and latest.paired and not latest.period and (latest.difference.value or 0) < 0):
        return []
    sentence = _("Read the questions on which %(system)s did worse than %(previous)s.")
    link = addresses.comparison(report.criterion.name, latest.system, latest.previous)
    return [Text(sentence % {"system": named(latest.system), "previous": named(latest.previous)}, link=link)]


def _labelling_steps(report: Report, addresses: Addresses) -> list[Text]:
    label, steps = addresses.link("label", _("Label")), []
    waiting = _waiting(report)
    if waiting and (report.method.labels_outside_sample or (report.method.labels_used and not report.random_sample)):
        system = min(waiting, key=lambda system: system.labelled)
        sentence = _("Some labels do not count yet: the random sample stops at question “%(question)s” of %(system)s.")
        url = addresses.answer_holding_up(system.name)
        figures = {"question": system.held_up_by, "system": named(system.name)}
        steps.append(Text(sentence % figures, link=Link(_("Open that answer"), url) if url else None))
    if waiting and not report.random_sample and report.method.labels_used:
        steps.append(Text(_("If imported labels were drawn at random, import them again as a random sample.")))
    if any(system.added_later and not system.retired for system in report.systems):
        return [*steps, Text(_("Label the added questions in the queue, until the scores take them in."), link=label)]
    for system in [each for each in waiting if each.unsampled and each.unsampled.share > MANY_LEFT_OUT][:1]:
        sentence = _("Label the part of %(system)s that has no sample, starting with question “%(question)s”.")
        url = addresses.answer_holding_up(system.name)
        link = Link(_("Open that answer"), url) if url else None
        steps.append(Text(sentence % {"question": system.held_up_by, "system": named(system.name)}, link=link))
    if short := _short_of_minimum(report):
        sentence = _("Label the next %(questions)s in the queue.") % {"questions": questions(max(short.values()))}
        return [*steps, Text(sentence, link=_link_to(report, addresses, short))]
    margin = {"margin": plain(report.method.target_margin)}
    if _is_out_of_reach(report):
        steps.append(Text(_("Labelling every question would still not give ±%(margin)s. Add questions.") % margin))
    elif short := _short_of_margin(report):
        more = max(short.values())
        sentence = ngettext(
            "Label about %(n)s more question for a score within ±%(margin)s.",
            "Label about %(n)s more questions for a score within ±%(margin)s.",
            more,
        )
        steps.append(Text(sentence % (margin | {"n": count(more)}), link=_link_to(report, addresses, short)))
    return steps


def _other_steps(report: Report, addresses: Addresses) -> list[Text]:
    judges, unit, steps = addresses.link("judges", _("Judges")), report.criterion.unit, []
    if not report.judges:
        steps.append(Text(_("Run a judge, so that fewer labels go further."), link=judges))
    leader = leading_judge(report)
    if leader and (leader.flagged or is_unfit(report, leader)):
        steps.append(Text(_("Tune %(judge)s, or try another judge.") % {"judge": named(leader.name)}, link=judges))
    if leader and (more := leader.trust.more_labels) and "people" not in leader.constant:
        sentence = _("To tell how well %(judge)s agrees would take labels on about another %(things)s.")
        whole = report.criterion.whole
        too_many = whole and more > report.method.answers - report.method.answers_used
        beyond = _("That is more than the project has.") if too_many else ""
        link = addresses.labels_first(report.criterion.name, answers=more) if whole and not beyond else None
        sentence %= {"things": things(unit, more), "judge": named(leader.name)}
        steps.append(Text(joined(sentence, beyond), link=link))
    for judge in best_first(report):
        if judge.remaining:
            link = addresses.link("data", _("Import")) if judge.evaluator == RECORDED else judges
            sentence = _("Run %(judge)s on the %(things)s that it has not attempted.")
            if judge.evaluator == RECORDED:
                sentence = _("Import verdicts of %(judge)s for the %(things)s that it has not attempted.")
            steps.append(
                Text(sentence % {"judge": named(judge.name), "things": things("answer", judge.remaining)}, link=link)
            )
        if judge.failed and judge.evaluator != RECORDED:
            sentence = _("Run %(judge)s again on the %(things)s where it failed.")
            steps.append(
                Text(sentence % {"judge": named(judge.name), "things": things("answer", judge.failed)}, link=judges)
            )
    if report.method.ties:
        sentence = _("Settle the %(things)s on which people are tied.")
        steps.append(
            Text(sentence % {"things": things(unit, report.method.ties)}, link=addresses.link("review", _("Review")))
        )
    return steps
