import functools
import http.server
import os
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def html():
    folder = Path(os.environ.get("HOTHAND_BUILD", "_build"), "html").resolve()
    if not (folder / "index.html").exists():
        # `make test-site` names the folder, and then a missing book is a failure.
        (pytest.fail if "HOTHAND_BUILD" in os.environ else pytest.skip)("Run `make book` first.")
    return folder


@pytest.fixture(scope="session")
def site(html):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *args):
            pass

    handler = functools.partial(Handler, directory=html)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "The browser tests need chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
