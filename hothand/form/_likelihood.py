"""The exact log-likelihood, its gradient, and the choice of a rule accurate enough for them."""

from typing import NamedTuple

import numpy as np

from hothand._core.threads import parallel_map
from hothand.form import _hermite as hermite
from hothand.form._families import NEGATIVE_BINOMIAL
from hothand.form._guide import MEAN, SD, laplace_guide, prior_guide
from hothand.form._problem import Point, Problem

# Odd and even orders alternate, so that two neighbours cannot agree by symmetry alone.
_ORDERS = (3, 6, 9, 14, 21, 32, 49, 72, 109, 164, 247, 370, 555)
_MAX_GUIDED_ORDER = 109
_TOLERANCE = 3e-4  # Between neighbouring orders; the higher is then good to well under 1e-3.
_MAX_WORK = 3e10  # rows * order**2
_MAX_CELLS = 5e7  # rows in one block * order


class AccuracyError(ValueError):
    """No affordable rule gives the likelihood to 1e-3 at these parameters."""


class Rule(NamedTuple):
    """A quadrature rule: how many nodes, and whether they follow the data or the prior."""

    order: int
    guided: bool = False


class Evaluation(NamedTuple):
    """What one pass over the rows gives. Without a gradient, the last two fields are empty."""

    loglik: float
    parts: np.ndarray  # Each sequence's log-likelihood, less a constant.
    gradient: np.ndarray  # In the coefficients, then the rate, sigma**2 and alpha.
    form: np.ndarray  # With `smooth`: the posterior mean and SD of each row's form.


def evaluate(
    problem: Problem, point: Point, rule: Rule, *, gradient: bool = False, smooth: bool = False
) -> Evaluation:
    """Integrate form out with one rule. The result is NaN where the rule breaks down."""
    rows, family, alpha = problem.rows, problem.family, float(point.alpha)
    predictor = problem.predictor(point.beta)
    steps = problem.process.table(point.rate, rows.gaps)
    variance = max(float(point.sigma) ** 2, 1e-200)
    nodes, basis = hermite.hermite_basis(rule.order)
    logs, eta_score = np.empty(len(predictor)), np.empty(len(predictor))
    form = np.empty((2, len(predictor) if smooth else 0))

    @np.errstate(all="ignore")
    def run(block: slice) -> tuple[float, float, float]:
        y, eta, index = rows.y[block], predictor[block], rows.gap_index[block]
        if rule.guided:
            guide, mass = laplace_guide(family, y, eta, alpha, steps, index, variance)
        else:
            guide = prior_guide(steps, index, variance)
        emission, weights = np.empty((2, rule.order, len(y)))
        series, scale = np.empty((len(y), rule.order)), np.empty(len(y))
        hermite.emissions(family.code, y, eta, alpha, guide, nodes, emission, logs[block])
        hermite.forward(emission, guide, basis, weights, series, scale)
        logs[block] += np.log(scale) + mass if rule.guided else np.log(scale)
        if not (gradient or smooth):
            return 0.0, 0.0, 0.0
        means = np.zeros((7, len(y)))
        hermite.backward(emission, guide, basis, weights, series, scale, means)
        hermite.average(family.code, y, eta, alpha, guide, nodes, weights, means)
        eta_score[block] = means[hermite.ETA_SCORE]
        if smooth:
            z, square = means[hermite.Z], means[hermite.Z_SQUARED]
            form[:, block] = guide[MEAN] + guide[SD] * z, guide[SD] * np.sqrt(square - z * z)
        d_alpha = means[hermite.ALPHA_SCORE].sum() if family.code == NEGATIVE_BINOMIAL else 0.0
        return *hermite.process_scores(steps, index, variance, guide, means), d_alpha

    own = np.array(parallel_map(run, rows.blocks))
    constant, d_constant = family.log_constant(rows.y, alpha)
    with np.errstate(all="ignore"):
        parts = np.add.reduceat(logs, rows.starts[:-1])
        slope = np.empty(0)
        if gradient:
            slope = np.concatenate([eta_score @ rows.design, own.sum(axis=0)])
            slope[-1] += d_constant
        return Evaluation(float(parts.sum() + constant), parts, slope, form)


def choose_rule(
    problem: Problem, point: Point, *, known: tuple[Rule, Evaluation] | None = None
) -> tuple[Rule, Rule, float]:
    """Raise the order until two neighbouring rules agree on every sequence.

    Parameters
    ----------
    problem, point
        What to evaluate, and where.
    known : (Rule, Evaluation), optional
        An evaluation already made at this point. Its rule is tried first.

    Returns
    -------
    cheap, fine : Rule
        The two rules that agree.
    loglik : float
        The log-likelihood by the finer one.
    """
    if point.sigma == 0:
        return Rule(1), Rule(1), evaluate(problem, point, Rule(1)).loglik
    rows = problem.rows
    longest = max(block.stop - block.start for block in rows.blocks)
    limit = min((_MAX_WORK / len(rows.y)) ** 0.5, _MAX_CELLS / longest)
    pairs = [
        (Rule(low, guided), Rule(high, guided))
        for low, high in zip(_ORDERS, _ORDERS[1:], strict=False)
        for guided in (False, True)
        if high <= (min(limit, _MAX_GUIDED_ORDER) if guided else limit)
    ]
    # Finding a guide costs about as much as a dozen nodes.
    pairs.sort(key=lambda pair: pair[0].order + 12 * pair[0].guided)
    done = dict([known] if known else [])
    pairs.sort(key=lambda pair: pair[0] not in done)
    for cheap, fine in pairs:
        for rule in (cheap, fine):
            if rule not in done:
                done[rule] = evaluate(problem, point, rule)
        with np.errstate(all="ignore"):
            if np.abs(done[cheap].parts - done[fine].parts).sum() < _TOLERANCE:
                return cheap, fine, done[fine].loglik
    values = problem.params(point).iloc[len(point.beta) :].round(6).to_dict()
    raise AccuracyError(
        f"The likelihood cannot be computed to 1e-3 at {values}: form is too large for the "
        "quadrature. `particle_filter` can still estimate it."
    )
