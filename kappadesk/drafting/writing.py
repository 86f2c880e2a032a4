"""Writes one draft of each kind, and checks it. These are plain functions over a `Model`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kappadesk.documents.passages import Passage
from kappadesk.drafting import checks
from kappadesk.drafting.checks import check_question, evidence_in, require
from kappadesk.drafting.kinds import Kind
from kappadesk.drafting.sources import Corpus, sentence_ends
from kappadesk.drafting.wording import FALSE_PREMISE, language_of, with_task
from kappadesk.evaluators.asking import YES_OR_NO, ask_verdict, list_of, record, text
from kappadesk.evaluators.base import Model
from kappadesk.evaluators.drafted import NO_ANSWER
from kappadesk.evaluators.quoting import ask, quote
from kappadesk.text.quotations import letters

CALLS = dict.fromkeys(Kind, 1) | {Kind.CONTINUE: 0, Kind.MULTI: 3, Kind.UNANSWERABLE: 2}  # usually, for one try
_BEST_PASSAGES = 5  # that must not answer an unanswerable question

_ROLE = "You write test questions for a system that answers from a team's documents."
_RULES = """\
Whoever is asked has not seen the passage, and must search many documents. So name the subject in full, and never \
write "the passage", "the text" or "this document". Copy any evidence word for word, as one unbroken stretch of one \
or two sentences. If the material offers nothing that fits, leave every field empty."""
_LANGUAGES = {"zh": "Write in Chinese.", "en": "Write in the language of the passage."}

_SINGLE = """\
Choose one fact in the passage that a reader could need, and quote the evidence for it. Then ask for that fact, as \
such a reader would, in other words than the passage's. The question has one short answer, which it does not \
contain, and which is not "yes" or "no"."""
_MULTI = """\
The passages are from different documents. Work in steps. Say what they have in common. Say what each adds that \
the others lack. Quote one piece of evidence from each of two or three of them. Then ask one question that takes all \
that evidence: a fact from one passage is needed to find, compare or work out a fact from another. Two questions \
joined by "and" do not count. The answer is short."""
_SUMMARY = """\
The passage is a document, or its beginning. Name its event or subject in one line, without the details. Then \
summarise what the document says about it, in two to four sentences with its main facts, and quote the evidence for \
the most important of them."""
_CORRECT = """\
Put one factual error into the text, which follows the passage. Choose a name, number, date or term that occurs in \
the text once, and copy it exactly. Then give a replacement of the same sort, which reads naturally and is false."""
_UNANSWERABLE = """\
Quote a sentence that names something in the passage. Then ask for a specific fact about that thing, which a reader \
could well want, but which the passage neither states nor implies, and which is not general knowledge. The question \
assumes nothing false."""
_FALSE_PREMISE = """\
Choose one fact in the passage, and quote the evidence for it. Then ask a natural question that takes the opposite, \
or a wrong value, for granted, and asks why, how or when. It must not ask whether that is so. Last, give the \
correction: one sentence that says what is true."""
_ANSWERS = """\
Do the passages, by themselves, hold the whole answer to the question? Use nothing that you know. Give "yes" only if \
no part of the answer is missing from them."""

_EVIDENCE, _QUESTION, _ANSWER = text("an exact quotation"), text("the question"), text("its short answer")
_WORD_EDGE = r"(?!(?<=[0-9A-Za-z])[0-9A-Za-z])"  # so that 12 is not found in 2012
_SECOND_QUESTION = re.compile(r"[?？].*\w.*[?？]|, and (what|who|when|where|which|how|why)\b", re.DOTALL)


@dataclass(frozen=True)
class Written:
    question: str
    reference: str
    evidence: list[dict[str, str]]  # each has a document's name, the quoted text, and the passage around it
    change: Sequence[str] = ()  # of `correct`: the true words, and the false ones in their place


def write(kind: Kind, passage: Passage, corpus: Corpus, model: Model) -> Written:
    """Raises DroppedError if the draft fails a check. Whether it repeats another is the caller's to check."""
    return _WRITERS[kind](passage, corpus, model)


def _single(passage: Passage, corpus: Corpus, model: Model) -> Written:
    reply = _ask(model, _SINGLE, [passage], evidence=_EVIDENCE, question=_QUESTION, answer=_ANSWER)
    check_question(reply["question"], reply["answer"], passage)
    return Written(reply["question"], reply["answer"], [evidence_in(reply["evidence"], [passage])])


def _multi(passage: Passage, corpus: Corpus, model: Model) -> Written:
    passages = [passage, *corpus.related(passage, 2)]
    require(len(passages) > 1, checks.NOTHING_RELATED)
    steps = {"shared": text("one sentence"), "different": text("a sentence for each"), "evidence": list_of(_EVIDENCE)}
    reply = _ask(model, _MULTI, passages, **steps, question=_QUESTION, answer=_ANSWER)
    question = reply["question"]
    check_question(question, reply["answer"], passage)
    require(not _SECOND_QUESTION.search(question), checks.TWO_QUESTIONS)
    evidence = [evidence_in(quotation, passages) for quotation in dict.fromkeys(reply["evidence"]) if quotation]
    quoted = [each for each in passages if each.document in {found["document"] for found in evidence}]
    require(evidence, checks.NO_EVIDENCE)
    require(len(quoted) > 1 and not any(_answers(model, [each], question) for each in quoted), checks.ONE_IS_ENOUGH)
    return Written(question, reply["answer"], evidence)


