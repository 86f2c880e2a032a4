"""Numbers and reasons as a reader meets them."""

from collections.abc import Callable, Iterable, Sequence

from kappadesk.report.blocks import Cell, Matrix, MatrixCell, named
from kappadesk.report.values import Dominance, Table
from kappadesk.rubrics.presets import translated
from kappadesk.rubrics.scale import Scale, Unit
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.text.language import gettext as _
from kappadesk.text.language import ngettext
from kappadesk.text.numbers import number

Style = Callable[[float], str]

WIDE = 0.08


def decimal(value: float) -> str:
    return number(value, 2)


def signed(value: float) -> str:
    return ("+" if round(value, 2) > 0 else "") + decimal(value)


def percent(share: float) -> str:
    """Nearly none is not none, and nearly all is not all."""
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{number(100 * share, 0 if share in (0, 1) else 1)}%"


def whole_percent(share: float) -> str:
    return percent(share) if share < 0.01 or share > 0.99 else f"{share:.0%}"


def _fitting(estimate: Estimate, style: Style) -> Style:
    """Tenths of a percent mean nothing beside a wide interval."""
    return whole_percent if style is percent and (estimate.width or 0) > WIDE else style


def points(share: float) -> str:
    return ("+" if round(share, 3) > 0 else "") + number(100 * share, 1)


def count(value: float) -> str:
    """A tie makes a fraction."""
    return number(value, 1).removesuffix(".0")


def plain(value: float) -> str:
    return f"{value:zg}".replace("-", "−")


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value, 3)


def listed(names: Iterable[str]) -> str:
    return _(", ").join(names)


def names(given: Iterable[str]) -> str:
    return listed(map(named, given))


def joined(*sentences: str) -> str:
    """Chinese puts no space between sentences."""
    return " ".join(filter(None, sentences)).replace("。 ", "。")


def things(unit: Unit, n: int) -> str:
    phrases = {
        "answer": ngettext("%(n)s answer", "%(n)s answers", n),
        "statement": ngettext("%(n)s statement", "%(n)s statements", n),
        "citation": ngettext("%(n)s citation", "%(n)s citations", n),
        "passage": ngettext("%(n)s passage", "%(n)s passages", n),
    }
    return phrases["answer" if unit == "span" else unit] % {"n": count(n)}


def questions(n: int) -> str:
    return ngettext("%(n)s question", "%(n)s questions", n) % {"n": count(n)}


def interval(estimate: Estimate, style: Style = decimal) -> str:
    """Empty where nothing was left to estimate."""
    if estimate.low is None or estimate.high is None or estimate.low == estimate.high:
        return ""
    return _("%(low)s to %(high)s") % {"low": style(estimate.low), "high": style(estimate.high)}


def stated(estimate: Estimate, style: Style = decimal) -> str:
    if estimate.value is None:
        return reason(estimate.reason)
    style = _fitting(estimate, style)
    if ends := interval(estimate, style):
        return _("%(value)s (%(interval)s)") % {"value": style(estimate.value), "interval": ends}
    return style(estimate.value)


def not_subtracted(difference: Estimate, a: Estimate, b: Estimate, *, paired: bool = True) -> str:
    """Why a difference is not what a reader gets from the two scores as shown. Empty where it is."""
    if difference.value is None or a.value is None or b.value is None:
        return ""
    if round(round(a.value, 2) - round(b.value, 2), 2) == round(difference.value, 2):
        return ""
    if abs(a.value - b.value - difference.value) < 0.0005:
        return _("The difference is not quite the scores subtracted, since they are rounded.")
    if not paired:
        return _("The difference is not quite the scores subtracted: it is estimated by itself, unpaired.")
    if abs(a.value - b.value - difference.value) > 0.1:
        return _(
            "The difference is far from the scores subtracted, since each score has its sample's luck. "
            "It is estimated question by question."
        )
    return _("The difference is not quite the scores subtracted: it is estimated question by question.")


def reason(code: Reason | None) -> str:
    reasons: dict[Reason | None, str] = {
        Reason.NO_LABELS: _("no labels"),
        Reason.TOO_FEW_LABELS: _("too few labels"),
        Reason.NO_PAIRS: _("nothing to compare"),
        Reason.ONE_CLASS: _("only one class"),
        Reason.NO_VARIATION: _("no variation"),
        Reason.NO_CASES: _("no cases"),
        Reason.TOO_FEW_RATERS: _("too few people"),
        Reason.NO_JUDGE: _("no verdicts"),
        Reason.JUDGE_INCOMPLETE: _("judging unfinished"),
        Reason.JUDGE_UNEVEN: _("judged unevenly"),
        Reason.JUDGE_DRIFTED: _("the judge has changed"),
        Reason.NO_HISTORY: _("too few labels on other releases"),
        Reason.NO_RANDOM_SAMPLE: _("no random sample"),
        Reason.PARTLY_SAMPLED: _("only partly sampled"),
        Reason.DIFFERENT_RATERS: _("different people labelled them"),
    }
    return reasons.get(code) or _("does not apply")


def dominance_warning(dominant: Dominance) -> str:
    return _(
        "One class dominates: “%(name)s” is %(share)s of all that was said. Agreeing by chance is then easy, so kappa "
        "can be low even where agreement is high. Read it beside Gwet's AC1 and the recall of the rarer classes."
    ) % {"name": translated(dominant.name), "share": percent(dominant.share)}


def estimate_cell(estimate: Estimate, style: Style = decimal, badge: str = "") -> Cell:
    if estimate.value is None:
        return Cell("–", reason(estimate.reason), estimate=estimate, numeric=True)
    style = _fitting(estimate, style)
    return Cell(
        style(estimate.value), interval(estimate, style) or _("all labelled"), None, estimate, True, badge=badge
    )


def number_cell(value: float | None, style: Style = count, detail: str = "") -> Cell:
    return Cell("–" if value is None else style(value), detail, value, numeric=True)


def class_cell(scale: Scale, name: str) -> Cell:
    return Cell(translated(name), tone=scale.tone(name))


def heading(first: str, *numeric: str) -> list[Cell]:
    return [Cell(first), *(Cell(title, numeric=True) for title in numeric)]


def matrix(
    title: str,
    sides: tuple[str, str],
    scale: Scale,
    classes: Sequence[str],
    table: Table,
    note: str,
    url_of: Callable[[str, str], str] = lambda row, column: "",
) -> Matrix:
    def cell(row: str, column: str, value: float, total: float) -> MatrixCell:
        shade = 1 + min(3, int(4 * value / total)) if value else 0
        label = f"{sides[0]}: {translated(row)}, {sides[1]}: {translated(column)}, {count(value)}"
        shown = Cell(count(value), number=value, numeric=True, url=url_of(row, column))
        return MatrixCell(shown, shade, row == column, label)

    rows = [
        (class_cell(scale, row), [cell(row, *pair, sum(counts)) for pair in zip(classes, counts, strict=True)])
        for row, counts in zip(classes, table, strict=True)
    ]
    return Matrix(title, *sides, [class_cell(scale, name) for name in classes], rows, note)
