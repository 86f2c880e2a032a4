import re
import resource
import socket
import stat
import subprocess
import sys
from contextlib import ExitStack

import psutil
import requests

from tests.installation import CHECKOUT, wait_for_output, wait_until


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


def test_the_server_outlives_a_thousand_open_connections(installation):
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    server = installation.serve()
    address, process = ("127.0.0.1", int(server.url.rpartition(":")[2])), psutil.Process(server.pid)
    with ExitStack() as stack:
        for number in range(990):
            connection = stack.enter_context(socket.create_connection(address))
            if number < 50:  # each unfinished upload also holds a temporary file
                connection.sendall(b"POST / HTTP/1.1\r\nContent-Length: 2000000\r\n\r\n" + b"a" * 600_000)
        wait_until(lambda: server.poll() is not None or process.num_fds() > 1040)
        assert requests.get(f"{server.url}/health/", timeout=60).ok


def test_djangos_deployment_check_is_clean_behind_https(installation):
    command = [sys.executable, CHECKOUT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    env = installation.env | {"KAPPADESK_URL": "https://labels.example.org"}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
