"""Pelechrinis and Winston (2022), "The hot hand in the wild": its values, filters and tables."""

from collections.abc import Iterable, Iterator

import pandas as pd

from hothand._core.checks import require_columns
from hothand._core.random import Seed
from hothand.datasets import paper_results, shot_charts, tracked_shots
from hothand.published._grade import Row, grade
from hothand.streaks import PaperResult, meta_test, paper_test, shot_quality, streak_test

TITLE = "In-game shots"
ACCURACY, YEAR_TO_YEAR = 0.66, 0.76
PLAYERS, FEWEST_HOT = 153, 24
MEAN_HOT = {1: 0.015, 4: 0.058}  # The mean adjusted effect of the players called hot, by k.

_SUBSTITUTE = " on substitute data"
_CHART = ["distance", "x", "y", "three", "period", "seconds_left"]
_TRACKING = ["distance", "defender_distance", "touch_time", "dribbles", "shot_clock"]


def network_shots(source: str = "public", *, rng: Seed = 0) -> pd.DataFrame:
    """Load the tracked shots, with make probabilities from the in-game paper's network.

    The network sees the tracking, the action label, the shooter and the defender. Each season is
    predicted from the other or, with only one, each half of the games from the other half.

    Parameters
    ----------
    source : {"public", "paper"}
        As in `hothand.datasets.tracked_shots`. "paper" has been run on made-up files only.
    rng : int or Generator
        Seeds the halves and the network.

    Returns
    -------
    DataFrame
        The shots with no blank and no negative touch time, with the column ``probability``.

    Examples
    --------
    >>> import hothand as hh
    >>> shots = hh.published.network_shots()
    >>> bool(((shots.probability > 0.5) == shots.made).mean() > 1 - shots.made.mean())
    True
    """
    shots = _usable(tracked_shots(source))
    columns = [*_TRACKING, "action_type", "player", "defender"]
    by = "season" if shots["season"].nunique() > 1 else "game"
    return shots.assign(probability=shot_quality(shots, columns, by=by, model="network", rng=rng))


def complete_games(
    shots: pd.DataFrame, *, min_shots: int = 500, min_kept: int = 250
) -> pd.DataFrame:
    """Filter tracked shots as the in-game paper's notebook does.

    Shots with a blank or a negative touch time go first. Of the players with more than
    `min_shots` a season left, we keep the games with no gap in ``shot_number``, and then the
    players with at least `min_kept` shots a season in those games.

    Parameters
    ----------
    shots : DataFrame
        As from `hothand.datasets.tracked_shots` or `network_shots`.
    min_shots, min_kept : int
        Both are multiplied by the number of seasons, which for two gives the paper's 1,000 and 500.

    Returns
    -------
    DataFrame
        The rows that remain.

    Examples
    --------
    A blank spoils the whole of the first game:

    >>> import hothand as hh, pandas as pd
    >>> shots = pd.DataFrame({"game": [1, 1, 2, 2], "shot_number": [1, 2, 1, 2]})
    >>> shots = shots.assign(player="Ann", season=2014, touch_time=[None, 2.0, 1.5, 0.8])
    >>> hh.published.complete_games(shots, min_shots=2, min_kept=2).game.tolist()
    [2, 2]
    """
    require_columns(shots, ["player", "season", "game", "shot_number", "touch_time"])
    shots, seasons = _usable(shots), shots["season"].nunique()
    shots = shots[_shots_by_player(shots) > min_shots * seasons]
    numbers = shots.groupby(["player", "game"], observed=True)["shot_number"]
    shots = shots[numbers.transform("max") == numbers.transform("size")]
    return shots[_shots_by_player(shots) >= min_kept * seasons]


def _usable(shots: pd.DataFrame) -> pd.DataFrame:
    return shots[shots["touch_time"] >= 0].dropna()


def _shots_by_player(shots: pd.DataFrame) -> pd.Series:
    return shots.groupby("player", observed=True)["player"].transform("size")


