"""The preferences and pairwise verdicts in native rows."""

from collections.abc import Sequence

from kappadesk.formats.records import Row
from kappadesk.report.dataset import PairData
from kappadesk.rubrics.preferences import PairVerdictRow, PreferenceRow


def pair_data(rows: Sequence[tuple[Row, Sequence[int]]], random_sample: bool) -> PairData:
    """Each row comes with the ids of its two answers."""
    preferences, verdicts = [], []
    for row, (first, second) in rows:
        about = first, second, row.pair[0].system, row.pair[1].system
        for each in row.preferences:
            if each.judge:
                verdicts.append(PairVerdictRow(*about, each.judge, each.winner, each.swapped))
            else:
                marks = each.source, each.blind, each.sampled or random_sample, each.excluded
                preferences.append(PreferenceRow(*about, each.annotator, each.winner, *marks))
    return PairData(preferences, verdicts)
