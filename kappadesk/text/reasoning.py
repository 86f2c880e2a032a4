"""Parts a model's reasoning, written between <think> tags, from its final answer."""

import re

_CLOSING = r"</think(?:ing)?>"
_TAG = re.compile(
    r"(?P<code>```.*?```|`[^`\n]*`)"
    r"|(?:^|(?<=[.!?。！？>]))[ \t]*(?P<opening><think(?:ing)?>)"
    rf"|(?:^|(?<=[.!?。！？]))[ \t]*{_CLOSING}|{_CLOSING}(?=[ \t\r]*\n)",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
_END = re.compile(_CLOSING, re.IGNORECASE)
_ANY = re.compile("</?think", re.IGNORECASE)


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning, and the final answer. A tag in code or in mid-sentence is only mentioned, and stays.

    A closing tag alone ends reasoning that the chat template opened. An opening tag that starts the text and is never
    closed means that the model was cut off, and gave no answer.
    """
    if "<" not in text or not _ANY.search(text):
        return "", text
    thoughts: list[str] = []
    kept, done, place = "", 0, 0
    while tag := _TAG.search(text, place):
        place, before = tag.end(), text[done : tag.start()]
        if tag["opening"]:
            end = _END.search(text, place)
            if not end and (kept + before).strip():
                break
            thoughts.append(text[place : end.start() if end else None])
            kept += before
            done = place = end.end() if end else len(text)
        elif not (tag["code"] or thoughts or "<think" in before.lower()):
            thoughts.append(before)
            done = place
    return "\n\n".join(map(str.strip, thoughts)).strip(), (kept + text[done:]).strip() if thoughts else text


def final_answer(text: str) -> str:
    return split_reasoning(text)[1]
