"""The public loaders. They fix the columns and their types, whichever edition supplies the rows."""

import re
from collections.abc import Iterable, Sequence
from numbers import Integral

import pandas as pd

from .._core.checks import require_choice, require_count
from ._edition import tables

FREE_THROW_SEASONS = range(2006, 2025)
SHOT_SEASONS = (2013, 2014, 2022, 2023)
BASEBALL_SEASONS = range(2021, 2025)

# Labels are categories, so that a formula never takes an id or a season for a number.
_LABELS = "player player_id short_name game team opponent action_type zone defender".split()  # noqa: SIM905
_SUFFIX = re.compile(r"( (Jr\.|Sr\.|II|III|IV|\(.*\)))+$")


def free_throws(seasons: int | Iterable[int] = range(2012, 2019)) -> pd.DataFrame:
    """Load every NBA free throw of some seasons, playoffs included, in the order thrown.

    Parameters
    ----------
    seasons : int or iterable of int
        Starting years, from 2006 to 2024. The default is the period of Mews and Ötting's study.
        Seasons before 2013 need the ``rda`` extra.

    Returns
    -------
    DataFrame
        ``player`` is one person throughout; ``short_name`` is his initial and surname, which
        several may share. ``minute`` is the time played, and ``trip`` counts his visits to the
        line in that ``game``. ``scorediff`` is his team's lead before the throw, and
        ``scorediff_after`` the lead after it. ``made``, ``home``, ``playoffs``, ``last30`` (the
        last 30 seconds of a period), ``ft2`` and ``ft3`` (the second and third throws of a set)
        are 0 or 1. There are also ``season``, ``period``, ``team`` and ``opponent``.

    Raises
    ------
    DataUnavailable
        If a file is neither on this machine nor downloadable. So does every loader.

    Examples
    --------
    >>> throws = free_throws(seasons=[2018])
    >>> throws.groupby("ft2").made.mean().is_monotonic_increasing
    True
    """
    throws = tables().free_throws(_seasons(seasons, FREE_THROW_SEASONS))
    throws = throws.sort_values(["season", "game", "period", "minute"], ignore_index=True)
    player = throws.player.astype("category")
    sequence = throws.groupby(["game", player], observed=True, sort=False).ngroup()
    throws = throws.assign(
        player=player,
        short_name=player.map(short_name),
        trip=throws.minute.groupby(sequence).rank(method="dense").astype(int),
        scorediff_after=throws.scorediff + throws.made,
    )
    return _typed(
        throws,
        "player short_name season game playoffs team opponent home period minute trip made "
        "scorediff scorediff_after last30 ft2 ft3",
    )


def shot_charts(seasons: int | Iterable[int] = (2013, 2014)) -> pd.DataFrame:
    """Load every regular-season NBA field-goal attempt of some seasons, without tracking.

    Parameters
    ----------
    seasons : int or iterable of int
        Starting years, among 2013, 2014, 2022 and 2023.

    Returns
    -------
    DataFrame
        ``player``, ``player_id``, ``season``, ``game``, ``date``, ``team``, ``period``, ``minute``,
        ``seconds_left`` in the period, ``made``, ``action_type``, ``zone``, ``three``, and
        ``distance``, ``x`` and ``y`` in feet from the hoop. Each player's game is in time order.
        Scorers choose the action type after seeing the result.

    Examples
    --------
    >>> shots = shot_charts(seasons=[2014])
    >>> shots.groupby("three").made.mean().is_monotonic_decreasing
    True
    """
    charts = [tables().shot_chart(season) for season in _seasons(seasons, SHOT_SEASONS)]
    return _typed(
        pd.concat(charts),
        "player player_id season game date team period minute seconds_left made action_type zone "
        "three distance x y",
    )


