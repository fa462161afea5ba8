import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import hothand as hh
from hothand.published._tigers import tigers_model

pytestmark = pytest.mark.data

GAMMA = "I(opponent_strength - 4.6)"


@pytest.fixture(scope="module")
def model():
    return tigers_model()


def test_the_season_is_the_reports(model):
    games, printed = model.data, hh.published.tigers_report()["runs"]
    assert (len(games), games.runs.sum(), games.game[games.runs.idxmax()]) == (162, 682, 120)
    assert games.opponent_strength.mean() == pytest.approx(4.37121, abs=1e-5)
    pd.testing.assert_series_equal(
        games.runs.describe()[printed.index].round(2), printed, check_names=False
    )


@pytest.mark.parametrize(
    ("family", "params", "expected"),
    [
        ("poisson", {"Intercept": 1.3, "phi": 0.3, "sigma": 0.4}, -405.1960714),
        ("negative_binomial", {"Intercept": 1.4, "phi": 0.8, "sigma": 0.1, "k": 4}, -398.9650403),
    ],
)
def test_likelihood_at_fixed_points(model, family, params, expected):
    model, params = model.replace(family=family), params | {GAMMA: 0.05}
    assert model.loglik(params) == pytest.approx(expected, abs=1e-3)
    filtered = hh.particle_filter(model, params, n_replicates=20, rng=0)
    assert filtered.loglik == pytest.approx(expected, abs=4 * filtered.std_error)


@pytest.mark.parametrize(
    ("family", "process", "fixed", "loglik", "params"),
    [
        ("poisson", "none", {}, -437.4808, {"Intercept": 1.4531, GAMMA: 0.0826}),
        (
            "poisson",
            "ar1",
            {},
            -397.8306,
            {"Intercept": 1.2915, GAMMA: 0.0866, "phi": -0.0548, "sigma": 0.5775},
        ),
        ("poisson", "ar1", {"phi": 0}, -397.9023, {"sigma": 0.5784}),
        (
            "negative_binomial",
            "none",
            {},
            -396.4575,
            {"Intercept": 1.4515, GAMMA: 0.0741, "k": 2.776},
        ),
        ("negative_binomial", "ar1", {"phi": 0.5}, -396.4575, {"sigma": 0}),
    ],
)
def test_maxima(model, family, process, fixed, loglik, params):
    fit = model.replace(family=family, process=process).fit(fixed=fixed)
    assert fit.loglik == pytest.approx(loglik, abs=1e-3)
    assert fit.params[list(params)].to_dict() == pytest.approx(params, abs=1e-3)


def brute_force(games, mu, gamma, phi, sigma, k):
    """The negative binomial's log-likelihood by a plain sum over states, with SciPy's densities."""
    spread = sigma * np.sqrt(np.sum(phi ** (2 * np.arange(len(games)))))
    form = sigma * np.arange(-np.ceil(7 * spread / sigma), np.ceil(7 * spread / sigma) + 1)
    step = stats.norm.pdf(form, phi * form[:, None], sigma) * sigma
    mean = np.exp(mu + gamma * (games.opponent_strength.to_numpy()[:, None] - 4.6) + form)
    mass, loglik = (form == 0).astype(float), 0.0
    for density in stats.nbinom.pmf(games.runs.to_numpy()[:, None], k, k / (k + mean)):
        mass = mass @ step * density
        loglik += np.log(mass.sum())
        mass /= mass.sum()
    return loglik


def test_negative_binomial_peaks_at_a_faint_zigzag_above_the_static_model(model):
    fit, games = model.replace(family="negative_binomial").fit(), model.data
    mu, gamma, _, _, k = fit.params
    assert fit.loglik == pytest.approx(brute_force(games, *fit.params), abs=1e-4)
    assert brute_force(games, 1.4515, 0.0741, 0, 1e-6, 2.776) == pytest.approx(-396.4575, abs=1e-4)

    # A scan of the whole range, then a climb from its best point, end where the fit does.
    scan = itertools.product(np.sin(np.linspace(-1, 1, 21) * np.pi / 2), [0.002, 0.01, 0.05, 0.2])
    best = max(scan, key=lambda point: brute_force(games, mu, gamma, *point, k))
    unit = np.array([1, 1, 1, 0.01, 10])
    peak = optimize.minimize(
        lambda x: -brute_force(games, *(unit * x)),
        np.array([1.4, 0.1, *best, 3]) / unit,
        bounds=[(1, 2), (-1, 1), (-1, 1), (0.01, 50), (0.1, 1)],
    )
    assert -peak.fun == pytest.approx(-396.248, abs=1e-3)
    assert fit.loglik == pytest.approx(-peak.fun, abs=1e-3)
    assert fit.params.to_numpy() == pytest.approx(unit * peak.x, rel=0.01)
    assert (fit.params.phi, fit.boundary) == (-1, ("phi",))


def test_the_reports_search_stalls_from_its_start_and_succeeds_from_a_larger_sigma(model):
    start = {"Intercept": np.log(661 / 162), GAMMA: -0.25, "phi": 1.0}
    starts = pd.DataFrame([start | {"sigma": 0.005}, start | {"sigma": 0.5}])
    walk = {"rw_sd": 0.02, "at_start": ["Intercept", "sigma"], "log_scale": ["Intercept"]}
    stalled, arrived = hh.iterated_filter(model, starts, **walk, rng=0).ends.loglik
    assert stalled == pytest.approx(hh.published.tigers_report()["searches"].local, abs=1.5)
    assert arrived == pytest.approx(-397.8306, abs=0.5)


def test_scorecard():
    card = hh.published.scorecard("tigers")
    assert list(card.verdict) == ["reproduced"] * 3 + ["close"] + ["reproduced"] * 2
