"""Native rows in and out, without files."""

import json

from django.apps import apps

from annotate.models import Amendment, BatchedModel
from annotate.projects.lifecycle import find_project
from judges.reports.build import build_report
from kappadesk import calibrate
from kappadesk.formats.native import row_from_dict
from kappadesk.report.formats import render_report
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


def assert_same_report_elsewhere(project, folder):
    """From its export: imported into a new project, which is returned, and without any database."""
    store("Copy", *exported(project))
    copy = find_project("copy")
    (folder / "export.jsonl").write_bytes(export(project))
    ours, theirs = (json.loads(render_report(build_report(each), "json")) for each in (project, copy))
    assert theirs | {"project": project.name} == ours
    assert calibrate(folder / "export.jsonl", name=project.name).to_dict() == ours
    assert export(copy) == export(project)
    return copy


def everything():
    """Every row that an import can write, hidden or not."""
    models = [Amendment, *(model for model in apps.get_models() if issubclass(model, BatchedModel))]
    return {model.__name__: list(model._base_manager.order_by("pk").values()) for model in models}
