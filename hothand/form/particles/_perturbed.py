"""One pass of iterated filtering: a filter in which each particle has its own parameters.

The swarm is an array with a row a parameter and a column a particle. Its rows are the
coefficients and then, whether or not the model has them, the rate, sigma and k. Each parameter
is held on the scale on which it walks.
"""

import math

import numpy as np

from hothand._core.jit import inline, kernel
from hothand._core.random import random_bits
from hothand._core.simd import exp, log1p
from hothand.form._families import MIN_ALPHA, NEGATIVE_BINOMIAL, log_density
from hothand.form._processes import transition
from hothand.form.particles._swarm import fill_normal, inherit, resample, weigh

PLAIN, LOG, ATANH = range(3)
RATE, SIGMA, K = -3, -2, -1


@inline
def natural(scale: int, x: float) -> float:
    """Undo a parameter's scale."""
    if scale == PLAIN:
        return x
    return exp(x) if scale == LOG else 1 - 2 / (1 + exp(2 * min(max(x, -15.0), 15.0)))


@kernel
def _walk(key: np.uint64, sd: float, values: np.ndarray, noise: np.ndarray) -> None:
    if sd > 0:
        fill_normal(key, noise)
        for j in range(len(values)):
            values[j] += sd * noise[j]


@kernel
def _add_term(x: float, scale: int, values: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(values)):
        out[j] += x * natural(scale, values[j])


@kernel
def _move(
    process: int,
    gap: float,
    swarm: np.ndarray,
    scales: np.ndarray,
    noise: np.ndarray,
    form: np.ndarray,
) -> None:
    """Move each particle's form over a gap, by its own rate and sigma. It overwrites `noise`."""
    rates, sigmas = swarm[RATE], swarm[SIGMA]
    rate_scale, sigma_scale = scales[RATE], scales[SIGMA]
    for j in range(len(form)):
        noise[j] *= natural(sigma_scale, sigmas[j])
    for j in range(len(form)):
        a, g, _, _ = transition(process, natural(rate_scale, rates[j]), gap)
        form[j] = a * form[j] + math.sqrt(g) * noise[j]


@kernel
def _score(family: int, y: float, alpha: np.ndarray, eta: np.ndarray) -> None:
    """Turn predictors into log weights, with the terms that differ when each has its own k."""
    for j in range(len(eta)):
        eta[j] = log_density(family, y, eta[j], alpha[j])
    if family == NEGATIVE_BINOMIAL and y > 50:
        for j in range(len(eta)):
            k = 1 / alpha[j]
            eta[j] += math.lgamma(y + k) - math.lgamma(k) - y * math.log(k)
    elif family == NEGATIVE_BINOMIAL:  # The same, as a short sum that vectorises.
        for i in range(1, int(y)):
            for j in range(len(eta)):
                eta[j] += log1p(i * alpha[j])


@kernel
def _select(values: np.ndarray, parents: np.ndarray, spare: np.ndarray) -> None:
    inherit(values, parents, spare)
    for j in range(len(values)):
        values[j] = spare[j]


@kernel
def perturbed_filter(
    family: int,
    process: int,
    y: np.ndarray,
    design: tuple[np.ndarray, np.ndarray, np.ndarray],
    gaps: np.ndarray,
    first: np.ndarray,
    scales: np.ndarray,
    start_sd: np.ndarray,
    row_sd: np.ndarray,
    cooling: np.ndarray,
    key: np.uint64,
    swarm: np.ndarray,
) -> float:
    """Update `swarm` by one pass over the rows; return the log-likelihood, less log y! terms.

    `design` is a sparse matrix's row pointers, columns and values, and `first` marks the rows
    that begin a sequence. A parameter takes a step of `start_sd` before the pass and of `row_sd`
    at each row that uses it, both times that row's `cooling`.
    """
    pointers, columns, values = design
    size, n = swarm.shape
    form, spare, eta, alpha = np.zeros(n), np.empty(n), np.empty(n), np.zeros(n)
    weights, parents = np.empty(n, np.int64), np.empty(n + 1, np.uint32)
    for p in range(size):
        _walk(random_bits(key, len(y) + p), cooling[0] * start_sd[p], swarm[p], spare)
    loglik = 0.0
    for t in range(len(y)):
        row_key = random_bits(key, t)
        for p in range(size + RATE, size):
            _walk(random_bits(row_key, p + 1), cooling[t] * row_sd[p], swarm[p], spare)
        if first[t]:
            form.fill(0.0)
        fill_normal(random_bits(row_key, size + 1), spare)
        _move(process, gaps[t], swarm, scales, spare, form)
        if math.isnan(y[t]):
            continue

        for j in range(n):
            eta[j] = form[j]
        for i in range(pointers[t], pointers[t + 1]):
            p = columns[i]
            _walk(random_bits(row_key, p + 1), cooling[t] * row_sd[p], swarm[p], spare)
            _add_term(values[i], scales[p], swarm[p], eta)
        if family == NEGATIVE_BINOMIAL:
            k, scale = swarm[K], scales[K]
            for j in range(n):
                alpha[j] = max(1 / natural(scale, k[j]), MIN_ALPHA)
        _score(family, y[t], alpha, eta)

        loglik += weigh(eta, weights)[0]
        resample(row_key, weights, parents)
        for p in range(size):
            if start_sd[p] + row_sd[p] > 0:
                _select(swarm[p], parents, spare)
        _select(form, parents, spare)
    return loglik
