"""A judge's prompt, model and examples, beside its errors on the open half."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotate.models import Answer
from annotate.web.access import signed_in_user
from annotate.web.forms import ID, TEXT, cleaned, errors_on, way_back
from judges.models import Judge, JudgeVersion, Run, Verdict
from judges.review.cases import Finding, labelled_parts, labels_of, overlays
from judges.review.marks import Overlay
from judges.review.parameters import get_answer
from judges.runs import control
from judges.runs.editing_pages import JudgeForm, warn_if_template
from judges.runs.run_pages import say_if_renewed, shown
from judges.tuning import sealed, workbench
from judges.tuning.frame import address_of, chosen_version, go_to, page
from judges.versions import open_half
from judges.versions.exposure import SEEN_BY_ME, reveal_verdicts
from judges.versions.grading import evaluator_of, takes_examples, why_not_runnable
from judges.versions.halves import note_errors_shown, start_tuning
from kappadesk.errors import InputError

CASES_PER_PAGE = 10


def workbench_page(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    version = chosen_version(request, slug, judge_id)
    form = _form(request, version)
    if form and form.is_valid():
        with errors_on(form):
            return _save(request, version, form)
    items = open_half.training_examples(version.judge.criterion)
    predicted = workbench.predictions(version, items)
    errors, parent = workbench.errors_in(predicted), version.parent
    if errors:
        note_errors_shown(version.judge)
    changes = workbench.changes_from(workbench.predictions(parent, items) if parent else [], predicted)
    lists = {"errors": errors, "fixed": changes.fixed, "broke": changes.broke}
    asked = cleaned(request.GET, show=TEXT, page=TEXT)
    showing = asked["show"] if asked["show"] in lists else "errors"
    listed = Paginator(lists[showing], CASES_PER_PAGE).get_page(asked["page"])
    answers = list({item.answer_id for item in items})
    return page(
        request,
        "workbench",
        version,
        form=form,
        labelled=len(answers),
        left=len(workbench.unjudged(version, answers)),
        judged=len(predicted),
        right=len(predicted) - len(errors),
        errors=len(errors),
        kappa=workbench.open_kappa(version.judge.criterion.scale, predicted),
        changes=changes,
        differences=workbench.differences(version),
        showing=showing,
        listed=listed,
        cases=_cases(request, version, list(listed)),
        takes_examples=takes_examples(version),
        collector=_draft_for_examples(version),
        held_back=len(sealed.sealed_answers(version)),
        obstacle=why_not_runnable(version),
        under_way=[shown(run) for run in Run.objects.open().filter(version=version).order_by("pk")[:3]],
    )


@require_POST
def run(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    return _run_and_show(request, chosen_version(request, slug, judge_id))


@require_POST
def add_example(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    """To the latest draft where no version is named, so that one click after another adds up."""
    version = chosen_version(request, slug, judge_id)
    sent = cleaned(request.POST, answer=ID, part=TEXT)
    answer = get_answer(version.judge.project, sent["answer"])
    try:
        version = workbench.add_example(version, answer, sent["part"])
    except InputError as error:
        messages.error(request, str(error))
    else:
        start_tuning(version.judge)
        message = _("It is an example in version %(number)s, a draft that reports do not use yet.")
        messages.success(request, message % {"number": version.number})
    return redirect(way_back(request, address_of("workbench", version)))


def _form(request: HttpRequest, version: JudgeVersion) -> JudgeForm | None:
    kind = evaluator_of(version)
    if kind is None:
        return None
    form = JudgeForm(request.POST if request.method == "POST" else None, kind, version.judge.criterion, version)
    if not form.fields:
        return None
    form.order_fields(["prompt"])
    examples = _draft_for_examples(version).examples
    form.fields["examples_shown"] = forms.IntegerField(required=False, initial=len(examples), widget=forms.HiddenInput)
    if examples:
        labels = [f"{each['question'][:80]} – {each['answer'][:80]} ({_(each['value'])})" for each in examples]
        form.fields["examples"] = forms.TypedMultipleChoiceField(
            label=_("Examples to keep"),
            required=False,
            coerce=int,
            choices=list(enumerate(labels)),
            initial=list(range(len(labels))),
            widget=forms.CheckboxSelectMultiple,
        )
    form.fields["note"] = forms.CharField(label=_("What you changed (optional)"), required=False, max_length=200)
    return form


def _save(request: HttpRequest, version: JudgeVersion, form: JudgeForm) -> HttpResponse:
    examples, shown_then = _draft_for_examples(version).examples, form.cleaned_data["examples_shown"]
    unseen = range(len(version.examples) if shown_then is None else shown_then, len(examples))  # added in another tab
    kept = [each for place, each in enumerate(examples) if place in form.cleaned_data["examples"] or place in unseen]
    saved = workbench.save(version, note=form.cleaned_data["note"], examples=kept, **form.config())
    warn_if_template(request, saved)
    if saved == version:
        messages.info(request, _("Nothing has changed, so no version was made."))
    else:
        start_tuning(version.judge)
    return _run_and_show(request, saved) if "run" in request.POST else go_to("workbench", saved)


def _run_and_show(request: HttpRequest, version: JudgeVersion) -> HttpResponse:
    try:
        running = control.start_run(version, scope="open-half").version
        say_if_renewed(request, version, running)
        version = running or version
    except InputError as error:
        messages.error(request, str(error))
    return go_to("workbench", version)


def _cases(request: HttpRequest, version: JudgeVersion, listed: list[workbench.Prediction]) -> list[dict[str, Any]]:
    judge = version.judge
    answers, notes = open_half.answers_of(each.item for each in listed), open_half.notes_of(judge)
    said = version.verdicts.filter(answer__in=list(answers), repeat=0).defer("raw")
    verdicts = {each.answer_id: each for each in reveal_verdicts(judge.project, signed_in_user(request), said)}
    examples = _draft_for_examples(version).examples
    return [
        {
            "prediction": each,
            "answer": (answer := answers[each.item.answer_id]),
            "reason": verdict.reason if (verdict := verdicts.get(answer.pk)) else "",
            "overlays": _overlays(judge, answer, verdict) if verdict and judge.criterion.unit == "span" else [],
            "notes": notes.get(answer.pk, [])[:3],
            "is_example": any(workbench.is_example_of(example, answer, each.item.part) for example in examples),
        }
        for each in listed
    ]


def _overlays(judge: Judge, answer: Answer, verdict: Verdict) -> list[Overlay]:
    part = labelled_parts(answer, judge.criterion, labels_of(answer), seen=SEEN_BY_ME).get("")
    return overlays(answer, judge.criterion, part, [Finding(judge, verdict)])


def _draft_for_examples(version: JudgeVersion) -> JudgeVersion:
    """Where a new example goes: the last of the drafts that have only added examples to this version."""
    for later in version.judge.versions.filter(number__gt=version.number, tuned=True):
        added = later.examples[:-1] == version.examples and len(later.examples) > len(version.examples)
        if later.parent_id == version.pk and added and (later.prompt, later.model) == (version.prompt, version.model):
            version = later
    return version
