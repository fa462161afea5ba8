"""The public formats, which are known by their header and read exactly.

`formats.toml` lists them. The functions here leave out the rows that are not attempts, and
describe each shot by what is known before its outcome.
"""

import tomllib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._cells import blanks, distinct, is_blank, matching, whole
from ._clock import elapsed_minutes, read_clock
from ._groups import combine, steps, varies
from ._labels import labels
from ._reading import ReadError
from ._table import Table

FORMATS = tomllib.loads(Path(__file__).with_name("formats.toml").read_text(encoding="utf-8"))
_TRUE = r"(?i)^(1|t|true)$"
_HITS = "^(single|double|triple|home_run)$"
_NO_AT_BAT = "walk|hit_by_pitch|^sac_|catcher_interf|truncated|steal|stolen|pickoff|wild_pitch"
_NO_AT_BAT += "|passed_ball|balk|advisory|ejection|other_|^runner_"


def find_format(table: Table) -> str | None:
    """Name the first format whose columns the table has."""
    return next((name for name, format in FORMATS.items() if table.has(format["header"])), None)


def apply_format(table: Table, kind: str) -> None:
    """Tell the table where its format keeps each role. The user's keywords come first."""
    if (name := find_format(table)) and (format := FORMATS[name])["kind"] == kind:
        table.names |= format.get("names", {})
        table.options = format.get("options", {}) | table.options
        table.assumed.append(f"This is {name}.")
        if "prepare" in format:
            globals()[f"_{format['prepare']}"](table)
        for name, rule in ({} if "ft2" in table.added else format.get("columns", {})).items():
            _add(table, **{name: _work_out(table, **rule)})
    if table.options.get("free_throws") and "ft2" not in table.rows:
        raise ReadError("This is not basketball play-by-play, so pass free_throws=False.")


def score_margin(score: pd.Series) -> pd.Series:
    """Read the home side's lead from scores written as "away - home". Blanks stay blank.

    Examples
    --------
    >>> score_margin(pd.Series(["98 - 102", None])).tolist()
    [4.0, nan]
    """
    codes, text = distinct(score)
    points = pd.Series(text).str.extract(r"^(\d+) *- *(\d+)$").astype(float).to_numpy()
    for cell, (away, _) in zip(text, points, strict=True):
        if np.isnan(away) and not is_blank(cell):
            raise ReadError(f"Column {score.name!r} holds {cell!r}, not a score like '98 - 102'.")
    return pd.Series((points[:, 1] - points[:, 0])[codes], score.index)


def throw_context(text: pd.Series, seconds_left: pd.Series) -> dict[str, np.ndarray]:
    """Mark the last 30 seconds of a period, and the second and third throws of a set.

    Examples
    --------
    >>> throw_context(pd.Series(["Free Throw 2 of 2"]), pd.Series([8.0]))
    {'last30': array([1]), 'ft2': array([1]), 'ft3': array([0])}
    """
    return {
        "last30": np.asarray(seconds_left <= 30, int),
        "ft2": matching(text, r"\b2 ?of ?[23]\b").astype(int),
        "ft3": matching(text, r"\b3 ?of ?3\b").astype(int),
    }


def _add(table: Table, **columns: np.ndarray | pd.Series) -> None:
    """Add the columns that the source had the makings of."""
    table.add(**{name: values for name, values in columns.items() if not pd.isna(values).all()})


def _number(table: Table, names: str) -> np.ndarray:
    found = table.matches(names)
    return table.numbers(found[0])[0] if found else np.full(len(table.rows), np.nan)


def _work_out(table: Table, column: str, holds: str = "", per: float = 1, less: float = 0) -> Any:
    """Apply a rule from the `columns` of a format. With no such `column`, return blanks."""
    if holds and (found := table.matches(column)):
        return matching(table.rows[found[0]], holds).astype(int)
    return _number(table, column) / per - less


