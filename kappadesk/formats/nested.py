"""A question whose row holds several systems' answers, in a list or by each system's name."""

from typing import Any

from kappadesk.formats.cells import Cells
from kappadesk.formats.headers import kind_of

_LISTS = ("answers", "responses", "outputs", "predictions", "completions", "generations", "candidates")
_TEXTS = ("text", "content")


def nested_answers(row: Cells) -> list[Cells]:
    """A row for each of the answers, or none if the row is not of this kind."""
    for key, value in row.items():
        if type(value) in (list, dict) and value and (answers := _answers(key, value)):
            shared = {name: cell for name, cell in row.items() if name != key}
            # Beside the systems' own, a plain `answer` is the gold answer.
            if "answer" in shared and not any(kind_of(name) == "references" for name in shared):
                shared["references"] = shared.pop("answer")
            return [shared | answer for answer in answers]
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
