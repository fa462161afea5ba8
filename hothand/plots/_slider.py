"""A figure with a slider that needs no running kernel: every frame is drawn beforehand."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape
from typing import Any
from urllib.parse import quote

import matplotlib as mpl
from matplotlib.figure import Figure

from .._core.checks import require_count

_SHOW = (
    "const box = this.closest('.hothand-slider'), frames = box.querySelectorAll('img');"
    "frames.forEach((frame, i) => frame.style.display = i == this.value ? 'block' : 'none');"
    "box.querySelector('output').textContent = this.ariaValueText = frames[this.value].title;"
)


@dataclass(frozen=True, repr=False)
class Slider:
    """SVG frames and their labels, which a notebook shows behind a range input."""

    label: str
    alt: str
    frames: list[str]
    names: list[str]
    start: int

    def __repr__(self) -> str:
        return f"Slider for {self.label}: {', '.join(self.names)}"

    def _repr_html_(self) -> str:
        images = "".join(
            f'<img src="data:image/svg+xml,{quote(svg, safe=" =:/;,()")}" title="{escape(name)}"'
            f' alt="{escape(f"{self.alt} ({self.label}: {name})")}"'
            f' style="display:{"block" if i == self.start else "none"};max-width:100%">'
            for i, (svg, name) in enumerate(zip(self.frames, self.names, strict=True))
        )
        shown = escape(self.names[self.start])
        return (
            '<div class="hothand-slider tex2jax_ignore mathjax_ignore">'
            f'<label>{escape(self.label)} <input type="range" min="0" max="{len(self.frames) - 1}"'
            f' value="{self.start}" aria-valuetext="{shown}" autocomplete="off"'
            f' oninput="{escape(_SHOW)}"> <output>{shown}</output></label>{images}</div>'
        )


def slider(
    draw: Callable[[Any, Any], object],
    values: Iterable[Any],
    *,
    label: str,
    alt: str = "",
    start: Any = None,
    format: str = "{}",
    **subplots: Any,
) -> Slider:
    """Draw one frame for each value, to be shown behind a slider.

    Parameters
    ----------
    draw : callable
        ``draw(ax, value)`` draws one frame. Fix the axis limits, so that only the data moves.
    values : iterable
        The slider's stops, from 2 to 100 of them.
    label : str
        What the slider sets, as plain text.
    alt : str, optional
        What the figure shows, for readers who cannot see it.
    start : optional
        The value shown first. By default, the first.
    format : str, optional
        How a value is written beside the slider, such as ``"{:.2f}"``.
    **subplots
        ``figsize``, and the arguments of ``Figure.subplots``, such as ``ncols=2``.

    Returns
    -------
    Slider
        Shows itself in a notebook or a web page.

    Examples
    --------
    >>> import hothand as hh
    >>> hh.plots.slider(lambda ax, n: ax.plot([0, n]), [1, 2], label="Slope")
    Slider for Slope: 1, 2
    """
    stops = list(values)
    require_count("The number of values", len(stops), low=2, high=100)
    if start is not None and start not in stops:
        raise ValueError(f"start must be one of the values, not {start!r}.")
    figsize = subplots.pop("figsize", None)
    frames = []
    for value in stops:
        figure = Figure(figsize=figsize, layout="constrained")
        draw(figure.subplots(**subplots), value)
        svg = io.StringIO()
        with mpl.rc_context({"svg.hashsalt": "hothand"}):  # The same ids in every build.
            figure.savefig(svg, format="svg", metadata={"Date": None})
        frames.append(" ".join(svg.getvalue().split()))
    names = [format.format(value) for value in stops]
    return Slider(label, alt, frames, names, 0 if start is None else stops.index(start))
