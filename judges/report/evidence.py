"""What people have said on one criterion, as arrays.

Questions and answers are known by their rows here, which follow the project's random order and not the database's ids.
"""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from annotate.models import Criterion, Project
from annotate.opinions import Opinions
from annotate.sample import Sample, SystemSample, draw_sample
from annotate.scale import Scale
from kappadesk.stats.arrays import ABSENT, Floats, Integers, one_per_question

Mask = NDArray[np.bool_]

SEED = 0  # of every bootstrap, so that the same data gives the same intervals in any project


@dataclass(frozen=True, eq=False)
class Items:
    """Everything that has a label: whole answers, or their statements, citations or passages."""

    answers: Integers
    parts: list[str]
    questions: Integers
    reference: Floats  # the blind reference label, as weights on the scale's values; zeros where there is none
    after_review: Floats
    reviewed: Mask  # someone labelled or settled it with a verdict in view
    counts: Floats  # how many people gave each value, blind
    ratings: list[dict[str, int]]  # the same by rater's name
    counted: Mask  # feeds agreement: the random sample, or every blind label where there is no sample


@dataclass(frozen=True, eq=False)
class Responses:
    """One system's questions. It may have answered a question several times."""

    name: str
    sample: SystemSample
    questions: Integers
    labelled: Mask  # in the random sample
    skipped: Mask
    answers: Integers
    owners: Integers  # each answer's place in `questions`

    def mean(self, by_answer: Floats) -> Floats:
        """Per question, from a number for each of the project's answers. NaN where none of its answers has one."""
        return mean_by(self.owners, by_answer[self.answers], len(self.questions))

    def every(self, by_answer: Mask) -> Mask:
        return np.bincount(self.owners, ~by_answer[self.answers], len(self.questions)) == 0


@dataclass(frozen=True, eq=False)
class Evidence:
    project: Project
    criterion: Criterion
    sample: Sample
    question_ids: Integers
    question_digests: tuple[str, ...]
    sealed: Mask  # by question
    answer_rows: dict[int, int]  # by the answer's id
    answer_digests: list[str]
    answer_questions: Integers
    items: Items
    systems: list[Responses]  # by name
    random_sample: bool  # otherwise agreement describes these labels only

    @property
    def scale(self) -> Scale:
        return self.criterion.scale

    @property
    def answer_count(self) -> int:
        return len(self.answer_questions)

    @cached_property
    def answer_ids(self) -> list[int]:
        return list(self.answer_rows)

    def system(self, name: str) -> Responses | None:
        return next((system for system in self.systems if system.name == name), None)

    def answers_with(self, items: Mask) -> Mask:
        return np.bincount(self.items.answers[items], minlength=self.answer_count) > 0

    def one_item_per_question(self, among: Mask) -> Integers:
        """Chosen by a hash of what the items are, so by nothing that was said of them, and in any project alike."""
        items, rows = self.items, np.flatnonzero(among)
        names = (
            f"{self.question_digests[items.questions[row]]}:{self.answer_digests[items.answers[row]]}:{items.parts[row]}"
            for row in rows
        )
        return rows[one_per_question(items.questions[rows], [sha256(name.encode()).hexdigest() for name in names])]

    def merging(self, classes: tuple[str, ...]) -> Floats:
        """Takes weights on the scale's values to weights on `classes`, which are its values or its merged classes."""
        return merging(self.scale, self.scale.values, classes)

    @cached_property
    def shares(self) -> Floats:
        """Each answer's reference label as shares of the values that have a score. NaN where it has none of them."""
        scored = self.items.reference * ~np.isnan(worth(self.scale, self.scale.values))
        sums = np.zeros((self.answer_count, len(self.scale.values)))
        np.add.at(sums, self.items.answers, scored)
        return ratio(sums, sums.sum(axis=1, keepdims=True))

    @cached_property
    def scores(self) -> Floats:
        """The score of each answer's reference label."""
        return self.shares @ np.nan_to_num(worth(self.scale, self.scale.values))

    @cached_property
    def mean_labels(self) -> Floats:
        """The mean score of each answer's blind labels, which is finer than its reference label."""
        items, scores = self.items, worth(self.scale, self.scale.values)
        given = np.where(items.counts.any(axis=1, keepdims=True), items.counts, items.reference) * ~np.isnan(scores)
        return mean_by(items.answers, ratio(given @ np.nan_to_num(scores), given.sum(axis=1)), self.answer_count)

    @cached_property
    def has_label(self) -> Mask:
        """By answer. "Nothing to label here" is a label too."""
        labelled = np.zeros(self.answer_count, bool)
        for answer_id, parts in self.sample.opinions.items():
            labelled[self.answer_rows[answer_id]] = any(part.reference for part in parts.values())
        return labelled


