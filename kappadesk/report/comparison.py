"""Is one system worse than another? The answer so far, by a rule that holds although it is watched."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from kappadesk.report.change_values import ChangedQuestions
from kappadesk.report.changes import changed_questions
from kappadesk.report.differences import difference, survives_skips
from kappadesk.report.evidence import Responses
from kappadesk.report.gate_scores import not_worse
from kappadesk.report.limits import Limit, grown_samples
from kappadesk.report.periods import latest_pair
from kappadesk.report.scores import Scored, Scorer
from kappadesk.stats.estimate import Estimate

STEPS = 6  # at most, in the history of the interval
EXAMPLES, EXAMPLES_IN_REPORT = 50, 10  # of each side


class Finding(StrEnum):
    WORSE = "worse"
    SLIGHTLY_WORSE = "slightly_worse"  # by less than the margin
    NOT_WORSE = "not_worse"  # by more than the margin
    BETTER = "better"
    CANNOT_TELL = "cannot_tell"  # nothing is left to label
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Step:
    labelled: int  # changed questions
    difference: Estimate


@dataclass(frozen=True)
class Comparison:
    system: str
    than: str
    margin: float
    finding: Finding
    stop: bool
    difference: Estimate  # the system minus the other, with the sequential interval
    questions: int  # that both answered
    more: int | None  # about how many more labelled questions would tell
    rests_on_gaps: bool  # the interval would decide, but for skipped or unanswered questions
    history: tuple[Step, ...]
    changes: ChangedQuestions | None  # None where they answered different questions
    sizes: dict[str, int]  # and then, the sample that each should reach next


def compare(scorer: Scorer, system: Responses, than: Responses, margin: float) -> Comparison:
    """Its `not_worse` is the pass of `gate --sequential`, and `worse` the same test against zero."""
    limit = Limit.on_difference(scorer.evidence.scale.bounds, margin, sequential=True)
    found = difference(scorer, system, than)
    seen, changes = limit.seen(found.best.estimate), found.changes
    is_below = seen.high is not None and seen.high < 0
    clears = seen.low is not None and seen.low >= -margin
    passes = clears and not_worse(scorer, system, than, limit).passed
    if is_below and (found.paired or not found.different_raters) and survives_skips(scorer, than, system):
        finding = Finding.SLIGHTLY_WORSE if passes else Finding.WORSE
    elif passes:
        is_ahead = (seen.low or 0) > 0 and not (scorer.evidence.unanswered(system)[than.questions]).any()
        finding = Finding.BETTER if is_ahead and survives_skips(scorer, system, than) else Finding.NOT_WORSE
    else:
        left = changes.left if changes else any((~each.labelled & ~each.skipped).any() for each in (system, than))
        finding = Finding.UNDECIDED if left else Finding.CANNOT_TELL
    stop, value = finding != Finding.UNDECIDED, seen.value
    more = None if stop or value is None else limit.labels_to_span(found, max(-value, value + margin))
    return Comparison(
        system=system.name,
        than=than.name,
        margin=margin,
        finding=finding,
        stop=stop,
        difference=seen,
        questions=found.questions,
        more=more,
        rests_on_gaps=(is_below or clears) and finding in (Finding.UNDECIDED, Finding.CANNOT_TELL),
        history=_history(scorer, system, than, found, limit),
        changes=changed_questions(scorer.evidence, system, than, changes, EXAMPLES) if changes else None,
        sizes={} if changes or stop else grown_samples([system, than], more),
    )


def latest_changes(scorer: Scorer) -> ChangedQuestions | None:
    """For the report: the latest system against the one before it. It is the pair that a comparison starts with."""
    evidence = scorer.evidence
    given = [each.system for each in evidence.data.sample.systems]
    names = latest_pair([(each.name, each.date) for each in given if not each.retired]) or ()
    pair = [system for name in names if (system := evidence.system(name))]
    changes = difference(scorer, pair[0], pair[1]).changes if pair else None
    return changed_questions(evidence, pair[0], pair[1], changes, EXAMPLES_IN_REPORT) if changes else None


def _history(scorer: Scorer, system: Responses, than: Responses, found: Scored, limit: Limit) -> tuple[Step, ...]:
    """The interval as the sample grew, worked out again from today's labels."""
    if found.changes is None or not len(used := found.changes.questions[found.changes.used]):
        return ()
    counts = np.unique(np.linspace(0, len(used), STEPS + 1).astype(int)[1:-1]).tolist()
    earlier = [(n, difference(scorer, system, than, before=used[n])) for n in counts if n > 1]
    steps = (Step(n, limit.seen(each.best.estimate)) for n, each in [*earlier, (len(used), found)])
    return tuple(step for step in steps if step.difference.value is not None)