def tracked_shots(source: str = "public") -> pd.DataFrame:
    """Load NBA field-goal attempts with SportVU tracking, unfiltered.

    Parameters
    ----------
    source : {"public", "paper"}
        "public" is 2014-15 up to 4 March, with action types joined from the shot chart. "paper"
        is Pelechrinis and Winston's own input, 2013-14 and 2014-15; its reader has been tested on
        a made-up file only.

    Returns
    -------
    DataFrame
        ``player``, ``player_id``, ``season``, ``game``, ``shot_number``, ``made``,
        ``action_type``, ``distance`` (feet), ``shot_clock``, ``dribbles``, ``touch_time``
        (seconds), ``defender`` and ``defender_distance``; the public log adds ``home``,
        ``period``, ``minute`` and ``three``. Blanks, negative touch times and gaps in
        ``shot_number`` are left as they are.

    Examples
    --------
    >>> shots = tracked_shots()
    >>> bool(shots.shot_clock.isna().any())
    True
    """
    require_choice("source", source, ["public", "paper"])
    columns = (
        "player player_id season game shot_number made action_type distance shot_clock dribbles "
        "touch_time defender defender_distance"
    )
    if source == "paper":
        return _typed(pd.concat(map(tables().paper_shots, (2013, 2014))), columns)
    return _typed(tables().tracked_shots(), f"{columns} home period minute three")


def paper_results(k: int = 1) -> pd.DataFrame:
    """Load Pelechrinis and Winston's own result for each player after `k` makes (1 to 4).

    Returns
    -------
    DataFrame
        ``player``, the number of shots ``n``, the ``raw`` and ``adjusted`` effects as
        proportions, and the two-sided ``pvalue`` of their t-test.

    Examples
    --------
    >>> paper_results(k=2).columns.tolist()
    ['player', 'n', 'raw', 'adjusted', 'pvalue']
    """
    require_count("k", k, high=4)
    return _typed(tables().paper_results(k), "player n raw adjusted pvalue")


def cornell() -> pd.DataFrame:
    """Load the controlled shooting experiment of Gilovich, Vallone and Tversky (1985).

    Returns
    -------
    DataFrame
        ``player``, ``game`` (1 throughout: each shot one session), ``shot`` and ``made``.

    Examples
    --------
    >>> cornell().player.nunique()
    26
    """
    return _typed(tables().cornell(), "player game shot made")


def team_games(seasons: int | Iterable[int] = (2024,)) -> pd.DataFrame:
    """Load the regular-season games of all 30 Major League Baseball teams.

    Parameters
    ----------
    seasons : int or iterable of int
        Years from 2021 to 2024.

    Returns
    -------
    DataFrame
        One row for each team in each game: ``team``, ``season``, ``game`` (its number in that
        team's season), ``date``, ``opponent``, ``home``, ``runs``, ``runs_allowed``, ``innings``,
        ``short`` (1 if under nine innings) and ``opponent_starter``. ``opponent_strength`` is the
        mean of the runs that the opponent allowed other teams that season with the same starter
        (with any starter, if there is no such game), so a high value is a weak opponent.
        ``opponent_strength_earlier`` uses earlier days only, and is 4.6 until there are any.

    Examples
    --------
    >>> team_games(seasons=[2024]).team.nunique()
    30
    """
    games = pd.concat(map(tables().team_games, _seasons(seasons, BASEBALL_SEASONS)))
    games = _typed(
        games.assign(short=(games.innings < 9).astype(int)),
        "team season game date opponent home runs runs_allowed innings short opponent_starter "
        "opponent_strength opponent_strength_earlier",
    )
    return games.astype({"game": int})


def short_name(name: str) -> str:
    """Cut a name to its initial and surname, without a suffix such as "Jr."."""
    given, _, surname = _SUFFIX.sub("", name).partition(" ")
    return f"{given[0]}. {surname}" if surname else given


def _seasons(seasons: int | Iterable[int], known: Sequence[int]) -> list[int]:
    asked = (
        list(seasons)
        if isinstance(seasons, Iterable) and not isinstance(seasons, str)
        else [seasons]
    )
    if not asked or not all(isinstance(year, Integral) and year in known for year in asked):
        raise ValueError(f"seasons must be starting years among {list(known)}, not {seasons!r}.")
    return sorted({int(year) for year in asked})


def _typed(table: pd.DataFrame, columns: str) -> pd.DataFrame:
    table = table[columns.split()].reset_index(drop=True)
    types = {
        **dict.fromkeys(_LABELS, "category"),
        "season": pd.CategoricalDtype(ordered=True),
        "date": "datetime64[us]",
    }
    return table.astype({name: kind for name, kind in types.items() if name in table})
