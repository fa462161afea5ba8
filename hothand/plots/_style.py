"""One palette and one set of Matplotlib defaults for every figure."""

from typing import Any

import matplotlib as mpl
from cycler import cycler

COLOURS = {
    "blue": "#0072B2",
    "red": "#D55E00",
    "green": "#009E73",
    "orange": "#E69F00",
    "purple": "#CC79A7",
    "sky": "#56B4E9",
    "grey": "#767676",
    "light": "#D4D4D4",
    "black": "#222222",
}
"""Six of Okabe and Ito's colour-blind-safe hues, and three neutrals, by name."""

_SETTINGS: dict[Any, Any] = {
    "figure.figsize": (7.0, 3.6),
    "figure.dpi": 100,
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "savefig.dpi": 200,
    "font.size": 10,
    "mathtext.fontset": "dejavusans",
    "text.color": COLOURS["black"],
    "axes.prop_cycle": cycler(color=list(COLOURS.values())[:7]),
    "axes.axisbelow": True,
    "axes.edgecolor": "#555555",
    "axes.labelcolor": COLOURS["black"],
    "axes.linewidth": 0.8,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.formatter.useoffset": False,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "grid.color": "#E8E8E8",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 5,
    "image.cmap": "cividis",
}


def style() -> None:
    """Give every later Matplotlib figure the book's look, and make it sharp in a notebook.

    Figures are 7 inches wide, the width of the text, and take their colours from `COLOURS`.

    Examples
    --------
    >>> import matplotlib as mpl
    >>> import hothand as hh
    >>> with mpl.rc_context():
    ...     hh.plots.style()
    ...     mpl.colors.to_hex("C0").upper() == hh.plots.COLOURS["blue"]
    True
    """
    if "inline" in mpl.get_backend():
        from matplotlib_inline.backend_inline import set_matplotlib_formats

        set_matplotlib_formats("retina")
    mpl.rcParams.update(_SETTINGS)
