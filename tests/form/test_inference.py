"""Measured size and power of the tests of form, and their independence of threads."""

import numba
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hothand as hh


def test_the_likelihood_ratio_at_the_boundary_is_not_chi_squared(simulated):
    model, _ = simulated({"sigma": 0}, games=300, length=10, process="constant")
    test = hh.bootstrap_lrt(
        model.replace(process="none").fit(), model.fit(), n_resamples=299, rng=0
    )
    # Theory: half the time zero, and otherwise chi-squared on one degree of freedom.
    positive = test.null_distribution[test.null_distribution > 0]
    assert 0.38 < len(positive) / 299 < 0.6
    assert stats.kstest(positive, stats.chi2(1).cdf).pvalue > 0.001


def test_both_tests_find_strong_form(simulated):
    model, _ = simulated({"theta": 0.1, "sigma": 0.5}, games=40, length=20)
    null = model.replace(process="none").fit()
    assert hh.bootstrap_lrt(null, model.fit(), n_resamples=19, rng=0).pvalue == 0.05
    assert hh.score_test(model, n_resamples=99, rng=0).pvalue == 0.01
    assert null.check(rng=0).pvalue["correlation with the last outcome"] <= 0.01
    assert model.fit().check(rng=0).pvalue.min() > 0.05


def test_the_score_test_holds_its_size_on_overdispersed_counts(simulated):
    options = {"family": "negative_binomial", "process": "ar1", "formula": "y ~ 0 + player"}
    model, truth = simulated(
        {"phi": 0, "sigma": 0, "k": 2}, games=4, length=30, players=4, **options
    )
    rng = np.random.default_rng(0)
    pvalues = np.array(
        model.fit(fixed=truth).bootstrap(
            lambda replicate: (
                hh.score_test(replicate, n_resamples=9, rng=replicate.rows.y.astype(int)).pvalue
            ),
            n_resamples=300,
            rng=rng,
        )
    )
    assert stats.binomtest((pvalues <= 0.1).sum(), 300, 0.1).pvalue > 0.001
    assert pvalues.mean() == pytest.approx(0.55, abs=0.055)


def test_results_do_not_depend_on_the_number_of_threads(simulated, monkeypatch):
    model, _ = simulated({"theta": 0.1, "sigma": 0.3}, games=1500, length=12)

    def run(threads):
        monkeypatch.setattr(numba, "get_num_threads", lambda: threads)
        fit, null = model.fit(), model.replace(process="none").fit()
        lrt = hh.bootstrap_lrt(null, fit, n_resamples=4, rng=0).null_distribution
        score = hh.score_test(model, n_resamples=4, rng=0).null_distribution
        return np.concatenate([fit.summary().to_numpy().ravel(), lrt, score])

    np.testing.assert_array_equal(run(1), run(3))


def test_comparisons_need_the_same_outcomes_and_the_null_first(simulated):
    model, truth = simulated({"theta": 0.1, "sigma": 0.5}, games=40, length=20)
    fits = {"none": model.replace(process="none").fit(), "ou": model.fit()}
    table = hh.compare(fits)
    pd.testing.assert_series_equal(table.delta_aic, table.aic - fits["ou"].aic, check_names=False)
    with pytest.raises(ValueError, match="null first"):
        hh.bootstrap_lrt(fits["ou"], fits["none"])
    with pytest.raises(ValueError, match="same outcomes"):
        hh.compare(fits | {"other": model.replace(data=model.simulate(truth, rng=1)).fit()})
