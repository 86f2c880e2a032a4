"""One import: its preview, its progress, and its summary."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect, HttpResponseStopPolling, trigger_client_event

from annotate.models import Batch, Role
from annotate.web.access import get_project
from kappadesk.errors import ConflictError
from kappadesk.site.data import dry_runs, tasks, uploads
from kappadesk.site.data.column_choices import KINDS, Names, controls
from kappadesk.site.data.preview_form import LEAVE_OUT, ChoicesForm, initial_choices
from kappadesk.site.data.previews import obstacle, usable_options
from kappadesk.site.data.wording import counting, labels_by, sentences


def _batch(request: HttpRequest, slug: str, pk: int) -> Batch:
    return uploads.find_batch(get_project(request, slug, Role.MANAGER), pk)


@require_GET
def show(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    batch = _batch(request, slug, pk)
    if batch.state == Batch.State.UPLOADED:
        return _preview(request, batch)
    summary = uploads.summary_of(batch)
    context = {
        "project": batch.project,
        "batch": batch,
        "summary": summary,
        "sentences": sentences(summary) if summary else [],
        "under_way": batch.state != Batch.State.FAILED and not batch.tidied,
        "can_retry": uploads.can_retry(batch),
    }
    return render(request, "site/data/import.html", context)


def _preview(request: HttpRequest, batch: Batch, form: ChoicesForm | None = None, refusal: str = "") -> HttpResponse:
    read, chosen, names = uploads.read_options(batch), uploads.store_options(batch), Names.of(batch.project)
    seen, values = dry_runs.page_preview(batch)
    unready = _("Correct the setting that is marked.") if form else ""
    if any(file.error for file in seen.files):
        unready = obstacle(seen, values, skip_invalid=False)
    outcome = None if unready else dry_runs.ask(batch, seen)
    form = form or ChoicesForm(initial=initial_choices(read, chosen))
    form.offer(seen, read, chosen, names)
    context = {
        "project": batch.project,
        "batch": batch,
        "form": form,
        "seen": seen,
        "counting": [] if outcome and outcome.summary else counting(seen.unit, seen.merged),
        "warnings": outcome.summary.warnings if outcome and outcome.summary else seen.warnings,
        "files": [(file, controls(file.columns, names)) for file in seen.files],
        "kinds": [(group, list(kinds.items())) for group, kinds in KINDS.items()],
        "names": names,
        "values": values,
        "unmatched": sum(value.unmatched for value in values),
        "leave_out": LEAVE_OUT,
        "refusal": refusal,
        "obstacle": unready or (outcome.error if outcome else ""),
        "outcome": outcome,
        "sentences": sentences(outcome.summary) if outcome and outcome.summary else [],
        "replaced": labels_by(outcome.replaced_labels) if outcome else "",
    }
    return render(request, "site/data/preview.html", context)


@require_GET
def checked(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    """Polled by a preview whose dry run is with a worker. When that has ended, the page asks for itself again."""
    if dry_runs.is_pending(_batch(request, slug, pk)):
        return HttpResponse(status=204)
    return trigger_client_event(HttpResponseStopPolling(), "checked")


@require_POST
def choose(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    batch = _batch(request, slug, pk)
    try:
        if batch.state == Batch.State.UPLOADED and (page := _choose(request, batch)):
            return page
    except ConflictError:
        if _batch(request, slug, pk).state == Batch.State.UPLOADED:  # otherwise the first of two clicks started it
            raise
    url = reverse("import", args=[slug, pk])
    return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)


def _choose(request: HttpRequest, batch: Batch) -> HttpResponse | None:
    """Saves the choices, and starts the import if that is asked for. None: show what the import's address has."""
    form = ChoicesForm(request.POST)
    is_valid = form.is_valid()
    uploads.choose(batch, form.read_options(uploads.read_options(batch)), **form.cleaned_data)
    if not is_valid:
        return _preview(request, batch, form)
    if "start" not in request.POST:
        return _preview(request, batch) if "HX-Request" in request.headers else None
    seen, values = dry_runs.page_preview(batch)
    if refusal := obstacle(seen, values, skip_invalid=form.cleaned_data["skip_invalid"]):
        return _preview(request, batch, refusal=refusal)
    # Nobody has to wait for the dry run. An import that would replace labels which were not agreed to stores nothing.
    outcome = dry_runs.ask(batch, seen)
    if outcome and outcome.replaced_labels and form.cleaned_data["confirmed"] != outcome.token:
        refusal = _("With these choices the import would replace labels. Confirm that, and import again.")
        return _preview(request, batch, refusal=refusal)
    uploads.choose(batch, usable_options(batch, seen))
    tasks.start(batch, may_replace=outcome.replaced_labels if outcome else {})
    return None


@require_POST
def cancel(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    batch = _batch(request, slug, pk)
    uploads.cancel(batch)
    return redirect("data", slug) if batch.state == Batch.State.UPLOADED else redirect("import", slug, pk)


@require_POST
def retry(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    uploads.retry(_batch(request, slug, pk))
    return redirect("import", slug, pk)
