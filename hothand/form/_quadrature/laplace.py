"""Adaptive quadrature: the Gaussian chain on which the Hermite nodes are laid.

By default it is the prior. When the outcomes pin the state down far more tightly than the prior
does, or pull it far into the prior's tail, few of the prior's nodes land where they matter. Each
outcome's log-density is then replaced by a parabola, ``tilt * S - bend * S**2 / 2``. Prior times
parabolas is again a Gaussian chain (Laplace's approximation), and the quadrature is left only the
ratio of the true densities to the parabolas. Any parabolas give the same likelihood in the limit;
good ones need few nodes.
"""

import math
from collections.abc import Callable

import numpy as np

from hothand._core.jit import kernel

# The rows of a chain. INFO and PULL are the bend and the tilt of all parabolas from this row on;
# they shrink the step into this row by the factor SHRINK.
TILT, BEND, INFO, PULL, SHRINK, MEAN, SD, CORRELATION = range(8)


@kernel
def _look_ahead(decay: np.ndarray, variance: np.ndarray, n_lanes: int, chain: np.ndarray) -> None:
    """Gather the parabolas backwards in time."""
    for t in range(len(decay) - 1, -1, -1):
        info, pull, after = chain[BEND, t], chain[TILT, t], t + n_lanes
        if after < len(decay):
            kept = chain[SHRINK, after] * decay[after]
            info += chain[INFO, after] * kept * decay[after]
            pull += chain[PULL, after] * kept
        chain[INFO, t], chain[PULL, t], chain[SHRINK, t] = info, pull, 1 / (1 + variance[t] * info)


@kernel
def _marginals(decay: np.ndarray, variance: np.ndarray, n_lanes: int, chain: np.ndarray) -> None:
    """Fill in each row's mean and SD, and its correlation with the row before."""
    mean, spread = np.zeros(n_lanes), np.zeros(n_lanes)
    for first in range(0, len(decay), n_lanes):
        for lane in range(n_lanes):
            t = np.uint64(first + lane)
            a, q = chain[SHRINK, t] * decay[t], chain[SHRINK, t] * variance[t]
            chain[MEAN, t] = mean[lane] = a * mean[lane] + q * chain[PULL, t]
            chain[CORRELATION, t] = a * a * spread[lane]
            chain[SD, t] = spread[lane] = a * a * spread[lane] + q
    for i in range(len(decay)):  # The square roots need not wait for each other.
        chain[SD, i] = sd = math.sqrt(chain[SD, i])
        chain[CORRELATION, i] = math.copysign(math.sqrt(chain[CORRELATION, i]) / sd, decay[i])


def prior_chain(decay: np.ndarray, variance: np.ndarray, n_lanes: int) -> np.ndarray:
    """Return the chain with no parabolas, from each step's decay and the variance that it adds."""
    chain = np.zeros((8, len(decay)))
    chain[SHRINK] = 1.0
    _marginals(decay, variance, n_lanes, chain)
    return chain


def laplace_chain(
    slopes: Callable[[np.ndarray, np.ndarray], np.ndarray],
    steps: tuple[np.ndarray, np.ndarray, int],
    tolerance: float,
    longest_move: float,
    chain: np.ndarray | None = None,
) -> np.ndarray:
    """Fit the parabolas at the most likely path, which Newton's method finds.

    Parameters
    ----------
    slopes : callable
        Given a path and its SDs, returns each log-density's slope there and minus its curvature.
    steps : tuple
        The arguments of `prior_chain`.
    tolerance : float
        Stop once the path moves by less than this many SDs.
    longest_move : float
        Full steps overshoot where a density is far from a parabola.
    chain : ndarray, optional
        One to go on from.
    """
    chain = np.zeros((8, len(steps[0]))) if chain is None else chain
    path = chain[MEAN].copy()
    for iteration in range(60):
        score, chain[BEND] = slopes(path, chain[SD])
        chain[TILT] = score + chain[BEND] * path
        _look_ahead(*steps, chain)
        _marginals(*steps, chain)
        if not _advance(path, chain, tolerance, longest_move, 1.0 if iteration < 15 else 0.5):
            break
    return chain


@kernel
def _advance(
    path: np.ndarray, chain: np.ndarray, tolerance: float, longest: float, share: float
) -> int:
    """Move `path` a `share` of the way to the mean, and count the rows that had far to go."""
    far = 0
    for t in range(len(path)):
        move = chain[MEAN, t] - path[t]
        far += abs(move) > min(tolerance * chain[SD, t], longest / 4)
        path[t] += share * min(max(move, -longest), longest)
    return far


def log_mass(chain: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Return each row's share of the log of the prior mean of exp(parabolas)."""
    return (np.log(chain[SHRINK]) + variance * chain[SHRINK] * chain[PULL] ** 2) / 2
