"""What a fit keeps behind its public methods: its maxima, and the tables made from them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from hothand._core.result import Result
from hothand._core.threads import parallel_map
from hothand.form._feedback import feedback_shifts
from hothand.form._optimise.maximum import estimate, lasting, maximise
from hothand.form._optimise.search import Optimum
from hothand.form._optimise.wald import wald_table
from hothand.form._printing import in_words
from hothand.form._problem import Problem
from hothand.form._processes import NONE
from hothand.form._specification import Specification


@dataclass(frozen=True, repr=False, eq=False)
class Fitted[M: Specification](Result):
    """A model and its maximum. Further maxima are found when they are first needed."""

    model: M
    _optimum: Optimum
    fixed: dict[str, float] = field(default_factory=dict)

    @property
    def _problem(self) -> Problem:
        return self.model.problem

    @cached_property
    def _reported(self) -> Optimum:
        """The maximum that speaks for form: this one, or that with random intercepts."""
        problem = self._problem
        held = self.fixed.keys() & problem.rows.columns[problem.rows.local]
        if held or not problem.swallows_form():
            return self._optimum
        return estimate(problem.with_random_intercepts(), self.fixed)

    @cached_property
    def _lasting(self) -> Optimum:
        """The maximum from which to bound form that cannot be seen."""
        problem, rate = self._reported.problem, self._problem.form.rate_name
        if not problem.family.binary or rate in ("", *self.fixed):
            return self._reported
        return maximise(lasting(problem), self.fixed, max_sd=2, slack=10)

    @cached_property
    def _feedback(self) -> dict[str, float]:
        return feedback_shifts(self._problem, self._optimum.null.beta)

    @property
    def boundary(self) -> tuple[str, ...]:
        """The parameters at an edge of their range. With sigma at 0, so is theta or phi."""
        problem, optimum = self._problem, self._reported
        names = [name for name, slot in problem.slots.items() if optimum.at_limit[slot]]
        names += [n for p in problem.levels if not p.of(optimum.point)[1] for n in p.names]
        params = problem.params(self._optimum.point)
        names += [str(name) for name, value in params.items() if math.isinf(value)]
        return tuple(name for name in dict.fromkeys(names) if name not in self.fixed)

    def _wald(self, level: float) -> pd.DataFrame:
        """Tabulate the coefficients as they were fitted, and form as it is reported."""
        table, own = wald_table(self._optimum, level), list(self._problem.slots)
        if self._reported is not self._optimum:
            table.loc[own] = wald_table(self._reported, level).loc[own]
        for name, shift in self._feedback.items():
            if name not in self.fixed:
                table.loc[name, ["estimate", "low", "high"]] += shift * table.std_error[name] ** 2
        return table

    def _described(
        self, interval: Callable[[str], tuple[float, float]], effect: Callable[[float], float]
    ) -> pd.DataFrame:
        problem, point = self._problem, self._reported.point
        levels = problem.levels or [problem.form]
        values = {p.size_names[1]: p.sd(point) for p in levels}
        values |= {p.rate_name: p.of(point)[0] for p in levels if p.rate_name}

        def ends_of(name: str) -> tuple[float, float]:
            return (values[name],) * 2 if self._is_known(name) else interval(name)

        found = parallel_map(ends_of, values, label="Intervals", rows=len(problem.rows.y))
        ends = dict(zip(values, found, strict=True))
        rows: dict[str, list[float]] = {}
        for process in levels:
            sd, life = process.size_names[1], None
            if rate := process.rate_name:
                (low, high), lives = ends[rate], sorted(map(process.half_life, ends[rate]))
                known = values[sd] or self._is_known(rate)
                life = [process.half_life(values[rate]) if known else 0.0, *lives]
                life[1] = 0.0 if low < 0 < high else life[1]
            rows |= in_words(problem, effect, process, life, [values[sd], *ends[sd]])
        return pd.DataFrame.from_dict(rows, orient="index", columns=["estimate", "low", "high"])

    def _is_known(self, name: str) -> bool:
        """Tell whether a parameter is held, or is the SD of a level that the model lacks."""
        for process in (self._problem.form, self._problem.skill):
            if name in process.size_names:
                return process.code == NONE or bool(self.fixed.keys() & process.size_names)
        return name in self.fixed

    def _require_free(self, name: str) -> None:
        self._problem.check_some({name: 0.5})
        if self._is_known(name) or (name in self._problem.rows.columns and name in self.boundary):
            raise ValueError(f"{name!r} is fixed or infinite in this fit, so it has no profile.")

    def _predictor(self, new: pd.DataFrame | None) -> tuple[pd.DataFrame, np.ndarray]:
        """Return some rows, by default the fitted ones, and the regression's predictor in each."""
        rows, beta = self._problem.rows, self._optimum.point.beta
        if new is None and not np.isnan(rows.y).any():
            return self.model.data, rows.unsort(self._problem.predictor(beta))
        data = self.model.data if new is None else new
        return data, rows.terms.predictor(data, beta, strict=new is not None)


def require_same_outcomes(fits: Sequence[Fitted]) -> None:
    """Raise unless these are fits whose likelihoods can be compared."""
    for fit in fits:
        if not isinstance(fit, Fitted):
            raise TypeError(f"Expected the result of FormModel.fit, not {type(fit).__name__}.")
    all_rows = (fit.model.problem.rows for fit in fits)
    first, *others = (rows.unsort(rows.y) for rows in all_rows)
    if not all(np.array_equal(first, other, equal_nan=True) for other in others):
        raise ValueError("The fits must be to the same outcomes, in the same rows.")
