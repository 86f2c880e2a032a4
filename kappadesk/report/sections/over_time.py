"""Over time: the trend of the scores, the forecasts, and each judge's drift."""

from collections.abc import Callable

from kappadesk.report.blocks import Block, Cell, Group, Section, Table, Text, Trend, named
from kappadesk.report.charts import Key
from kappadesk.report.sections.drift import drift_blocks, release_name
from kappadesk.report.trend_chart import Point, Step, TrendPlot
from kappadesk.report.trend_values import Change, Release
from kappadesk.report.values import Report, SystemReport
from kappadesk.report.wording import (
    count,
    decimal,
    estimate_cell,
    heading,
    joined,
    names,
    not_subtracted,
    number_cell,
    p_value,
    reason,
    signed,
    stated,
)
from kappadesk.stats.estimate import Reason
from kappadesk.text.language import gettext as _

FORECASTS_NAMED = 2  # the latest


def over_time_section(report: Report) -> Section | None:
    sentence, chart = trend_sentence(report), trend_chart(report)
    if not sentence:
        return None
    blocks: list[Block] = [
        Group("", [sentence, *([chart] if chart else []), *forecast_sentences(report), *_left_out(report)]),
        *drift_blocks(report),
        Group(_("Scores and changes"), [_scores(report), _changes(report)], "folded"),
    ]
    if record := _record(report):
        blocks.append(Group(_("Earlier forecasts, against the labels that came later"), [record], "folded"))
    return Section("over-time", _("Over time"), blocks)


def trend_sentence(report: Report) -> Text | None:
    """The latest real change, or else that none is shown. None where there is nothing over time."""
    if not report.releases:
        return None
    measured = [each for each in report.trend if each.difference.value is not None]
    latest_first = [*reversed(measured), *filter(None, [report.since_first])]
    if real := next((each for each in latest_first if each.real), None):
        fell, steps = (real.difference.value or 0) < 0, sum(each.real for each in measured)
        sentence = _("The score rose from %(before)s (%(old)s) to %(after)s (%(new)s), a real change of %(gap)s.")
        if fell:
            sentence = _("The score fell from %(before)s (%(old)s) to %(after)s (%(new)s), a real change of %(gap)s.")
        others = _("It is the latest of %(n)s real changes.") % {"n": count(steps)} if steps > 1 else ""
        said = joined(sentence % _figures(report, real), why_not_subtracted(report, real), others)
        return Text(said, "warning" if fell else "")
    if unfair := next((each for each in latest_first if each.different_raters and each.difference.excludes(0)), None):
        sentence = _(
            "The score moved by %(gap)s from %(old)s to %(new)s, but different people labelled the two, and some may "
            "be more lenient."
        )
        return Text(sentence % _figures(report, unfair), "warning")
    if not measured:
        return Text(_("No two releases can be compared yet: each needs labels of its own."))
    sentence = _("No real change is shown so far: the latest, from %(old)s to %(new)s, is %(gap)s.")
    return Text(sentence % _figures(report, measured[-1]))


def why_not_subtracted(report: Report, change: Change) -> str:
    place = _places(report)
    old, new = (report.releases[place(*key)].score for key in _ends(change))
    return not_subtracted(change.difference, new, old, paired=change.paired)


def trend_chart(report: Report) -> Trend | None:
    """None until some release has a score or a forecast."""
    points, place = [_point(report, each) for each in report.releases], _places(report)
    if all(point.estimate.value is None for point in points):
        return None
    steps = []
    for each in report.trend:
        ends, gap = (place(each.previous, each.previous_period), place(each.system, each.period)), each.difference.value
        if all(points[end].estimate.value is not None and points[end].shape != "diamond" for end in ends):
            tone, arrow = ("worst", "▼") if (gap or 0) < 0 else ("best", "▲")
            steps.append(Step(*ends, tone if each.real else "", f"{arrow} {signed(gap or 0)}"))
    shapes = {point.shape for point in points if point.estimate.value is not None}
    keys = [Key(shape, text) for shape, text in _kinds().items() if shape in shapes]
    plot = TrendPlot.of(points, steps, report.criterion.bounds)
    return Trend(_("Each release's score and its interval, in date order"), plot, keys)


def forecast_sentences(report: Report) -> list[Text]:
    """For the latest releases that have few labels, with the record of earlier forecasts."""
    waiting: list[tuple[str, Release | SystemReport]] = [(_name(report, each), each) for each in report.releases]
    waiting += [(each.name, each) for each in _undated(report)]
    shown = [(name, each) for name, each in waiting if each.forecast.reason != Reason.NOT_APPLICABLE]
    found = []
    for name, each in shown[-FORECASTS_NAMED:]:
        sentence = _("No forecast for %(release)s: %(reason)s.")
        if each.forecast_by:
            sentence = _(
                "Forecast for %(release)s, which has few labels or none: %(forecast)s. That is not a measurement: it "
                "holds only if %(judge)s errs as it did on other releases."
            )
        figures = {"forecast": stated(each.forecast), "reason": reason(each.forecast.reason)}
        found.append(Text(sentence % (figures | {"release": named(name), "judge": named(each.forecast_by or "")})))
    if any(each.forecast_by for _name, each in shown[-FORECASTS_NAMED:]):
        past = [each.past_forecast for each in report.releases if each.past_forecast]
        sentence = _("Earlier forecasts that later labels bore out: %(held)s of %(n)s.")
        record = sentence % {"held": count(sum(each.held for each in past)), "n": count(len(past))}
        found.append(Text(record if past else _("No earlier forecast has been checked against labels yet."), "hint"))
    return found


