"""What both forms of the streak test hand back, and how tails become a p-value."""

from typing import NamedTuple

import numpy as np

from hothand._core.checks import require_choice

ALTERNATIVES = {
    "hot": "hot",
    "cold": "cold",
    "two-sided": "two-sided",
    "greater": "hot",
    "less": "cold",
}


class Estimate(NamedTuple):
    """Arrays with a row for each k, and a column for each player and then one for the league.

    `std_error` is NaN where there is no test. `hot` and `cold` are the one-sided p-values.
    """

    expected: np.ndarray
    effect: np.ndarray
    std_error: np.ndarray
    low: np.ndarray
    high: np.ndarray
    hot: np.ndarray
    cold: np.ndarray


def direction(alternative: str) -> str:
    """Check `alternative`, and translate SciPy's words for it."""
    require_choice("alternative", alternative, ALTERNATIVES)
    return ALTERNATIVES[alternative]


def pvalue(hot: np.ndarray, cold: np.ndarray, alternative: str) -> np.ndarray:
    """Pick a one-sided p-value, or double the smaller."""
    both = np.minimum(2 * np.minimum(hot, cold), 1)
    return {"hot": hot, "cold": cold, "two-sided": both}[direction(alternative)]


def with_league(values: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """Append the sum over tested players as a last column."""
    values = np.broadcast_to(values, tested.shape)
    return np.column_stack([values, np.where(tested, values, 0).sum(axis=1)])
