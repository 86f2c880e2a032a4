"""The side-by-side page: win rates so far, the queues that add to them, and the pairwise judges."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from annotate.models import Project, Role, User
from annotate.queues import pairs
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import TEXT, cleaned, errors_on
from judges.models import Endpoint, PairJudge, Run
from judges.reports.stored import latest_report
from judges.runs import pair_judging
from judges.runs.forecast import commonest_failures
from judges.runs.run_pages import shown
from judges.versions.exposure import note_quoted
from judges.versions.pair_judges import TRIAL, delete_pair_judge, runs_of
from kappadesk.evaluators.pairwise import PAIRWISE


class SystemsForm(forms.Form):
    a = forms.ChoiceField(label=_("One system"))
    b = forms.ChoiceField(label=_("The other system"))

    def __init__(self, names: list[str], *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["a"].choices = self.fields["b"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]


class PairJudgeForm(SystemsForm):
    name = forms.CharField(label=_("Name"), max_length=100, initial=PAIRWISE)
    endpoint = forms.ModelChoiceField(Endpoint.objects.order_by("name"), label=_("Endpoint"), empty_label=None)
    model = forms.CharField(label=_("Model"))
    spending_cap = forms.FloatField(label=_("Spending cap"), min_value=0, required=False)
    prompt = forms.CharField(
        label=_("Instructions"),
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text=_("Empty keeps the judge's own. A new judge gets ours, with the project's guidelines."),
    )


@require_http_methods(["GET", "HEAD", "POST"])
def side_by_side(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER if request.method == "POST" else Role.REVIEWER)
    user, sent = signed_in_user(request), cleaned(request.POST, action=TEXT, a=TEXT, b=TEXT, judge=TEXT)
    names = list(project.systems.filter(retired=False).values_list("name", flat=True))
    initial = _initial(project) | {key: name for key, name in cleaned(request.GET, a=TEXT, b=TEXT).items() if name}
    action = sent["action"]
    queue_form = SystemsForm(names, request.POST if action == "open" else None, initial=initial)
    judging = request.POST if action in pair_judging.SCOPES else None
    judge_form = PairJudgeForm(names, judging, initial=initial, auto_id="judge-%s")
    if action == "close":
        pairs.close_queue(project, sent["a"], sent["b"], user)
        messages.success(request, _("The queue is closed."))
    elif action == "delete":
        for judge in project.pair_judges.filter(name=sent["judge"]):
            delete_pair_judge(judge, user)
    elif queue_form.is_valid():
        with errors_on(queue_form):
            pairs.open_queue(project, **queue_form.cleaned_data, by=user)
            messages.success(request, _("The queue is open. Its pairs come first on the Label tab."))
    elif judge_form.is_valid():
        with errors_on(judge_form):
            pair_judging.start_pair_run(project, scope=action, **judge_form.cleaned_data)
    refused = bool(queue_form.errors or judge_form.errors)
    if request.method == "POST" and not refused:
        return redirect("side-by-side", slug)
    queues = project.pair_queues.select_related("a", "b").order_by("-opened")
    judges = [_judge(judge, user) for judge in project.pair_judges.all()]
    context = {
        "project": project,
        "can_choose": len(names) > 1,
        "queues": [(queue, *pairs.progress_of(queue)) for queue in queues],
        "queue_form": queue_form,
        "judge_form": judge_form,
        "judges": judges,
        "has_endpoint": Endpoint.objects.exists(),
        "renews_on_request": refused or any(each["runs"] for each in judges),
        **_figures(project),
    }
    return render(request, "judges/reports/side_by_side.html", context, status=400 if refused else 200)


def _initial(project: Project) -> dict[str, Any]:
    """The systems of the latest queue, or else the two latest. And the judge that last ran."""
    queue = project.pair_queues.order_by("opened").last()
    initial: dict[str, Any] = dict(
        zip("ab", (queue.a.name, queue.b.name) if queue else project.latest_pair or (), strict=False)
    )
    run = project.runs.filter(kind=Run.Kind.PAIRS).order_by("pk").last()
    if run and (judge := project.pair_judges.filter(pk=run.options["pair_judge"]).first()):
        initial |= {"name": judge.name, "model": judge.model, "endpoint": run.endpoint_id}
    return initial


def _figures(project: Project) -> dict[str, Any]:
    from kappadesk.report.sections.preferences import at_a_glance

    latest = latest_report(project, wait=True)
    return {"latest": latest, "blocks": at_a_glance(latest.report.preferences) if latest.report else []}


def _judge(judge: PairJudge, user: User) -> dict[str, Any]:
    runs = runs_of(judge).select_related("endpoint")
    found: dict[str, Any] = {"judge": judge, "runs": [shown(run) for run in runs & Run.objects.open()]}
    found["failures"] = commonest_failures(judge.verdicts.all(), 3)
    last = runs.last()
    if last and not found["runs"] and len(systems := pair_judging.systems_of(last)) == 2:
        found |= {"last": last, "systems": systems, "outlook": pair_judging.outlook(judge, *systems)}
        if last.options["scope"] == TRIAL:
            tried = found["tried"] = list(pair_judging.tried(last).filter(status="scored"))
            note_quoted(judge.project, user, {pk for each in tried for pk in (each.first_id, each.second_id)})
    return found
