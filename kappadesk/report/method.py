"""What was sampled, left out, tied and skipped."""

import numpy as np

from kappadesk.report.evidence import SEED, Evidence
from kappadesk.report.values import METHOD_VERSION, Method
from kappadesk.rubrics.scale import NO_PARTS
from kappadesk.stats.resampling import DRAWS


def method(evidence: Evidence) -> Method:
    project, data, items = evidence.settings, evidence.data, evidence.items
    used = evidence.data.sample.answer_ids or set(evidence.data.sample.votes)
    blind = outside = not_blind = adjudicated = 0
    for answer_id, parts in evidence.data.sample.votes.items():
        for votes in parts.values():
            # An answer with no parts can be settled as such without anybody's label.
            settled = votes.adjudication not in ("", NO_PARTS)
            count = len(votes.ratings) + settled
            not_blind += len(votes.assisted) + bool(votes.reviewed)
            if answer_id in used:
                blind += count
                adjudicated += settled
            else:
                outside += count
    answers = np.zeros(evidence.answer_count, bool)
    answers[[evidence.answer_rows[pk] for pk in used]] = True
    answers &= evidence.has_label
    return Method(
        version=METHOD_VERSION,
        project_seed=project.seed,
        bootstrap_seed=SEED,
        bootstrap_draws=DRAWS,
        good_kappa=float(project.good_kappa),
        poor_kappa=float(project.poor_kappa),
        target_margin=float(project.target_margin),
        rubric_version=data.rubric_version,
        questions=len(evidence.question_ids),
        answers=evidence.answer_count,
        submissions=sum(len(system.answers) for system in evidence.systems),
        labels_given=blind + outside + not_blind,
        labels_used=blind,
        labels_outside_sample=outside,
        labels_not_blind=not_blind,
        labels_on_older_rubric=data.labels_on_older_rubric,
        answers_used=int(answers.sum()),
        submissions_covered=sum(int(answers[system.answers].sum()) for system in evidence.systems),
        ties=int((np.count_nonzero(items.consensus[items.counted], axis=1) > 1).sum()),
        adjudicated=adjudicated,
        skipped=int(evidence.skipped.sum()),
        labelled_after_verdicts=dict(sorted(data.labelled_after_verdicts.items())),
        excluded=data.excluded,
        guidelines=data.guidelines,
        drafted=data.drafted,
    )
