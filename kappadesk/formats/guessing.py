"""Gives each column a field. A column that could mean two things is left out, and the summary lists it."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from kappadesk.formats import cells
from kappadesk.formats.advice import advice
from kappadesk.formats.fields import IGNORE, JOINED, LABEL_DETAILS, LABELS, LISTS, VERDICT_DETAILS, VERDICTS, Field
from kappadesk.formats.headers import (
    ASKED_AT_NAMES,
    CONVERSATION_NAMES,
    LOG_TIME_NAMES,
    NOT_A_PERSON,
    kind_of,
    names_a_person,
    precedence,
    same_name,
    squeezed,
    words,
)
from kappadesk.formats.native import EXCLUSIONS, HALVES, ROW_KEYS, SOURCES, STATUSES, TRAFFIC_READERS
from kappadesk.formats.options import ReadOptions
from kappadesk.formats.pair_tables import guess_pair_columns
from kappadesk.formats.scores import ScoreScale
from kappadesk.formats.tags import looks_like_tags
from kappadesk.text.language import gettext as _

RATER = re.compile(
    r"(annotator|rater|labell?er|human|grader|coder|reviewer|worker|标注员|标注者|标注人)"
    r"(_?\d+|_[a-z]|(?<![a-z])[a-z甲乙丙丁])(_label|_grade|_rating)?|(label|grade|rating|标签|标注)_?\d+"
)
NUMBERED = re.compile(r"(.+?)_?\d+")
# Another tool's questions, as its adapter names their columns.
CONTROL = re.compile(r"(.*) \((labels|verdicts)\)", re.DOTALL)
PLAIN_CONTROLS = ("label", "grade", "verdict")
FINAL = ("acceptable", "final", "majority", "majorityvote", "goldlabel", "resolved", "correct")
SLICED = re.compile(r"meta(?:data)?[.:](.+)", re.IGNORECASE)
OWNED = {
    "answer": "answer|response|output|prediction|回答",
    "contexts": "contexts?|上下文",
    "label": "label|grade|rating|annotator|rater|标签",
    "verdict": "verdict|judge|判定",
    "score": "score|得分",
    "confidence": "confidence",
    "reason": "reason|explanation|理由",
    "note": "notes?|comments?|备注",
    "tags": "failure[ _]?(?:tags?|modes?)|失败标签",
}
# `answer_length` and `label_time` are facts about a column, not the names of a system or a person.
NOT_A_NAME = re.compile(
    r"(^|_)(ids?|idx|index|len|length|tokens?|count|time|ms|seconds|date|at|types?|start|end|format|source|url|status"
    r"|code|name|text|raw|lang|language|score|label|grade|rating|verdict|reason|notes?|comments?|confidence|version"
    r"|relevancy|relevance|correctness|similarity|quality|precision|recall|contexts?|gold|reference|expected|correct"
    r"|true|truth|short|long|final|model|prompt|cost|email|retrieval|retriever|rerank|is|has|num|n)($|_)"
)
TURNS_AT_MOST = 100  # on average, in a column that is guessed to name conversations
_SEPARATOR = r"[\s_:./()\[\]（）：–—-]+"


class Guess:
    """`fields` maps every header to its field. The `fixed` ones are the user's, an adapter's, or in use already."""

    def __init__(self, sample: Sequence[dict[str, Any]], fixed: dict[str, Field], options: ReadOptions) -> None:
        self.sample, self.criteria = sample, options.criteria
        self._is_score = ScoreScale(*options.scale).holds if options.scale else _is_share
        self.headers = list(dict.fromkeys(header for row in sample for header in row))
        self.fields = dict(fixed)
        self.remarks: list[str] = []
        self._content()
        self._columns_per_system()
        self._pairs()
        self._lists()
        self._labels()
        self._verdicts()
        self._details()
        self._placement()
        self._conversation()
        self._traffic()
        if self._free() and not self._has("answer", "pair", "passages", *LABELS, *VERDICTS, *LISTS):
            self.remarks.append(
                _("no column was taken for the answers; if there is one, %(way)s") % {"way": _how_to_choose("answer")}
            )
        self.fields = {header: self.fields.get(header, IGNORE) for header in self.headers}

    def _content(self) -> None:
        self._take("id")
        self._take("question")
        self._references_called_answer()
        for kind in ("answer", "contexts", "passages", "history", "system", "latency_ms"):
            self._take(kind)
        self._take("model", "model" if self._has("system") else "system")
        self._take("meta", fits=_is_object)
        self._pass_over_doubtful_references()
        mapped = self._has("references")
        for header in self._free():
            kind, numbered = kind_of(header), NUMBERED.fullmatch(words(header))
            if kind == "references" and (not mapped or squeezed(header).startswith("alt")):
                self.fields[header] = Field("references")
            elif kind == "slice":
                self.fields[header] = Field("meta", words(header))
            elif sliced := SLICED.fullmatch(header):
                self.fields[header] = Field("meta", sliced[1])
            elif numbered and kind_of(numbered[1]) in JOINED and numbered[1] != "answers":
                self.fields[header] = Field(kind_of(numbered[1]))
        for header in self._free():  # {"inputs": {"question": ...}} arrives as `inputs.question`
            kind = kind_of(header.rpartition(".")[2])
            if "." in header and kind in ("question", "answer", "references", "contexts") and not self._has(kind):
                self.fields[header] = Field(kind)

    def _pass_over_doubtful_references(self) -> None:
        """A column called `truth` may say whether the answer is right, and is then no wording of the right one."""
        named = self._named("references")
        beside_another = any(squeezed(header) != "truth" for header in named)
        for header in named:
            if squeezed(header) == "truth" and (beside_another or self._all(header, _is_a_judgement)):
                self.fields[header] = IGNORE

    def _references_called_answer(self) -> None:
        """Benchmarks call the gold answer `answer`, beside a `prediction`, or as a list of accepted spellings."""
        if self._has("references") or self._named("references"):
            return
        answers = self._named("answer") + [header for header, field in self.fields.items() if field.kind == "answer"]
        for header in self._named("answer"):
            values = self._values(header)
            beside = any(self._together(header, other) for other in answers if other != header)
            listed = bool(values) and all(type(value) is list for value in values)
            if squeezed(header) in ("answer", "答案") and (beside or listed):
                self.fields[header] = Field("references")
                self.remarks.append(
                    _("the column “%(header)s” was read as the reference, not as a system's answer")
                    % {"header": header}
                )

    def _columns_per_system(self) -> None:
        """Columns such as `answer_v1` and `label_v1`, or `Old bot` and `Old bot - Rater A`."""
        if not self._has("system"):
            owned, rated = self._owned("answer"), self._rated()
            found = owned if len(owned) > 1 else rated if len(rated) > 1 else {}
            if Field("answer") not in self.fields.values() and (found is rated or not self._has("answer")):
                self.fields |= {header: Field("answer", system=name) for header, name in found.items()}
        systems = self._systems()
        answers = {header: field.system for header, field in self.fields.items() if field.kind == "answer"}
        for header in self._free() if systems else ():
            # `rater_a` is a person, also beside `answer_a`.
            if RATER.fullmatch(words(header)) and not words(header).startswith(("label", "grade", "rating", "标")):
                continue
            for kind in ("contexts", "label", "verdict", "score", "note", "tags"):
                if (name := self._owner(header, kind)) in systems:
                    self.fields.setdefault(header, Field(kind, system=name))
            for prefix, system in (answers | {name: name for name in systems}).items():
                if system and (rater := _rater_beside(header, prefix)):
                    self.fields.setdefault(header, Field("label", rater, system=system))

    def _pairs(self) -> None:
        for kind in ("pair", "preferences"):
            for header in self._named(kind):
                if self._all(header, _is_records) and (self._has("pair") or kind == "pair"):
                    self.fields[header] = Field(kind)
        self.fields |= guess_pair_columns(self.sample, self.fields, self._free())
        for winner, details in (("winner", ("annotator", "note", "seconds", "time")), ("judge_winner", ("reason",))):
            for kind in details if Field(winner) in self.fields.values() else ():
                self._take(kind, fits=_FITS.get(kind))

    def _rated(self) -> dict[str, str]:
        """The free columns that another column's header repeats, beside the name of an annotator."""
        free = self._free()
        graded = [header for header in free if RATER.search(words(header))]
        return {header: header for header in free if any(_rater_beside(other, header) for other in graded)}

    def _systems(self) -> set[str]:
        return {field.system for field in self.fields.values() if field.kind == "answer" and field.system}

    def _lists(self) -> None:
        for kind in LISTS:
            self._take(kind, fits=lambda value: type(cells.decoded(value)) in (list, dict))
        controls = {header: found for header in self.headers if (found := CONTROL.fullmatch(header))}
        asked = {found[1] for found in controls.values() if found[2] == "labels"}
        named = asked or {found[1] for found in controls.values()}
        for header, found in controls.items():
            name, kind = found.groups()
            first = not any(self._criterion(other) for other in named) and (len(named) == 1 or name in PLAIN_CONTROLS)
            criterion = self._criterion(name) or ("" if first or name not in named else name)
            self.fields.setdefault(header, Field(kind, criterion=criterion))

    def _labels(self) -> None:
        raters = {header: header for header in self._free() if RATER.fullmatch(words(header))}
        owned = {header: name for header, name in self._owned("label").items() if header not in raters}
        self.fields |= {header: Field("label", "", own) for header in owned if (own := self._criterion(owned[header]))}
        people = {header: name for header, name in owned.items() if self._is_person(header, name)}
        if not self._named("annotator") and not self._has("annotator"):
            if people and len(raters | people) > 1:
                raters |= people
                self.remarks.append(
                    _("the columns %(names)s were read as the labels of one person each") % {"names": ", ".join(people)}
                )
            self.fields |= {header: Field("label", name) for header, name in raters.items()}
        for header, name in self._owned("verdict").items():
            if names_a_person(name) and self._is_short(header):
                self.fields[header] = Field("label", name)
                self.remarks.append(
                    _("the column “%(header)s” was read as a person's labels, not as a judge") % {"header": header}
                )
        self._take("adjudication")
        if sum(field.kind == "label" and bool(field.name) for field in self.fields.values()) > 1:
            self._final_label()
            return
        for header in self._free():
            if (criterion := self._criterion(header)) and self._is_short(header):
                self.fields[header] = Field("label", criterion=criterion)
        if not self._has("label"):
            self._take("label")
            self._take("labels", "label")
        if self._named("annotator") or self._has("annotator"):
            self._value_column("label", ("value",) if self._named("judge") else ("value", "verdict", "score"))

    def _is_person(self, header: str, name: str) -> bool:
        """`label_X` may also be a model's verdict or a rating of X, and a rating is usually a number."""
        if header in self.fields or NOT_A_PERSON.search(words(name)) or not self._is_short(header):
            return False
        return words(header).startswith(("annotator", "rater")) or not self._all(header, _reads(cells.number))

    def _final_label(self) -> None:
        """Beside a column per annotator, one more column of labels is their outcome, not another annotator."""
        for header in self._free():
            if not self._has("adjudication") and squeezed(header) in (*FINAL, "label", "grade", "标签"):
                self.fields[header] = Field("adjudication")
                self.remarks.append(
                    _("the column “%(header)s” was read as the final label, not as another annotator's")
                    % {"header": header}
                )

    def _verdicts(self) -> None:
        if self._named("judge") or self._has("judge"):
            self._take("verdict")
            self._take("score")
            self._value_column("verdict", ("value",))
            unowned = [header for header, field in self.fields.items() if field == Field("label")]
            if not self._has(*VERDICTS) and not unowned:
                self._take("judge", "verdict", fits=lambda value: squeezed(cells.text(value)) in _GRADES)
        for header in self._named("verdict") + self._named("score"):
            kind = kind_of(header)
            if words(header).startswith(("judge", "llm", "auto")) and (
                kind == "verdict" or self._all(header, self._is_score)
            ):
                self.fields[header] = Field(kind)
        for header, name in self._owned("verdict").items():
            numeric = self._all(header, self._is_score) and not self._all(header, _is_zero_or_one)
            if self._is_short(header):
                self.fields[header] = Field("score" if numeric else "verdict", name)
        judges = {field.name for field in self.fields.values() if field.kind in VERDICTS}
        for kind in ("score", "confidence", "reason"):
            self.fields |= {header: Field(kind, name) for header, name in self._owned(kind).items() if name in judges}

    def _details(self) -> None:
        raters = {field.name for field in self.fields.values() if field.kind in LABELS}
        self.fields |= {header: Field("note", name) for header, name in self._owned("note").items() if name in raters}
        plain = {field.kind for field in self.fields.values() if not field.name or field.name in self._systems()}
        details = (LABEL_DETAILS if "label" in plain else ()) + (VERDICT_DETAILS if plain & {*VERDICTS} else ())
        for kind in details:
            if kind not in ("tags", "checked_for"):
                self._take(kind, fits=_FITS.get(kind))
        if "tags" in details and len(self._systems()) < 2:  # or the cell would not say which answer fails
            self._take("tags", fits=looks_like_tags)
        if self._has("tags"):
            self._take("checked_for")
        for header in self._named("tags") if self._has(*LABELS) and not self._has("tags") else ():
            way = _how_to_choose("tags@SYSTEM" if len(self._systems()) > 1 else "tags")
            message = _("“%(header)s” was ignored; if it holds failure tags, %(way)s")
            self.remarks.append(message % {"header": header, "way": way})
        if not self._has(*LABELS, "tags"):
            message = _("“%(header)s” was not read as failure tags, which go with a column of labels")
            self.remarks += [message % {"header": header} for header in self._named("tags")]
        if "time" in details and not self._has("time"):
            self.remarks += [
                _("“%(header)s” was ignored: write times as 2026-01-31 09:30") % {"header": header}
                for header in self._named("time")
            ]
        if self._has(*LABELS, *VERDICTS):
            self._take("criterion")
        elif self._named("annotator") and not self._has("labels"):
            self.remarks.append(
                _("a column names annotators, but none was taken for their labels; %(way)s")
                % {"way": _how_to_choose("label")}
            )

    def _placement(self) -> None:
        """The native row's own keys. Anyone else's `rank` must never decide the order of the sample."""
        self._take("half", fits=lambda value: cells.text(value).strip().lower() in HALVES)
        self._take("sampled", fits=_reads(cells.flag))
        self._take("statements", fits=_reads(cells.objects))
        self._take("review", fits=_is_object)
        self._take("drafted", fits=_is_object)
        self._take("project", fits=_is_object)
        if self._has("half", "project", "sampled"):
            self._take("wave")
            self._take("sampled_in")
        if self._has("half", "project"):
            self._take("rank")
        elif "rank" in self._free() and self._has_native_ranks():
            self._take("rank")
            way = advice(command="add --column ignore=rank", upload=_("leave it out"))
            self.remarks.append(
                _("“rank” sets the order of labelling, which has to be random; if it is not, %(way)s") % {"way": way}
            )

    def _conversation(self) -> None:
        """A column of that name may hold a transcript instead, and a session may be a whole test run."""
        for header in self._spelled(CONVERSATION_NAMES):
            values, own = self._values(header), squeezed(header) == "conversation"
            varied = own or len(set(map(cells.text, values))) > len(values) // TURNS_AT_MOST
            exported = own and self._has("half", "project")
            if not self._has("conversation") and (exported or (varied and self._all(header, _is_id))):
                self.fields[header] = Field("conversation")
                if not own:
                    message = _("“%(header)s” was read as the conversation, whose turns are sampled together")
                    self.remarks.append(message % {"header": header})

    def _traffic(self) -> None:
        if self._has("half", "project"):
            for kind in ("times", "requests"):
                for header in self._spelled([kind]):
                    if not self._has(kind) and self._all(header, _reads(TRAFFIC_READERS[kind])):
                        self.fields[header] = Field(kind)
        # Beside references or grades, a bare timestamp is more likely that of a test run or of the grading.
        is_log = self._has("answer") and not self._has("references", *LABELS, *VERDICTS, *LISTS)
        for header in self._spelled(ASKED_AT_NAMES + LOG_TIME_NAMES):
            named, readable = same_name(header, ASKED_AT_NAMES), self._all(header, _reads(TRAFFIC_READERS["asked_at"]))
            undecidable = any(map(cells.is_year_last, self._values(header)))
            if self._has("asked_at") or not (named or (self._has("answer") and self._values(header))):
                continue
            if (readable and (named or is_log)) or (undecidable and named == "asked_at"):
                self.fields[header] = Field("asked_at")
            elif readable and not self._has("time"):
                message = _("“%(header)s” was ignored; if it is the time of a request in a log, %(way)s")
                self.remarks.append(message % {"header": header, "way": _how_to_choose("asked_at")})
            elif named or (is_log and undecidable):
                message = _("“%(header)s” was ignored: write times as 2026-01-31 09:30")
                self.remarks.append(message % {"header": header})

    def _spelled(self, names: Sequence[str]) -> list[str]:
        """The free columns of these names, in the order of the names."""
        free = {squeezed(header): header for header in reversed(self._free())}
        return [free[name] for name in map(squeezed, names) if name in free]

    def _has_native_ranks(self) -> bool:
        """Native rows, with a place of its own for each question."""
        ranked = [row for row in self.sample if row.get("rank") is not None]
        if not ROW_KEYS.difference(TRAFFIC_READERS).issuperset(self.headers) or any(
            type(row["rank"]) is not int for row in ranked
        ):
            return False
        places = {(row["rank"], cells.text(row.get("id") or row.get("question"))) for row in ranked}
        return len(places) == len({rank for rank, _ in places}) == len({question for _, question in places}) > 0

    def _take(self, kind: str, read_as: str = "", fits: Callable[[Any], bool] | None = None) -> None:
        """The best column of that name. Rows of JSON may differ in their spelling, so a second may stand in for it."""
        field = Field(read_as or kind)
        for header in self._named(kind):
            holders = [other for other, theirs in self.fields.items() if theirs == field]
            if not any(self._together(header, other) for other in holders) and (not fits or self._all(header, fits)):
                self.fields[header] = field

    def _value_column(self, kind: str, names: tuple[str, ...]) -> None:
        for header in self._free():
            if not self._has(kind) and (squeezed(header) in names or kind_of(header) in names):
                self.fields[header] = Field(kind)

    def _owned(self, kind: str) -> dict[str, str]:
        """Columns such as `answer_v1` or `gpt-4 verdict`, with the name in each."""
        return {header: name for header in self._free() if (name := self._owner(header, kind))}

    def _owner(self, header: str, kind: str) -> str:
        word = f"(?:{OWNED[kind]})"
        pattern = rf"{word}{_SEPARATOR}(.+?)[)\]）]?|(.+?){_SEPARATOR}{word}|{word}(\d+)"
        found = None if kind_of(header) else re.fullmatch(pattern, header[:200].strip(), re.IGNORECASE)
        name = found[1] or found[2] or found[3] if found else ""
        return "" if NOT_A_NAME.search(words(name)) else name

    def _criterion(self, header: str) -> str:
        return same_name(header, self.criteria)

    def _free(self) -> list[str]:
        return [header for header in self.headers if header not in self.fields]

    def _named(self, kind: str) -> list[str]:
        return sorted((header for header in self._free() if kind_of(header) == kind), key=precedence)

    def _has(self, *kinds: str) -> bool:
        return any(field.kind in kinds for field in self.fields.values())

    def _together(self, one: str, other: str) -> bool:
        return any(one in row and other in row for row in self.sample)

    def _values(self, header: str) -> list[Any]:
        return [row[header] for row in self.sample if not cells.is_blank(row.get(header))]

    def _all(self, header: str, fits: Callable[[Any], bool]) -> bool:
        """Most cells decide, so that one bad cell is reported as such and does not hide its column."""
        values = self._values(header)
        return 2 * sum(map(fits, values)) >= len(values)

    def _is_short(self, header: str) -> bool:
        return self._all(header, lambda value: type(value) not in (list, dict) and len(cells.text(value)) <= 40)


