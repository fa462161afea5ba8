"""Game clocks: from what the scoreboard shows to minutes since the start."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

_SECONDS = r"(?P<seconds>\d+(?:\.\d+)?)"
_SPELLINGS = (
    rf"^(?:(?:(?P<hours>\d+):)?(?P<minutes>\d*):)?{_SECONDS}$",
    rf"^PT(?=\d)(?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?(?:{_SECONDS}S)?$",
)


def clock_seconds(clock: pd.Series) -> NDArray[np.float64]:
    """Read clocks as seconds, with NaN for what is blank or is no clock.

    A number with no colon is seconds, as on a scoreboard in the last minute.

    Examples
    --------
    >>> clock_seconds(pd.Series(["9:47", "00:34.9", "PT11M32.00S", "1:02:03", "8,5", "half"]))
    array([ 587. ,   34.9,  692. , 3723. ,    8.5,    nan])
    """
    codes, distinct = pd.factorize(clock)
    text = pd.Series(distinct.astype(str)).str.strip().str.upper().str.replace(",", ".")
    seconds = np.full(len(text) + 1, np.nan)  # the last entry serves blanks, whose code is -1
    for spelling in _SPELLINGS:
        parts = text.str.extract(spelling).replace("", None).astype(float)
        total = (parts * [3600, 60, 1]).sum(axis=1, min_count=1).to_numpy()
        seconds[:-1] = np.fmax(seconds[:-1], total)
    return seconds[codes]


def elapsed_minutes(
    period: ArrayLike,
    seconds: ArrayLike,
    *,
    period_minutes: float = 12,
    overtime_minutes: float = 5,
    periods: int = 4,
    counts_down: bool = True,
) -> NDArray[np.float64]:
    """Turn a period, counted from 1, and the seconds on its clock into minutes played.

    Examples
    --------
    >>> elapsed_minutes([1, 4, 6], [720, 30, 60])
    array([ 0. , 47.5, 57. ])
    """
    ended = np.asarray(period, dtype=float) - (0 if counts_down else 1)
    played = np.minimum(ended, periods) * period_minutes
    played += np.maximum(ended - periods, 0) * overtime_minutes
    return played + np.asarray(seconds, dtype=float) / (-60 if counts_down else 60)
