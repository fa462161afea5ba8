"""The forward and backward passes on Gauss-Hermite nodes.

Write form as ``mean + sd * z``, so that z is a standard normal chain with step correlation r.
A step of that chain multiplies the n-th Hermite polynomial by ``r**n`` (Mehler's formula). So a
function of z, known at the nodes, moves one step in three moves: change to the Hermite basis,
scale by ``r**n``, change back. No transition matrix is built, and a zero gap costs nothing.

Functions are stored times the square roots of the quadrature weights, which makes the change of
basis an orthogonal matrix. Its first row is the constant function 1.
"""

import math
from functools import cache

import numpy as np
from scipy import special

from hothand._core.jit import inline, kernel
from hothand._core.simd import exp
from hothand.form._families import NEGATIVE_BINOMIAL, alpha_slope, log_density, slopes
from hothand.form._guide import BEND, CORRELATION, INFO, MEAN, PULL, SD, SHRINK, TILT

# The rows of the posterior means that a backward pass fills in. The first three concern the step
# into a row: the likelihood of what follows is differentiated once in this row's z, twice, and in
# the step's correlation.
SLOPE, CURVE, LINK, Z, Z_SQUARED, ETA_SCORE, ALPHA_SCORE = range(7)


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


@kernel
def emissions(
    family: int,
    y: np.ndarray,
    eta: np.ndarray,
    alpha: float,
    guide: np.ndarray,
    nodes: np.ndarray,
    out: np.ndarray,
    peak: np.ndarray,
) -> None:
    """Fill ``out[j, t]`` with row t's density at node j, over its parabola and over exp(peak)."""
    for j in range(len(nodes)):
        node = nodes[j]
        for t in range(len(y)):
            form = guide[MEAN, t] + guide[SD, t] * node
            value = log_density(family, y[t], eta[t] + form, alpha)
            value -= form * (guide[TILT, t] - guide[BEND, t] * form / 2)
            out[j, t] = 0.0 if np.isnan(y[t]) else value
        for t in range(len(y)):
            peak[t] = out[j, t] if j == 0 else max(peak[t], out[j, t])
    for j in range(len(nodes)):
        for t in range(len(y)):
            out[j, t] = exp(out[j, t] - peak[t])


