"""Why a draft is dropped, and the checks that need no model."""

import re
from collections import defaultdict
from collections.abc import Sequence

from kappadesk.documents.passages import Passage
from kappadesk.drafting.wording import main_script, scripts_in, without_task
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.quotations import find_quotation, letters
from kappadesk.text.tokens import contains, overlap_f1, words

NOTHING_TO_ASK = _("The model found nothing to ask in the passage.")
NO_EVIDENCE = _("The quoted evidence is not in the passage.")
NEEDS_PASSAGE = _("The question cannot be understood without the passage.")
GIVES_AWAY = _("The question gives its answer away.")
OTHER_LANGUAGE = _("The question is not in the document's language.")
NOTHING_RELATED = _("No other document has a related passage.")
ONE_IS_ENOUGH = _("One passage alone answers the question.")
TWO_QUESTIONS = _("The question is two separate questions.")
ANSWERABLE = _("The documents do answer the question.")
NO_ERROR = _("The model's change makes no error.")
REPEATS = _("The question repeats another.")

_SHORTEST_EVIDENCE = 6  # letters
_NEARLY_SAME = 0.8  # the F1 of two questions' words
_SOURCE = r"(text|passage|document|article|excerpt|paragraph|context|section)s?"
_POINTS_AT_SOURCE = re.compile(
    rf"\b(according to|based on|(mentioned|described|stated|listed|discussed|given|shown) in) the {_SOURCE}\b"
    rf"|\b(this|these|the (above|given|provided|following)) {_SOURCE}\b|\b(mentioned|described|listed|shown) above\b"
    rf"|\bthe {_SOURCE} (say|state|mention|describe|suggest)s?\b"
    r"|\bin the (text|passage|excerpt) ?[,?]|\bpassage [1-3]\b"
    r"|(根据|依据|按照)(以上|上述|所给|给定|这[段篇份])?的?(文本|文章|文档|材料|段落|文字|内容)"
    r"|(?<![中英日论正条])文中|(?<!上)下文|上文|本文(?!件)|上述|[该这][段篇]",
    re.IGNORECASE,
)


class DroppedError(Exception):
    """The draft has failed a check. Its message is one of the reasons above."""


def require(passed: object, reason: str) -> None:
    if not passed:
        raise DroppedError(reason)


def evidence_in(quotation: str, passages: Sequence[Passage]) -> dict[str, str]:
    """The quotation in its passage's own spelling, with that passage and its document's name."""
    for passage in passages if len(letters(quotation)) >= _SHORTEST_EVIDENCE else ():
        if found := find_quotation(quotation, passage.text):
            return {"document": passage.document, "text": found, "passage": passage.text}
    raise DroppedError(NO_EVIDENCE)


def check_question(question: str, answer: str, passage: Passage) -> None:
    require(letters(question) and answer.strip(), NOTHING_TO_ASK)
    scripts = scripts_in(passage.text)
    require(scripts_in(question)[main_script(passage.text)] and scripts[main_script(question)], OTHER_LANGUAGE)
    require(not _POINTS_AT_SOURCE.search(question), NEEDS_PASSAGE)
    require(not contains(question, answer), GIVES_AWAY)


class Asked:
    """The questions so far. One repeats another if it has its letters, or its reference and nearly its words."""

    def __init__(self) -> None:
        self._by_text: dict[str, object] = {}
        self._by_reference: dict[str, list[tuple[object, str]]] = defaultdict(list)

    def add(self, name: object, question: str, reference: str) -> None:
        self._by_text.setdefault(letters(question), name)
        self._by_reference[letters(reference)].append((name, question))

    def is_repeat(self, name: object, question: str, reference: str) -> bool:
        """What was added under the same name does not count."""
        own = words(without_task(question))
        return self._by_text.get(letters(question), name) != name or any(
            other != name and overlap_f1(own, words(without_task(text))) >= _NEARLY_SAME
            for other, text in self._by_reference.get(letters(reference), ())
        )
