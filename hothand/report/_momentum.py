"""Do scores carry over from game to game? The streak test's counterpart for counts.

The effect is the slope of a team's score on its mean over the last k games, both measured from its
average for the season. The slope has a bias like that of streaks, because the average includes
those games. Simulated seasons of independent negative binomial scores measure that bias and the
noise. They are as uneven as the real scores, so overdispersion is never taken for momentum.
"""

import numpy as np
import pandas as pd

from .._core.random import Seed, stream_keys
from .._core.threads import parallel_map
from ..streaks._shots import ratio

_MIN_GAMES = 10  # with fewer games that follow k others, a season is not used
_BLOCK = 50_000  # scores simulated at a time
_STOCK = 10_000


def _sums(scores: np.ndarray, usable: np.ndarray, k: int) -> np.ndarray:
    """Return the slope's numerator and denominator for each column, which is one season."""
    excess = scores - scores.mean(axis=0)
    recent = np.mean([excess[usable - lag] for lag in range(1, k + 1)], axis=0)
    return np.array([(recent * excess[usable]).sum(axis=0), (recent * recent).sum(axis=0)])


def _season(runs: np.ndarray, k: int, n: int, key: int) -> tuple[int, np.ndarray]:
    """Count the usable games, and return the sums for the real season and `n` simulated ones."""
    known = np.flatnonzero(~np.isnan(runs))
    scores = runs[known]
    usable = k + np.flatnonzero(known[k:] - known[:-k] == k)  # a blank breaks a run of games
    if len(usable) < _MIN_GAMES or np.ptp(scores) == 0:
        return 0, np.zeros((2, n + 1))
    mean, variance = scores.mean(), scores.var(ddof=1)
    size = mean**2 / max(variance - mean, 1e-6 * mean)
    generator = np.random.default_rng(key)
    # Picking from a large stock of negative binomial counts is much quicker than drawing each.
    stock = generator.negative_binomial(size, size / (size + mean), _STOCK).astype(float)
    sums = [_sums(scores[:, None], usable, k)]
    step = max(_BLOCK // len(scores), 1)
    for start in range(0, n, step):
        shape = len(scores), min(step, n - start)
        simulated = generator.choice(stock, shape)
        # Even a Poisson is too uneven for some sports, so give each season the real one's spread.
        sums.append(
            _sums(simulated, usable, k) * variance / simulated.var(axis=0, ddof=1).clip(1e-9)
        )
    return len(usable), np.hstack(sums)


def _estimate(n: int, sums: np.ndarray) -> dict[str, float]:
    """Compare the real slope, in column 0, with the simulated ones."""
    slopes = ratio(sums[0], sums[1])
    real, null = slopes[0], np.sort(slopes[1:][np.isfinite(slopes[1:])])
    if not np.isfinite(real) or len(null) < 39:
        return {"n": n}
    # The bias grows with the true slope, roughly as -(1 + slope) / games does for k = 1.
    shrink = max(1 + null.mean(), 0.25)
    tail = (len(null) + 1) // 40 - 1
    beyond = min((null >= real - 1e-12).sum(), (null <= real + 1e-12).sum())
    return {
        "n": n,
        "effect": (real - null.mean()) / shrink,
        "std_error": null.std() / shrink,
        "low": (real - null[-1 - tail]) / shrink,
        "high": (real - null[tail]) / shrink,
        "pvalue": min(2 * (beyond + 1) / (len(null) + 1), 1.0),
    }


def momentum(
    games: pd.DataFrame, k: int, n_resamples: int, rng: Seed
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the effect, its 95% interval and a two-sided p-value, by team and pooled."""
    from scipy.stats import false_discovery_control

    by = [name for name in ("team", "season") if name in games]
    seasons = games.sort_values("game", kind="stable").groupby(by, observed=True)["runs"]
    teams: dict[object, list[tuple[np.ndarray, int]]] = {}
    for (name, runs), key in zip(seasons, stream_keys(rng, seasons.ngroups), strict=True):
        teams.setdefault(name[0], []).append((runs.to_numpy(float), key))

    def task(team: object) -> tuple[int, np.ndarray]:
        n, sums = 0, np.zeros((2, n_resamples + 1))
        for runs, key in teams[team]:
            usable, more = _season(runs, k, n_resamples, key)
            n, sums = n + usable, sums + more
        return n, sums

    results = parallel_map(task, teams, label="Simulating")
    columns = ["n", "effect", "std_error", "low", "high", "pvalue"]
    table = pd.DataFrame([_estimate(*result) for result in results], list(teams), columns)
    tested = table["pvalue"].notna()
    table["n"] = games.groupby("team", observed=True)["runs"].count()
    table["qvalue"] = np.nan
    table.loc[tested, "qvalue"] = false_discovery_control(table["pvalue"][tested])
    table["note"] = np.where(tested, "", "too few games, or no variation in the scores")
    pooled = _estimate(table["n"][tested].sum(), np.sum([sums for _, sums in results], axis=0))
    return table.rename_axis("team"), pd.Series(pooled, columns, dtype=float)
