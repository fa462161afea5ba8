"""Read the data, choose the test that fits it, and say what was done."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hothand._core.checks import require_count
from hothand._core.random import Seed
from hothand.power import detectable_effect
from hothand.readers import Reading, Source, read_any
from hothand.report._summary import ALPHA, Analysis, Terms
from hothand.streaks import Quality, StreakResult, momentum_test, streak_test

_FIELDS = ["n", "effect", "std_error", "low", "high", "pvalue"]
_PLAYERS = [*_FIELDS, "qvalue", "shrunk", "shrunk_low", "shrunk_high"]
_LEAGUE = [*_FIELDS, "raw", "spread", "spread_low", "spread_high"]


def analyse(
    data: Source | Sequence[object],
    *,
    k: int | None = None,
    probability: str | None = None,
    quality: Quality = None,
    within: str | None = None,
    n_resamples: int | None = None,
    rng: Seed = None,
    **options: Any,
) -> Analysis:
    """Say whether anyone in a file of shots or scores runs hot.

    Shots go to `streak_test`, and scores to `momentum_test`. Both are two-sided, and have one null
    hypothesis: an outcome depends on the attempt and on the athlete's current skill, and on nothing
    that has just happened. So they allow for what the file says of each attempt beforehand, for
    warming up, tiring and learning, for skill that changes, and for play that stops after a miss.

    Parameters
    ----------
    data : path, DataFrame, str or list
        Anything that `read_shots` or `read_games` takes or returns.
    k : int, optional
        The length of a streak: by default 1 make, or 3 games.
    probability : str, optional
        For shots, a column of make probabilities, such as expected goals.
    quality : str, list of str or False, optional
        The columns that describe an attempt, or False for none. Name only what is known before the
        outcome. By default, those with usual names, such as the distance or the opponent.
    within : str, optional
        For shots, as in `streak_test`.
    n_resamples, rng : optional
        Make no difference, since the tests draw nothing.
    **options
        Keywords of `read_shots` or `read_games`, such as ``player=``, ``outcome=`` or ``runs=``.

    Returns
    -------
    Analysis
        Prints as a summary. ``.verdict``, ``.pooled``, ``.table``, ``.detectable``, ``.reading``
        and ``.plot()`` give its parts.

    See Also
    --------
    streak_test, momentum_test : The tests, with their formulas and sources.

    Examples
    --------
    >>> import hothand as hh
    >>> hh.analyse("HHHHHMMMMM" * 10).verdict
    'hot'
    """
    if k is not None:
        require_count("k", k, high=32)
    rows, reading = read_any(data, options, shots=probability is not None or within is not None)
    settings: dict[str, Any] = {"quality": quality, "alternative": "two-sided"}
    if reading.kind == "shots":
        k = k or 1
        result = streak_test(rows, k, probability=probability, within=within, **settings)
        terms, method = _of_shots(rows, result, k)
    else:
        result = momentum_test(rows, k or 3, **settings)
        terms, method = _of_scores(rows, result, k or 3, reading)
    players = result.players
    table = {name: players[name].to_numpy() for name in _PLAYERS}
    table["detectable"] = np.asarray(detectable_effect(table["std_error"], alpha=ALPHA / 2))
    table["note"] = [note.replace("k makes", _streak(k or 1)) for note in players["note"]]
    pooled = pd.Series({name: result.league[name] for name in _LEAGUE}, dtype=float)
    everyone = pd.DataFrame(table, players.index)
    return Analysis(pooled, everyone, rows, reading, result.allowed_for, terms, method)


def _of_shots(shots: pd.DataFrame, result: StreakResult, k: int) -> tuple[Terms, str]:
    terms = Terms(
        who="player",
        subject="a hot hand",
        effect=f"After {_streak(k)}, shots go in {{size}} percentage points {{way}} often than at "
        "other times",
        always="skill, the place in the game and streak selection",
        unknown="how hard each shot was",
        hot="makes come in runs: from a hot hand, or from runs of easy shots",
        cold="a make is followed by worse shooting: from a cold hand, or from harder shots",
        unit="percentage points",
        short_unit=" points",
        scale=100,
        digits=1,
        implausible=0.25,
    )
    blanks = len(shots) - result.league["n"]
    sentences = [
        f"The data: {_count(len(shots), 'shot')} by {_count(len(result.players), 'player')} in "
        f"{_count(shots['game'].nunique(), 'game')}. Streaks start afresh each game.",
        *[f"Blanks, which break a streak and are not counted: {blanks:,}."] * bool(blanks),
        result.null,
    ]
    alone = not result.league["n_players"] and not shots.duplicated(["player", "game"]).any()
    if alone and len(shots) > 1:
        sentences.append("Nobody has two shots in a game. With game=False, streaks span games.")
    return terms, " ".join(sentences)


def _of_scores(
    games: pd.DataFrame, result: StreakResult, k: int, reading: Reading
) -> tuple[Terms, str]:
    column = " ".join(map(str, reading.columns.get("team", ["team"]))).casefold()
    people = ("player", "golfer", "bowler", "athlete", "archer", "shooter", "batter", "person")
    who = "player" if column == "name" or any(word in column for word in people) else "team"
    recent = "the last game" if k == 1 else f"the last {k} games"
    terms = Terms(
        who=who,
        subject="momentum",
        effect=f"After scoring one more than usual on average in {recent}, a {who} scores "
        "{size} {way} than usual in the next",
        always="strength that drifts and streak selection",
        unknown="the opponents or the conditions",
        hot="high scores come in runs: from momentum, or from runs of easy games",
        cold="high and low scores alternate: from a bounce, or from easy and hard games by turns",
        unit="share carried into the next game",
        short_unit="",
        scale=1,
        digits=2,
        implausible=0.5,
    )
    data = f"{_count(games['runs'].count(), 'score')} by {_count(len(result.players), who)}"
    return terms, f"The data: {data}. {result.null}"


def _streak(k: int) -> str:
    return "a make" if k == 1 else f"{k} makes in a row"


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
