"""Installs the product as users do, and runs it far from the checkout.

Dependencies come from the test's own environment, so nothing is downloaded.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
import requests

from tests.installation import CHECKOUT, Installation, wait_for_output


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the checkout, as it stands now."""
    folder = tmp_path_factory.mktemp("clone")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines():
        if (CHECKOUT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Test"]):
        run(*git, *step, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_demo_and_exports_a_report(source, clone, tmp_path, monkeypatch):
    environment = tmp_path / "venv"
    venv.create(environment)
    packages = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, clone)
    wanted = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{clone.as_uri()}"
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    run(environment / "bin/python", "-m", "pip", "install", *options, wanted, cwd=tmp_path)
    monkeypatch.chdir(tmp_path)

    with Installation(tmp_path / "home", sqlite=True) as site:
        del site.env["PYTHONPATH"]
        site.program = [environment / "bin/kappadesk"]
        where = run(environment / "bin/python", "-c", "import judges; print(judges.__file__)", env=site.env)
        assert where.startswith(os.fspath(packages))
        link = wait_for_output(site.start("demo", "--port", 0), r"(http://\S+)/link/\S+")
        http = requests.Session()
        http.headers["Accept-Language"] = "zh-CN"
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', http.get(link[0]).text)[1]
        assert "Help pages demo" in http.post(link[0], {"csrfmiddlewaretoken": token}).text
        page = http.get(f"{link[1]}/p/demo/label/").text
        assert "完美" in page
        assert all(http.get(link[1] + path).ok for path in re.findall(r'"(/static/[^"]+)"', page))
        assert "model-labelled" in http.get(f"{link[1]}/p/demo/").text

        site.run("report", "demo", "--format", "html", "-o", "report.html")
        assert "<svg" in Path("report.html").read_text()
        report = json.loads(site.run("report", "demo", "--format", "json").stdout)
        assert {judge["name"] for judge in report["judges"]} == {"contains", "token-f1", "rouge-l"}
        assert [system["labelled"] for system in report["systems"]] == [70, 70, 70]
