"""Whether each judge errs as it used to, in sentences and tables."""

from kappadesk.report.blocks import Block, Cell, Group, Table, Text, named
from kappadesk.report.trend_values import RateTest, ReleaseErrors
from kappadesk.report.values import JudgeReport, Report
from kappadesk.report.wording import estimate_cell, heading, joined, names, number_cell, stated, whole_percent
from kappadesk.rubrics.presets import translated
from kappadesk.text.language import gettext as _


def release_name(report: Report, system: str, period: str | None) -> str:
    if period is None:
        return system
    when = {"day": period, "week": _("week of %(date)s") % {"date": period}, "month": period[:7]}[report.period]
    return when if len({each.system for each in report.releases}) == 1 else f"{system}, {when}"


def drift_warnings(report: Report) -> list[Text]:
    return [Text(drift_sentence(report, judge), "warning") for judge in report.judges if judge.flagged]


def drift_sentence(report: Report, judge: JudgeReport) -> str:
    """Of its first flag. Empty if it has none."""
    flags = ((each, test) for each in judge.by_release for test in each.tests if test.flagged)
    if not (first := next(flags, None)):
        return ""
    (release, test), scale = first, report.criterion
    sentence = _(
        "%(judge)s has drifted: on %(release)s it lets through %(now)s of what people call “%(worst)s”, against "
        "%(before)s before."
    )
    if test.rate == "wrongly_rejects":
        sentence = _(
            "%(judge)s has drifted: on %(release)s it rejects %(now)s of what people call “%(best)s”, against "
            "%(before)s before."
        )
    sentence %= {
        "judge": named(judge.name),
        "release": named(release_name(report, release.system, release.period)),
        "now": stated(test.now, whole_percent),
        "before": stated(test.before, whole_percent),
        "worst": translated(scale.bottom_class),
        "best": translated(scale.top_class),
    }
    return joined(sentence, _("Different people labelled it, so the change may be theirs.") * release.different_raters)


def drift_blocks(report: Report) -> list[Block]:
    judges = [judge for judge in report.judges if any(each.tests for each in judge.by_release)]
    if not judges:
        return [*_untested(report)]
    sentences = drift_warnings(report) or [Text(_unchanged(report, judges[0]))]
    if any(judge.flagged for judge in judges):
        advice = _("Corrected scores still hold, as each rests on its release's own labels. Keep labelling each one.")
        sentences.append(Text(advice, "hint"))
    sentences += _untested(report)
    note = _(
        "The rates are on each release's sample. The test sets the answers that are new in it against all earlier "
        "ones, and allows for the number of releases and judges. “Would show” is the lowest rise that it flags four "
        "times in five."
    )
    hint = Text(joined(note, _("Answers without a verdict are left out.")), "hint")
    head = heading(_("Release"), _("Lets through"), _("Would show"), _("Wrongly rejects"), _("Would show"))
    tables: list[Block] = [
        Table(judge.name, head, [_row(report, each) for each in judge.by_release]) for judge in judges
    ]
    return [Group("", [*sentences]), Group(_("Judges' errors by release"), [*tables, hint], "folded")]


def _untested(report: Report) -> list[Text]:
    numeric = [judge.name for judge in report.judges if judge.gives == "score"]
    sentence = _("Not tested for drift, as they give only numbers: %(names)s.")
    return [Text(sentence % {"names": names(numeric)}, "hint")] if numeric else []


def _unchanged(report: Report, judge: JudgeReport) -> str:
    """No flag means little after few labels, so say what it rules out."""
    latest = next(each for each in reversed(judge.by_release) if each.tests)
    test = next((each for each in latest.tests if each.rate == "lets_through"), None)
    figures = {"judge": named(judge.name), "release": named(release_name(report, latest.system, latest.period))}
    if test is None or test.would_show is None:
        sentence = _(
            "No judge is shown to have drifted, but %(release)s has too few labels to show any rise in what %(judge)s "
            "lets through."
        )
        return sentence % figures
    sentence = _(
        "No judge is shown to have drifted. On %(release)s, the labels would have shown a rise in what %(judge)s lets "
        "through from %(before)s to %(shown)s, and could have missed a smaller one."
    )
    rates = {"before": whole_percent(test.before.value or 0), "shown": whole_percent(test.would_show)}
    return sentence % (figures | rates)


def _row(report: Report, release: ReleaseErrors) -> list[Cell]:
    tests: dict[str, RateTest] = {test.rate: test for test in release.tests}
    row = [Cell(release_name(report, release.system, release.period))]
    for name in ("lets_through", "wrongly_rejects"):
        test = tests.get(name)
        row.append(estimate_cell(getattr(release, name), whole_percent, _("changed") if test and test.flagged else ""))
        shown = test.would_show if test else None
        row.append(number_cell(shown, whole_percent, _("too few labels") if test and shown is None else ""))
    return row
