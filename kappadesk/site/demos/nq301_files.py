"""The NQ301 files: where they are published, and the checksums that prove a copy is the same."""

import hashlib
import http.client
import tempfile
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path

from django.utils.translation import gettext as _

from kappadesk.errors import InputError

BASE_URL = "https://raw.githubusercontent.com/ehsk/OpenQA-eval"
COMMIT = "8b9317d0f0c92b52e1c71c0168dff74b5f76a5f4"
# This table is broken at COMMIT.
OTHER_COMMITS = {"NQ301_text-davinci-003.tsv": "34c8cbdb7a6cdeadd4452a50c793fe4ee040bd52"}
TIMEOUT_SECONDS = 30
MAX_BYTES = 5_000_000  # ten times the largest file

SHA256 = {
    "NQ301_BEM.tsv": "b755ff7fbad3b6909ba22ba5f45e9e01aef4512f1a1a5d3eb4124d4851efaf55",
    "NQ301_gpt-4.tsv": "90ac9b7d868726908802d42d8f846b2f61e8bda557c352d8188a8965d9437ac6",
    "NQ301_human.tsv": "45ea9fa6106eb3a094efef41de12ce5b0bc88522cf310bcdf99277d4d297890e",
    "NQ301_text-davinci-003.tsv": "ffa469e0ddf6ad1dae015916c92f35a0fe2fa54d9b13893b77416b54d5d05d7a",
    "model_outputs/NQ301_text-davinci-003_fewshot-n64.jsonl": (
        "5dec1f3909788782b818259d3ec5315ed0bd56e367a1e5ae25581c86d3f25656"
    ),
    "model_outputs/NQ301_text-davinci-003_zeroshot.jsonl": (
        "cc24fab0f974916a691d0b169de259363d469d0330e4735af2efa905e97481c4"
    ),
    "model_outputs/NQ_ANCE-plus_FiD.jsonl": "83a5bdff696dc7de09c679bd41dc7dcf0dca99186932043669d4092a32763a83",
    "model_outputs/NQ_Contriever_FiD.jsonl": "4dadaf2327d64c67014807528053c6ae20c0766d07c246b02886c2427158a4af",
    "model_outputs/NQ_DPR.jsonl": "81655079becfd538e91bae4bfef933243036c0500d544be7c1b60c6846748e72",
    "model_outputs/NQ_EMDR2.jsonl": "98b0143d09d9464d58cbb762477150ad7435799fb07b9ab95981d026015dce30",
    "model_outputs/NQ_EviGen.jsonl": "6475d227cc29e1e4508c266dd98ebd2f6278b0363184c8075ce09165932bef07",
    "model_outputs/NQ_FiD-KD.jsonl": "f1c527cc85c21fe053e7f35efe7aaabf7eb17b1d1865a270aa0340176bb67533",
    "model_outputs/NQ_FiD.jsonl": "82602cfe0a6c5b075eabdc84a1aad527187a011d0944308a929889892bb84563",
    "model_outputs/NQ_GAR-plus_FiD.jsonl": "aed643290677e46b3922779975f3abd6b632516c2342681e0a06b76f983e3f3c",
    "model_outputs/NQ_R2D2.jsonl": "4c2ecaa22a565cca1462dde23f535212a06ac4a51bc1d576971c7c2bfed07299",
    "model_outputs/NQ_Rocketv2_FiD.jsonl": "0050a834cb9a07872e6a3e7742ba6ca0bfb0b39199a962f9d835a2fe8b86a0f7",
}


def fetch(destination: Path, base_url: str = BASE_URL, on_download: Callable[[str], object] | None = None) -> Path:
    """Download the files that `destination` lacks or holds damaged, and return it. `on_download` hears each name."""
    for name in SHA256:
        try:
            if (destination / name).is_file() and _is_intact(name, (destination / name).read_bytes()):
                continue
            if on_download:
                on_download(name)
            _save(destination / name, _download(name, base_url))
        except OSError as error:
            message = _("Cannot keep the NQ301 files in %(folder)s: %(cause)s.")
            raise InputError(message % {"folder": destination, "cause": error.strerror}) from error
    return destination


def verify(folder: Path) -> None:
    """Refuse a folder unless it holds every file, unchanged."""
    if not folder.is_dir():
        raise InputError(_("There is no folder %(folder)s.") % {"folder": folder})
    for name in SHA256:
        path = folder / name
        try:
            content = path.read_bytes()
        except OSError as error:
            message = _("Cannot read %(path)s: %(cause)s. NQ301 needs this file, from %(url)s")
            raise InputError(message % {"path": path, "cause": error.strerror, "url": _url(name, BASE_URL)}) from error
        if not _is_intact(name, content):
            message = _("%(path)s does not match its SHA-256 checksum. The right version is at %(url)s")
            raise InputError(message % {"path": path, "url": _url(name, BASE_URL)})


def _url(name: str, base_url: str) -> str:
    return f"{base_url.rstrip('/')}/{OTHER_COMMITS.get(name, COMMIT)}/data/{name}"


def _is_intact(name: str, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == SHA256[name]


def _download(name: str, base_url: str) -> bytes:
    url = _url(name, base_url)
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content: bytes = response.read(MAX_BYTES)
    except (OSError, http.client.HTTPException) as error:
        message = _("Cannot download %(url)s: %(cause)s. Try again, or name a folder that holds the files with --from.")
        raise InputError(message % {"url": url, "cause": _cause(error)}) from error
    if not _is_intact(name, content):
        raise InputError(_("%(url)s does not match its SHA-256 checksum, so it was not kept.") % {"url": url})
    return content


def _cause(error: Exception) -> str:
    if isinstance(error, urllib.error.HTTPError):
        error.close()
        return f"HTTP {error.code}"
    return str(error.reason if isinstance(error, urllib.error.URLError) else error)


def _save(path: Path, content: bytes) -> None:
    # Renamed into place, so that an interrupted download never leaves half a file.
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        partial.write_bytes(content)
        partial.replace(path)
