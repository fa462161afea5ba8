import numpy as np
import pytest
from scipy import special, stats

from hothand._core.random import stream_keys
from hothand.form.particles._swarm import fill_normal, resample, weigh


def test_noise_is_standard_normal_and_its_pairs_are_independent():
    z = np.full(400_001, np.nan)
    fill_normal(stream_keys(0, 1)[0], z)
    assert stats.kstest(z, "norm").pvalue > 0.001
    assert stats.binomtest(int((abs(z) > 3.5).sum()), len(z), 2 * stats.norm.sf(3.5)).pvalue > 0.001
    first, second = z[:-1].reshape(2, -1)
    for power in (1, 2):
        assert stats.pearsonr(first**power, second**power).pvalue > 0.001


@pytest.mark.parametrize("shift", [0.0, -0.7, 30.0, -5000.0])
def test_weights_agree_with_their_definition(shift):
    logs = np.random.default_rng(0).normal(shift, 3, 1001)
    logs[:2] = -np.inf, np.nan
    mean, ess = weigh(logs, np.empty(len(logs), np.int64))
    assert mean == pytest.approx(special.logsumexp(logs[2:]) - np.log(1001), abs=1e-7)
    assert ess == pytest.approx(1 / (special.softmax(logs[2:]) ** 2).sum(), rel=1e-6)


@pytest.mark.parametrize("weights", [[5], [0, 0, 9], [9, 0, 0], [1, 0, 7, 0, 0, 2, 30, 0]])
def test_each_particle_leaves_its_share_of_offspring(weights):
    weights, n = np.array(weights), len(weights)
    parents, counts = np.empty(n + 1, np.uint32), []
    for key in stream_keys(0, 4000):
        resample(key, weights, parents)
        counts.append(np.bincount(parents[:n], minlength=n))
    share = n * weights / weights.sum()
    assert ((np.floor(share) <= counts) & (counts <= np.ceil(share))).all()
    assert np.mean(counts, axis=0) == pytest.approx(share, abs=4 * 0.5 / np.sqrt(4000))
