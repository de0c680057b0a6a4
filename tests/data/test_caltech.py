import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from bovw.cli.options import Script
from bovw.data import caltech
from bovw.support.disk_cache import cache_folder
from tests.helpers import SET_SMALL


@pytest.fixture
def server(shapes, monkeypatch):
    inner, outer = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=inner, mode="w:gz") as tar:
        tar.add(shapes, "101_ObjectCategories")
    with zipfile.ZipFile(outer, "w") as archive:
        archive.writestr("caltech-101/101_ObjectCategories.tar.gz", inner.getvalue())
        archive.writestr("__MACOSX/caltech-101/._101_ObjectCategories.tar.gz", b"fork")
    good = outer.getvalue()
    answers = {
        "good": (200, len(good), good),
        "missing": (404, 0, b""),
        "page": (200, 13, b"<html></html>"),
        "cut": (200, len(good), good[:500]),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests += 1
            status, length, body = answers[httpd.answer]
            self.send_response(status)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.answer, httpd.requests = "good", 0
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(caltech, "URL", f"http://127.0.0.1:{httpd.server_port}/caltech.zip")
        monkeypatch.setattr(caltech, "SHA256", hashlib.sha256(good).hexdigest())
        yield httpd
        httpd.shutdown()


def test_downloads_once(server, bovw, tmp_path):
    script = Script([1, 2], "101_ObjectCategories", tmp_path)
    first, second = (bovw(*SET_SMALL, script=script) for _ in range(2))
    assert "Downloading" in first.err
    assert "The test error is" in first.out
    assert second.out == first.out
    assert server.requests == 1


@pytest.mark.parametrize(
    ("answer", "cause"), [("missing", "404"), ("page", "checksum"), ("cut", "was cut")]
)
def test_a_failure_is_explained_and_leaves_nothing(server, bovw, answer, cause):
    server.answer = answer
    message = bovw("classes").error
    assert all(part in message for part in (cause, "--data-path", "--demo"))
    assert not list(cache_folder().iterdir())
    server.answer = "good"
    assert "ring" in bovw("classes").out


def test_a_missing_path_of_the_users_is_never_replaced(server, bovw, tmp_path):
    assert "does not exist" in bovw("run", "--data-path", "101_ObjectCategories").error
    assert "does not exist" in bovw(script=Script([1, 2], "my_pictures", tmp_path)).error
    assert server.requests == 0
