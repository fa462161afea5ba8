"""How an outcome depends on its linear predictor: Bernoulli, Poisson or negative binomial.

Each density is written once, here, and serves the Hermite likelihood, the grid and the particles.
The negative binomial is handled through ``alpha = 1 / k``, so that the Poisson is its limit at 0.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from hothand._core.jit import inline, kernel
from hothand._core.simd import exp, log, log1p

BERNOULLI, POISSON, NEGATIVE_BINOMIAL = range(3)
MAX_COUNT = 1_000_000
MIN_ALPHA = 1e-9  # Stands for k = infinity.


@inline
def bernoulli(y: float, eta: float) -> tuple[float, float]:
    """Return the probability of the outcome y, and of the other outcome."""
    odds_against = exp(min((1 - 2 * y) * eta, 700.0))
    chance = 1 / (1 + odds_against)
    return chance, odds_against * chance


@inline
def log_density(family: int, y: float, eta: float, alpha: float) -> float:
    """Return log Pr(y | eta), less the terms free of eta, which `Family.log_constant` gives."""
    if family == BERNOULLI:
        return log(bernoulli(y, eta)[0])
    if family == POISSON:
        return y * eta - exp(eta)
    eta = min(eta, 600.0)
    return y * eta - (y + 1 / alpha) * log1p(alpha * exp(eta))


@inline
def slopes(family: int, y: float, eta: float, alpha: float) -> tuple[float, float]:
    """Return the first derivative of `log_density` in eta, and minus the second."""
    if family == BERNOULLI:
        chance, other = bernoulli(y, eta)
        return (2 * y - 1) * other, chance * other
    mean = exp(min(eta, 300.0))
    if family == POISSON:
        return y - mean, mean
    shrink = 1 / (1 + alpha * mean)
    return (y - mean) * shrink, mean * (1 + alpha * y) * shrink * shrink


@inline
def alpha_slope(y: float, eta: float, alpha: float) -> float:
    """Return the derivative in alpha of the negative binomial's `log_density`."""
    mean = exp(min(eta, 300.0))
    return (log1p(alpha * mean) / alpha - (1 + alpha * y) * mean / (1 + alpha * mean)) / alpha


@kernel
def _fill_slopes(
    family: int, y: np.ndarray, eta: np.ndarray, alpha: float, score: np.ndarray, weight: np.ndarray
) -> None:
    for t in range(len(y)):
        first, second = slopes(family, y[t], eta[t], alpha)
        blank = np.isnan(y[t])
        score[t] = 0.0 if blank else first
        weight[t] = 0.0 if blank else second


@dataclass(frozen=True)
class Family:
    """A distribution for the outcome. Outcomes are floats, and NaN is a blank."""

    code: int

    @property
    def names(self) -> tuple[str, ...]:
        """The family's own parameters."""
        return ("k",) if self.code == NEGATIVE_BINOMIAL else ()

    def check(self, y: np.ndarray, column: str) -> None:
        """Raise if `y` holds a value that this family cannot have."""
        high, wanted = (
            (1, "A Bernoulli outcome is 0 or 1")
            if self.code == BERNOULLI
            else (MAX_COUNT, f"A count is a whole number from 0 to {MAX_COUNT:,}")
        )
        bad = (y < 0) | (y > high) | (y > np.floor(y))
        if bad.any():
            raise ValueError(f"{wanted}, but column {column!r} holds {y[bad][0]:g}.")

    def log_constant(self, y: np.ndarray, alpha: float) -> tuple[float, float]:
        """Sum the terms that `log_density` leaves out; return that and its derivative in alpha."""
        if self.code == BERNOULLI:
            return 0.0, 0.0
        # Gamma(y + k) / (Gamma(k) k^y y!) is the product over j < y of (1 + j alpha) / (1 + j).
        above = np.bincount(y[y > 0].astype(np.int64))[:0:-1].cumsum()[::-1]
        j = np.arange(len(above))
        alpha = alpha if self.code == NEGATIVE_BINOMIAL else 0.0
        value = (above * (np.log1p(j * alpha) - np.log1p(j))).sum()
        return float(value), float((above * j / (1 + j * alpha)).sum())

    def slopes(self, y: np.ndarray, eta: np.ndarray, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """Return `slopes` for every row, with zeros at blanks."""
        score, weight = np.empty_like(eta), np.empty_like(eta)
        _fill_slopes(self.code, y, eta, alpha, score, weight)
        return score, weight

    def mean(self, eta: np.ndarray) -> np.ndarray:
        """Return the make probability, or the expected count."""
        return special.expit(eta) if self.code == BERNOULLI else np.exp(np.minimum(eta, 300))

    def effect(self, eta: np.ndarray, sd: float) -> float:
        """Average half the change in the mean between form of -sd and form of +sd."""
        if sd == np.inf and self.code != BERNOULLI:
            return np.inf
        return float((self.mean(eta + sd) - self.mean(eta - sd)).mean() / 2)

    def cdf(self, y: np.ndarray, eta: np.ndarray, alpha: float) -> np.ndarray:
        """Return Pr(outcome <= y | eta)."""
        mean, whole = self.mean(eta), np.maximum(y, 0)
        if self.code == BERNOULLI:
            below = np.where(y >= 1, 1, 1 - mean)
        elif self.code == POISSON:
            below = special.pdtr(whole, mean)
        else:
            below = 1 - special.betainc(whole + 1, 1 / alpha, alpha * mean / (1 + alpha * mean))
        return np.where(y < 0, 0, below)

    def draw(self, eta: np.ndarray, alpha: float, rng: np.random.Generator) -> np.ndarray:
        """Draw one outcome for each value of `eta`."""
        mean = self.mean(eta)
        if self.code == BERNOULLI:
            return (rng.random(len(eta)) < mean).astype(float)
        if self.code == NEGATIVE_BINOMIAL:
            mean = mean * rng.gamma(1 / alpha, alpha, len(eta))
        if not mean.max() <= 1e15:
            raise ValueError("These parameters give expected counts too large to simulate.")
        return rng.poisson(mean).astype(float)


FAMILIES = {
    "bernoulli": Family(BERNOULLI),
    "poisson": Family(POISSON),
    "negative_binomial": Family(NEGATIVE_BINOMIAL),
}
