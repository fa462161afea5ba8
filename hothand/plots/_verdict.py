"""The book's one figure: the gain after a make, by every method."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import blended_transform_factory

from .._core.checks import require_columns
from ._intervals import _plain
from ._style import COLOURS
from ._table import typeset

# What to say under a method's name, and whether it allows for the shot that was really taken.
_NOTES = {
    "Permutation test": ("takes a game's shots as equally hard", False),
    "In-game paper's test": ("takes the choice of shots as fixed", False),
    "Streak test": ("allows for the shot taken, and the season", True),
    "Latent form": ("allows for the same; cannot be negative", True),
}
_FAINT = "#555555"


def verdict(table: pd.DataFrame) -> Figure:
    """Draw each method's gain after a make with its interval, one block a sample of shots.

    Parameters
    ----------
    table : DataFrame
        As from `hothand.published.verdict`.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import hothand as hh, pandas as pd
    >>> row = {"shots": "Invented", "n": 900, "method": "Streak test"}
    >>> table = pd.DataFrame([row]).assign(effect=0.01, low=-0.02, high=0.04)
    >>> hh.plots.verdict(table).axes[0].texts[0].get_text()
    'Invented: 900 shots'
    """
    require_columns(table, ["shots", "n", "method", "effect", "low", "high"])
    figure, ax = plt.subplots(layout="none", facecolor="white")
    across = blended_transform_factory(figure.transFigure, ax.transData)
    beside: dict[str, Any] = {"transform": across, "va": "center"}
    left, right, y = 0.015, 0.985, 0.0
    for name, rows in table.groupby("shots", sort=False):
        ax.text(left, y, f"{_plain(name)}: {rows['n'].iloc[0]:,} shots", weight="bold", **beside)
        rule = [y + 0.36] * 2
        ax.plot([left, right], rule, transform=across, c=COLOURS["light"], lw=0.8, clip_on=False)
        ax.text(right, y, "Gain (95% interval)", size=9, ha="right", color=_FAINT, **beside)
        for row in rows.itertuples():
            y += 1
            note, sound = _NOTES.get(row.method, ("", True))
            effect, low, high = 100 * row.effect, 100 * row.low, 100 * row.high
            colour = COLOURS["blue" if sound else "grey"]
            ax.plot([low, high], [y, y], color=colour, linewidth=2, solid_capstyle="butt")
            ax.plot(effect, y, "o", color=colour, mfc=colour if sound else "white", mew=1.4, ms=5)
            ax.text(left, y - 0.17, _plain(row.method), **beside)
            ax.text(left, y + 0.23, note, size=8, color=_FAINT, **beside)
            label = typeset(f"{effect:.1f} ({low:.1f} to {high:.1f})")
            ax.text(right, y, label, size=9, ha="right", **beside)
        y += 1.3
    reach = 115 * table[["low", "high"]].abs().max(axis=None)
    ax.axvline(0, color=COLOURS["black"], linewidth=0.8, zorder=1)
    ax.set(xlim=(-reach, reach), ylim=(y - 0.7, 0.36), yticks=[])
    ax.set_xlabel("Gain after a make (percentage points)")
    ax.spines[["left", "right", "top"]].set_visible(False)
    height = 0.6 + 0.37 * y
    figure.set_size_inches(7, height)
    figure.subplots_adjust(0.36, 0.52 / height, 0.8, 1 - 0.3 / height)
    return figure
