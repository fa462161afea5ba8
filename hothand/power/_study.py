"""Power by simulation, for any statistic that is large when there is a hot hand.

One set of simulations with no form gives the schedule's critical value. Power is then the share
of simulations with form that exceed it, so each costs one statistic and no resampling.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hothand._core.checks import require_count
from hothand._core.random import Seed, stream_keys
from hothand._core.result import Result
from hothand._core.threads import parallel_map
from hothand.power._normal import require_rates
from hothand.power._schedule import MAX_SD, Schedule

MAX_RESAMPLES = 20_000
_MIN_SD = 1e-3
_RUNG = 1.3


@dataclass(frozen=True, repr=False, eq=False)
class PowerResult(Result):
    """How large a hot hand a test could find on one schedule.

    A *size* is what one standard deviation of form adds to the make probability or to the
    expected count, as in `FormFit.effect`. Errors are Monte Carlo standard errors, and include
    that of the critical value.

    Attributes
    ----------
    detectable, detectable_error : float
        The size that the test finds with the chance `power`. It is infinite, with an error of 0,
        if an SD of 2 on the log-odds or log scale is not enough.
    curve : DataFrame
        ``size``, ``power`` and ``error``: at the sizes asked for, or else at those that the search
        for `detectable` tried.
    half_life : float
        Of the simulated form, in the units of the time column.
    alpha, power : float
        The test's level, and the power that defines `detectable`.

    Examples
    --------
    >>> import hothand as hh, pandas as pd
    >>> shots = pd.DataFrame({"player": "Ann", "game": 1, "made": [0, 1] * 500})
    >>> result = hh.streak_power(shots, sizes=[0.05, 0.3], rng=0)
    >>> (result.curve.power > 0.8).tolist()
    [False, True]
    >>> result.against("switch", half_life=1).detectable > result.detectable
    True
    >>> result.simulate(0.2, rng=0).shape
    (1000, 3)
    """

    detectable: float
    detectable_error: float
    curve: pd.DataFrame
    half_life: float
    alpha: float
    power: float
    _study: "Study"
    _schedule: Schedule

    def against(
        self,
        form: str | None = None,
        *,
        half_life: float | None = None,
        hot_share: float | None = None,
        sizes: ArrayLike | None = None,
    ) -> "PowerResult":
        """Find the power against another kind of form, reusing the critical value.

        The arguments are those of `streak_power`. The form keeps whatever is left out.
        """
        changes = {"form": form, "half_life": half_life, "hot_share": hot_share}
        given: dict[str, Any] = {name: new for name, new in changes.items() if new is not None}
        alike = half_life is None and hot_share is None and math.isfinite(self.detectable)
        guess = self._schedule.sd(self.detectable) if alike else None
        return self._study.result(replace(self._schedule, **given), sizes, guess)

    def simulate(self, size: float, *, rng: Seed = None) -> pd.DataFrame:
        """Return the schedule with outcomes simulated under form of this `size`."""
        schedule = self._schedule
        return self._study.frame(schedule.draw(schedule.sd(size), stream_keys(rng, 1)[0]))

    def _blocks(self) -> list[str | pd.DataFrame]:
        schedule = self._schedule
        other = "units of the outcome" if schedule.family.linear else "counts"
        unit, scale = ("percentage points", 100) if schedule.family.logistic else (other, 1)
        form = "drifting form" if schedule.form == "drift" else "a hot/cold switch"
        found = (
            f"one SD of form must be worth {scale * self.detectable:.3g} {unit} (Monte Carlo "
            f"error {scale * self.detectable_error:.2g})"
            if math.isfinite(self.detectable)
            else f"even {scale * schedule.size(MAX_SD):.2g} {unit} for one SD of form is too little"
        )
        curve = self.curve.set_index((scale * self.curve["size"]).round(2).rename(None))
        return [
            f"{self._study.test} at the {100 * self.alpha:g}% level, against {form} with a "
            f"half-life of {self.half_life:.3g}: for {100 * self.power:g}% power, {found}.",
            curve[["power", "error"]].round(3).rename_axis(columns=unit),
        ]


@dataclass(eq=False)
class Study:
    """A test, and its critical value on one schedule.

    Attributes
    ----------
    test : str
        The test's name.
    statistic, frame : callable
        Turn the schedule's outcomes into the test's statistic, and into a data frame.
    reduce : callable
        Turns statistics with several parts into one number each, given those with no form.
    """

    test: str
    schedule: Schedule
    statistic: Callable[[np.ndarray], ArrayLike]
    frame: Callable[[np.ndarray], pd.DataFrame]
    alpha: float
    power: float
    n_resamples: int
    rng: Seed
    reduce: Callable[[np.ndarray, np.ndarray], np.ndarray] = lambda values, null: values

    def __post_init__(self) -> None:
        require_rates(self.alpha, self.power)
        n = self.n_resamples
        require_count("n_resamples", n, low=math.ceil(1 / self.alpha) - 1, high=MAX_RESAMPLES)
        *self.keys, error_key = stream_keys(self.rng, n + 1)
        self.null = self._run(self.schedule, 0.0, n)
        # Row 0 is the simulations as they are. The rest resample them, for the Monte Carlo error.
        self.picks = np.random.default_rng(error_key).integers(n, size=(201, n))
        self.picks[0] = np.arange(n)
        rank = n - math.floor(self.alpha * (n + 1) + 1e-9)
        self.critical = np.sort(self.reduce(self.null, self.null)[self.picks], axis=1)[:, [rank]]

    def _run(self, schedule: Schedule, sd: float, n: int) -> np.ndarray:
        def task(key: np.uint64) -> ArrayLike:
            return self.statistic(schedule.draw(sd, key))

        return np.array(parallel_map(task, self.keys[:n], label="Power", rows=len(schedule.eta)))

    def _guess(self, schedule: Schedule) -> float:
        """Bisect for the detectable SD of form, on a few simulations."""
        low, high = 0.02, MAX_SD
        for _ in range(5):
            middle = math.sqrt(low * high)
            values = self.reduce(self._run(schedule, middle, 8), self.null)
            enough = np.quantile(values, 1 - self.power) > self.critical[0, 0]
            low, high = (low, middle) if enough else (middle, high)
        return high

    def result(
        self, schedule: Schedule, sizes: ArrayLike | None, guess: float | None = None
    ) -> PowerResult:
        """Find the power against the form of `schedule`, searching from the SD `guess`."""
        wanted = [] if sizes is None else [schedule.sd(size) for size in np.ravel(sizes).tolist()]

        @cache
        def excess(sd: float) -> np.ndarray:
            """Return each simulation's statistic less the critical value, by resample."""
            values = self._run(schedule, sd, self.n_resamples) if sd else self.null
            return self.reduce(values, self.null)[self.picks] - self.critical

        def margin(sd: float) -> np.ndarray:
            """Return a quantity that turns positive once the test has the power that was asked."""
            return np.quantile(excess(sd), 1 - self.power, axis=1)

        low, high = _bracket(lambda sd: margin(sd)[0] > 0, guess or self._guess(schedule))
        detectable, error = math.inf, 0.0
        if high > low:  # Statistics grow with the variance of form, so interpolate in that.
            below, above = margin(low), margin(high)
            share = -below / np.maximum(above - below, 1e-12)
            sds = np.sqrt(np.clip(low**2 + share * (high**2 - low**2), 0, 4 * high**2))
            detectable = schedule.size(sds[0])
            error = (schedule.size(sds[0] + sds.std()) - schedule.size(sds[0] - sds.std())) / 2

        rows, least = [], 1 / self.n_resamples
        for sd in sorted({low, high}) if sizes is None else wanted:
            found = (excess(sd) > 0).mean(axis=1)
            rows.append((round(schedule.size(sd), 10), found[0], max(found.std(), least)))
        curve = pd.DataFrame(rows, columns=["size", "power", "error"])
        return PowerResult(
            detectable, error, curve, schedule.half_life, self.alpha, self.power, self, schedule
        )


def _bracket(enough: Callable[[float], bool], high: float) -> tuple[float, float]:
    """Step from `high` to an SD that is not `enough` and one a rung above that is.

    If none is enough, both are MAX_SD.
    """
    if enough(high):
        while high > _MIN_SD and enough(high / _RUNG):
            high /= _RUNG
        return high / _RUNG, high
    while high < MAX_SD:
        low, high = high, min(high * _RUNG, MAX_SD)
        if enough(high):
            return low, high
    return high, high
