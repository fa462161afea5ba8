"""The forward algorithm and Viterbi's, for a latent state with finitely many values.

Switching form has two. A Gaussian state is cut into intervals of equal width, as in the
free-throw paper: it sits at the midpoint of one, and moves to another with the probability that
its step lands there. Either way the result is a hidden Markov model. With the transition matrix
G[t] and the emissions e[t] = Pr(y[t] | state), the forward algorithm repeats two moves::

    predict:    p[t] = f[t - 1] G[t]
    condition:  f[t] = p[t] e[t] / c[t],   where c[t] = sum(p[t] e[t])

The likelihood is the product of the c[t]. Viterbi's algorithm takes a maximum where the prediction
takes a sum, and remembers where each maximum came from.

References
----------
Mews and Ötting (2023), Continuous-time state-space modelling of the hot hand in basketball.
Viterbi (1967), Error bounds for convolutional codes and an asymptotically optimum decoding
algorithm.
"""

import math

import numpy as np

from hothand._core.jit import kernel
from hothand._core.simd import normal_tail

# The order in which to visit the steps; whether each begins a sequence; its decay; the variance
# that it adds; and the edges of the grid's intervals, of which a switch has none.
type Steps = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]

_REACH = 10  # A step of more SDs than this is taken to be impossible.


@kernel
def _transitions(
    decay: float, variance: float, edges: np.ndarray, matrix: np.ndarray, band: np.ndarray
) -> None:
    """Fill in the transition matrix, whose row i is 0 outside ``band[i, 0]:band[i, 1]``."""
    m = len(matrix)
    if len(edges) == 0:  # A switch.
        for i in range(2):
            matrix[i, i], matrix[i, 1 - i] = (1 + decay) / 2, (1 - decay) / 2
            band[i, 0], band[i, 1] = 0, 2
        return
    sd, width, tail = max(math.sqrt(variance), 1e-100), edges[1] - edges[0], np.empty(m + 1)
    mirrored = m // 2 if edges[0] == -edges[m] else 0  # A symmetric grid needs half the rows.
    for i in range(m - mirrored):
        centre = decay * (edges[i] + edges[i + 1]) / 2
        low = np.uint64(min(max((centre - _REACH * sd - edges[0]) / width - 1, 0), m))
        high = np.uint64(min(max((centre + _REACH * sd - edges[0]) / width + 2, 0), m))
        for j in range(low, high + np.uint64(1)):  # Each edge's smaller tail, negative above.
            tail[j] = normal_tail((edges[j] - centre) / sd) * (1 if edges[j] <= centre else -1)
        for j in range(low, high):
            after = j + np.uint64(1)
            chance = tail[after] - tail[j] + (edges[j] <= centre) * (centre < edges[after])
            matrix[i, j] = chance if chance > 1e-250 else 0.0
        band[i, 0], band[i, 1] = low, high
    for i in range(mirrored):
        band[-1 - i, 0], band[-1 - i, 1] = m - band[i, 1], m - band[i, 0]
        for j in range(band[i, 0], band[i, 1]):
            matrix[-1 - i, np.uint64(m - 1) - j] = matrix[i, j]


@kernel
def _condition(predicted: np.ndarray, emission: np.ndarray) -> float:
    """Turn `emission` into the filtering distribution, and return the factor c."""
    total = 0.0
    for j in range(len(emission)):
        emission[j] *= predicted[j]
        total += emission[j]
    for j in range(len(emission)):
        emission[j] /= total
    return total


@kernel
def forward(steps: Steps, filtered: np.ndarray, predicted: np.ndarray, scale: np.ndarray) -> None:
    """Replace each row's emissions, in `filtered`, by f; and fill in p and c."""
    (order, first, decay, variance, edges), m = steps, filtered.shape[1]
    matrix, band, built = np.empty((m, m)), np.empty((m, 2), np.uint64), (np.nan, np.nan)
    for t in order:
        if variance[t] == 0 and decay[t] == 1:
            for j in range(m):
                predicted[t, j] = filtered[t - 1, j]
        else:
            if built != (decay[t], variance[t]):
                built = decay[t], variance[t]
                _transitions(decay[t], variance[t], edges, matrix, band)
            for i in range(1 if first[t] else m):  # A first step is the same from every state.
                weight = 1.0 if first[t] else filtered[t - 1, i]
                if weight > 1e-30:
                    for j in range(band[i, 0], band[i, 1]):
                        predicted[t, j] += weight * matrix[i, j]
        scale[t] = _condition(predicted[t], filtered[t])


@kernel
def viterbi(steps: Steps, best: np.ndarray, path: np.ndarray, scale: np.ndarray) -> None:
    """Replace each row's emissions by the weight of the best path to each state, and trace back."""
    (order, first, decay, variance, edges), (n, m) = steps, best.shape
    matrix, band, built = np.empty((m, m)), np.empty((m, 2), np.uint64), (np.nan, np.nan)
    source, ahead, came = np.empty((n, m), np.int16), np.empty(m), np.empty(m)
    for t in order:
        still = variance[t] == 0 and decay[t] == 1
        for j in range(m):
            ahead[j], came[j] = best[t - 1, j] if still else 0.0, j
        if not still and built != (decay[t], variance[t]):
            built = decay[t], variance[t]
            _transitions(decay[t], variance[t], edges, matrix, band)
        for i in range(0 if still else 1 if first[t] else m):
            weight = 1.0 if first[t] else best[t - 1, i]
            if weight > 1e-30:
                for j in range(band[i, 0], band[i, 1]):
                    flow, most, before = weight * matrix[i, j], ahead[j], came[j]
                    ahead[j], came[j] = flow if flow > most else most, i if flow > most else before
        scale[t] = _condition(ahead, best[t])
        for j in range(m):
            source[t, j] = came[j]
    for t in range(n - 1, -1, -1):
        path[t] = np.argmax(best[t]) if t == n - 1 or first[t + 1] else source[t + 1, path[t + 1]]
