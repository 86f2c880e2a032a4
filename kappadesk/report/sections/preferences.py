"""Answers side by side."""

from collections.abc import Iterator

from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Block, Cell, Group, Headline, Section, Table, Text, named
from kappadesk.report.charts import Axis
from kappadesk.report.preference_values import PairJudgeReport, Preferences, WinRate
from kappadesk.report.wording import count, estimate_cell, heading, joined, listed, number_cell, percent, points, stated
from kappadesk.stats.estimate import Estimate
from kappadesk.stats.win_rates import BOUNDS, EVEN
from kappadesk.text.language import gettext as _
from kappadesk.text.language import ngettext

ONE_BY_ONE = 3


def preferences_section(found: Preferences, addresses: Addresses) -> Section | None:
    if not found:
        return None
    blocks = at_a_glance(found)
    if found.systems:
        blocks.append(Group(_("What each win rate rests on"), [_grounds(found)], "folded"))
    if found.judges:
        blocks.append(_judges(found))
    if found.humans.pairs:
        blocks.append(_people(found))
    if found.humans.disputed:
        blocks.append(_disputes(found, addresses))
    return Section("preferences", _("Side by side"), [Group("", blocks)])


def _disputes(found: Preferences, addresses: Addresses) -> Text:
    text = _("Pairs on which people differ, and that nobody has settled: %(n)s.") % {"n": count(found.humans.disputed)}
    return Text(text, link=addresses.link("review-pairs", _("Review them")))


def findings(found: Preferences) -> list[Text]:
    return [*win_rate_sentences(found), *judge_sentences(found), *cautions(found)]


def at_a_glance(found: Preferences) -> list[Block]:
    chart = [win_rate_chart(found)] if found.systems else []
    return [*win_rate_sentences(found), *chart, *judge_sentences(found), *cautions(found)]


def headlines(found: Preferences, addresses: Addresses) -> list[Headline]:
    """The first screen of a project that has preferences, and no grades."""
    shown = []
    if found.systems:
        first, *others = win_rate_sentences(found)
        title = _("Which system do people prefer?")
        shown.append(Headline("scores", title, first, [win_rate_chart(found)], [*others, *cautions(found)]))
    if found.judges:
        first, *others = judge_sentences(found)
        shown.append(
            Headline(
                "judges",
                ngettext("Can the judge be trusted?", "Which judge to trust?", len(found.judges)),
                first,
                [],
                others,
            )
        )
    step = _disputes(found, addresses) if found.humans.disputed else Text(_("Nothing is waiting: share this report."))
    if any(not rate.real and rate.labelled + rate.identical < rate.questions for rate in found.systems):
        text = _("Have people choose on more pairs, to narrow the interval.")
        step = Text(text, link=addresses.link("side-by-side", _("Side by side")))
    return [*shown, Headline("next", _("What to do next"), step)]


def win_rate_sentences(found: Preferences) -> list[Text]:
    if len(found.systems) <= ONE_BY_ONE:
        return [Text(win_rate_sentence(rate)) for rate in found.systems]
    sentence = _("Of %(all)s pairs of systems seen side by side, people clearly prefer one in %(n)s.")
    return [Text(sentence % {"all": count(len(found.systems)), "n": count(sum(each.real for each in found.systems))})]


def win_rate_sentence(rate: WinRate) -> str:
    best, a, b = rate.best, rate.a, rate.b
    if best.value is None:
        sentence = _("%(a)s has no win rate against %(b)s yet: %(rate)s.")
    elif rate.real:
        sentence = _("People prefer %(a)s to %(b)s: its win rate is %(rate)s.")
        if best.value < EVEN:
            best, a, b = best.mapped(-1, 1), b, a
    else:
        sentence = _("Neither is shown to be preferred: the win rate of %(a)s against %(b)s is %(rate)s.")
    return sentence % {"a": named(a), "b": named(b), "rate": stated(best, percent)}


def win_rate_chart(found: Preferences) -> Table:
    axis = Axis.around([rate.best for rate in found.systems], BOUNDS, strong=[EVEN], percent=True)
    rows = [
        [
            Cell(_title(rate), _("provisional") * rate.provisional),
            Cell(plot=axis.strip([("solid" if rate.corrected_by else "hollow", rate.best)])),
            estimate_cell(rate.best, percent),
        ]
        for rate in found.systems
    ]
    note = _("How often people prefer the first one's answer. A tie counts half, and so do identical answers.")
    return Table("", [Cell(_("Systems")), Cell(plot=axis), Cell(_("Win rate"), numeric=True)], rows, note=note)


def judge_sentences(found: Preferences) -> list[Text]:
    return [Text(_judge_sentence(judge)) for judge in found.judges[:ONE_BY_ONE]]


