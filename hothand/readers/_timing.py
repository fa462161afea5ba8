"""When in its game each shot was taken."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ._clock import clock_seconds, elapsed_minutes
from ._table import Column, Columns, Table, distinct, key
from ._values import dates, numbers

PERIODS = "period quarter qtr half|per q"
_LEFT = "minutesremaining minutesleft minsleft minleft minsremaining minremaining"
CLOCKS = (
    f"minute|{_LEFT}|gameclock pctimestring timeremaining timeleft remainingtime|clock|"
    "timeelapsed elapsed elapsedtime periodtime timeinperiod|time|timestamp|minutes mins min|"
    "secondsleft secondsremaining|seconds"
)


@dataclass(frozen=True)
class Rules:
    """What the user said about the clock."""

    clock: str | None
    period_minutes: float
    overtime_minutes: float
    periods: int


def steps(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the change from each row to the next of its group, in the source's order."""
    return pd.Series(values).groupby(groups).diff().to_numpy(float)


def trend(changes: np.ndarray, at_least: int = 1) -> int:
    """Return 1 if nine in ten changes are rises, -1 if they are falls, and otherwise 0."""
    rises, falls = int((changes > 0).sum()), int((changes < 0).sum())
    if rises + falls < at_least:
        return 0
    return int(rises >= 9 * falls) - int(falls >= 9 * rises)


def read_periods(table: Table, given: Column, regular: int) -> np.ndarray | None:
    """Read periods such as ``3``, ``Q3``, ``3rd``, ``OT`` and ``2OT`` as 3, 3, 3, 5 and 6."""
    column = table.find("period", given, PERIODS)
    if column is None:
        return None
    codes, text = distinct(table.rows[column])
    text = text.str.lower().str.replace(r"[.,]0$", "", regex=True)
    number = text.str.extract(r"^\D*(\d+)\D*$")[0].astype(float).to_numpy()
    overtime = text.str.contains(r"(?:^|[^a-z])(?:ot|et)|overtime|extra").to_numpy(bool)
    periods = np.where(overtime, regular + np.nan_to_num(number, nan=1), number)[codes]
    if not (periods >= 1).all():
        problem = "which are not periods counted from 1. Mend them, or pass period=False."
        table.refuse(column, ~(periods >= 1), problem)
    return periods


def _clock_columns(table: Table, given: Columns) -> list[str]:
    if given is not None:
        return [] if given is False else table.named("time", given)
    column = table.find("time", None, CLOCKS)
    if column is None:
        return []
    partner = re.sub("^minute", "second", key(column)).replace("min", "sec", 1)
    table.columns["time"] += table.matches(partner)[:1] if partner != key(column) else []
    return table.columns["time"]


