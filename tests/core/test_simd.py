import numpy as np
from scipy import special

from hothand._core import simd


def test_exp_and_logs_match_numpy():
    x = np.random.default_rng(0).uniform(-700, 700, 2000)
    positive = np.exp(np.concatenate([x, x / 30, x / 1000]))
    np.testing.assert_allclose([simd.exp(v) for v in x], np.exp(x), rtol=1e-14)
    np.testing.assert_allclose([simd.log(v) for v in positive], np.log(positive), rtol=2e-15)
    np.testing.assert_allclose([simd.log1p(v) for v in positive], np.log1p(positive), rtol=2e-15)


def test_exp_at_its_edges():
    assert simd.exp(-np.inf) == 0
    assert 1e307 < simd.exp(np.inf) < np.inf
    assert np.isnan(simd.exp(np.nan))


def test_normal_tail_matches_scipy():
    z = np.linspace(-30, 30, 601)
    np.testing.assert_allclose([simd.normal_tail(v) for v in z], special.ndtr(-abs(z)), rtol=1e-11)
