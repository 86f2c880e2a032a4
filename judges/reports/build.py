"""The report and the gate of a stored project. Everything is chosen by name."""

from collections.abc import Sequence

from django.conf import settings
from django.urls import reverse

from annotate.db.removals import watch_removals
from annotate.labels.criteria import find_criterion
from annotate.models import Project
from judges.reports.loading import find_judges, judges_of, load_current, load_evidence
from judges.versions.editing import judge_named
from kappadesk.report.addresses import Addresses
from kappadesk.report.build import find_target, make_report
from kappadesk.report.decisions import GateResult
from kappadesk.report.gate import Checks, decide
from kappadesk.report.values import Report


def build_report(
    project: Project,
    criterion: str = "",
    judges: Sequence[str] | None = None,
    *,
    slices: Sequence[str] | None = None,
    target: str = "",
) -> Report:
    """The defaults are the first criterion, all its judges, and a few `meta` fields."""
    require_no_removal = watch_removals(project)
    aim, chosen = find_target(target), find_criterion(project, criterion)
    speakers = judges_of(chosen) if judges is None else find_judges(chosen, judges)
    evidence = load_evidence(chosen)
    report = make_report(evidence, load_current(evidence, speakers), slices, aim)
    report.links.judges.update({judge.name: judge.pk for judge in speakers})
    require_no_removal()
    return report


def run_gate(project: Project, checks: Checks, criterion: str = "", target: str = "", site: str = "") -> GateResult:
    """The criterion defaults to the judge's own, or else to the project's first. `site` starts its links."""
    require_no_removal = watch_removals(project)
    aim, named = find_target(target), None if checks.judge is None else judge_named(project, checks.judge)
    chosen = named.criterion if named and not criterion else find_criterion(project, criterion)
    evidence = load_evidence(chosen)
    tested = None if checks.judge is None else load_current(evidence, find_judges(chosen, [checks.judge]))[0]
    correcting = load_current(evidence, judges_of(chosen)) if checks.system else []
    result = decide(evidence, checks, tested, correcting, aim, addresses_of(project, settings.PUBLIC_URL or site))
    require_no_removal()
    return result


def addresses_of(project: Project, site: str = "") -> Addresses:
    return Addresses(lambda route, *ids: site + reverse(route, args=[project.slug, *ids]))
