"""Is one stored system worse than another? And the labels that settle that, or a figure, put first."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from annotate.labels.criteria import find_criterion
from annotate.labels.sample import draw_sample
from annotate.models import Criterion, Project, Queue, System, User
from annotate.queues import comparisons, planning
from kappadesk.errors import InputError, NotFoundError
from kappadesk.report.next_labels import next_answers, to_reach

if TYPE_CHECKING:
    from kappadesk.report.comparison import Comparison


@dataclass(frozen=True)
class Asked:
    system: System
    than: System
    criterion: Criterion
    margin: float

    @classmethod
    def of(
        cls, project: Project, system: str = "", than: str = "", criterion: str = "", margin: float | None = None
    ) -> "Asked":
        """By default the latest system against the one before, and a margin of twice the project's wanted one."""
        latest = project.latest_pair or ()
        system = system or next((name for name in latest if name != than), "")
        than = than or next((name for name in latest if name != system), "")
        if not (system and than) or system == than:
            raise InputError(_("Choose two different systems of this project."))
        chosen = find_criterion(project, criterion)
        low, high = chosen.scale.bounds
        margin = min(2 * project.target_margin, high - low) if margin is None else margin
        if not 0 <= margin <= high - low:
            raise InputError(_("The margin must be from 0 to %(most)s.") % {"most": f"{high - low:g}"})
        return cls(_system(project, system), _system(project, than), chosen, margin)

    def queue(self) -> Queue | None:
        return comparisons.queue_of(self.system, self.than, self.criterion).first()

    def open_queue(self, by: User) -> None:
        """Where nothing is left to ask, the answer is already there."""
        arguments = self.criterion.project, self.system, self.than, self.criterion
        planning.check_comparison(*arguments)
        if comparisons.unpaired([self.system.pk, self.than.pk], self.criterion):
            planning.create_comparison(*arguments, by=by)

    def answer(self) -> "Comparison":
        """It works out one difference, and no report. The imports load NumPy."""
        from judges.reports.loading import judges_of, load_current, load_evidence
        from kappadesk.report.comparison import compare
        from kappadesk.report.gate import system_named
        from kappadesk.report.scores import Scorer
        from kappadesk.stats.correction import Target

        evidence = load_evidence(self.criterion)
        judges = load_current(evidence, judges_of(self.criterion))
        system, than = (system_named(evidence, each.name) for each in (self.system, self.than))
        return compare(Scorer(evidence, judges, Target.THIS_SET), system, than, self.margin)


def wanted_answers(criterion: Criterion, sizes: Mapping[str, int], answers: int = 0) -> list[int]:
    """The ids of the answers that bring systems' samples to these sizes; without any, of the next `answers`."""
    for name in sizes:
        if _system(criterion.project, name).retired:
            raise InputError(_("“%(name)s” is retired. Restore it first.") % {"name": name})
    sample = draw_sample(criterion)
    return to_reach(sample, sizes) if sizes else next_answers(sample, answers)


def _system(project: Project, name: str) -> System:
    if system := project.systems.filter(name=name).first():
        return system
    raise NotFoundError(_("The project has no system “%(name)s”.") % {"name": name})
