"""Reads the verdict of a user's own judge, a function or a prompt, as a Judgement on a criterion's scale."""

import math
import reprlib
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from numbers import Real
from typing import Any

from kappadesk.errors import InputError, JudgingError
from kappadesk.evaluators import marking
from kappadesk.evaluators.base import Judgement
from kappadesk.rubrics.scale import Scale
from kappadesk.text.language import gettext as _
from kappadesk.text.language import gettext_noop

Bounds = tuple[float, float]  # the numbers that stand for the worst and the best
OUT_OF_RANGE = gettext_noop("If the judge has another scale, give it, such as 1:5.")  # ends such a failure's reason
_PROBLEMS = {
    "score": (
        gettext_noop("The score %(said)s is not a number."),
        gettext_noop("The score %(said)s is not from %(low)s to %(high)s."),
    ),
    "confidence": (
        gettext_noop("The confidence %(said)s is not a number."),
        gettext_noop("The confidence %(said)s is not from %(low)s to %(high)s."),
    ),
}


def read_bounds(scale: str | Bounds | None) -> Bounds | None:
    """From LOW:HIGH, as `--scale` takes it, or from a pair. None for nothing."""
    text = scale if isinstance(scale, str) else ":".join(map(str, scale or ()))
    if not text.strip():
        return None
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        low = high = math.nan
    if not (math.isfinite(high - low) and low < high):
        message = _("“%(scale)s” is not a scale. Give the lowest and the highest score, as in 1:5.")
        raise InputError(message % {"scale": text})
    return low, high


def write_bounds(bounds: Bounds | None) -> str:
    return ":".join(f"{end:.12g}" for end in bounds or ())


def judgement_of(result: Any, scale: Scale, bounds: Bounds | None = None, answer: str = "") -> Judgement:
    """Raises JudgingError for whatever is not clearly a verdict. Spans are looked for in `answer`."""
    if scale.unit == "span" and (marks := _marks(result)):
        return marking.judgement(scale, answer, *marks)
    if isinstance(result, Judgement):
        if result.status != "scored":
            return Judgement(result.status, reason=result.reason)
        result, bounds = vars(result) | {"value": result.value or None}, None  # its score is from 0 to 1 already
    given = result if isinstance(result, Mapping) else {"value": result}
    if "value" not in given and "score" not in given:
        raise JudgingError(
            gettext_noop("The verdict %(said)s has neither “value” nor “score”.") % {"said": shown(result)}
        )
    said, number, confidence = (_plain(given.get(key), scale) for key in ("value", "score", "confidence"))
    reason = "" if given.get("reason") is None else str(given["reason"])
    if said is None and number is None:
        return Judgement("not_applicable", reason=reason)
    value, score = ("", None) if said is None else _value_or_score(said, scale, bounds)
    if number is not None:
        score = float(number) if isinstance(number, bool) else _share(number, bounds, "score")
    if confidence is not None:
        confidence = _share(confidence, (0, 1), "confidence")
    return Judgement(value=value, score=score, confidence=confidence, reason=reason)


def _marks(result: Any) -> tuple[Any, str] | None:
    """The spans and the reason, where a verdict is a list of quotations or has `spans`."""
    if isinstance(result, Judgement) and result.status == "scored":
        result = result.detail | {"reason": result.reason}
    if isinstance(result, Mapping) and result.get("spans") is not None:
        return result["spans"], str(result.get("reason") or "")
    return (result, "") if isinstance(result, list | tuple) else None


def shown(result: Any) -> str:
    """Short enough for the reason of a failure."""
    return f"“{result[:60]}{'…' * (len(result) > 60)}”" if isinstance(result, str) else reprlib.repr(result)


def _plain(value: Any, scale: Scale) -> Any:
    if isinstance(value, Enum):  # `auto()` numbers its members in any order, so a name that is an option comes first
        return value.value if isinstance(value.value, str) else scale.find(value.name, merged=True) or value.value
    return value.item() if getattr(value, "shape", None) == () else value  # a scalar of NumPy or PyTorch


def _value_or_score(said: Any, scale: Scale, bounds: Bounds | None) -> tuple[str, float | None]:
    """Without bounds, the whole number 1 is the option “1” where there is one, and 1.0 is the best score."""
    if isinstance(said, bool):
        if scale.top_class == scale.bottom_class:
            raise JudgingError(
                gettext_noop("The verdict is %(said)s, and “%(criterion)s” has no best and worst option.")
                % {"said": said, "criterion": scale.name}
            )
        return scale.top_class if said else scale.bottom_class, None
    may_be_option = isinstance(said, str | int) and not (bounds and _number(said) is not None)
    if may_be_option and (value := scale.find(str(said), merged=True)):
        return value, None
    if _number(said) is None:
        options = ", ".join(dict.fromkeys(scale.values + scale.classes))
        raise JudgingError(
            gettext_noop("The verdict %(said)s is not a number, nor one of: %(options)s.")
            % {"said": shown(said), "options": options}
        )
    return "", _share(said, bounds, "score")


def _number(said: Any) -> float | None:
    try:
        return float(said) if isinstance(said, Real | Decimal | str) else None
    except (ValueError, OverflowError):
        return None


def _share(said: Any, bounds: Bounds | None, what: str) -> float:
    low, high = bounds or (0, 1)
    number, (not_a_number, out_of_range) = _number(said), _PROBLEMS[what]
    if number is None or math.isnan(number):
        raise JudgingError(not_a_number % {"said": shown(said)})
    slack = (high - low) * 1e-6  # a cosine in single precision can come out as 1.0000001
    if not low - slack <= number <= high + slack:
        advice = "" if bounds else f" {OUT_OF_RANGE}"
        raise JudgingError(out_of_range % {"said": f"{number:g}", "low": f"{low:g}", "high": f"{high:g}"} + advice)
    return min(max((number - low) / (high - low), 0.0), 1.0)
