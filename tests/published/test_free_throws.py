"""Values from a separate implementation run on the same public files."""

import numpy as np
import pytest

import hothand as hh
from hothand.published._free_throws import FORMULA

pytestmark = pytest.mark.data


@pytest.fixture(scope="module")
def throws():
    return hh.datasets.free_throws()


def fits(sample, formula=FORMULA, process="ou"):
    model = hh.FormModel(formula, sample, process=process, time="minute", by=["player", "game"])
    return model.fit(), model.replace(process="none").fit()


@pytest.mark.parametrize(
    ("key", "counts", "process", "terms", "intercepts", "logliks"),
    [
        (
            "short_name",
            (44, 110_439, 15_068),
            (0.0417, 0.1007, 0.3488),
            (0.024, -0.004, -0.002, 0.223, 0.421),
            (-0.314, 2.184),
            (-53994.6, -54027.6),
        ),
        (
            "player",
            (37, 99_025, 13_083),
            (0.0408, 0.0939, 0.3285),
            (0.024, -0.005, -0.001, 0.220, 0.430),
            (-0.313, 2.204),
            (-47828.4, -47852.1),
        ),
    ],
)
def test_the_papers_model(throws, key, counts, process, terms, intercepts, logliks):
    sample = hh.datasets.frequent_shooters(throws, key=key)
    sequences = sample.groupby(["player", "game"], observed=True).ngroups
    assert (sample.player.nunique(), len(sample), sequences) == counts
    fit, benchmark = fits(sample)
    np.testing.assert_allclose([*fit.params[["theta", "sigma"]], fit.sd], process, atol=2e-4)
    np.testing.assert_allclose(fit.params["home":"ft3"], terms, atol=1e-3)
    skill = fit.params.filter(like="player")
    np.testing.assert_allclose([skill.min(), skill.max()], intercepts, atol=2e-3)
    np.testing.assert_allclose([fit.loglik, benchmark.loglik], logliks, atol=0.1)


def test_the_second_look(throws):
    people = hh.datasets.frequent_shooters(throws)
    fit, benchmark = fits(people, process="constant")
    assert benchmark.aic - fit.aic == pytest.approx(39.2, abs=0.2)
    fit, benchmark = fits(people, FORMULA.replace("player", "player:season"))
    assert benchmark.aic - fit.aic == pytest.approx(13.6, abs=0.2)
    assert fit.params["theta"] == pytest.approx(0.72, abs=0.01)
    fit, _ = fits(people, FORMULA.replace("scorediff", "scorediff_after"))
    assert fit.params["scale(scorediff_after)"] == pytest.approx(0.11, abs=0.01)


def test_later_seasons():
    later = hh.datasets.free_throws(range(2019, 2025))
    fit, benchmark = fits(hh.datasets.frequent_shooters(later, min_throws=1500))
    assert benchmark.aic - fit.aic == pytest.approx(19, abs=1)
    assert (fit.params["theta"], fit.sd) == pytest.approx((0.06, 0.29), abs=0.01)


def test_table_2_is_in_the_data_to_the_second(throws):
    his = throws[throws.player == hh.datasets.featured("free_throws")]
    games = [minutes.to_numpy() for _, minutes in his.groupby("game", observed=True).minute]
    for printed in hh.published.free_throw_paper().sequences.values():
        errors = [abs(game - printed).max() for game in games if len(game) == len(printed)]
        assert min(errors) < 1 / 60 + 0.005


def test_only_the_score_difference_fails_to_reproduce():
    verdicts = hh.published.scorecard("free_throws").set_index("quantity").verdict
    assert verdicts[verdicts != "reproduced"].to_dict() == {
        "Score difference (log-odds per SD)": "not reproduced"
    }
