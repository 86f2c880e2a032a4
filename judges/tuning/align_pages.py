"""Automatic alignment and the sealed test. Both go on in the background."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotate.web.forms import ID, cleaned, errors_on
from judges.models import JudgeVersion
from judges.runs.run_pages import say_if_renewed
from judges.tuning import alignment, jobs, rewriting, sealed, workbench
from judges.tuning.frame import chosen_version, go_to, page
from kappadesk.errors import InputError


class AlignmentForm(forms.Form):
    def __init__(self, data: Any, version: JudgeVersion, methods: list[str]) -> None:
        super().__init__(data)
        if len(methods) > 1:
            titles = {
                alignment.SETTINGS: _("Try its settings both ways"),
                alignment.EXAMPLES: _("Choose examples from its errors"),
                alignment.PROMPT: _("Rewrite its instructions from its errors and people's notes"),
            }
            self.fields["methods"] = forms.MultipleChoiceField(
                label=_("What to try"),
                required=alignment.PROMPT in methods,
                choices={name: title for name, title in titles.items() if name in methods},
                initial=methods,
                widget=forms.CheckboxSelectMultiple,
            )
        if version.endpoint_id:
            self.fields["budget"] = forms.IntegerField(
                label=_("Budget of calls"),
                initial=jobs.USUAL_BUDGET,
                min_value=alignment.LEAST_CALLS,
                max_value=jobs.MOST_BUDGET,
                help_text=_("The sealed test is paid from it too. If it does not fit, you can take it afterwards."),
            )


def align(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    version = chosen_version(request, slug, judge_id, draft=False)
    try:
        methods, obstacle = alignment.checked_methods(version), ""
    except InputError as error:
        methods, obstacle = [], str(error)
    form = AlignmentForm(request.POST if request.method == "POST" else None, version, methods)
    if form.is_valid() and not obstacle:
        with errors_on(form):
            aligned = jobs.version_of(jobs.start_alignment(version, **form.cleaned_data))
            say_if_renewed(request, version, aligned)
            return go_to("align", aligned)
    job = jobs.jobs_of(version.judge).filter(options__has_key="methods").first()
    made = jobs.made_by(job) if job else None
    return page(
        request,
        "align",
        version,
        form=form,
        methods=methods,
        obstacle=obstacle,
        lacks_gepa=alignment.EXAMPLES in methods and not rewriting.is_installed(),
        job=job,
        made=made,
        differences=workbench.differences(made) if made else [],
        result=next(iter(_results(made)), None) if made else None,
    )


def sealed_test(request: HttpRequest, slug: str, judge_id: int) -> HttpResponse:
    version = chosen_version(request, slug, judge_id)
    judge = version.judge
    if request.method == "POST":
        versions = JudgeVersion.objects.filter(judge__project=judge.project)
        against = cleaned(request.POST, against=ID)["against"]
        try:
            baseline = get_object_or_404(versions, pk=against) if against else None
            tested = jobs.version_of(jobs.start_test(version, baseline))
            say_if_renewed(request, version, tested)
            version = tested
        except InputError as error:
            messages.error(request, str(error))
        return go_to("sealed-test", version)
    others = judge.criterion.judges.filter(removed=False).select_related("current__judge")
    found = [sealed.baseline_for(version), version.parent, judge.current, *(each.current for each in others)]
    baselines = [each for each in dict.fromkeys(found) if each and each != version]
    return page(
        request,
        "sealed_test",
        version,
        baselines=[(each.pk, sealed.title(each)) for each in baselines],
        calls=jobs.calls_to_test(version, baselines[0]) if baselines else 0,
        held_back=len(sealed.sealed_answers(version)),
        results=_results(version),
        job=jobs.jobs_of(judge).filter(options__has_key="against", options__version=version.pk).first(),
        tests=judge.sealed_looks.filter(answer__isnull=True).count(),
        answers_seen=judge.sealed_looks.filter(answer__isnull=False).count(),
    )


def progress(request: HttpRequest, slug: str, judge_id: int, run_id: int) -> HttpResponse:
    judge = chosen_version(request, slug, judge_id).judge
    job = get_object_or_404(jobs.jobs_of(judge), pk=run_id)
    if job.finished and request.headers.get("HX-Request"):
        return HttpResponseClientRefresh()
    return render(request, "judges/tuning/pieces.html#progress", {"project": judge.project, "judge": judge, "job": job})


@require_POST
def cancel(request: HttpRequest, slug: str, judge_id: int, run_id: int) -> HttpResponse:
    version = chosen_version(request, slug, judge_id)
    job = get_object_or_404(jobs.jobs_of(version.judge), pk=run_id)
    jobs.cancel(job)
    return go_to("sealed-test" if "against" in job.options else "align", version)


def _results(version: JudgeVersion) -> list[dict[str, Any]]:
    tones = {sealed.BETTER: "success", sealed.WORSE: "error"}
    return [
        {
            "tone": tones.get(test.outcome, ""),
            "headline": sealed.headline(version, test),
            "sentences": sealed.explanation(version, test),
        }
        for test in sealed.tests_of(version)
    ]
