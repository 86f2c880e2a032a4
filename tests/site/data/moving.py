"""Native rows in and out, without files."""

import json

from django.apps import apps

from annotate.models import Amendment, BatchedModel
from kappadesk.formats.native import row_from_dict
from kappadesk.site.data.exports import export_project
from kappadesk.site.data.imports import import_rows


def row(key="q1", answer="Paris", **fields):
    return {"id": key, "question": f"Question {key}?", "answer": answer, **fields}


def label(annotator, value, **fields):
    return {"annotator": annotator, "value": value, **fields}


def records(rows):
    return (row_from_dict(data, f"row {number}") for number, data in enumerate(rows, 1))


def store(project, *rows, **options):
    return import_rows(project, records(rows), **options)


def export(project, file_format="jsonl", **options):
    project.refresh_from_db()
    return b"".join(export_project(project, file_format, **options))


def exported(project, **options):
    return [json.loads(line) for line in export(project, **options).decode().splitlines()]


def everything():
    """Every row that an import can write, hidden or not."""
    models = [Amendment, *(model for model in apps.get_models() if issubclass(model, BatchedModel))]
    return {model.__name__: list(model._base_manager.order_by("pk").values()) for model in models}
