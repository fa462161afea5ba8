"""The classic tools: conditional make rates, the runs test and the permutation test."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from hothand._core.checks import require_count
from hothand._core.random import Seed
from hothand._core.result import Result
from hothand.streaks._estimate import direction, pvalue
from hothand.streaks._resample import MAX_RESAMPLES, resample
from hothand.streaks._shots import (
    MAX_K,
    Columns,
    Data,
    Lengths,
    Shots,
    arrange,
    ratio,
    stack,
    streak_lengths,
)
from hothand.streaks._shuffled import compare


def make_rates(shots: Data, k: Lengths = 1, **columns: Unpack[Columns]) -> pd.DataFrame:
    """Tabulate each player's make rate after k makes and after k misses.

    These are raw rates, which streak selection bias pulls towards a cold hand. `streak_test`
    corrects for it.

    Parameters
    ----------
    shots, k, **columns
        As in `streak_test`, with the keywords ``player``, ``game``, ``outcome`` and ``time``.

    Returns
    -------
    DataFrame
        By player, or by k and player for a list `k`: ``n`` and ``rate`` over all shots, the
        same ``after_makes`` and ``after_misses``, and their ``difference``. A rate over no shots
        is blank, beside a count of 0.

    Examples
    --------
    >>> import hothand as hh
    >>> hh.make_rates([1, 1, 0, 0, 0, 1])[["n_after_makes", "after_makes"]]
            n_after_makes  after_makes
    player
    all                 2          0.5
    """
    ks, data = streak_lengths(k), arrange(shots, **columns)
    hot, makes = data.by_player(data.tally(ks)[1:])
    cold, misses = data.by_player(replace(data, made=1 - data.made).tally(ks)[1:])
    n = np.diff(data.groups)
    after_makes, after_misses = ratio(makes, hot), ratio(cold - misses, cold)
    table = {
        "n": n,
        "rate": ratio(data.makes(), n),
        "n_after_makes": hot,
        "after_makes": after_makes,
        "n_after_misses": cold,
        "after_misses": after_misses,
        "difference": after_makes - after_misses,
    }
    return stack(k, data.players, table)


def _one_player(shots: Data, within: str, columns: Columns) -> Shots:
    data = arrange(shots, within=within, **columns)
    if len(data.players) > 1:
        raise ValueError(
            f"This test takes one player's shots, not those of {len(data.players):,} players. "
            "Use streak_test for several."
        )
    return data


@dataclass(frozen=True, repr=False)
class RunsResult(Result):
    """The result of `runs_test`.

    Attributes
    ----------
    statistic, expected : float
        The number of runs, and its mean over all orders.
    zscore : float
        Their difference in standard deviations. Too few runs make it negative.
    pvalue : float
        From the normal approximation, with a continuity correction.
    alternative : str
        "hot", "cold" or "two-sided".

    Examples
    --------
    >>> import hothand as hh
    >>> hh.runs_test([1, 1, 1, 0, 0, 0]).expected
    4.0
    """

    statistic: int
    expected: float
    zscore: float
    pvalue: float
    alternative: str

    def _blocks(self) -> list[str | pd.DataFrame]:
        return [
            f"{self.statistic:,} runs against {self.expected:,.1f} expected: z = "
            f"{self.zscore:.2f}, p-value {self.pvalue:.2g} (alternative: {self.alternative})."
        ]


def runs_test(shots: Data, *, alternative: str = "hot", **columns: Unpack[Columns]) -> RunsResult:
    """Test one player for too few runs of makes and misses (Wald and Wolfowitz).

    Runs, and their null means and variances, are added up over games. A blank outcome ends one
    stretch of shots and starts another.

    Parameters
    ----------
    shots, alternative, **columns
        As in `streak_test`. A hot hand gives few runs.

    Returns
    -------
    RunsResult

    Examples
    --------
    >>> import hothand as hh
    >>> hh.runs_test([1] * 8 + [0] * 8)
    2 runs against 9.0 expected: z = -3.62, p-value 0.00038 (alternative: hot).
    """
    from scipy.special import ndtr

    data = _one_player(shots, "game", columns)
    edges = np.append(np.flatnonzero(data.depth == 0), len(data.made))
    n, makes = np.diff(edges), replace(data, groups=edges).makes()
    pairs = 2.0 * makes * (n - makes)
    expected = np.sum(1 + pairs / n)
    sd = np.sqrt(np.sum(pairs * (pairs - n) / n**2 / np.maximum(n - 1, 1)))
    if sd == 0:
        raise ValueError("Every order has the same number of runs: too few makes or misses.")
    runs = len(n) + np.count_nonzero(np.diff(data.made)[data.depth[1:] > 0])
    gap = runs - expected
    p = pvalue(ndtr((gap + 0.5) / sd), ndtr((0.5 - gap) / sd), alternative)
    return RunsResult(int(runs), float(expected), float(gap / sd), float(p), direction(alternative))


@dataclass(frozen=True, repr=False)
class PermutationResult(Result):
    """The result of `permutation_test`.

    Attributes
    ----------
    statistic : float
        The make rate after k makes.
    expected : float
        Its mean over the shuffles.
    pvalue : float
        Counts ties, and the observed order, as at least as extreme. It is never 0.
    null_distribution : ndarray
        The rate in each shuffle that has a shot after k makes.
    alternative : str
        "hot", "cold" or "two-sided".

    Examples
    --------
    >>> import hothand as hh
    >>> hh.permutation_test([1, 1, 0, 1, 0, 0], n_resamples=99, rng=0).null_distribution.shape
    (99,)
    """

    statistic: float
    expected: float
    pvalue: float
    null_distribution: np.ndarray
    alternative: str

    def _blocks(self) -> list[str | pd.DataFrame]:
        return [
            f"{self.statistic:.1%} after a streak against {self.expected:.1%} in shuffles: "
            f"p-value {self.pvalue:.2g} (alternative: {self.alternative})."
        ]


def permutation_test(
    shots: Data,
    k: int = 1,
    *,
    within: str = "game",
    alternative: str = "hot",
    n_resamples: int = 9999,
    rng: Seed = None,
    **columns: Unpack[Columns],
) -> PermutationResult:
    """Compare one player's make rate after k makes with the rates in shuffled orders.

    The p-value is the one that `streak_test` gives this player with the same `rng`. Use this
    function to see the null distribution.

    Parameters
    ----------
    shots, k, within, alternative, n_resamples, rng, **columns
        As in `streak_test`, with one value of `k`.

    Returns
    -------
    PermutationResult

    Examples
    --------
    >>> import hothand as hh
    >>> hh.permutation_test([1] * 15 + [0] * 15, n_resamples=19, rng=0).pvalue
    0.05
    """
    require_count("k", k, high=MAX_K)
    require_count("n_resamples", n_resamples, high=MAX_RESAMPLES)
    ks, data = streak_lengths(k), _one_player(shots, within, columns)
    _, streaks, hits = data.tally(ks).sum(axis=(1, 2))
    if not streaks:
        raise ValueError(f"No shot follows {k} makes in a row, so there is no rate to test.")
    if data.made.all():
        raise ValueError("There is no miss, so every order is the same.")
    counts = resample(data, 0, ks, data.keys(rng)[0], n_resamples)[:, 0]
    counts = counts[:, counts[0] > 0]
    rates, summary = counts[1] / counts[0], np.empty(5)
    compare(rates, hits / streaks, summary)
    _, mean, _, hot, cold = summary
    p = float(pvalue(hot, cold, alternative))
    return PermutationResult(float(hits / streaks), float(mean), p, rates, direction(alternative))
