"""The size of `streak_test` and the coverage of its intervals, on simulated players.

A share of 5% has a Monte Carlo error of 0.34 points over 4,000 players, and 0.49 over 2,000
leagues.
"""

import numpy as np
import pandas as pd
import pytest

import hothand as hh

KS = [1, 2, 3, 4]
SHUFFLE, CENTRE = {"n_resamples": 499}, {"probability": "probability"}
NULLS = {
    "equal shots, shuffled within games": ({}, SHUFFLE),
    "equal shots, shuffled across games": ({}, SHUFFLE | {"within": "player"}),
    "equal shots, centred": ({}, CENTRE),
    "unequal shots": ({"spread": 0.5}, CENTRE),
    "model off for each player": ({"spread": 0.5, "off": 0.03}, CENTRE),
    "harder after a make": ({"spread": 0.5, "harder": 0.05}, CENTRE),
    "good and bad nights, shuffled within games": ({"nights": 0.08}, SHUFFLE),
}


def check(results, options, effect=0):
    """Check a table of many independent results, indexed by k."""
    results = results[results.note == ""]
    covered = ((results.low <= effect) & (effect <= results.high)).groupby("k").mean()
    assert covered.between(0.935, 0.965).all(), covered
    if effect == 0:
        size = (results.pvalue <= 0.05).groupby("k").mean()
        discrete = (size.index >= 3) & ("probability" not in options)
        assert size.between(np.where(discrete, 0, 0.035), 0.065).all(), size


@pytest.mark.parametrize("null", NULLS)
def test_players_with_no_hot_hand(league, null):
    truth, options = NULLS[null]
    result = hh.streak_test(league(4000, rng=1, **truth), KS, rng=2, **options)
    assert (result.league.n_players > 3900).all()
    check(result.players, options)
    # A bias too small to see in one player would stand out among thousands.
    assert (result.league.effect.abs() < 3.5 * result.league.std_error).all()
    assert (result.players.qvalue <= 0.05).sum() <= 3


@pytest.mark.parametrize("null", [list(NULLS)[i] for i in (0, 3, 4, 5)])
def test_leagues_with_no_hot_hand(league, null):
    truth, options = NULLS[null]
    shots = league(2000 * 5, games=20, rng=3, **truth)
    results = [
        hh.streak_test(five, KS, rng=seed, **options).league
        for seed, five in shots.groupby(shots.player // 5)
    ]
    check(pd.concat(results), options)


@pytest.mark.parametrize("k", KS)
@pytest.mark.parametrize("null", ["equal shots, shuffled within games", "harder after a make"])
def test_a_planted_hot_hand_is_recovered(league, null, k):
    truth, options = NULLS[null]
    result = hh.streak_test(league(3000, hot=0.06, k=k, rng=4, **truth), [k], rng=5, **options)
    check(result.players, options, effect=0.06)
    assert abs(result.league.effect[k] - 0.06) < 3.5 * result.league.std_error[k]


@pytest.mark.parametrize("options", [SHUFFLE, CENTRE])
def test_good_and_bad_nights_count_unless_the_null_is_within_games(league, options):
    shots = league(500, nights=0.1, rng=6)
    by_player, by_game = (
        hh.streak_test(shots, within=within, rng=7, **options) for within in ("player", "game")
    )
    # A make moves the expected quality of the night by its variance over the make rate.
    assert by_player.league.effect == pytest.approx(0.1**2 / (0.45 * 0.55), abs=0.008)
    assert abs(by_game.league.effect) < 3.5 * by_game.league.std_error
    assert "nights count" in by_player.null
    assert "nights do not count" in by_game.null


def test_shuffling_mistakes_harder_shots_for_a_cold_hand(league):
    result = hh.streak_test(league(500, harder=0.05, rng=8), n_resamples=499, rng=9).league
    assert abs(result.effect + 0.05) < 3.5 * result.std_error


def test_false_discoveries_are_controlled(league):
    shots = pd.concat(
        [
            league(1800, rng=10),
            league(200, hot=0.2, rng=11).assign(player=lambda rows: -1 - rows.player),
        ]
    )
    players = hh.streak_test(shots, probability="probability").players
    flagged = players.index[players.qvalue <= 0.1]
    assert len(flagged) > 150
    assert np.mean(flagged >= 0) < 0.15