@inline
def _change(m: int, matrix: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to ``values @ matrix``."""
    for i in range(m):
        out[i] = values[0] * matrix[0, i]
    for j in range(1, m):
        value = values[j]
        for i in range(m):
            out[i] += value * matrix[j, i]


@kernel
def forward(
    emission: np.ndarray,
    guide: np.ndarray,
    basis: np.ndarray,
    filtered: np.ndarray,
    series: np.ndarray,
    scale: np.ndarray,
) -> None:
    """Run the forward algorithm.

    ``filtered[:, t]`` receives the density of z given the outcomes up to row t, ``scale[t]`` the
    factor that normalised it, and ``series[t]`` the Hermite series of the row before.
    """
    m, n = emission.shape
    to_nodes, to_series = basis[0], basis[1]
    now, work = np.zeros(m), np.zeros(m)
    for t in range(n):
        r = guide[CORRELATION, t]
        if r != 1:  # A sequence starts with r = 0, which forgets all but the constant term.
            _change(m, to_series, now, work)
            power = work[0] = 1.0
            for j in range(m):
                series[t, j] = work[j]
                work[j] *= power
                power *= r
            _change(m, to_nodes, work, now)
        total = 0.0
        for j in range(m):
            now[j] *= emission[j, t]
            total += now[j] * to_nodes[0, j]
        scale[t] = total
        for j in range(m):
            now[j] *= 1 / total
            filtered[j, t] = now[j]


@kernel
def backward(
    emission: np.ndarray,
    guide: np.ndarray,
    basis: np.ndarray,
    filtered: np.ndarray,
    series: np.ndarray,
    scale: np.ndarray,
    means: np.ndarray,
) -> None:
    """Turn `filtered` into posterior weights, and fill in SLOPE, CURVE and LINK."""
    m, n = emission.shape
    to_nodes, to_series = basis[0], basis[1]
    ahead, work, root = np.zeros(m), np.zeros(m), np.zeros(m)
    for j in range(m):
        ahead[j], root[j] = to_nodes[0, j], math.sqrt(j)
    for t in range(n - 1, -1, -1):
        r, inverse = guide[CORRELATION, t], 1 / scale[t]
        for j in range(m):
            filtered[j, t] *= ahead[j]
            ahead[j] *= emission[j, t] * inverse
        if r != 1:
            _change(m, to_series, ahead, work)
            # The derivative of the n-th polynomial is sqrt(n) times the one before it.
            slope = curve = link = older = 0.0
            power = 1.0
            for j in range(1, m):
                old = series[t, j - 1] * power
                slope += old * root[j] * work[j]
                curve += older * root[j - 1] * root[j] * work[j]
                link += series[t, j] * power * j * work[j]
                older = old
                power *= r
                work[j] *= power
            means[SLOPE, t], means[CURVE, t], means[LINK, t] = slope, curve, link
            _change(m, to_nodes, work, ahead)


@kernel
def average(
    family: int,
    y: np.ndarray,
    eta: np.ndarray,
    alpha: float,
    guide: np.ndarray,
    nodes: np.ndarray,
    weights: np.ndarray,
    means: np.ndarray,
) -> None:
    """Fill in the posterior means of z, its square and the scores (Fisher's identity)."""
    for j in range(len(nodes)):
        node = nodes[j]
        for t in range(len(y)):
            means[Z, t] += weights[j, t] * node
            means[Z_SQUARED, t] += weights[j, t] * node * node
        for t in range(len(y)):
            score = slopes(family, y[t], eta[t] + guide[MEAN, t] + guide[SD, t] * node, alpha)[0]
            means[ETA_SCORE, t] += 0.0 if np.isnan(y[t]) else weights[j, t] * score
        if family == NEGATIVE_BINOMIAL:
            for t in range(len(y)):
                score = alpha_slope(y[t], eta[t] + guide[MEAN, t] + guide[SD, t] * node, alpha)
                means[ALPHA_SCORE, t] += 0.0 if np.isnan(y[t]) else weights[j, t] * score


@kernel
def process_scores(
    steps: np.ndarray, index: np.ndarray, variance: float, guide: np.ndarray, means: np.ndarray
) -> tuple[float, float]:
    """Return the derivatives of the log-likelihood in the rate and in sigma**2.

    For a step ``S = a * S_before + Normal(0, q)``, let L(S) be the likelihood of all that follows.
    The derivative in a is the posterior mean of ``S_before * L' / L``, and in q of ``L'' / 2L``.
    L is the guide's parabola times the function whose derivatives the backward pass took.
    """
    d_rate = d_variance = 0.0
    centre = sd = first = second = 0.0  # The row before: its guide, and its posterior moments.
    for t in range(len(index)):
        i, shrink = index[t], guide[SHRINK, t]
        to_form = shrink / guide[SD, t]
        slope, curve = to_form * means[SLOPE, t], to_form * to_form * means[CURVE, t]
        z_slope = guide[CORRELATION, t] * means[CURVE, t] + means[LINK, t]
        form_slope = centre * slope + sd * to_form * z_slope
        pull, info = shrink * guide[PULL, t], shrink * guide[INFO, t]
        drag = info * steps[i, 0]
        d_a = pull * first - drag * second + form_slope
        d_q = pull * (pull / 2 - drag * first + slope) + drag * (drag * second / 2 - form_slope)
        d_q += (curve - info) / 2
        d_rate += d_a * steps[i, 2] + d_q * variance * steps[i, 3]
        d_variance += d_q * steps[i, 1]
        centre, sd = guide[MEAN, t], guide[SD, t]
        first = centre + sd * means[Z, t]
        second = centre * (2 * first - centre) + sd * sd * means[Z_SQUARED, t]
    return d_rate, d_variance
