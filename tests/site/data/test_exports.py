import csv
import io
import json
from dataclasses import replace
from itertools import count

import openpyxl
import pytest
from django.apps import apps
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from annotate.models import Answer, AuditEntry, BatchedModel, ConsensusLabel, Flag, Gold, Project, Rater, ReferenceEdit
from annotate.projects.lifecycle import change_project, create_project
from annotate.projects.rubric import save_criteria, set_retired
from annotate.queues import planning
from judges.models import Cause, Endpoint, JudgeVersion, SealedAccess, Snapshot, Verdict, VerdictExposure
from judges.reports.build import build_report
from kappadesk.errors import InputError
from kappadesk.formats.reading import read_files
from kappadesk.formats.writers.workbook import CUT
from kappadesk.report.formats import as_data
from kappadesk.rubrics.presets import FLUENCY
from kappadesk.rubrics.scale import CITATIONS, GRADE
from kappadesk.site.data.exports import export_project
from kappadesk.site.data.imports import import_rows
from kappadesk.site.demos.loading import load_builtin
from tests.factories import add_judge, add_label
from tests.pairs.builders import by, judged, pair
from tests.site.data.moving import everything, export, exported, label, row, store


@pytest.fixture
def move(tmp_path):
    """Exports a project, and imports the file into a new one."""
    numbers = count()

    def move(project, file_format="jsonl", into=None):
        path = tmp_path / f"export.{file_format}"
        path.write_bytes(export(project, file_format))
        summary = import_rows(into or f"copy-{next(numbers)}", read_files([path]))
        return Project.objects.get(slug=summary.project), summary

    return move


@pytest.fixture
def lived_in(project):
    """A project with something in every table that an export covers."""
    save_criteria(project, [CITATIONS, FLUENCY])
    change_project(project, labels_wanted=2, overlap_share=0.5, guidelines="Be **fair**.", good_kappa=0.7)
    grades = ("perfect", "acceptable", "incorrect", "missing")
    for system in ("b", "a"):
        rows = [
            row(f"q{n}", f"Answer {n if system == 'a' else n // 2 * 2} [1].", system=system, model=f"m-{system}")
            | {"references": ["R"], "contexts": ["C"], "passages": ["P"], "meta": {"x": n % 2 / 2}, "latency_ms": n}
            | {"history": [{"role": "user", "content": "Hello"}]}
            | {"labels": [label("a1", grades[n % 4], seconds=1.5), label("a2", grades[n % 3])] if n < 60 else []}
            for n in range(70)
        ]
        store(project, *rows, random_sample=True)
    store(project, row("late", system="a", skips=[{"annotator": "a2", "reason": "Unsure"}, {}]), {"question": "Alone?"})
    turn = row("turn", system="a", conversation="c1")
    store(project, turn, turn, *(row("log", system="b", asked_at=f"2026-03-0{day}") for day in (1, 1, 2)))
    chosen = [by("a1", "first", note="Close", seconds=2.5), by("a1", "tie"), {"annotator": "a2", "skipped": True}]
    said = [*chosen, by("x", "second", source="adjudication"), *judged("first", "unreadable")]
    store(project, pair(1, *said, systems=("a", "b"), texts=(None, None)), random_sample=True)
    answers = list(Answer.objects.order_by("id"))
    first = answers[0]
    store(
        project, row("q0", first.text, system="a", labels=[label("a1", "supported", criterion="citations", part="1")])
    )
    add_label(first, "a1", "missing", note="On second thoughts")
    add_label(first, "a1", "incorrect", blind=False)
    add_label(first, "a4", "perfect", source="practice")
    for rater, value, blind in (("x", "perfect", True), ("y", "missing", True), ("x", "acceptable", False)):
        add_label(answers[2], rater, value, source="adjudication", blind=blind)
    save_criteria(project, [replace(GRADE, question="Well?")])
    set_retired(project.criteria.get(name="fluency"), True)
    rater = Rater.objects.get(name="a1")
    Rater.objects.filter(pk=rater.pk).update(saw_verdicts_at=project.created, last_saw_verdicts_at=project.created)
    Flag.objects.create(answer=first, rater=rater, note="Out of date", resolved=True)
    Gold.objects.create(
        answer=first, criterion=project.criteria.first(), value="perfect", explanation="So", practice=True
    )
    ReferenceEdit.objects.create(question=first.question, rater=rater, before=[], after=["R"], note="Added")
    _add_judges(project, answers, rater)
    planning.recount(project)
    return project


