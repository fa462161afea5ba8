"""A model reduced to arrays, and its parameters reduced to numbers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from hothand.form._data import Rows, make_timeline
from hothand.form._families import Family
from hothand.form._processes import ALPHA, CONSTANT, NONE, Point, Process

type Params = Mapping[str, float] | pd.Series

CERTAIN = 700.0  # A predictor, on the log-odds or log scale, that stands for infinity.


@dataclass(frozen=True, eq=False)
class Problem:
    """Rows, a family and two processes: all that the numerical code knows of a model."""

    rows: Rows
    family: Family
    form: Process
    skill: Process

    @cached_property
    def levels(self) -> list[Process]:
        """Form and skill, as far as the model has them."""
        return [process for process in (self.form, self.skill) if process.code != NONE]

    @cached_property
    def slots(self) -> dict[str, int]:
        """The place of each parameter that is not a coefficient: form's, skill's, the family's."""
        slots: dict[str, int] = {}
        for process in self.levels:
            slots |= dict(zip(process.names, process.slots[-len(process.names) :], strict=True))
        return slots | dict.fromkeys(self.family.names, ALPHA)

    @property
    def names(self) -> list[str]:
        """All the parameters, with the coefficients first."""
        return [*self.rows.columns, *self.slots]

    def level_of(self, name: str) -> Process | None:
        """Return the process that a parameter, or a stationary SD, belongs to."""
        return next((p for p in self.levels if name in (*p.names, *p.size_names)), None)

    def with_outcomes(self, y: np.ndarray) -> "Problem":
        """Return the same problem with other outcomes, given in sorted order."""
        return replace(self, rows=replace(self.rows, y=y))

    def check(self, name: str, value: float) -> float:
        """Return `value` as a float if the parameter `name` can take it."""
        value, wanted, process = float(value), None, self.level_of(name)
        if math.isnan(value):
            wanted = "a number"
        elif process and name in process.size_names:
            wanted = None if 0 <= value < math.inf else "finite and not negative"
        elif process and name.endswith("phi"):
            if not abs(value) < (math.inf if process.zero_start else 1):
                wanted = "finite, and strictly between -1 and 1 unless start='zero'"
        elif name in self.slots and not (0 < value < math.inf or (name == "k" and value > 0)):
            wanted = "positive" if name == "k" else "finite and positive"
        if wanted:
            raise ValueError(f"{name} must be {wanted}, not {value}.")
        return value

    def check_some(self, params: Params | None) -> dict[str, float]:
        """Check values for some of the parameters, or for a stationary SD."""
        given = {} if params is None else dict(params.items())
        for name in given.keys() - self.names:
            if not self.level_of(name):
                raise ValueError(f"The model has no parameter {name!r}. See its `param_names`.")
        for sigma, sd in (process.size_names for process in self.levels):
            if sigma in given and sd in given:
                raise ValueError(f"Give {sigma} or {sd}, not both.")
        return {name: self.check(name, value) for name, value in given.items()}

    def point(self, params: Params) -> Point:
        """Check a mapping of names to values. Names that the model lacks are ignored."""
        given, columns = dict(params.items()), self.rows.columns
        missing = [name for name in self.names if name not in given]
        if missing:
            raise ValueError(f"The parameters lack {missing[:10]}. See the model's `param_names`.")
        for factor, (first, *_) in self.rows.terms.levels.items():
            if (name := f"{factor}[T.{first}]") in given and name not in columns:
                raise ValueError(
                    f"These rows lack the level from which {name!r} is measured. To carry a fit "
                    "to other rows, use its `predict` or `forecast`."
                )
        beta = np.array([given[name] for name in columns], dtype=float)
        for column in np.flatnonzero(np.isnan(beta)):
            self.check(columns[column], beta[column])
        own = list(Point(beta)[1:])
        for name, slot in self.slots.items():
            value = self.check(name, given[name])
            own[slot] = self.family.to_alpha(value) if slot == ALPHA else value
        return Point(beta, *own)

    def params(self, point: Point) -> pd.Series:
        """Name the values of a point."""
        own = point._replace(alpha=self.family.from_alpha(point.alpha))[1:]
        values = [*point.beta, *(own[slot] for slot in self.slots.values())]
        return pd.Series(values, index=self.names, dtype=float)

    def predictor(self, beta: np.ndarray) -> np.ndarray:
        """Return the regression's linear predictor. An infinite coefficient makes rows certain."""
        eta = self.rows.by_column @ np.minimum(np.maximum(beta, -1e150), 1e150)
        if self.rows.offset is not None:
            eta += self.rows.offset
        return eta if self.family.linear else eta.clip(-CERTAIN, CERTAIN, out=eta)

    def shape(self, alpha: float) -> np.ndarray:
        """Return each row's trials, or else its alpha: what `Family` calls the shape."""
        trials = self.rows.trials
        return np.full(len(self.rows.y), float(alpha)) if trials is None else trials

    @cached_property
    def tally(self) -> np.ndarray:
        """What the family's `log_constant` needs to know of the outcomes."""
        return self.family.tally(self.rows.y, self.rows.trials)

    @property
    def most(self) -> np.ndarray | float:
        """The highest outcome that each row could have."""
        if self.rows.trials is not None:
            return self.rows.trials
        return 1.0 if self.family.binary else math.inf

    def is_impossible(self, beta: np.ndarray) -> bool:
        """Tell whether an infinite coefficient rules out an outcome that happened."""
        if np.isfinite(beta).all():
            return False
        eta, y = self.predictor(beta), self.rows.y
        ruled_out = ((eta == CERTAIN) & (y < self.most)) | ((eta == -CERTAIN) & (y > 0))
        return self.family.linear or bool(ruled_out.any())

    def by_row(self, skill: np.ndarray) -> np.ndarray:
        """Give each row the value of its sequence, from one value a step of skill."""
        return self.skill.timeline.unsort(skill)[self.rows.sequence]

    def simulate(
        self, point: Point, rng: np.random.Generator
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Draw outcomes for the sorted rows, and each level's state. Blank outcomes stay blank."""
        states = {"form": self.form.draw(point, rng)}
        if self.skill.code != NONE:
            states["skill"] = self.by_row(self.skill.draw(point, rng))
        eta = sum(states.values(), self.predictor(point.beta))
        y = self.family.draw(eta, self.shape(point.alpha), rng)
        y[np.isnan(self.rows.y)] = np.nan
        return y, states

    @cached_property
    def intercept_groups(self) -> np.ndarray | None:
        """Number each sequence by its own intercept, if the formula gives groups of them one.

        The reference level's group is 0, and the local columns' are 1 and up.
        """
        rows = self.rows
        block = rows.transposed[rows.local]
        if block.shape[0] < 2 - (rows.columns[:1] == ["Intercept"]) or (block.data != 1).any():
            return None
        number = (np.arange(block.shape[0]) + 1.0) @ block
        groups = np.maximum.reduceat(number, rows.starts[:-1]).astype(int)
        whole = ((number == groups[rows.sequence]) | np.isnan(rows.y)).all()
        return groups if whole and groups.min() < groups.max() else None

    def swallows_form(self) -> bool:
        """Tell whether fitted intercepts would pull slow form down by half a standard error.

        G intercepts lower the score of N sequences by about ``G / sqrt(2 N)`` standard errors.
        """
        if self.intercept_groups is None or self.skill.code != NONE:
            return False
        n_groups, n = len(np.unique(self.intercept_groups)), len(self.intercept_groups)
        lasts = bool(self.form.rate_name) or (self.form.code == CONSTANT and n_groups < n)
        return lasts and 2 * n_groups**2 > n

    def with_random_intercepts(self) -> "Problem":
        """Put a random intercept, as constant skill, in place of the `intercept_groups`' own."""
        rows, groups = self.rows, self.intercept_groups
        assert groups is not None
        shared = np.delete(np.arange(len(rows.columns)), rows.local)
        design, columns = rows.design[:, shared], [rows.columns[column] for column in shared]
        seen = ~np.isnan(rows.y)
        if groups[rows.sequence[seen]].all():  # No reference level, so nothing else is the mean.
            design = sparse.hstack([design, sparse.csr_array(1.0 * seen[:, None])], format="csr")
            columns.append("mean intercept")
        rows = replace(
            rows, design=design, transposed=design.T.tocsr(), columns=columns, local=slice(0, 0)
        )
        skill = Process(CONSTANT, make_timeline([groups], None, len(groups), ""), "skill")
        return replace(self, rows=rows, skill=skill)
