"""Take back a table that was read, and may since have been sorted, filtered or stacked."""

import json

import numpy as np
import pandas as pd

from . import _doubts
from ._explain import RECORD, fingerprint
from ._table import Table
from ._timing import read_periods
from ._values import numbers


def restore_games(games: pd.DataFrame) -> pd.DataFrame:
    """Put each team's games back in order, and raise if one is there twice."""
    table = Table(games, "The data frame")
    if (again := games.duplicated(["team", "game"])).any():
        table.refuse("game", again, "twice for one team. Remove the repeated rows.")
    return games.sort_values(["team", "game"])


def restore_shots(shots: pd.DataFrame) -> pd.DataFrame:
    """Put each player's game back in order, and raise if shots repeat or the order is lost."""
    record = json.loads(shots.attrs[RECORD])
    labelled = shots.index.dtype.kind == "i" and shots.index.name is None
    if labelled:  # the index is the order as read, unless it has been reset
        shots = shots.sort_index(kind="stable")
    table = Table(shots, "The data frame", columns={"time": ["minute"]})
    found = {role: names[0] for role, names in record["columns"].items() if names[0] in shots}
    sequence = shots.groupby(["player", "game"], observed=True, dropna=False).ngroup().to_numpy()
    minutes, made = (numbers(shots[name])[0] for name in ("minute", "made"))
    period = read_periods(table, found.get("period", False), 100)
    number = numbers(shots[found["order"]])[0] if "order" in found else None
    days = stamps = None
    if "date" in found and shots[found["date"]].dtype.kind == "M":
        stamps = shots[found["date"]].to_numpy("datetime64[us]")
        days = stamps.astype("datetime64[D]")
    keys = [key for key in (stamps, number, period, days, minutes, sequence) if key is not None]
    order = np.empty(len(shots), int)
    order[np.argsort(sequence, kind="stable")] = np.lexsort(keys)
    restored = shots.take(order)

    then, now = record["fingerprint"], fingerprint(restored[["player", "game", "made"]])
    again = pd.DataFrame({"sequence": sequence, "row": shots.index, "made": made}).duplicated()
    if labelled and again.any():
        table.refuse("game", again, "where shots come a second time. Remove the repeated rows.")
    if not np.isnan(minutes).any():
        _doubts.require_no_copies(table, minutes, made, pd.factorize(shots["game"])[0], sequence)
    elif number is not None and not record["columns"].get("date"):
        table.columns["order"] = [found["order"]]
        _doubts.require_numbered_once(table, number, period, sequence)
    if now["rows"] > then["rows"] and now["groups"] <= then["groups"]:
        raise ValueError(
            f"The table had {then['rows']:,} rows when it was read, and now has {now['rows']:,} "
            "for the same players and games. Remove the repeated rows."
        )
    if now["content"] == then["content"] and now["order"] != then["order"]:
        raise ValueError(
            "The table has been sorted and its index reset, and no column gives the order of all "
            "its shots. Pass it as it was read, or sort it without resetting the index."
        )
    return restored
