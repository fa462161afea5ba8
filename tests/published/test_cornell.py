import numpy as np
import pytest

import hothand as hh
from hothand.published._cornell import _rates

pytestmark = pytest.mark.data


def test_raw_and_corrected_differences():
    shooters = hh.published.cornell_shooters(rng=0)
    assert len(shooters) == 25
    assert shooters.raw.mean() == pytest.approx(0.034, abs=5e-4)
    assert shooters.corrected.mean() == pytest.approx(0.126, abs=5e-4)
    assert (shooters.pvalue < 0.05).sum() == 5
    assert shooters.pvalue.idxmin() == "109"


def test_the_streakiest_shooter_over_many_shuffles():
    made = hh.datasets.cornell().query("player == '109'").made.to_numpy(np.int8)
    shuffles = np.random.default_rng(0).permuted(np.tile(made, (200_000, 1)), axis=1)
    reached = np.subtract(*_rates(shuffles, 3)) >= np.subtract(*_rates(made, 3)) - 1e-12
    assert reached.mean() == pytest.approx(0.0008, abs=2e-4)  # three Monte Carlo errors


def test_the_scorecard_reproduces_each_conclusion():
    card = hh.published.scorecard("cornell")
    assert list(card) == ["study", "quantity", "published", "ours", "verdict"]
    assert card.verdict.tolist() == ["reproduced"] * 3
