"""The filters of the Answers tab. Their field names are the parameters of its address."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from annotate.labels.tags import current_tags
from annotate.models import Project
from judges.review import browsing
from judges.review.slices import slice_choices
from judges.versions.halves import BOTH, OPEN, SEALED, half_to_show
from kappadesk.rubrics.presets import translated

ALL: dict[str, Any] = {"": _("All")}


def _choice(label: Any, choices: Any = ()) -> forms.ChoiceField:
    widget = forms.Select({"data-submit-on-change": True})
    refusal = {"invalid_choice": _("“%(value)s” is not among the choices.")}
    return forms.ChoiceField(label=label, choices=choices, required=False, widget=widget, error_messages=refusal)


class SearchForm(forms.Form):
    q = forms.CharField(label=_("Search"), required=False, max_length=200, widget=forms.SearchInput)
    system = _choice(_("System"))
    slice = _choice(_("Slice"))
    criterion = _choice(_("Criterion"))
    label = _choice(_("People's label"))
    dispute = _choice(_("Dispute"), ALL | {"open": _("Open"), "settled": _("Settled")})
    flag = _choice(_("Flag"), ALL | {"open": _("Open"), "resolved": _("Resolved")})
    skipped = _choice(_("Skip"), ALL | {"true": _("Skipped")})
    noted = _choice(_("Note"), ALL | {"true": _("Has a note")})
    tag = _choice(_("Tag"))
    judge = _choice(_("Show verdicts of"))
    verdict = _choice(_("Verdict"))
    half = _choice(
        _("Half"), {"": _("Automatic"), OPEN: _("Open half"), SEALED: _("Sealed half"), BOTH: _("Both halves")}
    )

    def __init__(self, project: Project, asked: QueryDict) -> None:
        super().__init__(asked)
        self.criteria = {each.name: each for each in project.criteria.order_by("retired", "id")}
        self.systems = {system.name: system for system in project.systems.all()}
        self.judges = {str(each.pk): each for each in project.judges.filter(removed=False).select_related("criterion")}
        self.chosen_criterion = self.criteria.get(asked.get("criterion", "")) or next(iter(self.criteria.values()))
        self.chosen_judge = self.judges.get(asked.get("judge", ""))
        self._offer("system", ALL | {name: name for name in self.systems})
        self._offer("slice", ALL | _slices(project, asked.get("slice", "")))
        self._offer("criterion", {name: translated(name) for name in self.criteria})
        self._offer("label", ALL | browsing.choices(self.chosen_criterion, browsing.LABEL_STATES))
        self._offer("tag", ALL | {tag.name: tag.name for tag in current_tags(project)})
        self._offer("judge", {"": _("No judge")} | {key: judge.name for key, judge in self.judges.items()})
        if self.chosen_judge:
            self._offer("verdict", ALL | browsing.choices(self.chosen_judge.criterion, browsing.VERDICT_STATES))
        else:
            del self.fields["verdict"]

    def search(self) -> browsing.Search:
        """For a valid form."""
        chosen = self.cleaned_data
        return browsing.Search(
            self.chosen_criterion,
            text=chosen["q"],
            system=self.systems.get(chosen["system"]),
            judge=self.chosen_judge,
            half=half_to_show(self.chosen_judge, chosen["half"] or (OPEN if chosen.get("tag") else "")),
            skipped=bool(chosen["skipped"]),
            noted=bool(chosen["noted"]),
            **{name: chosen.get(name, "") for name in ("slice", "label", "dispute", "flag", "verdict", "tag")},
        )

    def filters(self) -> list[forms.BoundField]:
        """Those that are in use, or offer a choice here."""
        hidden = ("q",) if self.chosen_judge or self["half"].data else ("q", "half")
        return [field for field in self if field.name not in hidden and (field.data or len(field.subwidgets) > 1)]

    def _offer(self, name: str, choices: dict[str, Any]) -> None:
        self.fields[name].choices = choices  # type: ignore[attr-defined]


def _slices(project: Project, asked: str) -> dict[str, str]:
    """The sample may miss a rare value, so the one asked for is always a choice."""
    found = {f"{key}:{value}": f"{key}: {value}" for key, values in slice_choices(project).items() for value in values}
    return found | {asked: found.get(asked, asked)} if asked else found
