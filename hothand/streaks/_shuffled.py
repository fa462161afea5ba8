"""The streak test for equal shots: compare the make rate after k makes with shuffled orders.

Subtracting the shuffles' mean rate removes streak selection bias, but what is left understates
a real effect. Shots made because of a streak raise their group's total, and so raise the shuffled
rate too. In a long sequence with k = 1 half the effect is lost this way, and more in short games.
`_share_kept` works out the share that survives, and the difference is divided by it.
"""

import numpy as np

from hothand._core.jit import kernel
from hothand._core.threads import parallel_map
from hothand.streaks._estimate import Estimate, limit, with_league
from hothand.streaks._resample import resample
from hothand.streaks._shots import Shots, ratio


@kernel
def _all_made(makes: np.ndarray, n: np.ndarray, ks: np.ndarray) -> np.ndarray:
    """Return the chance that k given shots all go in, when `makes` are shuffled among `n`."""
    chance = np.ones((len(ks), len(n)))
    for j in range(len(ks)):
        for i in range(ks[j]):
            for g in range(len(n)):
                chance[j, g] *= max(makes[g] - i, 0) / max(n[g] - i, 1)
    return chance


def _share_kept(shots: Shots, ks: np.ndarray, windows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return, by k and player, the shuffles' streak shots, their make rate, and the share kept.

    One more make after a streak adds 1 to ``hits - rate * streaks``, and adds the slope of that
    quantity's shuffled mean, as a function of the group's makes, to what it is compared with.
    """
    n, makes = np.diff(shots.groups), shots.makes()
    totals = (makes - 1, makes, makes + 1)
    streaks = [windows * _all_made(total, n, ks) for total in totals]
    hits = [windows * _all_made(total, n, ks + 1) for total in totals]
    expected = shots.by_player(streaks[1])
    rate = ratio(shots.by_player(hits[1]), expected)
    below, here, above = (
        h - np.repeat(rate, np.diff(shots.first), axis=1) * s
        for h, s in zip(hits, streaks, strict=True)
    )
    lost = hits[1] * (here - below) + (streaks[1] - hits[1]) * (above - here)
    return expected, rate, 1 - ratio(shots.by_player(lost), expected)


@kernel
def compare(values: np.ndarray, observed: float, out: np.ndarray) -> None:
    """Write the count, mean and standard deviation of `values`, and both p-values of `observed`."""
    above = below = 1
    total = squares = 0.0
    for value in values:
        above += value >= observed - 1e-12
        below += value <= observed + 1e-12
        total += value - values[0]
        squares += (value - values[0]) ** 2
    n = len(values)
    out[0] = n
    out[1] = values[0] + total / n if n else np.nan
    out[2] = np.sqrt((squares - total * total / n) / (n - 1))
    out[3], out[4] = above / (n + 1), below / (n + 1)


@kernel
def _digest(
    counts: np.ndarray,
    observed: np.ndarray,
    rate: np.ndarray,
    kept: np.ndarray,
    summary: np.ndarray,
    pool: np.ndarray,
) -> None:
    """Summarise one player's shuffles, and add them to the league's if he can be tested."""
    n_resamples = counts.shape[2]
    rates = np.empty(n_resamples)
    for j in range(len(observed)):
        streaks, hits = counts[0, j], counts[1, j]
        n = 0  # The player has a streak, so he is compared with the shuffles that have one.
        for b in range(n_resamples):
            streaks[n], hits[n] = streaks[b], hits[b]
            n += streaks[b] > 0
        for b in range(n):
            rates[b] = hits[b] / streaks[b]
        compare(rates[:n], observed[j], summary[j])
        if not (summary[j, 2] > 1e-9 and observed[j] >= 0 and kept[j] > 0):
            summary[j, 2] = np.nan
            continue
        for b in range(n, n_resamples):
            streaks[b], hits[b] = streaks[b - n], hits[b - n]
        for b in range(n_resamples):
            pool[0, j, b] += hits[b] - rate[j] * streaks[b]
            pool[1, j, b] += kept[j] * streaks[b]


def shuffled(
    shots: Shots, ks: np.ndarray, tally: np.ndarray, n_resamples: int, keys: np.ndarray
) -> Estimate:
    """Estimate and test the effect by shuffling each player's shots within his groups."""
    from scipy.special import stdtrit

    streaks, hits = shots.by_player(tally[1:])
    shuffled_streaks, rate, kept = _share_kept(shots, ks, tally[0])
    observed = ratio(hits, streaks)
    summary = np.empty((len(shots.players) + 1, len(ks), 5))
    rows = np.ascontiguousarray(np.transpose([observed, rate, kept], (2, 0, 1)))

    def task(players: range) -> np.ndarray:
        pool = np.zeros((2, len(ks), n_resamples))
        for i in players:
            counts = resample(shots, i, ks, keys[i], n_resamples)
            _digest(counts, rows[i, 0], rows[i, 1], rows[i, 2], summary[i], pool)
        return pool

    pool = np.sum(parallel_map(task, shots.batches(), label="Shuffling"), axis=0)
    tested = summary[:-1, :, 2].T > 0
    weight = with_league(kept * streaks, tested)
    statistic = ratio(with_league(hits - rate * streaks, tested), weight)
    for j in range(len(ks)):
        compare(ratio(pool[0, j], pool[1, j]), statistic[j, -1], summary[-1, j])
    count, mean, sd, hot, cold = summary.T
    mean[:, :-1], sd[:, :-1] = ratio(mean[:, :-1] - rate, kept), ratio(sd[:, :-1], kept)

    # A large effect makes streak shots commoner than in the shuffles, which loses a little more.
    n = with_league(np.diff(shots.groups[shots.first]), tested)
    streaks = with_league(streaks, tested)
    scale = ratio(n - with_league(shuffled_streaks, tested), n - streaks)
    effect, error = (statistic - mean) * scale, sd * scale
    margin = stdtrit(count - 1, 0.975) * error
    expected = ratio(with_league(hits, tested) - (statistic - mean) * weight, streaks)
    overall = ratio(with_league(shots.by_player(shots.makes()), tested), n)
    low, high = (limit(effect, m, overall, ratio(streaks, n)) for m in (-margin, margin))
    return Estimate(expected, effect, error, low, high, hot, cold)
