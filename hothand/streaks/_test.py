"""The calibrated streak test: an effect, an interval and a p-value, by player and pooled."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hothand._core.checks import require_count
from hothand._core.random import Seed
from hothand._core.result import Result
from hothand.streaks._centred import centred
from hothand.streaks._estimate import direction, pvalue, with_league
from hothand.streaks._resample import MAX_RESAMPLES
from hothand.streaks._shots import Columns, Data, Lengths, arrange, ratio, stack, streak_lengths
from hothand.streaks._shuffled import shuffled

_POINTS = ["effect", "low", "high"]


@dataclass(frozen=True, repr=False)
class StreakResult(Result):
    """The result of `streak_test`. With a list `k`, both tables gain a first index level, k.

    Attributes
    ----------
    players : DataFrame
        One row a player. Rates and effects are proportions.

        - ``n``, ``n_streak``: shots with a known outcome, and those that follow k makes.
        - ``rate``, ``expected``: the make rate on streak shots, and what the null predicts.
        - ``effect``: the make probability after k makes, less that on the player's other shots.
          It is larger than ``rate - expected``, because ``expected`` includes the streak shots.
        - ``std_error``, ``low``, ``high``: its standard error if there is no effect, and a
          two-sided 95% interval.
        - ``pvalue``, ``qvalue``: the q-value is the Benjamini-Hochberg false-discovery rate at
          which the player is flagged, among the players tested at this k.
        - ``note``: why there is no test, or "" if there is one.
    league : Series, or DataFrame with a list `k`
        The same for the ``n_players`` tested players together, weighted by their streak shots.
    null : str
        The null hypothesis, in words.
    alternative : str
        "hot", "cold" or "two-sided".

    Examples
    --------
    >>> import hothand as hh
    >>> hh.streak_test([1, 1, 1, 1], rng=0).players["note"].item()
    'no miss'
    """

    players: pd.DataFrame
    league: Any
    null: str
    alternative: str
    k: Lengths

    def _blocks(self) -> list[str | pd.DataFrame]:
        league, players = self.league, self.players
        if isinstance(league, pd.Series):
            league = pd.DataFrame([league.to_dict()], index=pd.Index([self.k], name="k"))
            players = pd.concat({self.k: players}, names=["k"])
        flagged = (players[["pvalue", "qvalue"]] <= 0.05).groupby("k").sum()
        table = pd.concat(
            [
                league[["n_players", "n_streak"]].set_axis(["players", "streak shots"], axis=1),
                (100 * league[_POINTS]).round(2),
                league["pvalue"].map("{:.2g}".format, na_action="ignore").rename("p-value"),
                flagged.set_axis(["players p ≤ 0.05", "players q ≤ 0.05"], axis=1),
            ],
            axis=1,
        )
        notes = players.loc[players["note"] != "", "note"].groupby("k").value_counts()
        untested = "; ".join(f"{n:,} at k = {k} ({note})" for (k, note), n in notes.items())
        return [
            "Rise in make probability after k makes, in percentage points, with its 95% interval "
            f"(alternative: {self.alternative}).",
            table,
            self.null,
            *([f"Players not tested: {untested}."] if untested else []),
        ]


def _describe_null(within: str, by_game: bool, unequal: bool) -> str:
    group = "player" if within == "player" else f"player and {within}"
    claim = (
        f"each shot goes in with its stated probability, plus a constant for each {group}"
        if unequal
        else f"for each {group}, every order of the shots is equally likely"
    )
    nights = "do not count" if by_game else "count"
    return f"Null: {claim}. Good and bad nights {nights} as a hot hand."


def streak_test(
    shots: Data,
    k: Lengths = 1,
    *,
    probability: str | None = None,
    within: str | None = None,
    alternative: str = "hot",
    n_resamples: int = 9999,
    rng: Seed = None,
    player: str | None = "player",
    game: str | None = "game",
    outcome: str = "made",
    time: str | None = "minute",
) -> StreakResult:
    """Test whether players shoot better after k makes in a row, and say by how much.

    Without `probability`, the make rate after k makes is compared with that in shuffled orders.
    With it, the test is a score test on the centred residuals of the streak shots, which stays
    valid when players take harder shots after a make or the shot model misjudges a player.
    Both correct for streak selection bias.

    Parameters
    ----------
    shots : DataFrame, or a sequence of 1s and 0s
        One row a shot. A blank outcome or probability breaks a streak and is not counted.
    k : int or list of int
        Streak lengths, up to 32. Streaks start afresh each game.
    probability : str, optional
        A column of make probabilities, such as those of `shot_quality`.
    within : str, optional
        Where a player's skill is taken to be constant: "game", "player", or a column that
        groups games, such as "season". Shots are shuffled, or residuals centred, within these
        groups. The default is "game" without `probability` and "player" with it. Good and bad
        nights count as a hot hand unless it is "game". With `probability`, "game" understates the
        effect of long streaks in short records: by about 2 points at k = 4 with 200 shots each.
    alternative : {"hot", "cold", "two-sided"}
        What the p-values look for. SciPy's "greater" and "less" work too.
    n_resamples : int
        The number of shuffles. The test with `probability` needs none.
    rng : int or Generator, optional
        Seeds the shuffles.
    player, game, outcome : str
        Column names. Pass ``player=None`` for one player, or ``game=None`` for one game. If
        there is a ``season`` column, games in different seasons are different games.
    time : str, optional
        A column that rises through a game. With None, or with no ``minute`` filled in, rows
        are taken to be in time order. Tied rows keep their order.

    Returns
    -------
    StreakResult
        ``.players`` and ``.league``. A player who cannot be tested gets a ``note``, and is left
        out of the league and of the false-discovery control.

    Examples
    --------
    >>> import hothand as hh, numpy as np, pandas as pd
    >>> made = np.random.default_rng(0).random(4000) < 0.5
    >>> shots = pd.DataFrame({"player": "Coin", "game": np.arange(4000) // 20, "made": made})
    >>> result = hh.streak_test(shots, k=2, n_resamples=999, rng=0)
    >>> bool(result.league.low < 0 < result.league.high)
    True
    >>> hh.streak_test(shots, k=[1, 2], rng=0).players.index.tolist()
    [(1, 'Coin'), (2, 'Coin')]
    """
    from scipy.stats import false_discovery_control

    ks, alternative = streak_lengths(k), direction(alternative)
    require_count("n_resamples", n_resamples, low=2, high=MAX_RESAMPLES)
    within = within or ("game" if probability is None else "player")
    columns = Columns(player=player, game=game, outcome=outcome, time=time)
    data = arrange(shots, probability=probability, within=within, **columns)
    tally = data.tally(ks)
    if probability is None:
        estimate = shuffled(data, ks, tally, int(n_resamples), data.keys(rng))
    else:
        estimate = centred(data, ks, tally)

    valid = estimate.std_error > 0
    tested = valid[:, :-1]
    n, makes = (
        with_league(data.by_player(v), tested) for v in (np.diff(data.groups), data.makes())
    )
    streaks, hits = (with_league(counts, tested) for counts in data.by_player(tally[1:]))
    fields = {"n": n, "n_streak": streaks, "rate": ratio(hits, streaks)}
    for name in ("expected", "effect", "std_error", "low", "high"):
        values = getattr(estimate, name)
        fields[name] = np.where(
            valid, np.clip(values, -1, 1) if name in _POINTS else values, np.nan
        )
    fields["low"] = np.minimum(fields["low"], fields["effect"])
    fields["high"] = np.maximum(fields["high"], fields["effect"])
    fields["pvalue"] = np.where(valid, pvalue(estimate.hot, estimate.cold, alternative), np.nan)
    qvalue = np.full(tested.shape, np.nan)
    for row, p, chosen in zip(qvalue, fields["pvalue"][:, :-1], tested, strict=True):
        row[chosen] = false_discovery_control(p[chosen])
    note = np.select(
        [valid, n == 0, makes == n, makes == 0, streaks == 0],
        ["", "no known outcome", "no miss", "no make", "no shot after k makes"],
        "too little variation to compare",
    )

    by_player = {name: values[:, :-1] for name, values in fields.items()}
    players = stack(k, data.players, by_player | {"qvalue": qvalue, "note": note[:, :-1]})
    league = pd.DataFrame(
        {"n_players": tested.sum(axis=1)}
        | {name: values[:, -1] for name, values in fields.items()}
        | {"note": np.where(valid[:, -1], "", "no player can be tested")},
        index=pd.Index(ks, name="k"),
    )
    null = _describe_null(within, within in ("game", game), probability is not None)
    return StreakResult(players, league if np.ndim(k) else league.iloc[0], null, alternative, k)
