"""What a second thread gains in the latent-form models and the power studies."""

from collections.abc import Iterator

import hothand as hh

from .free_throws import form_model, paper_sample
from .harness import Speedup, speedup


def run(quick: bool) -> Iterator[Speedup]:
    """Time each kind of work that splits."""
    throws = paper_sample() if quick else hh.datasets.free_throws()
    model = form_model(throws)
    fit = model.fit()
    yield speedup("Likelihood, sequences", lambda: model.loglik(fit.params), repeats=20)
    yield speedup("Whole fit, sequences", lambda: model.fit().params)

    model = form_model(paper_sample())
    fits = model.replace(process="none").fit(), model.fit()
    n = 4 if quick else 20
    yield speedup(
        "Bootstrap test, replicates",
        lambda: hh.bootstrap_lrt(*fits, n_resamples=n, rng=0).null_distribution,
        repeats=2,
    )
    yield speedup(
        "Score test, replicates",
        lambda: hh.score_test(model, n_resamples=5 * n, rng=0).null_distribution,
        repeats=2,
    )
    games = hh.datasets.team_games(2024)
    games = games[games.team == hh.datasets.featured("tigers")]
    season = hh.FormModel("runs ~ 1", games, family="negative_binomial", process="ar1")
    small = season.replace(process="none").fit(), season.fit()
    yield speedup(
        "Bootstrap test on 162 games, replicates",
        lambda: hh.bootstrap_lrt(*small, n_resamples=2 * n, rng=0).null_distribution,
    )
    shots = hh.datasets.shot_charts(2022)[: 20_000 if quick else None]
    yield speedup(
        "Power of the streak test, replicates",
        lambda: hh.streak_power(shots, n_resamples=99, rng=0).curve,
        repeats=2,
    )
