"""What people have said on one criterion, as arrays.

Questions and answers are known by their rows here, which follow the project's random order and not the database's ids.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import sha256
from typing import Any

import numpy as np

from kappadesk.pacing import give_way
from kappadesk.report.dataset import Dataset, Settings
from kappadesk.report.sample import SystemData, SystemSample
from kappadesk.rubrics.consensus import Votes
from kappadesk.rubrics.scale import Scale
from kappadesk.stats.arrays import ABSENT, Floats, Integers, Mask, floats, one_per_question
from kappadesk.stats.design import Design

SEED = 0  # of every bootstrap, so that the same data gives the same intervals in any project


@dataclass(frozen=True, eq=False)
class Items:
    """Everything that has a label: whole answers, or their statements, citations or passages."""

    answers: Integers
    parts: list[str]
    questions: Integers
    clusters: Integers
    consensus: Floats  # the blind consensus label, as weights on the scale's values; zeros where there is none
    merged: Floats  # the same, with the majority taken over merged classes
    after_review: Floats
    merged_after_review: Floats
    adjudicated: Mask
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
    times: Floats  # how often it gave each answer
    design: Design
    failed: Mask  # by the project's questions: it was asked, and gave no answer

    @property
    def data(self) -> SystemData:
        return self.sample.system

    @property
    def reached(self) -> Integers:
        """Its answers in the random sample, labelled or skipped."""
        return self.answers[(self.labelled | self.skipped)[self.owners]]

    def shared_with(self, other: "Responses") -> tuple[Integers, Integers]:
        """The places, here and there, of the questions that both answered."""
        places = other.questions.searchsorted(self.questions)
        found = (np.append(other.questions, ABSENT)[places] == self.questions).nonzero()[0]
        return found, places[found]

    def mean(self, by_answer: Floats | Mask) -> Floats:
        """Per question, from a number for each of the project's answers. NaN where none of its answers has one."""
        return self.by_question(floats(by_answer[self.answers]))

    def by_question(self, values: Floats) -> Floats:
        """As `mean`, from a number for each of its own answers only."""
        if len(values) == len(self.questions):
            return values
        return mean_by(self.owners, values, len(self.questions), self.times)


