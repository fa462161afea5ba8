"""Check a model's arguments, and lay it on a data frame as a `Problem`."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hothand._core.checks import listed, require_choice
from hothand.form._data import Rows, prepare_rows, sequence_timeline
from hothand.form._design import Terms
from hothand.form._families import BERNOULLI, BINOMIAL, FAMILIES, MAX_COUNT, Family
from hothand.form._problem import Problem
from hothand.form._processes import AR1, NONE, PROCESSES, Process, Skill

_ARGUMENTS = ("formula", "data", "family", "process", "time", "by", "start", "skill", "trials")


class Specification:
    """The arguments of a `FormModel`, and the arrays that they make of its data."""

    formula: str
    family: str
    process: str
    time: str | None
    by: list[str]
    start: str
    skill: Skill | None
    trials: str | None
    problem: Problem
    _like: Terms | None = None

    def _lay_on(self, data: pd.DataFrame) -> None:
        if not isinstance(self.skill, Skill | None):
            raise TypeError(f"skill must be an hh.Skill, not {type(self.skill).__name__}.")
        self.problem = self._specify(*self._arrange(self.formula, data, self._like))
        self._frame = data.copy(deep=False)
        if np.isnan(self.problem.rows.y).all():
            raise ValueError(f"Column {self.problem.rows.outcome!r} is blank in every row.")

    def _arrange(
        self, formula: str, data: pd.DataFrame, like: Terms | None
    ) -> tuple[Rows, Process]:
        """Sort the rows into sequences, and the sequences into the steps of skill."""
        skill, by = self.skill, self.by
        if skill is None:
            rows = prepare_rows(formula, data, self.time, by, self.trials, like)
            return rows, Process(NONE, rows, "skill")
        groups = listed(skill.by)
        by = [name for name in by if name not in groups]
        if skill.process != "constant" and not by:
            by = listed(skill.time)
        rows = prepare_rows(formula, data, self.time, groups + by, self.trials, like, groups)
        timeline = sequence_timeline(rows, data, skill.time, groups)
        return rows, Process(PROCESSES[skill.process], timeline, "skill")

    def _specify(self, rows: Rows, skill: Process) -> Problem:
        """Check the family and the processes against the rows."""
        require_choice("family", self.family, FAMILIES)
        require_choice("process", self.process, PROCESSES)
        require_choice("start", self.start, ("stationary", "zero"))
        if self.start == "zero" and self.process == "switching":
            raise ValueError("Switching form is never 0, so it needs start='stationary'.")
        form = Process(PROCESSES[self.process], rows, "form", self.start == "zero")
        problem = Problem(rows, FAMILIES[self.family], form, skill)
        _check_outcomes(problem.family, rows.y, rows.trials, rows.outcome)
        for name in {*problem.slots, "sd", "skill_sd"} & set(rows.columns):
            raise ValueError(f"The term {name!r} has the name of a parameter. Rename the column.")
        for process in problem.levels:
            if (
                process.code == AR1
                and (process.timeline.gaps != process.timeline.gaps.round()).any()
            ):
                raise ValueError(
                    f"process='ar1' needs whole steps of time, but the clock of {process.level} "
                    "moves by fractions. Use process='ou'."
                )
        return problem

    @property
    def data(self) -> pd.DataFrame:
        """The data frame, with the model's outcomes."""
        rows = self.problem.rows
        y = rows.unsort(rows.y)
        whole = not (self.problem.family.linear or np.isnan(y).any())
        return self._frame.assign(**{rows.outcome: y.astype(np.int64) if whole else y})

    def __repr__(self) -> str:
        given = [(name, getattr(self, name)) for name in _ARGUMENTS[2:]]
        options = "".join(f", {name}={value!r}" for name, value in given if value)
        rows = self.problem.rows
        size = f"{len(rows.y):,} rows in {len(rows.starts) - 1:,} sequences"
        return f"FormModel({self.formula!r}{options}): {size}"

    def replace(self, **changes: Any) -> Self:
        """Return the model with some of its arguments changed.

        Unless the formula changes, terms such as ``scale(distance)`` keep their centre and scale,
        so that a coefficient keeps its meaning.
        """
        model = copy.copy(self)
        if changes.keys() <= {"family", "process", "start"}:
            vars(model).update(changes)
            model.problem = model._specify(self.problem.rows, self.problem.skill)
            return model
        model._like = None if "formula" in changes else self.problem.rows.terms
        kept = {name: getattr(self, name) for name in _ARGUMENTS if name not in changes}
        type(self).__init__(model, **kept, **changes)
        return model

    def _with_outcomes(self, y: np.ndarray) -> Self:
        model = copy.copy(self)
        model.problem = self.problem.with_outcomes(y)
        return model

    def _carried(self, data: pd.DataFrame, eta: np.ndarray) -> Problem:
        """Lay the model on other rows, whose predictor is given. Where that is NaN, so is y."""
        outcome = self.problem.rows.outcome
        data = data if outcome in data else data.assign(**{outcome: np.nan})
        rows, skill = self._arrange(f"`{outcome}` ~ 0", data, None)
        eta = eta[rows.order]
        y = np.where(np.isnan(eta), np.nan, rows.y)
        return self._specify(replace(rows, y=y, offset=np.nan_to_num(eta)), skill)


def _check_outcomes(family: Family, y: np.ndarray, trials: np.ndarray | None, column: str) -> None:
    """Raise if `y` holds a value that the family cannot have, and name one that can."""
    if (trials is None) == (family.code == BINOMIAL):
        raise ValueError("family='binomial' and trials=, the column of attempts, go together.")
    if family.linear:
        bad, wanted = np.isinf(y), "A Gaussian outcome is finite"
    else:
        high, wanted = {
            BERNOULLI: (1, "A Bernoulli outcome is 0 or 1"),
            BINOMIAL: (trials, "A binomial outcome is a whole number from 0 to its trials"),
        }.get(family.code, (MAX_COUNT, f"A count is a whole number from 0 to {MAX_COUNT:,}"))
        bad = (y < 0) | (y > high) | (y > np.floor(y))
    if bad.any():
        other = "'negative_binomial' for counts, 'binomial' for makes out of attempts, or "
        raise ValueError(
            f"{wanted}, but column {column!r} holds {y[bad][0]:g}. Use "
            f"family={other * family.binary}'gaussian' for scores that can be any number."
        )
