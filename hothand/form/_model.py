"""The model: a regression, with form that moves from row to row and skill beneath it."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hothand._core.checks import listed, require_choice, require_count
from hothand._core.random import Seed
from hothand.form._data import Rows
from hothand.form._fit import FormFit
from hothand.form._forecast import one_step
from hothand.form._grid import Bounds, Grid
from hothand.form._optimise.maximum import estimate
from hothand.form._problem import Params
from hothand.form._processes import Skill
from hothand.form._quadrature.likelihood import choose_rule
from hothand.form._specification import Specification


class FormModel(Specification):
    r"""A regression with a hidden, moving term: the athlete's form.

    This is a state-space model. The outcome in row t, of sequence g, has the linear predictor

    .. math:: \eta_t = x_t^\top \beta + S_t + K_g,

    on the log-odds scale for makes and the log scale for counts. The formula gives the first term.
    Form S is a Markov process that starts afresh in each sequence, and skill K, if there is any,
    is another that moves between sequences. The likelihood integrates both out.

    Parameters
    ----------
    formula : str
        ``"outcome ~ terms"``, in formulaic's language. ``0 + player`` gives each player an
        intercept, and ``offset(np.log(minutes))`` adds a term whose coefficient is 1.
    data : DataFrame
        At most 20 million rows. A row with a blank outcome is kept: form moves on through it.
    family : {"bernoulli", "binomial", "poisson", "negative_binomial", "gaussian"}
        The negative binomial has the parameter ``k`` and the variance ``mean + mean**2 / k``. The
        Gaussian has ``noise``, the SD about the predictor.
    process : {"ou", "ar1", "switching", "constant", "independent", "none"}
        Ornstein-Uhlenbeck (``theta``, ``sigma``); AR(1) (``phi``, ``sigma``), which needs whole
        steps of time; a switch between ``+swing`` and ``-swing``, whose correlation over a gap d
        is ``exp(-theta d)``; one draw a sequence or one a row (``sigma``); or no form.
    time : str, optional
        The column that orders a sequence and sets its gaps. Dates count in days and durations in
        minutes. Rows with equal times keep their order. Without it, rows are one step apart.
    by : str or list of str, optional
        The columns that tell sequences apart. Without it, the data is one sequence.
    start : {"stationary", "zero"}
        Whether OU or AR(1) form begins in its long-run distribution, or is 0 one step before the
        first row.
    skill : Skill, optional
        A slower level beneath form.
    trials : str, optional
        For the binomial family, the column of attempts.

    See Also
    --------
    FormFit : What `fit` returns.
    score_test, bootstrap_lrt, bayes_factor : Weigh form against none.

    References
    ----------
    Mews and Ötting (2023), Continuous-time state-space modelling of the hot hand in basketball,
    AStA Advances in Statistical Analysis.

    Wetzels and others (2016), A Bayesian test for the hot hand phenomenon, Journal of
    Mathematical Psychology.

    Examples
    --------
    >>> import hothand as hh, numpy as np, pandas as pd
    >>> schedule = pd.DataFrame({"game": np.repeat(np.arange(400), 20), "made": 0})
    >>> model = hh.FormModel("made ~ 1", schedule, process="constant", by="game")
    >>> simulated = model.simulate({"Intercept": 0.0, "sigma": 0.5}, rng=0)
    >>> fit = model.replace(data=simulated).fit()
    >>> low, high = fit.interval("sigma")
    >>> low < 0.5 < high
    True
    """

    def __init__(
        self,
        formula: str,
        data: pd.DataFrame,
        *,
        family: str = "bernoulli",
        process: str = "ou",
        time: str | None = None,
        by: str | Sequence[str] | None = None,
        start: str = "stationary",
        skill: Skill | None = None,
        trials: str | None = None,
    ) -> None:
        self.formula, self.time, self.by, self.skill = formula, time, listed(by), skill
        self.family, self.process, self.start, self.trials = family, process, start, trials
        self._lay_on(data)

    @property
    def rows(self) -> Rows:
        """The data as sorted arrays."""
        return self.problem.rows

    @property
    def param_names(self) -> list[str]:
        """The names of the parameters: the formula's terms, form's, skill's, then the family's."""
        return self.problem.names

    @property
    def time_unit(self) -> str:
        """The unit in which form's rate and half-life are stated."""
        return self.rows.unit

    def loglik(
        self, params: Params, *, method: str = "hermite", n_states: int = 100, bounds: Bounds = None
    ) -> float:
        """Compute the log-likelihood.

        Parameters
        ----------
        params : mapping
            A value for each of `param_names`.
        method : {"hermite", "grid"}
            Gauss-Hermite quadrature picks its own order, and is right to 1e-3 or raises. The grid
            is the free-throw paper's approximation, whose error falls with its width squared.
        n_states : int
            The number of intervals in the grid for form.
        bounds : (float, float), optional
            That grid's range. By default, six SDs of form each way.
        """
        require_choice("method", method, ("hermite", "grid"))
        problem, point = self.problem, self.problem.point(params)
        if problem.is_impossible(point.beta):
            return -math.inf
        if method == "grid":
            return one_step(problem, point, None, Grid(problem.form, point, n_states, bounds))[0]
        return choose_rule(problem, point)[2]

    def fit(
        self,
        *,
        fixed: Params | None = None,
        initial: Params | None = None,
        max_iterations: int = 500,
    ) -> "FormFit[FormModel]":
        """Maximise the likelihood.

        Searches start from each peak of a scan over half-lives, and the best end is returned.
        They keep phi between -1 and 1, even from a zero start.

        In single makes and misses, form of any size looks like none if it has gone by the next
        attempt. So a maximum with an SD above 1 gives way to the best form that lasts from one
        attempt to the next, if that is nearly as likely, and to no form if neither is significant.

        Parameters
        ----------
        fixed : mapping, optional
            Parameters to hold at given values. ``"sd"`` and ``"skill_sd"`` hold a stationary SD.
        initial : mapping, optional
            One more place to start from. Parameters left out start as they would anyway.
        max_iterations : int
            The limit for each search.

        Raises
        ------
        ValueError
            If terms are collinear or predict the outcome perfectly, or if counts vary too little
            for their family.
        ConvergenceError
            If no search converges, or the likelihood rises far, and without limit, in sigma.
        """
        require_count("max_iterations", max_iterations, high=1_000_000)
        held, start = (self.problem.check_some(given) for given in (fixed, initial))
        for process in self.problem.levels:
            if process.rate_name not in ("", *held) and process.timeline.span == 0:
                raise ValueError(
                    f"Time never moves for {process.level}, so {process.rate_name} cannot be "
                    "estimated. Check its `time` and `by`, or use process='constant'."
                )
        optimum = estimate(self.problem, held, start, max_iterations=max_iterations, strict=True)
        return FormFit(self, optimum, held)

    def simulate(self, params: Params, *, rng: Seed = None, form: bool = False) -> pd.DataFrame:
        """Return the data frame with simulated outcomes in place of the observed ones.

        Parameters
        ----------
        params : mapping
            A value for each of `param_names`.
        rng : int or numpy.random.Generator, optional
            The source of randomness.
        form : bool
            Also return the simulated states, in the columns ``form`` and, if any, ``skill``.
        """
        y, states = self.problem.simulate(self.problem.point(params), np.random.default_rng(rng))
        paths = {name: self.rows.unsort(path) for name, path in states.items() if form}
        return self._with_outcomes(y).data.assign(**paths)


def require_model(model: object) -> None:
    """Raise unless `model` is a `FormModel`. A fit keeps its own as ``fit.model``."""
    if not isinstance(model, FormModel):
        raise TypeError(f"Expected a FormModel, not {type(model).__name__}.")
