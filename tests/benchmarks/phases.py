"""Our side of the speed benchmark. Each phase gets a new home on SQLite, and returns its figures."""

import os
import random
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import requests

from tests.benchmarks.workload import Screen, create_project, sign_in, spread, timed, write_items, write_labels
from tests.installation import wait_until
from tests.model_server import ModelServer

PAGES = {"project": "", "review": "review/", "answers": "answers/"}


def first_start(installation, folder):
    return {"seconds": round(timed(lambda: requests.get(installation.serve().url).raise_for_status()), 2)}


def _command(installation, *arguments):
    """Wall time from the start of the process, and its peak memory."""
    start = time.perf_counter()
    process = installation.start(*arguments)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, process.log.read_text()
    return {"seconds": round(time.perf_counter() - start, 2), "peak_mb": round(usage.ru_maxrss * 1024 / 1e6)}


def importing(installation, folder, size):
    create_project(installation)
    return {"import": _command(installation, "import", "trial", write_items(folder / "items.json", size))}


def working(installation, folder, size):
    found = importing(installation, folder, size)
    installation.run("import", "trial", write_labels(folder / "labels.jsonl", size))
    if size <= 10_000:
        found["export"] = _command(installation, "export", "trial", "-o", folder / "export.jsonl")
    (session,), (program,) = sign_in(installation, 1, "manager"), installation.annotators(1)
    server = installation.serve()
    screen = Screen(server, session)
    found["first_answer_ms"] = round(1000 * timed(screen.fill))
    found["screen"] = spread([timed(screen.label) for _ in range(200)])
    program.label_one(server)
    found["api"] = spread([timed(program.label_one, server) for _ in range(200)])
    found["pages"] = {name: spread([timed(screen.open, page) for _ in range(21)]) for name, page in PAGES.items()}
    return found


def browser(installation, folder):
    """Timed as the peers' script times Potato: from outside the browser, until the page shows another question."""
    from playwright.sync_api import sync_playwright

    importing(installation, folder, 1000)
    (session,), server = sign_in(installation, 1), installation.serve()
    shown = r"(document.body?.innerText.match(/QN\d+/)||[])[0]"
    with sync_playwright() as playwright:
        options = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        context = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options).new_context()
        context.add_cookies([{"name": "kappadesk_session", "value": session, "url": server.url}])
        page = context.new_page()
        page.goto(f"{server.url}/p/trial/label/")
        page.wait_for_function(f"() => {shown}")

        def press(key, before):
            page.keyboard.press(key)
            page.wait_for_function(f"() => {{ const now = {shown}; return now && now != '{before}' }}")

        seconds = []
        for n in range(30):
            page.wait_for_timeout(700)
            seconds.append(timed(press, str(n % 4 + 1), page.evaluate(f"() => {shown}")))
        sizes = page.evaluate("() => performance.getEntriesByType('resource').map(r => [r.name, r.decodedBodySize])")
        wait_until(lambda: _count(installation, "annotate_label") == 30, 10)
    scripts = sum(size for name, size in sizes if name.endswith(".js"))
    return {"key_to_next": spread(seconds), "javascript_kb": round(scripts / 1000)}


def crowd(installation, folder, people=50):
    """People label every 2 s for as long as 120,000 more answers are being imported, beside a judge run."""
    importing(installation, folder, 10_000)
    more = write_items(folder / "more.json", 120_000, first=10_000)
    sessions, server = sign_in(installation, people), installation.serve()
    screens, seconds, errors = [Screen(server, session) for session in sessions], [], []
    for screen in screens:
        screen.fill()

    def work(screen):
        draw = random.Random(screens.index(screen))
        time.sleep(draw.uniform(0, 2))
        while loading.poll() is None:
            try:
                seconds.append(timed(screen.label))
            except requests.RequestException as error:
                errors.append(str(error))
            time.sleep(draw.uniform(1.5, 2.5))

    with (
        ModelServer({"verdict": "accurate", "reason": "Scripted."}, delay=0.5) as model,
        ThreadPoolExecutor(people) as pool,
    ):
        judging = installation.start("judge", "trial", "crag", "--base-url", model.url, "--model", "scripted")
        wait_until(lambda: model.requests)
        loading = installation.start("import", "trial", more)
        import_seconds = timed(lambda: list(pool.map(work, screens)))
        assert loading.returncode == 0, loading.log.read_text()
        assert judging.poll() is None, "the judge run ended before the import"
        judging.kill()
    lost = sum(screen.saved for screen in screens) - _count(installation, "annotate_label")
    figures = {"labels": len(seconds), "errors": len(errors), "lost": lost, "calls": len(model.requests)}
    return figures | spread(seconds) | {"longest_ms": round(1000 * max(seconds)), "import_s": round(import_seconds)}


def _count(installation, table):
    with closing(sqlite3.connect(installation.home / "kappadesk.sqlite3")) as database:
        return database.execute(f"SELECT COUNT(*) FROM {table}").fetchone()[0]


PHASES = {
    "start": first_start,
    "10k": lambda *given: working(*given, 10_000),
    "100k": lambda *given: importing(*given, 100_000),
    "1m": lambda *given: working(*given, 1_000_000),
    "browser": browser,
    "crowd": crowd,
}
