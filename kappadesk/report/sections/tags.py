"""Failure tags: how often each kind of failure occurs, in each system and over time."""

from collections.abc import Sequence

from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Block, Cell, Example, Examples, Group, Section, Table, Text, named
from kappadesk.report.sections.drift import release_name
from kappadesk.report.sections.mistakes import cut
from kappadesk.report.tag_values import TagDetail, TagRate
from kappadesk.report.values import Report, SystemReport
from kappadesk.report.wording import count, estimate_cell, heading, listed, names, percent, stated
from kappadesk.text.language import gettext as _
from kappadesk.text.reasoning import final_answer

PERIODS_SHOWN = 8  # the latest
FEW_UNTAGGED, SMALL_SHARE = 5, 0.25  # of the failing answers: some always fit no tag


def tags_section(report: Report, addresses: Addresses) -> Section | None:
    if not report.tags:
        return None
    note = _(
        "The share of a system's answers that have the failure, with its interval. An answer can have several. "
        "Only sampled answers that were checked for the tag count, and where people tie, an answer counts half."
    )
    table = _table(report, _by_system(report, report.tags), note)
    blocks: list[Block] = [Group("", [_lead(report), table, *_cautions(report, addresses)])]
    if report.tag_trend:
        note = _("In date order. The latest releases are shown, and the JSON has them all.")
        blocks.append(Group(_("Over time"), [_table(report, report.tag_trend, note, PERIODS_SHOWN)], "folded"))
    blocks += [Group(each.name, _about(report, each, addresses), "folded") for each in report.tag_details]
    return Section("tags", _("Kinds of failure"), blocks)


def in_date_order(report: Report) -> list[SystemReport]:
    """The systems in the order of the releases, and then the others."""
    released = list(dict.fromkeys(each.system for each in report.releases))
    return sorted(report.systems, key=lambda at: released.index(at.name) if at.name in released else len(released))


def _by_system(report: Report, rates: Sequence[TagRate]) -> list[TagRate]:
    return [each for system in in_date_order(report) for each in rates if each.system == system.name]


def _lead(report: Report) -> Text:
    """Of the latest system that has rates; without dates, of the one with the most frequent failure."""
    systems = {each.name: each for each in report.systems}
    known = [each for each in report.tags if each.rate.value is not None]
    if not known:
        return Text(_("No tag has a rate yet: that takes a random sample of answers that were checked for it."))
    top = max(known, key=lambda at: (not systems[at.system].retired, systems[at.system].date or "", at.rate.value))
    figures = {"system": named(top.system), "tag": named(top.name), "rate": stated(top.rate, percent)}
    if not top.rate.value:
        return Text(_("No tag was found in the sample of %(system)s.") % figures)
    return Text(_("The failure found most often in %(system)s is %(tag)s, in %(rate)s of its answers.") % figures)


def _table(report: Report, rates: Sequence[TagRate], note: str, most: int = 0) -> Table:
    columns = list(dict.fromkeys((each.system, each.period) for each in rates))[-most:]
    cells = {(each.name, each.system, each.period): _cell(each) for each in rates}
    rows = [[Cell(tag.name), *(cells[tag.name, *column] for column in columns)] for tag in report.tag_details]
    return Table("", heading(_("Tag"), *(release_name(report, *column) for column in columns)), rows, note=note)


def _cell(rate: TagRate) -> Cell:
    badge = _("corrected, provisional") if rate.provisional else _("corrected")
    return estimate_cell(rate.rate, percent, badge if rate.judges else "")


def _cautions(report: Report, addresses: Addresses) -> list[Block]:
    found: list[Block] = []
    if partial := dict.fromkeys(each.name for each in (*report.tags, *report.tag_trend) if each.left_out):
        sentence = _(
            "Some sampled answers were labelled before a tag existed, or imported without tags. They are unknown, "
            "and are left out for: %(tags)s."
        )
        found.append(Text(sentence % {"tags": names(partial)}, "hint", addresses.link("recheck", _("Look again"))))
    gaps = [each for each in report.tag_coverage if each.untagged >= max(FEW_UNTAGGED, SMALL_SHARE * each.failing)]
    if gaps:
        sentence = _(
            "Many answers with a bad grade got no tag from those who graded them: %(counts)s. They count as having "
            "none of these failures, so if they were simply not tagged, the rates are too low."
        )
        counts = (
            _("%(untagged)s of %(failing)s in %(system)s")
            % {
                "untagged": count(each.untagged),
                "failing": count(each.failing),
                "system": named(release_name(report, each.system, each.period)),
            }
            for each in gaps
        )
        found.append(Text(sentence % {"counts": listed(counts)}, "warning"))
    if aside := sorted({name for each in report.tag_details for name in each.set_aside}):
        sentence = _(
            "These people gave bad grades but never a tag, so labels of theirs are taken as not checked for tags, "
            "and are left out: %(names)s."
        )
        found.append(Text(sentence % {"names": names(aside)}, "warning"))
    if silent := sorted({name for each in report.tag_details for name in each.never_tagged}):
        sentence = _("These people have never given a tag, so the rates may be too low: %(names)s.")
        found.append(Text(sentence % {"names": names(silent)}, "warning"))
    return found


def _about(report: Report, tag: TagDetail, addresses: Addresses) -> list[Block]:
    rates = _by_system(report, [each for each in report.tags if each.name == tag.name])
    blocks: list[Block] = [Text(tag.description)] if tag.description else []
    head = heading(_("System"), _("Questions counted"), _("Left out"), _("People alone"), _("Corrected"))
    rows = [
        [
            Cell(each.system),
            *(Cell(count(n), number=n, numeric=True) for n in (each.human.n, each.left_out)),
            *(estimate_cell(estimate, percent) for estimate in (each.human, each.corrected)),
        ]
        for each in rates
    ]
    kept = None if tag.criterion else -1
    blocks.append(Table("", head[:kept], [row[:kept] for row in rows]))
    if judges := dict.fromkeys(name for each in rates for name in each.judges):
        link = addresses.link("report", _("How far it agrees with people"), criterion=tag.criterion or "")
        blocks.append(Text(_("Corrected with the verdicts of %(judges)s.") % {"judges": names(judges)}, "hint", link))
    if tag.uncounted:
        sentence = _(
            "Answers with this tag: %(n)s. Of those, in no rate: %(uncounted)s. They are outside the checked sample, "
            "or were tagged in review, where people choose what to look at."
        )
        blocks.append(Text(sentence % {"n": count(tag.answers), "uncounted": count(tag.uncounted)}, "hint"))
    if tag.examples:
        quoted = [(cut(each.question), cut(final_answer(each.answer)) or _("(blank)")) for each in tag.examples]
        blocks.append(Examples("", [Example(*texts, [], "") for texts in quoted]))
    return blocks
