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
    thoughts, stretches = _split(text)
    kept = "".join(text[start:end] for start, end in stretches)
    return "\n\n".join(map(str.strip, thoughts)).strip(), kept.strip() if thoughts else text


def final_stretches(text: str) -> list[tuple[int, int]]:
    """Where the final answer is in the text: together, these slices are `final_answer(text)`."""
    thoughts, stretches = _split(text) if "<" in text else ([], [(0, len(text))])
    if not thoughts:
        return stretches
    filled = [(start, end) for start, end in stretches if text[start:end].strip()]
    if not filled:
        return []
    first, last = filled[0][1] - len(text[slice(*filled[0])].lstrip()), len(text[: filled[-1][1]].rstrip())
    return [(max(start, first), min(end, last)) for start, end in stretches if max(start, first) < min(end, last)]


def _split(text: str) -> tuple[list[str], list[tuple[int, int]]]:
    """The pieces of reasoning, and the start and end of each stretch between them."""
    thoughts: list[str] = []
    stretches: list[tuple[int, int]] = []
    kept, done, place = "", 0, 0
    while tag := _TAG.search(text, place):
        place, before = tag.end(), text[done : tag.start()]
        if tag["opening"]:
            end = _END.search(text, place)
            if not end and (kept + before).strip():
                break
            thoughts.append(text[place : end.start() if end else None])
            kept += before
            stretches.append((done, tag.start()))
            done = place = end.end() if end else len(text)
        elif not (tag["code"] or thoughts or "<think" in before.lower()):
            thoughts.append(before)
            done = place
    return thoughts, [*stretches, (done, len(text))]


def final_answer(text: str) -> str:
    return split_reasoning(text)[1]
