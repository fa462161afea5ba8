"""Read a file of shots."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from .._core.checks import require_choice, require_count
from ._cells import blanks, distinct, whole
from ._clock import NBA, read_minutes, read_periods
from ._copies import find_copies
from ._dates import Dates, holds_dates, read_dates, yearless_steps
from ._formats import apply_format
from ._groups import combine, lowest, ranks, repeated, steps, trend, varies
from ._labels import count_up, everyone, joined, labels, rank_labels, read_label, read_players
from ._open import Source, open_table
from ._outcomes import read_outcomes, stack_wide
from ._questions import ask_games, ask_namesakes, ask_recount, ask_restart, ask_who, find_counter
from ._reading import RECORD
from ._table import Table, key
from ._tidy import sort_rows, tidy_frame

Column = str | Literal[False] | None  # None: look for it; False: there is none
Columns = Column | Sequence[str]
_DAY = 86_400_000_000  # microseconds
_CHOICES = {
    "clock": ["down", "up", "day"],
    "time_unit": ["minutes", "seconds"],
    "blank": ["unknown", "miss", "skip"],
    "wide": ["attempts", "players"],
    "copies": ["drop", "keep"],
}


def read_shots(
    source: Source,
    *,
    player: Columns = None,
    game: Columns = None,
    outcome: str | Sequence[str] | None = None,
    made: object = None,
    missed: object = None,
    blank: str | None = None,
    wide: str | None = None,
    time: Columns = None,
    period: Column = None,
    order: Columns = None,
    date: Column = None,
    season: Column = None,
    clock: str | None = None,
    time_unit: str | None = None,
    period_minutes: float | None = None,
    overtime_minutes: float | None = None,
    periods: int | None = None,
    dayfirst: bool | None = None,
    free_throws: bool = False,
    copies: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read attempts in any sport as a tidy table, in time order.

    The NBA's, ESPN's and Statcast's files, and columns with usual names, need no arguments.

    Parameters
    ----------
    source : path, DataFrame, str or list
        A CSV, TSV, zipped CSV, Excel, Parquet or JSON file of up to 5,000,000 rows and 1 GB
        unpacked; a data frame; a list of these; or one player's outcomes, such as ``"HHMH"``.
    player, game, order : str, list of str or False, optional
        The column, or the columns that together give the player, the game or the attempt's
        number. Here and below, False says that there is none. With no game column, each date is
        a game.
    outcome : str or list of str, optional
        A column of 1/0, TRUE/FALSE, made/missed, "Made Shot", y/n or H/M; or one column for each
        attempt.
    made, missed : value or list, optional
        The values that mean a make, or a miss. Given one of the two, all other values are the
        opposite. Given both, other values are not attempts.
    blank : {"unknown", "miss", "skip"}, optional
        What a blank outcome is: an attempt that breaks a streak (the default), a miss, or no
        attempt.
    wide : {"attempts", "players"}, optional
        What the columns are, in a table with many columns of outcomes.
    time : str, pair of str or False, optional
        A column of clocks (``9:47``, ``00:34.9``, ``PT11M32.00S``), of minutes or of timestamps,
        or the columns of minutes and seconds.
    period, date, season : str or False, optional
        The columns of the period, the date and the season.
    clock : {"down", "up", "day"}, optional
        Which way the clock counts, where neither its name nor the order of the rows shows it.
        "day" says that it gives the time of day.
    time_unit : {"minutes", "seconds"}, optional
        The unit of a clock that is a plain number.
    period_minutes, overtime_minutes, periods : optional
        The length of a period and of an overtime, and the number of periods before overtime:
        12, 5 and 4, unless the file is another league's play-by-play.
    dayfirst : bool, optional
        Whether ``01/02/2024`` is in February.
    free_throws : bool, default False
        Take the free throws from play-by-play, in place of the field goals.
    copies : {"drop", "keep"}, optional
        What to do with rows that an id or the clock shows to be copies. They raise by default.
    sheet, encoding : str, optional
        The sheet of a workbook or the file in a zip; the text's encoding, if it is misjudged.

    Returns
    -------
    pandas.DataFrame
        ``player`` and ``game`` (categories), ``minute`` (played so far; NaN with no clock),
        ``made`` (1, 0, or NaN for a blank) and ``time_order``, which rises through each player's
        shots. Then ``date`` and ``season`` if known, and the source's other columns. Known formats
        add what they can of ``distance``, ``x`` and ``y`` (feet from the hoop), ``three``,
        ``zone`` and ``home``, or for free throws ``ft2``, ``ft3`` and ``trip``.

    Raises
    ------
    ReadError
        If the table could mean two things. The message gives the keyword that settles it.

    See Also
    --------
    explain : Shows every decision that was taken.
    read_games : Reads scores.

    Examples
    --------
    >>> import pandas as pd
    >>> import hothand as hh
    >>> log = pd.DataFrame({"who": "Ada", "quarter": [2, 1], "left": ["9:30", "0:45"],
    ...                     "result": ["missed", "made"]})
    >>> hh.read_shots(log, player="who", time="left")[["player", "minute", "made"]]
      player  minute  made
    0    Ada   11.25     1
    1    Ada   14.50     0
    """
    options = {name: value for name, value in locals().items() if name != "source"}
    return tidy_shots(open_table(source, options))


