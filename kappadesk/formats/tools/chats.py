"""The question and the answer inside what a tool recorded as a model's input and output."""

from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.headers import kind_of, precedence
from kappadesk.formats.native import turns


def named(data: dict[str, Any], kind: str) -> Any:
    """The value under the best key for this kind of field, or None."""
    keys = sorted((key for key in data if kind_of(key) == kind), key=precedence)
    return data[keys[0]] if keys else None


def asked(value: Any) -> dict[str, Any]:
    """The columns `question` and, for a chat, `history`."""
    if type(value) is dict:
        inner = named(value, "question") or value.get("messages") or value.get("kwargs") or value.get("args")
        return asked(inner) if inner else {"question": cells.text(value)}
    if _is_chat(value):
        chat = turns([message | {"content": content_of(message)} for message in value])
        last = max((place for place, turn in enumerate(chat) if turn["role"] == "user"), default=len(chat) - 1)
        return {"question": chat[last]["content"], "history": chat[:last]}
    if type(value) is list and len(value) == 1:
        return asked(value[0])
    return {"question": cells.text(value)}


def answered(value: Any) -> Any:
    if _is_chat(value):
        return content_of(value[-1])
    if type(value) is not dict:
        return value
    if value.get("choices"):
        return answered(value["choices"][0].get("message"))
    if "content" in value:
        return content_of(value)
    inner = named(value, "answer")
    if inner is None and value.get("messages"):
        inner = value["messages"]
    return value if inner is None else answered(inner)


def _is_chat(value: Any) -> bool:
    return type(value) is list and bool(value) and all(type(item) is dict and "content" in item for item in value)


def content_of(message: dict[str, Any]) -> str:
    content = message["content"]
    return "\n".join(cells.passages(content)) if type(content) is list else cells.text(content)
