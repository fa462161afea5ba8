"""The random walk of iterated filtering: its steps, its scales, and its swarm as arrays."""

import math
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hothand._core.checks import listed, require_choice, require_count
from hothand.form._particles.perturbed import ATANH, LOG, PLAIN, perturbed_filter
from hothand.form._particles.replicates import MAX_REPLICATE_ROWS
from hothand.form._particles.swarm import MAX_PARTICLES, require_affordable, route
from hothand.form._problem import Problem
from hothand.form._processes import N_OWN, NONE, Point

_MAX_CELLS = 100_000_000  # In the swarm, and in the traces.


class Walk:
    """How a model's parameters walk, given the options of `iterated_filter`.

    Attributes
    ----------
    free : ndarray of bool
        The parameters that move.
    """

    def __init__(
        self,
        problem: Problem,
        rw_sd: float | Mapping[str, float] | None,
        at_start: Collection[str],
        log_scale: Collection[str],
    ) -> None:
        sd, once = _step_sizes(problem, rw_sd), _select(problem, "at_start", at_start)
        self._problem, self.free, rows, n = problem, sd > 0, problem.rows, len(problem.rows.columns)
        self._scales = scales = (
            _scales(problem, _select(problem, "log_scale", log_scale)) * self.free
        )
        self._slots = [*range(n), *(n + slot for slot in problem.slots.values())]

        order, _, skill_steps = route(problem)
        skill_gaps = problem.skill.gaps()[problem.skill.timeline.gap_index][skill_steps]
        offset, shape = problem.predictor(np.zeros(n)), problem.shape(problem.family.linear)
        gaps, first = problem.form.gaps()[rows.gap_index], 1.0 * np.isinf(rows.gaps)[rows.gap_index]
        by_row = *(x[order] for x in (rows.y, offset, shape, gaps)), skill_gaps, first[order]
        matrix, spread = rows.design[order], self._spread
        design = matrix.indptr.astype(int), matrix.indices.astype(int), matrix.data
        now = np.where(once & (scales == LOG), PLAIN, scales)  # These need no undoing at each row.
        varying = np.flatnonzero([*spread(sd), True, problem.skill.code != NONE])
        walks = spread(scales), spread(now), varying, spread(sd * once), spread(sd * ~once)
        self._arrays = by_row, design, *walks
        self._filter = perturbed_filter(problem.family.code, problem.form.code, problem.skill.code)
        self._constant = problem.family.log_constant(problem.tally, problem.family.linear)[0]

    def _spread(self, values: np.ndarray, unused: ArrayLike = (0,) * N_OWN) -> np.ndarray:
        """Lay out a value a parameter as the rows of the swarm."""
        out = np.append(np.zeros(len(self._problem.rows.columns)), unused).astype(values.dtype)
        out[self._slots] = values
        return out

    def swarm(self, origin: np.ndarray, n: int) -> np.ndarray:
        """Put n particles at a start that is on the scales of the walk."""
        return np.repeat(self._spread(origin, Point(origin, alpha=1)[1:])[:, None], n, axis=1)

    def run_pass(self, swarm: np.ndarray, cooling: np.ndarray, key: np.uint64) -> float:
        """Filter once, with each row's steps scaled by `cooling`; return the log-likelihood."""
        return self._filter(*self._arrays, cooling, key, swarm) + self._constant

    def mean(self, swarm: np.ndarray) -> np.ndarray:
        """Average each parameter over the particles."""
        return swarm.mean(axis=1)[self._slots]

    def to_scale(self, start: pd.Series) -> np.ndarray:
        """Check a start and put it on the scales of the walk."""
        problem, scales = self._problem, self._scales
        problem.point(start)
        values = start[problem.names].to_numpy(dtype=float, copy=True)
        for name, value, scale in zip(problem.names, values, scales, strict=True):
            if scale == LOG and not 0 < value < math.inf:
                raise ValueError(
                    f"{name} walks on the log scale, so it must start positive and finite, not at "
                    f"{value}. To hold it there, leave it out of rw_sd."
                )
            if math.isinf(value) and name in problem.rows.columns:
                raise ValueError(f"{name} must start at a finite value, not {value}.")
        values[scales == LOG] = np.log(values[scales == LOG])
        values[scales == ATANH] = np.arctanh(values[scales == ATANH])
        return values

    def from_scale(self, values: np.ndarray) -> np.ndarray:
        """Undo `to_scale` in each row of `values`, in place."""
        logs, bounded = self._scales == LOG, self._scales == ATANH
        values[:, logs] = np.exp(values[:, logs])
        values[:, bounded] = np.tanh(values[:, bounded].clip(-15, 15))
        return values


def require_limits(
    problem: Problem,
    n_starts: int,
    n_particles: int,
    n_iterations: int,
    n_replicates: int,
    scorers: int,
) -> None:
    """Refuse a search that is too large to hold, or too long to wait for."""
    rows, names = problem.rows, problem.names
    require_count("n_particles", n_particles, high=min(MAX_PARTICLES, _MAX_CELLS // len(names)))
    require_count("n_iterations", n_iterations, high=_MAX_CELLS // (n_starts * len(names)))
    require_count("n_replicates", n_replicates, low=2, high=MAX_REPLICATE_ROWS // len(rows.y))
    require_count("n_scoring_particles", scorers, high=MAX_PARTICLES)
    passes = float(n_particles) * n_iterations * len(names) + float(scorers) * n_replicates
    require_affordable(passes * n_starts * len(rows.y))


def _select(problem: Problem, option: str, chosen: Collection[str]) -> np.ndarray:
    """Mark the parameters that an option names."""
    chosen = listed(chosen)
    for name in chosen:
        require_choice(f"Each name in {option}", name, problem.names)
    return np.isin(problem.names, chosen)


def _step_sizes(problem: Problem, rw_sd: float | Mapping[str, float] | None) -> np.ndarray:
    """Return each parameter's random-walk SD."""
    if rw_sd is None:
        # The walk forgets a row after about 1 / SD more, so longer data needs shorter steps.
        design, n_own = problem.rows.design, len(problem.names) - len(problem.rows.columns)
        used = np.maximum((design != 0).sum(axis=0), 1)
        size = np.sqrt(design.power(2).sum(axis=0) / used)
        used = np.append(used, np.full(n_own, design.shape[0]))
        return np.minimum(3 / used, 0.02) / np.append(np.where(size > 0, size, 1), np.ones(n_own))
    if isinstance(rw_sd, Mapping | pd.Series):
        _select(problem, "rw_sd", rw_sd.keys())
        sd = np.array([rw_sd.get(name, 0) for name in problem.names], dtype=float)
    else:
        sd = np.full(len(problem.names), float(rw_sd))
    if not (np.isfinite(sd).all() and sd.min() >= 0 and sd.max() > 0):
        raise ValueError(f"rw_sd must be finite, not negative and not all zero, not {rw_sd!r}.")
    return sd


def _scales(problem: Problem, log_scale: np.ndarray) -> np.ndarray:
    """Return the scale on which each parameter walks."""
    scales = np.where(log_scale, LOG, PLAIN)
    for i, name in enumerate(problem.slots, len(problem.rows.columns)):
        if not name.endswith("phi"):
            scales[i] = LOG
        elif not (name == "phi" and problem.form.zero_start):
            if log_scale[i]:
                raise ValueError("phi can walk on the log scale only with start='zero'.")
            scales[i] = ATANH
    return scales
