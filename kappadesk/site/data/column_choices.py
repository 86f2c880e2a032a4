"""A column in the preview, by plain choices: what it is, about which system, by whom, and on which criterion."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from annotate.models import Project
from judges.models.judges import RECORDED
from kappadesk.formats.fields import (
    LABELS,
    OF_A_SYSTEM,
    VERDICTS,
    WINNERS,
    WITH_CRITERION,
    WITH_SYSTEM,
    Field,
    parse_field,
)
from kappadesk.formats.previews import Column

KINDS = {
    _("Question"): {
        "question": _("Question"),
        "id": _("Question id"),
        "references": _("Reference answers"),
        "history": _("Chat history"),
        "conversation": _("Conversation id"),
        "passages": _("Candidate passages"),
        "meta": _("Slice, such as a topic"),
    },
    _("Answer"): {
        "answer": _("Answer"),
        "system": _("Name of the system"),
        "contexts": _("Contexts"),
        "latency_ms": _("Latency in ms"),
        "asked_at": _("Time of the request"),
    },
    _("People"): {
        "label": _("Label"),
        "annotator": _("Name of the annotator"),
        "adjudication": _("Final label, after a dispute"),
        "criterion": _("Name of the criterion"),
        "note": _("Note on the label"),
        "tags": _("Failure tags of the label"),
    },
    _("Judges"): {
        "verdict": _("Verdict"),
        "score": _("Score"),
        "judge": _("Name of the judge"),
        "confidence": _("Confidence"),
        "reason": _("Reason"),
    },
    _("Side by side"): {
        "winner": _("Winner, by a person"),
        "judge_winner": _("Winner, by a judge"),
        "first_system": _("System of the first answer"),
        "second_system": _("System of the second answer"),
    },
}
# By the kind of a column that can be someone's: the kind of the column that names them row by row.
_AUTHOR = dict.fromkeys((*LABELS, "note"), "annotator") | dict.fromkeys((*VERDICTS, "confidence", "reason"), "judge")
_AUTHOR |= {"winner": "annotator", "judge_winner": "judge"}
_GRADES = ("label", *VERDICTS, *WINNERS)
# Kinds that are recognised in a file, and not offered.
_OTHER_KINDS = {
    "labels": _("List of labels"),
    "verdicts": _("List of verdicts"),
    "skips": _("List of skips"),
    "part": _("Part of the answer"),
    "seconds": _("Seconds spent on the label"),
    "time": _("Time of the label"),
    "spans": _("Marked words"),
    "sampled_in": _("Random samples that it is in"),
}


@dataclass
class Controls:
    """What the page offers for one column. An empty list, or False, is a choice that does not apply."""

    column: Column
    field: Field
    recognised_as: str  # empty if its kind is one of KINDS
    names_system: bool
    systems: list[str]
    author: str  # "annotator" or "judge"
    criteria: list[str]
    usual_criterion: str  # what its labels are on if none is chosen. Empty: that depends on the row or the judge


@dataclass
class Names:
    """Those that a project already has."""

    systems: list[str]
    annotators: list[str]
    judges: list[str]  # whose verdicts came from files
    criteria: list[str]

    @classmethod
    def of(cls, project: Project) -> "Names":
        judges = project.judges.filter(current__evaluator=RECORDED)
        owned = (project.systems.all(), project.raters.all(), judges, project.criteria.filter(retired=False))
        return cls(*([each.name for each in rows] for rows in owned))


@dataclass
class Submitted:
    header: str
    shown: Field
    now: Field


def meaning(spelling: str) -> Field:
    field = parse_field(spelling)
    return Field(field.kind, system=field.system or field.name) if field.kind in OF_A_SYSTEM else field


def controls(columns: Sequence[Column], names: Names) -> list[Controls]:
    """For the columns of one file."""
    fields = [meaning(column.field) for column in columns]
    kinds = [field.kind for field in fields]
    if "answer" in kinds or "system" in kinds:
        systems = [field.system for field in fields if field.kind == "answer" and field.system]
    else:  # a later file of labels
        systems = names.systems if len(names.systems) > 1 else []
    found = []
    for column, field in zip(columns, fields, strict=True):
        is_answer = field.kind == "answer"
        about = systems if field.kind in WITH_SYSTEM else []
        criteria = names.criteria if field.kind in WITH_CRITERION and len(names.criteria) > 1 else []
        found.append(
            Controls(
                column,
                field,
                recognised_as=_recognised_as(field.kind),
                names_system=is_answer and bool(field.system or kinds.count("answer") > 1),
                systems=[] if is_answer else _with(field.system, about),
                author=_AUTHOR[field.kind] if _needs_author(field, fields) else "",
                criteria=_with(field.criterion, criteria),
                usual_criterion=names.criteria[0] if field.kind in LABELS and "criterion" not in kinds else "",
            )
        )
    return found


def _with(chosen: str, others: list[str]) -> list[str]:
    return list(dict.fromkeys([*others, chosen] if chosen else others))


def _needs_author(field: Field, fields: Sequence[Field]) -> bool:
    if field.kind not in _AUTHOR:
        return False
    related = [other for other in fields if _AUTHOR.get(other.kind) == _AUTHOR[field.kind]]
    if any(other.name for other in related):
        return True
    return field.kind in _GRADES and all(other.kind != _AUTHOR[field.kind] for other in fields)


def submitted(
    header: str, shown: str, kind: str, system: str | None, name: str | None, criterion: str | None
) -> Submitted:
    """Reads one column's controls. What a changed kind has no use for is dropped. None is a control that is absent."""
    was, base = meaning(shown), meaning(kind)
    system, name, criterion = (
        own if given is None else given.strip()
        for own, given in ((base.system, system), (base.name, name), (base.criterion, criterion))
    )
    keeps_name = base.kind == was.kind or _AUTHOR.get(base.kind, base.kind) == _AUTHOR.get(was.kind)
    keeps_system = base.kind in WITH_SYSTEM and (base.kind == "answer") == (was.kind == "answer")
    now = Field(
        base.kind,
        name if keeps_name else base.name,
        criterion if base.kind in WITH_CRITERION else "",
        system if keeps_system else base.system,
    )
    return Submitted(header, was, now)


