"""A forest plot: one row for each estimate and its interval."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._core.checks import require_columns
from ._style import COLOURS

_MARKERS = "osD^vP"


def _plain(name: object) -> str:
    """Write a name so that Matplotlib does not read it as maths."""
    parts = name if isinstance(name, tuple) else (name,)
    return ", ".join(map(str, parts)).replace("$", r"\$")


def intervals(
    frame: pd.DataFrame,
    *,
    estimate: str = "effect",
    low: str = "low",
    high: str = "high",
    group: str | None = None,
    scale: float = 1.0,
    xlabel: str = "",
    reference: float | None = 0.0,
    ax: Axes | None = None,
) -> Axes:
    """Plot estimates with their intervals, from top to bottom.

    Parameters
    ----------
    frame : DataFrame
        One row an estimate. The index names the rows, and is never read as maths.
    estimate, low, high : str, optional
        The columns to draw. An infinite limit runs past every finite value.
    group : str, optional
        A column that sets colour and marker, with a legend. Rows of the same name and different
        groups are drawn close together under one label.
    scale : float, optional
        Multiplies the values: 100 turns proportions into percentage points.
    xlabel : str, optional
        What is estimated, with its unit.
    reference : float or None, optional
        Where to draw a vertical line.
    ax : Axes, optional
        Where to draw. By default, a new figure as tall as the rows need.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import hothand as hh
    >>> frame = pd.DataFrame({"effect": [0.02], "low": [-0.01], "high": [0.05]}, index=["Ann"])
    >>> ax = hh.plots.intervals(frame, scale=100, xlabel="Effect (percentage points)")
    >>> ax.get_yticklabels()[0].get_text()
    'Ann'
    """
    require_columns(frame, [estimate, low, high, *([group] if group else [])])
    rows, names = pd.factorize(np.array([_plain(name) for name in frame.index]))
    if group is None:  # Namesakes keep a row each.
        rows, names = np.arange(len(frame)), names[rows]
    kinds, groups = pd.factorize(frame[group] if group else np.zeros(len(frame)))
    together = pd.Series(kinds).groupby(rows)
    count = together.transform("size").to_numpy()
    y = rows + (together.cumcount().to_numpy() - (count - 1) / 2) * 0.66 / count
    if ax is None:
        height = 1.0 + 0.14 * (len(names) + len(frame)) + 0.3 * bool(group)
        _, ax = plt.subplots(figsize=(7, height), layout="constrained")

    values = scale * frame[[estimate, low, high]].to_numpy(dtype=float, na_value=np.nan)
    if reference is not None:
        ax.axvline(reference, color=COLOURS["grey"], linewidth=0.8, zorder=1)
    finite = values[np.isfinite(values)]
    ax.update_datalim(np.column_stack([finite, np.zeros_like(finite)]))
    ax.autoscale_view()
    ends = np.clip(values[:, 1:], *ax.get_xlim())
    points = []
    for kind in range(len(groups)):
        colour, chosen = list(COLOURS.values())[kind % 7], kinds == kind
        ax.hlines(y[chosen], ends[chosen, 0], ends[chosen, 1], color=colour, linewidth=1.6)
        marker = _MARKERS[kind % len(_MARKERS)]
        points += ax.plot(values[chosen, 0], y[chosen], marker, color=colour, markersize=5)
    if group:
        labels = [_plain(name) for name in groups]
        ax.legend(points, labels, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)
    ax.set_yticks(range(len(names)), list(names))
    ax.set(xlabel=xlabel, ylim=(len(names) - 0.4, -0.6))
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "right", "top"]].set_visible(False)
    ax.grid(axis="x", color="#E8E8E8")
    ax.set_axisbelow(True)
    return ax
