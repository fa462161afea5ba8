from math import comb

import numpy as np
import pytest
from scipy.stats import t

import hothand as hh


def test_the_meta_test_is_a_binomial_tail():
    exact = sum(comb(153, r) * 0.05**r * 0.95 ** (153 - r) for r in range(24, 154))
    assert hh.meta_test(24, 153) == pytest.approx(exact)
    assert hh.meta_test(0, 153) == 1
    with pytest.raises(ValueError, match="n_flagged"):
        hh.meta_test(4, 3)


def test_the_procedure_agrees_with_a_plain_version(league, count_streaks):
    shots, n = league(1, games=10, spread=0.5, off=0.05, rng=0), 4000
    rng, cuts = np.random.default_rng(1), np.flatnonzero(np.diff(shots.game)) + 1
    made, p = shots.made.to_numpy(int), shots.probability.to_numpy()
    size, makes = count_streaks(np.split(made, cuts), 2)
    effects = []
    for _ in range(n):
        streaks, hits = count_streaks(np.split(rng.random(len(p)) < p, cuts), 2)
        error = rng.choice(made - p, size, replace=False).mean()
        effects.append(makes / size - hits / streaks - error)
    row = hh.paper_test(shots, 2, n_resamples=n, rng=2).players.iloc[0]
    assert (row.n_streak, row.rate) == (size, makes / size)
    assert row.adjusted == pytest.approx(np.mean(effects), abs=4 * np.std(effects) * (2 / n) ** 0.5)
    assert row.error == pytest.approx(np.mean(made - p), abs=0.006)

    # The p-value is that of a t-test over the replicates, so it gives back their spread.
    row = hh.paper_test(shots, 2, n_resamples=100, rng=2).players.iloc[0]
    assert row.adjusted * 10 / t.isf(row.pvalue, 99) == pytest.approx(np.std(effects), rel=0.25)


def test_false_alarms_grow_with_the_replicates(league):
    shots = league(2000, spread=0.5, rng=0)
    few, many = (hh.paper_test(shots, n_resamples=n, rng=1).league.loc[1] for n in (100, 1000))
    assert 0.3 < few.hot / few.players < many.hot / many.players < 0.53
    assert 0.3 < few.cold / few.players < many.cold / many.players < 0.53


def test_players_who_cannot_be_tested_get_a_note(as_frame):
    for made, note in [([1] * 30, "no miss"), ([0] * 29 + [1], "no shot after k makes")]:
        result = hh.paper_test(as_frame([made], probability=0.5), rng=0)
        assert result.players.note.item() == note
        assert result.league.players.item() == 0
    with pytest.raises(ValueError, match="needs a column of make probabilities"):
        hh.paper_test(as_frame([[1, 0]]), probability=None)
