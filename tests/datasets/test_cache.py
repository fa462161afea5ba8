import hashlib
import runpy
import subprocess
import sys

import pandas as pd
import pytest

from hothand.datasets import DataUnavailable, _cache
from hothand.datasets._sources import SOURCES, Source

BODY = b"n\n" + b"".join(b"%d\n" % n for n in range(20_000))
CHECKSUM = "sha256:" + hashlib.sha256(BODY).hexdigest()


@pytest.fixture(autouse=True)
def toy_source(server, folders, monkeypatch):
    server.body = BODY
    monkeypatch.setitem(SOURCES, "toy.csv", Source(server.url, CHECKSUM))


def load():
    return _cache.prepared("toy", lambda: pd.read_csv(_cache.fetch("toy.csv")))


def test_downloads_once(server):
    assert load().n.tolist() == list(range(20_000))
    assert load().equals(load())
    assert _cache.fetch("toy.csv").read_bytes() == BODY
    assert server.hits == 1


@pytest.mark.parametrize(
    ("fault", "value", "cause"),
    [("cut", True, "Connection broken"), ("body", b"n\n1\n", "checksum"), ("status", 404, "404")],
)
def test_a_failed_download_says_why_and_leaves_nothing(server, folders, fault, value, cause):
    healthy = getattr(server, fault)
    setattr(server, fault, value)
    with pytest.raises(DataUnavailable, match=cause) as error:
        load()
    assert all(part in str(error.value) for part in ["toy.csv", server.url, str(folders[1])])
    assert list(folders[1].iterdir()) == []
    setattr(server, fault, healthy)
    assert len(load()) == 20_000


def test_a_read_only_mirror_is_enough(server, folders):
    mirror, _ = folders
    (mirror / "toy.csv").write_bytes(BODY)
    mirror.chmod(0o555)
    assert len(load()) == 20_000
    assert server.hits == 0
    assert [path.name for path in mirror.iterdir()] == ["toy.csv"]


def test_both_folders_may_start_with_a_tilde(server, folders, monkeypatch):
    mirror, cache = folders
    (mirror / "toy.csv").write_bytes(BODY)
    for name in ["HOME", "USERPROFILE"]:
        monkeypatch.setenv(name, str(mirror.parent))
    monkeypatch.setenv("HOTHAND_DATA", "~/mirror")
    monkeypatch.setenv("HOTHAND_CACHE", "~/cache")
    load()
    assert (server.hits, len(list(cache.iterdir()))) == (0, 1)


def test_a_wrong_file_in_the_mirror_is_refused_and_left_alone(folders):
    path = folders[0] / "toy.csv"
    path.write_bytes(BODY[:-2])
    with pytest.raises(DataUnavailable, match="wrong checksum"):
        load()
    assert path.read_bytes() == BODY[:-2]


def test_a_damaged_download_is_replaced(server):
    _cache.fetch("toy.csv").write_bytes(b"damaged")
    assert _cache.fetch("toy.csv").read_bytes() == BODY
    assert server.hits == 2


def test_git_blob_ids(server, monkeypatch):
    # From `echo hello | git hash-object --stdin`.
    blob = "blob:ce013625030ba8dba906f756967f9e9ca394464a"
    monkeypatch.setitem(SOURCES, "toy.csv", Source(server.url, blob))
    with pytest.raises(DataUnavailable, match="checksum"):
        _cache.fetch("toy.csv")
    server.body = b"hello\n"
    assert _cache.fetch("toy.csv").read_text() == "hello\n"


def test_new_code_rebuilds_the_table(folders, monkeypatch):
    def table(n):
        return _cache.prepared("toy", lambda: pd.DataFrame({"n": [n]})).n.item()

    assert [table(1), table(2)] == [1, 1]
    monkeypatch.setattr(_cache, "_code_version", lambda: "edited")
    assert table(3) == 3
    assert len(list(folders[1].iterdir())) == 1


def test_an_interrupted_write_leaves_nothing(folders, monkeypatch):
    def fail(self, path, **options):
        path.write_bytes(b"half")
        raise OSError("No space left")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", fail)
    with pytest.raises(OSError, match="No space"):
        _cache.prepared("toy", pd.DataFrame)
    assert list(folders[1].iterdir()) == []


def test_two_processes_at_once(server, folders):
    server.clients = 2  # Neither download ends before both have begun.
    script = f"""
import pandas as pd
from hothand.datasets import _cache, _sources
_sources.SOURCES["toy.csv"] = _sources.Source({server.url!r}, {CHECKSUM!r})
print(_cache.prepared("toy", lambda: pd.read_csv(_cache.fetch("toy.csv"))).n.sum())
"""
    command = [sys.executable, "-c", script]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [int(run.communicate()[0]) for run in runs] == [sum(range(20_000))] * 2
    assert server.hits == 2
    assert sorted(path.suffix for path in folders[1].iterdir()) == [".csv", ".parquet"]


def test_the_entry_point_exits_with_the_reason(server, monkeypatch):
    server.status = 503
    for name, source in SOURCES.items():
        monkeypatch.setitem(SOURCES, name, source._replace(url=server.url))
    monkeypatch.delitem(sys.modules, "hothand.datasets.__main__", raising=False)
    with pytest.raises(SystemExit, match=r"Cannot get cornell\.dta .* 503"):
        runpy.run_module("hothand.datasets", run_name="__main__")
