"""Free throws from 2013-14 on, out of an archive with one play-by-play file a game."""

import hashlib
import re
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from .. import _sources
from .._cache import fetch, wrong_content
from .._parsers import FREE_THROW, MADE_SHOT, PLAY_BY_PLAY, parse_free_throws

_NAME = "legacy_pbp.tar.gz"
_GAME_FILE = re.compile(r"[^/]+/gameplaybyplay/\d+\.csv")
_TEAM = "PLAYER1_TEAM_ABBREVIATION"
_NUMBERS = {"GAME_ID", "EVENTNUM", "EVENTMSGTYPE", "PERIOD", "PLAYER1_ID"}
_BATCH_BYTES = 16 << 20


def free_throws() -> pd.DataFrame:
    """Prepare every free throw in the archive, and check their number and digest."""
    path = fetch(_NAME)
    try:
        raw = pa.concat_tables(map(_scoring_events, _batches(path))).to_pandas()
        throws = parse_free_throws(raw)
    except (tarfile.TarError, EOFError, zlib.error, ValueError, KeyError) as error:
        raise wrong_content(_NAME, path, f"it cannot be read ({error})") from error
    if (found := content(throws)) != (expected := _sources.PLAY_BY_PLAY_CONTENT):
        reason = f"the count and digest of its free throws are {found}, not {expected}"
        raise wrong_content(_NAME, path, reason)
    teams = raw[_TEAM].groupby(raw.GAME_ID.astype(int))
    team = raw[_TEAM].loc[throws.index]
    one, other = throws.game.map(teams.min()), throws.game.map(teams.max())
    # A game id is a digit for the stage, two for the season and five for the game.
    return throws.drop(columns="player_id").assign(
        season=2000 + throws.game // 10**5 % 100,
        playoffs=(throws.game // 10**7 == 4).astype(int),
        team=team,
        opponent=one.where(one != team, other),
    )


def content(throws: pd.DataFrame) -> tuple[int, str]:
    """Count and digest the throws, in a way that no platform or library version changes."""
    columns = ["game", "player_id", "period", "home", "made", "scorediff", "ft2", "ft3"]
    numbers = throws[columns].assign(second=(60 * throws.minute).round())
    return len(throws), hashlib.sha256(numbers.to_numpy().astype("<i8").tobytes()).hexdigest()[:16]


def _batches(path: Path) -> Iterator[bytes]:
    """Stream the games as a few large CSV texts, joining those that share a header."""
    waiting: dict[bytes, list[bytes]] = defaultdict(list)
    size = 0
    with tarfile.open(path, "r:gz") as archive:
        for member in archive:
            if _GAME_FILE.fullmatch(member.name) and (file := archive.extractfile(member)):
                header, _, body = file.read().partition(b"\n")
                waiting[header].append(body)
                size += member.size
                if size > _BATCH_BYTES:
                    yield b"\n".join([header, *waiting.pop(header)])
                    size = 0
    for header, bodies in waiting.items():
        yield b"\n".join([header, *bodies])


def _scoring_events(text: bytes) -> pa.Table:
    columns = [*PLAY_BY_PLAY, _TEAM]
    options = csv.ConvertOptions(
        include_columns=columns,
        column_types={name: pa.float64() if name in _NUMBERS else pa.string() for name in columns},
        strings_can_be_null=True,
    )
    table = csv.read_csv(pa.BufferReader(text), convert_options=options)
    return table.filter(compute.field("EVENTMSGTYPE").isin([MADE_SHOT, FREE_THROW]))
