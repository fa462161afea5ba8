"""Dates as people write them."""

import re
import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ._cells import distinct, matching
from ._groups import steps
from ._table import Table

DAY = np.timedelta64(1, "D")
_YEARLESS = re.compile(
    r"(?i)([a-z]+,? )?([a-z]{3,}\.? \d\d?|\d\d?[ -][a-z]{3,})( susp)?|\d\d?[/.]\d\d?\.?"
)
_SUFFIX = re.compile(r"\s*\(\d\)$|(?<=:\d\d)(\.\d+)?(Z| UTC|[+-]\d\d:?\d\d)$")
_MOMENT = r"^\d{4}-\d\d-\d\d[T ][\d:.]+Z?$"
_DAY_AND_MONTH = re.compile(r"(?:[A-Za-z]+,? )?(\d\d?)[-/.] ?(\d\d?)[-/.] ?\d\d")
_parse = partial(pd.to_datetime, format="mixed", errors="coerce")


class Dates(NamedTuple):
    """A column of dates. Those with no year have no stamps."""

    stamps: np.ndarray | None = None
    swapped: np.ndarray | None = None  # the other reading, if the day could come first

    @property
    def certain(self) -> np.ndarray | None:
        """The stamps, if they can be read in only one way."""
        return self.stamps if self.swapped is None else None


def holds_dates(cells: pd.Series) -> bool:
    """Say whether a column's first cells are dates, with or without a time."""
    dated = r"\d[-/.]\d+[-/.]\d|\d{4}.* \d+:"
    return cells.dtype.kind == "M" or bool(matching(cells.head(9), dated).all())


def read_dates(table: Table, column: str | None, role: str = "date") -> Dates:
    """Read a column of dates. ``01/02/2024`` raises if the order depends on which day it is."""
    if column is None:
        return Dates()
    cells = table.rows[column]
    moments = cells
    if cells.dtype.kind == "O" and matching(cells.head(9), _MOMENT).all():  # too many to vet singly
        moments = pd.to_datetime(cells.astype(object), format="ISO8601", errors="coerce", utc=True)
    if moments.dtype.kind == "M" and not moments.hasnans:
        return Dates(np.asarray(pd.DatetimeIndex(moments).tz_localize(None), "datetime64[us]"))
    problem = f"which are not dates like the rest. Mend them, or pass {role}=False."
    codes, text = distinct(cells)
    text = [_SUFFIX.sub(r"\1", cell) for cell in text]
    yearless = np.array([_YEARLESS.fullmatch(cell) is not None for cell in text])
    if yearless.any():
        if not yearless.all():
            table.refuse(column, problem, (yearless ^ (yearless.mean() > 0.5))[codes])
        return Dates()
    found = map(_DAY_AND_MONTH.match, text)
    parts = np.array([part.groups() if part else (0, 0) for part in found], int)
    short = parts.any(axis=1)
    dayfirst = table.options.get("dayfirst")
    if dayfirst is None and ((parts > 12).any() or not short.any()):
        dayfirst = (parts[:, 0] > 12).any()
    readings = []
    for first in [False, True] if dayfirst is None else [bool(dayfirst)]:
        stamps = _stamps(np.array(text, object), short & first)
        # pandas swaps day and month where it must, which would mix two conventions.
        if (bad := stamps.isna() | (short & (stamps.day != parts[:, 1 - first]))).any():
            table.refuse(column, problem, bad[codes])
        brief = np.array([not re.search(r"\d{4}", cell) for cell in text])
        if brief.any():  # pandas puts a year of two digits up to 50 years ahead
            ahead = brief & (stamps.year > pd.Timestamp.now().year + 2)
            stamps = stamps.where(~ahead, stamps - pd.DateOffset(years=100))
            if (np.diff(np.sort(stamps[brief].year)) > 50).any():
                table.refuse(column, "whose century is unclear. Write the years in full.")
        readings.append(stamps.to_numpy("datetime64[us]"))
    if (np.argsort(readings[0], kind="stable") != np.argsort(readings[-1], kind="stable")).any():
        ask_dayfirst(table, column)
    certain = (readings[0] == readings[-1]).all()
    return Dates(readings[0][codes], None if certain else readings[1][codes])


def ask_dayfirst(table: Table, column: str) -> None:
    """Raise, since the answer depends on whether the day or the month comes first."""
    problem = "where the day or the month could come first. Pass dayfirst=True or dayfirst=False."
    table.refuse(column, problem)


def _stamps(text: np.ndarray, dayfirst: np.ndarray) -> pd.DatetimeIndex:
    stamps = np.full(len(text), "NaT", "datetime64[us]")
    serial = np.array([re.fullmatch(r"[2-5]\d{4}(\.\d+)?", cell) is not None for cell in text])
    seconds = np.rint(86400 * text[serial].astype(float)).astype("timedelta64[s]")
    stamps[serial] = np.datetime64("1899-12-30") + seconds  # a spreadsheet's count of days
    dated = ~serial & [re.search(r"\d.*\d.*\d", cell) is not None for cell in text]
    with warnings.catch_warnings(action="ignore"):
        for first in np.unique(dayfirst[dated]).tolist():
            rows = dated & (dayfirst == first)
            stamps[rows] = _parse(text[rows], dayfirst=first, utc=True).tz_localize(None)
    return pd.DatetimeIndex(stamps)


def yearless_steps(cells: pd.Series, groups: np.ndarray) -> np.ndarray:
    """Count the days from each of a group's dates to its next, where months have names."""
    codes, text = distinct(cells)
    named = [re.sub(r" *\(\d\)| susp", "", cell) + " 2000" for cell in text]
    stamps = _parse([cell if re.search("[A-Za-z]", cell) else None for cell in named])
    days = stamps.day_of_year.to_numpy(float)
    return (steps(days[codes], groups) + 183) % 366 - 183
