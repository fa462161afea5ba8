"""A fitted model: its estimates and intervals, its latent states, and its forecasts."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import special

from hothand._core.checks import require_columns, require_count, require_level
from hothand._core.pvalues import monte_carlo_pvalue
from hothand._core.random import Seed
from hothand._core.threads import parallel_map
from hothand.form._fitted import Fitted
from hothand.form._forecast import decode, one_step
from hothand.form._grid import Bounds, Grid
from hothand.form._optimise.profile import Profile
from hothand.form._optimise.regression import regress
from hothand.form._printing import fit_blocks
from hothand.form._problem import Problem
from hothand.form._processes import NONE
from hothand.form._quadrature.likelihood import choose_rule, evaluate
from hothand.form._specification import Specification

MAX_RESAMPLES = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class FormFit[M: Specification](Fitted[M]):
    """The maximum-likelihood fit of a `FormModel`.

    An intercept fitted to one sequence, or to a few, swallows their slow form. What such a fit
    says of form (`sd`, `half_life`, `effect`, `interval`, `describe` and `summary`) therefore comes
    from the same model with those intercepts integrated out, as random ones. `params`, `loglik`,
    `aic` and `profile` are always those of the model as written.

    Attributes
    ----------
    model : FormModel
        What was fitted.
    fixed : dict
        The parameters that were held.

    See Also
    --------
    compare, bootstrap_lrt : Set fits side by side.

    Examples
    --------
    >>> import hothand as hh, numpy as np, pandas as pd
    >>> schedule = pd.DataFrame({"game": np.arange(1000), "runs": 0})
    >>> model = hh.FormModel("runs ~ 1", schedule, family="poisson", process="ar1", time="game")
    >>> simulated = model.simulate({"Intercept": 1.5, "phi": 0.8, "sigma": 0.2}, rng=0)
    >>> fit = model.replace(data=simulated).fit()
    >>> fit.summary().loc["phi"].round(1).to_dict()
    {'estimate': 0.8, 'std_error': 0.0, 'low': 0.7, 'high': 0.9}

    A blank outcome asks about the next game.

    >>> tomorrow = pd.concat([simulated, pd.DataFrame({"game": [1000]}, index=["next"])])
    >>> bool(2 < fit.forecast(tomorrow)["next"] < 10)
    True
    """

    @property
    def params(self) -> pd.Series:
        """The estimates, by formula term and by name."""
        return self._problem.params(self._optimum.point)

    @property
    def loglik(self) -> float:
        """The maximised log-likelihood."""
        return self._optimum.loglik

    @property
    def n_obs(self) -> int:
        """The number of rows with an outcome."""
        return int((~np.isnan(self._problem.rows.y)).sum())

    @property
    def n_params(self) -> int:
        """The number of parameters that were not held."""
        return len(self._problem.names) - len(self.fixed)

    @property
    def aic(self) -> float:
        """Akaike's information criterion, ``2 n_params - 2 loglik``: lower is better."""
        return 2 * self.n_params - 2 * self.loglik

    @property
    def bic(self) -> float:
        """The Bayesian information criterion, with ``log(n_obs)`` for each parameter."""
        return math.log(self.n_obs) * self.n_params - 2 * self.loglik

    @property
    def visible(self) -> bool:
        """Whether form beats no form by chi-squared at 5%. `bootstrap_lrt` gives a p-value."""
        return bool(self._reported.shows_form())

    @property
    def sd(self) -> float:
        """The stationary SD of form, on the scale of the predictor."""
        return self._problem.form.sd(self._reported.point)

    @property
    def half_life(self) -> float:
        """The time in which form is expected to halve. With no form it is 0, unless held."""
        form, point = self._problem.form, self._reported.point
        return form.half_life(point.rate) if point.sigma or form.rate_name in self.fixed else 0.0

    @property
    def skill_sd(self) -> float:
        """The stationary SD of skill; 0 when there is none."""
        return self._problem.skill.sd(self._optimum.point)

    @property
    def skill_half_life(self) -> float:
        """The half-life of skill, on its own clock; 0 when there is none."""
        point = self._optimum.point
        return self._problem.skill.half_life(point.skill_rate) if point.skill_sigma else 0.0

    def summary(self, *, level: float = 0.95) -> pd.DataFrame:
        """Tabulate ``estimate``, ``std_error``, ``low`` and ``high``.

        These are Wald intervals: symmetric in the log for theta, sigma, k and noise, and in the
        inverse tanh for phi. A parameter that is fixed or in `boundary` has none: see `interval`.
        Nor has form that is not `visible`: a last row, ``sd``, then gives its upper bound.

        A term made from earlier outcomes is biased by fitted intercepts, as a streak is by its own
        sequence's make rate. Its row is corrected for that.
        """
        require_level(level)
        return self._summary.copy() if level == 0.95 else self._tabulate(level)

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return self._tabulate(0.95)

    def _tabulate(self, level: float) -> pd.DataFrame:
        table = self._wald(level)
        if not (self.visible or self._is_known("sd")):
            table.loc[list(self._problem.form.names), ["std_error", "low", "high"]] = math.nan
            table.loc["sd"] = [self.sd, math.nan, *self.interval("sd", level=level)]
        return table

    def profile(self, name: str, values: Iterable[float] | None = None) -> pd.DataFrame:
        """Hold one parameter at each of `values`, and maximise over the rest.

        `name` may be ``"sd"`` or ``"skill_sd"``. By default, 21 values span the 99% interval. The
        columns are `name` and ``loglik``.
        """
        self._require_free(name)
        profile = Profile(self._optimum, self.fixed, name, slack=10)
        values = profile.default_values() if values is None else values
        grid = [self._problem.check(name, value) for value in values]
        return pd.DataFrame({name: grid, "loglik": profile.curve(grid)})

    def interval(self, name: str, *, level: float = 0.95) -> tuple[float, float]:
        r"""Return the profile-likelihood interval of a parameter, of ``"sd"`` or of ``"skill_sd"``.

        It holds the values v that a likelihood-ratio test does not reject,

        .. math:: 2 \{\hat\ell - \ell(v)\} \le \chi^2_1(\text{level}),

        and reaches the edge of the range wherever the data cannot rule that edge out. Form that
        cannot be seen may be 0, and have any half-life. In single makes and misses its upper bound
        is for form whose half-life is at least the typical gap between rows, since faster form is
        only luck by another name.
        """
        self._require_free(name)
        require_level(level)
        form = self._problem.form
        optimum = self._optimum if name in self._problem.rows.columns else self._reported
        unseen = self._problem.level_of(name) is form and not optimum.shows_form(level)
        if unseen and name != form.rate_name:
            return 0.0, Profile(self._lasting, self.fixed, name, slack=50).end(1, level)
        profile = Profile(optimum, self.fixed, name, slack=50)
        low, high = profile.axis.edges if unseen else sorted(profile.end(i, level) for i in (0, 1))
        shift = 0.0
        if name in self._problem.rows.columns and name in self._feedback:
            shift = float(self._summary.estimate[name] - self.params[name])
        return low + shift, high + shift

    def effect(self, sd: float | None = None) -> float:
        """State an SD of form, by default the fitted one, as a change in the expected outcome.

        It is half the difference between form one SD up and one SD down, averaged over the rows:
        a proportion for makes, and runs a game for runs.
        """
        problem = self._problem
        eta = problem.predictor(self._optimum.point.beta)[~np.isnan(problem.rows.y)]
        return problem.family.effect(eta, self.sd if sd is None else sd)

    def describe(self, *, level: float = 0.95) -> pd.DataFrame:
        """State form, and then skill, as people think of them, with profile intervals.

        The rows are the half-life, the SD, and `effect` in percentage points or the outcome's unit.
        """
        return self._described(partial(self.interval, level=level), self.effect)

    def predict(self, new: pd.DataFrame | None = None) -> pd.Series:
        """Return each row's expected outcome from the regression alone, at zero form and skill.

        Parameters
        ----------
        new : DataFrame, optional
            Rows to use in place of the fitted ones. Terms keep the fit's own scales and levels,
            and a level that it never saw is an error. A row with a blank term gives NaN.
        """
        data, eta = self._predictor(new)
        trials = self.model.trials
        require_columns(data, filter(None, [trials]))
        shape = data[trials].to_numpy(float, na_value=np.nan) if trials else 1.0
        return pd.Series(self._problem.family.mean(eta, shape), data.index, name="expected")

    def forecast(self, new: pd.DataFrame | None = None) -> pd.Series:
        r"""Return each row's expected outcome, given only the rows before it.

        .. math:: \hat y_t = \mathrm{E}(y_t \mid y_1, \dots, y_{t-1})

        Parameters
        ----------
        new : DataFrame, optional
            As for `predict`. Form and skill are learnt from these rows alone, so include whatever
            history should count. A blank outcome is forecast like any other.
        """
        data, eta = self._predictor(new)
        problem, point = self.model._carried(data, eta), self._optimum.point._replace(beta=eta[:0])
        _, mean = one_step(problem, point, lambda _, eta, shape: problem.family.mean(eta, shape))
        return problem.rows.series(mean, "forecast") + 0 * self.predict(new).to_numpy()

    def smooth(self) -> pd.DataFrame:
        """Return the ``mean`` and ``sd`` of each row's form, given all the data.

        With skill there are also its ``skill_mean`` and ``skill_sd``. For switching form, the
        chance of being hot is ``(1 + mean / swing) / 2``.
        """
        problem, point = self._problem, self._optimum.point
        states = evaluate(problem, point, choose_rule(problem, point)[1], smooth=True).states
        names = ["mean", "sd", "skill_mean", "skill_sd"][: 2 if problem.skill.code == NONE else 4]
        return pd.DataFrame(problem.rows.unsort(states[: len(names)].T), problem.rows.index, names)

    def viterbi(self, *, n_states: int = 100, bounds: Bounds = None) -> pd.Series:
        """Return the most likely path of form, with any skill at its smoothed mean.

        Switching form has its two states. Other form is put on a grid of `n_states` intervals
        between `bounds`, by default six SDs each way.
        """
        problem, point = self._problem, self._optimum.point
        skill = self.smooth().skill_mean.to_numpy()[problem.rows.order] if point.skill_sigma else 0
        path = decode(problem, point, Grid(problem.form, point, n_states, bounds), skill)
        return problem.rows.series(path, "form")

    def residuals(self, *, rng: Seed = None) -> pd.Series:
        """Return one-step quantile residuals, independent standard normals if the model is right.

        Each places its outcome in the distribution predicted from the earlier rows. For a discrete
        outcome, the place within its own probability is drawn at random.
        """
        problem, y = self._problem, self._problem.rows.y
        luck = np.random.default_rng(rng).random(len(y))

        def below(rows: slice, eta: np.ndarray, shape: np.ndarray) -> np.ndarray:
            return problem.family.cdf(y[rows], eta, shape, luck[rows])

        shares = one_step(problem, self._optimum.point, below)[1].clip(1e-15, 1 - 1e-15)
        return problem.rows.series(special.ndtri(shares) + 0 * y, "residual")

    def check(self, *, n_resamples: int = 199, rng: Seed = None) -> pd.DataFrame:
        """Compare four summaries of the outcomes with those of data simulated from the fit.

        The columns are the ``observed`` value, the middle 95% of simulated values (``low``,
        ``high``) and a two-sided ``pvalue``. The coefficients are refitted in each data set. A
        summary that cannot vary is left out, as the totals are if each sequence has an intercept.
        """
        observed = pd.Series(_summarise(self._problem, self.fixed))
        simulated = self.bootstrap(
            lambda model: _summarise(model.problem, self.fixed), n_resamples=n_resamples, rng=rng
        )
        values = pd.DataFrame(simulated).to_numpy().T
        low, high = np.quantile(values, [0.025, 0.975], axis=1)
        pvalue = monte_carlo_pvalue(observed, values, "two-sided")
        table = observed.to_frame("observed").assign(low=low, high=high, pvalue=pvalue)
        return table[high - low > 1e-6]

    def bootstrap[R](
        self, statistic: Callable[[M], R], *, n_resamples: int = 199, rng: Seed = None
    ) -> list[R]:
        """Simulate outcomes from the fit, and call `statistic` on the model with each set.

        Each has its own random stream. From 3,000 rows they run on all threads. A model with a term
        made from earlier outcomes is refused, since that term would no longer be made from these.
        """
        require_count("n_resamples", n_resamples, high=MAX_RESAMPLES)
        for name in self._feedback:
            raise ValueError(
                f"The term {name!r} is made from earlier outcomes, so it cannot be kept while they "
                "are redrawn. Drop it, or `simulate` without it and work it out again each time."
            )
        model, point = self.model, self._optimum.point

        def replicate(stream: np.random.Generator) -> R:
            return statistic(model._with_outcomes(model.problem.simulate(point, stream)[0]))

        streams = np.random.default_rng(rng).spawn(n_resamples)
        return parallel_map(replicate, streams, label="Bootstrap", rows=self.n_obs)

    def _blocks(self) -> list[str | pd.DataFrame]:
        return fit_blocks(self)


def _summarise(problem: Problem, fixed: dict[str, float]) -> dict[str, float]:
    """Summarise the outcomes, less their means with no form.

    Spreads are ratios to what independent binomial or Poisson outcomes would give; for Gaussian
    outcomes they are variances.
    """
    rows, eta = problem.rows, problem.predictor(regress(problem, fixed, strict=False).beta)
    error, variance = problem.family.slopes(rows.y, eta, problem.shape(problem.family.linear))
    expected = variance.sum() or 1

    def correlation(lag: int) -> float:
        pair = rows.sequence[lag:] == rows.sequence[:-lag]
        later, earlier = error[lag:][pair], error[:-lag][pair]
        return later @ earlier / (np.linalg.norm(later) * np.linalg.norm(earlier) or 1)

    return {
        "spread of outcomes": error @ error / expected,
        "correlation with the last outcome": correlation(1),
        "correlation with the one before": correlation(2),
        "spread of sequence totals": (rows.totals(error) ** 2).sum() / expected,
    }
