"""Mews and Ötting's free-throw study: what it printed, and how our results compare."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from .. import datasets
from ..form import FormModel
from ._grade import Row, grade_gap

TITLE = "Free throws"
FORMULA = "made ~ 0 + player + home + scale(scorediff) + last30 + ft2 + ft3"

_VALUES = {
    "players": 44,
    "throws": 110_513,
    "sequences": 15_075,
    "shortest": 4,
    "median_length": 6,
    "longest": 39,
    "make_rate": 0.784,
    "worst_rate": 0.451,
    "best_rate": 0.906,
    "rate_first": 0.769,
    "rate_second": 0.8,
    "rate_third": 0.883,
    "share_second": 0.437,
    "share_third": 0.018,
    "lowest_scorediff": -45,
    "highest_scorediff": 49,
    "delta_aic": 61.20,
    "delta_bic": 41.97,
    "sd": 0.348,
    "lowest_intercept": -0.311,
    "highest_intercept": 2.192,
    "lowest_state": -0.42,
    "highest_state": 0.46,
    "example_state": -0.092,
    "example_gap": 1.65,
    "example_variance": 0.016,
    "example_next_mean": -0.050,
}

_ESTIMATES = {
    "theta": (0.042, 0.016, 0.109),
    "sigma": (0.101, 0.055, 0.185),
    "home": (0.023, -0.009, 0.055),
    "scale(scorediff)": (0.030, 0.011, 0.048),
    "last30": (0.003, -0.051, 0.058),
    "ft2": (0.223, 0.192, 0.254),
    "ft3": (0.421, 0.279, 0.563),
}

_SEQUENCES = {
    "12 Nov 2012": [11.01, 11.01, 23.48, 23.48, 46.68, 46.68, 47.09, 47.09],
    "14 Nov 2012": [9.47, 23.08, 23.08, 24.73, 36.95, 36.95, 41, 41, 42.77],
    "21 Nov 2012": [7.5, 7.5, 10.02, 10.02, 35.62, 35.62, 42.68, 42.68],
    "24 Nov 2012": [11.62, 21.07, 21.07, 21.38, 21.38, 31.95, 31.95, 32.68, 32.68],
    "23 Jan 2014": [
        9.28, 9.28, 20.53, 25.97, 25.97, 31.57, 31.57, 33.43, 33.43, 42.1, 42.1, 47.62, 47.62,
    ],
}  # fmt: skip


class FreeThrowPaper(NamedTuple):
    """The printed values; `free_throw_paper` describes them."""

    values: pd.Series
    estimates: pd.DataFrame
    sequences: dict[str, list[float]]


def free_throw_paper() -> FreeThrowPaper:
    """Return the values printed in Mews and Ötting's study of free throws.

    Returns
    -------
    FreeThrowPaper
        ``values`` holds the numbers in the text and Table 1, by name. ``sequences`` holds the
        minutes of LeBron James's throws in Table 2, by date. ``estimates`` is Table 3, with the
        columns ``estimate``, ``low`` and ``high``. The value ``sd`` is no separate estimate:
        the authors derive it from theta and sigma.

    References
    ----------
    Mews, S. and Ötting, M. (2020). Continuous-time state-space modelling of the hot hand in
    basketball. arXiv:2011.04384.

    Examples
    --------
    The half-life of form in minutes, and the ends of its 95% interval:

    >>> import hothand as hh, numpy as np
    >>> theta = hh.published.free_throw_paper().estimates.loc["theta"]
    >>> (np.log(2) / theta[["estimate", "high", "low"]]).round().tolist()
    [17.0, 6.0, 43.0]
    """
    return FreeThrowPaper(
        pd.Series(_VALUES),
        pd.DataFrame.from_dict(_ESTIMATES, orient="index", columns=["estimate", "low", "high"]),
        {date: [float(minute) for minute in minutes] for date, minutes in _SEQUENCES.items()},
    )


def compare() -> Iterator[Row]:
    """Recompute the headline results on the paper's sample, keyed by initial and surname.

    The data is rebuilt from other sources, so we do not ask for every digit. A count or a
    criterion is reproduced within 2% and close within 10%. An estimate is reproduced within a
    tenth of the half-width of the paper's 95% interval, and close within that half-width.
    """
    sample = datasets.frequent_shooters(datasets.free_throws(), key="short_name")
    model = FormModel(FORMULA, sample, time="minute", by=["player", "game"])
    fit, benchmark = model.fit(), model.replace(process="none").fit()

    def value(quantity: str, theirs: float, ours: float, style: str) -> Row:
        verdict = grade_gap(ours - theirs, 0.02 * theirs, 0.1 * theirs)
        return quantity, format(theirs, style), format(ours, style), verdict

    def estimate(quantity: str, name: str) -> Row:
        theirs, low, high = _ESTIMATES[name]
        verdict = grade_gap(fit.params[name] - theirs, (high - low) / 20, (high - low) / 2)
        return quantity, f"{theirs:.3f}", f"{fit.params[name]:.3f}", verdict

    yield value("Throws in the sample", _VALUES["throws"], len(sample), ",.0f")
    yield estimate("θ, how fast form fades (per minute)", "theta")
    yield estimate("σ, how hard form is pushed", "sigma")
    yield value("ΔAIC, form over no form", _VALUES["delta_aic"], benchmark.aic - fit.aic, ".1f")
    yield estimate("Second throw of a trip (log-odds)", "ft2")
    yield estimate("Score difference (log-odds per SD)", "scale(scorediff)")