def _add_judges(project, answers, rater):
    endpoint = Endpoint.objects.create(name="local", base_url="http://127.0.0.1:1/v1", api_key="sk-very-secret")
    said = {answer: ("accurate", "incorrect", "accurate", None)[n % 4] for n, answer in enumerate(answers)}
    judge = add_judge(project, "crag", said, evaluator="crag", endpoint=endpoint, model="m", prompt="Grade it.")
    tuned = {"tuned": True, "tuned_on": [answers[0].question.digest], "examples": [{"question": "An example"}]}
    second = JudgeVersion.objects.create(judge=judge, number=2, parent=judge.current, evaluator="crag", **tuned)
    usage = {"input_tokens": 9, "output_tokens": 0, "cost": 0.25, "latency_ms": 3.5, "raw": "{}", "inputs_hash": "h"}
    usage |= {"reported_model": "m-1", "confidence": 0.5, "reason": "Because", "detail": {"steps": [{"text": "One"}]}}
    usage["before_review"] = {"status": "scored", "value": "incorrect", "score": None, "confidence": 0.5}
    Verdict.objects.create(version=second, answer=answers[0], status="stale", value="accurate", **usage)
    Verdict.objects.create(version=judge.current, answer=answers[0], repeat=1, status="not_applicable")
    removed = add_judge(project, "overlap", {answer: n % 10 / 10 for n, answer in enumerate(answers)})
    removed.removed, removed.tuning_since = True, project.created
    removed.save()
    Cause.objects.create(judge=judge, answer=answers[1], rater=rater, kind="judge-wrong", note="Too strict")
    SealedAccess.objects.create(project=project, judge=judge, answer=answers[1])
    SealedAccess.objects.create(project=project, judge=judge, version=second, result={"kappa": 0.5})
    second.acceptances.create(by="a1", error_limit=0.1, risk=0.1, confidence=0.9, accepted=1, answer_hashes=["ab"])
    VerdictExposure.objects.create(answer=answers[1], rater=rater)
    Snapshot.objects.create(project=project, name="Before", report={"project": "Trial"})


def stored_values(model, batches):
    """Without keys, which differ from one project to the next."""
    names = [field.name for field in model._meta.concrete_fields if not field.is_relation and not field.primary_key]
    return sorted(
        json.dumps(found[1:], sort_keys=True, default=str) for found in batches(model.objects).values_list("pk", *names)
    )


def test_json_lines_loses_nothing(lived_in, move):
    copy, summary = move(lived_in)
    assert (summary.warnings, summary.ignored_columns) == ([], [])
    assert export(copy) == export(lived_in)
    batch = copy.batches.get()
    for model in apps.get_models():
        # An export resolves what labels were checked for, so tests/tags compares its rates and not its rows.
        if issubclass(model, BatchedModel) and model.__name__ not in ("Tag", "Tagging"):
            original = stored_values(model, lambda rows: rows.exclude(batch=batch))
            assert original, f"the test's project needs a {model.__name__}"
            assert stored_values(model, lambda rows: rows.filter(batch=batch)) == original
    own = {"id", "slug", "name", "created", "queue_epoch"}
    for field in Project._meta.concrete_fields:
        assert field.name in own or getattr(copy, field.name) == getattr(lived_in, field.name), field.name
    assert copy.snapshots.get().name == "Before"


