"""Files in and out."""

from dataclasses import asdict
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotate.models import Batch, Role
from annotate.web.operations import RequestContext, download, files_of, operation
from annotate.web.paging import Paging, list_of, page
from annotate.web.serializers import Reply, RequestSerializer, change, texts
from kappadesk.formats.advice import about_an_upload
from kappadesk.formats.reading import ReadOptions, read_files
from kappadesk.formats.tools import all_formats
from kappadesk.formats.writers.splits import SPLITS
from kappadesk.site.data import exports, tasks, uploads
from kappadesk.site.data.imports import import_rows
from kappadesk.site.data.previews import checked_values, obstacle, preview_upload


class ImportOptions(RequestSerializer):
    system = change("For the rows that name none.", max_length=100)
    date = serializers.DateField(required=False, allow_null=True, help_text="When the answers' system was released.")
    random_sample = serializers.BooleanField(required=False, help_text="The labels are a random sample.")
    skip_invalid = serializers.BooleanField(required=False)
    new_version = serializers.BooleanField(required=False, help_text="The verdicts become their judge's next version.")
    columns = texts(required=False, help_text="Each is FIELD=HEADER. The other columns are guessed.")
    values = texts(required=False, help_text="Each is THEIRS=OURS.")
    encoding = change()
    delimiter = change(trim_whitespace=False)
    header_row = serializers.IntegerField(required=False, allow_null=True, min_value=1, max_value=1_000_000)
    sheet = change()
    format = serializers.ChoiceField(list(all_formats()), required=False, allow_blank=True)
    annotator = change("Who gave the labels that name nobody.", max_length=100)
    scale = change("The range of the judges' scores as LOW:HIGH, where it is not 0:1.", max_length=100)
    bar_is_text = serializers.BooleanField(required=False, help_text="A | does not separate references.")
    blank_unanswered = serializers.BooleanField(required=False, help_text="A blank answer is no answer.")
    every_turn = serializers.BooleanField(required=False, help_text="Take each answer in a chat, not only the last.")


class Upload(ImportOptions):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True))
    start = serializers.BooleanField(default=True, help_text="False keeps it for a preview or a dry run.")


def _counts(help_text: str) -> serializers.DictField:
    return serializers.DictField(child=serializers.IntegerField(), help_text=help_text)


class Summary(serializers.Serializer):
    rows = serializers.IntegerField()
    added = _counts("Questions, answers, submissions, labels, skips and verdicts.")
    present = _counts("Those that the project already had.")
    new_systems = texts(help_text="Their names.")
    new_annotators = texts(help_text="Their names.")
    updated = serializers.IntegerField()
    unit = serializers.CharField(help_text="What scores count: questions or requests. Empty if no row gave an answer.")
    merged = serializers.IntegerField(help_text="Rows that repeat an answer of their system, and raise its count.")
    requests = serializers.IntegerField(help_text="Requests in the files.")
    new_requests = serializers.IntegerField()
    new_versions = _counts("By judge, the version that its changed verdicts became.")
    changed_verdicts = _counts("By judge, the stored verdicts that its new version gives otherwise.")
    dropped_verdicts = _counts("By judge, the stored verdicts that its new version lacks.")
    replaced_labels = _counts("By who gave them, the stored labels that get another value.")
    overwritten = _counts("Notes, renewed and outdated verdicts, counts of answers, criteria and settings.")
    invalid_count = serializers.IntegerField()
    invalid = texts()
    formats = serializers.DictField(child=serializers.CharField())
    ignored_columns = texts()
    warnings = texts()


class ImportSerializer(Reply):
    files = serializers.ListField(child=serializers.DictField())
    ended = serializers.SerializerMethodField(help_text="Poll until this is true.")
    summary = serializers.SerializerMethodField()

    class Meta:
        model = Batch
        fields = ["id", "state", "ended", "files", "rows_read", "share_read", "error", "summary", "created"]

    def get_ended(self, batch: Batch) -> bool:
        return batch.state == Batch.State.FAILED or (batch.state in Batch.ENDED and batch.tidied)

    @extend_schema_field(Summary(allow_null=True))
    def get_summary(self, batch: Batch) -> Any:
        summary = uploads.summary_of(batch)
        return summary and Summary(summary).data


class Column(serializers.Serializer):
    header = serializers.CharField()
    field = serializers.CharField()
    samples = texts()


class FilePreview(serializers.Serializer):
    name = serializers.CharField()
    format = serializers.CharField()
    encoding = serializers.CharField()
    encoding_certain = serializers.BooleanField(help_text="If not, check the samples, and set `encoding`.")
    delimiter = serializers.CharField()
    header_row = serializers.IntegerField(allow_null=True)
    sheet = serializers.CharField()
    sheets = texts()
    columns = Column(many=True)
    rows_read = serializers.IntegerField()
    invalid_count = serializers.IntegerField()
    complete = serializers.BooleanField(help_text="The counts cover the whole file.")


