"""The fixed words of questions and references. They follow the document's language, and not the reader's."""

import re
import unicodedata
from collections import Counter

from kappadesk.drafting.kinds import Kind

# The task stands in the question itself, so that a service which is sent only that text knows what to do.
_TASKS = {
    Kind.CONTINUE: {"en": "Continue this text, in its own language:\n\n", "zh": "请续写下面的文字：\n\n"},
    Kind.SUMMARY: {
        "en": "Write a short summary of this, in its own language:\n\n",
        "zh": "请为下面的主题写一段摘要：\n\n",
    },
    Kind.CORRECT: {
        "en": "The second part of this text has a factual error. Give that part, corrected:\n\n",
        "zh": "下面的文字中，第二部分有一处事实错误。请给出改正后的第二部分：\n\n",
    },
}
FALSE_PREMISE = {"en": "The question rests on a false premise. ", "zh": "问题的前提不成立。"}
_LETTERS_PER_CHARACTER = 4  # a Chinese character says about as much
_KANA = re.compile("[\u3041-\u30fa]")


def scripts_in(text: str) -> Counter[str]:
    """How much of the text is in each script, such as LATIN or CJK."""
    found = Counter(unicodedata.name(letter, "?").split()[0] for letter in text if letter.isalpha())
    return Counter({name: count * (_LETTERS_PER_CHARACTER if name == "CJK" else 1) for name, count in found.items()})


def main_script(text: str) -> str:
    return next((name for name, _count in scripts_in(text).most_common(1)), "")


def language_of(text: str) -> str:
    """Any language but Chinese gets the English wording."""
    return "zh" if main_script(text) == "CJK" and not _KANA.search(text) else "en"


def with_task(kind: Kind, text: str, language: str) -> str:
    return _TASKS[kind][language] + text


def without_task(question: str) -> str:
    for tasks in _TASKS.values():
        for task in tasks.values():
            question = question.removeprefix(task)
    return question