def _judge_sentence(judge: PairJudgeReport) -> str:
    figures = {"judge": named(judge.name), "share": stated(judge.agreement, percent), "kappa": stated(judge.kappa)}
    said = [_("%(judge)s chooses as people do in %(share)s of pairs, with kappa %(kappa)s.") % figures]
    if judge.agreement.value is None:
        said = [_("%(judge)s cannot be measured until people have chosen on pairs that it judged.") % figures]
    elif judge.unmeasured:
        text = _("That leaves out %(n)s of %(all)s pairs, on which it failed or has no verdict.")
        said.append(text % {"n": count(judge.unmeasured), "all": count(judge.unmeasured + judge.agreement.n)})
    if judge.prefers_first.excludes(EVEN) and judge.prefers_first.value is not None:
        is_first = judge.prefers_first.value > EVEN
        said.append(_("It favours the answer shown first.") if is_first else _("It favours the answer shown second."))
    bias, its = judge.length_bias.value or 0, judge.prefers_longer.value or 0
    # A judge that guesses, or always ties, differs from people too, without any liking of its own.
    if judge.length_bias.excludes(0) and judge.prefers_longer.excludes(EVEN) and (bias > 0) == (its > EVEN):
        longer, shorter = (
            _("It likes longer answers more than people do."),
            _("It likes shorter answers more than people do."),
        )
        said.append(longer if bias > 0 else shorter)
    return joined(*said)


def cautions(found: Preferences) -> list[Text]:
    return [Text(text, "warning") for text in _cautions(found)]


def _cautions(found: Preferences) -> Iterator[str]:
    if found.pairs and not found.random_sample:
        yield _(
            "These preferences are not a random sample, so agreement describes them only, and there is no win rate. "
            "Open a side-by-side queue, or import them as a random sample if they are one."
        )
    elif found.outside_sample:
        text = _("Pairs with preferences that lie outside the random sample, and count in no figure: %(n)s.")
        yield text % {"n": count(found.outside_sample)}
    for rate in found.systems:
        if rate.skips_as_losses and rate.skips_as_wins:
            text = _("%(systems)s leaves out skipped pairs (%(n)s). As losses they give %(low)s, and as wins %(high)s.")
            ends = {"low": stated(rate.skips_as_losses, percent), "high": stated(rate.skips_as_wins, percent)}
            yield text % {"systems": _title(rate), "n": count(rate.skipped), **ends}
        if (rate.only_a or rate.only_b) and len(found.systems) <= ONE_BY_ONE:
            text = _("%(systems)s leaves out the questions that only one of them answered: %(n)s.")
            yield text % {"systems": _title(rate), "n": count(rate.only_a + rate.only_b)}
    if found.excluded:
        yield _("Preferences that are excluded: %(n)s.") % {"n": count(found.excluded)}


def _title(rate: WinRate) -> str:
    return _("%(a)s against %(b)s") % {"a": rate.a, "b": rate.b}


def _grounds(found: Preferences) -> Table:
    judges = [judge.name for judge in found.judges]
    head = [_("People only"), _("Corrected"), _("Questions"), _("Identical"), _("Labelled"), _("Only one answered")]
    head += [_("%(judge)s, uncorrected") % {"judge": name} for name in judges]

    def believed(rate: WinRate, judge: str) -> Cell:
        left = _("%(n)s pairs to go") % {"n": count(n)} if (n := rate.unjudged.get(judge)) else ""
        return number_cell(rate.uncorrected.get(judge), percent, left)

    rows = [
        [
            Cell(_title(rate)),
            estimate_cell(rate.human, percent),
            estimate_cell(rate.corrected, percent, listed(rate.corrected_by)),
            *map(number_cell, (rate.questions, rate.identical, rate.labelled, rate.only_a + rate.only_b)),
            *(believed(rate, name) for name in judges),
        ]
        for rate in found.systems
    ]
    return Table("", heading(_("Systems"), *head), rows)


def _judges(found: Preferences) -> Table:
    def cell(estimate: Estimate) -> Cell:
        return estimate_cell(estimate, percent)

    head = [_("Agreement"), _("Kappa"), _("Same after the swap"), _("Picks the first shown"), _("Picks the longer")]
    rows = [
        [
            Cell(each.name),
            cell(each.agreement),
            estimate_cell(each.kappa),
            *map(cell, (each.swap_consistency, each.prefers_first, each.prefers_longer)),
            estimate_cell(each.length_bias, points),
            *map(number_cell, (each.agreement.n, each.failed)),
        ]
        for each in found.judges
    ]
    note = _(
        "Where its two orders differ, a judge's verdict is a tie. Failed verdicts are left out here. "
        "“Beyond people” is how many points more often it picks the longer answer than people do."
    )
    titles = heading(_("Judge"), *head, _("Beyond people"), _("Compared"), _("Failed"))
    return Table(_("Pairwise judges"), titles, rows, note=note)


def _people(found: Preferences) -> Table:
    rows = [
        [
            Cell(listed((each.a, each.b))),
            estimate_cell(each.kappa),
            estimate_cell(each.agreement, percent),
            number_cell(each.kappa.n),
        ]
        for each in found.humans.pairs
    ]
    return Table(_("Between people"), heading(_("People"), _("Cohen's kappa"), _("Agreement"), _("Compared")), rows)
