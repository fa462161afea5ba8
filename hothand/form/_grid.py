"""Lay one level of a model on a grid, for the algorithms of `_forward`."""

import math

import numpy as np

from hothand._core.checks import require_count
from hothand.form._forward import Steps, forward, viterbi
from hothand.form._processes import SWITCHING, Point, Process, accumulate

type Bounds = tuple[float, float] | None

MAX_STATES = 2_000
_MAX_CELLS = 1e8  # steps in one sequence * states
_TASK_CELLS = 1_000_000  # Larger tasks share more matrices, and need more memory.


class Grid:
    """One level of a model as a hidden Markov chain, on `n_states` intervals between `bounds`.

    Without bounds, the grid reaches six times the largest prior SD each way. A switch has its own
    two states, and a level of size 0 has one.
    """

    def __init__(
        self, process: Process, point: Point, n_states: int, bounds: Bounds = None
    ) -> None:
        self.timeline, sigma = process.timeline, process.of(point)[1]
        longest = np.diff(self.timeline.starts).max()
        require_count("n_states", n_states, low=2, high=min(MAX_STATES, int(_MAX_CELLS / longest)))
        self.decay, self.variance = process.steps(point)
        low, high = bounds or np.array([-6, 6]) * (_largest_sd(self.decay, self.variance) or 1)
        if not -math.inf < low < high < math.inf:
            raise ValueError(f"The grid needs finite bounds, the lower one first, not {bounds}.")
        self.edges = np.linspace(low, high, n_states + 1) if sigma else np.array([-1.0, 1.0])
        self.states = (self.edges[:-1] + self.edges[1:]) / 2
        if process.code == SWITCHING and sigma:
            self.edges, self.states = np.empty(0), np.array([-sigma, sigma])

    @classmethod
    def fine(cls, process: Process, point: Point, information: np.ndarray) -> "Grid":
        """Lay a grid that stands in for the continuous state, given each step's `information`.

        An interval is no wider than most steps, or than what the data can tell of the state.
        Rounding to a midpoint adds width**2 / 12 to a step's variance, so that is taken off first.
        """
        (decay, variance), line = process.steps(point), process.timeline
        sd, later = _largest_sd(decay, variance), np.isfinite(line.gaps)[line.gap_index]
        # Steps that even together are too small to notice would only call for a needless grid.
        noticed = line.totals(variance * later) * (1 + sd**2 * line.totals(information))
        if (decay[later] > 0).all() and noticed.max() < 0.02 * sd**2:
            decay, variance = 1.0 * later, variance * ~later
        moves, n_states = np.flatnonzero(variance), 2
        if len(moves):
            sharpest = np.add.reduceat(information, moves).max()
            width = min(
                0.4 * sd, np.quantile(variance[moves], 0.25) ** 0.5, (sharpest + 1e-99) ** -0.5
            )
            most = min(600, _MAX_CELLS / np.diff(line.starts).max())
            n_states = int(max(min(12 * sd / width, most), 2))
        grid = cls(process, point, n_states)
        if len(grid.edges):
            grid.decay = decay
            grid.variance = np.maximum(variance - np.diff(grid.edges)[0] ** 2 / 12, 0)
        return grid

    def spans(self) -> list[slice]:
        """Cut the steps into tasks of whole sequences."""
        starts = self.timeline.starts
        cuts = starts[
            np.unique(starts[:-1] * len(self.states) // _TASK_CELLS, return_index=True)[1]
        ]
        return list(map(slice, cuts, [*cuts[1:], starts[-1]]))

    def filter(self, span: slice, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return log c[t] and p[t] for a span, from the log-emissions ``logs[state, step]``."""
        peak, predicted = logs.max(axis=0), np.zeros(logs.shape[::-1])
        scale = np.empty(len(peak))
        forward(self._steps(span), np.exp((logs - peak).T, order="C"), predicted, scale)
        return peak + np.log(_positive(scale)), predicted

    def decode(self, span: slice, logs: np.ndarray) -> np.ndarray:
        """Return the most likely path of states over a span."""
        path, scale = np.empty(logs.shape[1], dtype=np.int64), np.empty(logs.shape[1])
        viterbi(self._steps(span), np.exp((logs - logs.max(axis=0)).T, order="C"), path, scale)
        _positive(scale)
        return self.states[path]

    def _steps(self, span: slice) -> Steps:
        """Sweep again and again from the smallest move to the largest, taking those that are due.

        Equal moves then share one transition matrix, which costs far more to build than to use.
        """
        first = np.isinf(self.timeline.gaps)[self.timeline.gap_index[span]]
        decay, variance = self.decay[span], self.variance[span]
        moves = np.flatnonzero(first | (variance > 0))
        sweep = np.cumsum(np.diff(variance[moves], prepend=0) < 0)
        sweep -= np.maximum.accumulate(sweep * first[moves])
        lengths = np.diff(moves, append=len(first))
        order = np.lexsort((variance[moves].repeat(lengths), sweep.repeat(lengths)))
        return order, first, decay, variance, self.edges


def _largest_sd(decay: np.ndarray, variance: np.ndarray) -> float:
    marginal = variance.copy()
    accumulate(decay**2, marginal)
    return math.sqrt(marginal.max())


def _positive(scale: np.ndarray) -> np.ndarray:
    if not (scale > 0).all():
        raise ValueError("The latent state leaves the grid. Widen `bounds` or raise `n_states`.")
    return scale