class FoundValue(serializers.Serializer):
    value = serializers.CharField(source="found.value")
    criterion = serializers.CharField(source="found.criterion")
    labels = serializers.IntegerField(source="found.labels")
    verdicts = serializers.IntegerField(source="found.verdicts")
    stored_as = serializers.CharField(allow_null=True, help_text="Null: nothing in the rubric matches.")


class Preview(serializers.Serializer):
    files = FilePreview(many=True)
    values = FoundValue(many=True)
    warnings = texts()
    problems = texts()
    obstacle = serializers.CharField(help_text="Why the import is sure to fail. Empty: it may go ahead.")


class ExportQuery(RequestSerializer):
    format = serializers.ChoiceField(list(exports.CONTENT_TYPES), default="jsonl")
    split = serializers.ChoiceField(list(SPLITS), required=False)
    analysis = serializers.BooleanField(
        default=False, help_text="A row for each answer of a system, and a column for each annotator and judge."
    )


@operation(Role.MANAGER, takes=Paging, gives=list_of(ImportSerializer))
def list_imports(context: RequestContext) -> object:
    """The imports, newest first"""
    return page(context, uploads.listed_batches(context.project), newest_first=True)


@operation(Role.MANAGER, takes=Upload, gives=ImportSerializer, status=201, uploads=True)
def upload(context: RequestContext) -> object:
    """Upload files, and import them in the background

    If you have uploaded with the same `Idempotency-Key` header before, it returns that import and stores nothing.
    """
    files, start = context.given.pop("files"), context.given.pop("start")
    changes = _changes(context.given)
    key = context.request.headers.get("Idempotency-Key", "")
    if key and (earlier := context.project.batches.filter(user=context.user, options__request=key).first()):
        return earlier
    batch = uploads.receive(context.project, context.user, files)
    batch.options["request"] = key  # saved with the choices, so that a repeat never finds half an upload
    _choose(batch, changes)
    if start:
        tasks.start(batch)
    return batch


@operation(Role.MANAGER, gives=ImportSerializer)
def get_import(context: RequestContext, import_id: int) -> object:
    """An import's progress, and then its summary or error"""
    return uploads.find_batch(context.project, import_id)


@operation(Role.MANAGER, takes=ImportOptions, gives=ImportSerializer)
def change_import(context: RequestContext, import_id: int) -> object:
    """Change some options of an upload that has not been started"""
    batch = uploads.find_batch(context.project, import_id)
    _choose(batch, _changes(context.given))
    return batch


@operation(Role.MANAGER, gives=Preview)
def preview_import(context: RequestContext, import_id: int) -> object:
    """What is guessed about each file"""
    batch = uploads.find_batch(context.project, import_id)
    seen = preview_upload(batch)
    values = checked_values(batch, seen)
    refusal = obstacle(seen, values, skip_invalid=uploads.store_options(batch)["skip_invalid"])
    return vars(seen) | {"values": values, "problems": seen.problems, "obstacle": refusal}


@operation(Role.MANAGER, gives=Summary)
def dry_run_import(context: RequestContext, import_id: int) -> object:
    """Read all of an upload, and say what importing it would do

    It stores nothing, and replies only when it is done.
    """
    batch = uploads.find_batch(context.project, import_id)
    with about_an_upload():
        rows = read_files(uploads.paths_of(batch), uploads.read_options(batch))
        return import_rows(context.project, rows, dry_run=True, user=context.user, **uploads.store_options(batch))


@operation(Role.MANAGER, gives=ImportSerializer)
def start_import(context: RequestContext, import_id: int) -> object:
    """Import an upload in the background"""
    batch = uploads.find_batch(context.project, import_id)
    tasks.start(batch)
    return batch


@operation(Role.MANAGER)
def cancel_import(context: RequestContext, import_id: int) -> None:
    """Delete an upload, or stop an import, which then stores nothing"""
    uploads.cancel(uploads.find_batch(context.project, import_id))


@operation(Role.MANAGER, gives=ImportSerializer)
def retry_import(context: RequestContext, import_id: int) -> object:
    """Make a failed import an upload again, to be changed and started"""
    uploads.retry(uploads.find_batch(context.project, import_id))
    return uploads.find_batch(context.project, import_id)


@operation(Role.MANAGER, takes=ExportQuery, also=files_of(*exports.CONTENT_TYPES.values()))
def export(context: RequestContext) -> HttpResponseBase:
    """Every label and verdict, as one streamed file"""
    file = exports.export_project(context.project, context.given.pop("format"), user=context.user, **context.given)
    return download(file, file.name, file.content_type)


def _changes(given: dict[str, Any]) -> dict[str, Any]:
    pairs = asdict(ReadOptions.from_flags(given.get("columns", ()), given.get("values", ()), given.get("scale", "")))
    return given | {name: pairs[name] for name in ("columns", "values", "scale") if name in given}


def _choose(batch: Batch, changes: dict[str, Any]) -> None:
    read = {name: changes.get(name, before) for name, before in uploads.read_options(batch).to_dict().items()}
    uploads.choose(batch, ReadOptions.from_dict(read), **changes)
