"""The forward and backward passes on Gauss-Hermite nodes.

Write the state as ``mean + sd * z``, so that z is a standard normal chain with step correlation r.
A step of that chain multiplies the n-th Hermite polynomial by ``r**n`` (Mehler's formula). So a
function of z, known at the nodes, moves one step in three moves: change to the Hermite basis,
scale by ``r**n``, change back. No transition matrix is built, and a zero gap changes nothing.

Functions are stored times the square roots of the quadrature weights, which makes the change of
basis an orthogonal matrix. Its first row is the constant function 1.

The rule of order two has the nodes -1 and 1, and its step is exactly that of the two-state chain.
"""

import math
from functools import cache

import numpy as np
from scipy import special

from hothand._core.jit import kernel
from hothand._core.simd import exp, log
from hothand.form._blocks import DECAY, DECAY_SLOPE, UNIT_VARIANCE, UNIT_VARIANCE_SLOPE
from hothand.form._quadrature.laplace import BEND, CORRELATION, INFO, MEAN, PULL, SD, SHRINK, TILT

# The rows of the posterior means that a backward pass fills in. The first three concern the step
# into a row: the likelihood of what follows is differentiated once in this row's z, twice, and in
# the step's correlation.
SLOPE, CURVE, LINK, Z, Z_SQUARED = range(5)


