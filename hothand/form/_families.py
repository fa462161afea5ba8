"""Observation models: how an outcome y depends on its linear predictor eta.

=================  ==============  ======================  ===========
Family             Mean            Variance                ``shape``
=================  ==============  ======================  ===========
bernoulli          p = expit(eta)  p (1 - p)
binomial           n p             n p (1 - p)             n
poisson            m = exp(eta)    m
negative_binomial  m               m + m**2 / k            alpha = 1/k
gaussian           eta             noise**2                alpha = noise**2
=================  ==============  ======================  ===========

Each density is written once, and serves the quadrature, the grid and the particles. Loops over
them are compiled for one family at a time, so that they vectorise.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from hothand._core.jit import inline, kernel
from hothand._core.simd import exp, log1p

BERNOULLI, BINOMIAL, POISSON, NEGATIVE_BINOMIAL, GAUSSIAN = range(5)
MAX_COUNT = 1_000_000
MIN_ALPHA = 1e-9  # Stands for k = infinity.


@inline
def bernoulli(y: float, eta: float) -> tuple[float, float]:
    """Return the probability of the outcome y, and of the other outcome."""
    odds_against = exp(min((1 - 2 * y) * eta, 700.0))
    chance = 1 / (1 + odds_against)
    return chance, odds_against * chance


@inline
def log_density(family: int, y: float, eta: float, shape: float) -> float:
    """Return log Pr(y | eta), less the terms free of eta, which `Family.log_constant` gives."""
    if family <= BINOMIAL:
        n = shape if family == BINOMIAL else 1.0
        return y * eta - n * (max(eta, 0.0) + log1p(exp(-abs(eta))))
    if family == POISSON:
        return y * eta - exp(eta)
    if family == GAUSSIAN:
        return -((y - eta) ** 2) / (2 * shape)
    eta = min(eta, 600.0)
    return y * eta - (y + 1 / shape) * log1p(shape * exp(eta))


@inline
def slopes(family: int, y: float, eta: float, shape: float) -> tuple[float, float]:
    """Return the first derivative of `log_density` in eta, and minus the second."""
    if family <= BINOMIAL:
        n, (make, miss) = shape if family == BINOMIAL else 1.0, bernoulli(1.0, eta)
        return y * miss - (n - y) * make, n * make * miss
    if family == GAUSSIAN:
        return (y - eta) / shape, 1 / shape
    mean = exp(min(eta, 300.0))
    if family == POISSON:
        return y - mean, mean
    shrink = 1 / (1 + shape * mean)
    return (y - mean) * shrink, mean * (1 + shape * y) * shrink * shrink


@inline
def alpha_slope(family: int, y: float, eta: float, alpha: float) -> float:
    """Return the derivative of `log_density` in alpha."""
    if family == GAUSSIAN:
        return ((y - eta) / alpha) ** 2 / 2
    if family != NEGATIVE_BINOMIAL:
        return 0.0
    mean = exp(min(eta, 300.0))
    return (log1p(alpha * mean) / alpha - (1 + alpha * y) * mean / (1 + alpha * mean)) / alpha


@cache
def _loops(family: int) -> tuple[Callable[..., None], Callable[..., None]]:
    """Compile `slopes` for every row, and `log_density` for every row in every state."""

    @kernel
    def fill_slopes(y: np.ndarray, eta: np.ndarray, shape: np.ndarray, out: np.ndarray) -> None:
        for t in range(len(y)):
            first, second = slopes(family, y[t], eta[t], shape[t])
            out[0, t] = 0.0 if np.isnan(y[t]) else first
            out[1, t] = 0.0 if np.isnan(y[t]) else second

    @kernel
    def fill_densities(y: np.ndarray, eta: np.ndarray, shape: np.ndarray) -> None:
        for j in range(len(eta)):
            for t in range(len(y)):
                value = log_density(family, y[t], eta[j, t], shape[t])
                eta[j, t] = 0.0 if np.isnan(y[t]) else value

    return fill_slopes, fill_densities


@dataclass(frozen=True)
class Family:
    """A distribution for the outcome. Outcomes are floats, and NaN is a blank."""

    code: int

    @property
    def binary(self) -> bool:
        """Whether each outcome is one make or one miss."""
        return self.code == BERNOULLI

    @property
    def logistic(self) -> bool:
        """Whether the predictor is the log-odds of a make."""
        return self.code <= BINOMIAL

    @property
    def linear(self) -> bool:
        """Whether the predictor is the mean itself, and so has the outcome's units."""
        return self.code == GAUSSIAN

    @property
    def names(self) -> tuple[str, ...]:
        """The family's own parameter, if it has one."""
        return {NEGATIVE_BINOMIAL: ("k",), GAUSSIAN: ("noise",)}.get(self.code, ())

    def to_alpha(self, value: float) -> float:
        """Turn k, or the noise, into alpha."""
        return value**2 if self.linear else max(1 / value, MIN_ALPHA)

    def from_alpha(self, alpha: float) -> float:
        """Undo `to_alpha`."""
        if self.linear:
            return math.sqrt(alpha)
        return 1 / alpha if alpha > MIN_ALPHA else math.inf

    def log_densities(self, y: np.ndarray, eta: np.ndarray, shape: np.ndarray) -> np.ndarray:
        """Overwrite ``eta[state, row]`` with `log_density`, or 0 at a blank, and return it."""
        _loops(self.code)[1](y, eta, shape)
        return eta

    def tally(self, y: np.ndarray, trials: np.ndarray | None) -> np.ndarray:
        """Reduce the outcomes to the little that `log_constant` needs."""
        if trials is not None:
            return -np.nansum(np.log1p(trials) + special.betaln(y + 1, trials - y + 1))
        if self.binary or self.linear:
            return np.sum(y == y) * self.linear
        return np.bincount(y[y > 0].astype(np.int64))[:0:-1].cumsum()[::-1]  # Counts above each j.

    def log_constant(self, tally: np.ndarray, alpha: float) -> tuple[float, float]:
        """Sum the terms that `log_density` leaves out; return that and its derivative in alpha."""
        if self.logistic:
            return float(tally), 0.0
        if self.linear:
            return -float(tally) / 2 * math.log(2 * math.pi * alpha), -float(tally) / 2 / alpha
        # Gamma(y + k) / (Gamma(k) k^y y!) is the product over j < y of (1 + j alpha) / (1 + j).
        j, alpha = np.arange(len(tally)), alpha * (self.code == NEGATIVE_BINOMIAL)
        return float(tally @ np.log((1 + j * alpha) / (1 + j))), tally @ (j / (1 + j * alpha))

    def slopes(self, y: np.ndarray, eta: np.ndarray, shape: np.ndarray) -> np.ndarray:
        """Return each row's score and weight, which are its `slopes`, or zeros at a blank."""
        out = np.empty((2, len(y)))
        _loops(self.code)[0](y, eta, shape, out)
        return out

    def mean(self, eta: np.ndarray, shape: np.ndarray | float = 1.0) -> np.ndarray:
        """Return the expected outcome. For a binomial, it is that of one attempt by default."""
        if self.logistic:
            chance = 1 / (1 + np.exp(-np.maximum(eta, -700)))
            return chance if self.binary else chance * shape
        return eta if self.linear else np.exp(np.minimum(eta, 300))

    def effect(self, eta: np.ndarray, sd: float) -> float:
        """Average half the change in the mean between form of -sd and form of +sd."""
        if sd == np.inf and not self.logistic:
            return np.inf
        return float((self.mean(eta + sd) - self.mean(eta - sd)).mean() / 2)

    def cdf(self, y: np.ndarray, eta: np.ndarray, shape: np.ndarray, u: np.ndarray) -> np.ndarray:
        """Return Pr(outcome < y | eta) + u Pr(outcome = y | eta)."""
        if self.code == GAUSSIAN:
            return special.ndtr((y - eta) / np.sqrt(shape))
        mean = self.mean(eta)
        if self.code == BERNOULLI:
            return y + (1 - y) * u - mean * (y * (1 - u) + (1 - y) * u)

        def below(n: np.ndarray) -> np.ndarray:
            if self.code == BINOMIAL:
                return np.where(n > shape, 1, special.betainc(shape - n + 1, n, 1 - mean))
            if self.code == POISSON:
                return special.gammaincc(n, mean)
            return 1 - special.betainc(n, 1 / shape, shape * mean / (1 + shape * mean))

        return (1 - u) * np.where(y > 0, below(y), 0) + u * below(y + 1)

    def draw(
        self, eta: np.ndarray, shape: np.ndarray | float, rng: np.random.Generator
    ) -> np.ndarray:
        """Draw one outcome for each value of `eta`."""
        mean = self.mean(eta)
        if self.code == BERNOULLI:
            return (rng.random(len(eta)) < mean).astype(float)
        if self.code == BINOMIAL:
            return np.asarray(rng.binomial(np.asarray(shape, dtype=int), mean), dtype=float)
        if self.code == GAUSSIAN:
            return mean + np.sqrt(shape) * rng.standard_normal(len(eta))
        if self.code == NEGATIVE_BINOMIAL:
            mean = mean * rng.gamma(1 / shape, shape, len(eta))
        if not mean.max() <= 1e15:
            raise ValueError("These parameters give expected counts too large to simulate.")
        return rng.poisson(mean).astype(float)


FAMILIES = {
    "bernoulli": Family(BERNOULLI),
    "binomial": Family(BINOMIAL),
    "poisson": Family(POISSON),
    "negative_binomial": Family(NEGATIVE_BINOMIAL),
    "gaussian": Family(GAUSSIAN),
}
