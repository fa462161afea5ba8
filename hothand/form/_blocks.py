"""Cut the sorted rows into tasks, and lay each task out for vector instructions.

A recursion along one sequence must wait for each step to finish. So a block's sequences are laid
end to end in up to 64 *lanes*, and the kernels take a step in all lanes at once.
"""

from typing import NamedTuple

import numpy as np

from hothand._core.jit import kernel

_BLOCK_ROWS = 8_000  # Small enough for the processor's cache, which dislikes powers of two.
_MIN_LANES, _MAX_LANES = 8, 64

# What `gather` lays out. The first four are also the columns of a process's table of steps.
DECAY, UNIT_VARIANCE, DECAY_SLOPE, UNIT_VARIANCE_SLOPE, VARIANCE, Y, ETA, SHAPE = range(8)


class Block(NamedTuple):
    """A run of whole sequences.

    Attributes
    ----------
    layout : ndarray
        The sorted row at each step (first axis) of each lane. Lanes that end early are padded
        with -1.
    sequence, gap : ndarray
        That row's sequence, and the number of the gap before it. Padding counts as a blank row
        that starts afresh, as the first of all rows does, and adds nothing to any total.
    """

    layout: np.ndarray
    sequence: np.ndarray
    gap: np.ndarray


def cut_blocks(starts: np.ndarray, sequence: np.ndarray, gap_index: np.ndarray) -> list[Block]:
    """Cut sequences, given by their first rows and then the number of rows, into blocks."""
    lengths = np.diff(starts)
    steps = max(int(np.quantile(lengths, 0.9)), min(_BLOCK_ROWS, starts[-1]) // _MAX_LANES)
    lanes = _MAX_LANES if steps < 256 else 2 * _MIN_LANES
    # Fill each lane with the sequences that fit in `steps`, and with at least one.
    cuts, reach = [0], starts.searchsorted(starts + steps, side="right") - 1
    while cuts[-1] < len(lengths):
        cuts.append(max(reach[cuts[-1]], cuts[-1] + 1))
    edges = starts[cuts]
    # The padding's -1 picks the appended values. Unsigned indices are not checked for that.
    sequence, gap = (
        np.append(*x).astype(np.uint32) for x in [(sequence, len(lengths)), (gap_index, 0)]
    )
    layouts = (_lay_out(edges[i : i + lanes + 1]) for i in range(0, len(edges) - 1, lanes))
    return [Block(layout, sequence[layout], gap[layout]) for layout in layouts]


def _lay_out(edges: np.ndarray) -> np.ndarray:
    """Give each span between `edges` a lane, unless they are too few or too uneven to gain."""
    lengths = np.diff(edges)
    if len(lengths) < _MIN_LANES or lengths.max() > 3 * lengths.mean():
        edges = edges[[0, -1]]
    layout = edges[:-1] + np.arange(np.diff(edges).max())[:, None]
    return np.where(layout < edges[1:], layout, -1)


@kernel
def gather(
    block: Block,
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    table: np.ndarray,
    sigma: float,
    out: np.ndarray,
) -> None:
    """Lay out the rows' outcomes, predictors and shapes, and each step from its process's table."""
    (y, eta, shape), layout, gaps = rows, block.layout.ravel(), block.gap.ravel()
    for place in range(len(layout)):
        row = np.uint64(max(layout[place], 0))
        out[Y, place] = y[row] if layout[place] >= 0 else np.nan
        out[ETA, place], out[SHAPE, place] = eta[row], shape[row]
    for column in range(4):
        for place in range(len(layout)):
            out[column, place] = table[gaps[place], column]
    for place in range(len(layout)):
        out[VARIANCE, place] = sigma * sigma * out[UNIT_VARIANCE, place]


@kernel
def scatter(sequence: np.ndarray, terms: np.ndarray, out: np.ndarray) -> None:
    """Add each column of `terms` to the totals of its sequence, or of its step of skill."""
    for i in range(len(terms)):
        for place in range(len(sequence)):
            out[i, sequence[place]] += terms[i, place]
