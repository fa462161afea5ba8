"""How latent form moves from one row to the next.

Every process is a Gaussian chain, ``S[t] = a S[t-1] + Normal(0, sigma**2 g)``, in which the decay
``a`` and the unit variance ``g`` depend on the gap since the last row and on a *rate*: theta for
the Ornstein-Uhlenbeck process, phi for AR(1). A sequence begins from ``S = 0``, an infinite gap
before its first row (the stationary start) or one unit before it (the zero start).
"""

import math
from dataclasses import dataclass

import numpy as np

from hothand._core.jit import inline, kernel

OU, AR1, CONSTANT, INDEPENDENT, NONE = range(5)
PROCESSES = {"ou": OU, "ar1": AR1, "constant": CONSTANT, "independent": INDEPENDENT, "none": NONE}


@inline
def transition(process: int, rate: float, gap: float) -> tuple[float, float, float, float]:
    """Return the decay a and the unit variance g over a gap, then their derivatives in the rate."""
    fresh = math.isinf(gap)
    if process == OU:
        if fresh:
            return 0.0, 0.5 / rate, 0.0, -0.5 / rate**2
        a = math.exp(-rate * gap)
        g = -math.expm1(-2 * rate * gap) / (2 * rate)
        return a, g, -gap * a, (gap * a * a - g) / rate
    if process == AR1:
        if gap == 1:
            return rate, 1.0, 1.0, 0.0
        if gap == 0:
            return 1.0, 0.0, 0.0, 0.0
        rest = 1 - rate * rate
        a, da = (0.0, 0.0) if fresh else (rate**gap, gap * rate ** (gap - 1))
        if abs(rest) * gap < 1e-5:  # A random walk, nearly: the closed form is 0 / 0.
            return a, gap * (1 - (gap - 1) * rest / 2), da, gap * (gap - 1) * rate
        g = (1 - a * a) / rest
        return a, g, da, 2 * (rate * g - a * da) / rest
    if process == CONSTANT and not fresh:
        return 1.0, 0.0, 0.0, 0.0
    return 0.0, 1.0, 0.0, 0.0


@kernel
def _tabulate(process: int, rate: float, gaps: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(gaps)):
        out[i, 0], out[i, 1], out[i, 2], out[i, 3] = transition(process, rate, gaps[i])


@kernel
def accumulate(decay: np.ndarray, values: np.ndarray) -> None:
    """Add to each of `values`, in place, the decayed value before it."""
    for t in range(1, len(values)):
        values[t] += decay[t] * values[t - 1]


@dataclass(frozen=True)
class Process:
    """A process for latent form, and how its sequences start."""

    code: int
    zero_start: bool = False

    @property
    def rate_name(self) -> str | None:
        """What the rate is called, if the process has one."""
        return {OU: "theta", AR1: "phi"}.get(self.code)

    @property
    def names(self) -> tuple[str, ...]:
        """The process's own parameters."""
        if self.code == NONE:
            return ()
        return (self.rate_name, "sigma") if self.rate_name else ("sigma",)

    def gaps(self, gaps: np.ndarray) -> np.ndarray:
        """Put the start in place of the infinite gaps that mark first rows."""
        return np.where(np.isinf(gaps), 1.0, gaps) if self.zero_start and self.rate_name else gaps

    def table(self, rate: float, gaps: np.ndarray) -> np.ndarray:
        """Tabulate `transition`, a row for each gap. A first row has nothing to decay."""
        out = np.empty((len(gaps), 4))
        _tabulate(self.code, float(rate), self.gaps(gaps), out)
        if self.zero_start:
            out[np.isinf(gaps), ::2] = 0
        return out

    def stationary_sd(self, rate: float, sigma: float) -> float:
        """Return the long-run standard deviation of form."""
        if sigma > 0 and self.code == AR1 and abs(rate) >= 1:
            return math.inf
        return sigma and sigma * math.sqrt(transition(self.code, float(rate), math.inf)[1])

    def half_life(self, rate: float) -> float:
        """Return the time in which the expected size of form halves."""
        if self.code == OU:
            return math.log(2) / rate if rate else math.inf
        if self.code == CONSTANT or (self.code == AR1 and abs(rate) >= 1):
            return math.inf
        return -math.log(2) / math.log(abs(rate)) if self.code == AR1 and rate else 0.0
