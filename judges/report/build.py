"""Builds the report, once, for every format."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.models import Project
from annotate.rubric import find_criterion
from judges.models import Judge
from judges.report.agreement import SIGNIFICANT, judge_difference
from judges.report.differences import Comparer
from judges.report.evidence import Evidence, load_evidence
from judges.report.gate import Checks, GateResult, decide
from judges.report.humans import human_agreement
from judges.report.method import method
from judges.report.profiles import judge_reports
from judges.report.slices import choose_fields, load_fields, slicings
from judges.report.systems import reversals, system_differences, system_reports
from judges.report.values import SCHEMA_VERSION, JudgeDifference, Links, Report
from judges.report.verdicts import Verdicts, find_judges, judges_of, load_verdicts
from judges.versions import judge_named
from kappadesk.errors import InputError
from kappadesk.stats.comparisons import holm
from kappadesk.stats.correction import Target


def build_report(
    project: Project,
    criterion: str = "",
    judges: Sequence[str] | None = None,
    *,
    slices: Sequence[str] | None = None,
    target: str = "",
) -> Report:
    """Everything is chosen by name. The defaults are the first criterion, all its judges, and a few `meta` fields."""
    aim = find_target(target)
    chosen = find_criterion(project, criterion)
    speakers = judges_of(chosen) if judges is None else find_judges(chosen, judges)
    evidence = load_evidence(chosen)
    fields = load_fields(evidence)
    sliced = choose_fields(fields, slices)
    verdicts = [load_verdicts(evidence, judge.current) for judge in speakers if judge.current]
    judged = judge_reports(evidence, verdicts)
    comparer = Comparer(evidence, verdicts, aim)
    systems, differences = system_reports(comparer), system_differences(comparer)
    return Report(
        schema_version=SCHEMA_VERSION,
        project=project.name,
        description=project.description,
        date=timezone.now().date().isoformat(),
        criterion=chosen.scale,
        target=aim,
        random_sample=evidence.random_sample,
        humans=human_agreement(evidence),
        judges=judged,
        judge_differences=_judge_differences(evidence, verdicts),
        systems=systems,
        system_differences=differences,
        reversals=reversals(systems, differences),
        slice_fields=tuple(fields),
        slices=slicings(evidence, {field: fields[field] for field in sliced}, verdicts, judged, aim),
        method=method(evidence),
        links=Links(
            {judge.name: judge.pk for judge in speakers},
            {system.name: system.sample.held_up_by for system in evidence.systems if system.sample.held_up_by},
        ),
    )


def run_gate(project: Project, checks: Checks, criterion: str = "", target: str = "") -> GateResult:
    """The criterion defaults to the judge's own, or else to the project's first."""
    aim, named = find_target(target), None if checks.judge is None else judge_named(project, checks.judge)
    chosen = named.criterion if named and not criterion else find_criterion(project, criterion)
    evidence = load_evidence(chosen)

    def loaded(judges: list[Judge]) -> list[Verdicts]:
        return [load_verdicts(evidence, judge.current) for judge in judges if judge.current]

    tested = None if checks.judge is None else loaded(find_judges(chosen, [checks.judge]))[0]
    return decide(evidence, checks, tested, loaded(judges_of(chosen)) if checks.system else [], aim)


def find_target(name: str) -> Target:
    try:
        return Target(name.replace("-", "_") or Target.THIS_SET)
    except ValueError:
        message = _("The target must be this-set or questions-like-these, not “%(name)s”.")
        raise InputError(message % {"name": name}) from None


def _judge_differences(evidence: Evidence, judges: Sequence[Verdicts]) -> tuple[JudgeDifference, ...]:
    grading = [judge for judge in judges if judge.gives != "score"]
    found = [judge_difference(evidence, a, b) for a, b in combinations(grading, 2)]
    return tuple(
        replace(each, p_holm=adjusted, real=adjusted is not None and adjusted < SIGNIFICANT)
        for each, adjusted in zip(found, holm([each.p_value for each in found]), strict=True)
    )
