"""A question whose row holds several systems' answers, in a list or by each system's name."""

from typing import Any

from kappadesk.formats.cells import Cells
from kappadesk.formats.headers import kind_of

_LISTS = ("answers", "responses", "outputs", "predictions", "completions", "generations", "candidates")
_BESIDE_GOLD = ("results", "responses", "predictions", "systems", "models")
_TEXTS = ("text", "content")


def nested_answers(row: Cells) -> list[Cells]:
    """A row for each of the answers, or none if the row is not of this kind."""
    own = [name for name in row if kind_of(name) == "answer"]
    for key, value in row.items():
        # Beside the row's own answer, a list of models' outputs may be the steps that led to it.
        may_hold = kind_of(key) in ("", "references") and (not own or (own == ["answer"] and key in _BESIDE_GOLD))
        if may_hold and type(value) in (list, dict) and (answers := _answers(key, value)):
            shared = {name: cell for name, cell in row.items() if name != key}
            renamed = {"answer": "response"} if own else {}  # so that `answer` is taken for the reference
            return [shared | {renamed.get(name, name): cell for name, cell in each.items()} for each in answers]
    return []


def _answers(key: str, value: Any) -> list[Cells]:
    if type(value) is dict:
        if key not in (*_LISTS, "results", "systems", "models") or any(map(kind_of, value)):
            return []
        as_texts = key == "responses" and all(type(item) is str for item in value.values())
        items = [{"answer": item} if as_texts else item for item in value.values()]
        value = [
            {"system": name} | item if type(item) is dict else item for name, item in zip(value, items, strict=True)
        ]
    answers = []
    for item in value:
        if type(item) is not dict:
            return []
        kinds = set(map(kind_of, item))
        text = next((name for name in _TEXTS if name in item and key in _LISTS and "answer" not in kinds), None)
        if "question" in kinds or not kinds & {"system", "model"}:
            return []
        # An id here is the answer's, and must not replace the question's.
        answers.append(
            {"answer" if name == text else name: cell for name, cell in item.items() if kind_of(name) != "id"}
        )
    return answers if any(kind_of(name) == "answer" for answer in answers for name in answer) else []
