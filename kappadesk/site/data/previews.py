"""An upload's preview, with its label values set against the project's rubric."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from annotate.models import Batch
from kappadesk.errors import InputError
from kappadesk.formats.advice import about_an_upload
from kappadesk.formats.merging import value_meant
from kappadesk.formats.previews import Preview, Value
from kappadesk.formats.reading import preview
from kappadesk.rubrics.files import parse_rubric
from kappadesk.rubrics.scale import NO_PARTS, Scale
from kappadesk.site.data import uploads


@dataclass
class CheckedValue:
    found: Value
    scale: Scale | None  # None: the project has no such criterion
    allowed: tuple[str, ...]
    stored_as: str | None  # empty: left out. None: nothing in the rubric matches


def preview_upload(batch: Batch) -> tuple[Preview, list[CheckedValue]]:
    with about_an_upload():
        seen = preview(uploads.paths_of(batch), uploads.read_options(batch))
    scales = _scales(batch, seen)
    return seen, [_checked(value, scales) for value in seen.values if value.value != NO_PARTS]


def obstacle(seen: Preview, values: list[CheckedValue], *, skip_invalid: bool) -> str:
    """Why an import is sure to fail, as far as its preview shows. Empty: it may go ahead."""
    if any(file.error for file in seen.files):
        return _("A file cannot be read as it is set up. The reason is shown with the file.")
    if not skip_invalid and any(file.invalid for file in seen.files):
        return _("Some rows are invalid. Correct the columns, or choose to skip invalid rows.")
    # A verdict that names no criterion may yet fit its judge's.
    if not skip_invalid and any(value.stored_as is None and value.found.labels for value in values):
        return _("Some values are not in the rubric. Say what each one means first.")
    return ""


def _scales(batch: Batch, seen: Preview) -> list[Scale]:
    scales = [criterion.scale for criterion in batch.project.criteria.order_by("retired", "id")]
    for header in (row.project for file in seen.files for row in file.rows if row.project):
        try:
            own = parse_rubric(header)
        except InputError:
            continue  # the import says what is wrong with it
        replaces = "seed" in header and not batch.project.question_count
        scales = own + scales if replaces else scales + own
    return scales


def _checked(value: Value, scales: list[Scale]) -> CheckedValue:
    scale = next((scale for scale in scales if value.criterion.casefold() in ("", scale.name.casefold())), None)
    if scale is None:
        return CheckedValue(value, None, (), None if value.becomes else "")
    merged = not value.labels  # only judges may speak in merged classes
    allowed = tuple(dict.fromkeys(scale.values + scale.classes)) if merged else scale.values
    return CheckedValue(
        value, scale, allowed, value_meant(scale, value.becomes, merged=merged) if value.becomes else ""
    )
