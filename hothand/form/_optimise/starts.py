"""Where searches begin.

The likelihood can have several peaks along a rate: fast form and slow form may each explain
something. The score at no form, scanned over rates, shows roughly where they are.
"""

import math
from dataclasses import replace

import numpy as np

from hothand.form._families import NEGATIVE_BINOMIAL
from hothand.form._optimise.coordinates import Coordinates, rate_coordinate
from hothand.form._optimise.regression import Regression
from hothand.form._optimise.search import FEW_ROWS, Optimum
from hothand.form._problem import Problem
from hothand.form._processes import ALPHA, AR1, CONSTANT, N_OWN, Process
from hothand.form._score import residuals_given_skill, scan_rates, score_sums


def bare_start(problem: Problem, null: Regression, fixed: dict[str, float]) -> Optimum:
    """Return the regression as a start, with `fixed` holding each level at zero."""
    units, steepness, working = np.ones(N_OWN), np.ones(N_OWN), np.zeros(N_OWN)
    scale = math.sqrt(null.alpha) if problem.family.linear else 1.0
    units[ALPHA] = math.sqrt(2 / (null.weight @ null.weight + 1e-9 / scale**4))
    coordinates = Coordinates(problem, fixed, units, scale)
    working[ALPHA] = coordinates.working(ALPHA, null.alpha)
    steepness[ALPHA] = min(math.exp(working[ALPHA]), math.sqrt(len(null.weight) / 2 + 1))
    return Optimum(coordinates, null.beta, working, steepness, null)


def level_starts(
    process: Process, base: Optimum, fixed: dict[str, float], initial: dict[str, float]
) -> list[Optimum]:
    """List the starts for adding a level to the fit `base`, with the most promising first."""
    problem, null, family = base.problem, base.null, base.problem.family
    coordinates = replace(base.coordinates, fixed=fixed)
    (r, v), (sigma, sd), n = process.slots, process.size_names, len(process.timeline.order)
    few, square = len(problem.rows.y) < FEW_ROWS, coordinates.scale**2
    score, weight, shared = residuals_given_skill(
        problem, base.point, base.rule, null.score, null.weight
    )
    if process is problem.skill:
        score, weight = (problem.rows.totals(x)[process.timeline.order] for x in (score, weight))
    # Where the family has no dispersion of its own, single steps speak for the level too.
    singles = not (family.names or family.binary) or (
        process is problem.skill and n < len(null.score)
    )
    # A constant has few draws, and its variance is known no better than if they were seen.
    draws = len(process.timeline.starts) - 1
    steepest = math.sqrt((draws / 2 if process.code == CONSTANT else n / 8) + 1)

    def start(rate: float, variance: float, unit: float) -> Optimum:
        units, working, steepness = (
            a.copy() for a in (coordinates.units, base.working, base.steepness)
        )
        units[v], size = unit, min(1 + variance / unit, steepest)
        working[r], working[v] = rate_coordinate(process, rate), math.log1p(variance / unit)
        steep = 1 if sigma in fixed else 4  # With sigma held, the rate sets the variance.
        steepness[r], steepness[v] = max(size / steep, 1), size
        if family.linear:  # What the level explains is no longer noise.
            alpha = base.point.alpha
            working[ALPHA] = coordinates.working(ALPHA, max(alpha - variance, alpha / 4))
        return Optimum(replace(coordinates, units=units), base.beta, working, steepness, null)

    def scan(rates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the score in standard errors, that error of the variance, and the spread."""
        sums = score_sums(process, rates, (score, weight, shared), 1.0 - family.linear)
        slope, information = sums[:2] + singles * sums[2:]
        error = 1 / np.sqrt(information + 1e-300)
        spread = np.array([coordinates.spread(process, rate)[0] for rate in rates])
        return slope * error, np.minimum(error * spread, square), spread

    free_rate = coordinates.free[r]
    rates = scan_rates(process) if free_rate else np.array([fixed.get(process.rate_name, 1.0)])
    z, unit, spread = scan(rates)
    variance = square * np.log1p(np.maximum(z, 0.5) * unit / square).clip(max=1)
    promise = z
    if not coordinates.free[v]:  # Then what counts is the gain, to second order, at that variance.
        variance = fixed.get(sd, 0) ** 2 + fixed.get(sigma, 0) ** 2 * spread
        promise = variance / unit * (z - variance / unit / 2)
    padded = np.concatenate([[-np.inf], promise, [-np.inf]])
    peak = (promise > padded[:-2]) & (promise >= padded[2:])
    if few:
        peak[[0, round((len(z) - 1) / 2), -1]] = True
    else:
        peak &= promise >= min(promise.max(), promise.max() / 2)
    chosen = [i for i in np.argsort(-promise, kind="stable") if peak[i]]
    found = [start(rates[i], variance[i], unit[i]) for i in chosen]
    if few and singles and not free_rate and coordinates.free[v]:
        # Slow form has a second peak, at which each step is large enough to be overdispersion.
        excess = (score**2 - weight).sum() / (weight @ weight + 1e-9 / square**2)
        large = math.log1p(max(excess / square, 0)) / 2 * spread[0] * square
        found += [start(rates[0], large, unit[0])] * bool(large > 4 * unit[0])
    dispersed = family.code == NEGATIVE_BINOMIAL and coordinates.free[[r, v, ALPHA]].all()
    if dispersed and not few and process is problem.form:
        # Form with no memory leaves no trace in the scan, yet may fit the spread better than k.
        i = np.argmin(abs(rates)) if process.code == AR1 else -1
        found.append(start(rates[i], math.log1p(null.alpha) / 4, unit[i]))
    if initial.keys() & {*process.names, sd}:
        place = np.full(
            N_OWN, rate_coordinate(process, initial.get(process.rate_name, rates[chosen[0]]))
        )
        rate = coordinates.rate(process, place)[0]
        _, (error,), (typical,) = scan(np.array([rate]))
        given = initial.get(sd, 0) ** 2 + initial.get(sigma, 0) ** 2 * typical
        found.insert(0, start(rate, given, error))
    return found