def _take_attempts(table: Table, shots: np.ndarray, throws: np.ndarray) -> bool:
    """Cut play-by-play down to its field goals or its free throws, and say if the latter."""
    free = bool(table.options.get("free_throws") or not shots.any())
    if free and not throws.any():
        raise ReadError("The play-by-play holds no free throw. Pass free_throws=False.")
    if throws.any() and not free:
        table.assumed.append("These are its field goals. For free throws, pass free_throws=True.")
    # The NBA plays quarters of 12 minutes, women of 10, and college men halves of 20.
    clocks = table.rows[table.usual("time")[0]]
    if matching(clocks, r"^(PT)?(1[3-9]|20)[:M]").any():
        table.options = {"period_minutes": 20, "periods": 2} | table.options
    elif len(clocks) > 200 and not matching(clocks, r"^(PT)?1[12][:M]|^(PT)?10[:M][1-5]").any():
        table.options = {"period_minutes": 10} | table.options
    table.leave_out(~(throws if free else shots), "no free throw" if free else "no field goal")
    return free


def _seconds_left(table: Table) -> np.ndarray:
    return read_clock(table, table.usual("time")[:1])[0]


def _require_agreement(table: Table, column: str, differ: np.ndarray, made: str) -> None:
    if "outcome" not in table.options and differ.any():
        problem = f"which disagrees with the record of a make. Mend it, or pass outcome={made!r}."
        table.refuse(table.matches(column)[0], problem, differ)


def _shot_chart(table: Table) -> None:
    _add(table, zone=table.cells("basiczone" if table.has("basiczone") else "shotzonebasic").array)


def _version_2(table: Table) -> None:
    """Read events of type 1 (a make), 2 (a miss) and 3 (a free throw)."""
    for name in ("eventmsgtype", "period"):
        if (bad := np.isnan(_number(table, name))).any():
            table.refuse(table.cells(name).name, "which are not numbers. Mend them.", bad)
    table.leave_out(~np.isin(_number(table, "eventmsgtype"), [1, 2, 3]), "no attempt")
    kind, game = _number(table, "eventmsgtype"), labels(table.cells("gameid")).codes
    period, seconds = _number(table, "period"), _seconds_left(table)
    minutes = elapsed_minutes(period, seconds)
    # Scorers' corrections make event numbers run backwards, so ties follow the file, unless
    # somebody has sorted the file out of time order.
    falls = pd.Series(steps(minutes, combine(game)) < 0).groupby(game).transform("mean")
    ties = np.where(falls > 0.05, _number(table, "eventnum"), 0)
    order = np.lexsort([ties, minutes, period, game])
    table.rows, kind, game = table.rows.iloc[order], kind[order], game[order]
    host, visitor = table.cells("homedescription"), table.cells("visitordescription")
    # A blocked shot is described on both sides.
    home = ~blanks(host) & (blanks(visitor) | ~matching(host, "BLOCK"))
    text = pd.Categorical(np.where(home, host.to_numpy(object), visitor.to_numpy(object)))
    # The score is written only when it changes, so a throw without one is a miss.
    made = np.where(kind == 3, ~blanks(table.cells("score")), kind == 1).astype(int)
    table.add(made=made, home=home.astype(int), description=text, seconds_left=seconds[order])
    if table.options.get("free_throws"):
        lead = score_margin(table.cells("score")).groupby(game).ffill().fillna(0).to_numpy(int)
        table.add(scorediff=lead * (2 * home - 1) - made)
    if _take_attempts(table, kind < 3, kind == 3):
        table.add(**throw_context(table.rows["description"], table.rows["seconds_left"]))
    missed = matching(table.rows["description"], "^MISS ")
    _require_agreement(table, "description", missed & (_number(table, "made") == 1), "made")


