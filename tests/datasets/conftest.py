import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """An empty mirror and a cache that does not exist yet."""
    mirror, cache = tmp_path / "mirror", tmp_path / "cache"
    mirror.mkdir()
    monkeypatch.setenv("HOTHAND_DATA", str(mirror))
    monkeypatch.setenv("HOTHAND_CACHE", str(cache))
    return mirror, cache


@pytest.fixture
def server():
    """A loopback server that sends `body` in two halves, or only the first if `cut`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.hits += 1
            half = len(httpd.body) // 2
            self.send_response(httpd.status)
            self.send_header("Content-Length", str(len(httpd.body)))
            self.end_headers()
            self.wfile.write(httpd.body[:half])
            deadline = time.monotonic() + 60
            while httpd.hits < httpd.clients and time.monotonic() < deadline:
                time.sleep(0.01)
            if not httpd.cut:
                self.wfile.write(httpd.body[half:])

        def log_message(self, *args):
            pass

    httpd = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    httpd.body, httpd.status, httpd.cut, httpd.hits, httpd.clients = b"", 200, False, 0, 1
    httpd.url = f"http://127.0.0.1:{httpd.server_port}/file"
    threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
    yield httpd
    httpd.shutdown()
    httpd.server_close()
