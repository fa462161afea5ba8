"""The book's answer, and every method on the same shots.

The scale is the *effect* of `streak_test` with k = 1: the make probability after a make, less that
on the player's other shots.
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.polynomial import hermite_e
from scipy import special

from hothand._core.checks import require_columns
from hothand._core.random import Seed
from hothand.datasets import free_throws, frequent_shooters, shot_charts
from hothand.form import FormModel, Params
from hothand.published._free_throws import FORMULA
from hothand.published._shots import scored_shots
from hothand.streaks import paper_test, permutation_test, streak_test

# In minutes. Anything faster fits the scramble for a rebound, which the shot model cannot see.
HALF_LIVES = (1, 4, 16, 64)
_Z, _ENDS = float(special.ndtri(0.975)), np.array([0, -1, 1])


def _all_shots() -> Iterator[tuple[str, pd.DataFrame]]:
    """Load the headline's samples, one at a time and in narrow columns, to save memory."""
    flags = dict.fromkeys(["made", "ft2", "ft3", "home"], "int8")
    columns = ["player", "season", "game", "minute", "opponent", *flags]
    yield "Free throws", free_throws(range(2006, 2025))[columns].astype(flags)
    yield "Field goals", (goals := shot_charts([2013, 2014, 2022, 2023]))
    yield "Threes alone", goals[goals["three"] == 1]


def verdict_samples() -> dict[str, pd.DataFrame]:
    """Load the two papers' samples, on which `verdict` can compare all four methods.

    Returns
    -------
    dict of DataFrame
        "Free throws" is the free-throw paper's sample, by person. ``paper_probability`` is from
        its regression without form, and ``probability`` also knows a player's ``opening`` throw
        of a game, which is harder. "Field goals" is `scored_shots`.

    Examples
    --------
    >>> import hothand as hh
    >>> throws = hh.published.verdict_samples()["Free throws"]
    >>> rates = throws.groupby("opening").made.mean()
    >>> bool(rates[1] < rates[0])  # The opening throw is the hardest.
    True
    """
    throws = frequent_shooters(free_throws())
    throws = throws.assign(opening=1 - throws.duplicated(["player", "season", "game"]))
    for column, terms in (("paper_probability", ""), ("probability", " + opening")):
        throws[column] = FormModel(FORMULA + terms, throws, process="none").fit().predict()
    return {"Free throws": throws, "Field goals": scored_shots()}


def implied_gain(model: FormModel, params: Params) -> float:
    r"""Return the effect that `streak_test` would find after one make, if this model were true.

    Two shots that share form go in together more often. If that adds X makes to the m shots that
    follow a make, it takes X from the m' that follow a miss:

    .. math:: \text{effect} = X / m + X / m', \quad X = \sum_t \text{Cov}(y_{t-1}, y_t).

    Parameters
    ----------
    model : FormModel
        A model of makes and misses, with a stationary start.
    params : mapping
        A value for each of its parameters.

    Returns
    -------
    float
        The make probability after a make less that after a miss, as a proportion.

    See Also
    --------
    verdict : Uses it to set latent form beside the streak tests.

    Examples
    --------
    >>> import hothand as hh, pandas as pd
    >>> model = hh.FormModel("made ~ 1", pd.DataFrame({"made": [0, 1] * 500}), process="ar1")
    >>> round(hh.published.implied_gain(model, {"Intercept": 0, "phi": 0.8, "sigma": 0.24}), 2)
    0.03
    """
    if (model.family, model.start) != ("bernoulli", "stationary"):
        raise ValueError("The effect of a make needs a Bernoulli model with a stationary start.")
    problem, point = model.problem, model.problem.point(params)
    sd = problem.form.sd(point)
    known = ~np.isnan(model.rows.y)
    follows = np.isfinite(model.rows.gaps)[model.rows.gap_index][1:] & known[1:] & known[:-1]
    if not follows.any():
        raise ValueError("No shot follows another in its sequence.")

    # Expand each shot's make probability in Hermite polynomials of its form. By Mehler's formula,
    # term n of one shot covaries only with term n of the next, by their correlation to the n.
    nodes, weights = hermite_e.hermegauss(8)
    orders = np.arange(6)
    basis = hermite_e.hermevander(nodes, orders[-1]) / np.sqrt(special.factorial(orders))
    chances = special.expit(problem.predictor(point.beta)[:, None] + sd * nodes)
    terms = chances @ (basis * weights[:, None] / weights.sum())
    before, after = terms[:-1][follows], terms[1:][follows]
    shared = problem.form.steps(point)[0][1:][follows]
    extra_makes = sum((shared**n * before[:, n]) @ after[:, n] for n in orders[1:])
    streak_shots = before[:, 0].sum()
    return float(extra_makes / streak_shots + extra_makes / (follows.sum() - streak_shots))


