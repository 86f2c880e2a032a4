import re
import stat
import subprocess
import sys

import requests

from tests.installation import CHECKOUT, wait_for_output


def test_the_first_start_prints_a_link_that_creates_the_administrator(installation):
    server = installation.serve()
    link = wait_for_output(server, r"http://\S+/link/\S+")[0]
    http = requests.Session()
    page = http.get(link)
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    form = {"username": "first", "password1": "quiet-harbour-41", "password2": "quiet-harbour-41"}
    assert http.post(link, form).status_code == 403
    form["csrfmiddlewaretoken"] = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
    assert "No projects yet" in http.post(link, form).text
    assert http.get(f"{server.url}/static/css/base.css").ok

    assert stat.S_IMODE(installation.home.stat().st_mode) == 0o700
    assert stat.S_IMODE((installation.home / "secret-key").stat().st_mode) == 0o600
    assert {stat.S_IMODE(path.stat().st_mode) for path in installation.home.glob("kappadesk.sqlite3*")} <= {0o600}

    taken = installation.run("serve", "--port", server.url.rpartition(":")[2], status=2)
    assert "already in use" in taken.stderr
    server.terminate()
    assert server.wait(30) == 0


def test_djangos_deployment_check_is_clean_behind_https(installation):
    command = [sys.executable, CHECKOUT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    env = installation.env | {"KAPPADESK_URL": "https://labels.example.org"}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
