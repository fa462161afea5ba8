"""Find or download a raw file, and keep the table prepared from it.

Files appear in the cache by renaming a finished temporary file, so no reader meets half of one.
Two processes may both do the work; they produce the same file.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pandas as pd
import platformdirs
import pyarrow

from ._sources import SOURCES


class DataUnavailable(OSError):
    """A public file is not on this machine and cannot be downloaded, or is not the right file.

    Examples
    --------
    >>> issubclass(DataUnavailable, OSError)
    True
    """


def cache_folder() -> Path:
    """Return the folder of downloads and prepared tables."""
    folder = os.environ.get("HOTHAND_CACHE") or platformdirs.user_cache_path("hothand") / "data"
    return Path(folder).expanduser()


def fetch(name: str) -> Path:
    """Return a verified copy of a raw file: from the mirror, the cache or the internet."""
    if mirror := os.environ.get("HOTHAND_DATA"):
        path = Path(mirror).expanduser() / name
        if path.is_file():
            if not _is_intact(name, path):
                raise wrong_content(name, path, "it has the wrong checksum")
            return path
    path = cache_folder() / name
    if not (path.is_file() and _is_intact(name, path)):
        _download(name, path)
    return path


def wrong_content(name: str, path: Path, reason: str) -> DataUnavailable:
    """Describe a bad copy of a raw file, and drop it if it is our own download."""
    if path.parent == cache_folder():
        path.unlink(missing_ok=True)
    return DataUnavailable(
        f"{name} in {path.parent} is not the expected file: {reason}. "
        f"The original is at {SOURCES[name].url}."
    )


def prepared(
    name: str, build: Callable[[], pd.DataFrame], seasons: list[int] | None = None
) -> pd.DataFrame:
    """Read a table, or some of its seasons, building it if this version of the code has not."""
    folder = cache_folder()
    path = folder / f"{name}.{_code_version()}.parquet"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        table = build()
        whole = table.select_dtypes("int64")  # Narrow integers take far less memory to read.
        table[whole.columns] = whole.apply(pd.to_numeric, downcast="integer")
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            table.to_parquet(Path(scratch, name), index=False, row_group_size=2**16)
            Path(scratch, name).replace(path)
        for stale in set(folder.glob(f"{name}.*.parquet")) - {path}:
            stale.unlink(missing_ok=True)
    table = pd.read_parquet(path, filters=[("season", "in", seasons)] if seasons else None)
    pyarrow.default_memory_pool().release_unused()  # It would keep more than the table's size.
    return table.astype(dict.fromkeys(table.select_dtypes(["int8", "int16", "int32"]), "int64"))


def _download(name: str, path: Path) -> None:
    import pooch

    url = SOURCES[name].url
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        part = Path(scratch, name)
        try:
            pooch.HTTPDownloader(progressbar=True, timeout=30)(url, str(part), None)
            if not _is_intact(name, part):
                raise OSError("the download has the wrong checksum")
        except OSError as error:
            raise DataUnavailable(
                f"Cannot get {name} from {url} into {path.parent}: {error}. "
                "If you have the file, set HOTHAND_DATA to the folder that holds it."
            ) from error
        part.replace(path)


def _is_intact(name: str, path: Path) -> bool:
    checksum = SOURCES[name].checksum
    if checksum is None:
        return True
    content = path.read_bytes()
    if checksum.startswith("blob:"):
        blob = hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False)
        return checksum == f"blob:{blob.hexdigest()}"
    return checksum == f"sha256:{hashlib.sha256(content).hexdigest()}"


@cache
def _code_version() -> str:
    """Digest the source of every module that shapes a prepared table."""
    here = Path(__file__).parent
    files = [here / "_sources.py", here / "_parsers.py", here.parent / "readers" / "_clock.py"]
    files += sorted(here.glob("_prepare/*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]
