"""Each release's score in date order, and which changes are real."""

from collections.abc import Sequence
from dataclasses import replace

from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.forecasts import Forecast, Forecaster
from kappadesk.report.releases import period_of, timeline
from kappadesk.report.scores import Scorer
from kappadesk.report.systems import differences_of
from kappadesk.report.trend_values import Change, Release
from kappadesk.report.values import NOT_APPLICABLE, SystemReport


def release_reports(forecaster: Forecaster) -> tuple[Release, ...]:
    return tuple(_release(forecaster, release) for release in timeline(forecaster.evidence))


def with_forecasts(forecaster: Forecaster, systems: Sequence[SystemReport]) -> tuple[SystemReport, ...]:
    found = (_forecast(forecaster, system) for system in forecaster.evidence.systems)
    return tuple(
        replace(system, forecast=forecast.estimate, forecast_by=forecast.judge)
        for system, forecast in zip(systems, found, strict=True)
    )


def periods_left_out(evidence: Evidence) -> int:
    systems = evidence.data.sample.systems
    return sum(len(each.system.requests) - len(each.periods) for each in systems if each.periods)


def changes(scorer: Scorer, releases: Sequence[Release]) -> tuple[tuple[Change, ...], Change | None]:
    """Each release against the one before, and the latest with a score against the first. Holm's runs over them all."""
    order = timeline(scorer.evidence)
    scored = [each for each, release in zip(order, releases, strict=True) if release.score.value is not None]
    pairs = [(each, _previous(each, order[:place], scored)) for place, each in enumerate(order) if place]
    slide = [(scored[-1], scored[0])] if len(scored) > 2 and (scored[-1], scored[0]) not in pairs else []
    found = [
        Change(
            system=new.name,
            period=period_of(new),
            previous=old.name,
            previous_period=period_of(old),
            paired=each.paired,
            difference=each.best,
            p_value=each.p_value,
            p_holm=each.p_holm,
            real=each.real,
            different_raters=each.different_raters,
        )
        for (new, old), each in zip(pairs + slide, differences_of(scorer, pairs + slide), strict=True)
    ]
    return tuple(found[: len(pairs)]), found[-1] if slide else None


def _previous(release: Responses, earlier: list[Responses], scored: list[Responses]) -> Responses:
    """The latest that has a score. Where several systems have traffic at once, a period follows its own system's."""
    known = [each for each in earlier if each in scored] or earlier
    return ([each for each in known if each.name == release.name] or known)[-1]


def _forecast(forecaster: Forecaster, release: Responses) -> Forecast:
    """Never beside a score that has labels enough of its own."""
    return forecaster.forecast(release) if forecaster.has_few_labels(release) else Forecast(NOT_APPLICABLE)


def _release(forecaster: Forecaster, release: Responses) -> Release:
    scored = forecaster.scorer.score(release)
    forecast = _forecast(forecaster, release)
    return Release(
        system=release.name,
        period=period_of(release),
        date=str(release.data.date),
        questions=len(release.questions),
        labelled=int(release.labelled.sum()),
        score=scored.best.estimate,
        corrected=bool(scored.judges),
        forecast=forecast.estimate,
        forecast_by=forecast.judge,
        past_forecast=forecaster.past_forecast(release, scored.best.estimate),
    )
