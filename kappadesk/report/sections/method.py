"""What was sampled, left out, tied or skipped, and why."""

import math

from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Block, Cell, Facts, Group, Section, Table, Text, named
from kappadesk.report.values import Report
from kappadesk.report.wording import count, decimal, heading, listed, number_cell, plain
from kappadesk.text.language import gettext as _


def method_section(report: Report, addresses: Addresses) -> Section:
    method = report.method
    facts = [
        (_("Questions"), method.questions),
        (_("Distinct answers"), method.answers),
        (_("Labels given"), method.labels_given),
        (_("Labels used"), method.labels_used),
    ]
    blocks: list[Block] = [
        Facts([(name, number_cell(value)) for name, value in facts]),
        Text(
            _(
                "Questions are labelled in one seeded random order, without sight of the system's name, verdicts or "
                "other labels. The finished start of that order is a random sample, and only its blind labels feed "
                "estimates. Imported labels count if they cover a whole system or were declared a random sample."
            )
        ),
        *(Text(text) for text in _left_out(report) + _savings(report)),
        Group(
            _("Samples, versions and seeds"),
            [*_samples(report, addresses), *_versions(report), *_settings(report)],
            "folded",
        ),
    ]
    return Section("method", _("Method"), [Group("", blocks)])


def _left_out(report: Report) -> list[str]:
    method = report.method
    notes = [
        (method.labels_outside_sample, _("Labels that wait until the random sample reaches them: %(n)s.")),
        (
            method.labels_not_blind,
            _("Labels given with a verdict in view or on request, which count only after review: %(n)s."),
        ),
        (method.adjudicated, _("Disagreements settled blind to verdicts, which take the settled value: %(n)s.")),
        (method.ties, _("Unsettled ties, split evenly for agreement and averaged for scores: %(n)s.")),
        (method.skipped, _("Answers in the sample that were skipped, and count as unlabelled: %(n)s.")),
        (
            sum(s.unscored for s in report.systems),
            _("Labelled responses with nothing to score, left out of scores: %(n)s."),
        ),
        (
            max((s.added_later for s in report.systems), default=0),
            _("Added questions that have no sample yet: %(n)s."),
        ),
        (
            method.labels_on_older_rubric,
            _("Labels given under an earlier wording of the criterion, which still count: %(n)s."),
        ),
        (method.guidelines.unknown, _("Labels that may have been made under any version of the guidelines: %(n)s.")),
    ]
    found = [sentence % {"n": count(n)} for n, sentence in notes if n]
    for judge in (each for each in report.judges if each.passed_over):
        sentence = _("%(judge)s is measured without these retired systems, which it has not judged: %(names)s.")
        found.append(sentence % {"judge": named(judge.name), "names": listed(map(named, judge.passed_over))})
    if method.labelled_after_verdicts:
        names = listed(f"{name} ({count(n)})" for name, n in sorted(method.labelled_after_verdicts.items()))
        sentence = _(
            "These people gave labels on the blind screen after browsing verdicts; the labels count: %(names)s."
        )
        found.append(sentence % {"names": names})
    return found


def _savings(report: Report) -> list[str]:
    method, found = report.method, []
    if method.submissions_covered > method.answers_used:
        sentence = _(
            "Identical answers are labelled once: %(answers)s stood for %(covered)s, which saved %(saved)s decisions."
        )
        figures = {"answers": method.answers_used, "covered": method.submissions_covered}
        figures["saved"] = figures["covered"] - figures["answers"]
        found.append(sentence % {name: count(n) for name, n in figures.items()})
    saved = [system.labels_saved for system in report.systems if system.labels_saved is not None]
    if sum(saved):
        sentence = _(
            "For intervals as narrow without the correction, people would have to label about %(n)s more answers."
        )
        # Systems share answers, among those yet to label as among those labelled.
        found.append(sentence % {"n": count(math.ceil(sum(saved) * method.answers_used / method.submissions_covered))})
    elif saved:
        found.append(_("The correction has saved no labels so far: people's labels alone give intervals as narrow."))
    return found


def _samples(report: Report, addresses: Addresses) -> list[Block]:
    head = heading(_("System"), _("Questions"), _("Labelled"), _("Skipped"), _("Worth of a label"), _("Labels saved"))
    head += [Cell(_("Corrected with")), Cell(_("Sample stops at"))]
    rows = [
        [
            Cell(system.name, system.model),
            *map(number_cell, (system.questions, system.labelled, system.skipped)),
            number_cell(system.label_multiplier, lambda times: f"{decimal(times)}×"),
            number_cell(system.labels_saved),
            Cell(listed(system.corrected_by) or "–"),
            Cell(
                _("the end") if system.held_up_by is None else system.held_up_by,
                url=addresses.answer_holding_up(system.name),
            ),
        ]
        for system in report.systems
    ]
    note = _(
        "The worth of a label is the square of how much wider people's interval is than the corrected one. A "
        "correction uses at most three judges: the most tested of those that attempted every answer."
    )
    return [Table(_("Samples"), head, rows, note=note)]


def _versions(report: Report) -> list[Block]:
    head = [
        *heading(_("Judge"), _("Version"), _("Questions tuned on")),
        *map(Cell, (_("Evaluator"), _("Model"), _("Reported by its endpoint"))),
    ]
    rows = [
        [
            Cell(judge.name),
            number_cell(judge.version),
            number_cell(judge.tuned_on),
            Cell(judge.evaluator),
            Cell(judge.model or "–"),
            Cell(listed(f"{each.name} ({count(each.verdicts)})" for each in judge.reported_models) or "–"),
        ]
        for judge in report.judges
    ]
    return [Table(_("Judge versions"), head, rows)] if rows else []


def _settings(report: Report) -> list[Block]:
    method = report.method
    limits = _(
        "“Agrees well” means that all of kappa's interval is at %(good)s or above, “poorly” that all of it is below "
        "%(poor)s, and “moderately” that all of it lies between. These limits are conventions, and a project can "
        "change them."
    ) % {"good": plain(method.good_kappa), "poor": plain(method.poor_kappa)}
    seeds = _(
        "Intervals of agreement resample whole questions or conversations %(bootstrap_draws)s times, with seed "
        "%(bootstrap_seed)s. The order of questions has the seed %(project_seed)s. Method version %(version)s, "
        "rubric version %(rubric_version)s."
    ) % vars(method)
    return [Text(limits, "hint"), Text(seeds, "hint")]
