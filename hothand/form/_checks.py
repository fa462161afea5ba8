"""Summaries of outcomes that a model should be able to reproduce."""

import numpy as np

from hothand.form._problem import Problem

CHECKS = (
    "spread of outcomes",
    "correlation with the last outcome",
    "correlation with the one before",
    "spread of sequence totals",
)


def check_statistics(problem: Problem, eta: np.ndarray, y: np.ndarray) -> list[float]:
    """Compute `CHECKS` on the outcomes `y`, less their means with no form.

    Spreads are ratios to what independent Bernoulli or Poisson outcomes would give.
    """
    error, variance = problem.family.slopes(y, eta, 0.0)
    starts = problem.rows.starts
    sequence = np.repeat(np.arange(len(starts) - 1), np.diff(starts))

    def correlation(lag: int) -> float:
        pair = sequence[lag:] == sequence[:-lag]
        later, earlier = error[lag:][pair], error[:-lag][pair]
        return (later * earlier).sum() / (np.sqrt((later**2).sum() * (earlier**2).sum()) or 1)

    totals, expected = np.add.reduceat(error, starts[:-1]), variance.sum() or 1
    return [
        (error**2).sum() / expected,
        correlation(1),
        correlation(2),
        (totals**2).sum() / expected,
    ]
