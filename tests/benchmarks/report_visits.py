"""Visits to the report's page, on this checkout and an earlier release. report_speed.py runs it."""

import json
import random
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import requests

from kappadesk.site.demos import nq301
from tests.benchmarks import results
from tests.installation import CHECKOUT, Annotator, Installation

JUDGES, SYSTEMS, QUESTIONS, RELOADS = 20, 50, 200, 8
ROUNDS = 5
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
BUILD = """
import time
from annotate.models import Project
from judges.report.build import build_report
for slug in ("warm", "{slug}"):
    project, started, used = Project.objects.get(slug=slug), time.perf_counter(), time.process_time()
    build_report(project)
print(time.perf_counter() - started, time.process_time() - used)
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


def on_a_users_machine(home, checkout):
    installation = Installation(home, sqlite=True, checkout=checkout)
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        installation.env.pop(name, None)
    return installation


def visit(url, session):
    """The seconds until a new report is on screen, waiting for it as the page does."""
    started, query, cookies = time.perf_counter(), {}, {"kappadesk_session": session}
    page = requests.get(url, cookies=cookies)
    if "?shown=" in page.text:
        query["shown"] = page.text.split("?shown=")[1].split('"')[0]
        while requests.get(url, query, cookies=cookies).status_code == 204:
            time.sleep(0.7)
        page = requests.get(url, cookies=cookies, headers={"HX-Request": "true"})
    page.raise_for_status()
    assert 'id="judges"' in page.text
    return time.perf_counter() - started


def reload_at_once(url, session):
    with ThreadPoolExecutor(RELOADS) as pool:
        list(pool.map(visit, [url] * RELOADS, [session] * RELOADS))


class Site:
    def __init__(self, installation, token, session):
        self.server, self.labeller = installation.serve(), Annotator("labeller", token, "systems")
        self.session = session
        self.visit("warm")  # so that no figure includes importing the code

    def visit(self, slug):
        return visit(f"{self.server.url}/p/{slug}/report/", self.session)

    def label(self):
        started = time.perf_counter()
        assert self.labeller.label_one(self.server)
        seconds = time.perf_counter() - started
        time.sleep(0.1)
        return seconds

    def labels_during_reloads(self):
        """The seconds of fetching an answer and labelling it, from the reloads until their reports are shown."""
        busy = []
        # Readers have a process of their own, or the labeller would wait for them here and not at the server.
        with ProcessPoolExecutor(1, get_context("spawn")) as readers, ThreadPoolExecutor(1) as one:
            readers.submit(p95, [0]).result()  # it has started, and imported this module
            visits = readers.submit(reload_at_once, f"{self.server.url}/p/systems/report/", self.session)
            deadline = time.monotonic() + SECONDS_OF_LABELLING
            while not busy or not visits.done():
                started, label = time.perf_counter(), one.submit(self.label)
                try:
                    busy.append(label.result(SECONDS_OF_LABELLING))
                except TimeoutError:
                    busy.append(time.perf_counter() - started)
                if time.monotonic() > deadline:
                    self.server.kill()  # eight builds at once can take minutes
                    return busy, False
            visits.result()
        return busy, True


def measure(checkout, original, keys, found):
    """One round, in new processes on a copy of the data, so that no first figure finds anything kept."""
    home = original.with_name("round")
    shutil.copytree(original, home)
    with on_a_users_machine(home, checkout) as installation:
        for slug in ("nq301", "judges"):
            seconds, processor = map(float, installation.python(BUILD.format(slug=slug)).split())
            found["build", slug].append(seconds)
            found["processor", slug].append(processor)
        other = Site(installation, *keys)
        found["visit", "judges"].append(other.visit("judges"))
        other.server.kill()
        site = Site(installation, *keys)
        found["visit", "nq301"].append(site.visit("nq301"))
        found["again", "nq301"] += [site.visit("nq301") for _ in range(3)]
        found["idle"] += [site.label() for _ in range(45)][5:]
        for _ in range(2):  # there is no report yet, and then a stale one
            if found["given up"]:
                break
            busy, ended = site.labels_during_reloads()
            found["busy"] += busy
            found["given up"] += [] if ended else [True]
    shutil.rmtree(home)


def p95(times):
    return sorted(times)[int(0.95 * len(times))]


def compare(checkout, data, scale, write):
    rows = [row for row in nq301.rows(data) if int(row["id"]) <= 301 * scale]
    files = {"nq301": rows, "judges": with_judges(rows), "warm": rows[:24]}
    files["systems"] = many_systems(max(10, round(QUESTIONS * scale)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for slug, content in files.items():
            (folder / f"{slug}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in content))
        sides = []
        for name, code in (("old", checkout), ("new", CHECKOUT)):
            with on_a_users_machine(folder / name, code) as installation:
                keys = installation.python(SET_UP.format(folder=folder)).split()[-2:]
            sides.append((code, folder / name, keys, defaultdict(list)))
        for side in sides * ROUNDS:
            measure(*side)
    old, new = (found for *_, found in sides)
    with results.section("report-visits", write) as show:
        show(results.header(f"Seconds, median of {ROUNDS}", "0.1.0", "Now", "Times faster", "Target"))
        for what, key, target in (
            ("First build, NQ301", ("build", "nq301"), 3),
            (f"First build, {JUDGES} judges", ("build", "judges"), 5),
            ("First build, NQ301, processor time", ("processor", "nq301"), ""),
            ("First visit, NQ301", ("visit", "nq301"), ""),
            (f"First visit, {JUDGES} judges", ("visit", "judges"), ""),
            ("Second visit, NQ301", ("again", "nq301"), 20),
        ):
            before, now = statistics.median(old[key]), statistics.median(new[key])
            show(results.row(what, f"{before:.2f}", f"{now:.2f}", f"{before / now:.1f}", target))
        head = f"A label's p95 in ms, {SYSTEMS} systems", "Idle", f"During {RELOADS} reloads", "Ratio", "Labels timed"
        show("", results.header(*head))
        for what, found in (("0.1.0", old), ("Now", new)):
            idle, busy = p95(found["idle"]), p95(found["busy"])
            show(
                results.row(what, f"{1000 * idle:.0f}", f"{1000 * busy:.0f}", f"{busy / idle:.1f}", len(found["busy"]))
            )
        show("", f"The target ratio is at most 2. A label is given up after {SECONDS_OF_LABELLING} s.")
