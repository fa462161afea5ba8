"""Integrate out form, given skill; and then skill.

Form starts afresh in each sequence, and skill holds still through it, so the two integrals nest.
The pass over rows runs once for each node of skill. That gives each sequence's likelihood as a
function of skill, which is the emission of a second pass, over sequences.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from hothand._core.jit import kernel
from hothand._core.threads import parallel_map
from hothand.form._blocks import (
    DECAY,
    DECAY_SLOPE,
    ETA,
    SHAPE,
    UNIT_VARIANCE,
    VARIANCE,
    Block,
    Y,
    gather,
    scatter,
)
from hothand.form._families import alpha_slope, slopes
from hothand.form._problem import Problem
from hothand.form._processes import SWITCHING, Point
from hothand.form._quadrature import binary, hermite
from hothand.form._quadrature.laplace import MEAN, SD, laplace_chain, log_mass, prior_chain

# What a pass must give: the log-likelihood alone, or the scores too, or also the states' moments.
VALUE, GRADIENT, SMOOTH = range(3)
# What it gives for each sequence: the log-likelihood, then its derivatives.
LOGLIK, D_RATE, D_VARIANCE, D_ALPHA = range(4)
# For each row: the derivative in the predictor, then the means of form and its square.
SCORE, FORM, FORM_SQUARED = range(3)


class Rule(NamedTuple):
    """A quadrature rule: form's nodes, whether they follow the data, and skill's, which do."""

    order: int = 1
    adaptive: bool = False
    skill_order: int = 1


@cache
def _averager(family: int) -> Callable[..., None]:
    """Compile the posterior means of the scores, which are the gradient (Fisher's identity).

    The loop fills in the means of the score in the predictor, that score times the node, and the
    score in alpha. `values` are the predictors at the nodes.
    """

    @kernel
    def average(
        y: np.ndarray,
        shape: np.ndarray,
        values: np.ndarray,
        nodes: np.ndarray,
        weights: np.ndarray,
        out: np.ndarray,
    ) -> None:
        in_eta, times_node, in_alpha = out[0], out[1], out[2]
        for j in range(len(nodes)):
            node = nodes[j]
            for t in range(len(y)):
                score = slopes(family, y[t], values[j, t], shape[t])[0]
                score = 0.0 if np.isnan(y[t]) else weights[j, t] * score
                in_eta[t] += score
                times_node[t] += score * node
            for t in range(len(y)):
                score = alpha_slope(family, y[t], values[j, t], shape[t])
                in_alpha[t] += 0.0 if np.isnan(y[t]) else weights[j, t] * score

    return average


def integrate_form(
    problem: Problem, point: Point, eta: np.ndarray, rule: Rule, skills: np.ndarray, wanted: int
) -> tuple[np.ndarray, np.ndarray]:
    """Integrate form out once for each row of `skills`, which holds a value for each sequence.

    Returns the results by sequence, and by row. Both have the rows of `skills` as the first axis.
    """
    rows, family, form = problem.rows, problem.family, problem.form
    # Padding lands in a spare place at the end, of the sequences and of the rows.
    skills = np.append(skills, np.zeros((len(skills), 1)), axis=1)
    by_sequence = np.zeros((len(skills), 1 if wanted == VALUE else 4, skills.shape[1]))
    by_row = np.empty((len(skills), (0, 1, 3)[wanted], len(eta) + 1))
    sigma, table = max(float(point.sigma), 1e-100), form.table(point.rate)
    nodes, basis = hermite.hermite_basis(rule.order)

    if family.binary and not (rule.adaptive or form.zero_start or wanted == SMOOTH):
        variance, growth = form.variance(point.rate)
        sd = sigma * math.sqrt(variance)
        ratios = np.exp((sd * nodes).clip(-300, 300))
        steps = table[:, DECAY].copy(), table[:, DECAY_SLOPE].copy(), nodes, ratios, basis

        def run_binary(block: Block) -> None:
            for skill, totals, out in zip(skills, by_sequence, by_row, strict=True):
                binary.integrate(block, (rows.y, eta, skill), steps, totals, out.ravel())

        parallel_map(run_binary, rows.blocks)
        if wanted == GRADIENT:
            by_sequence[:, D_VARIANCE] *= sd / (2 * sigma**2)
            by_sequence[:, D_RATE] += by_sequence[:, D_VARIANCE] * (sigma**2 * growth / variance)
        return by_sequence[:, :, :-1], by_row[:, :, :-1]

    inputs = rows.y, eta, problem.shape(point.alpha)

    @np.errstate(all="ignore")
    def run(block: Block) -> None:
        layout, sequence, n_lanes = block.layout.ravel(), block.sequence.ravel(), block.gap.shape[1]
        laid = np.empty((8, len(layout)))
        gather(block, inputs, table, sigma, laid)
        y, shape, steps = laid[Y], laid[SHAPE], (laid[DECAY], laid[VARIANCE], n_lanes)
        chain = np.empty(0) if rule.adaptive else prior_chain(*steps)
        for skill, totals, out in zip(skills, by_sequence, by_row, strict=True):
            centre = laid[ETA] + skill.take(sequence) if point.skill_sigma else laid[ETA]
            terms = np.zeros((len(totals), len(y)))
            if rule.adaptive:
                chain = laplace_chain(
                    lambda path, _, centre=centre: family.slopes(y, centre + path, shape),  # type: ignore[misc]
                    steps,
                    *_newton_limits(problem, 0.01),
                )
            values = nodes[:, None] * chain[SD] + (centre + chain[MEAN])
            emission = family.log_densities(y, values.copy(), shape)
            hermite.to_emissions(emission, chain, nodes, terms[LOGLIK])
            if rule.adaptive:
                terms[LOGLIK] += log_mass(chain, laid[VARIANCE])
            weights, means = hermite.integrate(
                emission, chain, n_lanes, terms[LOGLIK], posterior=wanted != VALUE
            )
            if wanted != VALUE:
                scores = np.zeros((3, len(y)))
                _averager(family.code)(y, shape, values, nodes, weights, scores)
                out[SCORE][layout], times_node, terms[D_ALPHA] = scores
                if form.code == SWITCHING:  # Its correlation is the decay; its SD, sigma.
                    terms[D_RATE] = means[hermite.LINK] * laid[DECAY_SLOPE]
                    terms[D_VARIANCE] = times_node / (2 * sigma)
                elif point.sigma:
                    hermite.own_scores(laid, sigma, n_lanes, chain, means, terms[D_RATE:])
            if wanted == SMOOTH:
                out[FORM:, layout] = hermite.moments(chain, means)
            scatter(sequence, terms, totals)

    parallel_map(run, rows.blocks)
    return by_sequence[:, :, :-1], by_row[:, :, :-1]


def _newton_limits(problem: Problem, tolerance: float) -> tuple[float, float]:
    """Return `laplace_chain`'s tolerance and longest move. Gaussian outcomes need one step."""
    return (math.inf, math.inf) if problem.family.linear else (tolerance, 1.0)


def integrate_skill(
    problem: Problem, point: Point, eta: np.ndarray, rule: Rule, wanted: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Integrate out both levels.

    Returns
    -------
    parts : ndarray
        The log-likelihood of each group of skill.
    gradient : ndarray
        In the five parameters that are not coefficients.
    by_row : ndarray
        As from `integrate_form`, averaged over skill.
    skill : ndarray
        The posterior means of skill and its square, a column for each row.
    """
    rows, line, sigma = problem.rows, problem.skill.timeline, float(point.skill_sigma)
    # Sequences between which skill cannot move share one step, as all of a random intercept's do.
    table = problem.skill.table(point.skill_rate)
    moves = (table[:, UNIT_VARIANCE] > 0)[line.gap_index]
    heads, place = np.flatnonzero(moves), line.unsort(moves.cumsum() - 1)
    laid, shape = table[line.gap_index[heads]].T.copy(), problem.shape(point.alpha)
    steps, step = (laid[DECAY], sigma**2 * laid[UNIT_VARIANCE], 1), place[rows.sequence]

    def by_step(values: np.ndarray, owner: np.ndarray = place) -> np.ndarray:
        """Add up each row of `values`, by the step that is each column's `owner`."""
        totals = np.zeros((len(values), len(heads)))
        scatter(owner, values, totals)
        return totals

    def without_form(path: np.ndarray, _: np.ndarray) -> np.ndarray:
        return by_step(problem.family.slopes(rows.y, eta + path.take(step), shape), step)

    def with_form(path: np.ndarray, sd: np.ndarray) -> np.ndarray:
        reach = math.sqrt(3) * sd
        skills = np.array([path - reach, path, path + reach]).take(place, axis=1)
        totals = integrate_form(problem, point, eta, rule, skills, VALUE)[0]
        low, middle, high = by_step(totals[:, LOGLIK])
        bend = np.maximum((2 * middle - low - high) / reach**2, 0)
        return np.array([(high - low) / (2 * reach), bend])

    # Skill's nodes always follow the data: first as if there were no form, which costs little.
    chain = laplace_chain(without_form, steps, *_newton_limits(problem, 2 if point.sigma else 0.1))
    if point.sigma:
        chain = laplace_chain(with_form, steps, *_newton_limits(problem, 1), chain)
    nodes = hermite.hermite_basis(rule.skill_order)[0]
    skills = (chain[MEAN] + chain[SD] * nodes[:, None]).take(place, axis=1)
    by_sequence, by_row = integrate_form(problem, point, eta, rule, skills, wanted)

    emission, logs = by_step(by_sequence[:, LOGLIK]), np.empty(len(heads))
    hermite.to_emissions(emission, chain, nodes, logs)
    logs += log_mass(chain, steps[1])
    weights, means = hermite.integrate(emission, chain, 1, logs, posterior=wanted != VALUE)
    parts = np.bincount(line.sequence[heads], logs)
    if wanted == VALUE:
        return parts, np.empty(0), by_row[0], np.empty(0)
    own = np.empty((2, len(heads)))
    hermite.own_scores(laid, sigma, 1, chain, means, own)
    form = np.einsum("js,jis->i", weights.take(place, axis=1), by_sequence[:, D_RATE:])
    by_row = np.einsum("jt,jit->it", weights.take(step, axis=1), by_row)
    skill = (
        np.take(hermite.moments(chain, means), step, axis=1) if wanted == SMOOTH else np.empty(0)
    )
    return parts, np.append(form, own.sum(axis=1)), by_row, skill