def _rater_beside(header: str, system: str) -> str:
    """`Rater A`, out of `Old bot - Rater A` or `Rater A (Old bot)`."""
    name = re.escape(system)
    pattern = rf"{name}{_SEPARATOR}(.+?)[)\]）]?|(.+?){_SEPARATOR}{name}[)\]）]?"
    found = re.fullmatch(pattern, header[:200].strip(), re.IGNORECASE)
    rater = found[1] or found[2] if found else ""
    return rater if RATER.fullmatch(words(rater)) else ""


def _how_to_choose(kind: str) -> str:
    return advice(command=f"add --column {kind}=HEADER", upload=_("choose it in the preview"))


def _reads(read: Callable[[Any], Any]) -> Callable[[Any], bool]:
    return partial(cells.fits, read)


def _is_a_judgement(value: Any) -> bool:
    return cells.text(value).strip().casefold() in {"true", "false", *_GRADES} - {"yes", "no"}


def _is_zero_or_one(value: Any) -> bool:
    return _is_share(value) and cells.share(value) in (0, 1)


def _is_records(value: Any) -> bool:
    found = cells.decoded(value)
    return type(found) is list and all(type(item) is dict for item in found)


def _is_id(value: Any) -> bool:
    text = cells.text(value)
    one_value = type(cells.decoded(value)) not in (list, dict) and text.casefold() not in ("true", "false", "yes", "no")
    return one_value and len(text) <= 100 and len(text.split()) <= 3


_is_object, _is_share = _reads(cells.mapping), _reads(cells.share)
_GRADES = ("perfect", "acceptable", "accurate", "missing", "incorrect", "correct", "yes", "no", "pass", "fail")
_FITS: dict[str, Callable[[Any], bool]] = {
    "source": lambda value: cells.text(value).strip().lower() in SOURCES,
    "status": lambda value: words(cells.text(value)) in STATUSES,
    "excluded": lambda value: cells.text(value).strip().lower() in EXCLUSIONS,
    "guidelines_version": _reads(cells.whole),
    "time": _reads(cells.moment),
    "version": _reads(cells.whole),
    "detail": _is_object,
    "usage": _is_object,
    "before_review": _is_object,
    "spans": lambda value: cells.fits(cells.objects, value) and all("end" in each for each in cells.objects(value)),
}