@dataclass(frozen=True, eq=False)
class Evidence:
    data: Dataset
    question_ids: Integers
    question_digests: tuple[str, ...]
    sealed: Mask  # by question
    clusters: Integers  # by question: what is sampled and resampled as one. A conversation, or else the question
    answer_rows: dict[int, int]  # by the answer's id
    answer_digests: list[str]
    answer_questions: Integers
    items: Items
    systems: list[Responses]  # by name
    random_sample: bool  # otherwise agreement describes these labels only
    periods: dict[str, list[Responses]]  # of each system's traffic, by its name, the earliest first

    @property
    def scale(self) -> Scale:
        return self.data.scale

    @property
    def settings(self) -> Settings:
        return self.data.settings

    @property
    def answer_count(self) -> int:
        return len(self.answer_questions)

    @cached_property
    def answer_ids(self) -> list[int]:
        return list(self.answer_rows)

    @cached_property
    def lengths(self) -> Floats:
        """By answer, in characters. NaN where it has no label."""
        return floats([self.data.lengths.get(pk, np.nan) for pk in self.answer_rows])

    @cached_property
    def answer_clusters(self) -> Integers:
        return self.clusters[self.answer_questions]

    @property
    def populations(self) -> list[Responses]:
        """All that have a sample of their own: the systems, and the periods of their traffic."""
        return self.systems + [each for periods in self.periods.values() for each in periods]

    def system(self, name: str) -> Responses | None:
        return next((system for system in self.systems if system.name == name), None)

    def given_by(self, system: Responses) -> Mask:
        """By answer, whether this system gave it."""
        return np.bincount(system.answers, minlength=self.answer_count) > 0

    def answers_with(self, items: Mask) -> Mask:
        return np.bincount(self.items.answers[items], minlength=self.answer_count) > 0

    def one_item_per_cluster(self, among: Mask) -> Integers:
        """Chosen by a hash of what the items are, so by nothing that was said of them, and in any project alike."""
        rows = np.flatnonzero(among)
        return rows[one_per_question(self.items.clusters[rows], self._item_draws[rows])]

    @cached_property
    def _item_draws(self) -> Integers:
        """By item: its place in the order of their hashes."""
        items = self.items
        names = (
            f"{self.question_digests[question]}:{self.answer_digests[answer]}:{part}"
            for question, answer, part in zip(
                items.questions.tolist(), items.answers.tolist(), items.parts, strict=True
            )
        )
        return np.array([sha256(name.encode()).hexdigest() for name in names], "S64").argsort().argsort()

    def merging(self, classes: tuple[str, ...]) -> Floats:
        """Takes weights on the scale's values to weights on `classes`, which are its values or its merged classes."""
        return merging(self.scale, self.scale.values, classes)

    def consensus(self, classes: tuple[str, ...], *, reviewed: bool = False) -> Floats:
        """By item, as weights on `classes`. Labels are merged first, and then the majority is taken."""
        items = self.items
        if classes == self.scale.values:
            return items.after_review if reviewed else items.consensus
        return (items.merged_after_review if reviewed else items.merged) @ self.merging(classes)

    @cached_property
    def shares(self) -> Floats:
        """Each answer's consensus label as shares of the values that have a score. NaN where it has none of them."""
        return self.shares_of(self.items.consensus)

    def shares_of(self, by_item: Floats) -> Floats:
        scored = by_item * ~np.isnan(worth(self.scale, self.scale.values))
        sums = np.zeros((self.answer_count, len(self.scale.values)))
        np.add.at(sums, self.items.answers, scored)
        return ratio(sums, sums.sum(axis=1, keepdims=True))

    @cached_property
    def scores(self) -> Floats:
        """The score of each answer's consensus label."""
        return self.shares @ np.nan_to_num(worth(self.scale, self.scale.values))

    @cached_property
    def mean_labels(self) -> Floats:
        """The mean score of each answer's blind labels, which is finer than its consensus label."""
        items, scores = self.items, worth(self.scale, self.scale.values)
        given = np.where(items.counts.any(axis=1, keepdims=True), items.counts, items.consensus) * ~np.isnan(scores)
        return mean_by(items.answers, ratio(given @ np.nan_to_num(scores), given.sum(axis=1)), self.answer_count)

    @cached_property
    def has_label(self) -> Mask:
        """By answer. "Nothing to label here" is a label too."""
        labelled = np.zeros(self.answer_count, bool)
        for answer_id, parts in self.data.sample.votes.items():
            labelled[self.answer_rows[answer_id]] = any(part.labelled for part in parts.values())
        return labelled

    @cached_property
    def skipped(self) -> Mask:
        """By answer: the random sample reached it, and it got no label."""
        skipped = np.zeros(self.answer_count, bool)
        for system in self.populations:
            skipped[system.answers[system.skipped[system.owners]]] = True
        return skipped & ~self.has_label

    @cached_property
    def retired(self) -> Mask:
        """By answer: only retired systems gave it, so it gets no more labels or verdicts."""
        retired = self.givers > 0
        for system in self.systems:
            retired[system.answers] &= system.data.retired
        return retired

    @cached_property
    def givers(self) -> Integers:
        """By answer: how many systems gave it."""
        given = [np.zeros(0, np.intp), *(system.answers for system in self.systems)]
        return np.bincount(np.concatenate(given), minlength=self.answer_count)

    @cached_property
    def fingerprints(self) -> Floats:
        """A random number for each answer: two systems have the same mean of them where they answered alike."""
        return np.random.default_rng(SEED).random(self.answer_count)

    def unanswered(self, system: Responses) -> Mask:
        """By question: those that it failed on, that nobody answered, or that a system with a like set answered.

        Traffic has no list of questions to answer.
        """
        absent, expected = self.absent(system), system.failed.copy()
        if not system.data.traffic:
            expected |= np.bincount(self.answer_questions, minlength=len(absent)) == 0
            for other in self.systems:
                if not other.data.traffic and 2 * (~absent[other.questions]).sum() >= len(system.questions):
                    expected[other.questions] = True
        return expected & absent

    def absent(self, system: Responses) -> Mask:
        """By question: all that it has no answer to."""
        return np.bincount(system.questions, minlength=len(self.question_ids)) == 0


