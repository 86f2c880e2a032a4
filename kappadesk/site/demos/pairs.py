"""The built-in demo's two latest systems, side by side. The preferences are model-labelled."""

from collections.abc import Iterable, Iterator

from kappadesk.evaluators.base import Case
from kappadesk.evaluators.lexical import lexical_metrics
from kappadesk.formats.pairs import PreferenceRecord, Side
from kappadesk.formats.records import Row
from kappadesk.rubrics.preferences import FIRST, SECOND, TIE
from kappadesk.site.demos import builtin

SYSTEMS = ("reranked", "dense")
JUDGE = "word-overlap"

# The first 50 differing pairs in the demo's random order, by what model-a and model-b chose.
_CHOSEN = {
    (FIRST, FIRST): """
        api-04 api-10 billing-03 billing-04 billing-06 billing-09 billing-12 billing-20 billing-21 recovery-09
        recovery-10 recovery-14 recovery-21 security-02 security-03 security-06 security-10 security-13 security-15
        sharing-03 sharing-04 sharing-19 sync-04 sync-08 sync-11""",
    (FIRST, TIE): "api-17 billing-10 billing-14 recovery-02 security-21 sharing-13 sharing-18 sync-18",
    (TIE, TIE): """
        api-05 billing-02 billing-05 billing-16 recovery-08 recovery-17 security-01 security-04 sharing-01 sharing-17
        sync-13 sync-17""",
    (SECOND, TIE): "api-18",
    (SECOND, SECOND): "recovery-12 security-14 sharing-08 sync-12",
}


def with_pairs(given: Iterable[Row]) -> Iterator[Row]:
    """The rows, and then one for each question that the two systems answered differently."""
    rows = list(given)
    yield from rows
    chosen = {key: winners for winners, keys in _CHOSEN.items() for key in keys.split()}
    for one, other in zip(*([row for row in rows if row.system == name] for name in SYSTEMS), strict=True):
        if (one.answer, one.contexts) != (other.answer, other.contexts):
            people = zip(builtin.RATERS, chosen.get(one.id, ()), strict=False)
            said = [PreferenceRecord(rater, winner=winner, sampled=True) for rater, winner in people]
            sides = tuple(Side(row.system, row.answer, row.contexts) for row in (one, other))
            yield Row(one.where, one.question, one.id, pair=sides, preferences=(*said, _verdict(one, other)))


def _verdict(*rows: Row) -> PreferenceRecord:
    first, second = (lexical_metrics(Case(row.question, row.answer or "", row.references))["token-f1"] for row in rows)
    reason = f"Token F1 {first:.2f} against {second:.2f}."
    return PreferenceRecord(
        judge=JUDGE, winner=FIRST if first > second else SECOND if second > first else TIE, reason=reason
    )
