"""The Bayes factor for form, by quadrature over its size and its half-life."""

import math

import numpy as np
import pandas as pd
from scipy import interpolate, special, stats

from hothand._core.threads import parallel_map
from hothand.form._model import FormModel, require_model
from hothand.form._optimise.maximum import without
from hothand.form._optimise.search import Optimum, Search
from hothand.form._optimise.wald import observed_information
from hothand.form._printing import in_words
from hothand.form._problem import Params
from hothand.form._processes import N_OWN, NONE
from hothand.form._results import BayesFactor

_SCALES = np.array([0.25, 0.5, 1, 2])  # The priors tried, as multiples of the chosen one's scale.
_NEGLIGIBLE = 4.5  # The SD is followed until its log posterior has fallen this far.


def bayes_factor(
    model: FormModel,
    *,
    size: float | None = None,
    half_lives: tuple[float, float] | None = None,
    fixed: Params | None = None,
) -> BayesFactor:
    r"""Weigh a model's form against no form.

    The Bayes factor is the likelihood averaged over a prior for the SD s and half-life h of form,
    over that with none:

    .. math:: B = \int \frac{L(s, h)}{L(0)} \, \pi(s) \, \pi(h) \, ds \, dh.

    In L the coefficients are integrated out under a flat prior, by Laplace's method, so that an
    intercept cannot swallow slow form. Skill, k and noise are at their best values for each s and
    h. The integral is good to a few per cent.

    Parameters
    ----------
    model : FormModel
        With any process but ``"none"``.
    size : float, optional
        The scale of the half-normal prior on s. By default it is 0.5 for makes, which is 12 points
        for a 50% shooter; 0.25 for counts; and half the noise for Gaussian outcomes.
    half_lives : (float, float), optional
        The range of the log-uniform prior on h. By default it runs from the typical gap between
        rows to the typical length of a sequence, and spans a factor of at least 4.
    fixed : mapping, optional
        Other parameters to hold, as in `FormModel.fit`. Holding skill's saves most of the time.

    Returns
    -------
    BayesFactor

    See Also
    --------
    bootstrap_lrt, score_test : Tests that need no prior, and can never favour no form.

    References
    ----------
    Wetzels and others (2016), A Bayesian test for the hot hand phenomenon, Journal of
    Mathematical Psychology.

    Examples
    --------
    Five thousand coin flips speak against form, but not loudly.

    >>> import hothand as hh, numpy as np, pandas as pd
    >>> flips = np.random.default_rng(0).integers(2, size=5000)
    >>> shots = pd.DataFrame({"game": np.arange(5000) // 20, "made": flips})
    >>> 0.05 < hh.bayes_factor(hh.FormModel("made ~ 1", shots, by="game")).value < 1
    True
    """
    require_model(model)
    problem, form, rows = model.problem, model.problem.form, model.rows
    held = problem.check_some(fixed)
    if form.code == NONE or any(problem.level_of(name) is form for name in held):
        raise ValueError("The Bayes factor needs a process for form, with none of it held fixed.")
    null = model.fit(fixed=without(held, form) | dict.fromkeys(form.names[:-1], 0.5))
    scale = null._optimum.coordinates.scale
    if size is None:
        size = scale * (0.5 if problem.family.logistic or problem.family.linear else 0.25)
    gap, length = rows.typical_gap, len(rows.y) / (len(rows.starts) - 1)
    short, long = half_lives or (gap, gap * max(length - 1, 4))
    if not (0 < size < math.inf and 0 < short < long < math.inf):
        raise ValueError("size must be positive, and half_lives positive with the shorter first.")

    # The likelihood is found along a few half-lives, and interpolated to a fine grid.
    n_knots = max(math.ceil(1.2 * math.log(long / short)), 3) + 1 if form.rate_name else 1
    knots, base = np.geomspace(short, long, n_knots), _marginal(null._optimum)
    # Each path starts with a step of about one standard error, as form that lasts a sequence has.
    weights = rows.totals(null._optimum.null.weight)
    first = min((2 / (weights @ weights + 1e-99)) ** 0.25, size / 2)
    held = {
        name: value
        for name, value in null._optimum.coordinates.fixed.items()
        if name not in form.names
    }

    def path(half_life: float) -> interpolate.CubicSpline:
        """Follow the log-likelihood ratio up the SD, until even the widest prior gives it up."""
        rate = dict.fromkeys(form.names[:-1], form.rate_for(half_life))
        optimum, sds, logs = null._optimum, [0.0], [0.0]
        while True:
            sds.append(sds[-1] * 1.5 or first)
            optimum = Search(optimum.holding(held | rate | {"sd": sds[-1]}), slack=50).run()
            logs.append(_marginal(optimum) - base)
            posterior = logs - (np.array(sds) / (2 * size)) ** 2 / 2
            if len(sds) > 3 and posterior[-1] < posterior.max() - _NEGLIGIBLE:
                return interpolate.CubicSpline(sds, logs, bc_type=("clamped", "not-a-knot"))

    paths = parallel_map(path, knots, label="Bayes factor", rows=null.n_obs)
    sd_edges = np.linspace(0, 1, 301) ** 1.5 * max(path.x[-1] for path in paths) * 1.3
    life_edges = np.linspace(math.log(short), math.log(long), 41)
    sds, lives = ((edges[1:] + edges[:-1]) / 2 for edges in (sd_edges, life_edges))
    logs = np.array([_extended(path, sds) for path in paths])
    if form.rate_name:
        logs = interpolate.CubicSpline(np.log(knots), logs)(lives)
    priors = np.diff(stats.halfnorm.cdf(sd_edges, scale=size * _SCALES[:, None]))
    by_life = np.array([special.logsumexp(logs, b=prior, axis=1) for prior in priors])
    ranges = {"any half-life": slice(None), "short": slice(20), "long": slice(20, None)}
    factors = pd.DataFrame(index=pd.Index(size * _SCALES, name="prior scale"))
    for name, part in list(ranges.items())[: len(logs)]:
        factors[name] = special.logsumexp(by_life[:, part], axis=1) - math.log(len(logs[part]))

    prior = np.tile(priors[2] / len(logs), (len(logs), 1))
    posterior = special.softmax(logs + np.log(prior + 1e-300))
    life = (
        np.exp(_quantiles(life_edges, posterior.sum(axis=1))).tolist() if form.rate_name else None
    )
    sizes = _quantiles(sd_edges, posterior.sum(axis=0)).tolist()
    table = in_words(problem, null.effect, form, life, sizes)
    grid = {
        "sd": np.tile(sds, len(logs)),
        "half_life": np.exp(lives).repeat(len(sds)) if life else form.half_life(1.0),
        "prior": prior.ravel(),
        "posterior": posterior.ravel(),
    }
    return BayesFactor(
        float(factors.iloc[2, 0]),
        size,
        (short, long) if life else None,
        pd.DataFrame.from_dict(table, orient="index", columns=["median", "low", "high"]),
        np.exp(factors.clip(upper=700)),
        pd.DataFrame(grid),
    )


def _marginal(optimum: Optimum) -> float:
    """Integrate the coefficients out by Laplace's method, up to a constant."""
    information = observed_information(optimum, np.zeros(N_OWN, dtype=bool))
    return optimum.loglik - information.log_determinant / 2


def _extended(path: interpolate.CubicSpline, sds: np.ndarray) -> np.ndarray:
    """Read a path at each SD. Beyond its end, where little is at stake, it goes on straight."""
    end = path.x[-1]
    return path(np.minimum(sds, end)) + path(end, 1) * np.maximum(sds - end, 0)


def _quantiles(edges: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return the median and the middle 95% of a histogram."""
    return np.interp([0.5, 0.025, 0.975], np.append(0, probabilities.cumsum()), edges)
