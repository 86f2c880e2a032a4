"""Kappadesk as a user runs it: real processes, on a home and a database of their own."""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import requests

CHECKOUT = Path(__file__).resolve().parents[1]


class Installation:
    """With DATABASE_URL set, it makes a new PostgreSQL database on that server, unless `sqlite` is asked for."""

    def __init__(self, home, *, sqlite=False, checkout=CHECKOUT):
        self.home, self.checkout = Path(home), checkout
        self.home.parent.mkdir(parents=True, exist_ok=True)
        dropped = ("PYTHONDONTWRITEBYTECODE", "DJANGO_", "KAPPADESK_", "DATABASE_URL", "REDIS_URL", "OPENAI_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        self.env |= {"KAPPADESK_HOME": str(home), "PYTHONPATH": str(checkout), "PYTHONUNBUFFERED": "1"}
        if checkout != CHECKOUT:
            self.env["PYTHONSAFEPATH"] = "1"  # or the code in the working folder would come first
        self.program, self.processes = [sys.executable, "-m", "kappadesk"], []
        self._postgres = "" if sqlite else os.environ.get("DATABASE_URL", "")
        self._database = f"kappadesk_{uuid.uuid4().hex}"
        if self._postgres:
            self._administer(f"CREATE DATABASE {self._database}")
            self.env["DATABASE_URL"] = urlsplit(self._postgres)._replace(path=f"/{self._database}").geturl()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()
        if self._postgres:
            self._administer(f"DROP DATABASE {self._database} WITH (FORCE)")

    def run(self, *arguments, status=0):
        """Runs a command to its end. `status=None` accepts any exit status."""
        done = subprocess.run(self._command(arguments), env=self.env, capture_output=True, text=True)
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def start(self, *arguments):
        """Starts a command. All that it prints goes to the file `process.log`."""
        log = self.home.with_name(f"{self.home.name}-{len(self.processes)}.log")
        with log.open("w") as output:
            process = subprocess.Popen(self._command(arguments), env=self.env, stdout=output, stderr=output)
        process.log = log
        self.processes.append(process)
        return process

    def serve(self, port=0):
        """Returns the server's process once it listens, with its address as `process.url`."""
        process = self.start("serve", "--port", port)
        process.url = wait_for_output(process, r"Kappadesk is at (http://[\d.:]+)")[1]
        return process

    def python(self, code):
        """Runs code with Django set up on this installation, and returns what it prints."""
        command = [sys.executable, self.checkout / "manage.py", "shell", "--no-imports", "-c", code]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def annotators(self, count, project="trial"):
        tokens = self.python(
            "from kappadesk.cli import main\n"
            f"for n in range({count}):\n"
            f"    main(['user', 'add', f'a{{n}}', '--project', '{project}', '--role', 'annotator', '--token'])"
        )
        return [Annotator(f"a{n}", token, project) for n, token in enumerate(tokens.split())]

    def rows(self, project="trial"):
        return [json.loads(line) for line in self.run("export", project).stdout.split("\n") if line]

    def labels(self, project="trial"):
        """As (question, annotator, value), the way that an `Annotator` remembers them."""
        rows = self.rows(project)
        return [
            (row["question"], label["annotator"], label["value"]) for row in rows for label in row.get("labels", [])
        ]

    @contextmanager
    def database_away(self):
        """As in a restart of PostgreSQL: every connection is cut, and new ones are refused."""
        self._administer(f"ALTER DATABASE {self._database} ALLOW_CONNECTIONS false")
        self._administer(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{self._database}'"
        )
        yield
        self._administer(f"ALTER DATABASE {self._database} ALLOW_CONNECTIONS true")

    def _command(self, arguments):
        return [*self.program, *map(str, arguments)]

    def _administer(self, sql):
        import psycopg

        with psycopg.connect(self._postgres, autocommit=True) as connection:
            connection.execute(sql)


@contextmanager
def disk_full(process):
    """Stops every file that the process writes at 4,096 bytes."""
    limited = psutil.Process(process.pid)
    # Python would keep a truncated .pyc file, and that module could never be imported in this checkout again.
    assert limited.environ().get("PYTHONDONTWRITEBYTECODE"), "start the process with PYTHONDONTWRITEBYTECODE set"
    limited.rlimit(psutil.RLIMIT_FSIZE, (4096, psutil.RLIM_INFINITY))
    yield
    limited.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))


def wait_for_output(process, pattern):
    def printed():
        ended = process.poll() is not None
        match = re.search(pattern, process.log.read_text())
        assert match or not ended, process.log.read_text()
        return match

    return wait_until(printed)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def write_answers(path, count, **fields):
    """A native file of one system's answers to the questions q0, q1, ..."""
    rows = ({"id": f"q{n}", "question": f"Question {n}?", "answer": f"Answer {n}", **fields} for n in range(count))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


class Annotator:
    """Labels through the API, and remembers each label that the server acknowledged."""

    def __init__(self, name, token, project="trial"):
        self.name, self.project, self.acknowledged = name, project, []
        self.http = requests.Session()
        self.http.headers["Authorization"] = f"Token {token}"

    def post(self, server, action, **body):
        return self.http.post(f"{server.url}/api/v1/projects/{self.project}/{action}/", json=body, timeout=90)

    def label_one(self, server):
        """False when the queue has nothing left. Raises on any refusal."""
        task = self.post(server, "next")
        task.raise_for_status()
        if task.status_code == 204:
            return False
        value = ("perfect", "acceptable", "missing", "incorrect")[len(self.acknowledged) % 4]
        self.post(server, "labels", answer=task.json()["id"], value=value).raise_for_status()
        self.acknowledged.append((task.json()["question"], self.name, value))
        return True
