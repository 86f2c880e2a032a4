"""The probability that a model gave to its verdict, among the options."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any


def choice_confidence(logprobs: Sequence[Any], field: str, chosen: str, options: Sequence[str]) -> float | None:
    """Spelling variants are summed, and tokens that begin no option are left out. None where it cannot be told."""
    try:
        return _confidence(logprobs, field, chosen.casefold(), [option.casefold() for option in options])
    except (KeyError, TypeError, AttributeError, ValueError):  # a verdict stands without its confidence
        return None


def _confidence(tokens: Sequence[Mapping[str, Any]], field: str, chosen: str, options: list[str]) -> float | None:
    text = "".join(token["token"] for token in tokens)
    keys = list(re.finditer(rf'(?<!\\)"{re.escape(field)}"\s*:', text, re.IGNORECASE))
    start = keys[-1].end() if keys else len(text) - len(text.rpartition("</think>")[2])
    confidence, end = 1.0, 0
    for token in tokens:
        begin, end = end, end + len(token["token"])
        if end <= start or not _bare(text[start:end]):
            continue
        left = _continued(text[start:end], options)
        if chosen not in left:
            return None
        alternatives = {other["token"]: other["logprob"] for other in token.get("top_logprobs") or ()}
        if not alternatives:
            confidence *= math.exp(min(token["logprob"], 0))
        else:
            alternatives.setdefault(token["token"], token["logprob"])
            written, lead = text[start:begin], text[begin:start]
            weights = [
                (math.exp(min(logprob, 0)), _continued(written + other[len(lead) :], options))
                for other, logprob in alternatives.items()
                if other.startswith(lead)
            ]
            total = sum(weight for weight, reached in weights if reached)
            if not total > 0:
                return None
            confidence *= sum(weight for weight, reached in weights if chosen in reached) / total
        if len(left) == 1:  # "1" may still become "10", so one token does not always decide
            return confidence if math.isfinite(confidence) else None
    return None


def _bare(text: str) -> str:
    return text.lstrip(" \t\n\"'`*").casefold()


def _continued(text: str, options: Sequence[str]) -> list[str]:
    """The options that a value starting with this text can still be."""
    value, *closed = re.split(r'["}\n]', _bare(text), maxsplit=1)
    if closed:
        return [option for option in options if option == value.strip()]
    return [option for option in options if value and option.startswith(value)]
