from kappadesk.formats.notices import Warn, unheard
from kappadesk.formats.records import LabelRecord, Row
from kappadesk.text.language import gettext as _


class ValueMap:
    """`--value THEIRS=OURS`, for labels and verdicts alike. THEIRS is matched after trimming and folding case."""

    def __init__(self, values: dict[str, str], warn: Warn = unheard) -> None:
        self._warn = warn
        self._ours = {theirs.strip().casefold(): ours.strip() for theirs, ours in values.items()}

    def ours(self, theirs: str) -> str:
        return self._ours.get(theirs.casefold(), theirs)

    def apply(self, row: Row) -> Row:
        """A label that is mapped to nothing is left out, and such a verdict has failed."""
        given, row.labels = row.labels, self._labels(row.labels)
        if given and not row.labels:
            row.blank_labels = tuple(given)
            self._warn(row.where, _("every label of the row was left out, which can bias a random sample"))
        for verdict in row.verdicts:
            if verdict.value:
                verdict.value = self.ours(verdict.value)
                if not verdict.value and verdict.score is None:
                    verdict.status = "failed"
        return row

    def _labels(self, labels: list[LabelRecord]) -> list[LabelRecord]:
        for label in labels:
            label.value, label.history = self.ours(label.value), self._labels(label.history)
        return [label for label in labels if label.value]
