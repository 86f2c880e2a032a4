"""What a figure is held against, and how many labels it would take to get clear of that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kappadesk.report.evidence import Responses
from kappadesk.report.scores import Scored
from kappadesk.stats.estimate import MIN_LABELS, Bounds, Estimate
from kappadesk.stats.sequential import watched, widening


@dataclass(frozen=True)
class Limit:
    value: float
    bounds: Bounds  # of the figure
    sequential: bool = False  # it may be checked after every label

    @classmethod
    def on_difference(cls, scale: Bounds, margin: float, *, sequential: bool) -> "Limit":
        return cls(-margin, (scale[0] - scale[1], scale[1] - scale[0]), sequential)

    def seen(self, estimate: Estimate) -> Estimate:
        """With the interval that decides."""
        return watched(estimate, self.bounds) if self.sequential else estimate

    def labels_to_span(self, scored: Scored, gap: float) -> int | None:
        """About how many more labelled questions bring the margin down to `gap`. None if all of them would not."""
        plan = scored.best.plan(gap)
        for _ in range(2 if self.sequential else 0):  # the interval's z grows with the labels that are planned
            plan = scored.best.plan(gap / widening(plan.total)) if plan and plan.total else plan
        if plan is None or plan.more is None:
            return None
        return max(plan.more, 1) + (scored.changes.unshared if scored.changes else 0)


def grown_samples(systems: Sequence[Responses], more: int | None) -> dict[str, int]:
    """Each one's sample with its share of `more` questions. Without a number, a first sample or one a bit larger."""
    shared = sum(len(each.questions) for each in systems)
    sizes = {each.name: int(each.labelled.sum()) for each in systems}
    if more is None:
        return {name: MIN_LABELS if size < MIN_LABELS else size + MIN_LABELS for name, size in sizes.items()}
    return {each.name: sizes[each.name] + math.ceil(more * len(each.questions) / shared) for each in systems}
