"""Where a situation's rows go. The tests import them all. To save time, the benchmark keeps a single file in memory."""

from dataclasses import dataclass

from annotate.projects.lifecycle import create_project
from judges.reports import build
from kappadesk.formats.native import row_from_dict
from kappadesk.report.build import make_report
from kappadesk.report.dataset import Settings
from kappadesk.report.gate import Checks, decide
from kappadesk.report.rows import evidence_from_rows
from kappadesk.rubrics.scale import GRADE, Scale
from kappadesk.stats.correction import Target
from tests.judges.reports import cases

IN_MEMORY = False


@dataclass
class InMemory:
    scale: Scale
    settings: Settings
    found: tuple = ()  # the evidence, and the judges' verdicts


def new_project(rng, scales=(GRADE,), *, one_file=False):
    name = f"p{rng.integers(2**62)}"
    if one_file and IN_MEMORY:
        return InMemory(scales[0], Settings(name, seed=name))
    return create_project(name, seed=name, scales=scales)


def load(project, rows, **options):
    if not isinstance(project, InMemory):
        return cases.load(project, rows, **options)
    project.found = evidence_from_rows(map(row_from_dict, rows), [project.scale], project.settings, **options)
    return project


def build_report(project, slices):
    return (
        make_report(*project.found, slices)
        if isinstance(project, InMemory)
        else build.build_report(project, slices=slices)
    )


def passes(project, **checks):
    if not isinstance(project, InMemory):
        return build.run_gate(project, Checks(**checks)).passed
    evidence, judges = project.found
    return decide(evidence, Checks(**checks), judges[0] if "judge" in checks else None, judges, Target.THIS_SET).passed
