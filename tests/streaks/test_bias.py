from itertools import product

import numpy as np
import pytest

import hothand as hh


def enumerate_means(n, k, p):
    shots = np.array(list(product([0, 1], repeat=n)))
    chance = np.where(shots, p, 1 - p).prod(axis=1)
    before = np.lib.stride_tricks.sliding_window_view(shots[:, :-1], k, axis=1).sum(axis=2)
    with np.errstate(invalid="ignore"):
        hot, cold = (
            (shots[:, k:] * chosen).sum(axis=1) / chosen.sum(axis=1)
            for chosen in (before == k, before == 0)
        )
    return [
        np.nansum(x * chance) / chance[~np.isnan(x)].sum() if n > fewest else None
        for x, fewest in ((hot, k), (hot - cold, 2 * k))
    ]


@pytest.mark.parametrize("p", [0.001, 0.3, 0.5, 0.9])
@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_agrees_with_enumeration(k, p):
    for n in range(k + 1, 14):
        rate, difference = enumerate_means(n, k, p)
        assert hh.expected_make_rate(n, k, p) == pytest.approx(rate, rel=1e-12)
        if difference is not None:
            assert hh.expected_difference(n, k, p) == pytest.approx(difference, abs=1e-12)


def test_known_values_for_a_fair_coin():
    assert hh.expected_make_rate(3) == pytest.approx(5 / 12)
    assert hh.expected_make_rate(4, [1, 2, 3]) == pytest.approx([17 / 42, 5 / 12, 1 / 2])
    assert hh.expected_make_rate(100, [1, 2, 3, 5]) == pytest.approx(
        [0.49495, 0.48431, 0.46032, 0.36489], abs=5e-6
    )


@pytest.mark.parametrize("p", [0.02, 0.47, 0.8])
def test_closed_forms_after_one_make_hold_up_to_the_limit(p):
    n = np.array([3, 50, 1000, 100_000])
    rate = p / (1 - (1 - p) ** (n - 1)) - (1 - p) / (n - 1)
    assert hh.expected_make_rate(n, 1, p) == pytest.approx(rate, abs=1e-11)
    assert hh.expected_difference(n[:3], 1, p) == pytest.approx(-1 / (n[:3] - 1), abs=1e-11)


def test_arguments_broadcast_and_the_bias_is_downward():
    p = np.random.default_rng(0).uniform(0.05, 0.95, (5, 1, 1))
    rates = hh.expected_make_rate([8, 30, 200], [[1], [4]], p)
    assert rates.shape == (5, 2, 3)
    assert (rates < p).all()
    assert rates[2, 1, 1] == hh.expected_make_rate(30, 4, p[2, 0, 0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((3, 3), "With k = 3, n must be a whole number from 4"),
        ((10.5,), "n must be a whole number"),
        ((10**9,), "to 100,000"),
        ((100, 0), "k must be"),
        ((100, 51), "k must be"),
        ((100, 1, 50), "p must lie"),
        ((100, 1, np.nan), "p must lie"),
        ((100, 50, 1e-9), "too rare"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        hh.expected_make_rate(*arguments)


def test_a_difference_needs_room_for_both_streaks():
    with pytest.raises(ValueError, match="from 7"):
        hh.expected_difference(6, 3)
