"""One step ahead: what the earlier rows say of each row.

The forward algorithm gives the distribution p[t] of form just before row t, so a forecast is the
mean outcome averaged over p[t]. Skill holds still through a sequence. For each value s of skill,
the same pass gives the forecast m[t](s) and the likelihood L[t](s) of the sequence's rows before
t. A second forward pass, over sequences, gives skill's distribution q(s) as the sequence begins::

    forecast[t] = sum q(s) L[t](s) m[t](s) / sum q(s) L[t](s)

The grids depend on the schedule and the parameters alone, so no forecast looks ahead.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy import interpolate, special

from hothand._core.threads import parallel_map
from hothand.form._grid import Grid
from hothand.form._problem import Problem
from hothand.form._processes import Point

# Something to forecast, as a function of some sorted rows, their predictors and their shapes.
Quantity = Callable[[slice, np.ndarray, np.ndarray], np.ndarray]

_CHUNK = 2_000


def one_step(
    problem: Problem, point: Point, quantity: Quantity | None, form: Grid | None = None
) -> tuple[float, np.ndarray]:
    """Return the log-likelihood, and the quantity's mean at each row given the rows before it."""
    rows, family = problem.rows, problem.family
    eta, shape = problem.predictor(point.beta), problem.shape(point.alpha)
    _, information = family.slopes(family.mean(eta, shape), eta, shape)
    grid = form or Grid.fine(problem.form, point, information)
    constant, _ = family.log_constant(problem.tally, point.alpha)

    def run(task: tuple[float, slice]) -> np.ndarray:
        skill, span = task
        states = grid.states[:, None] + (eta[span] + skill)
        values = quantity(span, states, shape[span]).copy() if quantity else states
        logs, predicted = grid.filter(span, family.log_densities(rows.y[span], states, shape[span]))
        return np.array([logs, np.einsum("jt,tj->t", values, predicted) / predicted.sum(axis=1)])

    def given(skills: Sequence[float]) -> np.ndarray:
        tasks = [(skill, span) for skill in skills for span in grid.spans()]
        return np.hstack(parallel_map(run, tasks, label="Filtering")).reshape(2, len(skills), -1)

    if not point.skill_sigma:
        (logs,), (means,) = given([0.0])
        return float(logs.sum() + constant), means

    # L and m are smooth in skill, so they are found at a few values, and interpolated between.
    line = problem.skill.timeline
    skill = Grid.fine(problem.skill, point, rows.totals(information)[line.order])
    reach, unit = skill.edges[-1], math.sqrt(point.alpha) if family.linear else 1
    knots = np.linspace(-reach, reach, int(np.clip(5 * reach / unit, 11, 61)))
    between = interpolate.CubicSpline(knots, np.eye(len(knots)))(skill.states)
    logs, means = given(knots.tolist())
    by_step, before = rows.totals(logs)[:, line.order], logs.cumsum(axis=1) - logs
    before -= before[:, rows.starts[rows.sequence]]
    step, forecasts = problem.by_row(np.arange(len(line.order))), np.empty(len(eta))
    for span in skill.spans():
        totals, prior = skill.filter(span, between @ by_step[:, span])
        constant, prior = constant + totals.sum(), np.log(prior + 1e-300)
        inside = np.flatnonzero((span.start <= step) & (step < span.stop))
        for part in np.array_split(inside, len(inside) // _CHUNK + 1) if quantity else ():
            weights = special.softmax(
                prior[step[part] - span.start].T + between @ before[:, part], 0
            )
            forecasts[part] = (between.T @ weights * means[:, part]).sum(axis=0)
    return float(constant), forecasts


def decode(problem: Problem, point: Point, grid: Grid, skill: np.ndarray | float) -> np.ndarray:
    """Return the most likely path of form, given each row's skill."""
    y, shape = problem.rows.y, problem.shape(point.alpha)
    eta = problem.predictor(point.beta) + skill

    def run(span: slice) -> np.ndarray:
        states = grid.states[:, None] + eta[span]
        return grid.decode(span, problem.family.log_densities(y[span], states, shape[span]))

    return np.concatenate(parallel_map(run, grid.spans(), label="Decoding"))