def read_clock(table: Table, columns: list[str], rules: Rules) -> tuple[np.ndarray, str]:
    """Return the clock in seconds, and its kind: "number", "clock", "day" or "moment"."""
    cells = table.rows[columns[0]]
    seconds, not_number = numbers(cells, table.decimal)
    kind = "clock" if not_number.any() else "number"
    codes, text = distinct(cells) if kind == "clock" else (np.zeros(0, int), pd.Series())
    if rules.clock == "day" or (kind == "clock" and text.str.fullmatch(r"(?i)[\d:]+ ?[ap]m").all()):
        codes, text = distinct(cells)
        text = text.where(text.str.fullmatch(r"(?i)\d\d?(:[\d:.]+|[\d:]* ?[ap]m)"))
        times = pd.to_datetime("2000-01-01 " + text, format="mixed", errors="coerce")
        seconds = (times - pd.Timestamp("2000-01-01")).dt.total_seconds().to_numpy()[codes]
        kind = "day"
    elif kind == "number":
        seconds = seconds * (1 if key(columns[0]).startswith("sec") else 60)
        if not re.search("min|sec|pctime", key(columns[0])) and len(columns) == 1:
            table.assumed.append(f"The numbers in {columns[0]!r} are taken for minutes.")
    elif cells.dtype.kind == "m":
        seconds = cells.dt.total_seconds().to_numpy()
    elif text.str.contains(r"(?i)\d[-/.]\d+[-/.]\d|[ap]m$").all():
        stamps = np.asarray(dates(table, columns[0], None)[0])
        seconds, kind = (stamps - stamps.min()) / np.timedelta64(1, "s"), "moment"
    elif text.str.fullmatch(r"\d+['’]?( ?\+ ?\d+['’]?)?").all():
        # Football's 45+2 comes before its 46.
        minute, added = text.str.extract(r"(\d+)\D*(\d+)?").astype(float).fillna(0).to_numpy().T
        seconds, kind = (60 * (minute + added / 100))[codes], "number"
        if added.any():
            table.assumed.append("Added time counts in hundredths, so 45+2 is minute 45.02.")
    else:
        # A spreadsheet takes 9:47 for nine hours and 47 minutes, and 34:12 for over a day.
        days = text.str.extract(r"^(\d+) days?,? ")[0].astype(float).fillna(0).to_numpy()
        seconds = clock_seconds(text.str.replace(r"^\d+ days?,? ", "", regex=True)) + 86400 * days
        misread = text.str.fullmatch(r".*\d:\d\d:00").to_numpy(bool)
        longest = 60 * max(60, rules.period_minutes)
        in_a_day = text.str.fullmatch(r"\d\d?:\d\d:[\d.]+").all() and seconds.max() < 86400
        of_a_game = re.search("left|remain|clock|elapsed|played|period|min", key(columns[0]))
        if (seconds[misread] > longest).any() and (seconds[~misread] < 60).all():
            fits = "period" in table.columns and seconds.max() <= 3600 * rules.period_minutes
            if in_a_day and not (rules.clock or of_a_game or fits):
                problem = (
                    'which could be times of day (pass clock="day") or minutes and seconds that '
                    'a spreadsheet saved as hours (pass clock="up" or clock="down").'
                )
                table.refuse(columns[0], misread[codes], problem)
            seconds[misread] /= 60
            table.assumed.append(f"{columns[0]!r} holds minutes and seconds saved as hours.")
        elif in_a_day and seconds.max() > 43200 and not of_a_game and rules.clock != "down":
            kind = "day"
        seconds = seconds[codes]
    parts = [seconds] + [numbers(table.rows[name], table.decimal)[0] for name in columns[1:]]
    for column, values in zip(columns, parts, strict=True):
        if not np.isfinite(values).all():
            problem = "which are not times. Mend them, or pass time=False to keep the file's order."
            table.refuse(column, ~np.isfinite(values), problem)
    return np.sum(parts, axis=0), kind


def _past_midnight(table: Table, seconds: np.ndarray, sequence: np.ndarray) -> np.ndarray:
    """Mark the times of day that follow midnight, in games that would else pause for 16 hours."""
    date = table.columns.get("date", [])
    groups = [sequence, *(distinct(table.rows[column])[0] for column in date)]
    early = pd.Series(seconds < 43200)
    morning = pd.Series(seconds).where(early).groupby(groups).transform("max")
    evening = pd.Series(seconds).mask(early).groupby(groups).transform("min")
    past = early & (evening - morning > 16 * 3600)
    if table.columns.get("game") == date:  # a date may also open with the end of last night's game
        past &= ~early.groupby(groups).transform("first")
    return past.to_numpy()


