"""Form on an equal-width grid, which turns the model into a hidden Markov model.

This is the method of the free-throw paper. The state is the midpoint of one of m intervals, and
it moves to another with the probability that the Gaussian step lands there. The error falls with
the square of the width. The grid decodes paths, gives one-step predictions and checks the Hermite
likelihood.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from hothand._core.checks import require_count
from hothand._core.jit import inline, kernel
from hothand._core.simd import normal_tail
from hothand._core.threads import parallel_map
from hothand.form._guide import SD
from hothand.form._hermite import emissions
from hothand.form._problem import Point, Problem
from hothand.form._processes import accumulate

R = TypeVar("R")
Bounds = tuple[float, float] | None

MAX_STATES = 5_000
_MAX_CELLS = 1e8  # rows in one block * states


@inline
def _landing(
    centre: float, sd: float, edges: np.ndarray, tail: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` with the probability that Normal(centre, sd**2) gives each interval."""
    inverse = 1 / max(sd, 1e-100)
    for j in range(len(edges)):  # Each edge's smaller tail, negative above the centre.
        tail[j] = normal_tail((edges[j] - centre) * inverse) * (1 if edges[j] <= centre else -1)
    for j in range(len(out)):
        out[j] = tail[j + 1] - tail[j] + (edges[j] <= centre) * (centre < edges[j + 1])


@kernel
def _sweep(
    emission: np.ndarray,
    decay: np.ndarray,
    variance: np.ndarray,
    edges: np.ndarray,
    best_only: bool,
    predicted: np.ndarray,
    source: np.ndarray,
    scale: np.ndarray,
) -> None:
    """Run the forward algorithm or, with `best_only`, Viterbi's: a maximum in place of the sum.

    ``predicted[t]`` receives the weight of each state before row t is seen, and ``source[t]`` the
    best state to have come from. A sequence is a step with no decay, so the end of one needs no
    special case.
    """
    m, n = emission.shape
    now, tail, landing = np.ones(m), np.empty(m + 1), np.empty(m)
    for t in range(n):
        ahead, origin = predicted[t], source[t]
        if variance[t] == 0 and decay[t] == 1:
            for j in range(m):
                ahead[j], origin[j] = now[j], j
        else:
            best = np.argmax(now)
            for i in range(m):
                if decay[t] == 0 and i != best:  # Every state leads to the same place.
                    continue
                weight = 1.0 if decay[t] == 0 else now[i]
                if weight < 1e-30:
                    continue
                centre = decay[t] * (edges[i] + edges[i + 1]) / 2
                _landing(centre, math.sqrt(variance[t]), edges, tail, landing)
                for j in range(m):
                    flow = weight * landing[j]
                    if best_only:
                        origin[j] = i if flow > ahead[j] else origin[j]
                        ahead[j] = max(ahead[j], flow)
                    else:
                        ahead[j] += flow
        total = 0.0
        for j in range(m):
            now[j] = ahead[j] * emission[j, t]
            total += now[j]
        scale[t] = total
        for j in range(m):
            now[j] /= total


@kernel
def _trace_back(source: np.ndarray, last: int, path: np.ndarray) -> None:
    for t in range(len(path) - 1, -1, -1):
        path[t] = last
        last = source[t, last]


class Grid:
    """A model at one point in parameter space, on `n_states` intervals between `bounds`.

    Without bounds, the grid reaches six times the largest prior SD of form each way.
    """

    def __init__(self, problem: Problem, point: Point, n_states: int, bounds: Bounds) -> None:
        longest = max(block.layout.size for block in problem.rows.blocks)
        require_count("n_states", n_states, low=2, high=min(MAX_STATES, int(_MAX_CELLS / longest)))
        self.problem, self.alpha = problem, point.alpha
        self.eta = problem.predictor(point.beta)
        self.decay, self.variance = problem.steps(point)
        if bounds is None:
            marginal = self.variance.copy()
            accumulate(self.decay**2, marginal)
            reach = 6 * math.sqrt(marginal.max()) or 1e-100
            bounds = (-reach, reach)
        if not -math.inf < bounds[0] < bounds[1] < math.inf:
            raise ValueError(f"The grid needs finite bounds, the lower one first, not {bounds}.")
        self.edges = np.linspace(bounds[0], bounds[1], n_states + 1)
        self.states = (self.edges[:-1] + self.edges[1:]) / 2

    def _map(self, finish: Callable[..., R], *, best_only: bool = False) -> list[R]:
        """Sweep each block, and hand `finish` what the sweep gave."""
        rows, m = self.problem.rows, len(self.states)

        def run(block: slice) -> R:
            y, eta = rows.y[block], self.eta[block]
            guide = np.zeros((8, len(y)))
            guide[SD] = 1
            emission, (peak, scale) = np.empty((m, len(y))), np.empty((2, len(y)))
            code = self.problem.family.code
            emissions(code, y, eta, self.alpha, guide, self.states, emission, peak)
            predicted, source = np.zeros((len(y), m)), np.zeros((len(y), m), dtype=np.int16)
            decay, variance = self.decay[block], self.variance[block]
            _sweep(emission, decay, variance, self.edges, best_only, predicted, source, scale)
            if not (scale > 0).all():
                raise ValueError("Form leaves the grid. Widen `bounds` or raise `n_states`.")
            last = np.argmax(predicted[-1] * emission[:, -1])
            logs = peak + np.log(scale)
            return finish(block=block, logs=logs, predicted=predicted, source=source, last=last)

        return parallel_map(run, [block.rows for block in rows.blocks], label="Grid")

    def loglik(self) -> float:
        """Return the log-likelihood."""
        constant = self.problem.family.log_constant(self.problem.rows.y, self.alpha)[0]
        return float(sum(self._map(lambda logs, **_: logs.sum())) + constant)

    def viterbi(self) -> np.ndarray:
        """Return the most likely path of states."""

        def decode(source: np.ndarray, last: int, **_: object) -> np.ndarray:
            path = np.empty(len(source), dtype=np.int64)
            _trace_back(source, last, path)
            return self.states[path]

        return np.concatenate(self._map(decode, best_only=True))

    def predictive_cdf(self) -> np.ndarray:
        """Return Pr(outcome < y) and Pr(outcome <= y), given the earlier rows of the sequence."""

        def integrate(block: slice, predicted: np.ndarray, **_: object) -> np.ndarray:
            y, eta = self.problem.rows.y[block, None], self.eta[block, None] + self.states
            cdfs = [self.problem.family.cdf(count, eta, self.alpha) for count in (y - 1, y)]
            return np.einsum("ktj,tj->kt", cdfs, predicted) / predicted.sum(axis=1)

        return np.concatenate(self._map(integrate), axis=1)
