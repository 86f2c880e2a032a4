"""The form of a preview: what it offers, and what a person changed."""

import math
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotate.data.session import LONGEST_NAME
from kappadesk.formats.containers.delimited import DELIMITERS
from kappadesk.formats.containers.encoding import ENCODINGS
from kappadesk.formats.fields import LABELS, VERDICTS
from kappadesk.formats.previews import FilePreview, Preview
from kappadesk.formats.reading import ReadOptions
from kappadesk.formats.tools import all_formats
from kappadesk.site.data.column_choices import Names, Submitted, chosen_columns, meaning, submitted
from kappadesk.text.storable import storable

LEAVE_OUT = " "  # no option of a rubric is blank
_LAYOUT = ("encoding", "delimiter", "header_row", "sheet", "format")
_SEPARATORS = {",": _("Comma"), "\t": _("Tab"), ";": _("Semicolon"), "|": _("Vertical bar")}
_GUESS = ("", _("Automatic"))
_SWITCHES = ("bar_is_text", "blank_unanswered", "every_turn")
_SHARES = (0, 1)  # the scale on which scores are stored


class _Texts(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> list[str]:
        return [storable(text) for text in value or ()]


class ChoicesForm(forms.Form):
    # For each column and label value: its name, what the page showed for it, and what is selected now.
    column = column_was = column_is = value = value_was = value_is = _Texts(required=False)
    column_system = column_name = column_criterion = _Texts(required=False)
    confirmed = forms.CharField(required=False)  # the token of the outcome that the person agreed to
    lowest = forms.FloatField(label=_("Lowest possible score"), required=False)
    highest = forms.FloatField(label=_("Highest possible score"), required=False)
    bar_is_text = forms.BooleanField(
        label=_("The bar “|” is text"), required=False, help_text=_("Otherwise it separates two references.")
    )
    blank_unanswered = forms.BooleanField(
        label=_("Blank answers are not answered"),
        required=False,
        help_text=_("Otherwise a blank is the system's answer, and is graded."),
    )
    every_turn = forms.BooleanField(
        label=_("Import every turn of a chat"), required=False, help_text=_("Otherwise only its last answer.")
    )
    new_version = forms.BooleanField(
        label=_("The judge has changed"),
        required=False,
        help_text=_("Its verdicts become its next version, even if none differs from a stored one."),
    )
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
        label=_("Written by"),
        required=False,
        choices=lambda: [_GUESS, *((key, each.title) for key, each in all_formats().items())],
    )
    system = forms.CharField(
        label=_("System"),
        required=False,
        max_length=LONGEST_NAME,
        help_text=_("For rows that name none. Give each new release a new name."),
        widget=forms.TextInput({"placeholder": "default"}),
    )
    date = forms.DateField(
        label=_("Release date"),
        required=False,
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        help_text=_("Of the system that gave these answers."),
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

    def clean(self) -> None:
        given = self.cleaned_data
        ends = [
            usual if given.get(name) is None else given[name]
            for name, usual in zip(("lowest", "highest"), _SHARES, strict=True)
        ]
        if ends[0] < ends[1] and math.isfinite(ends[1] - ends[0]):
            given["scale"] = None if tuple(ends) == _SHARES else tuple(ends)
        else:
            self.add_error("highest", _("The highest score must be above the lowest."))

    def offer(self, seen: Preview, read: ReadOptions, chosen: dict[str, Any], names: Names) -> None:
        """Shows only the fields that these files have a use for, and those that have been set."""
        kinds = {meaning(column.field).kind for file in seen.files for column in file.columns}
        answered = [row for file in seen.files for row in file.rows if row.answer is not None]
        encodings = [file.encoding for file in seen.files if file.encoding]
        sheets = [sheet for file in seen.files for sheet in file.sheets]
        for name, found in (("encoding", [*ENCODINGS, *encodings, read.encoding]), ("sheet", sheets)):
            choices = [_GUESS, *((each, each) for each in dict.fromkeys(found) if each)]
            self.fields[name].widget = forms.Select(choices=choices)
        unread = any(file.error and not file.columns for file in seen.files)
        useful = {
            "encoding": encodings or unread or read.encoding,
            "delimiter": any(file.delimiter for file in seen.files) or unread or read.delimiter,
            "header_row": any(file.header_row for file in seen.files) or unread or read.header_row,
            "sheet": len(sheets) > 1,
            **dict.fromkeys(("lowest", "highest"), "scale" in seen.options_that_matter or "highest" in self.errors),
            **{name: name in seen.options_that_matter for name in _SWITCHES},
            "system": chosen["system"] or not all(_names_its_systems(file) for file in seen.files),
            "date": chosen["date"] or len({row.system for row in answered}) == 1,
            "annotator": read.annotator or "labels" in kinds,
            "random_sample": chosen["random_sample"]
            or not kinds.isdisjoint((*LABELS, "labels", "skips", "winner", "preferences")),
            "new_version": chosen["new_version"] or (names.judges and not kinds.isdisjoint((*VERDICTS, "verdicts"))),
        }
        for name, is_useful in useful.items():
            if not is_useful:
                del self.fields[name]

    @property
    def layout(self) -> list[forms.BoundField]:
        return self._offered(*_LAYOUT)

    @property
    def scale(self) -> list[forms.BoundField]:
        return self._offered("lowest", "highest")

    @property
    def names(self) -> list[forms.BoundField]:
        return self._offered("system", "date", "annotator")

    @property
    def switches(self) -> list[forms.BoundField]:
        return self._offered(*_SWITCHES, "new_version", "random_sample", "skip_invalid")

    def _offered(self, *names: str) -> list[forms.BoundField]:
        return [self[name] for name in names if name in self.fields]

    def read_options(self, before: ReadOptions) -> ReadOptions:
        """Only what differs from what the page showed is a choice. The rest is guessed again, given the choices."""
        data = self.cleaned_data  # a field that is invalid is missing, and keeps its value
        given = {name: data[name] for name in (*_LAYOUT, *_SWITCHES, "annotator", "scale") if name in data}
        if "delimiter" in given:
            given["delimiter"] = {name: mark for mark, name in DELIMITERS.items()}.get(given["delimiter"], "")
        columns = chosen_columns({header: field for field, header in before.columns}, self._columns())
        given["columns"] = [(field, header) for header, field in columns.items()]
        given["values"] = {theirs: ours.strip() for theirs, ours in self._values(before.values).items()}
        return replace(before, **given)

    def _columns(self) -> list[Submitted]:
        parts = ("column", "column_was", "column_is", "column_system", "column_name", "column_criterion")
        rows = zip_longest(*(self.cleaned_data[name] for name in parts))
        return [submitted(*row) for row in rows if None not in row[:3]]

    def _values(self, before: dict[str, str]) -> dict[str, str]:
        lists = (self.cleaned_data[name] for name in ("value", "value_was", "value_is"))
        # Words are matched whatever their case, so two spellings must not each keep a meaning.
        rows = [(name.casefold(), shown, now) for name, shown, now in zip(*lists, strict=False) if now]
        before = {name.casefold(): ours for name, ours in before.items()}
        # A choice may have been saved and then taken back before the page had shown it.
        kept = {name: now for name, _shown, now in rows if name in before}
        return before | kept | {name: now for name, shown, now in rows if now != shown}


def _names_its_systems(file: FilePreview) -> bool:
    answers = [field for column in file.columns if (field := meaning(column.field)).kind == "answer"]
    return bool(answers) and all(field.system for field in answers)


def initial_choices(read: ReadOptions, chosen: dict[str, Any]) -> dict[str, Any]:
    scale = {name: f"{end:g}" for name, end in zip(("lowest", "highest"), read.scale or _SHARES, strict=True)}
    return read.to_dict() | chosen | scale | {"delimiter": DELIMITERS.get(read.delimiter, "")}
