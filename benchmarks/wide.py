"""Time the public calls on one thread, on small and large inputs.

Each input has a fresh process, which first runs its jobs on a tiny input so that no time includes
compilation. Memory is that of the whole process, with its libraries and data.
"""

import multiprocessing
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pandas as pd

import hothand as hh

from .free_throws import form_model, paper_sample
from .harness import Timing, measure, measure_command

Jobs = dict[str, Callable[[], object]]
FIT = "Fit with standard errors"
ANALYSE = "File to summary"


def fitting(specify: Callable[[], hh.FormModel], *, resample: bool = True) -> Iterator[Jobs]:
    """List what can be done with a model. The fit is timed before anything else is in memory."""
    yield {FIT: lambda: specify().fit().summary()}
    model = specify()
    fit = model.fit()
    yield {
        "Likelihood": lambda: model.loglik(fit.params),
        "Smoothing": fit.smooth,
        "Viterbi path": fit.viterbi,
        "Simulation": lambda: model.simulate(fit.params, rng=0),
        "Residuals": lambda: fit.residuals(rng=0),
    }
    if resample:
        null = model.replace(process="none").fit()
        yield {
            "Likelihood on the 100-state grid": lambda: model.loglik(fit.params, method="grid"),
            "Profile of σ": lambda: fit.profile("sigma"),
            "Half-life and size of form, with intervals": fit.describe,
            "Predictive checks, 99 replicates": lambda: fit.check(n_resamples=99, rng=0),
            "Score test, 99 replicates": lambda: hh.score_test(model, n_resamples=99, rng=0),
            "Bootstrap test, 19 replicates": partial(
                hh.bootstrap_lrt, null, fit, n_resamples=19, rng=0
            ),
            "Power of the score test": lambda: hh.score_power(model, n_resamples=99, rng=0),
        }


def paper_throws(tiny: bool) -> Iterator[Jobs]:
    """Take the paper's 110,000 throws."""
    yield from fitting(partial(form_model, paper_sample()[: 3000 if tiny else None]))


def all_throws(tiny: bool) -> Iterator[Jobs]:
    """Take every throw since 2006, with an intercept for each player."""
    throws = paper_sample()[:3000] if tiny else hh.datasets.free_throws(range(2006, 2025))
    yield from fitting(partial(form_model, throws), resample=False)


def one_sequence(tiny: bool) -> Iterator[Jobs]:
    """Take one simulated sequence with slow form."""
    rows = pd.DataFrame({"made": np.zeros(1000 if tiny else 100_000, dtype=int)})
    truth = {"Intercept": 0.2, "theta": 0.05, "sigma": 0.15}
    rows = hh.FormModel("made ~ 1", rows).simulate(truth, rng=0)
    yield from fitting(partial(hh.FormModel, "made ~ 1", rows), resample=False)


def teams(tiny: bool, *, n_teams: int) -> Iterator[Jobs]:
    """Take a season of runs, with negative-binomial outcomes."""
    games = hh.datasets.team_games(2023)
    games = games[games.team.isin(games.team.unique()[: 1 if tiny else n_teams])]
    options = {"family": "negative_binomial", "process": "ar1", "time": "game", "by": "team"}
    specify = partial(hh.FormModel, "runs ~ 0 + team + home", games, **options)
    yield from fitting(specify)
    model = specify()
    params = {**model.fit().params, "phi": 0.5, "sigma": 0.1, "k": 4}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "games.csv")
        games[["team", "game", "runs"]].to_csv(path, index=False)
        yield {
            "Particle filter, 5,000 particles": lambda: hh.particle_filter(model, params, rng=0),
            "IF2, 500 particles × 10 iterations": partial(
                hh.iterated_filter, model, params, n_particles=500, n_iterations=10, rng=0
            ),
            ANALYSE: lambda: hh.analyse(hh.read_games(path), rng=0),
        }


