"""Read a file of game scores."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from .._core.checks import require_choice
from ._cells import blanks, distinct, is_blank, matching, whole
from ._copies import find_copies
from ._dates import DAY, Dates, ask_dayfirst, read_dates, yearless_steps
from ._formats import apply_format
from ._groups import combine, lowest, repeated, steps, trend, varies
from ._labels import count_up, labels, rank_labels, read_label, read_people
from ._open import Source, open_table
from ._questions import ask_who, divider, find_counter
from ._reading import ReadError
from ._shots import Column, Columns
from ._table import NAMES, Table, key
from ._tidy import sort_rows, tidy_frame

_BREAK = 90  # days; a longer gap between a team's games starts a new season
_HOME = dict.fromkeys(NAMES["cells"]["home"], 1) | dict.fromkeys(NAMES["cells"]["away"], 0)


def read_games(
    source: Source,
    *,
    team: Columns = None,
    runs: Columns = None,
    attempts: Column = None,
    game: Column = None,
    date: Column = None,
    season: Column = None,
    dayfirst: bool | None = None,
    copies: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read scores in any sport as one row for each team and game, in order.

    Baseball-Reference's and Retrosheet's files, and columns with usual names, need no arguments.

    Parameters
    ----------
    source : path, DataFrame or list of them
        Any file that `read_shots` opens.
    team, runs : str or pair of str, optional
        The columns of the team or player, and of its score, which may be any number. If a row
        holds both sides, name two of each, the home side first.
    attempts : str or False, optional
        The column of attempts, if the score counts makes.
    game, date, season : str or False, optional
        The columns of the game's number, its date and its season. False says that there is none.
        With dates and no seasons, a break of over 90 days starts a season.
    dayfirst, copies, sheet, encoding : optional
        As in `read_shots`.

    Returns
    -------
    pandas.DataFrame
        ``team`` (a category), ``game`` (1, 2, ... for each team) and ``runs`` (NaN for a blank
        between two played games). Then, if known, ``season``, ``date``, ``opponent``, ``home``
        (1 or 0), ``park`` and ``attempts``, and the source's other columns.

    Raises
    ------
    ReadError
        If the table could mean two things. The message gives the keyword that settles it.

    See Also
    --------
    explain : Shows every decision that was taken.
    read_shots : Reads single attempts.

    Examples
    --------
    >>> import pandas as pd
    >>> import hothand as hh
    >>> log = pd.DataFrame({"Home": ["Owls", "Elks"], "Away": ["Elks", "Owls"],
    ...                     "H": [3, 0], "A": [1, 2]})
    >>> hh.read_games(log, team=["Home", "Away"], runs=["H", "A"])[["team", "game", "runs"]]
       team  game  runs
    0  Elks     1     1
    1  Elks     2     0
    2  Owls     1     3
    3  Owls     2     2
    """
    options = {name: value for name, value in locals().items() if name != "source"}
    return tidy_games(open_table(source, options))


def tidy_games(table: Table) -> pd.DataFrame:
    """Read an open table as games."""
    require_choice("copies", table.options.get("copies"), [None, "drop", "keep"])
    apply_format(table, "games")
    _both_sides(table)
    scores, attempts = _scores(table)
    teams = read_people(table, "team")
    dates = read_dates(table, table.one("date"))
    seasons = _seasons(table, teams, dates)
    context = _context(table)
    levels, copies, ordered = _levels(table, scores, teams, seasons, dates)
    order = sort_rows(table, levels, copies)
    if seasons is None and dates.stamps is not None and "season" not in table.options:
        seasons = _seasons_from_breaks(table, teams, dates, order)

    # A blank after a team's last score is a game still to be played.
    place, owner = np.arange(len(order)), teams.codes[order]
    to_come = place > -lowest(-np.where(np.isnan(scores[order]), -1, place), owner)
    table.note_left_out(order[to_come], "not played")
    order, position = order[~to_come], np.zeros(len(scores), int)  # 0 for a row left out
    position[order] = (place - lowest(place, owner) + 1)[~to_come]
    tidy = {
        "team": teams,
        "game": position,
        "runs": whole(np.where(position > 0, scores, 0)),
        "season": seasons,
        "date": dates.certain,
        **context,
        "attempts": None if attempts is None else whole(np.where(position > 0, attempts, 0)),
    }
    games = tidy_frame(table, "games", tidy, order, ordered)
    table.columns |= table.sides
    return games.assign(team=games.team.cat.remove_unused_categories()) if to_come.any() else games


