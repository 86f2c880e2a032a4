"""Tables with two columns of answers, and one that says which won."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from kappadesk.errors import InputError
from kappadesk.formats import cells
from kappadesk.formats.advice import advice
from kappadesk.formats.cells import CellError, Cells
from kappadesk.formats.fields import PAIR_SYSTEMS, WINNERS, Field
from kappadesk.formats.headers import squeezed, words
from kappadesk.formats.notices import Warn
from kappadesk.formats.options import ReadOptions, ValueMap
from kappadesk.formats.pairs import no_winner, winner_meant
from kappadesk.rubrics.preferences import FIRST, SECOND, TIE
from kappadesk.text.language import gettext as _

_WINNER_NAMES = ("winner", "preference", "preferred", "better", "choice", "胜者", "偏好", "更好", "更优")
_OF_A_QUIZ = {"correct", "right", "true", "gold", "expected", "answer", "multiple"}  # beside “choice”
_JUDGES = ("judge", "llm", "gpt", "auto")
_NOT_ON_A_PAIR = ("model", "latency_ms", "asked_at", "labels", "verdicts", "skips", "statements")
_OF_AN_ANSWER = ("system", "answer", "contexts", *_NOT_ON_A_PAIR)


def guess_pair_columns(sample: Sequence[Cells], fields: Mapping[str, Field], free: Sequence[str]) -> dict[str, Field]:
    """The fields of those `free` columns that name winners or systems, where there are two columns of answers."""
    answers = {header: field.system for header, field in fields.items() if field.kind == "answer"}
    if len(answers) != 2 or len(set(answers.values()) - {""}) != 2:
        return {}
    systems = {
        header: Field(kind)
        for kind, name in zip(PAIR_SYSTEMS, answers.values(), strict=True)
        for header in free
        if name and squeezed(header) in (f"model{squeezed(name)}", f"system{squeezed(name)}")
    }
    found = {}
    for header in free:
        parts = words(header).split("_")
        if "choice" in parts and not _OF_A_QUIZ.isdisjoint(parts):
            continue
        if any(part in _WINNER_NAMES for part in parts) and _holds_winners(sample, header, answers, list(systems)):
            who = "_".join(part for part in parts if part not in _WINNER_NAMES)
            found[header] = Field("judge_winner" if who.startswith(_JUDGES) else "winner", who)
    has_winner = found or any(field.kind in WINNERS for field in fields.values())
    return found | {header: field for header, field in systems.items() if has_winner and field not in fields.values()}


def _holds_winners(sample: Sequence[Cells], header: str, answers: Mapping[str, str], systems: Sequence[str]) -> bool:
    """Most cells decide, so that one bad cell is reported as such."""
    said = [(row, cells.name(row[header])) for row in sample if not cells.is_gap(row.get(header))]
    used = {text.removesuffix(".0") for _row, text in said}
    if (used == {"1"} or ("0" in used and "2" not in used)) and "0" not in answers.values():
        return False  # it could be read either way round
    named = sum(
        bool(winner_meant(text, list(answers.items()))) or text in (cells.name(row.get(each)) for each in systems)
        for row, text in said
    )
    return 2 * named >= len(said) > 0


class PairTable:
    """Turns a line of such a table into a native row with `pair` and `preferences`."""

    def __init__(
        self,
        fields: Mapping[str, Field],
        chosen: Collection[str],
        sample: Sequence[Cells],
        options: ReadOptions,
        warn: Warn,
        unusual: Counter[str],
    ) -> None:
        """`chosen` are the headers that the user mapped. `unusual` gains the winners that only a mapping can read."""
        self._winners = {header: field for header, field in fields.items() if field.kind in WINNERS}
        self._headers = {field.kind: header for header, field in fields.items() if field == Field(field.kind)}
        self._answers = {field.system: header for header, field in fields.items() if field.kind == "answer"}
        self._values, self._annotator = ValueMap(options.values), options.annotator
        self._blank_unanswered = options.blank_unanswered
        self._chosen, self._warn, self._unusual = chosen, warn, unusual
        # 0 is a tie beside 1 and 2. Beside 1 alone it could as well be the first answer, so then the user must say.
        used = {cells.name(row.get(header)).removesuffix(".0") for row in sample for header in self._winners}
        self._zero_ties = "2" in used
        self._counts_from_zero = "0" in used and not self._zero_ties and "0" not in self._answers

    def check(self, file: str, systems: Sequence[str]) -> None:
        if self._winners and (len(systems) != 2 or not all(systems)):
            way = advice(command="Name them with --column answer:SYSTEM=HEADER", upload=_("Choose them"))
            message = _("%(file)s has a winner in “%(header)s”, which needs exactly two columns of answers. %(way)s.")
            raise InputError(message % {"file": file, "header": next(iter(self._winners)), "way": way})

    def __bool__(self) -> bool:
        return bool(self._winners)

    def rows(self, where: str, line: Cells, answers: Sequence[Cells], unnamed: Callable[[], str]) -> list[Cells]:
        """`answers` are the line's two native rows. Each stays a row too if it says more than a pair can."""
        names = []
        for kind, answer in zip(PAIR_SYSTEMS, answers, strict=True):
            column = answer["system"]
            answer["system"] = cells.name(line.get(self._headers.get(kind, ""))) or column
            names.append([answer["system"], column, self._answers.get(column, "")])
        if [winner_meant(column, []) for column in self._answers] == [SECOND, FIRST]:  # B stands left of A
            answers, names = answers[::-1], names[::-1]
        row = {key: value for key, value in answers[0].items() if key not in _OF_AN_ANSWER}
        row["pair"] = [{key: each.get(key) for key in ("system", "answer", "contexts")} for each in answers]
        headers = [header for header in self._winners if not cells.is_gap(line.get(header))]
        if any(each.get("answer") is None for each in answers) and not any(map(self._chosen.__contains__, headers)):
            if headers:
                self._warn(where, _("the line lacks one of its two answers, so its winner was ignored"))
            return list(answers)
        row["preferences"] = [
            self._author(line, self._winners[header], unnamed) | self._choice(where, header, line[header], names)
            for header in headers
        ]
        if self._blank_unanswered and any(cells.is_blank(each.get("answer")) for each in answers):
            return list(answers)
        return [*(each for each in answers if any(map(each.get, _NOT_ON_A_PAIR))), row]

    def _choice(self, where: str, header: str, cell: object, names: Sequence[Sequence[str]]) -> Cells:
        """A guessed column refuses no row. What it cannot read is a skip, so that the win rate allows for it."""
        said = cells.name(cell)
        meant = self._values.ours(said)
        if not self._winner(said, names):
            self._unusual[said] += 1
        if winner := self._winner(meant, names):
            if self._zero_ties and meant.removesuffix(".0") == "0":
                self._warn(where, _("the winner 0 was read as a tie, 1 as the first answer and 2 as the second"))
            return {"winner": winner}
        if meant and self._winners[header].kind == "judge_winner" and not self._counts_from_zero:
            return {"winner": meant}
        if meant and header in self._chosen:
            raise self._unreadable(meant, names)
        if meant:
            message = _("%(problem)s. Until then it counts as a skip")
            self._warn(where, message % {"problem": self._unreadable(meant, names)})
        return {"skipped": True}

    def _winner(self, said: str, names: Sequence[Sequence[str]]) -> str:
        number = said.removesuffix(".0")
        if self._counts_from_zero and number in ("0", "1"):
            return ""
        return winner_meant(said, names) or (TIE if self._zero_ties and number == "0" else "")

    def _unreadable(self, said: str, names: Sequence[Sequence[str]]) -> CellError:
        if not self._counts_from_zero:
            return no_winner(said, [own[0] for own in names], mappable=True)
        way = advice(
            command='Say what each means, as in --value "0=first" --value "1=second"', upload=_("Say what each means")
        )
        return CellError(
            _("the winners are numbered from 0, so it is unclear which answer won. %(way)s") % {"way": way}
        )

    def _author(self, line: Cells, field: Field, unnamed: Callable[[], str]) -> Cells:
        own = ("annotator", "note", "seconds", "time") if field.kind == "winner" else ("judge", "reason")
        given = {kind: line.get(self._headers.get(kind, "")) for kind in own}
        given = {kind: value for kind, value in given.items() if not cells.is_blank(value)}
        if field.kind == "judge_winner":
            return given | {"judge": field.name or given.get("judge") or "imported-judge"}
        return given | {"annotator": field.name or given.get("annotator") or self._annotator or unnamed()}