def tidy_shots(table: Table) -> pd.DataFrame:
    """Read an open table as shots."""
    rules = NBA | table.options
    for name, choices in _CHOICES.items():
        require_choice(name, table.options.get(name), [None, *choices])
    require_count("periods", rules["periods"], high=100)
    if not all(0 < rules[name] < np.inf for name in NBA):
        raise ValueError("period_minutes and overtime_minutes must be positive.")
    apply_format(table, "shots")
    stack_wide(table)
    made = read_outcomes(table)
    players = read_players(table)
    for column in table.matches("timestamp time"):  # a full timestamp also gives the date
        table.names["date"] += f"|{key(column)}" * bool(holds_dates(table.rows[column]))
    dates = read_dates(table, table.one("date"))
    seasons = read_label(table, "season", found) if (found := table.one("season")) else None
    parts, days = _game_labels(table, players, dates, seasons)
    parts = ask_namesakes(table, players, combine(*(part.codes for part in parts))) + parts
    games = joined(parts)
    # A game that the user names may last several days, and its clock starts afresh on each.
    sequence = combine(players.codes, games.codes, days)
    period, number = read_periods(table), _shot_numbers(table)
    minutes = read_minutes(table, period, sequence, number)

    time = minutes
    if time is None and dates.stamps is not None and (dates.stamps.view(np.int64) % _DAY).any():
        time = dates.stamps.view(np.int64)
    ids = distinct(table.rows[found])[0] if (found := table.one("event_id")) else number
    clock = None if time is None else combine(time, period)
    copies = find_copies(table, made, sequence, games.codes, clock, ids)

    settled = {*table.options, *["game", "period"] * table.has("timeorder")}
    if "player" not in settled and "player" not in table.columns:
        ask_who(table, "player")
    if "game" not in settled:
        ask_games(table, players.codes, sequence)
    numbered = number is not None and not repeated(sequence, number).any()
    if minutes is not None and not copies.any() and not numbered:
        ask_restart(table, minutes, made, players.codes, combine(games.codes, days), settled)
    if time is None and number is None and "order" not in settled:
        table.names["order"] = key(find_counter(table, combine(sequence, period), "order") or "")
        number = _shot_numbers(table)
    if number is not None and time is None:
        ask_recount(table, combine(sequence, period), number, copies)

    levels = {"date": days, "season": None, "game": None}
    if days is None and seasons is not None:
        levels["season"] = rank_labels([seasons])
    if number is not None and not repeated(number).any():  # it runs through all the games
        levels["game"] = lowest(number, games.codes)
    else:
        yearless = table.one("date") if days is None else None
        way = trend(yearless_steps(table.rows[yearless], players.codes)) if yearless else 1
        levels["game"] = rank_labels(parts, way or 1)
    named = "order" in table.options or (table.has("timeorder") and "time" not in table.options)
    if named and number is not None and not (repeated(sequence, number) & ~copies).any():
        levels["order"] = number  # the user's own order comes before the clock
    levels |= {"period": period, "time": time, "order": number}
    clocks = [values for values in (time, period, number) if values is not None]
    if table.has("shotmade minsleft secsleft"):
        levels["outcome (a miss precedes its tip-in)"] = made
    elif clocks and trend(steps(clocks[0], sequence), at_least=5) < 0:
        levels["the rows from last to first"] = -np.arange(len(made))
    order = sort_rows(table, levels, copies)
    ordered = time is not None or number is not None or not repeated(sequence, period).any()
    if table.has("timeorder") and "order" not in table.options:
        ordered = table.rows.attrs.get(RECORD, {}).get("ordered", True)

    position = np.zeros(len(made), int)
    position[order] = np.arange(len(order))
    if "ft2" in table.added and minutes is not None:
        table.add(trip=pd.Series(minutes).groupby(sequence).rank(method="dense").to_numpy(int))
    day = lowest(position, games.codes) if days is None else days
    games = everyone(1, len(made)) if table.options.get("game") is False else games
    if minutes is not None and "game" in table.options:  # keep the minutes rising from day to day
        minutes = minutes + 1440 * (day - lowest(day, combine(players.codes, games.codes)))
    tidy = {
        "player": players,
        "game": games,
        "minute": np.full(len(made), np.nan) if minutes is None else minutes,
        "made": whole(made),
        "time_order": position,
        "date": dates.certain,
        "season": seasons,
    }
    return tidy_frame(table, "shots", tidy, order, ordered)


