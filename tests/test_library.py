"""The library needs no database, no Django project and neither app."""

import json
import os
import subprocess
import sys

from judges.reports.build import build_report
from kappadesk.report.formats import as_data
from kappadesk.site.demos import nq301
from tests.installation import CHECKOUT
from tests.judges.reports.cases import load
from tests.weeks.situations import row

PROGRAM = """
import json, pkgutil, sys, importlib
import django.conf
import judges
import kappadesk
for folder in "client evaluators formats llm report rubrics stats text".split():
    package = importlib.import_module(f"kappadesk.{folder}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)

from kappadesk.report.formats import render_report

report = kappadesk.calibrate("rows.jsonl", name="Trial", seed="fixed", random_sample=True).figures
assert b"<svg" in render_report(report, "html") and render_report(report, "xlsx") and render_report(report, "md")
assert judges.OURS and "annotate" not in sys.modules and not django.conf.settings.configured
sys.stdout.buffer.write(render_report(report, "json"))
"""


def without_a_site(folder, rows):
    (folder / "judges.py").write_text("OURS = True")
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    env = {name: value for name, value in os.environ.items() if not name.startswith(("DJANGO_", "DATABASE_"))}
    env |= {"PYTHONPATH": str(CHECKOUT), "KAPPADESK_HOME": str(folder / "home")}
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not (folder / "home").exists()
    return json.loads(done.stdout)


def on_the_site(project, rows):
    return json.loads(json.dumps(as_data(build_report(load(project, rows, random_sample=True)))))


def test_nq301s_report_from_rows_equals_the_sites(project, shared, tmp_path):
    rows = nq301.rows(shared / "data" / "nq301")
    found = without_a_site(tmp_path, rows)
    assert round(next(each for each in found["judges"] if each["name"] == "gpt-4")["kappa"]["value"], 4) == 0.7053
    assert found == on_the_site(project, rows)


def test_so_does_one_with_repeats_conversations_and_a_sample(project, tmp_path):
    rows = [
        row(n % 90, system, f"Answer {n % 120}", verdict=1 - n % 3, a1=1 - n % 90 % 4 % 3 if n % 90 < 50 else None)
        | {"conversation": f"c{n % 90 // 3}", "meta": {"topic": f"t{n % 2}"}, "latency_ms": n % 120}
        for system, count in (("v1", 90), ("v2", 120))
        for n in [*range(count), *range(10)]
    ]
    found = without_a_site(tmp_path, rows)
    assert [(each["rows"], each["conversations"]) for each in found["systems"]] == [(100, 30), (130, 30)]
    assert found == on_the_site(project, rows)
