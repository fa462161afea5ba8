"""Shuffle or simulate one player's shots many times, and count the streaks.

Two ideas make this fast. The innermost loops run across resamples, so the processor works on
16 of them in one instruction. And outcomes are bits: each resample gathers 32 shots in a word,
where "the last k went in" is k shifts and ANDs, and a count is a popcount.
"""

import numpy as np

from hothand._core.jit import inline, kernel
from hothand._core.random import random_bits

MAX_RESAMPLES = 1_000_000
LANES = 512  # Resamples drawn side by side: few enough to stay in the fastest cache.


@inline
def _popcount(x: np.uint64) -> np.uint64:
    """Count the set bits. The compiler knows this recipe and emits one instruction."""
    x -= (x >> np.uint64(1)) & np.uint64(0x5555555555555555)
    x = (x & np.uint64(0x3333333333333333)) + ((x >> np.uint64(2)) & np.uint64(0x3333333333333333))
    x = (x + (x >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (x * np.uint64(0x0101010101010101)) >> np.uint64(56)


@inline
def _refill(bits: np.ndarray, key: np.uint64, step: int) -> None:
    """Draw 32 fresh random bits for every lane."""
    for i in range(LANES // 2):
        bits[i] = random_bits(key, step * (LANES // 2) + i)


@inline
def _uniform(bits: np.uint32) -> np.float32:
    """Turn random bits into a number in [0, 1)."""
    return np.float32(np.int32(bits >> 8)) * np.float32(2.0**-24)


@kernel
def _count(
    word: np.ndarray, history: np.ndarray, depth: np.ndarray, ks: np.ndarray, counts: np.ndarray
) -> None:
    """Add the streaks among the latest shots, whose depths are `depth`. Bit 0 is the newest."""
    run = np.empty(LANES, np.uint64)
    for b in range(LANES):
        history[b] = (history[b] << np.uint64(len(depth))) | np.uint64(word[b])
        word[b] = 0
        run[b] = ~np.uint64(0)
    lag = 0
    for j in range(len(ks)):
        while lag < ks[j]:
            lag += 1
            for b in range(LANES):
                run[b] &= history[b] >> np.uint64(lag)
        eligible = np.uint64(0)  # A streak cannot reach back into the game before.
        for t in range(len(depth)):
            eligible = (eligible << np.uint64(1)) | np.uint64(depth[t] >= lag)
        streaks, hits = counts[0, j], counts[1, j]
        for b in range(LANES):
            streaks[b] += _popcount(run[b] & eligible)
            hits[b] += _popcount(run[b] & eligible & history[b])


@kernel
def resample(
    made: np.ndarray,
    probability: np.ndarray,
    depth: np.ndarray,
    groups: np.ndarray,
    ks: np.ndarray,
    key: np.uint64,
    n_resamples: int,
) -> np.ndarray:
    """Count the shots after k makes, and their makes, in each resample of the given groups.

    Shots are simulated from `probability` or, if that is empty, shuffled within each group.
    The result has the shape ``(2, len(ks), n_resamples)``.
    """
    result = np.empty((2, len(ks), n_resamples), np.uint32)
    bits = np.empty(LANES // 2, np.uint64)
    draws = bits.view(np.uint32)
    makes_left = np.empty(LANES, np.float32)
    word = np.zeros(LANES, np.uint32)
    history = np.zeros(LANES, np.uint64)
    step = 0
    for done in range(0, n_resamples, LANES):
        counts = np.zeros((2, len(ks), LANES), np.uint32)
        counted = groups[0]
        for g in range(len(groups) - 1):
            makes = 0
            for t in range(groups[g], groups[g + 1]):
                makes += made[t]
            for b in range(LANES):
                makes_left[b] = makes
            for t in range(groups[g], groups[g + 1]):
                _refill(bits, key, step)
                step += 1
                if len(probability):
                    p = np.float32(probability[t])
                    for b in range(LANES):
                        word[b] = 2 * word[b] + (_uniform(draws[b]) < p)
                else:
                    # A shuffle deals from an urn: a make has the chance makes left / shots left.
                    shots_left = np.float32(groups[g + 1] - t)
                    for b in range(LANES):
                        hit = _uniform(draws[b]) * shots_left < makes_left[b]
                        makes_left[b] -= np.float32(hit)
                        word[b] = 2 * word[b] + hit
                if t + 1 - counted == 32 or t + 1 == groups[-1]:
                    _count(word, history, depth[counted : t + 1], ks, counts)
                    counted = t + 1
        for j in range(len(ks)):
            for b in range(min(LANES, n_resamples - done)):
                result[0, j, done + b] = counts[0, j, b]
                result[1, j, done + b] = counts[1, j, b]
    return result


@kernel
def sample_sums(
    values: np.ndarray, sizes: np.ndarray, key: np.uint64, n_resamples: int
) -> np.ndarray:
    """Sum random subsets of `values`, drawn without replacement: one row for each of `sizes`."""
    result = np.empty((len(sizes), n_resamples))
    bits = np.empty(LANES // 2, np.uint64)
    draws = bits.view(np.uint32)
    wanted = np.empty((len(sizes), LANES), np.float32)
    for done in range(0, n_resamples, LANES):
        sums = np.zeros((len(sizes), LANES), np.float32)
        for j in range(len(sizes)):
            for b in range(LANES):
                wanted[j, b] = sizes[j]
        for t in range(len(values)):
            _refill(bits, key, done // LANES * len(values) + t)
            left, value = np.float32(len(values) - t), np.float32(values[t])
            for j in range(len(sizes)):
                for b in range(LANES):
                    take = np.float32(_uniform(draws[b]) * left < wanted[j, b])
                    wanted[j, b] -= take
                    sums[j, b] += take * value
        for j in range(len(sizes)):
            for b in range(min(LANES, n_resamples - done)):
                result[j, done + b] = sums[j, b]
    return result
