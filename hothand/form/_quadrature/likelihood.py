"""The exact log-likelihood, its gradient, and the choice of a rule accurate enough for them."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hothand.form._problem import Problem
from hothand.form._processes import ALPHA, SWITCHING, Point
from hothand.form._quadrature import nested
from hothand.form._quadrature.nested import Rule

# Odd and even orders alternate, so that two neighbours cannot agree by symmetry alone.
_ORDERS = (3, 4, 5, 8, 11, 16, 23, 34, 51, 76, 113, 170, 255, 382, 573)
_MAX_ADAPTIVE_ORDER = 113
TOLERANCE = 3e-4  # Between neighbouring orders; the higher is then good to well under 1e-3.
_MAX_WORK = 3e10  # rows * order**2
_MAX_CELLS = 5e7  # rows in one block * order


class AccuracyError(ValueError):
    """No affordable quadrature rule gives the likelihood to 1e-3 at these parameters.

    Examples
    --------
    >>> import hothand as hh, pandas as pd
    >>> model = hh.FormModel("made ~ 1", pd.DataFrame({"made": [1, 1, 0] * 30}))
    >>> try:
    ...     model.loglik({"Intercept": 0, "theta": 0.1, "sigma": 500})
    ... except hh.AccuracyError:
    ...     print("Use the particle filter.")
    Use the particle filter.
    """


class Evaluation(NamedTuple):
    """What one pass over the rows gives. Fields that were not asked for are empty."""

    loglik: float
    parts: np.ndarray  # The log-likelihoods of independent parts of the data, less a constant.
    gradient: np.ndarray = np.empty(0)  # In the coefficients, then in RATE to SKILL_VARIANCE.
    scores: np.ndarray = np.empty(0)  # In each row's predictor.
    states: np.ndarray = np.empty(0)  # Each row's posterior mean and SD of form, then of skill.


@np.errstate(all="ignore")
def evaluate(
    problem: Problem, point: Point, rule: Rule, *, gradient: bool = False, smooth: bool = False
) -> Evaluation:
    """Integrate the latent states out with one rule. The result is NaN where it breaks down."""
    rows, eta = problem.rows, problem.predictor(point.beta)
    wanted = nested.SMOOTH if smooth else nested.GRADIENT if gradient else nested.VALUE
    if point.skill_sigma:
        parts, own, by_row, skill = nested.integrate_skill(problem, point, eta, rule, wanted)
    else:
        none = np.zeros((1, len(rows.starts) - 1))
        (totals,), (by_row,) = nested.integrate_form(problem, point, eta, rule, none, wanted)
        parts, own = totals[nested.LOGLIK], np.append(totals[nested.D_RATE :].sum(axis=1), [0, 0])
    constant, d_constant = problem.family.log_constant(problem.tally, point.alpha)
    loglik = float(parts.sum() + constant)
    if wanted == nested.VALUE:
        return Evaluation(loglik, parts)
    own[ALPHA] += d_constant
    scores, states = by_row[nested.SCORE], np.zeros((4 * smooth, len(eta)))
    if smooth:
        states[:2] = by_row[nested.FORM :] * bool(point.sigma)
        states[2:] = skill if point.skill_sigma else 0
        states[1::2] = np.sqrt(np.maximum(states[1::2] - states[::2] ** 2, 0))
    return Evaluation(loglik, parts, np.append(rows.transposed @ scores, own), scores, states)


def choose_rule(
    problem: Problem,
    point: Point,
    *,
    known: tuple[Rule, Evaluation] | None = None,
    tolerance: float = TOLERANCE,
) -> tuple[Rule, Rule, float]:
    """Raise form's order, and then skill's, until two neighbouring rules agree.

    Parameters
    ----------
    problem, point
        What to evaluate, and where.
    known : (Rule, Evaluation), optional
        An evaluation already made at this point. Its orders are tried first, and then higher ones.
    tolerance : float
        How far the two may differ.

    Returns
    -------
    cheap, fine : Rule
        The two rules that agree.
    loglik : float
        The log-likelihood by the finer one.
    """
    done = dict([known] if known else [])
    cheap = known[0] if known else Rule(skill_order=_ORDERS[0] if point.skill_sigma else 1)

    def result(rule: Rule) -> Evaluation:
        if rule not in done:
            done[rule] = evaluate(problem, point, rule)
        return done[rule]

    @np.errstate(all="ignore")
    def first_to_agree(pairs: Iterable[tuple[Rule, Rule]]) -> tuple[Rule, Rule]:
        for low, high in sorted(pairs, key=lambda pair: pair[0] not in done):
            errors = result(low).parts - result(high).parts
            # The second term keeps the parts' errors from passing by cancelling out.
            if abs(errors.sum()) + np.sqrt(errors @ errors) < tolerance:
                return low, high
        values = problem.params(point).iloc[len(point.beta) :].round(6).to_dict()
        raise AccuracyError(
            f"The likelihood cannot be computed to 1e-3 at {values}: the latent state is too large "
            "for the quadrature. `particle_filter` can still estimate it."
        )

    rows, n = problem.rows, len(problem.rows.y)
    if point.sigma == 0 or problem.form.code == SWITCHING:
        cheap = fine = Rule(2 if point.sigma else 1, False, cheap.skill_order)
    else:
        longest = max(block.layout.size for block in rows.blocks)
        limit = min((_MAX_WORK / n / cheap.skill_order) ** 0.5, _MAX_CELLS / longest)
        pairs = [
            (Rule(low, adaptive, cheap.skill_order), Rule(high, adaptive, cheap.skill_order))
            for low, high in pairwise(_ORDERS)
            for adaptive in (False, True)
            if high <= (min(limit, _MAX_ADAPTIVE_ORDER) if adaptive else limit)
            and (low >= cheap.order or adaptive > cheap.adaptive)
        ]
        # What Laplace's approximation costs, in nodes. For Gaussian outcomes it is exact.
        cost = -1e3 if problem.family.linear else 12 if problem.family.binary else 6
        cheap, fine = first_to_agree(sorted(pairs, key=lambda p: p[0].order + cost * p[0].adaptive))
    loglik = result(fine).loglik
    if point.skill_sigma:  # The two levels' errors add up, so each can be found apart.
        loglik -= result(cheap).loglik
        cheap, finer = first_to_agree(
            (cheap._replace(skill_order=low), cheap._replace(skill_order=high))
            for low, high in pairwise(_ORDERS)
            if low >= cheap.skill_order and high <= min(_MAX_ADAPTIVE_ORDER, 4 * _MAX_CELLS / n)
        )
        fine, loglik = fine._replace(skill_order=finer.skill_order), loglik + result(finer).loglik
    return cheap, fine, loglik