def shots(tiny: bool, *, n_shots: int) -> Iterator[Jobs]:
    """Take one season's shot chart, cut short or repeated under new game numbers."""
    n_shots = 2000 if tiny else n_shots
    season = hh.datasets.shot_charts(2023)[["player", "game", "minute", "made", "distance"]]
    rows = np.arange(n_shots)
    frame = season.iloc[rows % len(season)].reset_index(drop=True)
    frame["game"] = frame.game.cat.codes + 10_000 * (rows // len(season))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shots.csv")
        frame.to_csv(path, index=False)
        yield {
            ANALYSE: lambda: hh.analyse(hh.read_shots(path), rng=0),
            "Reading the file": lambda: hh.read_shots(path),
        }
    frame["probability"] = 0.6 - 0.004 * frame.distance
    ks = [1, 2, 3, 4]
    yield {
        "Make rates, k = 1 to 4": lambda: hh.make_rates(frame, ks),
        "Streak test, k = 1 to 4, 9,999 shuffles": lambda: hh.streak_test(frame, ks, rng=0),
        "Streak test with probabilities": partial(
            hh.streak_test, frame, ks, probability="probability"
        ),
        "The in-game paper's test": lambda: hh.paper_test(frame, ks, rng=0),
        "Shot quality": lambda: hh.shot_quality(frame, ["distance", "minute"], rng=0),
        "Reliability curve": lambda: hh.reliability_curve(frame.made, frame.probability),
    }
    if n_shots <= 200_000:
        yield {"Power of the streak test": lambda: hh.streak_power(frame, n_resamples=99, rng=0)}


def sequence(tiny: bool) -> Iterator[Jobs]:
    """Take one player's coin flips."""
    made = np.random.default_rng(0).integers(2, size=100 if tiny else 1000)
    yield {
        "Runs test": lambda: hh.runs_test(made),
        "Permutation test, 9,999 shuffles": lambda: hh.permutation_test(made, rng=0),
        "Exact streak selection bias, k = 3": lambda: hh.expected_difference(len(made), 3, 0.5),
    }


def loaders(tiny: bool) -> Iterator[Jobs]:
    """Take the largest table of each loader."""
    yield {
        "Free throws, 19 seasons": lambda: hh.datasets.free_throws(range(2006, 2025)),
        "Shot charts, 4 seasons": lambda: hh.datasets.shot_charts([2013, 2014, 2022, 2023]),
        "Tracked shots": hh.datasets.tracked_shots,
        "Baseball games, 4 seasons": lambda: hh.datasets.team_games(range(2021, 2025)),
    }


INPUTS = {
    "110,000 free throws": paper_throws,
    "1.1 million free throws": all_throws,
    "One sequence of 100,000": one_sequence,
    "One team's season": partial(teams, n_teams=1),
    "30 teams' seasons": partial(teams, n_teams=30),
    "1,000 shots by one player": sequence,
    "2,000 shots": partial(shots, n_shots=2000),
    "200,000 shots": partial(shots, n_shots=200_000),
    "2 million shots": partial(shots, n_shots=2_000_000),
    "Prepared data": loaders,
}
# The most seconds and megabytes that we accept.
LIMITS = {
    (FIT, "110,000 free throws"): (1, 500),
    (FIT, "1.1 million free throws"): (20, 2000),
    (ANALYSE, "200,000 shots"): (10, None),
    (ANALYSE, "2 million shots"): (100, 2000),
}
FIRST_FIT = """
import hothand as hh
from benchmarks.free_throws import form_model, paper_sample
form_model(paper_sample()).fit().summary()
"""


def time_jobs(size: str, quick: bool) -> list[Timing]:
    """Time the jobs of one input."""
    rows = []
    for small, jobs in zip(INPUTS[size](True), INPUTS[size](quick), strict=False):
        for job, call in jobs.items():
            small[job]()
            rows.append(Timing(job, size, *measure(call), *LIMITS.get((job, size), ())))
    return rows


def run(quick: bool) -> Iterator[Timing]:
    """Time starting up, and then every input."""
    hh.datasets.prepare()
    with tempfile.TemporaryDirectory() as empty:
        for job, code, most in [
            ("Import", "import hothand", 1.5),
            ("Import and first fit, compiling", FIRST_FIT, 15),
            ("Import and first fit, in a later process", FIRST_FIT, 3),
        ]:
            command = [sys.executable, "-c", code]
            cost = measure_command(command, NUMBA_CACHE_DIR=empty, NUMBA_NUM_THREADS="1")
            yield Timing(job, "A new Python process", *cost, most)
    one_thread = {"initializer": numba.set_num_threads, "initargs": (1,)}
    spawn = multiprocessing.get_context("spawn")
    for size in INPUTS:
        with ProcessPoolExecutor(1, mp_context=spawn, **one_thread) as pool:
            yield from pool.submit(time_jobs, size, quick).result()