def _latent_form(shots: pd.DataFrame) -> list[float]:
    """Return the effect at the half-life that fits best, and its 95% interval at that one."""
    data = shots.assign(log_odds=special.logit(shots["probability"].clip(1e-6, 1 - 1e-6)))
    by = ["player", "season", "game"]
    model = FormModel("made ~ 0 + player:season + log_odds", data, time="minute", by=by)
    fits = (model.fit(fixed={"theta": math.log(2) / life}) for life in HALF_LIVES)
    best = max(fits, key=lambda fit: fit.loglik)
    sigmas = [best.sd * math.sqrt(2 * best.params["theta"]), *best.interval("sigma")]
    return [implied_gain(model, {**best.params, "sigma": s}) if s else 0.0 for s in sigmas]


def _paper(shots: pd.DataFrame, n_resamples: int, rng: Seed) -> np.ndarray:
    """Return the in-game paper's league mean, with an interval from the players' spread."""
    players = paper_test(shots, n_resamples=n_resamples, rng=rng).players.dropna(subset="adjusted")
    if len(players) < 2:
        raise ValueError("The verdict needs at least two players with a shot after a make.")
    weights = players["n_streak"] / players["n_streak"].sum()
    mean = weights @ players["adjusted"]
    error = np.linalg.norm(weights * (players["adjusted"] - mean))
    return mean + _ENDS * special.stdtrit(len(players) - 1, 0.975) * error


def _methods(shots: pd.DataFrame, n_resamples: int, rng: Seed) -> Iterator[tuple]:
    """Yield each method's name, effect and interval."""
    league = streak_test(shots).league
    # Two methods compare streak shots with all shots, themselves included, which shrinks an effect.
    others = 1 - league["n_streak"] / league["n"]
    shuffled = permutation_test(shots, within="season", n_resamples=n_resamples, rng=rng)
    excess = shuffled.statistic - shuffled.expected + _ENDS * _Z * shuffled.null_distribution.std()
    yield "Permutation test", *excess / others
    if "probability" in shots:
        yield "In-game paper's test", *_paper(shots, n_resamples, rng) / others
    yield "Streak test", *league[["effect", "low", "high"]]
    if "probability" in shots:
        yield "Latent form", *_latent_form(shots)


def verdict(
    samples: Mapping[str, pd.DataFrame] | None = None, *, n_resamples: int = 999, rng: Seed = 0
) -> pd.DataFrame:
    """Estimate the effect of a make on the next shot, by several methods on the same shots.

    `streak_test` runs on its defaults, and `permutation_test` shuffles each player's season. A
    sample with make probabilities gets two more methods. One is `paper_test`, with an interval from
    the spread of its players and not from its t-test. The other is latent form, with an intercept
    for each player's season and the best of the half-lives 1, 4, 16 and 64 minutes.

    Parameters
    ----------
    samples : mapping of DataFrame, optional
        Several players' shots by name, with ``player``, ``season``, ``game``, ``minute``, ``made``
        and perhaps ``probability``. By default, those of the book's headline: the free throws of
        all nineteen seasons, the field goals of all four, and their threes alone.
    n_resamples : int
        The number of shuffles, and of the paper's simulations.
    rng : int or numpy.random.Generator, optional
        Seeds them.

    Returns
    -------
    DataFrame
        ``shots`` (the sample's name), its size ``n``, ``method``, and the ``effect`` with its 95%
        interval, ``low`` to ``high``, as proportions.

    See Also
    --------
    verdict_samples : The papers' samples, with probabilities.
    hothand.plots.verdict : Draws the result.

    Examples
    --------
    Simulated shots with no hot hand, which come in runs of easy and hard, fool the shuffle:

    >>> import hothand as hh, numpy as np, pandas as pd
    >>> row = np.arange(20_000)
    >>> shots = pd.DataFrame({"player": row // 2000, "season": 1, "game": row // 20, "minute": row})
    >>> shots["distance"] = row // 7 % 2 * 20
    >>> shots["made"] = np.random.default_rng(0).random(len(row)) < 0.7 - 0.02 * shots["distance"]
    >>> hh.published.verdict({"Simulated": shots}).set_index("method").eval("low > 0").to_dict()
    {'Permutation test': True, 'Streak test': False}
    """
    rows = []
    for name, shots in _all_shots() if samples is None else samples.items():
        require_columns(shots, ["player", "season", "game", "minute", "made"])
        rows += [(name, len(shots), *row) for row in _methods(shots, n_resamples, rng)]
        del shots  # Free one sample before the next is loaded.
    return pd.DataFrame(rows, columns=["shots", "n", "method", "effect", "low", "high"]).round(6)
