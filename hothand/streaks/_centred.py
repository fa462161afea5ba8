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
from hothand.streaks._estimate import Estimate, with_league
from hothand.streaks._shots import Shots, ratio

_REACH = 3  # Leave out this many times k shots: a make also sways the shots that follow it.


@kernel
def _score(
    made: np.ndarray, probability: np.ndarray, depth: np.ndarray, groups: np.ndarray, k: int
) -> np.ndarray:
    """Return by group: the score, its slope and variance, their covariance, and expected makes."""
    out = np.zeros((5, len(groups) - 1))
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
            run = (run + 1) * np.int64(made[t])

        # The score is the sum of weight * residual, and a group's weights sum to zero.
        score = slope = variance = covariance = expected = squares = binomial = 0.0
        for t in range(start, stop):
            w = weight[t] + on_streak[t] - baseline
            residual = made[t] - probability[t] - offset
            p = min(max(probability[t] + offset, 0.02), 0.98)
            score += w * residual
            slope += w * on_streak[t]
            variance += w * w * p * (1 - p)
            squares += residual * residual
            binomial += p * (1 - p)
            if on_streak[t]:
                expected += probability[t] + offset
                for s in range(t - k, t):
                    covariance += (on_streak[s] - share) * (1 - probability[s] - offset)
        if share > 0:
            out[0, g], out[1, g] = score, slope
            # Scaling to the residuals' real spread allows for probabilities that are too sure.
            out[2, g] = variance * squares / binomial * n / (n - 1)
            out[3, g], out[4, g] = covariance * (1 - 2 * share), expected
    return out


def centred(shots: Shots, ks: np.ndarray, tally: np.ndarray) -> Estimate:
    """Estimate and test the effect from residuals centred within each player's groups."""
    from scipy.special import ndtr, ndtri

    arrays = shots.made, shots.probability, shots.depth, shots.groups
    sums = np.stack([shots.by_player(_score(*arrays, k)) for k in ks], axis=1)
    makes, n = shots.by_player(shots.makes()), np.diff(shots.groups[shots.first])
    tested = (sums[1] > 1e-9) & (sums[2] > 1e-9) & (makes < n)
    score, slope, variance, covariance, expected = (with_league(s, tested) for s in sums)
    slope[:, :-1][~tested] = 0

    # Streak selection bias: lucky streak shots make more streak shots, which dilutes them. It
    # moves the mean of score / slope by this much, and its median by half as much.
    bias = -ratio(ratio(covariance, slope), slope)
    effect = ratio(score, slope) - bias
    middle = effect + bias / 2
    error = ratio(np.sqrt(variance), slope)
    z, margin = ratio(middle, error), ndtri(0.975) * error
    expected = ratio(expected, with_league(shots.by_player(tally[1]), tested))
    return Estimate(expected, effect, error, middle - margin, middle + margin, ndtr(-z), ndtr(z))
