"""The report's figures on marked words."""

from dataclasses import dataclass

from kappadesk.stats.estimate import Estimate


@dataclass(frozen=True)
class SpanAgreement:
    """Beside a kappa over characters. Of two people, the first is taken as right."""

    precision: Estimate
    recall: Estimate
    f1: Estimate
    any_kappa: Estimate  # over answers: on whether anything is marked