@cache
def hermite_basis(order: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes, and the change of basis stacked on its inverse."""
    nodes = special.roots_hermitenorm(order)[0]
    basis = np.zeros((order + 1, order))
    basis[1] = np.exp(-(nodes**2) / 4)
    for n in range(1, order):
        basis[n + 1] = (nodes * basis[n] - math.sqrt(n - 1) * basis[n - 1]) / math.sqrt(n)
    basis = basis[1:] / np.linalg.norm(basis, axis=0)
    return nodes, np.stack([basis, basis.T])


def integrate(
    emission: np.ndarray, chain: np.ndarray, n_lanes: int, logs: np.ndarray, *, posterior: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Add each row's log-likelihood, given the rows before it, to `logs`.

    ``emission[j, t]`` is row t's density at node j. With `posterior`, the results are the nodes'
    posterior weights, and the posterior means.
    """
    m, grid = len(emission), (len(logs) // n_lanes, n_lanes)
    (nodes, basis), (weights, series) = hermite_basis(m), np.empty((2, m, *grid))
    correlation, scale = chain[CORRELATION].reshape(grid), np.empty(grid)
    arrays = emission.reshape(m, *grid), correlation, basis, weights, series, scale
    _forward(*arrays, logs.reshape(grid))
    means = np.zeros((5 * posterior, *grid))
    if posterior:
        _backward(*arrays, nodes, means)
    return weights.reshape(m, -1), means.reshape(-1, len(logs))


def moments(chain: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn the posterior means of z and its square into those of the state and its square."""
    mean = chain[MEAN] + chain[SD] * means[Z]
    return mean, mean**2 + chain[SD] ** 2 * (means[Z_SQUARED] - means[Z] ** 2)


@kernel
def to_emissions(
    values: np.ndarray, chain: np.ndarray, nodes: np.ndarray, peak: np.ndarray
) -> None:
    """Turn log-densities at the nodes into emissions, in place.

    The chain's parabola is taken off, and then each row's largest value, which `peak` receives.
    """
    for j in range(len(nodes)):
        node = nodes[j]
        for t in range(len(peak)):
            state = chain[MEAN, t] + chain[SD, t] * node
            values[j, t] -= state * (chain[TILT, t] - chain[BEND, t] * state / 2)
        for t in range(len(peak)):
            peak[t] = values[j, t] if j == 0 else max(peak[t], values[j, t])
    for j in range(len(nodes)):
        for t in range(len(peak)):
            values[j, t] = exp(values[j, t] - peak[t])


@kernel
def change_basis(matrix: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to ``matrix.T @ values``, with the longer axis in the innermost loop."""
    m, n_lanes = values.shape
    if n_lanes == 1:
        for i in range(m):
            out[i, 0] = matrix[0, i] * values[0, 0]
        for j in range(1, m):
            value = values[j, 0]
            for i in range(m):
                out[i, 0] += matrix[j, i] * value
        return
    for i in range(m):  # Two rows at a time, which halves the writes.
        a, b = matrix[0, i], matrix[m - 1, i] * (m % 2 == 0)
        for lane in range(n_lanes):
            out[i, lane] = a * values[0, lane] + b * values[m - 1, lane]
        for j in range(1, m - 1, 2):
            a, b = matrix[j, i], matrix[j + 1, i]
            for lane in range(n_lanes):
                out[i, lane] += a * values[j, lane] + b * values[j + 1, lane]


@kernel
def _forward(
    emission: np.ndarray,
    correlation: np.ndarray,
    basis: np.ndarray,
    filtered: np.ndarray,
    series: np.ndarray,
    scale: np.ndarray,
    logs: np.ndarray,
) -> None:
    """Run the forward algorithm. Arrays are indexed by node, step and lane.

    `filtered` receives the density of z given the outcomes so far, `scale` the factor that
    normalised it, and `series` the Hermite series of the row before. The logs of the factors are
    added to `logs`.
    """
    m, n_steps, n_lanes = emission.shape
    to_nodes, to_series = basis[0], basis[1]
    now, work = np.zeros((m, n_lanes)), np.zeros((m, n_lanes))
    power, inverse = np.zeros(n_lanes), np.zeros(n_lanes)
    for t in range(n_steps):
        change_basis(to_series, now, work)
        for lane in range(n_lanes):  # A sequence starts with r = 0, which leaves only this term.
            work[0, lane] = power[lane] = 1.0
            scale[t, lane] = 0.0
        for n in range(m):
            for lane in range(n_lanes):
                series[n, t, lane] = work[n, lane]
                work[n, lane] *= power[lane]
                power[lane] *= correlation[t, lane]
        change_basis(to_nodes, work, now)
        for j in range(m):
            for lane in range(n_lanes):
                now[j, lane] *= emission[j, t, lane]
                scale[t, lane] += now[j, lane] * to_nodes[0, j]
        for lane in range(n_lanes):
            logs[t, lane] += log(scale[t, lane]) if scale[t, lane] > 1e-305 else np.nan
            inverse[lane] = 1 / scale[t, lane]
        for j in range(m):
            for lane in range(n_lanes):
                filtered[j, t, lane] = now[j, lane] = now[j, lane] * inverse[lane]


@kernel
def _backward(
    emission: np.ndarray,
    correlation: np.ndarray,
    basis: np.ndarray,
    filtered: np.ndarray,
    series: np.ndarray,
    scale: np.ndarray,
    nodes: np.ndarray,
    means: np.ndarray,
) -> None:
    """Turn `filtered` into posterior weights, and fill in the posterior `means`."""
    m, n_steps, n_lanes = emission.shape
    to_nodes, to_series = basis[0], basis[1]
    ahead, work = np.zeros((m, n_lanes)), np.zeros((m, n_lanes))
    power, older, inverse = np.zeros(n_lanes), np.zeros(n_lanes), np.zeros(n_lanes)
    for lane in range(n_lanes):
        work[0, lane] = 1.0
    for t in range(n_steps - 1, -1, -1):
        change_basis(to_nodes, work, ahead)
        for lane in range(n_lanes):
            inverse[lane] = 1 / scale[t, lane]
        for j in range(m):
            for lane in range(n_lanes):
                filtered[j, t, lane] *= ahead[j, lane]
                ahead[j, lane] *= emission[j, t, lane] * inverse[lane]
            for lane in range(n_lanes):
                means[Z, t, lane] += filtered[j, t, lane] * nodes[j]
                means[Z_SQUARED, t, lane] += filtered[j, t, lane] * nodes[j] * nodes[j]
        change_basis(to_series, ahead, work)
        for lane in range(n_lanes):
            power[lane], older[lane] = 1.0, 0.0
        for n in range(1, m):
            root = math.sqrt(n)  # The n-th polynomial's derivative is this times the one before.
            for lane in range(n_lanes):
                term, old = work[n, lane], series[n - 1, t, lane] * power[lane] * root
                means[SLOPE, t, lane] += old * term
                means[CURVE, t, lane] += older[lane] * root * term
                means[LINK, t, lane] += series[n, t, lane] * power[lane] * n * term
                older[lane] = old
                power[lane] *= correlation[t, lane]
                work[n, lane] = term * power[lane]


@kernel
def own_scores(
    laid: np.ndarray,
    sigma: float,
    n_lanes: int,
    chain: np.ndarray,
    means: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill in each step's share of the log-likelihood's derivatives in the rate and sigma**2.

    For a step ``S = a * S_before + Normal(0, q)``, let L(S) be the likelihood of all that follows.
    The derivative in a is the posterior mean of ``S_before * L' / L``, and in q of ``L'' / 2L``.
    L is the chain's parabola times the function whose derivatives the backward pass took.
    """
    for t in range(laid.shape[1]):
        before = np.uint64(max(t - n_lanes, 0))  # What comes before a first row does not matter.
        centre, sd = chain[MEAN, before], chain[SD, before]
        first = centre + sd * means[Z, before]
        second = centre * (2 * first - centre) + sd * sd * means[Z_SQUARED, before]
        shrink = chain[SHRINK, t]
        to_form = shrink / chain[SD, t]
        slope, curve = to_form * means[SLOPE, t], to_form * to_form * means[CURVE, t]
        z_slope = chain[CORRELATION, t] * means[CURVE, t] + means[LINK, t]
        form_slope = centre * slope + sd * to_form * z_slope
        pull, info = shrink * chain[PULL, t], shrink * chain[INFO, t]
        drag = info * laid[DECAY, t]
        d_a = pull * first - drag * second + form_slope
        d_q = pull * (pull / 2 - drag * first + slope) + drag * (drag * second / 2 - form_slope)
        d_q += (curve - info) / 2
        out[0, t] = d_a * laid[DECAY_SLOPE, t] + d_q * sigma * sigma * laid[UNIT_VARIANCE_SLOPE, t]
        out[1, t] = d_q * laid[UNIT_VARIANCE, t]