def evidence_of(data: Dataset) -> Evidence:
    sample, answers = data.sample, data.answers
    ids, digests, sealed, conversations, _names = zip(*data.questions, strict=True) if data.questions else ((),) * 5
    first_turns: dict[str, int] = {}
    clusters = np.array(
        [first_turns.setdefault(name, row) if name else row for row, name in enumerate(conversations)], np.intp
    )
    question_rows = {pk: row for row, pk in enumerate(ids)}
    answer_rows = {pk: row for row, (pk, _, _) in enumerate(answers)}
    answer_questions = np.array([question_rows[pk] for _, pk, _ in answers], np.intp)
    sampled = sample.answer_ids
    responses = partial(_responses, data, question_rows=question_rows, answer_rows=answer_rows, clusters=clusters)
    return Evidence(
        data=data,
        question_ids=np.array(ids, np.intp),
        question_digests=digests,
        sealed=np.array(sealed, bool),
        clusters=clusters,
        answer_rows=answer_rows,
        answer_digests=[digest for _, _, digest in answers],
        answer_questions=answer_questions,
        items=_items(data, sampled, answer_rows, answer_questions, clusters),
        systems=sorted(map(responses, sample.systems), key=lambda system: system.name),
        random_sample=bool(sampled),
        periods={each.system.name: list(map(responses, each.periods)) for each in sample.systems},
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


def mean_by(groups: Integers, values: Floats, size: int, weights: Floats | None = None) -> Floats:
    given = ~np.isnan(values)
    counts = np.ones(len(values))[given] if weights is None else weights[given]
    sums, totals = (np.bincount(groups[given], each, size) for each in (values[given] * counts, counts))
    return ratio(sums.astype(float), totals.astype(float))


def rater_columns(items: Items, rows: Integers) -> tuple[list[str], Integers]:
    """The raters of these items by name, and each one's value codes as a column."""
    names = sorted({name for row in rows for name in items.ratings[row]})
    columns = {name: column for column, name in enumerate(names)}
    codes = np.full((len(rows), len(names)), ABSENT, np.intp)
    for place, row in enumerate(rows):
        for name, code in items.ratings[row].items():
            codes[place, columns[name]] = code
    return names, codes


def _responses(
    data: Dataset, sample: SystemSample, question_rows: dict[int, int], answer_rows: dict[int, int], clusters: Integers
) -> Responses:
    give_way()
    responses = sorted(sample.responses, key=lambda response: question_rows[response.question_id])
    questions = np.array([question_rows[response.question_id] for response in responses], np.intp)
    labelled, skipped = (
        np.array([response in some for response in responses], bool)
        for some in (set(sample.labelled), set(sample.skipped))
    )
    given = [(answer_rows[pk], row, times) for row, each in enumerate(responses) for pk, times in each.answers.items()]
    answers, owners, times = np.array(given, np.intp).reshape(-1, 3).T
    codes = {response: code for code, stratum in enumerate(sample.strata) for response in stratum.responses}
    strata = np.array([codes[response] for response in responses], np.intp)
    weights = floats([response.weight for response in responses])
    design = replace(Design.simple(len(responses)), strata=strata, clusters=clusters[questions], weights=weights)
    name = sample.system.name
    failed = np.zeros(len(question_rows), bool)
    failed[[question_rows[pk] for pk in data.failures.get(name, ()) if pk in question_rows]] = True
    failed[questions] = False
    return Responses(name, sample, questions, labelled, skipped, answers, owners, times.astype(float), design, failed)


def _tally(votes: Votes, scale: Scale, codes: dict[str, int]) -> Floats:
    """By value: the consensus label blind and after review, both again by merged class, and the counts of ratings."""
    rows = np.zeros((5, len(codes)))
    plain = votes.consensus, votes.after_review
    several = len(votes.ratings) + len(votes.assisted) > 2
    by_class = (votes.by_class(scale), votes.by_class(scale, reviewed=True)) if several else plain
    for row, weights in zip(rows, (*plain, *by_class), strict=False):
        known = {value: weight for value, weight in weights.items() if value in codes}
        for value, weight in known.items():
            row[codes[value]] = weight / sum(known.values())
    rows[-1] = [list(votes.ratings.values()).count(value) for value in codes]
    return rows


def _items(
    data: Dataset, sampled: set[int], answer_rows: dict[int, int], answer_questions: Integers, clusters: Integers
) -> Items:
    scale, names, sample = data.scale, data.raters, data.sample
    codes = {value: code for code, value in enumerate(scale.values)}
    found: list[tuple[int, str, bool, Votes]] = sorted(
        (answer_rows[answer_id], part, answer_id in sampled, votes)
        for answer_id, parts in sample.votes.items()
        for part, votes in parts.items()
    )
    tallies: dict[tuple[Any, ...], Floats] = {}  # most items have the same few
    rows, ratings = [], []
    for *_, votes in found:
        given = tuple(votes.ratings.values()), tuple((votes.ratings | votes.assisted).values()), len(votes.assisted)
        if (key := (*given, votes.adjudication, votes.reviewed)) not in tallies:
            tallies[key] = _tally(votes, scale, codes)
        rows.append(tallies[key])
        ratings.append({names[pk]: codes[value] for pk, value in votes.ratings.items() if value in codes})
    tables = np.array(rows).reshape(len(found), 5, len(codes)).swapaxes(0, 1).copy()
    consensus, after_review, merged, merged_after_review, counts = tables
    answers = np.array([answer for answer, *_ in found], np.intp)
    eligible = np.array([in_sample or not sampled for _, _, in_sample, _ in found], bool)
    return Items(
        answers=answers,
        parts=[part for _, part, *_ in found],
        questions=answer_questions[answers],
        clusters=clusters[answer_questions[answers]],
        consensus=consensus,
        merged=merged,
        after_review=after_review,
        merged_after_review=merged_after_review,
        adjudicated=np.array([bool(votes.adjudication) for *_, votes in found], bool),
        reviewed=np.array([bool(votes.reviewed or votes.assisted) for *_, votes in found], bool),
        counts=counts,
        ratings=ratings,
        counted=eligible & consensus.any(axis=1),
    )
