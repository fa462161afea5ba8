import os
from urllib.parse import urlsplit

import pytest
import requests

os.environ["MPLBACKEND"] = "agg"
os.environ.pop("HOTHAND_EDITION", None)


@pytest.fixture(scope="session", autouse=True)
def no_network():
    """Let downloads reach this machine only."""
    send = requests.adapters.HTTPAdapter.send

    def send_locally(adapter, request, *args, **kwargs):
        if urlsplit(request.url).hostname not in ("127.0.0.1", "localhost", "::1"):
            raise requests.ConnectionError(f"Tests do not use the network: {request.url}")
        return send(adapter, request, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(requests.adapters.HTTPAdapter, "send", send_locally)
        yield
