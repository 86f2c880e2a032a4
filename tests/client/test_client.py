"""The client against a real server, with its workers. Each test has a project of its own."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
from collections import Counter

import numpy
import pandas
import pytest
import requests

import kappadesk
from tests.client.proxy import Proxy, forward
from tests.installation import CHECKOUT, Installation, wait_until
from tests.model_server import ModelServer

pytestmark = [pytest.mark.database, pytest.mark.filterwarnings("error::UserWarning")]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("client") / "home") as installation:
        installation.token = installation.run("user", "add", "admin", "--admin", "--token").stdout.strip()
        installation.url = installation.serve().url
        yield installation


@pytest.fixture
def project(site, request):
    return kappadesk.Client(site.url, site.token).project(request.node.name[:60], create=True)


@pytest.fixture
def api(site, project):
    """api("runs/") reads, and with fields it posts. A path that starts with / is outside the project."""

    def call(path, method="", token=site.token, **body):
        url = f"{site.url}/api/v1{path if path.startswith('/') else f'/projects/{project.slug}/{path}'}"
        method, headers = method or ("POST" if body else "GET"), {"Authorization": f"Token {token}"}
        reply = requests.request(method, url, json=body or None, headers=headers)
        assert reply.ok, reply.text
        return reply.json().get("results", reply.json())

    return call


def sums(count, right=lambda n: n % 4, **fields):
    """People call an answer perfect if it is right."""
    return [
        {"id": f"q{n}", "question": f"What is {n} + 1?", "references": [f"={n + 1}."], **fields}
        | {"answer": f"It is ={n + 1}." if right(n) else "It is zero."}
        | {"labels": [{"annotator": "a1", "value": "perfect" if right(n) else "incorrect"}]}
        for n in range(count)
    ]


def number_in(question):
    return int(question.split()[2])


def test_from_a_dataframe_to_a_report_a_table_and_a_gate(project):
    seen = []

    def lenient(**given):
        seen.append(given)
        right = given["references"][0] in given["answer"] or number_in(given["question"]) < 20
        return {"value": numpy.bool_(right), "reason": "Checked.\x00"}

    added = project.add(pandas.DataFrame(sums(80)).set_index("id"), system="v1", random_sample=True)
    assert (added.rows, added.added["answers"], added.added["labels"]) == (80, 80, 80)
    run = project.judge(lenient)
    assert (run.name, run.version, run.done, run.failed) == ("lenient", 1, 80, 0)
    assert set(seen[0]) == {"question", "answer", "references", "contexts", "passages", "history", "meta"}
    assert not re.search("perfect|incorrect|a1", json.dumps(seen))
    assert (project.judge(lenient).done, len(seen)) == (0, 80)

    # People reject 20 of 80, and the judge 15 of those.
    chance = 60 / 80 * 65 / 80 + 20 / 80 * 15 / 80
    report = project.report()
    assert type(report) is type(kappadesk.calibrate(sums(3)))
    assert report.to_pandas("judges").kappa[0] == pytest.approx((75 / 80 - chance) / (1 - chance))
    assert report.figures.systems[0].human.value == pytest.approx((60 - 20) / 80)
    assert "lenient" in report.to_html()
    assert project.report(judges=[]).figures.judges == ()
    table = project.to_pandas()
    assert Counter(table["verdict:lenient"]) == {"accurate": 65, "incorrect": 15}

    passed = project.gate(judge="lenient", min_kappa=0.3)
    assert (passed.passed, passed.outcome, bool(passed)) == (True, "pass", True)
    failed = project.gate(judge="lenient", min_kappa=0.3, system="v1", min_score=0.95)
    assert (failed.passed, failed.outcome, bool(failed)) == (False, "fail", False)
    assert re.fullmatch(r"FAIL: The score of v1 .*\nPASS: lenient has kappa .*", failed.reason)
    assert project.gate(judge="lenient", min_kappa=0.8).outcome == "undecided"
    project.add([{"id": row["id"], "question": row["question"], "answer": "?"} for row in sums(80)], system="v2")
    assert "There is no forecast" in project.gate(system="v2", min_score=0, forecast=True).reason
    sides = [{"system": "v1"}, {"system": "v2"}]
    project.add(
        [{"id": row["id"], "pair": sides, "preferences": [{"annotator": "a1", "winner": "v1"}]} for row in sums(80)]
    )
    assert project.gate(system="v1", against="v2", min_win_rate=0.9).passed
    assert project.gate(system="v2", against="v1", min_win_rate=0.1).outcome == "fail"
    with pytest.raises(kappadesk.InputError, match="`against` and `min_win_rate` go together"):
        project.gate(system="v1", against="v2")


def test_an_async_system_is_asked_so_many_at_once_and_its_failures_again(project):
    project.add(sums(12), system="v1")
    together, broken, asked = asyncio.Barrier(4), {3, 5, 7}, Counter()

    async def ask(question):
        asked[n := number_in(question)] += 1
        if asked[n] == 1:
            await together.wait()
        if n not in broken:
            return {"answer": f"Some {n}", "contexts": ["A passage"]}
        return {3: lambda: 1 / 0, 5: lambda: 42, 7: lambda: "x" * 4_200_000}[n]()

    with pytest.warns(UserWarning, match="v2: 3 of 12 failed"):
        run = project.answer(ask, system="v2", concurrency=4, timeout=20)
    reasons = " ".join(each.reason for each in run.failures)
    assert "ZeroDivisionError" in reasons and "gave 42" in reasons and "larger than 3 MB" in reasons
    broken.clear()
    assert project.answer(ask, system="v2").done == 3
    assert asked == {n: 2 if n in (3, 5, 7) else 1 for n in range(12)}
    table = project.to_pandas().query("system == 'v2'")
    assert set(table.answer) == {f"Some {n}" for n in range(12)} and table.latency_ms.notna().all()


def test_a_changed_file_is_a_new_version_and_a_failure_is_no_grade(project, api, tmp_path):
    def written(body):
        path, names = tmp_path / "ours.py", {}
        path.write_text(f"import time\ndef grade(question):\n    n = int(question.split()[2])\n    return {body}\n")
        exec(compile(path.read_text(), path, "exec"), names)
        return names["grade"]

    project.add(sums(4), system="v1")
    assert project.judge(written("n + 1"), scale=(1, 5)).version == 1
    assert sorted(project.to_pandas()["score:grade"]) == [0, 0.25, 0.5, 0.75]
    with pytest.warns(UserWarning, match="2 of 4 failed"):
        run = project.judge(written("time.sleep(9) if n == 0 else [0, 'great', None, True][n]"), timeout=1)
    assert run.version == 2 and "timed out" in str(run.failures) and "“great”" in str(run.failures)
    table = project.to_pandas().sort_values("id")
    assert list(table["status:grade"]) == ["failed", "failed", "not_applicable", "scored"]
    assert table["verdict:grade"].count() == 1
    with pytest.warns(UserWarning, match="4 of 4 failed.*NameError"):
        project.judge(written("typo"))
    assert [(each["evaluator"], each["version"]) for each in api("judges/")] == [("python", 2)]


def test_a_model_judges_on_the_server_or_in_this_process(project, api):
    project.add(sums(3, right=lambda n: False), system="v1")
    with ModelServer(lambda request: {"reason": "Wrong.", "verdict": "incorrect"}) as model:
        api("/endpoints/", name="local", base_url=model.url)
        assert project.judge("crag", endpoint="local", model="m").done == 3
        assert project.judge("crag").done == 0
        assert project.judge("crag", model="other").version == 2
        loaded = [kappadesk.load_judge("crag", base_url=model.url, model=name) for name in ("m", "m", "other")]
        runs = [project.judge(each, name="here") for each in loaded]
        assert [(run.version, run.done) for run in runs] == [(1, 3), (1, 0), (2, 3)]
        assert len(model.requests) == 12
    table = project.to_pandas()
    assert list(table["verdict:here"]) == list(table["verdict:crag"]) == ["incorrect"] * 3
    with pytest.raises(kappadesk.ConflictError, match="is a Python function"):
        project.judge("here")


def test_a_lost_reply_stores_nothing_twice(site, api, tmp_path):
    """The first reply to every request that changes something is lost, after the server has stored it."""
    lost, calls = Counter(), Counter()

    def lossy(request):
        reply = forward(request, site.url)
        kind = request.path, b'"returned"' in request.body
        if request.method == "GET" or lost[kind] or (request.path.endswith("/work/") and not kind[1]):
            return reply
        lost[kind] += 1
        if request.path.endswith("/runs/"):  # the run even ends first
            wait_until(lambda: api("/projects/lossy/runs/")[0]["state"] == "finished")
        return None if len(lost) % 2 else (504, {}, b"<h1>Gateway Timeout</h1>")

    def grade(question, answer):
        calls[question, answer] += 1
        return True

    traffic = [{"question": "Why?", "answer": "So.", "references": ["So."], "asked_at": "2026-03-02T09:00:00Z"}] * 3
    traffic += [{"question": f"How {n}?", "answer": "Thus.", "asked_at": "2026-03-02T10:00:00Z"} for n in range(9)]
    (path := tmp_path / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in traffic))
    with Proxy(lossy) as proxy:
        project = kappadesk.Client(proxy.url, site.token).project("Lossy", create=True)
        added = project.add(path, system="live")
        answered = project.answer(lambda question: f"To {question}", system="v2", concurrency=10)
        judged, contains = project.judge(grade, concurrency=20), project.judge("contains")
    assert len(lost) == 9
    assert (added.requests, added.new_requests, added.added["answers"]) == (12, 12, 10)
    assert (answered.done, judged.done, contains.done) == (10, 20, 20)
    assert len(calls) == calls.total() == 20
    assert [len(api(f"/projects/lossy/{each}/")) for each in ("imports", "runs", "judges")] == [1, 3, 2]
    table = kappadesk.Client(site.url, site.token).project("lossy").to_pandas()
    assert table.groupby("system").times.sum().to_dict() == {"live": 12, "v2": 10}


SCRIPT = """
import os, sys, time, kappadesk

