"""Adding a judge, and changing one, which makes a new version."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from annotate.labels.criteria import find_criterion
from annotate.models import Criterion, Project, Role
from annotate.web.access import get_project
from annotate.web.forms import errors_on
from judges.models import Endpoint, JudgeVersion
from judges.runs.choosing import grouped_kinds
from judges.runs.judge_pages import find_version, start_and_show
from judges.versions import editing, learned, panel
from judges.versions.grading import KINDS, why_not_runnable
from judges.versions.members import member_names
from kappadesk.errors import InputError
from kappadesk.evaluators.base import Evaluator, Setting
from kappadesk.evaluators.registry import is_template
from kappadesk.text.placeholders import PLACEHOLDER

_SETTING = "setting-"


class JudgeForm(forms.Form):
    """Its fields follow the evaluator. `version` is the one being changed."""

    def __init__(self, data: Any, kind: Evaluator, criterion: Criterion, version: JudgeVersion | None = None) -> None:
        super().__init__(data)
        settings = version.settings if version else {}
        if version is None:
            name = _free_name(criterion, kind.name)
            self.fields["name"] = forms.CharField(label=_("Name"), initial=name, max_length=editing.MAX_NAME)
        if kind.chat_calls or kind.embeds:
            self._add_model(kind, version)
        if kind.is_template:
            self.fields["prompt"] = forms.CharField(
                label=_("Your prompt"),
                strip=False,
                initial=version.prompt if version else "",
                help_text=_("It is sent as it is, with {question}, {answer}, {references} and {contexts} filled in."),
                widget=forms.Textarea({"rows": 12, "spellcheck": "false"}),
            )
        if kind.needs_members:
            self._add_panel(criterion, settings)
        if kind.learns:
            self.fields[_SETTING + "members"] = forms.MultipleChoiceField(
                label=_("Also read these judges' verdicts"),
                required=False,
                choices=[(name, name) for name in learned.candidates(criterion.project_id)],
                initial=member_names(settings),
                help_text=_("With few labels this can be worse than one good judge alone. The sealed test will tell."),
                widget=forms.CheckboxSelectMultiple,
            )
        for setting in kind.settings:
            if kind.chat_calls or setting.name != "embedding_model":  # otherwise "Model" names it
                self.fields[_SETTING + setting.name] = _field(setting, settings.get(setting.name, setting.default))
        if kind.default_prompt:
            self.fields["prompt"] = forms.CharField(
                label=_("Prompt"),
                required=False,
                initial=(version and version.prompt) or editing.default_prompt(kind, criterion),
                help_text=_("The question and the answer follow it as quoted data. Empty it to get the usual one."),
                widget=forms.Textarea({"rows": 14}),
            )

    def _add_model(self, kind: Evaluator, version: JudgeVersion | None) -> None:
        needed = bool(kind.chat_calls)
        choices = Endpoint.objects.order_by("name")
        self.fields["endpoint"] = forms.ModelChoiceField(
            choices,
            label=_("Endpoint"),
            required=needed,
            initial=version.endpoint if version else None,
            empty_label=None if needed else _("None: a model on this machine"),
        )
        self.fields["model"] = forms.CharField(
            label=_("Model") if needed else _("Embedding model at the endpoint"),
            required=needed,
            initial=version.model if version else "",
            help_text=_("As the endpoint names it. For Azure, the deployment's name."),
            widget=forms.TextInput({"spellcheck": "false"}),
        )

    def _add_panel(self, criterion: Criterion, settings: dict[str, Any]) -> None:
        self.fields[_SETTING + "members"] = forms.MultipleChoiceField(
            label=_("Members"),
            choices=[(name, name) for name in panel.candidates(criterion)],
            initial=member_names(settings),
            help_text=_("Two or more judges of this criterion, each at its present version. Run them first."),
            widget=forms.CheckboxSelectMultiple,
        )
        self.fields[_SETTING + "method"] = forms.ChoiceField(
            label=_("Method"),
            choices=[("average", _("Average their scores")), ("vote", _("Vote; a tie goes to the worse verdict"))],
            initial=settings.get("method", "average"),
            widget=forms.RadioSelect,
        )

    def config(self) -> dict[str, Any]:
        data = self.cleaned_data
        settings = {name.removeprefix(_SETTING): value for name, value in data.items() if name.startswith(_SETTING)}
        return {"settings": settings} | {name: data[name] for name in ("endpoint", "model", "prompt") if name in data}


def warn_if_template(request: HttpRequest, version: JudgeVersion) -> None:
    if not is_template(version.evaluator) and (found := PLACEHOLDER.search(version.prompt)):
        message = _("This judge sends %(name)s as it is written. To have it filled in, add the judge “template”.")
        messages.warning(request, message % {"name": found[0]})


def add(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    if not request.GET.get("evaluator"):
        return _choose(request, project)
    kind = editing.find_kind(request.GET["evaluator"])
    named = request.GET.get("criterion")
    criterion = find_criterion(project, named) if named else editing.criterion_for(project, kind.name)
    form = JudgeForm(request.POST if request.method == "POST" else None, kind, criterion)
    if form.is_valid():
        with errors_on(form):
            name = form.cleaned_data["name"]
            version = editing.add_judge(project, kind.name, name=name, criterion=criterion, **form.config())
            warn_if_template(request, version)
            return start_and_show(request, version, request.POST.get("scope", ""))
    return _page(request, project, form, kind, criterion=criterion, criteria=project.criteria.filter(retired=False))


def edit(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    judge, version = find_version(project, judge_id, request.GET.get("version", ""))
    if version.evaluator not in KINDS:
        raise InputError(why_not_runnable(version))
    kind = KINDS[version.evaluator]
    form = JudgeForm(request.POST if request.method == "POST" else None, kind, judge.criterion, version)
    if form.is_valid():
        with errors_on(form):
            scope, config = request.POST.get("scope", ""), editing.revised(version, **form.config())
            saved = editing.add_version(judge, config, parent=version, make_current=scope != "trial")
            warn_if_template(request, saved)
            return start_and_show(request, saved, scope)
    return _page(request, project, form, kind, judge=judge)


def _choose(request: HttpRequest, project: Project) -> HttpResponse:
    ready, lacking = grouped_kinds(project)
    return render(request, "judges/runs/choose.html", {"project": project, "ready": ready, "lacking": lacking})


def _page(request: HttpRequest, project: Project, form: JudgeForm, kind: Evaluator, **more: Any) -> HttpResponse:
    lacks_endpoint = bool(kind.chat_calls) and not Endpoint.objects.exists()
    context = {"project": project, "form": form, "kind": kind, "lacks_endpoint": lacks_endpoint, **more}
    return render(request, "judges/runs/edit.html", context)


def _free_name(criterion: Criterion, evaluator: str) -> str:
    taken = set(criterion.project.judges.values_list("name", flat=True))
    return next(
        name for n in range(1, len(taken) + 2) if (name := f"{evaluator}-{n}" if n > 1 else evaluator) not in taken
    )


def _field(setting: Setting, initial: Any) -> forms.Field:
    options: dict[str, Any] = {"label": _(setting.label), "help_text": _(setting.help), "initial": initial}
    if isinstance(setting.default, bool):
        return forms.BooleanField(required=False, **options)
    if setting.choices:
        return forms.ChoiceField(choices=[(choice, _(choice)) for choice in setting.choices], **options)
    if isinstance(setting.default, str):
        return forms.CharField(required=False, **options)
    return (forms.IntegerField if isinstance(setting.default, int) else forms.FloatField)(min_value=0, **options)
