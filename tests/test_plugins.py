"""The plug-in of the docs, built and installed as it is printed there, beside a broken one."""

import json
import re
import subprocess
import sys
import zipfile

import pytest

from kappadesk.evaluators.base import Case, Evaluator, Judgement, Setup
from kappadesk.evaluators.registry import EVALUATORS, evaluate
from kappadesk.rubrics.scale import GRADE
from tests.installation import CHECKOUT, Installation

FAULTY = "[kappadesk.evaluators]\ngone = no_such_module:X\nodd = json:loads\nsame = kappadesk.evaluators.crag:CRAG\n"
# Only one, since a trial passes over those that the seed puts in the sealed half.
TICKET = {"ticket_no": "7", "in": "When do you open?", "out": "From 9 to 18.", "kb": ["We open at 9 and close at 17."]}


def install_example(folder):
    blocks = dict(re.findall(r"```(toml|python)\n(.*?)```", (CHECKOUT / "docs/plug-ins.md").read_text(), re.DOTALL))
    (folder / "source/kappadesk_example").mkdir(parents=True)
    (folder / "source/pyproject.toml").write_text(blocks["toml"])
    (folder / "source/kappadesk_example/__init__.py").write_text(blocks["python"])
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=folder / "source", check=True)
    with zipfile.ZipFile(next((folder / "source/dist").glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    (folder / "site/faulty-1.dist-info").mkdir()
    (folder / "site/faulty-1.dist-info/METADATA").write_text("Name: faulty\nVersion: 1\n")
    (folder / "site/faulty-1.dist-info/entry_points.txt").write_text(FAULTY)
    return folder / "site"


def test_a_package_adds_a_format_and_an_evaluator(tmp_path):
    tickets = tmp_path / "tickets.jsonl"
    tickets.write_text(json.dumps(TICKET))
    with Installation(tmp_path / "home", sqlite=True) as site:
        plain = site.env["PYTHONPATH"]
        site.env["PYTHONPATH"] = f"{plain}:{install_example(tmp_path)}"
        assert "Help desk tickets" in site.run("import", "support", tickets).stdout
        judged = site.run("judge", "support", "numbers", "--try")
        assert "0.50: From 9 to 18.\n    Not in the passages: 18." in judged.stdout
        for cause in ("No module named 'no_such_module'", "it is not a", "the name “crag” is taken"):
            assert cause in judged.stderr

        site.env["PYTHONPATH"] = plain
        assert "needs the evaluator “numbers”" in site.run("judge", "support", "numbers", status=2).stderr


@pytest.mark.parametrize(
    "returned",
    [0.5, Judgement(), Judgement(score=5), Judgement(score=float("nan")), Judgement(value="great"), Judgement("odd")],
)
def test_nonsense_from_an_evaluator_is_a_failure(monkeypatch, returned):
    monkeypatch.setitem(EVALUATORS, "odd", Evaluator("odd", "", "", lambda *_: returned, gives="score"))
    judgement = evaluate("odd", Case("Why?", "So."), Setup(GRADE), None)
    assert (judgement.status, judgement.score, judgement.value) == ("failed", None, "")
