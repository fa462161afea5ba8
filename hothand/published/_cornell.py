"""The Cornell shooting experiment of Gilovich, Vallone and Tversky (1985), raw and corrected."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from hothand._core.checks import require_count
from hothand._core.pvalues import monte_carlo_pvalue
from hothand._core.random import Seed
from hothand.datasets import cornell
from hothand.published._grade import Row, grade
from hothand.streaks import expected_difference

TITLE = "Cornell shooters"
CORRECTED = 13  # Percentage points, from Miller and Sanjurjo (2018).
STREAKY_SHOOTERS = 1  # After correcting for many tests, from Ritzwoller and Romano (2022).


def _rates(made: np.ndarray, k: int) -> list[np.ndarray]:
    """Return the make rates after k makes and after k misses, along the last axis."""
    before = sum(np.moveaxis(sliding_window_view(made[..., :-1], k, axis=-1), -1, 0))
    streaks = (np.equal(before, k), np.equal(before, 0))
    with np.errstate(invalid="ignore"):
        return [(made[..., k:] * s).sum(axis=-1) / s.sum(axis=-1) for s in streaks]


def cornell_shooters(k: int = 3, *, n_resamples: int = 9999, rng: Seed = None) -> pd.DataFrame:
    """Compare each Cornell shooter's make rate after `k` makes with that after `k` misses.

    Parameters
    ----------
    k : int
        The streak length, at most 10.
    n_resamples : int
        Shuffles of each shooter's shots, from 99 to 100,000.
    rng : int or numpy.random.Generator, optional
        Seeds the shuffles.

    Returns
    -------
    DataFrame
        One row for each shooter who has shots after both kinds of streak: ``n``, the make
        ``rate``, ``after_makes``, ``after_misses``, their ``raw`` difference, its ``bias`` from
        `expected_difference`, the ``corrected`` difference, and from the shuffles a ``std_error``
        and a one-sided ``pvalue``.

    Examples
    --------
    >>> import hothand as hh
    >>> shooters = hh.published.cornell_shooters(n_resamples=99, rng=0)
    >>> bool(shooters.bias.mean() < -0.05)  # On 100 shots, the bias is over five points.
    True
    """
    require_count("k", k, high=10)
    require_count("n_resamples", n_resamples, low=99, high=100_000)
    generator, rows = np.random.default_rng(rng), {}
    for player, shots in cornell().groupby("player", observed=True):
        made = shots["made"].to_numpy(np.int8)
        after_makes, after_misses = _rates(made, k)
        raw = after_makes - after_misses
        if np.isnan(raw):
            continue
        null = np.subtract(*_rates(generator.permuted(np.tile(made, (n_resamples, 1)), axis=1), k))
        null = null[~np.isnan(null)]
        bias = expected_difference(len(made), k, made.mean())
        pvalue = float(monte_carlo_pvalue(raw, null, "hot"))
        rates = made.mean(), after_makes, after_misses
        rows[player] = len(made), *rates, raw, bias, raw - bias, null.std(), pvalue
    names = ["n", "rate", "after_makes", "after_misses", "raw", "bias", "corrected"]
    names += ["std_error", "pvalue"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=names).rename_axis("player")


def compare() -> Iterator[Row]:
    """Recompute three published conclusions about the rate after three makes and three misses.

    A number is reproduced if ours rounds to it. "No evidence" is if our 95% interval covers 0.
    """
    shooters = cornell_shooters(rng=0)
    raw, corrected = 100 * shooters[["raw", "corrected"]].mean()
    margin = 100 * 1.96 * np.linalg.norm(shooters["std_error"]) / len(shooters)
    quantity = "After three makes less after three misses, points (Gilovich et al.)"
    yield quantity, "no evidence", f"{raw:+.1f} ± {margin:.1f}", grade(abs(raw) < margin)

    quantity = "The same, corrected for selection bias (Miller and Sanjurjo)"
    ours = f"{corrected:+.1f} ± {margin:.1f}"
    yield quantity, f"{CORRECTED:+d}", ours, grade(round(corrected) == CORRECTED)

    quantity = "Streaky shooters, allowing for many tests (Ritzwoller and Romano)"
    streaky = int((shooters["pvalue"] <= 0.05 / len(shooters)).sum())
    yield quantity, str(STREAKY_SHOOTERS), str(streaky), grade(streaky == STREAKY_SHOOTERS)
