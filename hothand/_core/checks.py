"""Checks of arguments that several layers share."""

from collections.abc import Collection, Iterable
from numbers import Integral

import pandas as pd


def listed(names: str | Iterable[str] | None) -> list[str]:
    """Return one name, several or none as a list."""
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def require_columns(data: pd.DataFrame, names: Iterable[str]) -> None:
    """Raise unless `data` is a data frame with rows and one column for each of `names`."""
    if not isinstance(data, pd.DataFrame):
        raise TypeError(f"The data must be a pandas DataFrame, not {type(data).__name__}.")
    columns = list(data.columns)
    for name in names:
        if name not in columns:
            raise ValueError(f"The data has no column {name!r}. Its columns are {columns}.")
        if columns.count(name) > 1:
            raise ValueError(f"The data has more than one column named {name!r}.")
    if data.empty:
        raise ValueError("The data has no rows.")


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Raise unless `value` is one of `choices`."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {list(choices)}, not {value!r}.")


def require_count(name: str, value: object, *, low: int = 1, high: int) -> None:
    """Raise unless `value` is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")


def require_level(level: float, name: str = "level") -> None:
    """Raise unless `level` can be the level of an interval or a test."""
    if not 0 < level < 1:
        raise ValueError(f"{name} must be between 0 and 1, not {level!r}.")