def _game_labels(
    table: Table, players: pd.Categorical, dates: Dates, seasons: pd.Categorical | None
) -> tuple[list[pd.Categorical], np.ndarray | None]:
    """Return the labels that together name each shot's game, slowest first, and its day.

    A game goes by its id, or else its date, and by whatever tells two of them apart. The day of a
    game that passes midnight is its first.
    """
    date, given = table.columns.get("date", []), table.options.get("game")
    columns = table.find("game")
    if given is False and table.usual("time", "order"):
        # Streaks are to span games, but the clock or the count starts afresh in each.
        found = table.usual("game")[:1]
        columns = [column for column in found if not blanks(table.rows[column]).any()]
    parts = {column: read_label(table, "game", column) for column in columns}
    days, others = None, {}
    if dates.stamps is not None:
        stamps = start = dates.stamps.view(np.int64)
        if parts:
            start = lowest(stamps, combine(*(part.codes for part in parts.values())))
        days = np.where(stamps - start < _DAY // 2, start, stamps) // _DAY
        codes, values = pd.factorize(days, sort=True)
        if dates.swapped is None:
            others[date[0]] = pd.Categorical.from_codes(codes, values.astype("M8[D]").astype(str))
    others = others or {column: labels(table.rows[column]) for column in date}
    parts |= {column: part for column, part in others.items() if column in parts or not columns}
    if seasons is not None:
        others[table.columns["season"][0]] = seasons
    if "file" in table.added and days is None and not table.usual("game_id"):
        others["file"] = table.rows["file"].array
    if date and not columns:  # a date can hold two games
        for column in table.matches(f"{table.names['opponent']} matchup")[:1]:
            others[column] = labels(table.rows[column])
    for column, part in {} if given else others.items():
        within = combine(players.codes, *(other.codes for other in parts.values()))
        if (part.codes >= 0).all() and varies(part.codes, within).any():
            parts = parts | {column: part} if date and not columns else {column: part} | parts
    if given is None and parts:
        table.columns["game"] = list(parts)
    elif given is None:
        table.assumed.append("No column names the game, so all shots are in one game.")
    return list(parts.values()) or [everyone(1, len(players))], days


def _shot_numbers(table: Table) -> np.ndarray | None:
    """Rank the shots by the columns that number them, if there are any."""
    columns, keys = table.find("order"), []
    if "order" not in table.options and columns and key(columns[0]) == "atbatnumber":
        columns += table.matches("pitchnumber")
    for column in columns:
        cells = table.rows[column]
        values = cells.rank().to_numpy() if cells.dtype.kind == "M" else table.numbers(column)[0]
        if np.isnan(values).all() and not blanks(cells).any():
            counted = count_up(labels(cells))  # such as "Throw 3"
            values = values if counted is None else counted.astype(float)
        if np.isnan(values).all() and "order" not in table.options:
            del table.columns["order"]
            return None
        if not np.isfinite(values).all():
            problem = "which are not numbers. Mend them, or pass order=False."
            table.refuse(column, problem, ~np.isfinite(values))
        keys.append(values)
    return ranks(keys) if keys else None
