"""Builds the report, once, for every format."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from threadpoolctl import ThreadpoolController

from kappadesk.errors import InputError
from kappadesk.report.comparison import latest_changes
from kappadesk.report.evidence import Evidence
from kappadesk.report.forecasts import Forecaster
from kappadesk.report.humans import human_agreement
from kappadesk.report.judge_differences import judge_differences
from kappadesk.report.method import method
from kappadesk.report.mistake_values import Mistakes
from kappadesk.report.mistakes import find_mistakes
from kappadesk.report.preferences import preference_report
from kappadesk.report.profiles import judge_reports
from kappadesk.report.scores import Scorer
from kappadesk.report.sections.trust import leading_grader
from kappadesk.report.slices import choose_fields, slice_fields, slicings
from kappadesk.report.systems import reversals, system_differences, system_reports
from kappadesk.report.tags import with_tags
from kappadesk.report.trend import changes, periods_left_out, release_reports, with_forecasts
from kappadesk.report.values import SCHEMA_VERSION, Links, Report
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.correction import Target
from kappadesk.text.language import gettext as _


@ThreadpoolController().wrap(limits=1, user_api="blas")  # the matrices are small, and more threads only spin
def make_report(
    evidence: Evidence, verdicts: Sequence[Verdicts], slices: Sequence[str] | None = None, aim: Target = Target.THIS_SET
) -> Report:
    """Judges come in the order of their names. By default it slices by a few `meta` fields."""
    fields = slice_fields(evidence)
    sliced = choose_fields(fields, slices)
    judged = judge_reports(evidence, verdicts)
    scorer = Scorer(evidence, verdicts, aim)
    systems, differences = system_reports(scorer), system_differences(scorer)
    forecaster = Forecaster(scorer)
    releases = release_reports(forecaster)
    trend, since_first = changes(scorer, releases)
    report = Report(
        schema_version=SCHEMA_VERSION,
        project=evidence.settings.name,
        description=evidence.settings.description,
        date=datetime.now(UTC).date().isoformat(),
        criterion=evidence.scale,
        target=aim,
        random_sample=evidence.random_sample,
        humans=human_agreement(evidence),
        judges=judged,
        judge_differences=judge_differences(evidence, verdicts),
        systems=with_forecasts(forecaster, systems),
        system_differences=differences,
        reversals=reversals(systems, differences),
        slice_fields=tuple(fields),
        slices=slicings(scorer, {field: fields[field] for field in sliced}, judged),
        method=method(evidence),
        period=evidence.settings.period,
        releases=releases,
        releases_left_out=periods_left_out(evidence),
        trend=trend,
        since_first=since_first,
        changes=latest_changes(scorer),
        preferences=preference_report(evidence, aim),
        links=Links(
            held_up_by={
                system.name: system.sample.held_up_by for system in evidence.systems if system.sample.held_up_by
            },
        ),
    )
    return with_tags(replace(report, mistakes=_mistakes(report, evidence, verdicts)), evidence)


def _mistakes(report: Report, evidence: Evidence, verdicts: Sequence[Verdicts]) -> Mistakes:
    """Of the leading judge, and of the latest system that has a score; without dates, of the best."""
    leader = leading_grader(report)
    scored = [each for each in report.systems if each.best.value is not None]
    system = max(scored, key=lambda each: (not each.retired, each.date or "", each.best.value), default=None)
    judge = next((each for each in verdicts if leader and each.name == leader.name), None)
    return find_mistakes(evidence, judge, evidence.system(system.name) if system else None)


def find_target(name: str) -> Target:
    try:
        return Target(name.replace("-", "_") or Target.THIS_SET)
    except ValueError:
        message = _("The target must be this-set or questions-like-these, not “%(name)s”.")
        raise InputError(message % {"name": name}) from None