def scored_shots(
    seasons: Iterable[int] = (2013, 2014),
    *,
    action_type: bool = False,
    min_shots: int = 1000,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Load the regular shooters' shot charts, with each season's make probabilities from the other.

    The model is `shot_quality`'s gradient boosting, on every player's shots, from the shot's
    place and the game clock.

    Parameters
    ----------
    seasons : iterable of int
        Two or more of the seasons that `hothand.datasets.shot_charts` offers.
    action_type : bool
        Whether the model also sees the action label, which may give away the result.
    min_shots : int
        Keep the players with this many shots in all.
    rng : int or Generator
        Seeds the model.

    Returns
    -------
    DataFrame
        The shot charts, with the column ``probability``.

    Examples
    --------
    >>> import hothand as hh
    >>> shots = hh.published.scored_shots()
    >>> curve = hh.reliability_curve(shots.made, shots.probability, n_bins=5).query("n > 5000")
    >>> bool((curve.observed - curve.predicted).abs().max() < 0.03)  # It is well calibrated.
    True
    """
    shots = shot_charts(seasons)
    columns = [*_CHART, "action_type"] if action_type else _CHART
    shots = shots.assign(probability=shot_quality(shots, columns, by="season", rng=rng))
    return shots[_shots_by_player(shots) >= min_shots]


def authors_results() -> PaperResult:
    """Rebuild the in-game paper's tables from its authors' per-player results, for k = 1 to 4.

    Returns
    -------
    PaperResult
        As from `hothand.paper_test`, with the columns that their files hold. Their two-sided
        p-values are made one-sided, as the paper's text describes them.

    Examples
    --------
    >>> import hothand as hh
    >>> league = hh.published.authors_results().league
    >>> bool((league.cold > 0.05 * league.players).all())  # It calls too many cold, as well as hot.
    True
    """
    files = {k: paper_results(k).set_index("player") for k in (1, 2, 3, 4)}
    players = pd.concat(files, names=["k"]).rename(columns={"n": "n_streak"})
    half = players["pvalue"] / 2
    return PaperResult(players.assign(pvalue=half.where(players["adjusted"] > 0, 1 - half)))


def compare() -> Iterator[Row]:
    """Recompute the paper's headline results, from its authors' files or on substitute data.

    A number is reproduced if ours rounds to it, and a claim if ours bears it out. A number within
    0.015 is close. All the rows on the shot charts share one shot model.
    """
    tracked, charts, authors = network_shots(), scored_shots(), authors_results()
    rerun, calibrated = paper_test(charts, rng=0), streak_test(charts).players
    theirs, ours, claim = authors.league, rerun.league.loc[1], f"{FEWEST_HOT} of {PLAYERS}"

    quantity = "Accuracy of the network"
    accuracy = ((tracked["probability"] > 0.5) == tracked["made"]).mean()
    yield quantity, f"{ACCURACY:.0%}", f"{accuracy:.1%}", _grade_number(accuracy, ACCURACY)

    quantity = "Year-to-year correlation of make rates"
    rates = charts.groupby(["player", "season"], observed=True)["made"].mean().unstack()
    steady = rates.corr().iloc[0, 1]
    yield quantity, f"{YEAR_TO_YEAR:.2f}", f"{steady:.2f}", _grade_number(steady, YEAR_TO_YEAR)

    quantity = "Players called hot after one make"
    yield _rebuilt(quantity, claim, f"{theirs['hot'][1]} of {theirs['players'][1]}")

    quantity = "Their mean effect after one make and after four, points"
    printed = ", ".join(f"{100 * MEAN_HOT[k]:+.1f}" for k in MEAN_HOT)
    found = ", ".join(f"{100 * theirs['mean_hot'][k]:+.1f}" for k in MEAN_HOT)
    yield _rebuilt(quantity, printed, found)

    quantity = "League's adjusted effect after one make, points"
    effect = 100 * ours.mean_all
    yield quantity, "negative", f"{effect:+.1f}", grade(effect < 0) + _SUBSTITUTE

    quantity = "More hot players than chance gives, by the paper's test"
    found = f"{ours.hot:.0f} of {ours.players:.0f}"
    yield quantity, claim, found, grade(ours.meta_pvalue < 0.05) + _SUBSTITUTE

    quantity = "The same, by a test that holds its size"
    flagged = int((calibrated["pvalue"] <= 0.05).sum())
    holds = "holds" if meta_test(flagged, len(calibrated)) < 0.05 else "does not hold"
    yield quantity, "not tested", f"{flagged} of {len(calibrated)}", holds + _SUBSTITUTE

    quantity = "The authors' hot players, called hot again by the paper's test"
    again, hot = len(_hot_names(authors) & _hot_names(rerun)), theirs["hot"][1]
    yield quantity, f"{FEWEST_HOT} names", f"{again} of {hot}", grade(again == hot) + _SUBSTITUTE


def _grade_number(found: float, printed: float) -> str:
    return grade(round(found, 2) == printed, close=abs(found - printed) < 0.015) + _SUBSTITUTE


def _rebuilt(quantity: str, printed: str, found: str) -> Row:
    """Compare a printed result with that in the authors' own files."""
    verdict = "matches their files" if found == printed else "differs from their files"
    return quantity, printed, found, verdict


def _hot_names(result: PaperResult) -> set[str]:
    """Name the players called hot after one make. One source adds "Sr." to a name."""
    pvalues = result.players["pvalue"][1]
    return {name.removesuffix(" Sr.") for name in pvalues.index[pvalues < 0.05]}