def chosen_columns(before: dict[str, str], columns: Sequence[Submitted]) -> dict[str, str]:
    """By header, the fields that are the person's choice. The other columns are guessed again, given these."""
    renamed = {each.shown.system: each.now.system for each in columns if each.shown.kind == each.now.kind == "answer"}
    renamed.pop("", None)
    for each in columns:
        if each.now.kind != "answer":
            each.now = each.now._replace(system=renamed.get(each.now.system, each.now.system))
        if each.now.kind != each.shown.kind:
            each.now = _named(each, columns, before)
    changed = [each for each in columns if each.now != each.shown]
    # A choice may have been saved and then taken back before the page had shown it. And columns that were told apart
    # by the pattern of their headers stay as they are shown, since a change to one breaks the pattern.
    kept = [each for each in columns if each.header in before or (changed and each.now.system)]
    return before | {each.header: str(each.now) for each in (*kept, *changed)}


def _named(column: Submitted, columns: Sequence[Submitted], before: dict[str, str]) -> Field:
    """A column that has just got its kind goes by its header, so that two columns are never taken for one person's."""
    field, others = column.now, [each for each in columns if each.header != column.header]
    if field.kind == "answer" and not field.system:
        chosen = [each for each in others if each.now.kind == "answer" and (each.now.system or each.header in before)]
        for each in chosen:
            each.now = each.now._replace(system=each.now.system or each.header)
        return field._replace(system=column.header) if chosen else field
    if field.kind in _GRADES and not field.name and all(each.now.kind != _AUTHOR[field.kind] for each in others):
        return field._replace(name=column.header)
    return field


def _recognised_as(kind: str) -> str:
    if kind == "ignore" or any(kind in group for group in KINDS.values()):
        return ""
    return str(_OTHER_KINDS.get(kind, _("Detail of an export")))
