"""Review's pages for failure tags: the notes, one tag, a model's proposals, and looking again."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST, require_safe

from annotate.labels import tagging, tags
from annotate.labels.tag_votes import load_votes, vocabulary_of
from annotate.models import Project, Role, Tag
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import ID, LIST, TEXT, cleaned, errors_on, way_back
from judges.models import Endpoint
from judges.review.parameters import get_answer
from judges.review.tag_notes import entries_for, noted_labels, proposed_tags
from judges.versions.halves import BOTH
from judges.versions.tag_looks import count_tag_looks
from kappadesk.errors import InputError
from kappadesk.rubrics.tags import LONGEST_NAME

PER_PAGE = 25


class TagForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), max_length=LONGEST_NAME)
    description = forms.CharField(
        label=gettext_lazy("Description"),
        required=False,
        max_length=2000,
        help_text=gettext_lazy("How to tell that an answer has this failure. People and its judge both go by it."),
        widget=forms.Textarea({"rows": 2}),
    )


class MergeForm(forms.Form):
    def __init__(self, data: Any, tag: Tag) -> None:
        super().__init__(data)
        others = tag.project.tags.filter(merged_into=None).exclude(pk=tag.pk).order_by("name")
        self.fields["into"] = forms.ModelChoiceField(others, label=_("Merge it into"))
        self.fields["synonym"] = forms.BooleanField(
            label=_("They are two names for the same failure"),
            required=False,
            help_text=_("Then an answer that was checked for either counts. Otherwise it must be checked for both."),
        )


class ModelForm(forms.Form):
    endpoint = forms.ModelChoiceField(
        Endpoint.objects.order_by("name"), label=gettext_lazy("Endpoint"), empty_label=None
    )
    model = forms.CharField(
        label=gettext_lazy("Model"),
        help_text=gettext_lazy("As the endpoint names it. For Azure, the deployment's name."),
        widget=forms.TextInput({"spellcheck": "false"}),
    )

    def __init__(self, data: Any, project: Project) -> None:
        asking = project.judges.filter(current__endpoint__isnull=False)
        last = asking.values_list("current__endpoint", "current__model").last()
        super().__init__(data, initial=dict(zip(("endpoint", "model"), last or (), strict=False)))


def tag_list(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    form = TagForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form, "name"):
            return redirect("tag", slug, tags.add_tag(project, **form.cleaned_data, by=signed_in_user(request)).pk)
    votes, current = load_votes(project, vocabulary_of(project)), tags.current_tags(project)
    waiting = tagging.unchecked(project, votes, [tag.name for tag in current])
    listed = [(tag, len(votes.given[tag.name]), sum(tag.name in each for each in waiting.values())) for tag in current]
    noted = set(noted_labels(project).values_list("answer", flat=True)).union(*votes.given.values())
    context = {"form": form, "tags": sorted(listed, key=lambda each: -each[1]), "waiting": len(waiting)}
    return _page(request, project, "tags", **context, **_entries(request, project, noted))


def one_tag(request: HttpRequest, slug: str, tag_id: int) -> HttpResponse:
    project, user = get_project(request, slug, Role.REVIEWER), signed_in_user(request)
    tag = get_object_or_404(project.tags, pk=tag_id)
    sent = cleaned(request.POST, action=TEXT, member=ID)
    if tag.merged_into_id:
        return redirect("tag", slug, tag.merged_into_id)
    form = TagForm(request.POST if sent["action"] == "save" else None, initial=vars(tag))
    merging = MergeForm(request.POST if sent["action"] == "merge" else None, tag)
    if form.is_valid():
        with errors_on(form, "name"):
            tags.change_tag(tag, **form.cleaned_data, by=user)
            messages.success(request, _("The tag is saved."))
            return redirect("tag", slug, tag.pk)
    if merging.is_valid():
        with errors_on(merging, "into"):
            tags.merge_tag(tag, **merging.cleaned_data, by=user)
            return redirect("tag", slug, tag.merged_into_id)
    if sent["action"] == "separate":
        tags.separate_tag(get_object_or_404(project.tags, pk=sent["member"] or 0), by=user)
        return redirect("tags", slug)
    if sent["action"] == "delete":
        tags.delete_tag(tag, by=user)
        return redirect("tags", slug)
    votes = load_votes(project, vocabulary_of(project))
    context = {
        "tag": tag,
        "form": form,
        "merging": merging,
        "members": tag.members.all(),
        "judges": project.judges.filter(criterion=tag.criterion_id or 0, removed=False),
        "checked": len(votes.ratings[tag.name]),
        "waiting": len(tagging.unchecked(project, votes, [tag.name])),
    }
    return _page(request, project, "tag", **context, **_entries(request, project, votes.given[tag.name]))


@require_POST
def save_picked(request: HttpRequest, slug: str, answer_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    tagging.pick_tags(project, signed_in_user(request), answer_id, cleaned(request.POST, tags=LIST)["tags"])
    return redirect(way_back(request, reverse("answer", args=[slug, answer_id])))


@require_safe
def recheck(request: HttpRequest, slug: str) -> HttpResponse:
    """Shows no label, note, verdict or system, so that it is as blind as the labelling screen."""
    project = get_project(request, slug, Role.REVIEWER)
    asked, vocabulary = cleaned(request.GET, tag=LIST, at=ID, last=ID), vocabulary_of(project)
    names = tagging.named_tags(vocabulary, asked["tag"]) or [tag.name for tag in tags.current_tags(project)]
    waiting = tagging.unchecked(project, load_votes(project, vocabulary), names)
    answer_id, said = next(((pk, dict.fromkeys(each, False)) for pk, each in waiting.items()), (None, {}))
    if own := tagging.last_recheck(project, signed_in_user(request), asked["at"] or 0):
        answer_id = own.answer_id
        said = {name: name in vocabulary.meant(own.tags) for name in sorted(vocabulary.meant(own.checked_for))}
    context = {
        "answer": answer_id and get_answer(project, answer_id),
        "choices": [(vocabulary.entries[name], has_it) for name, has_it in said.items()],
        "left": len(waiting),
        "last": asked["last"],
    }
    return _page(request, project, "recheck", **context)


@require_POST
def save_recheck(request: HttpRequest, slug: str, answer_id: int) -> HttpResponse:
    project = get_project(request, slug, Role.REVIEWER)
    tagging.recheck(project, signed_in_user(request), answer_id, **cleaned(request.POST, checked_for=LIST, tags=LIST))
    return redirect(way_back(request, reverse("recheck", args=[slug])))


def propose(request: HttpRequest, slug: str) -> HttpResponse:
    project, user = get_project(request, slug, Role.MANAGER), signed_in_user(request)
    sent = cleaned(request.POST, action=TEXT, accept=LIST, name=LIST, description=LIST)
    if sent["action"] == "accept":
        offered = enumerate(zip(sent["name"], sent["description"], strict=False))
        chosen = [each for place, each in offered if str(place) in sent["accept"]]
        if not all(name.strip() for name, _description in chosen):
            raise InputError(_("A tag needs a name."))
        for name, description in chosen:
            tags.add_tag(project, name, description, by=user)
        messages.success(request, _("Tags added: %(count)s. No answer has been tagged.") % {"count": len(chosen)})
        return redirect("tags", slug)
    form, proposals = ModelForm(request.POST if request.method == "POST" else None, project), None
    if form.is_valid():
        with errors_on(form):
            proposals = proposed_tags(project, **form.cleaned_data, by=user)
    return _page(request, project, "propose", form=form, proposals=proposals, has_endpoint=Endpoint.objects.exists())


def _entries(request: HttpRequest, project: Project, answer_ids: set[int]) -> dict[str, Any]:
    """The open half's, unless asked for both: what is read here goes into descriptions, and so into judges."""
    asked, user = cleaned(request.GET, page=ID, half=TEXT), signed_in_user(request)
    sealed = answer_ids.intersection(project.answers.filter(question__sealed=True).values_list("pk", flat=True))
    held_back = set() if asked["half"] == BOTH else sealed
    page = Paginator(sorted(answer_ids - held_back), PER_PAGE).get_page(asked["page"])
    count_tag_looks(project, user, list(page))
    counts = {"total": len(answer_ids), "sealed": len(sealed), "held_back": len(held_back)}
    return {"page": page, "entries": entries_for(project, user, list(page)), **counts}


def _page(request: HttpRequest, project: Project, name: str, **context: Any) -> HttpResponse:
    return render(request, f"judges/review/{name}.html", {"project": project, "section": "tags", **context})
