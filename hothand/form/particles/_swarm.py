"""What both particle methods do to a swarm: draw noise, weigh and resample."""

import math

import numpy as np

from hothand._core.jit import inline, kernel
from hothand._core.random import random_bits
from hothand._core.simd import exp, log

MAX_PARTICLES = 10_000_000
MAX_STEPS = 1e12  # particles * rows * passes: about an hour on one thread

_UNIT = 2.0**38  # MAX_PARTICLES weights of this size add up within 64 bits.
_IMPOSSIBLE = -(10**15)  # A log weight below this, or NaN, counts as a weight of 0.
_ROUNDER = 1.5 * 2.0**52  # Adding this leaves the nearest integer in a float's low bits.
_SINE_SERIES = tuple(np.float32((-1) ** n / math.factorial(2 * n + 1)) for n in range(6, -1, -1))
_COSINE_SERIES = tuple(np.float32((-1) ** n / math.factorial(2 * n)) for n in range(6, -1, -1))


def require_affordable(steps: float) -> None:
    """Raise if a job would move particles more than `MAX_STEPS` times."""
    if steps > MAX_STEPS:
        raise ValueError(
            f"These settings take {steps:.1e} particle steps, and the limit is {MAX_STEPS:.0e}. "
            "Use fewer particles, rows or passes over the data."
        )


@inline
def _direction(half_angle: np.float32) -> tuple[np.float32, np.float32]:
    """Return the sine and cosine of twice an angle within a right angle of 0, by their series."""
    sine = cosine = np.float32(0)
    for coefficient in _SINE_SERIES:
        sine = sine * (half_angle * half_angle) + coefficient
    for coefficient in _COSINE_SERIES:
        cosine = cosine * (half_angle * half_angle) + coefficient
    sine *= half_angle
    return (sine + sine) * cosine, cosine * cosine - sine * sine


@kernel
def normals(key: np.uint64, n: int) -> np.ndarray:
    """Draw `n` standard normals from the stream `key`, in single precision.

    A random radius and a random direction make a pair (Box-Muller). Short loops with no library
    call vectorise best.
    """
    half = (n + 1) // 2
    bits, out = np.empty(half, np.uint64), np.empty(2 * half, np.float32)
    for j in range(half):
        bits[j] = random_bits(key, j + 1)
    radii, angles = bits.view(np.uint32)[:half], bits.view(np.int32)[half:]
    first, second = out[:half], out[half:]
    for j in range(half):
        first[j] = -2 * log((radii[j] + 0.5) / 2.0**32)
    for j in range(half):
        radius = math.sqrt(first[j])
        sine, cosine = _direction(np.float32(angles[j]) * np.float32(math.pi / 2.0**32))
        first[j], second[j] = radius * sine, radius * cosine
    return out[:n]


@inline
def _whole(x: float) -> np.int64:
    """Round a number below 2**51 in size. Unlike a cast, this vectorises on every processor."""
    return np.float64(x + _ROUNDER).view(np.int64) - np.float64(_ROUNDER).view(np.int64)


@kernel
def weigh(log_weights: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Fill in the weights; return the log of their mean and the effective sample size.

    The weights are scaled to whole numbers, the largest near 2**38. Their sums are then exact
    in any order, which lets the loops vectorise. If no particle can explain the row, the log
    mean is minus infinity and the weights are equal.
    """
    top = np.int64(_IMPOSSIBLE)
    for j in range(len(weights)):
        top = max(top, _whole(log_weights[j] if log_weights[j] > _IMPOSSIBLE else _IMPOSSIBLE))
    total = squares = np.int64(0)
    for j in range(len(weights)):
        weight = exp(log_weights[j] - top) if log_weights[j] > _IMPOSSIBLE else 0.0
        weights[j] = _whole(weight * _UNIT)
        total += weights[j]
        squares += _whole(weight * weight * _UNIT)
    if total == 0:
        for j in range(len(weights)):
            weights[j] = 1
        return -np.inf, np.nan
    return top + math.log(total / _UNIT / len(weights)), total / _UNIT * total / squares


@kernel
def resample(key: np.uint64, weights: np.ndarray, parents: np.ndarray) -> None:
    """Choose each new particle's parent by systematic resampling.

    Lay the weights end to end and put a comb with one tooth a particle over them, at a random
    offset: each tooth picks a parent. A tooth's parent is the number of weights that end before
    it, so we count where they end and add up, with no search and no branch. `parents` has a
    spare entry, for those that end past the last tooth.
    """
    n = len(weights)
    total = 0
    for j in range(n):
        total += weights[j]
        parents[j] = 0
    offset = (np.uint16(random_bits(key, 0)) + 0.5) / 2.0**16
    teeth_per_weight = n / total
    end = 0
    for j in range(n - 1):
        end += weights[j]
        parents[np.uint32(end * teeth_per_weight + offset)] += 1
    parent = 0
    for j in range(n):
        parent += parents[j]
        parents[j] = parent


@kernel
def inherit(old: np.ndarray, parents: np.ndarray, new: np.ndarray) -> None:
    """Give each new particle its parent's value."""
    for j in range(len(new)):
        new[j] = old[parents[j]]
