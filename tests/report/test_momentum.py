"""The size and coverage of the test for scores, measured on known truths."""

import numpy as np
import pandas as pd
import pytest

from hothand.report._momentum import momentum


def run(scores, k=3, n_resamples=199):
    teams, n = np.indices(scores.shape)
    games = pd.DataFrame({"team": teams.ravel(), "game": n.ravel(), "runs": scores.ravel()})
    return momentum(games, k, n_resamples, 0)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, shape: rng.negative_binomial(2, 0.3, shape),
        lambda rng, shape: rng.poisson(np.exp(rng.normal(1.2, 0.7, shape))),
        lambda rng, shape: rng.binomial(3, 0.6, shape),
    ],
    ids=["negative binomial", "heavier tails", "less spread than a Poisson"],
)
def test_size(draw):
    rng = np.random.default_rng(0)
    scores = draw(rng, (1000, 38))
    teams, pooled = run(scores)
    assert 0.03 < (teams.pvalue <= 0.05).mean() < 0.07

    # Shuffling the seasons gives the pooled slope's exact null, whatever the scores' distribution.
    def slope(seasons):
        excess = seasons - seasons.mean(axis=1, keepdims=True)
        recent = (excess[:, 2:-1] + excess[:, 1:-2] + excess[:, :-3]) / 3
        return (recent * excess[:, 3:]).sum() / (recent**2).sum()

    null = np.array([slope(rng.permuted(scores, axis=1)) for _ in range(300)])
    exact = (slope(scores) - null.mean()) / null.std()
    assert pooled.effect / pooled.std_error == pytest.approx(exact, rel=0.15, abs=0.3)


def test_recovers_a_known_carry_over():
    rng = np.random.default_rng(1)
    scores = np.full((500, 182), 5)
    for t in range(3, 182):
        mean = 5 + 0.2 * (scores[:, t - 3 : t].mean(axis=1) - 5)
        scores[:, t] = rng.negative_binomial(4, 4 / (4 + mean))
    teams, pooled = run(scores[:, 20:])
    assert pooled.effect == pytest.approx(0.2, abs=0.02)
    assert ((teams.low < 0.2) & (teams.high > 0.2)).mean() > 0.92


def test_blanks_break_runs_and_untested_teams_say_why():
    scores = np.random.default_rng(2).poisson(4, (3, 60)).astype(float)
    scores[0, ::3], scores[1] = np.nan, 2
    teams, pooled = run(scores)
    assert (teams.note != "").tolist() == teams.qvalue.isna().tolist() == [True, True, False]
    assert pooled.effect == teams.effect[2]
