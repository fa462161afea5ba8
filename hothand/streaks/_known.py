"""Find the columns that say how hard each attempt was, as known before its result."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from hothand._core.checks import listed, require_columns
from hothand.streaks._record import Record, changes, edges_of, places

type Quality = str | Sequence[str] | Literal[False] | None

# Each entry lists patterns for the name of one column, of which the first found is used. A label
# that a scorer picks after the result, such as the action type, has no place here.
SHOTS = [
    "probability xg expectedgoals xgoal xgoals shotxg shotstatsbombxg makeprobability chance",
    "distance (shot|kick|putt|throw)?dist(ance)?(in)?(ft|feet|c?m|metres|meters|yds?|yards)? "
    "dist(ance)?(to|from)(basket|hoop|rim|goal|net|hole) puttlength feet yards metres meters range",
    "three isthree threepointer threepoint is3 is3pt shotvalue ptstype",
    "zone basiczone shotzonebasic shotzone spot location station",
    "x locx xcoord coordinatex",
    "y locy ycoord coordinatey",
    "angle shotangle",
    "(close|closest|nearest)?def(ender)?dist(ance)?",
    "shotclock",
    "touchtime",
    "dribbles",
    "ft2 secondthrow",
    "ft3 thirdthrow",
    "placeintrip throwintrip numberintrip shotintrip ftnumber",
    "home ishome",
    "opponent opp",
    "minute",
]
SCORES = ["opponent opp", "home ishome", "park venue stadium ballpark course", "short"]


def _key(name: object) -> str:
    """Drop case, punctuation and a unit in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", str(name)).casefold()


def spelt(data: pd.DataFrame, name: str) -> str:
    """Return a column's name as the data spells it."""
    return name if name in data else next((c for c in data if _key(c) == _key(name)), name)


def _varies(column: pd.Series) -> bool:
    return any(part.nunique(dropna=False) > 1 for part in (column.head(1000), column))


def _leaks(column: pd.Series, outcome: np.ndarray) -> bool:
    """Say whether a column was filled in after the result, and so gives it away."""
    step = len(column) // 100_000 + 1
    codes = pd.factorize(column.iloc[::step])[0] + 1  # 0 is a blank
    n, sums = np.bincount(codes), np.bincount(codes, outcome[::step])
    settled = (sums == 0) | (sums == n)
    return bool(n[0] >= 20 and settled[0] or len(n) <= len(codes) / 10 and settled.all())


def known_columns(
    data: pd.DataFrame, record: Record, quality: Quality, usual: list[str], taken: Sequence[object]
) -> dict[str, pd.Series]:
    """Return the columns that `quality` names, or else the `usual` ones, in the record's order.

    The columns that are `taken` have other roles, such as the outcome.
    """
    if quality is not None:
        names = [spelt(data, name) for name in listed(quality or None)]
        require_columns(data, names)
        columns = {name: data[name].iloc[record.order] for name in names}
        if banned := [n for n in names if n in taken or _leaks(columns[n], record.outcome)]:
            raise ValueError(
                f"Leave {banned} out of quality=. It takes what is known before the attempt: "
                "nothing that gives the result away, nor the player, whose skill is allowed for."
            )
        return columns

    keys = {name: _key(name) for name in data}
    found = (
        next((n for pattern in entry.split() for n in keys if re.fullmatch(pattern, keys[n])), None)
        for entry in usual
    )
    columns = {n: data[n].iloc[record.order] for n in found if n is not None and n not in taken}
    clock = data["trip"].iloc[record.order] if "trip" in data else columns.get("minute")
    if usual is SHOTS and clock is not None and "ft2" not in columns and not clock.hasnans:
        trips = changes(clock.to_numpy())
        trips[record.games[:-1]] = True
        if trips.mean() < 0.9:
            columns["the place in the trip"] = pd.Series(places(edges_of(trips)).clip(max=2))
    return {
        name: column
        for name, column in columns.items()
        if _varies(column) and not _leaks(column, record.outcome)
    }
