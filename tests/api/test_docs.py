import json
import os
import re
import shutil
import subprocess

from django.core.management import call_command

from annotate.accounts.links import issue_token
from tests.conftest import skip_or_fail
from tests.installation import CHECKOUT, write_answers


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")


def test_the_schema_allows_a_slug_in_any_script(client):
    schemas = client.get("/api/v1/schema/").json()["components"]["schemas"]
    assert "pattern" not in schemas["Project"]["properties"]["slug"]


def test_the_recipe_takes_a_file_to_a_report(installation, tmp_path):
    if not (shutil.which("curl") and shutil.which("jq")):
        skip_or_fail("curl and jq are not installed")
    (config,) = re.findall(r"```bash\n(.*?)```", (CHECKOUT / "docs" / "api.md").read_text(), re.DOTALL)
    rows = [
        {"question": f"What is {n} + 1?", "references": [str(n + 1)], "answer": f"It is {n + 1 if right else 'zero'}."}
        | {"labels": [{"annotator": "a1", "value": "perfect" if right else "incorrect"}]}
        for n in range(120)
        for right in [n % 3]
    ]
    (tmp_path / "answers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    installation.run("import", "trial", write_answers(tmp_path / "first.jsonl", 1))
    token = installation.run("user", "add", "pipeline", "--project", "trial", "--role", "manager", "--token").stdout
    env = {"PATH": os.environ["PATH"], "TOKEN": token.strip(), "SERVER": installation.serve().url}

    done = subprocess.run(["bash", "-c", config], cwd=tmp_path, env=env, capture_output=True, text=True, timeout=200)

    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads((tmp_path / "report.json").read_text())
    assert [(judge["name"], judge["kappa"]["value"]) for judge in report["judges"]] == [("contains", 1)]
    assert [(system["name"], round(system["human"]["value"], 3)) for system in report["systems"]] == [("v1", 0.333)]
    assert "Nightly" in (tmp_path / "report.html").read_text()


def test_the_docs_page_works_with_no_other_host(page_of, live_server, owner):
    page, asked = page_of(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/api/v1/docs/")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill(f"Token {issue_token(owner)}")
    page.locator(".modal-ux button.authorize").click()
    page.locator(".modal-ux button.btn-done").click()
    operation = page.get_by_text("Whose token this is")
    for _screen in range(40):  # a long list is drawn only where it is in view
        if not operation.count():
            page.mouse.wheel(0, 600)
            page.wait_for_timeout(100)
    operation.click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    page.locator(".live-responses-table").get_by_text('"owner"').wait_for()
    assert all(url.startswith((live_server.url, "data:", "blob:")) for url in asked)