def _continue(passage: Passage, corpus: Corpus, model: Model) -> Written:
    beginning, rest = _halves(passage.text)
    require(letters(rest) not in letters(beginning), checks.GIVES_AWAY)
    question = with_task(Kind.CONTINUE, beginning, language_of(passage.text))
    return Written(question, rest, [evidence_in(rest, [passage])])


def _summary(passage: Passage, corpus: Corpus, model: Model) -> Written:
    require(corpus.related(passage, 1), checks.NOTHING_RELATED)
    reply = _ask(model, _SUMMARY, [passage], subject=text("one line"), summary=text("its summary"), evidence=_EVIDENCE)
    check_question(reply["subject"], reply["summary"], passage)
    require(corpus.search(reply["subject"], 1, without=passage.document), checks.NOTHING_RELATED)
    question = with_task(Kind.SUMMARY, reply["subject"], language_of(passage.text))
    return Written(question, reply["summary"], [evidence_in(reply["evidence"], [passage])])


def _correct(passage: Passage, corpus: Corpus, model: Model) -> Written:
    beginning, rest = _halves(passage.text)
    rest = rest[: next(iter(sentence_ends(rest)[1:]), None)].strip()  # two sentences are enough to hide an error
    schema = record(original=text("a few words of the text"), replacement=text("false words in their place"))
    instructions = f"{_ROLE}\n{_CORRECT} If the text states no fact, leave both empty."
    reply = ask(model, instructions, [quote("passage", beginning), quote("text", rest)], schema).data
    true, false = reply["original"], reply["replacement"]
    require(true and false, checks.NOTHING_TO_ASK)
    faulty, changed = re.subn(_WORD_EDGE + re.escape(true) + _WORD_EDGE, lambda _found: false, rest, count=1)
    require(changed, checks.NO_EVIDENCE)
    require(letters(true) != letters(false), checks.NO_ERROR)
    question = with_task(Kind.CORRECT, f"(1) {beginning}\n\n(2) {faulty}", language_of(passage.text))
    return Written(question, rest, [evidence_in(rest, [passage])], [true, false])


def _unanswerable(passage: Passage, corpus: Corpus, model: Model) -> Written:
    reply = _ask(model, _UNANSWERABLE, [passage], evidence=_EVIDENCE, question=_QUESTION)
    question, reference = reply["question"], NO_ANSWER[language_of(passage.text)]
    check_question(question, reference, passage)
    evidence = [evidence_in(reply["evidence"], [passage])]
    best = list(dict.fromkeys([passage, *corpus.search(question, _BEST_PASSAGES)]))
    require(not _answers(model, best, question), checks.ANSWERABLE)
    return Written(question, reference, evidence)


def _false_premise(passage: Passage, corpus: Corpus, model: Model) -> Written:
    fields = {"evidence": _EVIDENCE, "question": _QUESTION, "correction": text("what is true")}
    reply = _ask(model, _FALSE_PREMISE, [passage], **fields)
    check_question(reply["question"], reply["correction"], passage)
    reference = FALSE_PREMISE[language_of(passage.text)] + reply["correction"]
    return Written(reply["question"], reference, [evidence_in(reply["evidence"], [passage])])


def _ask(model: Model, task: str, passages: Sequence[Passage], **fields: Mapping[str, Any]) -> dict[str, Any]:
    instructions = f"{_ROLE}\n{task}\n{_RULES} {_LANGUAGES[language_of(passages[0].text)]}"
    return ask(model, instructions, _quoted(passages), record(**fields)).data


def _answers(model: Model, passages: Sequence[Passage], question: str) -> bool:
    reply = ask_verdict(model, _ANSWERS, [*_quoted(passages), quote("question", question)], YES_OR_NO)
    return bool(reply.data["verdict"] == "yes")


def _quoted(passages: Sequence[Passage]) -> list[str]:
    return [quote("passage", f"Title: {each.title}\n\n{each.text}") for each in passages]


def _halves(passage: str) -> tuple[str, str]:
    ends = sentence_ends(passage)
    require(ends, checks.NOTHING_TO_ASK)
    cut = min(ends, key=lambda end: abs(2 * end - len(passage)))
    rest = re.split(r"(?m)^#+ ", passage[cut:])[0].strip()  # nobody can foresee the next section
    require(rest, checks.NOTHING_TO_ASK)
    return passage[:cut].strip(), rest


_WRITERS: dict[Kind, Callable[[Passage, Corpus, Model], Written]] = {
    Kind.SINGLE: _single,
    Kind.MULTI: _multi,
    Kind.CONTINUE: _continue,
    Kind.SUMMARY: _summary,
    Kind.CORRECT: _correct,
    Kind.UNANSWERABLE: _unanswerable,
    Kind.FALSE_PREMISE: _false_premise,
}
