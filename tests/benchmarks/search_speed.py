"""Searches, and a judge's review page, in a small and a large project. One answer in twenty has a label and a verdict.

python -m tests.benchmarks.search_speed [--sizes 10000 1000000]
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks import results
from tests.installation import Installation

SEARCHES = {
    "A word that no answer has": "q=nowhere",
    "A word of one answer": "q=QN4321x",
    "A word of one answer in 1,000": "q=lighthouse",
    "A word of one answer in 100": "q=festival",
    "Two words of every answer": "q=river+founded",
    "Chinese, in one answer in 10": "q=退款三天",
    "A common word, among labelled answers": "q=river&label=perfect",
    "A word of a note": "q=vague",
    "Skipped": "skipped=true",
    "An item of a list-valued slice": "slice=tags:t7",
}
REVIEW, FIRST_REVIEW, INDEXING = "A judge's review page", "The same, at a process's first visit", "Making the index"


def fill(project, size):
    """In plain SQL, which is several times quicker than importing. Positions are spread as hashes are."""
    from annotate.models import Answer, ConsensusLabel, Label, Question, Rater, Skip, Submission, System
    from judges.models import Verdict
    from tests.factories import add_judge

    def every(count, text, otherwise="''"):
        return f"CASE WHEN n / 20 %% {count} = 0 THEN '{text}' ELSE {otherwise} END"

    def some(count, word):
        return f"CASE WHEN n %% {count} = 1 THEN ' {word}' ELSE '' END"

    judge, rater = add_judge(project, "model"), Rater.objects.create(project=project, name="a1")
    system = System.objects.create(project=project, name="v1")
    position = "(n * 1327217885 %% 2147483648) * 4294967296"
    asked = {"id": "n", "project_id": project.pk, "digest": f"CAST({position} AS text)"}
    meta = """'{"tags": ["all", "t' || (n %% 30) || '"]}'"""
    question = {"key": "'q' || n", "text": "'QN' || n || 'x when was the museum by a bridge opened?'", "meta": meta}
    _insert(Question, size, **asked, **question, rank=f"{position} / 65536", sealed="n %% 3 = 0")
    text = f"'The council founded it beside the river in ' || (n %% 2000) || {some(1000, 'lighthouse')}"
    text += f" || {some(100, 'festival')} || {some(10, '退款需要三天')}"
    _insert(Answer, size, **asked, question_id="n", position=position, overlap_draw=0, text=text)
    _insert(Submission, size, system_id=system.pk, question_id="n", answer_id="n")
    graded = {"answer_id": "n", "criterion_id": judge.criterion_id, "value": "'perfect'"}
    _insert(Label, size, 20, **graded, rater_id=rater.pk, source="'random'", note=every(10, "Too vague"))
    agreed = {"merged": "'accurate'", "final": "'perfect'", "disputed": "false", "settled": "false"}
    _insert(ConsensusLabel, size, 20, **graded, **agreed, position=position)
    said = every(5, "incorrect", "'accurate'")
    _insert(Verdict, size, 20, answer_id="n", version_id=judge.current_id, status="'scored'", value=said)
    _insert(Skip, size, 199, answer_id="n", rater_id=rater.pk)
    type(project).objects.update(answer_count=size, question_count=size)
    return judge


def _insert(model, size, step=1, **columns):
    """`columns` are SQL, in which `n` counts from `step` to `size`. The others get their defaults."""
    from django.db import connection

    from annotate.data.writing import as_stored

    if "meta" in columns and connection.vendor == "postgresql":
        columns["meta"] = f"CAST({columns['meta']} AS jsonb)"
    others = [each for each in model._meta.concrete_fields if each.column not in (*columns, "id") and not each.null]
    names = ", ".join(f'"{name}"' for name in (*columns, *(each.column for each in others)))
    values = ", ".join([*map(str, columns.values()), *["%s"] * len(others)])
    numbers = f"SELECT CAST({step} AS bigint) UNION ALL SELECT n + {step} FROM numbers WHERE n + {step} <= {size}"
    connection.cursor().execute(
        f"WITH RECURSIVE numbers (n) AS ({numbers}) INSERT INTO {model._meta.db_table} ({names}) "
        f"SELECT {values} FROM numbers",
        [as_stored(each, each.get_default()) for each in others],
    )


def measure(size):
    """Runs in an installation of its own, and prints milliseconds."""
    from django.db import connection, transaction
    from django.test import Client

    from annotate.db.schema import prepare_database
    from annotate.projects.lifecycle import create_project
    from judges.review.index.updating import catch_up
    from tests.factories import add_user

    def milliseconds(action, *arguments):
        started = time.perf_counter()
        action(*arguments)
        return 1000 * (time.perf_counter() - started)

    def visit(address):
        page = client.get(address)
        assert page.status_code == 200 and ("No answer matches" in page.text) == ("nowhere" in address), address

    prepare_database()
    project, client = create_project("trial"), Client(SERVER_NAME="localhost")
    client.force_login(add_user("reviewer", project, "reviewer"), "django.contrib.auth.backends.ModelBackend")
    on_sqlite = connection.vendor == "sqlite"
    connection.cursor().execute("PRAGMA cache_size=-1000000" if on_sqlite else "SELECT 1")
    with transaction.atomic():
        judge = fill(project, size)
    connection.cursor().execute("SELECT 1" if on_sqlite else "ANALYZE")
    with transaction.atomic():  # in which it leaves no gaps for other writers
        times = {INDEXING: milliseconds(catch_up, project.pk)}
    connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)" if on_sqlite else "VACUUM ANALYZE")
    connection.close()
    pages = {name: f"/p/trial/answers/?{query}" for name, query in SEARCHES.items()}
    pages[REVIEW] = f"/p/trial/review/judges/{judge.pk}/"
    for name, address in pages.items():
        times[FIRST_REVIEW] = milliseconds(visit, address)
        times[name] = statistics.median(milliseconds(visit, address) for _ in range(11))
    print(json.dumps(times))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 1_000_000])
    results.add_write_option(parser)
    args, times = parser.parse_args(), []
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as name, Installation(Path(name) / "home") as site:
            times.append(json.loads(site.python(f"from tests.benchmarks.search_speed import measure; measure({size})")))
    with results.section("search-speed", args.write) as show:
        show(results.header("Page, p50", *(f"{size:,} answers" for size in args.sizes), "Ratio"))
        for name in (*SEARCHES, REVIEW, FIRST_REVIEW):
            small, large = (each[name] for each in times)
            show(results.row(name, f"{small:.0f} ms", f"{large:.0f} ms", f"{large / small:.1f}"))
        show(results.row(INDEXING, *(f"{each[INDEXING] / 1000:.1f} s" for each in times), ""))
        show("", "The target for pages is a ratio of at most 2.")


if __name__ == "__main__":
    main()
