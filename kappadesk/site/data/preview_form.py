"""The form of a preview: what it offers, and what a person changed."""

from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotate.data.session import LONGEST_NAME
from kappadesk.formats.containers.delimited import DELIMITERS
from kappadesk.formats.containers.encoding import ENCODINGS
from kappadesk.formats.fields import parse_field
from kappadesk.formats.previews import Column, Preview
from kappadesk.formats.reading import ReadOptions
from kappadesk.formats.tools import FORMATS
from kappadesk.text.storable import storable

LEAVE_OUT = " "  # no option of a rubric is blank
_LAYOUT = ("encoding", "delimiter", "header_row", "sheet", "format")
_SEPARATORS = {",": _("Comma"), "\t": _("Tab"), ";": _("Semicolon"), "|": _("Vertical bar")}
_GUESS = ("", _("Automatic"))
_FIELDS = {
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
        "answer:": _("Answer of “%(name)s”"),
    },
    _("People"): {
        "label": _("Label"),
        "annotator": _("Name of the annotator"),
        "label:": _("Label by “%(name)s”"),
        "adjudication": _("Final label, after a dispute"),
        "criterion": _("Name of the criterion"),
        "note": _("Note on the label"),
    },
    _("Judges"): {
        "verdict": _("Verdict"),
        "score": _("Score from 0 to 1"),
        "judge": _("Name of the judge"),
        "verdict:": _("Verdict by “%(name)s”"),
        "score:": _("Score by “%(name)s”"),
        "confidence": _("Confidence"),
        "reason": _("Reason"),
    },
}
_TITLES = {key: title for group in _FIELDS.values() for key, title in group.items()}


class _Texts(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> list[str]:
        return [storable(text) for text in value or ()]


class ChoicesForm(forms.Form):
    # For each column and label value: its name, what the page showed for it, and what is selected now.
    column = column_was = column_is = value = value_was = value_is = _Texts(required=False)
    encoding = forms.CharField(label=_("Encoding"), required=False, max_length=40)
    delimiter = forms.ChoiceField(
        label=_("Separator"),
        required=False,
        choices=[_GUESS, *((name, _SEPARATORS.get(mark, name)) for mark, name in DELIMITERS.items())],
    )
    header_row = forms.IntegerField(
        label=_("Row of column names"),
        required=False,
        min_value=1,
        max_value=10_000,
        widget=forms.NumberInput({"placeholder": _GUESS[1]}),
    )
    sheet = forms.CharField(label=_("Sheet"), required=False, max_length=200, strip=False)
    format = forms.ChoiceField(
        label=_("Written by"), required=False, choices=[_GUESS, *((key, each.title) for key, each in FORMATS.items())]
    )
    system = forms.CharField(
        label=_("System"),
        required=False,
        max_length=LONGEST_NAME,
        help_text=_("For rows that name none. Give each new release a new name."),
        widget=forms.TextInput({"placeholder": "default"}),
    )
    annotator = forms.CharField(
        label=_("Annotator"), required=False, max_length=LONGEST_NAME, help_text=_("For labels that name nobody.")
    )
    random_sample = forms.BooleanField(
        label=_("The labelled rows were drawn at random"),
        required=False,
        help_text=_("Then they can correct a system's score. Leave this off if anyone picked them."),
    )
    skip_invalid = forms.BooleanField(
        label=_("Skip invalid rows"), required=False, help_text=_("Otherwise one invalid row stops the whole import.")
    )

    def offer(self, seen: Preview, read: ReadOptions) -> None:
        """Shows only the fields that these files have a use for."""
        encodings = [file.encoding for file in seen.files if file.encoding]
        sheets = [sheet for file in seen.files for sheet in file.sheets]
        for name, names in (("encoding", [*ENCODINGS, *encodings, read.encoding]), ("sheet", sheets)):
            choices = [_GUESS, *((each, each) for each in dict.fromkeys(names) if each)]
            self.fields[name].widget = forms.Select(choices=choices)
        unread = any(file.error and not file.columns for file in seen.files)
        useful = {
            "encoding": encodings or unread or read.encoding,
            "delimiter": any(file.delimiter for file in seen.files) or unread or read.delimiter,
            "header_row": any(file.header_row for file in seen.files) or unread or read.header_row,
            "sheet": len(sheets) > 1,
        }
        for name, is_useful in useful.items():
            if not is_useful:
                del self.fields[name]

    @property
    def layout(self) -> list[forms.BoundField]:
        return [self[name] for name in _LAYOUT if name in self.fields]

    def read_options(self, before: ReadOptions) -> ReadOptions:
        """Only what differs from what the page showed is a choice. The rest is guessed again, given the choices."""
        given = {name: self.cleaned_data[name] for name in (*_LAYOUT, "annotator")}
        given["delimiter"] = {name: mark for mark, name in DELIMITERS.items()}.get(given["delimiter"], "")
        columns = self._chosen("column", {header: field for field, header in before.columns})
        given["columns"] = [(str(parse_field(field)), header) for header, field in columns.items()]
        given["values"] = {theirs: ours.strip() for theirs, ours in self._chosen("value", before.values).items()}
        return replace(before, **given)

    def _chosen(self, kind: str, before: dict[str, str]) -> dict[str, str]:
        lists = (self.cleaned_data[name] for name in (kind, f"{kind}_was", f"{kind}_is"))
        rows = [(name, shown, now) for name, shown, now in zip(*lists, strict=False) if now]
        # A choice may have been saved and then taken back before the page had shown it.
        kept = {name: now for name, _shown, now in rows if name in before}
        return before | kept | {name: now for name, shown, now in rows if now != shown}


def initial_choices(read: ReadOptions, chosen: dict[str, Any]) -> dict[str, Any]:
    return chosen | read.to_dict() | {"delimiter": DELIMITERS.get(read.delimiter, "")}


def field_groups(column: Column) -> list[tuple[str, list[tuple[str, str]]]]:
    """The choices for a column, in groups. Where a field takes a name, the column's header is offered as it."""
    groups = [
        (str(group), [_choice(key + column.header if key.endswith(":") else key) for key in fields])
        for group, fields in _FIELDS.items()
    ]
    if column.field != "ignore" and all(key != column.field for _group, choices in groups for key, _title in choices):
        groups.insert(0, (str(_("As recognised")), [_choice(column.field)]))
    return groups


def _choice(spelling: str) -> tuple[str, str]:
    kind, colon, name = spelling.partition(":")
    if kind == "meta" and name:
        return spelling, _("Slice “%(name)s”") % {"name": name}
    title = _TITLES.get(kind + colon)
    return spelling, (title % {"name": name} if colon else str(title)) if title else spelling
