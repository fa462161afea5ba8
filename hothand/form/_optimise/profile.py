"""Profile likelihoods, and the intervals that they give."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from hothand.form._optimise.coordinates import MAX_SD, MIN_K
from hothand.form._optimise.maximum import maximise
from hothand.form._optimise.search import FEW_ROWS, ConvergenceError, Optimum, Search
from hothand.form._processes import ALPHA, AR1
from hothand.form._quadrature.likelihood import AccuracyError


class _Axis(NamedTuple):
    """A scale along one parameter, and the values to report if an interval reaches its ends."""

    to_value: Callable[[float], float]
    centre: float
    step: float
    ends: tuple[float, float]
    edges: tuple[float, float]


def _axis(optimum: Optimum, name: str) -> _Axis:
    coordinates, point, problem = optimum.coordinates, optimum.point, optimum.problem
    process, scale = problem.level_of(name), coordinates.scale
    if name in problem.rows.columns:
        column = problem.rows.columns.index(name)
        centre, step = (
            point.beta[column],
            2 * math.sqrt(optimum.null.information.variances()[column]),
        )
        return _Axis(
            float, centre, step, (centre - 500 * step, centre + 500 * step), (-np.inf, np.inf)
        )
    if process is None:
        to_value, step = problem.family.from_alpha, 2.5 * coordinates.units[ALPHA]
        least, edges = (1e-5, (0, math.inf)) if problem.family.linear else (0, (math.inf, 0))
        return _Axis(to_value, point.alpha, step, (least * scale**2, scale**2 / MIN_K), edges)
    rate, variance = process.slots
    if name == process.rate_name:
        to_rate, edges = (math.tanh, (-1, 1)) if process.code == AR1 else (math.exp, (0, math.inf))
        step = 2 / optimum.steepness[rate] ** 0.5
        return _Axis(
            to_rate, optimum.working[rate], step, tuple(coordinates.limits[:, rate]), edges
        )
    sd = min(process.sd(point), MAX_SD * scale)
    centre = sd if name == process.size_names[1] else process.of(point)[1]
    step = centre * min(1.5 / optimum.steepness[variance], 0.6) if sd > 0.01 * scale else scale / 10
    return _Axis(float, centre, step, (0, max(MAX_SD * scale, 2 * centre)), (0, math.inf))


class Profile:
    """The highest log-likelihood with one parameter held, at any value of it.

    Each search starts where the nearest one ended. Where the likelihood may have several peaks,
    some values are also searched afresh, and a higher peak is followed to their neighbours.
    """

    def __init__(self, optimum: Optimum, fixed: dict[str, float], name: str, slack: float) -> None:
        self.optimum = replace(optimum, coordinates=replace(optimum.coordinates, max_sd=MAX_SD))
        self.fixed, self.name, self.slack, self.axis = fixed, name, slack, _axis(optimum, name)
        self.found = {self.axis.to_value(self.axis.centre): self.optimum}
        loose = (
            optimum.problem.form.rate_name not in ("", name, *fixed) and not optimum.shows_form()
        )
        self.unsure = bool(optimum.problem.levels) and (len(optimum.null.score) < FEW_ROWS or loose)
        self.checked: set[float] = set()  # The values that were searched afresh.
        # A random intercept that was fitted at 0 can grow back with no scan for its rate.
        skill = optimum.problem.skill
        self.returning = set() if skill.rate_name or name in skill.size_names else {skill}

    def _search(self, value: float, start: Optimum | None) -> bool:
        """Search from `start`, or else afresh, and tell whether that improved on what was known."""
        held, end = self.fixed | {self.name: value}, None
        if start:
            moved = start.holding(held)
            if {*moved.coordinates.levels} ^ {*start.coordinates.levels} <= self.returning:
                with suppress(AccuracyError, ConvergenceError):
                    end = Search(moved, self.slack).run()
        end = end or maximise(self.optimum.problem, held, slack=self.slack)
        better = (
            value not in self.found or end.loglik > self.found[value].loglik + 1e-3 * self.slack
        )
        if better:
            self.found[value] = end
        return better

    def loglik(self, value: float, *, afresh: bool = False) -> float:
        """Return the profile at one value."""
        if value not in self.found:
            nearest = min(self.found, key=lambda other: abs(other - value))
            self._search(value, self.found[nearest])
        if afresh and self.unsure and value not in self.checked:
            self.checked.add(value)
            if self._search(value, None):
                self._follow(value)
        return self.found[value].loglik

    def _follow(self, value: float) -> None:
        """Carry a higher peak to the values on each side, for as long as it improves on them."""
        values = sorted(self.found)
        place = values.index(value)
        for side in (values[place:], values[place::-1]):
            for done, neighbour in zip(side, side[1:], strict=False):
                if not self._search(neighbour, self.found[done]):
                    break

    def curve(self, values: Sequence[float]) -> list[float]:
        """Return the profile at each of `values`."""
        centre = next(iter(self.found))
        for value in sorted(values, key=lambda value: abs(value - centre)):
            self.loglik(value)
        ranked = sorted(values)
        for value in {*ranked[::10], *ranked[-1:]}:
            self.loglik(value, afresh=True)
        return [self.loglik(value) for value in values]

    def end(self, side: int, level: float) -> float:
        """Find where the profile first falls by half the chi-squared quantile, on one side.

        If it never does, the result is the edge of the parameter's range.
        """
        to_value, inside, step, ends, edges = self.axis
        cutoff, end = special.ndtri(0.5 + level / 2), ends[side]

        def excess(x: float, afresh: bool = False) -> float:
            """Return the root of the deviance, less the cutoff: nearly straight, so soon solved."""
            drop = self.optimum.loglik - self.loglik(to_value(x), afresh=afresh)
            value = math.sqrt(2 * max(drop, 0)) - cutoff
            return value * (abs(value) > 1e-4 * self.slack)

        with suppress(ConvergenceError):  # Too far out to evaluate, and nothing is ruled out.
            while inside != end:
                x = min(inside + step, end) if side else max(inside - step, end)
                if excess(x) >= 0:
                    # brentq keeps its function, with all that it refers to, until a collection.
                    x = optimize.brentq(lambda x, f: f(x), inside, x, (excess,), xtol=2e-3 * step)
                    if excess(x, afresh=False) <= excess(x, afresh=True) + 0.02:
                        return float(to_value(x))
                inside, step = x, 2 * step
        return edges[side]

    def default_values(self) -> np.ndarray:
        """Space 21 values over the 99% interval, or as far as the data can tell values apart."""
        low, high = sorted(self.end(side, 0.99) for side in (0, 1))
        least, most = sorted(map(self.axis.to_value, self.axis.ends))
        low, high, process = (
            max(low, least),
            min(high, most),
            self.optimum.problem.level_of(self.name),
        )
        if self.name == "k":
            return np.geomspace(low, min(high, 1000 * low), 21)
        if not process or self.name != process.rate_name:
            return np.linspace(low, high, 21)
        if process.code == AR1:
            return np.linspace(max(low, -0.99), min(high, 0.99), 21)
        return np.geomspace(max(low, min(1000 * least, high / 10)), high, 21)
