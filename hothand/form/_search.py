"""Maximum likelihood: L-BFGS from several starts, with boundaries recognised as such."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from hothand.form._coordinates import MAX_SD, RATE, VARIANCE, Coordinates
from hothand.form._likelihood import AccuracyError, Evaluation, Rule, choose_rule, evaluate
from hothand.form._problem import Point, Problem
from hothand.form._regression import Regression, regress
from hothand.form._starts import Start, starts

_GRADIENT_TOLERANCE = 1e-3  # A move of this many standard errors.
_FLAT = 1e-4  # Log-likelihoods this close count as equal.


class ConvergenceError(RuntimeError):
    """A search found no maximum of the likelihood.

    Examples
    --------
    >>> import hothand as hh, pandas as pd
    >>> shots = pd.DataFrame({"game": [1] * 10 + [2] * 10, "made": [1] * 10 + [0] * 10})
    >>> hh.FormModel("made ~ 1", shots, process="constant", by="game").fit()
    Traceback (most recent call last):
    hothand.form._search.ConvergenceError: The fit does not converge: sigma grows without limit...
    """


@dataclass(frozen=True, eq=False)
class Optimum:
    """The end of a search, and a rule that is accurate there."""

    coordinates: Coordinates
    null: Regression
    beta: np.ndarray
    working: np.ndarray
    scale: np.ndarray
    rule: Rule
    loglik: float

    @property
    def point(self) -> Point:
        """The parameter values."""
        return self.coordinates.point(self.beta, self.working)[0]

    @property
    def at_limit(self) -> np.ndarray:
        """Which working coordinates were free, and ended at a limit."""
        return self.coordinates.free & (self.coordinates.limits() == self.working).any(axis=0)

    def require_finite_form(self) -> None:
        """Raise if the search stopped only because form may grow no larger."""
        if self.at_limit[VARIANCE] and self.working[VARIANCE] > 0:
            raise ConvergenceError(
                "The fit does not converge: sigma grows without limit (the SD of form passed "
                f"{MAX_SD:g}). Runs of like outcomes are too clean to measure form; this happens "
                "with very few rows, or with rows sorted by their outcome."
            )


class _Breakdown(Exception):
    """A rule gave no finite value at the point that is its argument."""


def _climb(
    problem: Problem, null: Regression, start: Start, beta: np.ndarray, max_iterations: int
) -> Optimum:
    """Search from one start, and go on with a finer rule if the end needs one."""
    coordinates, working, scale = start
    free, limits, size = coordinates.free, coordinates.limits(), len(beta)
    bounds = np.hstack([np.full((2, size), [[-np.inf], [np.inf]]), (limits * scale)[:, free]])
    rule = Rule(1)
    if not coordinates.formless:
        rule = choose_rule(problem, coordinates.point(beta, working)[0])[0]
    best: tuple[np.ndarray, Evaluation] | None = None

    def locate(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moved = working.copy()
        moved[free] = np.select(
            x[size:] == bounds[:, size:], limits[:, free], x[size:] / scale[free]
        )
        return beta + null.information.step(x[:size]), moved

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal best
        point, jacobian = coordinates.point(*locate(x))
        result = evaluate(problem, point, rule, gradient=True)
        own = result.gradient[size:] @ jacobian / scale
        gradient = np.concatenate([null.information.whiten(result.gradient[:size]), own[free]])
        if not np.isfinite(result.loglik + gradient.sum()):
            raise _Breakdown(point)
        if best is None or result.loglik > best[1].loglik:
            best = x.copy(), result._replace(gradient=gradient)
        return -result.loglik, -gradient

    x = np.concatenate([np.zeros(size), (working * scale)[free]])
    options = {"gtol": _GRADIENT_TOLERANCE, "ftol": 1e-15, "maxiter": max_iterations, "maxls": 8}
    for _ in range(12):
        best = None
        try:
            if len(x):
                outcome = optimize.minimize(
                    objective,
                    x,
                    jac=True,
                    method="L-BFGS-B",
                    bounds=optimize.Bounds(*bounds),
                    options=options,
                )
                if outcome.nit >= max_iterations:
                    break
            else:
                objective(x)
        except _Breakdown as error:
            rule = choose_rule(problem, error.args[0])[0]
            continue
        assert best is not None
        x, result = best
        end = locate(x)
        point = coordinates.point(*end)[0]
        cheap, fine, loglik = choose_rule(problem, point, known=(rule, result))
        stalled = np.abs(np.clip(x + result.gradient, *bounds) - x).max(initial=0) > 0.02
        if cheap == rule and not stalled:
            return Optimum(coordinates, null, *end, scale, rule, loglik)
        rule = fine if cheap == rule else cheap
    raise ConvergenceError(
        f"The fit does not converge within max_iterations={max_iterations}: the likelihood is "
        "still rising. Allow more, or simplify the model."
    )


def maximise(
    problem: Problem,
    fixed: dict[str, float],
    initial: dict[str, float],
    *,
    max_iterations: int = 500,
    strict: bool = True,
) -> Optimum:
    """Return the best end of all searches. `strict` is passed to `regress`."""
    null = regress(problem, fixed, strict=strict)
    given = np.array([initial.get(name, math.nan) for name in problem.rows.columns])
    beta = np.where(np.isfinite(given) & null.information.free, given, null.beta)
    ends, failure = [], None
    for i, start in enumerate(starts(problem, null, fixed, initial)):
        try:
            ends.append(_climb(problem, null, start, null.beta if i else beta, max_iterations))
        except (AccuracyError, ConvergenceError) as error:
            failure = failure or error
    if not ends:
        raise ConvergenceError(str(failure))
    best = max(ends, key=lambda end: end.loglik)
    coordinates = best.coordinates

    if coordinates.free[VARIANCE]:  # Is no form as good?
        without = fixed | {"sigma": 0.0}
        none = _climb(problem, null, starts(problem, null, without, {})[0], null.beta, 500)
        if none.loglik > best.loglik - _FLAT:
            none.working[RATE] = best.working[RATE]
            return none
    if coordinates.free[RATE]:  # A search slows down on its way to a limit of the rate.
        low, high = coordinates.limits()[:, RATE]
        working = best.working.copy()
        working[RATE] = low if working[RATE] < (low + high) / 2 else high
        point = coordinates.point(best.beta, working)[0]
        if evaluate(problem, point, best.rule).loglik > best.loglik - 3 * _FLAT:
            with suppress(AccuracyError):
                rule, _, loglik = choose_rule(problem, point)
                if loglik > best.loglik - _FLAT:
                    return replace(best, working=working, rule=rule, loglik=loglik)
    return best