def _name(report: Report, release: Release) -> str:
    return release_name(report, release.system, release.period)


def _places(report: Report) -> Callable[[str, str | None], int]:
    places = {(each.system, each.period): place for place, each in enumerate(report.releases)}
    return lambda system, period: places[system, period]


def _undated(report: Report) -> list[SystemReport]:
    dated = {release.system for release in report.releases}
    return [system for system in report.systems if dated and system.name not in dated]


def _figures(report: Report, change: Change) -> dict[str, str]:
    place = _places(report)
    old, new = (report.releases[place(*key)] for key in _ends(change))
    return {
        "old": named(_name(report, old)),
        "new": named(_name(report, new)),
        "before": decimal(old.score.value) if old.score.value is not None else "–",
        "after": decimal(new.score.value) if new.score.value is not None else "–",
        "gap": stated(change.difference, signed),
    }


def _ends(change: Change) -> tuple[tuple[str, str | None], ...]:
    return (change.previous, change.previous_period), (change.system, change.period)


def _kinds() -> dict[str, str]:
    return {"solid": _("Corrected"), "hollow": _("People only"), "diamond": _("Forecast, from the judge's past")}


def _point(report: Report, release: Release) -> Point:
    """A forecast never takes the place of a corrected score."""
    shape = "solid" if release.corrected else "diamond" if release.forecast_by else "hollow"
    estimate = release.forecast if shape == "diamond" else release.score
    title = f"{_name(report, release)}: {stated(estimate)}, {_kinds()[shape]}"
    if len({each.system for each in report.releases}) == 1:
        return Point(release.date, "", estimate, shape, title)
    return Point(release.system, release.date, estimate, shape, title)


def _left_out(report: Report) -> list[Text]:
    found = []
    if undated := _undated(report):
        found.append(_("Not in the trend, for want of a date: %(names)s.") % {"names": names(s.name for s in undated)})
    if report.releases_left_out:
        found.append(_("Earlier periods that are left out: %(n)s.") % {"n": count(report.releases_left_out)})
    return [Text(sentence, "hint") for sentence in found]


def _scores(report: Report) -> Table:
    forecasts = any(each.forecast_by for each in report.releases)
    head = heading(_("Release"), _("Questions"), _("Labelled"), _("Score"), *[_("Forecast")] * forecasts)
    rows = [
        [
            Cell(_name(report, each), "" if each.period else each.date),
            number_cell(each.questions),
            number_cell(each.labelled),
            estimate_cell(each.score, badge="" if each.corrected or not each.score.width else _("people only")),
            *[estimate_cell(each.forecast) if each.forecast_by else number_cell(None)] * forecasts,
        ]
        for each in report.releases
    ]
    return Table("", head, rows)


def _changes(report: Report) -> Table:
    def finding(change: Change) -> Cell:
        if change.real:
            return Cell(_("real"), tone="worst" if (change.difference.value or 0) < 0 else "best")
        return Cell(_("not shown"), reason(Reason.DIFFERENT_RATERS) * change.different_raters, tone="neutral")

    rows = [
        [
            Cell(
                " → ".join(release_name(report, *end) for end in _ends(each)),
                _("question by question") if each.paired else _("unpaired"),
            ),
            estimate_cell(each.difference, signed),
            number_cell(each.p_holm, p_value),
            finding(each),
        ]
        for each in (*report.trend, *filter(None, [report.since_first]))
    ]
    note = _(
        "“Real” allows for the number of these comparisons, by Holm's method. A change that is taken question by "
        "question need not be the two scores subtracted. An unpaired one also allows for the luck of the questions."
    )
    return Table(
        "", [*heading(_("Releases"), _("Difference"), _("p, after Holm")), Cell(_("Finding"))], rows, note=note
    )


def _record(report: Report) -> Table | None:
    rows = [
        [
            Cell(_name(report, each), past.judge),
            estimate_cell(past.forecast),
            estimate_cell(each.score),
            Cell(_("borne out"), tone="best") if past.held else Cell(_("missed"), tone="worst"),
        ]
        for each in report.releases
        if (past := each.past_forecast)
    ]
    note = _(
        "Each forecast is worked out anew, from the labels of earlier releases alone. It is borne out if it differs "
        "from the score by no more than the two margins allow."
    )
    head = [*heading(_("Release"), _("Forecast"), _("Score")), Cell(_("Finding"))]
    return Table("", head, rows, note=note) if rows else None