@pytest.mark.parametrize("criterion", ["grade", "citations"])
def test_an_imported_export_gives_the_same_report(lived_in, move, criterion):
    copy, _summary = move(lived_in, into=create_project("Trial", slug="made-in-the-browser", scales=[FLUENCY, GRADE]))
    ours, theirs = (as_data(build_report(project, criterion)) for project in (lived_in, copy))
    assert ours | {"project": ""} == theirs | {"project": ""}
    assert criterion != "grade" or ours["systems"][0]["corrected"]["value"] is not None


@pytest.mark.parametrize("file_format", ["jsonl", "csv"])
def test_a_project_gains_nothing_from_its_own_export(lived_in, move, file_format):
    before = everything()
    _same, summary = move(lived_in, file_format, into=lived_in)
    assert (summary.changed, everything(), Snapshot.objects.count()) == (False, before, 1)


def test_the_demo_and_its_local_judges_move_whole(db, move):
    load_builtin()
    demo = Project.objects.get(slug="demo")
    assert Verdict.objects.exists()
    assert export(move(demo)[0]) == export(demo)


def test_an_endpoint_never_leaves(lived_in):
    assert b"sk-very-secret" not in export(lived_in)
    assert b"127.0.0.1" not in export(lived_in)


def test_a_label_carries_its_history(lived_in):
    labels = exported(lived_in)[0]["labels"]
    assert (labels[0]["value"], [earlier["value"] for earlier in labels[0]["history"]]) == ("missing", ["perfect"])


@pytest.mark.parametrize(
    ("header", "problem"),
    [
        ({"format": 3}, "format version 3.*Upgrade"),
        ({"seed": 7}, "needs “seed”"),
        ({"seed": "s", "settings": {"labels_wanted": "many"}}, "labels_wanted"),
        ({"seed": "s", "settings": {"overlap_share": 7}}, "overlap_share"),
        ({"judges": [{"name": "j", "versions": [{"examples": 3}]}]}, "examples"),
        ({"criteria": "grade"}, "needs “criteria”"),
    ],
)
def test_a_header_that_cannot_be_read_is_refused_even_when_skipping(db, header, problem):
    with pytest.raises(InputError, match=problem):
        store("New", row(project=header), row("q2"), skip_invalid=True)
    assert not Project.objects.exists()


def test_a_project_with_questions_keeps_its_own_seed_and_settings(project):
    store(project, row())
    store(project, row("q2", project={"format": 1, "seed": "other", "settings": {"labels_wanted": 5}}))
    assert (project.seed, project.labels_wanted) == ("fixed", 1)


def test_an_import_that_completes_during_an_export_stays_out_of_it(project):
    store(project, row())
    begun = export_project(project)
    store(project, row("q2"), row(system="b", labels=[label("a1", "perfect")]))
    assert [json.loads(line)["labels"] for line in b"".join(begun).splitlines()] == [[]]


def table_of(project, file_format):
    content = export(project, file_format)
    if file_format == "csv":
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    header, *lines = openpyxl.load_workbook(io.BytesIO(content)).active.values
    return [dict(zip(header, line, strict=True)) for line in lines]


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_a_table_has_every_label_and_verdict_beside_the_reference_label(project, move, file_format):
    labels = [label("a1", "perfect"), label("a2", "perfect"), label("a3", "incorrect")]
    rows = row("9007199254740993", "東京", labels=labels, verdicts=[{"judge": "j", "score": 0.25}]), row("007", "3.10")
    store(project, *rows, row("tie", labels=labels[1:]))
    lines = table_of(project, file_format)
    assert [(line["id"], line["answer"]) for line in lines[3:5]] == [("9007199254740993", "東京"), ("007", "3.10")]
    assert [(line["annotator"], line["label"]) for line in lines[:3]] == [tuple(each.values()) for each in labels]
    assert (lines[3]["judge"], float(lines[3]["score"]), lines[3]["reference_label"]) == ("j", 0.25, "perfect")
    assert (lines[5]["reference_label"], float(lines[5]["reference_score"])) == ("incorrect | perfect", 0)
    copy, _summary = move(project, file_format)
    assert table_of(copy, file_format) == lines
    assert ConsensusLabel.objects.filter(criterion__project=copy).count() == 2