def _both_sides(table: Table) -> None:
    """Split any rows that hold both sides into two."""
    given = table.options
    one_team = isinstance(given.get("team"), str) or table.usual("team")
    if one_team and "runs" not in given and table.usual("runs"):
        return
    used = {}
    for role, usual in [("team", ["hosts", "visitors"]), ("runs", ["host_runs", "visitor_runs"])]:
        found = [column for side in usual for column in table.usual(side)[:1]]
        used[role] = table.find(role) if role in given else found
    if not used["runs"]:  # as in "Visitor, PTS, Home, PTS"
        after = dict(pairwise(table.rows.columns))
        beside = [after[column] for column in used["team"] if column in after]
        used["runs"] = beside if len({column.split(".")[0] for column in beside}) == 1 else []
    if len(used["team"]) != 2 or len(used["runs"]) != 2:
        return
    pairs = used | {"opponent": used["team"][::-1], "runs_allowed": used["runs"][::-1]}
    columns = {name: table.rows[pair].to_numpy().ravel() for name, pair in pairs.items()}
    table.replace(table.rows.iloc[np.arange(len(table.rows)).repeat(2)])
    table.add(**columns, home=np.tile([1, 0], len(table.rows) // 2))
    table.options |= {"team": "team", "runs": "runs"}
    table.names |= {"team_id": "", "opponent": "opponent"}
    table.assumed.append("Each row holds both sides, and gives a row for each.")
    table.sides = used


def makes_and_attempts(table: Table) -> list[str]:
    """Find a column of makes with its column of attempts, or else nothing."""
    for attempts, makes in NAMES["makes_out_of"].items():
        if len(pair := table.matches(makes)[:1] + table.matches(attempts)[:1]) == 2:
            return pair
    return []


def _scores(table: Table) -> tuple[np.ndarray, np.ndarray | None]:
    """Read the scores and any attempts, and leave out the games not played and a total."""
    column, pair = table.one("runs"), makes_and_attempts(table)
    if column is None and not pair:
        # Unlike a year, an id or a count of games, a score goes up and down.
        falls = {c: np.diff(table.numbers(c)[0], prepend=0) < 0 for c in table.rows}
        likely = [c for c in falls if falls[c].mean() > 0.1]
        likely.sort(key=lambda name: not re.search("score|run|goal|point|result", key(name)))
        fix = f"runs={likely[0]!r}" if likely else "runs="
        raise ReadError(f"No column holds scores by its name. Pass {fix}. {table.listing()}")
    name = column or pair[0]
    table.columns["runs"] = [name]
    if table.rows[name].hasnans and (teams := table.find("team")):  # a tie still to be drawn
        table.leave_out(blanks(table.rows[name]) & blanks(table.rows[teams[0]]), "not played")
    if table.rows[name].dtype.kind == "O":
        called_off = r"(?i)^(ppd\.?|postponed|cancell?ed|bye|preview|cut|wd|dq|dnp|dnf)$"
        table.leave_out(matching(table.rows[name], called_off), "not played")
    scores, words = table.numbers(name)
    if words.any():  # golf's even par
        scores = np.where(even := matching(table.rows[name], "^E$"), 0, scores)
        words &= ~even
    bad = words | np.isinf(scores) | np.isnan(scores).all()
    if bad.any():
        table.refuse(name, "which are not scores. Mend them, or name another with runs=.", bad)
    rest = np.nan_to_num(scores[:-1])
    if len(rest) >= 10 and scores[-1] == rest.sum() > 3 * max(abs(rest).max(), 1):
        table.leave_out(np.arange(len(scores)) == len(scores) - 1, "a total")
        scores = scores[:-1]
    usual = [of for of, makes in NAMES["makes_out_of"].items() if key(name) in makes.split()]
    table.names["attempts"] = "|".join(usual)
    if (tries := table.one("attempts")) is None:
        return scores, None
    attempts = table.numbers(tries)[0]
    fits = (scores >= 0) & (scores <= attempts) & (scores % 1 == 0) & (attempts % 1 == 0)
    if (bad := ~fits & ~np.isnan(scores)).any():
        problem = f"of which {name!r} cannot be the makes. Mend them, or pass attempts=False."
        table.refuse(tries, problem, bad)
    return scores, attempts


def _seasons(table: Table, teams: pd.Categorical, dates: Dates) -> pd.Categorical | None:
    """Read the seasons. In a list of files with no dates or ids, each of a team's is one."""
    column = table.one("season")
    if "file" in table.added and not column and "season" not in table.options:
        loose = dates.stamps is None and not table.usual("game_id")
        if loose and varies(table.rows["file"].array.codes, teams.codes).any():
            if "team" not in table.columns and "team" not in table.options:
                ask_who(table, "team")
            (column,) = table.columns["season"] = ["file"]
    return read_label(table, "season", column) if column else None


def _context(table: Table) -> dict[str, Any]:
    """Find the opponent, whether the game was at home, and the park."""
    found: dict[str, Any] = {}
    for role in ("opponent", "home", "park"):
        for column in [c for c in table.usual(role) if c in table.unused()]:
            cells = table.rows[column]
            found[role] = _at_home(cells) if role == "home" else labels(cells, names=role != "park")
            if found[role] is not None:
                table.columns[role] = [column]
                break
    return found


def _at_home(cells: pd.Series) -> np.ndarray | None:
    """Return 1 at home and 0 away, or None if the cells mean something else."""
    codes, text = distinct(cells)
    blank = 1 if "@" in text else np.nan
    values = np.array([blank if is_blank(cell) else _HOME.get(cell.lower(), -1) for cell in text])
    return None if -1 in values else whole(values[codes])


def _levels(
    table: Table,
    scores: np.ndarray,
    teams: pd.Categorical,
    seasons: pd.Categorical | None,
    dates: Dates,
) -> tuple[dict[str, np.ndarray], np.ndarray, bool]:
    """Return the keys that sort the games, the copies, and whether anything shows the order."""
    date, column = table.columns.get("date", [None])[0], table.one("game", "number")
    levels = {"team": teams.codes}
    if dates.stamps is not None:
        levels["date"] = dates.stamps.astype(np.int64)
    elif seasons is not None:
        levels["season"] = rank_labels([seasons])
    number = table.numbers(column)[0] if column else None
    if column and np.isnan(np.asarray(number)).all():  # such as "Game 3"
        number = count_up(labels(table.rows[column]))
    day = levels.get("date", distinct(table.rows[date])[0] if date else None)
    run = combine(teams.codes, None if seasons is None else seasons.codes)
    ids = distinct(table.rows[found[0]])[0] if (found := table.find("game_id")) else None
    weekly = column is not None and key(column).startswith(("week", "round"))  # of several games
    if ids is None and number is not None and not weekly:
        ids = np.where(np.isnan(number), -1.0 - np.arange(len(number)), number)
    moment = day if day is None else combine(day, number)
    result = combine(scores, distinct(table.cells("runsallowed"))[0])
    sequence = combine(run, None if ids is None else day)
    copies = find_copies(table, result, sequence, run, moment, ids)
    if "team" not in table.options and (repeated(run, day, number, ids) & ~copies).mean() > 0.25:
        ask_who(table, "team")  # more games at once than doubleheaders explain
    if number is not None and dates.stamps is None:
        again = repeated(run, number) & ~np.isnan(number) & ~copies
        if (again := again & ~(weekly & (steps(number, run) == 0))).any():
            more = divider(table, run, number)
            fix = f"season={more!r}" if more else "team=, season= or date="
            problem = f"twice for one team. Pass {fix} to tell them apart, or game=False."
            table.refuse(str(column), problem, again)
        if np.isnan(number).any():
            table.assumed.append("Games with no number, such as play-offs, come last.")
    if number is not None:
        levels["game number"] = number
    elif date is None and "game" not in table.options:
        find_counter(table, run, "game")
    if date and "date" in levels and (second := matching(table.rows[date], r"\([23]\)$")).any():
        levels["game of the day"] = second
    clock = levels.get("date", number)
    changes = np.zeros(0) if clock is None else steps(clock, run)
    if clock is None and date:
        changes = yearless_steps(table.rows[date], run)
        if (changes < 0).any() and not trend(changes):
            problem = "which have no year and are out of order. Add the year, or pass date=False."
            table.refuse(date, problem, changes < 0)
    if trend(changes, at_least=2) < 0:
        levels["the rows from last to first"] = -np.arange(len(teams))
    return levels, copies, clock is not None or trend(changes) != 0


def _seasons_from_breaks(
    table: Table, teams: pd.Categorical, dates: Dates, order: np.ndarray
) -> pd.Categorical | None:
    """Count each team's seasons by its long breaks, if any team has one."""
    owner, readings = teams.codes[order], [stamps for stamps in dates if stamps is not None]
    breaks = [steps((stamps[order] - stamps[0]) / DAY, owner) > _BREAK for stamps in readings]
    if (breaks[0] != breaks[-1]).any():
        ask_dayfirst(table, table.columns["date"][0])
    if not breaks[0].any():
        return None
    table.assumed.append(f"A break of over {_BREAK} days starts a new season.")
    seasons = np.ones(len(teams), int)
    seasons[order] += breaks[0].cumsum() - lowest(breaks[0].cumsum(), owner)
    return pd.Categorical(seasons)
