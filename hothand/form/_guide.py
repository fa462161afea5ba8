"""The Gaussian chain on which the Hermite nodes are laid.

By default it is the prior of form. When the outcomes pin form down far more tightly than the prior
does, or pull it far into the prior's tail, few of the prior's nodes land where they matter. Each
outcome's log-density is then replaced by a parabola, ``tilt * S - bend * S**2 / 2``. Prior times
parabolas is again a Gaussian chain (Laplace's approximation), and the quadrature is left only the
ratio of the true densities to the parabolas. Any parabolas give the same likelihood in the limit;
good ones need few nodes.
"""

import math

import numpy as np

from hothand._core.jit import kernel
from hothand.form._families import Family

# The rows of a guide. INFO and PULL are the bend and the tilt of all parabolas from this row on;
# they shrink the step into this row by the factor SHRINK.
TILT, BEND, INFO, PULL, SHRINK, MEAN, SD, CORRELATION = range(8)


@kernel
def _look_ahead(steps: np.ndarray, index: np.ndarray, variance: float, guide: np.ndarray) -> None:
    """Gather the parabolas backwards in time."""
    info = pull = 0.0
    for t in range(len(index) - 1, -1, -1):
        a, q = steps[index[t], 0], variance * steps[index[t], 1]
        info += guide[BEND, t]
        pull += guide[TILT, t]
        shrink = 1 / (1 + q * info)
        guide[INFO, t], guide[PULL, t], guide[SHRINK, t] = info, pull, shrink
        info *= a * a * shrink
        pull *= a * shrink


@kernel
def _marginals(steps: np.ndarray, index: np.ndarray, variance: float, guide: np.ndarray) -> None:
    """Fill in each row's mean and SD, and its correlation with the row before."""
    mean = square = sd = 0.0
    for t in range(len(index)):
        a = guide[SHRINK, t] * steps[index[t], 0]
        q = guide[SHRINK, t] * variance * steps[index[t], 1]
        mean = a * mean + q * guide[PULL, t]
        square = a * a * square + q
        before, sd = sd, math.sqrt(square)
        guide[MEAN, t], guide[SD, t], guide[CORRELATION, t] = mean, sd, a * before / sd


def prior_guide(steps: np.ndarray, index: np.ndarray, variance: float) -> np.ndarray:
    """Return the guide with no parabolas.

    `steps` is the process's table, `index` picks each row's line of it, and `variance` is sigma**2.
    """
    guide = np.zeros((8, len(index)))
    guide[SHRINK] = 1
    _marginals(steps, index, variance, guide)
    return guide


def laplace_guide(
    family: Family,
    y: np.ndarray,
    eta: np.ndarray,
    alpha: float,
    steps: np.ndarray,
    index: np.ndarray,
    variance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit the parabolas at the most likely path, which Newton's method finds.

    Returns the guide, and each row's share of the log of the prior mean of exp(parabolas).
    """
    guide = np.empty((8, len(y)))
    path = np.zeros(len(y))
    for iteration in range(60):
        score, guide[BEND] = family.slopes(y, eta + path, alpha)
        guide[TILT] = score + guide[BEND] * path
        _look_ahead(steps, index, variance, guide)
        _marginals(steps, index, variance, guide)
        move = guide[MEAN] - path
        if np.abs(move).max() < 1e-4:
            break
        # Full steps overshoot where the density is far from a parabola.
        path += np.clip(move, -1, 1) * (1 if iteration < 15 else 0.5)
    spread = variance * steps[index, 1] * guide[SHRINK]
    return guide, (np.log(guide[SHRINK]) + spread * guide[PULL] ** 2) / 2
