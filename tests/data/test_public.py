import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from spacy_debias import DebiasError
from spacy_debias.data import demo, download
from spacy_debias.data.datasets import load_dataset
from tests.helpers import DEMO, SHARED, cli, needs_shared

BODY = b"the right bytes"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"/good": BODY, "/cut": BODY[:4]}.get(self.path, BODY.upper()))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(
            download, "FILE_URL", f"http://127.0.0.1:{running.server_port}/{{path}}"
        )
        yield running
        running.shutdown()


def source(path, checksum=None):
    checksum = checksum or f"sha256:{hashlib.sha256(BODY).hexdigest()}"
    return download.PublicFile("set/file.txt", "owner/name", "0", path, checksum, "", "")


def test_a_download_is_verified_and_kept(server, tmp_path):
    assert download.fetch(source("good"), tmp_path) == BODY
    assert download.fetch(source("missing"), tmp_path) == BODY


def test_git_blob_checksums():
    assert source("", "blob:ce013625030ba8dba906f756967f9e9ca394464a").matches(b"hello\n")


@pytest.mark.parametrize(
    "path, message",
    [("missing", "HTTP 404"), ("cut", "Could not download"), ("other", "wrong checksum")],
)
def test_a_bad_download_leaves_no_file(server, tmp_path, path, message):
    with pytest.raises(DebiasError, match=message):
        download.fetch(source(path), tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_bad_download_stops_the_data_step(server, tmp_path, capsys):
    assert cli("data", "Economy", tmp_path) == 2
    assert "wrong checksum" in capsys.readouterr().err
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_local_file_is_verified_too(tmp_path):
    with pytest.raises(DebiasError, match="has no set/file.txt"):
        download.fetch(source("good"), tmp_path, local=tmp_path)
    (tmp_path / "file.txt").write_bytes(b"changed")
    with pytest.raises(DebiasError, match="wrong checksum"):
        download.fetch(source("good"), tmp_path, local=tmp_path)


@needs_shared
@pytest.mark.parametrize(
    "name, sizes",
    [
        ("ARC", [1688, 114, 139]),
        ("stormfront", [7319, 982, 2233]),
        ("hatecheck", [7319, 982, 3728]),
        ("edos", [14000, 2000, 4000]),
        ("imdb_counterfactual", [1707, 245, 488]),
        ("planted", [4800, 600, 600]),
    ],
)
@pytest.mark.slow
def test_public_sets_have_their_published_sizes(name, sizes, tmp_path):
    assert list(map(len, load_dataset(name, tmp_path, SHARED).values())) == sizes


def test_the_demo_is_seeded_and_biased_in_training_only():
    assert demo.generate_demo() == DEMO != demo.generate_demo(1)
    for split, expected in (("train", 0.93), ("test", 0.5)):
        agree = [(r.group == "set A") == ("positive" in r.cats) for r in DEMO[split]]
        assert np.mean(agree) == pytest.approx(expected, abs=0.04)
    seen = {sentence.strip(".") for r in DEMO["train"] for sentence in r.text.split(". ")}
    assert not seen & {sentence.strip(".") for r in DEMO["test"] for sentence in r.text.split(". ")}
