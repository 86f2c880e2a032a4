"""One import: its preview, its progress, and its summary."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotate.models import Batch, Role
from annotate.web.access import get_project
from kappadesk.site.data import tasks, uploads
from kappadesk.site.data.preview_form import LEAVE_OUT, ChoicesForm, field_groups, initial_choices
from kappadesk.site.data.previews import obstacle, preview_upload
from kappadesk.site.data.wording import counting, sentences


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
    read = uploads.read_options(batch)
    seen, values = preview_upload(batch)
    form = form or ChoicesForm(initial=initial_choices(read, batch.options))
    form.offer(seen, read)
    context = {
        "project": batch.project,
        "batch": batch,
        "form": form,
        "seen": seen,
        "counting": counting(seen.unit, seen.merged),
        "files": [(file, [(column, field_groups(column)) for column in file.columns]) for file in seen.files],
        "values": values,
        "unmatched": sum(value.stored_as is None for value in values),
        "leave_out": LEAVE_OUT,
        "refusal": refusal,
    }
    return render(request, "site/data/preview.html", context)


@require_POST
def choose(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    batch = _batch(request, slug, pk)
    if batch.state != Batch.State.UPLOADED:
        return redirect("import", slug, pk)
    form = ChoicesForm(request.POST)
    if not form.is_valid():
        return _preview(request, batch, form)
    read = form.read_options(uploads.read_options(batch))
    uploads.choose(batch, read, **form.cleaned_data)
    if "start" not in request.POST:
        return _preview(request, batch) if "HX-Request" in request.headers else redirect("import", slug, pk)
    seen, values = preview_upload(batch)
    if refusal := obstacle(seen, values, skip_invalid=form.cleaned_data["skip_invalid"]):
        return _preview(request, batch, refusal=refusal)
    # A column that was chosen before the separator, encoding or sheet changed may be gone.
    headers = {column.header for file in seen.files for column in file.columns}
    read.columns = [(field, header) for field, header in read.columns if header in headers]
    uploads.choose(batch, read)
    tasks.start(batch)
    return redirect("import", slug, pk)


@require_POST
def cancel(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    batch = _batch(request, slug, pk)
    uploads.cancel(batch)
    return redirect("data", slug) if batch.state == Batch.State.UPLOADED else redirect("import", slug, pk)


@require_POST
def retry(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    uploads.retry(_batch(request, slug, pk))
    return redirect("import", slug, pk)