def _version_3(table: Table) -> None:
    """Read version 3, where a free throw's outcome is only in its text, or the live feed."""
    throws = matching(table.cells("actiontype"), "(?i)^free ?throw")
    free = _take_attempts(table, matching(table.cells("isfieldgoal"), _TRUE), throws)
    result, text = table.cells("shotresult"), table.cells("description")
    missed = matching(text, "^MISS ")
    told = np.select([blanks(text), missed], ["", "Missed"], "Made")
    table.add(made=np.where(blanks(result), told, result.to_numpy(object)))
    _require_agreement(table, "description", missed & matching(result, "Made"), "made")
    _add(table, home=_work_out(table, "location", holds="^h"))
    if free:
        kinds = table.cells("subtype") if table.has("subtype") else text
        table.add(**throw_context(kinds, _seconds_left(table)))
    else:
        three = matching(table.cells("actiontype"), "3pt") | matching(text, "3PT")
        distance = np.hypot(_number(table, "xlegacy"), _number(table, "ylegacy")) / 10
        _add(table, distance=distance, three=three.astype(int), zone=table.cells("area").array)


def _espn(table: Table) -> None:
    """Read ESPN's events. `score_value` is 0 for some misses, so it cannot mark the threes."""
    throws = matching(table.cells("typetext"), "(?i)free ?throw")
    shots = matching(table.cells("shootingplay"), _TRUE) | (not table.has("shootingplay"))
    named = ~np.isnan(_number(table, table.names["player_id"]))
    free = _take_attempts(table, shots & ~throws & named, throws & named)
    missed = matching(table.cells("text"), r"\bmiss(es|ed)\b")
    made = table.cells("scoringplay")
    _require_agreement(table, "text", missed & matching(made, _TRUE), str(made.name))
    side = _number(table, "teamid") - _number(table, "hometeamid")
    _add(table, home=whole(np.where(np.isnan(side), np.nan, side == 0)))
    if free:
        table.add(**throw_context(table.cells("typetext"), _seconds_left(table)))
    else:
        x, y = _number(table, "coordinatexraw") - 25, _number(table, "coordinateyraw")
        x, y = np.where((abs(x) < 100) & (abs(y) < 100), [x, y], np.nan)  # unknown is -214748340
        _add(table, distance=np.hypot(x, y), x=x, y=y)


def _statcast(table: Table) -> None:
    """Take the at-bats from a search's pitches, unless the user names another outcome."""
    if str(table.options.get("outcome", "events")).lower() == "events":
        table.leave_out(blanks(table.cells("events")), "no end of a plate appearance")
    if not table.options.keys() & {"outcome", "made"}:
        table.leave_out(matching(table.cells("events"), _NO_AT_BAT), "no at-bat")
        table.add(made=matching(table.cells("events"), _HITS).astype(int))
        table.names["outcome"] = "made"
        table.assumed.append("An at-bat is an attempt, and a hit is a make.")
    # The name is that of whoever was searched for, who may be the pitcher.
    batter, name = (distinct(table.cells(column))[0] for column in ("batter", "playername"))
    if not varies(name, batter).any() and name.max() >= 0.9 * batter.max():
        table.names |= {"player": "playername|batter", "player_id": "batter"}


def _schedule(table: Table) -> None:
    """Read the unnamed column between the teams, which holds "@" for a game away."""
    team, other = (table.rows.columns.get_loc(table.cells(name).name) for name in ("tm", "opp"))
    if abs(other - team) > 1:
        table.add(home=1 - matching(table.rows.iloc[:, team + np.sign(other - team)], "@"))


def _game_log(table: Table) -> None:
    """Name the fields of a game log, which the format's guide counts from 1."""
    names = {1: "date", 2: "game", 4: "away_team", 7: "home_team", 10: "away_score"}
    names |= {11: "home_score", 12: "outs", 17: "park", 102: "away_starter", 104: "home_starter"}
    fields = {f"column {field}": name for field, name in names.items()}
    table.replace(table.rows[[*fields, *table.added]].rename(columns=fields))
    table.add(season=whole(_number(table, "date") // 10_000))
    table.add(innings=whole((_number(table, "outs") + 5) // 6))
