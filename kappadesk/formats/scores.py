"""Judges' scores on a scale of their own, such as 1 to 5, as the scores from 0 to 1 that are stored."""

from typing import Any

from kappadesk.errors import InputError
from kappadesk.formats import cells
from kappadesk.formats.advice import advice
from kappadesk.formats.cells import Cells
from kappadesk.formats.notices import sentence
from kappadesk.formats.records import InvalidRow
from kappadesk.text.language import gettext as _


class ScoreScale:
    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high
        self._only_shares: dict[str, bool] = {}  # by judge

    def applied(self, verdict: Cells) -> Cells:
        score = cells.number(verdict.get("score"))
        if score is None:
            return verdict
        if not self.low <= score <= self.high:
            message = _("the score %(value)s is not between %(low)s and %(high)s")
            raise cells.bad_value(message, verdict["score"], low=f"{self.low:g}", high=f"{self.high:g}")
        judge = cells.text(verdict.get("judge"))
        self._only_shares[judge] = self._only_shares.get(judge, True) and 0 <= score <= 1
        return verdict | {"score": (score - self.low) / (self.high - self.low)}

    def holds(self, value: Any) -> bool:
        score = cells.number(value) if cells.fits(cells.number, value) else None
        return score is not None and self.low <= score <= self.high

    def doubts(self) -> list[str]:
        """One scale serves all of a file's judges, and would crush the scores of one that has 0 to 1."""
        message = _(
            "every score of “%(judge)s” is from 0 to 1, yet was read on the scale %(scale)s. "
            "If that is not its scale, import it separately"
        )
        scale = f"{self.low:g}:{self.high:g}"
        doubtful = [judge for judge, only in self._only_shares.items() if only and self.high > 1]
        return [message % {"judge": judge[:80], "scale": scale} for judge in doubtful]


def unknown_scale(row: InvalidRow) -> InputError:
    """Skipping only the scores above 1 would store a 1 out of 5 as the best score, so the whole file is refused."""
    way = advice(
        command="Give the scores' range, as in --scale 1:5, or leave them out with --column ignore=HEADER",
        upload=_("Give the scores' range in the preview, or leave their column out"),
    )
    return InputError(f"{sentence(row.where, row.problem)} {way}.")