def _direction(
    table: Table,
    name: str,
    seconds: np.ndarray,
    period: np.ndarray | None,
    kind: str,
    sequence: np.ndarray,
    number: np.ndarray | None,
) -> tuple[str, str]:
    """Say whether the clock counts "up" or "down", and what shows it."""
    if re.search("remain|left|pctime", key(name)):
        return "down", "its name"
    if re.search("elapsed|played", key(name)):
        return "up", "its name"
    if key(name) == "minute" and period is None:
        return "up", "its name"
    if kind == "number" and period is None and "clock" not in key(name):
        return "up", "its being a number"
    rank = np.arange(len(seconds)) if number is None else np.argsort(number, kind="stable")
    ticks = steps(seconds[rank], sequence[rank])
    if period is None:
        forwards = 1 if number is not None or trend(ticks) > 0 else 0
        rising = trend(ticks) if (ticks * trend(ticks) >= 0)[~np.isnan(ticks)].all() else 0
    else:
        turns = steps(period[rank], sequence[rank])
        forwards, rising = trend(turns) or int(number is not None), trend(ticks[turns == 0])
    if forwards and rising:
        return ("up" if forwards == rising else "down"), "the order of the rows"
    if key(name) == "minute":
        return "up", "its name"
    if period is not None and (
        key(name) == "gameclock" or str(table.rows[name].iloc[0]).startswith("PT")
    ):
        return "down", "the NBA's usage"
    hint = (
        "" if period is not None else " If it restarts each period, name that column with period=."
    )
    table.refuse(
        name,
        np.ones(len(seconds)),
        f'and nothing shows which way it counts. Pass clock="down" or clock="up", or '
        f"time=False if it does not time the shots.{hint}",
    )


def read_minutes(
    table: Table,
    given: Columns,
    period: np.ndarray | None,
    rules: Rules,
    sequence: np.ndarray,
    number: np.ndarray | None,
) -> np.ndarray | None:
    """Return the minutes played at each shot, or None if there is no clock.

    `sequence` numbers each player's game, and `number` the shots in it, if the source does.
    """
    columns = _clock_columns(table, given)
    if not columns:
        return None
    if len(columns) > 2:
        raise ValueError(f"time= takes one column, or minutes and seconds, not {columns}.")
    name = columns[0]
    seconds, kind = read_clock(table, columns, rules)
    if kind == "day":
        seconds = seconds + 86400 * _past_midnight(table, seconds, sequence)
        table.assumed.append(
            f"{name!r} is the time of day. Minutes count from the player's first shot of the game."
        )
    if kind in ("day", "moment"):
        return (seconds - pd.Series(seconds).groupby(sequence).transform("min").to_numpy()) / 60
    if period is not None and rules.clock != "down" and seconds.max() > 60 * rules.period_minutes:
        spans = pd.Series(seconds).groupby(period).agg(["min", "median", "max"]).to_numpy()
        if len(spans) > 1 and (spans[1:, 0] >= spans[:-1, 1]).all() and spans[-1, 2] > spans[0, 2]:
            # One clock runs through all periods, and in football is put back after added time.
            added = np.append(0, np.maximum(spans[:-1, 2] - spans[1:, 0], 0).cumsum())
            return (seconds + added[np.unique(period, return_inverse=True)[1]]) / 60
    way, sign = rules.clock, "clock="
    if way is None:
        way, sign = _direction(table, name, seconds, period, kind, sequence, number)
    if (key(name), way) != ("minute", "up") and sign != "clock=":
        table.assumed.append(f"{name!r} counts {way}, going by {sign}.")
    if period is None:
        if way == "down" and rules.clock is None and not trend(steps(seconds, sequence)):
            problem = 'which may restart each period. Pass period=, or else clock="down".'
            table.refuse(name, np.ones(len(seconds)), problem)
        return (seconds if way == "up" else seconds.max() - seconds) / 60
    if way == "up" and key(name) == "minute" and period.min() == period.max():
        return seconds / 60
    for rows, length, option in [
        (period <= rules.periods, rules.period_minutes, "period_minutes="),
        (period > rules.periods, rules.overtime_minutes, "overtime_minutes= or periods="),
    ]:
        if (late := rows & (seconds > 60 * length)).any():
            problem = f"more than a period of {length:g} minutes. Pass {option}."
            if kind == "number":
                problem += ' If these are seconds, name the column "seconds".'
            table.refuse(name, late, problem)
    table.order = (
        f" The minutes are those of {rules.periods} periods of {rules.period_minutes:g}, "
        f"and overtimes of {rules.overtime_minutes:g}."
    )
    return elapsed_minutes(
        period,
        seconds,
        period_minutes=rules.period_minutes,
        overtime_minutes=rules.overtime_minutes,
        periods=rules.periods,
        counts_down=way == "down",
    )
