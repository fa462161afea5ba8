"""Random bits for kernels.

Draw number ``counter`` of a stream is a hash of the stream's key and that number (SplitMix64).
With no state to carry, a loop of draws vectorises, and a task's draws do not depend on which
thread runs it.
"""

from typing import TypeAlias

import numpy as np

from hothand._core.jit import inline

Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None


def stream_keys(rng: Seed, n: int) -> np.ndarray:
    """Draw the keys of `n` independent streams."""
    return np.random.default_rng(rng).integers(0, 2**64, size=n, dtype=np.uint64)


@inline
def random_bits(key: np.uint64, counter: int) -> np.uint64:
    """Return 64 random bits: draw number `counter` of the stream `key`."""
    z = np.uint64(key) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))
