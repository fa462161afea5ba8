"""The streak test for unequal shots: a score test on the residuals of the real streak shots.

The model is ``P(make) = probability + offset + effect * on_streak``, with an offset for each
group to absorb the shot model's error. Nothing is simulated, so it does not matter how a player
chooses his next shot, as long as the probabilities know what he chose.

Each streak shot's residual is compared with the mean residual of its group. That mean must leave
out the shots just before it: they were picked for going in, and would pull every player's effect
down by about k / n, which a league of players adds up to a false cold hand.
"""

import numpy as np

from hothand._core.jit import kernel
from hothand.streaks._estimate import Estimate, limit, with_league
from hothand.streaks._shots import Shots, ratio

_REACH = 3  # Leave out this many times k shots: a make also sways the shots that follow it.


@kernel
def _score(
    made: np.ndarray, probability: np.ndarray, depth: np.ndarray, groups: np.ndarray, k: int
) -> np.ndarray:
    """Return by group: the score, its moments, its slope, their covariance, expected makes."""
    out = np.zeros((6, len(groups) - 1))
    on_streak = np.zeros(len(made))
    weight = np.zeros(len(made))
    for g in range(len(groups) - 1):
        start, stop = groups[g], groups[g + 1]
        n = stop - start
        run = 0
        offset = share = baseline = 0.0
        for t in range(start, stop):
            offset += (made[t] - probability[t]) / n
            if min(run, depth[t]) >= k:
                on_streak[t] = 1
                share += 1 / n
                left_out = min(depth[t], _REACH * k)
                baseline += 1 / (n - left_out)
                for s in range(t - left_out, t):
                    weight[s] += 1 / (n - left_out)
            run = run + 1 if made[t] else 0

        # The score is the sum of weight * residual, and a group's weights sum to zero.
        score = variance = third = slope = covariance = expected = squares = binomial = 0.0
        for t in range(start, stop):
            w = weight[t] + on_streak[t] - baseline
            residual = made[t] - probability[t] - offset
            p = min(max(probability[t] + offset, 0.02), 0.98)
            score += w * residual
            slope += w * on_streak[t]
            variance += w * w * p * (1 - p)
            third += w * w * w * p * (1 - p) * (1 - 2 * p)
            squares += residual * residual
            binomial += p * (1 - p)
            if on_streak[t]:
                expected += probability[t] + offset
                for s in range(t - k, t):
                    covariance += (on_streak[s] - share) * (1 - probability[s] - offset)
        if share > 0:
            # Scaling to the residuals' real spread allows for probabilities that are too sure.
            spread = squares / binomial * n / (n - 1)
            out[0, g], out[1, g], out[2, g] = score, variance * spread, third * spread**1.5
            out[3, g], out[4, g], out[5, g] = slope, covariance * (1 - 2 * share), expected
    return out


def centred(shots: Shots, ks: np.ndarray, tally: np.ndarray) -> Estimate:
    """Estimate and test the effect from residuals centred within each player's groups."""
    from scipy.special import ndtr, ndtri

    arrays = shots.made, shots.probability, shots.depth, shots.groups
    sums = np.stack([shots.by_player(_score(*arrays, k)) for k in ks], axis=1)
    makes, n = shots.by_player(shots.makes()), np.diff(shots.groups[shots.first])
    tested = (sums[1] > 1e-9) & (sums[3] > 1e-9) & (makes < n)
    score, variance, third, slope, covariance, expected = (with_league(s, tested) for s in sums)
    slope[:, :-1][~tested] = 0
    streaks = with_league(shots.by_player(tally[1]), tested)

    # Streak selection bias: lucky streak shots bring more streak shots, which dilute them. That
    # lowers the mean of score / slope by `bias`, and the centre of the z-score by half as much.
    bias = ratio(covariance, slope**2)
    effect = ratio(score, slope) + bias * streaks / np.maximum(streaks - 1, 1)
    middle = ratio(score, slope) + bias / 2
    error = ratio(np.sqrt(variance), slope)

    # A few shots at long odds give a skewed score. Wilson and Hilferty's cube root mends that.
    skew = ratio(third, variance**1.5)
    root = np.cbrt(1 + skew * ratio(middle, error) / 2)
    z = 3 * ratio(middle, error) / (root**2 + root + 1) + skew / 6
    overall = ratio(with_league(makes, tested), with_league(n, tested))
    share = ratio(streaks, with_league(n, tested))
    low, high = (
        limit(middle, -error * (u + skew * u**2 / 6 + skew**2 * u**3 / 108), overall, share)
        for u in (ndtri(0.975) - skew / 6, ndtri(0.025) - skew / 6)
    )
    return Estimate(ratio(expected, streaks), effect, error, low, high, ndtr(-z), ndtr(z))
