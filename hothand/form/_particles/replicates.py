"""Share the runs of a particle filter among threads, and combine their estimates."""

import itertools
import math
import warnings
from collections.abc import Callable

import numpy as np

from hothand._core.threads import parallel_map
from hothand.form._data import Rows
from hothand.form._particles.swarm import route
from hothand.form._problem import Problem
from hothand.form._processes import SWITCHING, Point
from hothand.form._results import FilterResult, collapse_message

MAX_REPLICATE_ROWS = 100_000_000
_TASK_STEPS = 2_000_000


def log_mean_exp(parts: np.ndarray) -> tuple[float, float]:
    """Combine log-likelihoods, a row a replicate and a column a sequence; add a jackknife error."""
    n = len(parts)
    if not np.isfinite(parts).all():
        return -math.inf, math.nan
    if n == 1:
        return float(parts.sum()), math.nan
    # Sums of the replicates before and after each one leave it out with no cancellation.
    nothing = np.full_like(parts[:1], -np.inf)
    before = np.logaddexp.accumulate(np.vstack([nothing, parts[:-1]]))
    after = np.logaddexp.accumulate(np.vstack([nothing, parts[:0:-1]]))[::-1]
    variance = (n - 1) * np.logaddexp(before, after).var(axis=0).sum()
    return float((np.logaddexp.reduce(parts) - math.log(n)).sum()), math.sqrt(variance)


def run_filters(
    compile_filter: Callable[..., Callable[..., None]],
    problem: Problem,
    point: Point,
    n_particles: int,
    keys: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Run a filter for each key.

    Returns
    -------
    parts : ndarray
        Log-likelihoods, a row a key and a column a sequence. The density's constant terms are
        shared equally among the sequences.
    ess : ndarray
        Each sorted row's mean effective sample size; NaN where a filter lost every particle.
    """
    rows, n, (order, starts, skill_steps) = problem.rows, len(problem.rows.y), route(problem)
    shape, (decay, variance) = problem.shape(point.alpha), problem.form.steps(point)
    switching, moves = problem.form.code == SWITCHING, np.zeros((2, n))
    spread = np.full(n, float(point.sigma)) if switching else np.sqrt(variance)
    if point.skill_sigma:
        moves = np.where(
            skill_steps < 0, [[1], [0]], np.array(problem.skill.steps(point))[:, skill_steps]
        )
    by_row = np.array([rows.y, problem.predictor(point.beta), shape, decay, spread])[:, order]
    model = *map(np.ascontiguousarray, by_row), moves[0].copy(), np.sqrt(moves[1])
    run_filter = compile_filter(problem.family.code, switching, bool(point.skill_sigma))
    logs, ess = np.zeros((len(keys), n)), np.full((len(keys), n), float(n_particles))
    wanted = np.arange(0, n, max(_TASK_STEPS // n_particles, 1))
    edges = np.union1d(starts[np.searchsorted(starts, wanted)], n)

    def run(task: tuple[int, tuple[int, int]]) -> None:
        i, (first, stop) = task
        run_filter(model, first, stop, int(n_particles), keys[i], logs[i], ess[i])

    tasks = itertools.product(range(len(keys)), itertools.pairwise(edges))
    parallel_map(run, tasks, label="Particle filter")
    parts = np.add.reduceat(logs, starts[:-1], axis=1)
    constant = problem.family.log_constant(problem.tally, point.alpha)[0] / parts.shape[1]
    return parts + constant, ess.mean(axis=0)[np.argsort(order)]


def filter_result(
    rows: Rows, parts: np.ndarray, sizes: np.ndarray, n_particles: int
) -> FilterResult:
    """Sum up the results of `run_filters`, and say where the filter collapsed."""
    ess = rows.series(sizes, "ess")
    if not np.isfinite(parts).all():
        raise ValueError(
            f"The filter collapsed at row {ess.index[rows.order[np.isnan(sizes).argmax()]]}: "
            "at these parameters no particle can explain its outcome."
        )
    collapsed = ess.index[ess < min(5, n_particles / 10)]
    if len(collapsed):
        warnings.warn(collapse_message(collapsed), RuntimeWarning, stacklevel=3)
    return FilterResult(*log_mean_exp(parts), parts.sum(axis=1), ess, collapsed, int(n_particles))