def load_evidence(criterion: Criterion) -> Evidence:
    project = criterion.project
    # In this order, an import that completes meanwhile only adds rows that nothing points to.
    sample = draw_sample(criterion)
    answers = list(project.answers.order_by("position", "digest").values_list("id", "question_id", "digest"))
    questions = list(project.questions.order_by("rank", "digest").values_list("id", "digest", "sealed"))
    ids, digests, sealed = zip(*questions, strict=True) if questions else ((), (), ())
    question_rows = {pk: row for row, pk in enumerate(ids)}
    answer_rows = {pk: row for row, (pk, _, _) in enumerate(answers)}
    answer_questions = np.array([question_rows[pk] for _, pk, _ in answers], np.intp)
    sampled = sample.answer_ids
    systems = [_responses(system, question_rows, answer_rows) for system in sample.systems]
    return Evidence(
        project=project,
        criterion=criterion,
        sample=sample,
        question_ids=np.array(ids, np.intp),
        question_digests=digests,
        sealed=np.array(sealed, bool),
        answer_rows=answer_rows,
        answer_digests=[digest for _, _, digest in answers],
        answer_questions=answer_questions,
        items=_items(criterion, sample, sampled, answer_rows, answer_questions),
        systems=sorted(systems, key=lambda system: system.name),
        random_sample=bool(sampled),
    )


def worth(scale: Scale, classes: tuple[str, ...]) -> Floats:
    """The score of each class, and NaN for one that has none."""
    return np.array([scale.scores.get(name, np.nan) for name in classes], float)


def merging(scale: Scale, fine: tuple[str, ...], classes: tuple[str, ...]) -> Floats:
    if fine == classes:
        return np.eye(len(fine))
    return np.eye(len(classes))[[classes.index(name if name in classes else scale.merge(name)) for name in fine]]


def ratio(sums: Floats, counts: Floats) -> Floats:
    return sums / np.where(counts > 0, counts, np.nan)


def mean_by(groups: Integers, values: Floats, size: int) -> Floats:
    given = ~np.isnan(values)
    sums, counts = (np.bincount(groups[given], weights, size) for weights in (values[given], None))
    return ratio(sums.astype(float), counts.astype(float))


def rater_columns(items: Items, rows: Integers) -> tuple[list[str], Integers]:
    """The raters of these items by name, and each one's value codes as a column."""
    names = sorted({name for row in rows for name in items.ratings[row]})
    columns = {name: column for column, name in enumerate(names)}
    codes = np.full((len(rows), len(names)), ABSENT, np.intp)
    for place, row in enumerate(rows):
        for name, code in items.ratings[row].items():
            codes[place, columns[name]] = code
    return names, codes


def _responses(sample: SystemSample, question_rows: dict[int, int], answer_rows: dict[int, int]) -> Responses:
    responses = sample.responses
    questions = np.array([question_rows[response.question_id] for response in responses], np.intp)
    labelled, skipped = (
        np.isin(questions, [question_rows[response.question_id] for response in some])
        for some in (sample.labelled, sample.skipped)
    )
    answers = np.array([answer_rows[pk] for response in responses for pk in response.answer_ids], np.intp)
    owners = np.repeat(np.arange(len(responses)), np.array([len(each.answer_ids) for each in responses], np.intp))
    return Responses(sample.system.name, sample, questions, labelled, skipped, answers, owners)


def _items(
    criterion: Criterion, sample: Sample, sampled: set[int], answer_rows: dict[int, int], answer_questions: Integers
) -> Items:
    codes = {value: code for code, value in enumerate(criterion.scale.values)}
    names = dict(criterion.project.raters.values_list("id", "name"))
    found: list[tuple[int, str, bool, Opinions]] = sorted(
        (answer_rows[answer_id], part, answer_id in sampled, opinions)
        for answer_id, parts in sample.opinions.items()
        for part, opinions in parts.items()
    )
    reference, after_review, counts = np.zeros((3, len(found), len(codes)))
    ratings = []
    for row, (*_, opinions) in enumerate(found):
        for table, weights in ((reference, opinions.reference), (after_review, opinions.after_review)):
            known = [value for value in weights if value in codes]
            for value in known:
                table[row, codes[value]] = 1 / len(known)
        ratings.append({names[pk]: codes[value] for pk, value in opinions.ratings.items() if value in codes})
        for code in ratings[-1].values():
            counts[row, code] += 1
    answers = np.array([answer for answer, *_ in found], np.intp)
    eligible = np.array([in_sample or not sampled for _, _, in_sample, _ in found], bool)
    return Items(
        answers=answers,
        parts=[part for _, part, *_ in found],
        questions=answer_questions[answers],
        reference=reference,
        after_review=after_review,
        reviewed=np.array([bool(opinions.reviewed or opinions.assisted) for *_, opinions in found], bool),
        counts=counts,
        ratings=ratings,
        counted=eligible & reference.any(axis=1),
    )