def grade(question):
    with open("calls", "a") as log:
        log.write(question + "\\n")
    if os.path.exists("hold") and len(open("calls").readlines()) > 6:
        time.sleep(200)
    return True

kappadesk.Client(*sys.argv[1:3]).project(sys.argv[3]).judge(grade, concurrency=1)
"""


def test_after_kill_9_nothing_that_was_stored_is_called_again(site, project, api, tmp_path):
    project.add(sums(12), system="v1")
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "hold").touch()
    command = [sys.executable, "script.py", site.url, site.token, project.slug]
    site.processes.append(first := subprocess.Popen(command, cwd=tmp_path, env=site.env))
    wait_until(lambda: [(run["state"], run["done"], run["total"]) for run in api("runs/")] == [("running", 6, 12)])
    first.kill()
    first.wait()
    (tmp_path / "hold").unlink()
    second = subprocess.run(command, cwd=tmp_path, env=site.env, capture_output=True, text=True)
    assert second.returncode == 0 and "12/12" in second.stderr, second.stderr
    calls = (tmp_path / "calls").read_text().splitlines()
    assert len(set(calls)) == 12 and len(calls) <= 13 and not set(calls[:6]) & set(calls[6:])
    assert [(run["state"], run["done"]) for run in api("runs/")] == [("finished", 12)]


def test_a_pause_or_ctrl_c_keeps_what_is_done_and_the_same_call_resumes(project, api):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start with it ignored
    project.add(sums(12), system="v1")
    calls = []

    def grade(question):
        calls.append(question)
        if len(calls) == 2:
            api(f"runs/{api('runs/')[0]['id']}/pause/", "POST")
        if len(calls) == 7:
            os.kill(os.getpid(), signal.SIGINT)
            wait_until(lambda: api("runs/")[0]["state"] == "paused")
        return True

    with pytest.raises(kappadesk.ConflictError, match="Someone paused it"):
        project.judge(grade, concurrency=1)
    assert api("runs/")[0]["done"] == len(calls) < 7
    with pytest.raises(KeyboardInterrupt):
        project.judge(grade, concurrency=1)
    assert [(run["state"], run["done"]) for run in api("runs/")] == [("paused", 7)]
    assert project.judge(grade).done == 12
    assert len(calls) == len(set(calls)) == 12


def test_each_mistake_names_its_cause(site, project, api, tmp_path):
    def refused(kind, cause, call, *arguments, **options):
        with pytest.raises(kind, match=cause):
            call(*arguments, **options)

    client = kappadesk.Client(site.url, site.token)
    refused(kappadesk.AccessError, "refused the token", kappadesk.Client(site.url, "kd_wrong").project, "x")
    refused(kappadesk.NotFoundError, f"no project “nope”.*{project.slug}", client.project, "nope")
    page = kappadesk.Client(f"{site.url}/p/{project.slug}/", site.token)
    refused(kappadesk.ServerError, "HTML page.*front page", page.projects)
    refused(kappadesk.ConflictError, "no answers yet", project.judge, number_in)
    refused(kappadesk.InputError, "cannot be read", project.add, tmp_path / "absent.csv")
    refused(kappadesk.InputError, "no rows", project.add, [])
    refused(kappadesk.ServerError, "misspelt.*sytem.*system", project.add, sums(1), sytem="v1")
    rows = [{"Frage": "Wer?", "answer": "Ich", "label": grade, "annotator": grade} for grade in ("ja", "nein")]
    refused(kappadesk.InputError, "“ja”", project.add, rows, columns={"question": "Frage"})
    chosen = {"columns": {"question": "Frage"}, "values": {"ja": "perfect", "nein": "incorrect"}}
    assert project.add(rows, **chosen).added["labels"] == 2
    refused(kappadesk.InputError, "`judge` and `min_kappa` go together", project.gate, judge="j")
    refused(kappadesk.NotFoundError, "no system “v9”", project.gate, system="v9", min_score=0)
    refused(kappadesk.NotFoundError, "no judge “nope”", project.judge, "nope")
    refused(kappadesk.InputError, "needs the argument “label”", project.judge, lambda label: True, name="j")
    refused(kappadesk.InputError, "no name of its own", project.judge, lambda answer: True)
    refused(kappadesk.InputError, "concurrency", project.answer, number_in, system="v2", concurrency=0)
    refused(kappadesk.InputError, "`model` is only for", project.judge, number_in, model="m")

    token = site.run("user", "add", "reader", "--project", project.slug, "--role", "reviewer", "--token").stdout
    refused(kappadesk.AccessError, "needs the role", kappadesk.Client(site.url, token).project(project.slug).add, rows)

    def older(request):
        path = request.path.replace("/functions/", "/later/").replace("analysis=", "later=")
        return forward(request._replace(path=path), site.url)

    with Proxy(older) as proxy:
        there = kappadesk.Client(proxy.url, site.token).project(project.slug)
        refused(kappadesk.ServerError, "older than this client.*functions/judge/", there.judge, number_in)
        refused(kappadesk.ServerError, "older than this client.*export/", there.to_pandas)


RELEASE = """
VERSION = "{version}"

def ask(question):
    n = int(question.split()[2])
    return f"It is ={{n + 1}}." if {right} else "It is zero."
"""


def test_the_manuals_example_passes_a_good_release_and_stops_a_bad_one(site, tmp_path):
    page = (CHECKOUT / "docs" / "client.md").read_text(encoding="utf-8")
    (example,) = [block for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "def test_" in block]
    (tmp_path / "test_release.py").write_text(example)
    # Between them, two earlier systems have had every right and every wrong answer labelled.
    rows = sums(100, system="v1") + sums(100, right=lambda n: not n % 4, system="v0")
    kappadesk.Client(site.url, site.token).project("support", create=True).add(rows, random_sample=True)
    env = site.env | {"KAPPADESK_URL": site.url, "KAPPADESK_TOKEN": site.token, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def release(version, right):
        (tmp_path / "my_rag.py").write_text(RELEASE.format(version=version, right=right))
        done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert site.token not in done.stdout + done.stderr
        return done.returncode, done.stdout

    status, printed = release("v2", "n % 8")
    assert status == 0, printed
    status, printed = release("v3", "n % 4 == 1")
    assert status == 1 and re.search(r"FAIL: The paired difference v3 minus v1 is [-−]1\.0", printed), printed
