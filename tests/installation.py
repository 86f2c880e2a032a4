"""Kappadesk as a user runs it: real processes, on a home and a database of their own."""

import os
import re
import subprocess
import sys
import time
import uuid
from pathlib import Path
from urllib.parse import urlsplit

CHECKOUT = Path(__file__).resolve().parents[1]


class Installation:
    """With DATABASE_URL set, it makes a new PostgreSQL database on that server, unless `sqlite` is asked for."""

    def __init__(self, home, *, sqlite=False):
        self.home = Path(home)
        self.home.parent.mkdir(parents=True, exist_ok=True)
        dropped = ("DJANGO_", "KAPPADESK_", "DATABASE_URL", "REDIS_URL", "OPENAI_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        self.env |= {"KAPPADESK_HOME": str(home), "PYTHONPATH": str(CHECKOUT), "PYTHONUNBUFFERED": "1"}
        self.processes = []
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

    def _command(self, arguments):
        return [sys.executable, "-m", "kappadesk", *map(str, arguments)]

    def _administer(self, sql):
        import psycopg

        with psycopg.connect(self._postgres, autocommit=True) as connection:
            connection.execute(sql)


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
