"""Logs with a whole chat on each row, as a list of messages."""

from collections.abc import Iterable
from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.headers import (
    ASKED_AT_NAMES,
    CONVERSATION_NAMES,
    LOG_TIME_NAMES,
    kind_of,
    precedence,
    same_name,
    words,
)
from kappadesk.formats.native import ROLES
from kappadesk.formats.tools.base import Cells, Format, flattened
from kappadesk.formats.tools.chats import content_of, named
from kappadesk.text.language import gettext as _

CHAT_NAMES = ("messages", "conversation", "conversations", "chat", "dialogue", "turns", "transcript")
SOURCE_NAMES = ("sources", "citations")
SPEAKERS = ROLES | {"gpt": "assistant", "model": "assistant", "customer": "user"}
KNOWN_ROLES = {"user", "assistant", "system", "developer", "tool", "function"}


class ChatLog(Format):
    key = "chat"
    title = "Chat log"
    fields = {"asked_at": "asked_at", "conversation": "conversation"}

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        return bool(_chat_key(entry.cells)) and not any(kind_of(key) == "question" for key in entry.cells)

    def rows(self, entry: Entry) -> Iterable[Cells]:
        row = dict(entry.cells)
        given = cells.objects(row.pop(_chat_key(row) or "messages"))
        chat = [message for message in map(_message, given) if _has_words(message)]
        for role in {message["role"] for message in chat} - KNOWN_ROLES:
            message = _("messages from “%(role)s” are neither questions nor answers; the roles are user and assistant")
            self.warn(entry.where, message % {"role": role[:80]})
        own_id, shared_id = _take(row, [key for key in row if kind_of(key) == "id"]), _take(row, CONVERSATION_NAMES)
        conversation = cells.name(own_id if shared_id is None else shared_id)
        common = {"conversation": conversation, "asked_at": _take(row, (*ASKED_AT_NAMES, *LOG_TIME_NAMES))}
        if named(row, "contexts") is None:
            row["contexts"] = _take(row, SOURCE_NAMES)
        turns = _turns(chat, _take(row, sorted((key for key in row if kind_of(key) == "answer"), key=precedence)))
        for number, turn in enumerate(turns, 1):
            is_last = number == len(turns)
            if not is_last and not (self.options.every_turn and "answer" in turn):
                continue
            # The row's labels, references and sources are about its last answer.
            about = {key: cell for key, cell in row.items() if is_last or _holds_for_every_turn(key)}
            # A turn has its own id, so that a chat can be imported again after it has gone on.
            numbered = conversation and f"{conversation}:{number}"
            turn_id = own_id if is_last and None not in (own_id, shared_id) else numbered
            yield flattened(about) | common | {"id": turn_id} | turn


def _chat_key(row: Cells) -> str:
    return next((key for key, value in row.items() if same_name(key, CHAT_NAMES) and _is_chat(value)), "")


def _is_chat(value: Any) -> bool:
    chat = cells.decoded(value)
    first = chat[0] if type(chat) is list and chat else None
    return type(first) is dict and bool({"role", "from", "speaker"} & first.keys())


def _message(given: Cells) -> Cells:
    role = words(cells.name(given.get("role") or given.get("from") or given.get("speaker")))
    content = next((given[key] for key in ("content", "value", "text") if key in given), "")
    return given | {"role": SPEAKERS.get(role, role), "content": content_of({"content": content})}


def _has_words(message: Cells) -> bool:
    """An assistant's empty reply is an answer, unless it only calls a tool."""
    return bool(message["content"].strip()) or (message["role"] == "assistant" and not message.get("tool_calls"))


def _turns(chat: list[Cells], answer_beside: Any) -> list[Cells]:
    """A user's message and the last reply to it. Words after the last reply, such as thanks, are no turn."""
    turns: list[Cells] = []
    for place, message in enumerate(chat):
        if message["role"] == "user":
            history = [{"role": earlier["role"], "content": earlier["content"]} for earlier in chat[:place]]
            turns.append({"question": message["content"], "history": history})
            if (time := _take(message, LOG_TIME_NAMES)) is not None:
                turns[-1]["asked_at"] = time
        elif message["role"] == "assistant" and turns:
            turns[-1]["answer"] = message["content"]
            if contexts := named(message, "contexts") or _take(message, SOURCE_NAMES):
                turns[-1]["contexts"] = contexts
    if not turns:
        raise cells.CellError(_("the chat has no message from the user"))
    if answer_beside is not None:
        turns[-1]["answer"] = answer_beside
    return turns[: max((place for place, turn in enumerate(turns, 1) if "answer" in turn), default=len(turns))]


def _take(row: Cells, names: Iterable[str]) -> Any:
    """Removes the first of these columns that has a value, and returns the value."""
    keys = (same_name(name, row) for name in names)
    return next((row.pop(key) for key in keys if key and not cells.is_blank(row[key])), None)


def _holds_for_every_turn(header: str) -> bool:
    return kind_of(header) in ("system", "model", "meta", "slice")
