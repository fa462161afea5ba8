"""Viterbi paths against enumeration, and residuals against their known distribution."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import hothand as hh


def test_viterbi_and_the_grid_likelihood_match_enumeration():
    frame = pd.DataFrame({"y": [1, 1, 0, 0], "t": [0, 1, 1.5, 6]})
    params = {"Intercept": 0.3, "theta": 0.3, "sigma": 1.5}
    edges = np.linspace(-3, 3, 8)
    states, stationary = (edges[1:] + edges[:-1]) / 2, 1.5 / np.sqrt(0.6)
    paths = np.array(list(itertools.product(range(7), repeat=4)))
    weight = stats.bernoulli.pmf(frame.y, special.expit(0.3 + states[paths])).prod(axis=1)
    for t, decay in enumerate([0, *np.exp(-0.3 * np.diff(frame.t))]):
        step = stats.norm(decay * states[paths[:, t - 1]], stationary * np.sqrt(1 - decay**2))
        weight *= step.cdf(edges[paths[:, t] + 1]) - step.cdf(edges[paths[:, t]])
    twice = pd.concat([frame.assign(game=1), frame.assign(game=2)])
    model = hh.FormModel("y ~ 1", twice, time="t", by="game")
    grid = {"n_states": 7, "bounds": (-3, 3)}
    assert model.loglik(params, method="grid", **grid) == pytest.approx(2 * np.log(weight.sum()))
    best = states[paths[weight.argmax()]]
    np.testing.assert_allclose(model.fit(fixed=params).viterbi(**grid), np.tile(best, 2))


@pytest.mark.parametrize("family", ["bernoulli", "poisson", "negative_binomial"])
def test_residuals_are_independent_normals_under_the_true_model(simulated, family):
    model, truth = simulated({"theta": 0.2, "sigma": 0.8, "k": 4}, games=50, family=family)
    residuals = model.fit(fixed={n: truth[n] for n in model.param_names}).residuals(rng=0)
    assert stats.kstest(residuals, "norm").pvalue > 0.001
    assert abs(residuals.autocorr()) < 0.045
    assert model.replace(process="none").fit().residuals(rng=0).autocorr() > 0.045


def test_a_grid_that_is_too_large_or_backwards_is_refused(simulated):
    model, truth = simulated({"theta": 0.2, "sigma": 0.6})
    with pytest.raises(ValueError, match="n_states"):
        model.loglik(truth, method="grid", n_states=10**6)
    with pytest.raises(ValueError, match="bounds"):
        model.loglik(truth, method="grid", bounds=(2, -2))
