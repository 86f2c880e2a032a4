"""A user's own prompt as a judge. It is sent as one message, with its placeholders filled in and nothing added."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import regex

from kappadesk.errors import InputError, JudgingError, NotApplicableError
from kappadesk.evaluators.base import Case, Evaluator, Input, Judgement, Model, Setting, Setup
from kappadesk.evaluators.results import judgement_of, read_bounds
from kappadesk.rubrics.scale import Scale
from kappadesk.text import placeholders
from kappadesk.text.language import gettext
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.patterns import user_pattern
from kappadesk.text.replies import excerpt, final_reply, only_object

FIELDS = ("question", "answer", "references", "contexts", "passages", "history", "meta")
_VERDICT_KEYS = ("verdict", "value", "score", "grade", "label", "rating")
_REASON_KEYS = ("reason", "reasoning", "explanation", "rationale")
_LONGEST_REASON = 2000
_SECONDS_TO_MATCH = 2  # a careless pattern can take years, and hold up the whole server
_WORD_BEFORE = regex.compile(r"(?r)\p{Latin}$")
_WORD_AFTER = regex.compile(r"(?i)(?!(?:e?s|e?d)\b)\p{Latin}")  # “passed” is still “pass”
_NEGATION = regex.compile(r"(?ir)(?:(?:\bnot|\bnon|n['’]t)[ *\"“-]+(?:\w+ly |an? |quite )?|[不非未][太够是]?)$")
_RANGE = regex.compile(r"(?:[-–~,]| ?(?:or|to|到|或) ?)\d")
_OUT_OF = regex.compile(r" ?(?:/|out of) ?(\d+)")


def needs_of(prompt: str) -> tuple[Input, ...]:
    needable: tuple[Input, ...] = ("references", "contexts")
    return tuple(each for each in needable if each in placeholders.fields_in(prompt))


def check(prompt: str, settings: Mapping[str, Any], scale: Scale) -> None:
    """Raises InputError for a template that could judge no answer."""
    found = list(placeholders.PLACEHOLDER.finditer(prompt))
    if not found:
        raise InputError(gettext("A template needs a placeholder, such as {question} or {answer}."))
    for each in found:
        placeholders.check_known(placeholders.name_of(each), FIELDS)
    if settings["parse"] and settings["field"]:
        raise InputError(gettext("Read the verdict by a regular expression or from a JSON field, and not both."))
    user_pattern(settings["parse"])
    bounds = read_bounds(settings["scale"])
    for meaning in _meanings(settings["map"]).values():
        try:
            judgement_of(meaning, scale, bounds)
        except JudgingError as error:
            raise InputError(f"The map cannot be used. {error}") from None


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    if not case.passages and "passages" in placeholders.fields_in(setup.prompt):
        raise NotApplicableError(_("The question has no passages."))
    prompt = placeholders.fill(setup.prompt, vars(case))
    reply = final_reply(model.complete([{"role": "user", "content": prompt}]))
    settings, reason = setup.settings, reply
    if settings["parse"]:
        said: list[Any] = _matches(settings["parse"], reply, _top(setup))
    elif (data := only_object(reply, "\n".join([case.question, case.answer, *case.contexts]))) is not None:
        said = _in_object(data, settings["field"])
        reason = next((data[key] for key in _REASON_KEYS if isinstance(data.get(key), str)), reply)
    else:
        said = [] if settings["field"] else [reply]
    if not said:
        raise JudgingError(_("The reply has no verdict: “%(reply)s”") % {"reply": excerpt(reply)})
    first, *others = (_read(each, setup) for each in said)
    if any(each != first for each in others):
        raise JudgingError(_("The reply gives more than one verdict: “%(reply)s”") % {"reply": excerpt(reply)})
    return replace(first, reason=reason[:_LONGEST_REASON])


def _top(setup: Setup) -> float | None:
    """The highest number that the judge is taken to give, where that is known."""
    if bounds := read_bounds(setup.settings["scale"]):
        return bounds[1]
    return max(map(int, setup.scale.values)) if all(map(str.isdecimal, setup.scale.values)) else None


def _matches(pattern: str, reply: str, top: float | None) -> list[str]:
    """Of each match, the group named “verdict”, or else the first that took part, or else all of it."""
    try:
        matches = list(user_pattern(pattern).finditer(reply, timeout=_SECONDS_TO_MATCH))
    except TimeoutError:
        raise JudgingError(_("The regular expression takes too long on this reply.")) from None
    said = []
    for match in matches:
        groups: Any = ["verdict"] if "verdict" in match.re.groupindex else range(1, match.re.groups + 1) or [0]
        if (group := next((each for each in groups if match[each]), None)) is None:
            continue
        start, end = match.span(group)
        before, after = reply[max(start - 40, 0) : start], reply[end : end + 40]
        if match[group][-1].isdigit():
            _check_number(match[group], before, after, top, reply)
        elif match.start() == start:  # nothing in the pattern marks where the verdict begins
            if _is_inside_a_word(match[group], before, after if match.end() == end else ""):
                continue
            if _NEGATION.search(before):
                raise JudgingError(
                    _("The reply negates “%(word)s”: “%(reply)s”")
                    % {"word": excerpt(match[group]), "reply": excerpt(reply)}
                )
        said.append(match[group])
    return said


def _is_inside_a_word(found: str, before: str, after: str) -> bool:
    """As “accurate” is in “inaccurate”, and “pass” in “passage”."""
    begins = _WORD_BEFORE.search(before) and _WORD_BEFORE.search(found[0])
    return bool(begins or (len(found) > 1 and _WORD_BEFORE.search(found) and _WORD_AFTER.match(after)))


def _check_number(found: str, before: str, after: str, top: float | None, reply: str) -> None:
    if regex.match(r"\.?\d", after) or (found[0].isdigit() and regex.search(r"(?:\d|(?:^|[\s\d])\.|: ?-)$", before)):
        raise JudgingError(
            _("The regular expression takes only a part of a number: “%(reply)s”") % {"reply": excerpt(reply)}
        )
    if _RANGE.match(after):
        raise JudgingError(_("The reply gives more than one verdict: “%(reply)s”") % {"reply": excerpt(reply)})
    if top is not None and (out_of := _OUT_OF.match(after)) and int(out_of[1]) != top:
        raise JudgingError(
            _("The verdict is out of %(total)s, and the scale ends at %(top)s: “%(reply)s”")
            % {"total": out_of[1], "top": f"{top:g}", "reply": excerpt(reply)}
        )


def _in_object(data: Any, field: str) -> list[Any]:
    if not field:
        return [data[key] for key in _VERDICT_KEYS if data.get(key) is not None]
    for key in field.casefold().split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return [] if data is None else [data]


def _read(said: Any, setup: Setup) -> Judgement:
    """A model that writes 4.0 means the option “4”, where there is one."""
    if isinstance(said, dict | list):
        raise JudgingError(_("The verdict “%(said)s” is not a single value.") % {"said": excerpt(str(said))})
    word = str(said).strip().rstrip(".。").strip("\"'`* \n").rstrip(".。")
    whole = regex.sub(r"(?<=^-?\d+)\.0+$", "", word)
    meanings = _meanings(setup.settings["map"])
    meaning = meanings.get(whole.casefold(), said if isinstance(said, bool) else whole)
    scale, bounds = setup.scale, read_bounds(setup.settings["scale"])
    judgement = judgement_of(meaning, scale, bounds)
    if judgement.score is not None and not bounds and scale.ordered and all(map(str.isdecimal, scale.values)):
        raise JudgingError(
            _("The verdict “%(said)s” is not one of: %(values)s.") % {"said": word, "values": ", ".join(scale.values)}
        )
    return judgement


def _meanings(text: str) -> dict[str, str | None]:
    """From “yes=accurate, no=incorrect”. A word with nothing after “=” means that the judge does not apply."""
    pairs = [pair.partition("=") for pair in regex.split("[,，]", text) if pair.strip()]
    if not all(word.strip() and equals for word, equals, _meaning in pairs):
        raise InputError(gettext("Write the map as WORD=VALUE, such as “yes=accurate, no=incorrect”."))
    return {word.strip().casefold(): meaning.strip() or None for word, _equals, meaning in pairs}


TEMPLATE = Evaluator(
    "template",
    _("Your own"),
    _("Sends a prompt that you already have, unchanged, and reads the verdict from the reply."),
    _evaluate,
    gives="value",
    uses=("references", "contexts"),
    chat_calls=1,
    is_template=True,
    check=check,
    settings=(
        Setting("parse", "", _("Regular expression"), _("Its first group is the verdict, as in Score: (\\d+)")),
        Setting("field", "", _("Or a JSON field"), _("Neither is needed if the reply is just the verdict.")),
        Setting("scale", "", _("Scale"), _("The range of its numbers, such as 1:5. Leave it empty for words.")),
        Setting("map", "", _("Map"), _("If its words are not the rubric's: yes=accurate, no=incorrect")),
    ),
)
