"""Visits to the report's page, on this checkout and an earlier release. report_speed.py runs it."""

import json
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests

from kappadesk.site.demos import nq301
from tests.benchmarks import results
from tests.installation import CHECKOUT, Annotator, Installation

JUDGES, SYSTEMS, QUESTIONS, RELOADS = 20, 50, 200, 8
SECONDS_OF_LABELLING = 15  # at most, during the reloads
SET_UP = """
from django.test import Client
from annotate.models import User
from kappadesk.cli import main
for slug in ("nq301", "judges", "systems", "warm"):
    assert not main(["import", slug, "{folder}/" + slug + ".jsonl", "--random-sample"])
for evaluator in ("exact-match", "contains", "token-f1"):
    assert not main(["judge", "nq301", evaluator])
client = Client()
client.force_login(User.objects.create_superuser("reader"), "django.contrib.auth.backends.ModelBackend")
main(["user", "add", "labeller", "--project", "systems", "--role", "annotator", "--token"])
print(client.cookies["kappadesk_session"].value)
"""


def with_judges(rows):
    for row in rows:
        draw = random.Random(f"{row['id']}:{row['answer']}")
        is_good = any(label["value"] == "perfect" for label in row.get("labels", [])[:1])
        values = ("accurate" if is_good != (draw.random() < 0.1 + n / 100) else "incorrect" for n in range(JUDGES))
        yield row | {"verdicts": [{"judge": f"judge-{n}", "value": value} for n, value in enumerate(values)]}


def many_systems(questions):
    draw = random.Random(1)
    for number in range(questions):
        for system in range(SYSTEMS):
            is_good = draw.random() < 0.5 + system / 150
            row = {
                "id": f"q{number}",
                "question": f"Question {number}?",
                "system": f"v{system}",
                "answer": f"A{system}",
            }
            row["verdicts"] = [{"judge": "j", "value": "accurate" if is_good != (draw.random() < 0.1) else "incorrect"}]
            if number < 0.3 * questions:
                row["labels"] = [{"annotator": "rater", "value": "perfect" if is_good else "incorrect"}]
            yield row


class Site:
    def __init__(self, installation, folder):
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # as on a user's machine
            installation.env.pop(name, None)
        *_, token, self.session = installation.python(SET_UP.format(folder=folder)).split()
        self.server, self.labeller = installation.serve(), Annotator("labeller", token, "systems")
        self.visit("warm")  # so that no figure includes importing the code

    def visit(self, slug):
        """The seconds until a new report is on screen, waiting for it as the page does."""
        url, started, query = f"{self.server.url}/p/{slug}/report/", time.perf_counter(), {}
        cookies = {"kappadesk_session": self.session}
        page = requests.get(url, cookies=cookies)
        if "?shown=" in page.text:
            query["shown"] = page.text.split("?shown=")[1].split('"')[0]
            while requests.get(url, query, cookies=cookies).status_code == 204:
                time.sleep(0.7)
            page = requests.get(url, cookies=cookies, headers={"HX-Request": "true"})
        page.raise_for_status()
        assert 'id="judges"' in page.text
        return time.perf_counter() - started

    def label(self):
        started = time.perf_counter()
        assert self.labeller.label_one(self.server)
        seconds = time.perf_counter() - started
        time.sleep(0.1)
        return seconds

    def labels_during_reloads(self):
        """The p95 of fetching an answer and labelling it: idle, and from the reloads until their reports are shown."""
        idle, busy = [self.label() for _ in range(45)][5:], []
        with ThreadPoolExecutor(RELOADS) as pool:
            visits = [pool.submit(self.visit, "systems") for _ in range(RELOADS)]
            deadline = time.monotonic() + SECONDS_OF_LABELLING
            with ThreadPoolExecutor(1) as one:
                while not busy or (time.monotonic() < deadline and not all(each.done() for each in visits)):
                    started, label = time.perf_counter(), one.submit(self.label)
                    try:
                        busy.append(label.result(SECONDS_OF_LABELLING))
                    except TimeoutError:
                        busy.append(time.perf_counter() - started)
                        break
                for each in visits:
                    if each.done():
                        each.result()
                self.server.kill()  # eight builds at once can take minutes
        return [sorted(times)[int(0.95 * len(times))] for times in (idle, busy)]


def measure(checkout, folder, name):
    with Installation(folder / name, sqlite=True, checkout=checkout) as installation:
        site = Site(installation, folder)
        first = site.visit("nq301")
        second = statistics.median(site.visit("nq301") for _ in range(3))
        return first, second, site.visit("judges"), *site.labels_during_reloads()


def compare(checkout, data, scale, write):
    rows = [row for row in nq301.rows(data) if int(row["id"]) <= 301 * scale]
    files = {"nq301": rows, "judges": with_judges(rows), "warm": rows[:24]}
    files["systems"] = many_systems(max(10, round(QUESTIONS * scale)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for slug, content in files.items():
            (folder / f"{slug}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in content))
        old, new = measure(checkout, folder, "old"), measure(CHECKOUT, folder, "new")
    visits = {"First visit, NQ301": 3, "Second visit, NQ301": 20, f"First visit, {JUDGES} judges": 5}
    with results.section("report-visits", write) as show:
        show(results.header("Seconds", "0.1.0", "Now", "Times faster", "Target"))
        for (what, target), before, now in zip(visits.items(), old, new, strict=False):
            show(results.row(what, f"{before:.2f}", f"{now:.2f}", f"{before / now:.1f}", target))
        show(
            "", results.header(f"A label's p95 in ms, {SYSTEMS} systems", "Idle", f"During {RELOADS} reloads", "Ratio")
        )
        for what, (*_, idle, busy) in (("0.1.0", old), ("Now", new)):
            show(results.row(what, f"{1000 * idle:.0f}", f"{1000 * busy:.0f}", f"{busy / idle:.1f}"))
        show("", f"The target ratio is at most 2. A label is given up after {SECONDS_OF_LABELLING} s.")
