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
from functools import cache
from pathlib import Path

import pytest
import requests

from tests.installation import CHECKOUT, Installation, wait_for_output, write_answers
from tests.model_server import ModelServer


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


@pytest.fixture(scope="module")
def install(clone, tmp_path_factory):
    """install("wheel") gives a new environment that has the product, and its folder of packages."""

    @cache
    def installed(source):
        folder = tmp_path_factory.mktemp(source)
        environment = folder / "venv"
        venv.create(environment)
        packages = Path(sysconfig.get_path("purelib", vars={"base": environment}))
        (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        if source == "wheel":
            run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, clone)
        wanted = next(folder.glob("*.whl")) if source == "wheel" else f"git+{clone.as_uri()}"
        options = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
        run(environment / "bin/python", "-m", "pip", "install", *options, wanted, cwd=folder)
        return environment, packages

    return installed


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_demo_and_exports_a_report(source, install, tmp_path, monkeypatch):
    environment, packages = install(source)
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
        assert {judge["name"] for judge in report["judges"]} == {"contains", "crag-recorded", "token-f1", "rouge-l"}
        assert [system["labelled"] for system in report["systems"]] == [70, 70, 70]


# The examples run before Django is set up, and then inside a project whose settings and templates are not ours.
SCRIPT = """
import os, runpy, sys
import kappadesk
assert not {"django", "numpy"} & sys.modules.keys()
report = runpy.run_path("examples.py")["report"]
page = report.to_html()

import django
from django.conf import settings
assert not settings.configured and "DJANGO_SETTINGS_MODULE" not in os.environ
os.environ["DJANGO_SETTINGS_MODULE"] = "their_settings"
django.setup()
from django.apps import apps
from django.template.loader import render_to_string
from django.utils import translation
translation.activate("de")
assert runpy.run_path("examples.py")["report"].to_html() == page
assert render_to_string("report/file.html", {"n": 1234.5}) == "Theirs: 1.234,5"
assert [app.label for app in apps.get_app_configs()] == ["judges"] and translation.get_language() == "de"
"""
THEIR_FILES = {
    "annotate.py": "OURS = True",
    "judges.py": "def my_judge(answer, references):\n    return answer in references",
    "templates/report/file.html": "Theirs: {{ n }}",
    "their_settings.py": """
INSTALLED_APPS, USE_THOUSAND_SEPARATOR = ["judges"], True
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "DIRS": ["templates"]}]
""",
}


def test_the_python_examples_run_beside_a_users_own_modules_and_django_project(install, installation, tmp_path):
    (environment, packages), folder = install("wheel"), tmp_path / "theirs"
    assert (packages / "kappadesk/py.typed").exists()
    for name, text in (THEIR_FILES | {"examples.py": Path(__file__).with_name("examples.py").read_text()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    with ModelServer() as model:
        commands = [
            ["import", "other", str(write_answers(tmp_path / "answers.jsonl", 1))],
            ["judge", "other", "rubric", "--base-url", model.url, "--model", "m"],
            ["tune", "other", "rubric", "--export", str(folder / "judge.json")],
            ["user", "add", "owner", "--admin", "--token"],
        ]
        token = installation.python(f"from kappadesk.cli import main; assert not any(map(main, {commands}))").split()[
            -1
        ]
        before, env = set(folder.rglob("*")), {"HOME": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
        run(environment / "bin/python", "-c", SCRIPT, model.url, installation.serve().url, token, cwd=folder, env=env)
    assert set(folder.rglob("*")) == before
