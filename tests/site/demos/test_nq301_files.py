import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kappadesk.errors import InputError
from kappadesk.site.demos import nq301
from kappadesk.site.demos.nq301_files import fetch, verify

PINNED = "/8b9317d0f0c92b52e1c71c0168dff74b5f76a5f4/data/"
DAVINCI = "/34c8cbdb7a6cdeadd4452a50c793fe4ee040bd52/data/NQ301_text-davinci-003.tsv"


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path)
        if content is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server(shared):
    source = shared / "data/nq301"
    names = (source / "SHA256SUMS").read_text().split()[1::2]
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.files = {PINNED + name: (source / name).read_bytes() for name in names}
        server.files[DAVINCI] = server.files.pop(PINNED + "NQ301_text-davinci-003.tsv")
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def copy(shared, tmp_path):
    folder = tmp_path / "copy"
    (folder / "model_outputs").mkdir(parents=True)
    for path in (shared / "data/nq301").rglob("NQ*"):
        shutil.copyfile(path, folder / path.relative_to(shared / "data/nq301"))
    return folder


def test_each_file_is_downloaded_once_from_its_pinned_commit(server, tmp_path):
    announced = []
    folder = fetch(tmp_path / "new/cache", server.url, announced.append)
    fetch(folder, server.url, announced.append)

    assert sorted(server.requests) == sorted(server.files)
    assert len(announced) == 16
    assert len(nq301.rows(folder)) == 3612


def test_a_damaged_file_in_the_cache_is_downloaded_again(server, copy):
    (copy / "NQ301_human.tsv").write_text("id\tQuestion\n")
    verify(fetch(copy, server.url))
    assert server.requests == [PINNED + "NQ301_human.tsv"]


def test_an_altered_download_is_refused_and_not_kept(server, tmp_path):
    server.files[PINNED + "NQ301_gpt-4.tsv"] += b"\n"
    with pytest.raises(InputError, match=r"NQ301_gpt-4\.tsv does not match its SHA-256 checksum"):
        fetch(tmp_path, server.url)
    assert [path.name for path in tmp_path.iterdir()] == ["NQ301_BEM.tsv"]


def test_a_file_that_the_server_lacks_is_named(server, tmp_path):
    del server.files[DAVINCI]
    with pytest.raises(InputError, match=r"NQ301_text-davinci-003\.tsv: HTTP 404.*--from"):
        fetch(tmp_path, server.url)


def test_an_unreachable_server_suggests_a_folder(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"Cannot download http://127\.0\.0\.1.*--from"):
            fetch(tmp_path, f"http://127.0.0.1:{silent.getsockname()[1]}")


def test_a_cache_that_cannot_be_written_is_named(server, tmp_path):
    (tmp_path / "taken").write_text("")
    with pytest.raises(InputError, match=r"Cannot keep the NQ301 files in .*taken"):
        fetch(tmp_path / "taken", server.url)


def test_a_folder_that_does_not_exist_is_named(tmp_path):
    with pytest.raises(InputError, match=r"There is no folder .*nowhere"):
        nq301.rows(tmp_path / "nowhere")


def test_a_folder_that_lacks_a_file_says_where_to_get_it(copy):
    (copy / "model_outputs/NQ_DPR.jsonl").unlink()
    with pytest.raises(InputError, match=rf"Cannot read .*NQ_DPR\.jsonl.*{PINNED}model_outputs/NQ_DPR\.jsonl"):
        nq301.rows(copy)


def test_a_folder_with_another_version_of_a_file_says_where_the_right_one_is(copy):
    (copy / "NQ301_text-davinci-003.tsv").write_text("id\tQuestion\n")
    with pytest.raises(InputError, match=f"does not match its SHA-256 checksum.*{DAVINCI}"):
        nq301.rows(copy)
