"""Two systems side by side: the questions that both answered, which of those are a random sample, and the win rate."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean

import numpy as np

from kappadesk.report.evidence import Evidence
from kappadesk.report.preference_values import WinRate
from kappadesk.report.sample import SubmissionRow
from kappadesk.report.strata import Progress, Response, stratify
from kappadesk.rubrics.preferences import IMPORT, RANDOM, TIE, WINNERS, WORTH, Opinions, Pair, turned, unordered
from kappadesk.stats.arrays import ABSENT
from kappadesk.stats.correction import MAX_JUDGES, Score, Target
from kappadesk.stats.design import Design
from kappadesk.stats.estimate import Estimate, Reason, tidy
from kappadesk.stats.predictors import Predictor, verdict_predictor
from kappadesk.stats.win_rates import BOUNDS, win_rate


class Matchup:
    """Its arrays have a row for each question that both systems answered, in the random order."""

    def __init__(self, evidence: Evidence, said: Mapping[Pair, Opinions], a: str, b: str, target: Target) -> None:
        self.a, self.b, self.target = a, b, target
        ours, theirs = _answers_of(evidence, a), _answers_of(evidence, b)
        self._rows = [(row, theirs[question]) for question, row in ours.items() if question in theirs]
        self.only_a, self.only_b = len(ours) - len(self._rows), len(theirs) - len(self._rows)
        self._said = [said.get(unordered(one.answer_id, other.answer_id)) for one, other in self._rows]
        self.identical = np.array([one.answer_id == other.answer_id for one, other in self._rows], bool)
        self.wins, self.skipped = np.full(len(self._rows), np.nan), np.zeros(len(self._rows), bool)
        self.sample: list[Opinions] = []
        strata = np.zeros(len(self._rows), np.intp)
        for code, stratum in enumerate(stratify([self._responses()], self._progress())[0]):
            strata[[each.question_id for each in stratum.responses]] = code
            self.skipped[[each.question_id for each in stratum.skipped]] = True
            for row in (each.question_id for each in stratum.labelled):
                if opinions := self._said[row]:
                    self.wins[row] = fmean(WORTH[self._for_a(row, winner)] for winner in opinions.consensus)
                    self.sample.append(opinions)
        clusters = evidence.answer_clusters[[evidence.answer_rows[one.answer_id] for one, _other in self._rows]]
        simple = Design.simple(len(self._rows))
        codes = np.unique(clusters, return_inverse=True)[1]
        self.design = Design(strata, codes, simple.weights, simple.unscored, simple.noise)

    def _responses(self) -> list[Response]:
        """The differing pairs. Each goes by its row, in place of a question's and an answer's id."""
        waves = sorted({(one.wave, other.wave) for one, other in self._rows})
        found = []
        for row in np.flatnonzero(~self.identical).tolist():
            (one, other), opinions = self._rows[row], self._said[row]
            wave = waves.index((one.wave, other.wave))
            declared = opinions is not None and frozenset((self.a, self.b)) in opinions.sample_of
            found.append(Response(row, one.rank, one.conversation, wave, wave if declared else -1, answers={row: 1}))
        return found

    def _progress(self) -> Progress:
        said = {row: opinions for row, opinions in enumerate(self._said) if opinions}
        labelled = {row for row in said if said[row].consensus}
        on_screen = {row for row in labelled if RANDOM in said[row].sources}
        declared = {row for row in said if frozenset((self.a, self.b)) in said[row].sample_of}
        lost = {row for row in declared if said[row].excluded or row not in labelled}  # such as by not being blind
        only_on_screen = {row for row in on_screen - lost if IMPORT not in said[row].sources}
        skipped = {row for row in said if said[row].skipped}
        return Progress(labelled, on_screen, only_on_screen, labelled | skipped | lost, {})

    def _for_a(self, row: int, winner: str) -> str:
        opinions = self._said[row]
        return turned(winner, opinions is not None and opinions.first != self._rows[row][0].answer_id)

    @cached_property
    def unjudged(self) -> dict[str, int]:
        """For each judge that has seen some of the differing pairs, how many it has not."""
        judges = [judge for opinions in self._said if opinions for judge in opinions.shown]
        return {judge: int((~self.identical).sum()) - judges.count(judge) for judge in sorted(set(judges))}

    @cached_property
    def _predictors(self) -> dict[str, Predictor]:
        """Of the judges that have attempted every pair."""
        found = {}
        for judge in (name for name, left in self.unjudged.items() if not left):
            said = [self._for_a(row, each.verdict(judge) or "") if each else TIE for row, each in enumerate(self._said)]
            codes = [WINNERS.index(winner) if winner else ABSENT for winner in said]
            found[judge] = verdict_predictor(codes, [WORTH[winner] for winner in WINNERS], BOUNDS)
        return found

    @cached_property
    def judges(self) -> list[str]:
        """Those that correct. One that was retried, or shown both orders, mainly on the labelled pairs cannot."""
        design, labelled = self.design.split(self.identical), ~np.isnan(self.wins)

        def is_even(judge: str) -> bool:
            orders = np.array([len(each.shown[judge]) if each else 0 for each in self._said], float)
            failed = self._predictors[judge].failed.astype(float)
            return not any(design.drawn_unevenly(labelled, values) for values in (orders, failed))

        return [judge for judge in self._predictors if is_even(judge)][:MAX_JUDGES]

    def score(self, judges: Sequence[str] = (), skips: float = np.nan) -> Score:
        """`skips` is what each skipped pair is worth. By default they are non-response."""
        wins, predictors = np.where(self.skipped, skips, self.wins), [self._predictors[name] for name in judges]
        found = win_rate(wins, self.identical, predictors, target=self.target, design=self.design)
        if found.estimate.reason == Reason.NO_LABELS and any(each and each.consensus for each in self._said):
            return Score(Estimate.unknown(Reason.NO_RANDOM_SAMPLE), self.target)
        return found

    @cached_property
    def corrected(self) -> Score:
        if self.judges:
            return self.score(self.judges)
        why = Reason.JUDGE_UNEVEN if self._predictors else Reason.JUDGE_INCOMPLETE if self.unjudged else Reason.NO_JUDGE
        return Score(Estimate.unknown(why, len(self.sample)), self.target)

    @property
    def corrected_by(self) -> list[str]:
        return [] if self.corrected.estimate.value is None else self.judges

    @cached_property
    def best(self) -> Score:
        return self.corrected if self.corrected_by else self.score()

    @cached_property
    def figures(self) -> WinRate:
        ends = [self.score(self.corrected_by, end).estimate if self.skipped.any() else None for end in BOUNDS]
        believed = {judge: tidy(each.face.mean()) for judge, each in self._predictors.items()}
        return WinRate(
            a=self.a,
            b=self.b,
            human=self.score().estimate,
            corrected=self.corrected.estimate,
            provisional=self.best.provisional,
            corrected_by=tuple(self.corrected_by),
            uncorrected={judge: believed.get(judge) for judge in self.unjudged},
            unjudged=self.unjudged,
            questions=len(self._rows),
            identical=int(self.identical.sum()),
            labelled=len(self.sample),
            skipped=int(self.skipped.sum()),
            skips_as_losses=ends[0],
            skips_as_wins=ends[1],
            only_a=self.only_a,
            only_b=self.only_b,
        )


def _answers_of(evidence: Evidence, name: str) -> dict[int, SubmissionRow]:
    """By question. Of several answers it takes the first in the random order, as the queue does."""
    given = next(each.system.submissions for each in evidence.data.sample.systems if each.system.name == name)
    found: dict[int, SubmissionRow] = {}
    for row in sorted(given, key=lambda row: evidence.answer_rows[row.answer_id]):
        first = found.setdefault(row.question_id, row)
        if row.wave > first.wave:
            found[row.question_id] = first._replace(wave=row.wave)
    return found
