"""An upload's preview, with its label values set against the project's rubric."""

from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from annotate.models import Batch
from kappadesk.errors import InputError
from kappadesk.formats.advice import about_an_upload
from kappadesk.formats.merging import value_meant
from kappadesk.formats.options import ReadOptions, ValueMap
from kappadesk.formats.previews import Preview, Value
from kappadesk.formats.reading import preview
from kappadesk.rubrics.files import parse_rubric
from kappadesk.rubrics.preferences import WINNERS
from kappadesk.rubrics.scale import NO_PARTS, Scale
from kappadesk.site.data import uploads

PAGE_ROWS = 5000  # of each file: what a page reads while the person waits


@dataclass
class CheckedValue:
    found: Value
    scale: Scale | None  # None: the project has no such criterion
    allowed: tuple[str, ...]
    stored_as: str | None  # empty: left out. None: nothing in the rubric matches

    @property
    def unmatched(self) -> bool:
        """A winner is no value of the rubric. Where it must be mapped, its rows are invalid."""
        return self.stored_as is None and not self.found.winner


def preview_upload(batch: Batch, most_rows: int | None = None) -> Preview:
    with about_an_upload():
        return preview(uploads.paths_of(batch), uploads.read_options(batch), most_rows)


def checked_values(batch: Batch, seen: Preview, found: list[Value] | None = None) -> list[CheckedValue]:
    """`found` are the values of the whole files, where `seen` covers only their start."""
    scales, mapped = _scales(batch, seen), ValueMap(uploads.read_options(batch).values)
    values = seen.values if found is None else [replace(value, becomes=mapped.ours(value.value)) for value in found]
    return [_checked(value, scales) for value in values if value.value != NO_PARTS]


def recall_words(batch: Batch) -> None:
    """Starts an upload with what the project's earlier uploads made of label words that are not in its rubric."""
    scales = [criterion.scale for criterion in batch.project.criteria.all()]
    earlier = batch.project.batches.filter(state=Batch.State.COMPLETE).order_by("pk").values_list("options", flat=True)
    said = {word.casefold(): ours for each in earlier for word, ours in each.get("read", {}).get("values", {}).items()}

    def is_known(word: str) -> bool:
        return any(scale.find(word, merged=True) for scale in scales)

    # A number may be on another scale this time.
    values = {word: ours for word, ours in said.items() if is_known(ours) and not is_known(word) and word[:1].isalpha()}
    uploads.choose(batch, replace(uploads.read_options(batch), values=values))


def usable_options(batch: Batch, seen: Preview) -> ReadOptions:
    """A column that was chosen before the separator, encoding or sheet changed may be gone."""
    read, headers = uploads.read_options(batch), {column.header for file in seen.files for column in file.columns}
    return replace(read, columns=[(field, header) for field, header in read.columns if header in headers])


def obstacle(seen: Preview, values: list[CheckedValue], *, skip_invalid: bool) -> str:
    """Why an import is sure to fail, as far as its preview shows. Empty: it may go ahead."""
    if any(file.error for file in seen.files):
        return _("A file cannot be read as it is set up. The reason is shown with the file.")
    if not skip_invalid and any(file.invalid for file in seen.files):
        return _("Some rows are invalid. Correct the columns, or choose to skip invalid rows.")
    # A verdict that names no criterion may yet fit its judge's.
    if not skip_invalid and any(value.unmatched and value.found.labels for value in values):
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
    if value.winner:
        return CheckedValue(value, None, WINNERS, value.becomes if value.becomes in ("", *WINNERS) else None)
    scale = next((scale for scale in scales if value.criterion.casefold() in ("", scale.name.casefold())), None)
    if scale is None:
        return CheckedValue(value, None, (), None if value.becomes else "")
    merged = not value.labels  # only judges may speak in merged classes
    allowed = tuple(dict.fromkeys(scale.values + scale.classes)) if merged else scale.values
    return CheckedValue(
        value, scale, allowed, value_meant(scale, value.becomes, merged=merged) if value.becomes else ""
    )
