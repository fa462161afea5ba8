"""The summary that `analyse` returns: its words, its table and its figure."""

import base64
import io
import re
import textwrap
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hothand._core.result import Result
from hothand.power import detectable_effect
from hothand.readers import Reading

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ALPHA = 0.05
_SHOWN = 10
_NO_DIFFICULTY = {"minute", "home", "opponent"}  # These say little about one shot.


@dataclass(frozen=True)
class Terms:
    """How to speak of one kind of data. `effect` has places for a size and for more or less."""

    who: str
    subject: str
    effect: str
    always: str  # what is allowed for in any file
    unknown: str  # what a bare file leaves out
    hot: str  # all that a bare file can show, either way
    cold: str
    unit: str
    short_unit: str
    scale: float
    digits: int
    implausible: float  # data that would miss an effect this large tells us nothing


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Result):
    """What `analyse` found. It prints as a summary, with a table and a figure.

    Attributes
    ----------
    verdict : {"hot", "cold", "no evidence", "too little data"}
        Hot or cold if the pooled two-sided p-value is at most 0.05 and the interval excludes 0.
        "Too little data" is no evidence from data that could miss an effect of 25 percentage
        points, or of 0.5 for scores.
    pooled : Series
        ``n``, ``effect``, ``std_error``, ``low``, ``high`` (a 95% interval) and ``pvalue`` for
        everyone together. For shots, effects are proportions. ``raw`` is the effect before any
        allowance. ``spread``, from ``spread_low`` to ``spread_high``, is the SD of true effects.
    table : DataFrame
        The first six for each player or team, with ``qvalue``, the false-discovery rate at which it
        stands out; ``shrunk``, from ``shrunk_low`` to ``shrunk_high``, the best guess at its true
        effect; ``detectable``; and a ``note`` if there is no test.
    detectable : float
        The pooled effect that this much data finds four times in five; infinite with no test.
    data : DataFrame
        The rows as they were read.
    reading : Reading
        How they were read.
    allowed_for : list of str
        The columns that were taken to describe each attempt.

    Examples
    --------
    >>> import hothand as hh
    >>> hh.analyse("HHMHMMH").verdict
    'too little data'
    """

    pooled: pd.Series
    table: pd.DataFrame
    data: pd.DataFrame
    reading: Reading
    allowed_for: list[str]
    _terms: Terms
    _method: str

    @property
    def detectable(self) -> float:
        """The pooled effect that this much data finds four times in five."""
        error = self.pooled["std_error"]
        return float(detectable_effect(error, alpha=ALPHA / 2)) if error > 0 else np.inf

    @property
    def verdict(self) -> str:
        """One of "hot", "cold", "no evidence" and "too little data"."""
        if self.pooled["pvalue"] <= ALPHA and self.pooled["low"] * self.pooled["high"] > 0:
            return "hot" if self.pooled["effect"] > 0 else "cold"
        return "no evidence" if self.detectable < self._terms.implausible else "too little data"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the shrunk effects in the summary's table, on `ax` or a new figure."""
        from hothand.plots import intervals

        shown = self._shown()
        if shown.empty:
            raise ValueError(f"No {self._terms.who} could be tested, so there is nothing to plot.")
        label = f"{'Shrunk effect' if len(shown) > 1 else 'Effect'} ({self._terms.unit})"
        ends: dict[str, Any] = {"estimate": "shrunk", "low": "shrunk_low", "high": "shrunk_high"}
        return intervals(shown, scale=self._terms.scale, xlabel=label, ax=ax, **ends)

    def _shown(self) -> pd.DataFrame:
        """Return the pooled row, and those whose shrunk effects lie furthest from it."""
        tested, pooled = self.table.dropna(subset="pvalue"), self.pooled
        apart = (tested["shrunk"] - pooled["effect"]).abs().to_numpy()
        rows = tested.iloc[np.argsort(-apart)[:_SHOWN]].sort_values("shrunk", ascending=False)
        rows.index = [_short(name) for name in rows.index]
        if len(tested) < 2:
            return rows
        ends = {"shrunk": pooled["effect"], "shrunk_low": pooled.low, "shrunk_high": pooled.high}
        return pd.concat([pd.DataFrame({**pooled, **ends}, ["All together"]), rows])

    def _number(self, value: float, sign: str = "+") -> str:
        return f"{self._terms.scale * value:{sign}z.{self._terms.digits}f}"

    def _range(self, low: float, high: float, sign: str = "+") -> str:
        return f"{self._number(low, sign)} to {self._number(high, sign)}"

    def _bare(self) -> bool:
        """Say whether nothing was known of how hard the attempts were."""
        return set(self.allowed_for) <= (_NO_DIFFICULTY if self.reading.kind == "shots" else set())

    def _headline(self) -> str:
        terms, verdict = self._terms, self.verdict
        overall = " overall" if self.table["pvalue"].count() > 1 else ""
        if verdict == "too little data":
            return f"There is too little data to tell{overall}."
        if verdict == "no evidence":
            return f"There is no clear evidence of {terms.subject}{overall}."
        if self._bare():
            seen = terms.hot if verdict == "hot" else terms.cold
            return f"There is evidence{overall} that {seen}, which this data cannot tell apart."
        opposite = "the opposite of " if verdict == "cold" else ""
        return f"There is evidence of {opposite}{terms.subject}{overall}."

    def _finding(self) -> str:
        terms, pooled = self._terms, self.pooled
        if np.isnan(pooled["pvalue"]):
            return self._headline()
        ends = self._range(pooled["low"], pooled["high"])
        effect = terms.effect.format(
            size=self._number(abs(pooled["effect"]), ""),
            way="less" if self._number(pooled["effect"]).startswith("-") else "more",
        )
        effect += f" (95% interval {ends}; p-value {_chance(pooled['pvalue'])})."
        if self.verdict == "too little data":
            effect = f"The effect could be anything from {ends}{terms.short_unit} (95% interval)."
        reach = (
            f"This much data would find an effect of about {self._number(self.detectable, '')}"
            f"{terms.short_unit} four times in five, and could well miss a smaller one."
            if self.detectable < 1
            else "This much data could miss an effect of any size."
        )
        return f"{self._headline()} {effect} {reach}"

    def _allowances(self) -> str:
        terms, pooled, sentences = self._terms, self.pooled, []
        if not np.isnan(pooled["effect"] + pooled["raw"]):
            named = ", ".join([*map(_short, self.allowed_for), terms.always])
            sentences.append(
                f"The raw figure is {self._number(pooled['raw'])}{terms.short_unit}. Allowing for "
                f"{named} makes it {self._number(pooled['effect'])}."
            )
            if self._bare():
                sentences.append(
                    f"Nothing is known here of {terms.unknown}: if a column shows it, name that "
                    "with quality=."
                )
        if not self.reading.ordered:
            sentences.append("Nothing in the data shows the order, and sorted rows can look hot.")
        return " ".join(sentences)

    def _individuals(self) -> str:
        terms, pooled, tested = self._terms, self.pooled, self.table.dropna(subset="pvalue")
        sentences = []
        if not np.isnan(pooled["spread"]):
            flagged = tested[tested["qvalue"] <= ALPHA].sort_values("pvalue")
            groups = {"hot": flagged["effect"] > 0, "cold": flagged["effect"] <= 0}
            found = " and ".join(
                f"{rows.sum():,} {word} ({_some(flagged.index[rows])})"
                for word, rows in groups.items()
                if rows.any()
            )
            differ = "differ" if pooled["spread_low"] > 0 else "cannot be shown to differ"
            ends = self._range(pooled["spread_low"], pooled["spread_high"], "")
            sentences += [
                f"The {len(tested):,} {terms.who}s tested {differ}: the SD of their true effects "
                f"is about {self._number(pooled['spread'], '')}{terms.short_unit} ({ends}).",
                "Allowing for so many tests (a 5% false-discovery rate), "
                + (f"these stand out: {found}." if found else "none stands out."),
            ]
        untested = self.table[self.table["pvalue"].isna()]
        if len(untested) > 5:
            sentences.append(f"{len(untested):,} have no test of their own; .table says why.")
        else:
            for note, rows in untested.groupby("note"):
                sentences.append(f"Not tested ({note}): {_some(rows.index)}.")
        return " ".join(sentences)

    def _blocks(self) -> list[str | pd.DataFrame]:
        shown = self._shown()
        blocks: list[Any] = [self._finding(), self._allowances(), self._individuals()]
        if len(shown) > 1:
            blocks.append(
                f"A shrunk effect is the best guess at one {self._terms.who}: the effect in the "
                "record alone, drawn toward everyone's as far as that record is thin."
            )
            if self.table["pvalue"].count() > _SHOWN:
                blocks[-1] += f" These are the {_SHOWN} that lie furthest from the rest."
            columns = {
                "shrunk": shown["shrunk"].map(self._number),
                "95% interval": [*map(self._range, shown["shrunk_low"], shown["shrunk_high"])],
                "alone": shown["effect"].map(self._number),
                self.reading.kind: shown["n"].map("{:,.0f}".format),
            }
            blocks.append(pd.DataFrame(columns))
        reasons = [f"{n:,} ({why})" for why, n in self.reading.left_out.value_counts().items()]
        unused = f"Rows left out: {', '.join(reasons)}; .reading lists them." if reasons else ""
        blocks += [self._method, " ".join([*self.reading.assumed, unused]).strip()]
        return [block for block in blocks if len(block)]

    def __repr__(self) -> str:
        return "\n\n".join(
            textwrap.fill(block, 80) if isinstance(block, str) else block.to_string()
            for block in self._blocks()
        )

    def _repr_html_(self) -> str:
        import matplotlib as mpl
        from matplotlib.figure import Figure

        headline, rows = self._headline(), len(self._shown())
        page = super()._repr_html_().replace(headline, f"<strong>{headline}</strong>", 1)
        page = f'<div style="border-left:3px solid #0072B2;padding-left:1em">{page}</div>'
        if rows < 2:
            return page
        figure, image = Figure((4.5, 0.9 + 0.24 * rows), layout="constrained"), io.BytesIO()
        # The browser draws the names, so it does not matter if Matplotlib's font lacks a letter.
        with mpl.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            self.plot(figure.subplots())
            figure.savefig(image, format="svg", facecolor="white", metadata={"Date": None})
        picture = (
            '<img alt="The shrunk effects in the table, each with its 95% interval." '
            'style="max-width:100%;margin-bottom:1em" '
            f'src="data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}">'
        )
        return page.replace("</table>", "</table>" + picture)


def _chance(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def _short(name: object) -> str:
    """Fit a name on one line, without control characters."""
    text = re.sub(r"[\x00-\x1f\x7f]", " ", str(name))
    return text if len(text) <= 40 else f"{text[:22]}...{text[-15:]}"


def _some(names: pd.Index) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(map(_short, names[:5])) + more
