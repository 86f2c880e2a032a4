"""What `learned` reads from an answer. Stored coefficients go by these names, so a name keeps its meaning."""

import math
import re
from collections.abc import Sequence

from kappadesk.evaluators.base import Case
from kappadesk.evaluators.references import plain_answer
from kappadesk.text.refusals import is_refusal
from kappadesk.text.tokens import answer_tokens, overlap_f1

_NUMBER = re.compile(r"\d+")


def lexical_features(case: Case) -> dict[str, float]:
    text = plain_answer(case.without_reasoning())
    answer, asked = answer_tokens(text), set(answer_tokens(case.question))
    features = {
        "length": math.log1p(len(answer)),
        "declines": float(not answer or is_refusal(text)),
        "repeats-question": _share(answer, asked),
    }
    if case.contexts:
        features |= {"has-passages": 1.0, "in-passages": _share(answer, set(answer_tokens(" ".join(case.contexts))))}
    for reference in filter(None, map(answer_tokens, case.references)):
        for name, value in _against(answer, reference, asked).items():
            features[name] = max(value, features.get(name, 0.0))
    return features


def _against(answer: list[str], reference: list[str], asked: set[str]) -> dict[str, float]:
    said, wanted = f" {' '.join(answer)} ", f" {' '.join(reference)} "
    numbers, wanted_numbers = set(_NUMBER.findall(said)), _NUMBER.findall(wanted)
    letters, wanted_letters = _trigrams(said), _trigrams(wanted)
    return {
        "has-reference": 1.0,
        "exact-match": float(answer == reference),
        "contains": float(wanted in said),
        "inside-reference": float(bool(answer) and said in wanted),
        "token-f1": overlap_f1(answer, reference),
        "token-precision": _share(answer, set(reference)),
        "token-recall": _share(reference, set(answer)),
        "new-token-recall": _share([token for token in reference if token not in asked], set(answer)),
        "letter-precision": _share(letters, set(wanted_letters)),
        "letter-recall": _share(wanted_letters, set(letters)),
        "reference-length": math.log1p(len(reference)),
        "reference-has-number": float(bool(wanted_numbers)),
        "number-recall": _share(wanted_numbers, numbers),
        "other-number": float(bool(wanted_numbers and numbers - set(wanted_numbers) - asked)),
    }


def _share(items: Sequence[str], among: set[str]) -> float:
    return sum(item in among for item in items) / len(items) if items else 0.0


def _trigrams(text: str) -> list[str]:
    return [text[start : start + 3] for start in range(len(text) - 2)]
