"""The list of queues, and the page that opens a comparison of two systems."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from annotate.models import Project, Role
from annotate.queues import comparisons, planning
from annotate.queues.planning import listed_queues, set_closed
from annotate.web.access import get_project, signed_in_user
from annotate.web.forms import ID, TEXT, cleaned, errors_on
from kappadesk.rubrics.presets import translated


def queues(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    if request.method == "POST":
        sent = cleaned(request.POST, action=TEXT, queue=ID)
        closed = sent["action"] == "close"
        set_closed(project, sent["queue"] or 0, closed)
        messages.success(request, _("The queue is closed.") if closed else _("The queue is open again."))
        return redirect("queues", slug)
    asked = set(project.criteria.filter(retired=False).values_list("name", flat=True))
    listed = [
        (queue, criteria, project.systems.filter(pk__in=queue.systems))
        for queue in listed_queues(project)
        if (criteria := [name for name in queue.criteria if name in asked])
    ]
    context = {"project": project, "queues": listed, "first": planning.first_queue(project)}
    return render(request, "annotate/queues/queues.html", context)


class CompareForm(forms.Form):
    a = forms.ChoiceField(label=_("One system"))
    b = forms.ChoiceField(label=_("The other system"))
    criterion = forms.ChoiceField(label=_("Criterion"))

    def __init__(self, project: Project, sent: dict[str, str]) -> None:
        """What is not sent defaults to the two latest systems and the first criterion."""
        self.systems = {system.name: system for system in project.systems.all()}
        self.criteria = {criterion.name: criterion for criterion in project.criteria.filter(retired=False)}
        latest = [name for name, system in self.systems.items() if not system.retired][::-1]
        b = sent.get("b") or next((name for name in latest if name != sent.get("a")), "")
        a = sent.get("a") or next((name for name in latest if name != b), "")
        super().__init__({"a": a, "b": b, "criterion": sent.get("criterion") or next(iter(self.criteria), "")})
        systems = [(name, name) for name in self.systems]
        self.fields["a"].choices = self.fields["b"].choices = systems  # type: ignore[attr-defined]
        self.fields["criterion"].choices = [(name, translated(name)) for name in self.criteria]  # type: ignore[attr-defined]


@require_http_methods(["GET", "HEAD", "POST"])
def compare(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Role.MANAGER)
    is_post = request.method == "POST"
    form = CompareForm(project, request.GET.dict() | request.POST.dict())
    context = {"project": project, "form": form}
    if form.is_valid():
        first, second = (form.systems[form.cleaned_data[side]] for side in "ab")
        criterion = form.criteria[form.cleaned_data["criterion"]]
        with errors_on(form):
            planning.check_comparison(project, first, second, criterion)
            if is_post:
                planning.create_comparison(project, first, second, criterion, by=signed_in_user(request))
                messages.success(request, _("The comparison is open. Its answers come first on the Label tab."))
                return redirect("queues", slug)
            questions = comparisons.unpaired([first.pk, second.pk], criterion)
            context |= {"questions": len(questions), "answers": sum(map(len, questions))}
    return render(request, "annotate/queues/compare.html", context, status=400 if is_post else 200)
