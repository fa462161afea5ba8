"""What both forms of the streak test hand back, and how tails become a p-value."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hothand._core.checks import require_choice
from hothand.streaks._shots import ratio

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


def pvalue(hot: ArrayLike, cold: ArrayLike, alternative: str) -> np.ndarray:
    """Pick a one-sided p-value, or double the smaller."""
    both = np.minimum(2 * np.minimum(hot, cold), 1)
    return np.asarray({"hot": hot, "cold": cold, "two-sided": both}[direction(alternative)])


def limit(
    effect: np.ndarray, margin: np.ndarray, rate: np.ndarray, share: np.ndarray
) -> np.ndarray:
    """Return one end of an interval, given the signed `margin` that holds with no effect.

    An effect moves the make probability of the streak shots, a `share` of all shots, away from
    `rate`, and so changes their variance. As in Wilson's interval for a proportion, the end is
    the effect that lies its own margin away from the estimate: the root of a quadratic.
    """
    scale = ratio(margin**2, rate * (1 - rate))
    a = 1 + scale * (share**3 + (1 - share) ** 3)
    b = effect + scale * (0.5 - rate) * (1 - 2 * share)
    root = np.sqrt(np.maximum(b * b - a * (effect**2 - margin**2), 0))
    return (b + np.sign(margin) * root) / a


def with_league(values: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """Append the sum over tested players as a last column."""
    values = np.broadcast_to(values, tested.shape)
    return np.column_stack([values, np.where(tested, values, 0).sum(axis=1)])