def test_a_formula_stays_text(project):
    store(project, row(answer="=1+1"))
    assert table_of(project, "csv")[0]["answer"] == "'=1+1"
    cell = openpyxl.load_workbook(io.BytesIO(export(project, "xlsx"))).active["E2"]
    assert (cell.value, cell.data_type, cell.quotePrefix) == ("=1+1", "s", True)


def test_a_workbook_says_where_text_was_cut_and_goes_on_in_another_sheet(project, monkeypatch):
    monkeypatch.setattr("kappadesk.formats.writers.workbook.SHEET_ROWS", 3)
    store(project, row(answer="😀" * 20_000), *(row(f"q{n}") for n in range(2, 6)))
    file = export_project(project, "xlsx")
    sheets = openpyxl.load_workbook(io.BytesIO(b"".join(file))).worksheets
    assert [[cell.value for cell in sheet["A"]] for sheet in sheets] == [
        ["id", "q1", "q2"],
        ["id", "q3", "q4"],
        ["id", "q5"],
    ]
    text = sheets[0]["E2"].value
    assert (file.cut_cells, text.endswith(CUT), len(text.encode("utf-16-le")) // 2 <= 32_767) == (1, True, True)


AWKWARD = [
    "=",
    "'",
    "-",
    '"',
    ",",
    "\t",
    "\r",
    "\n",
    "\r\n",
    " ",
    "\u2028",
    "\x85",
    "\x1b",
    "\ufeff",
    "_x000D_",
    "_x0041",
    "#N/A",
    "[",
    "]",
]
TEXT = st.lists(
    st.sampled_from([*AWKWARD, "NaN", "007", "<b>", "&", "\\"])
    | st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=6),
    max_size=6,
).map("".join)
FILLED = TEXT.filter(str.strip)


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "xlsx"])
def test_any_text_survives_a_round_trip(db, move, file_format):
    numbers = count()

    @settings(max_examples=8, phases=[Phase.generate])  # shrinking would take minutes
    @given(st.lists(st.tuples(FILLED, TEXT, FILLED, TEXT, FILLED.map(str.strip)), min_size=4, max_size=10))
    def check(texts):
        rows = [
            {"id": f"{n}", "question": question, "answer": answer, "references": [reference], "contexts": [other]}
            | {"meta": {"topic": other}, "labels": [label(name, "perfect", note=reference)], "system": name}
            for n, (question, answer, reference, other, name) in enumerate(texts)
        ]
        project = Project.objects.get(slug=store(f"original-{next(numbers)}", *rows).project)
        for sent, back in zip(rows, exported(move(project, file_format)[0]), strict=True):
            assert sent["labels"][0].items() <= back["labels"][0].items()
            assert {key: back[key] for key in sent} | {"labels": []} == sent | {"labels": []}

    check()


def test_splits_part_the_questions_30_30_40(project):
    store(project, *(row(f"q{n}", system=system) for n in range(100) for system in "ab"))
    ids = [[line["id"] for line in exported(project, split=split)] for split in ("validation", "public", "private")]
    assert [len(each) for each in ids] == [60, 60, 80]
    assert len({key for each in ids for key in each}) == 100
    twin = create_project("Twin", seed="fixed")
    store(twin, *(row(f"q{n}") for n in reversed(range(100))))
    assert {line["id"] for line in exported(twin, split="public")} == set(ids[1])
    assert AuditEntry.objects.last().detail == {"format": "jsonl", "split": "public"}


def test_a_split_does_not_give_away_other_questions(lived_in):
    assert b"An example" in export(lived_in)
    assert b"An example" not in export(lived_in, split="public")
