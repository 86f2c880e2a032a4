"""The peers' workload, and people who work through it as the labelling screen does."""

import argparse
import json
import math
import random
import re
import time
from pathlib import Path

import requests

from kappadesk import identity

SEED = "bench"
GRADES = ("perfect", "acceptable", "missing", "incorrect")
WORDS = "river harbour museum founded bridge council railway century northern festival library island".split()  # noqa: SIM905


def checkout_at(path):
    """Refuses any other folder, since Python would then silently run the installed copy in its place."""
    if not Path(path, "kappadesk", "cli.py").exists():
        raise argparse.ArgumentTypeError(f"{path} is not a checkout of Kappadesk")
    return Path(path).resolve()


def write_items(path, count, first=0):
    """One JSON array of questions, each with a reference, a 25-word answer and 1,000 characters of context."""
    draw = random.Random(1)

    def words(count):
        return " ".join(draw.choices(WORDS, k=count))

    with path.open("w") as file:
        for n in range(first, first + count):
            item = {"id": f"q{n:07d}", "question": f"QN{n:07d} what {words(9)}?", "reference": words(8)}
            item |= {"answer": words(25), "context": words(170)[:1000]}
            file.write(("," if n > first else "[") + json.dumps(item))
        file.write("]")
    return path


def write_labels(path, items):
    """A label for every ten items: two people on the first questions in the order, who differ on a fifth."""
    draw = random.Random(2)
    keys = sorted(
        (f"q{n:07d}" for n in range(items)), key=lambda key: identity.rank(SEED, identity.question_digest(key))
    )
    with path.open("w") as file:
        for key in keys[: items // 20]:
            grades = [draw.choice(GRADES)] * 2 if draw.random() < 0.8 else draw.sample(GRADES, 2)
            labels = [{"annotator": f"rater-{n}", "value": grade} for n, grade in enumerate(grades)]
            print(json.dumps({"id": key, "labels": labels}), file=file)
    return path


def create_project(installation):
    """By the import paths of release 0.1.0, which work in every checkout that may be the baseline."""
    installation.python(
        "from annotate.projects import create_project\n"
        "from kappadesk.database import prepare_database\n"
        "prepare_database()\n"
        f"create_project('trial', seed={SEED!r})"
    )


def sign_in(installation, count, role="annotator"):
    """Returns a session key for each of `count` new people."""
    return installation.python(
        "from django.test import Client\n"
        "from annotate.models import Project\n"
        "from tests.factories import add_user\n"
        f"for n in range({count}):\n"
        "    client = Client()\n"
        f"    user = add_user(f'{role}-{{n}}', Project.objects.get(slug='trial'), '{role}')\n"
        "    client.force_login(user, 'django.contrib.auth.backends.ModelBackend')\n"
        "    print(client.session.session_key)"
    ).split()


class Screen:
    """Holds two answers. Each label is one request, which also fetches the answer after the next."""

    def __init__(self, server, session):
        self.url, self.http, self.held, self.saved = f"{server.url}/p/trial/", requests.Session(), [], 0
        self.http.cookies.update({"kappadesk_session": session, "kappadesk_csrf": "a" * 32})
        self.http.headers["X-CSRFToken"] = "a" * 32

    def fill(self):
        while len(self.held) < 2:
            self._send({})

    def label(self):
        self._send({"answer": self.held[0], "value": GRADES[self.saved % 4], "seconds": 2})
        self.saved += 1

    def open(self, page):
        self.http.get(self.url + page, timeout=120).raise_for_status()

    def _send(self, form):
        kept = [answer for answer in self.held if answer != form.get("answer")]
        reply = self.http.post(f"{self.url}label/save/", {**form, "next": 1, "besides": kept}, timeout=120)
        reply.raise_for_status()
        self.held = [*kept, re.search(r'data-answer="(\d+)"', reply.json()["sheet"])[1]]


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def spread(seconds):
    ordered = sorted(seconds)
    return {f"p{p}_ms": round(1000 * ordered[math.ceil(len(ordered) * p / 100) - 1], 1) for p in (50, 95)}
