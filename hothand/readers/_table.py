"""A user's table under its header, with a record of every decision taken in reading it."""

import re
import tomllib
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._cells import distinct, numbers
from ._reading import ReadError

NAMES = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
USUAL = NAMES["columns"]


@lru_cache(4096)
def key(name: str) -> str:
    """Reduce a column's name to lower-case letters and digits, so that spellings match."""
    return re.sub(r"[\W_]", "", name.casefold().replace("#", "no"))


@dataclass
class Table:
    """Rows indexed by their number in the source, and what has been decided about them."""

    rows: pd.DataFrame
    source: str
    options: dict[str, Any]  # the keywords that were passed
    typed: bool = False  # a frame or Parquet, whose columns already have their types
    separator: str = ""
    names: dict[str, str] = field(default_factory=USUAL.copy)
    columns: dict[str, list[str]] = field(default_factory=dict)
    outcomes: dict[str, str] = field(default_factory=dict)
    order: str = ""
    assumed: list[str] = field(default_factory=list)
    left_out: dict[str, list[int]] = field(default_factory=dict)
    added: list[str] = field(default_factory=list)  # the columns that were worked out
    sides: dict[str, list[str]] = field(default_factory=dict)  # the columns of hosts and visitors

    def __post_init__(self) -> None:
        names: list[str] = []
        for name in map(str, self.rows.columns.tolist()):  # a second PTS is called PTS.1
            spellings = (f"{name}.{i}" if i else name for i in range(len(names) + 1))
            names.append(next(spelling for spelling in spellings if spelling not in names))
        self.replace(self.rows.set_axis(names, axis=1))

    def replace(self, rows: pd.DataFrame) -> None:
        """Take new rows, and index their columns by key."""
        self.rows = rows
        self._keyed: dict[str, list[str]] = {}
        for column in rows.columns.tolist():
            stem = re.sub(r"\.\d+$", "", column)
            self._keyed.setdefault(key(stem if stem in rows else column), []).append(column)

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the numbers show, or else that which goes with the separator."""
        head = self.rows.head(500).to_numpy(object).ravel()
        cells = {cell for cell in head if type(cell) is str}
        if not self.separator:  # a workbook holds true numbers too
            cells |= {f"{cell:f}" for cell in head if type(cell) is float and cell % 1}
        clear = r" *-?(0[{0}]\d+|\d+[{0}](\d\d?|\d{{4,}})) ?%? *"  # 1,234 could be either
        shown = [mark for mark in ".," if any(map(re.compile(clear.format(mark)).fullmatch, cells))]
        usual = {",": ".", ";": ","}.get(self.separator)
        return None if shown[1:] else next(iter(shown), usual)

    def has(self, names: str) -> bool:
        """Say whether there is a column for each of the space-separated `names`."""
        return all(name in self._keyed for name in names.split())

    def cells(self, name: str) -> pd.Series:
        """Return the first column with this key, or blanks if there is none."""
        if name in self._keyed:
            return self.rows[self._keyed[name][0]]
        return pd.Series(np.nan, self.rows.index, name=name)

    def matches(self, names: str) -> list[str]:
        """List the filled columns that go by any of the `names`, best name first."""
        found = [c for name in re.split("[ |]", names) if name for c in self._keyed.get(name, [])]
        return [column for column in found if not self.rows[column].array.isna().all()]

    def usual(self, *roles: str) -> list[str]:
        """List the filled columns that go by a usual name for any of the `roles`."""
        return self.matches(" ".join(self.names[role] for role in roles))

    def unused(self) -> list[str]:
        """List the columns that fill no role so far."""
        used = {column for columns in self.columns.values() for column in columns}
        return [column for column in self.rows.columns.tolist() if column not in used]

    def find(self, role: str, usual: str | None = None) -> list[str]:
        """Return the columns for `role`: those that its keyword names, or else a usual one."""
        given = self.options.get(role)
        if given is not None:
            names = [] if given is False else given if isinstance(given, list | tuple) else [given]
            found = [self._named(role, str(name)) for name in names]
        else:
            ranks = map(self.matches, self.names[usual or role].split("|"))
            taken = self.columns.get("runs", [])
            rivals = next(filter(None, ([c for c in rank if c not in taken] for rank in ranks)), [])
            found = [self._one_of(role, rivals)] if rivals else []
        if found:
            self.columns[role] = found
        return found

    def one(self, role: str, usual: str | None = None) -> str | None:
        """Return the only column for `role`, if there is any."""
        found = self.find(role, usual)
        if found[1:]:
            raise ReadError(f"{role}= takes one column, as in {role}={found[0]!r}.")
        return found[0] if found else None

    def _named(self, role: str, name: str) -> str:
        if name in self.rows:
            return name
        if key(name) in self._keyed:
            return self._one_of(role, self._keyed[key(name)])
        close = get_close_matches(key(name), self._keyed, 1)
        hint = f" The nearest is {role}={self._keyed[close[0]][0]!r}." if close else ""
        raise ReadError(f"The {role}, {name!r}, names no column.{hint} {self.listing()}")

    def _one_of(self, role: str, found: list[str]) -> str:
        codes = [distinct(self.rows[column])[0] for column in found] if found[1:] else []
        if any((other != codes[0]).any() for other in codes[1:]):
            choices = " or ".join(f"{role}={column!r}" for column in found)
            raise ReadError(f"Columns that differ could each be the {role}. Pass {choices}.")
        return found[0]

    def numbers(self, column: str) -> tuple[np.ndarray, np.ndarray]:
        """Read a column as `numbers` does, with the table's decimal mark."""
        cells = self.rows[column]
        return numbers(cells, self.decimal if cells.dtype.kind == "O" else None)

    def add(self, **columns: ArrayLike | pd.Series) -> None:
        """Add columns that were worked out. One of the source's with such a name steps aside."""
        rows = self.rows.rename(columns={name: f"{name}_in_source" for name in columns})
        self.replace(pd.concat([rows, pd.DataFrame(columns, rows.index)], axis=1))
        self.added += columns

    def listing(self) -> str:
        """Name the columns, for a message."""
        return f"The columns are {self.rows.columns.tolist()[:40]}."

    def note_left_out(self, unwanted: np.ndarray, reason: str) -> None:
        """Record the rows that will not be in the result, by mask or by position."""
        if len(rows := self.rows.index[unwanted]):
            self.left_out.setdefault(reason, []).extend(rows.unique().tolist())

    def leave_out(self, unwanted: np.ndarray, reason: str) -> None:
        """Drop the `unwanted` rows, and record them."""
        if unwanted.any():
            self.note_left_out(unwanted, reason)
            self.rows = self.rows[~unwanted]
        if not len(self.rows):
            raise ReadError(f"{self.source} has no rows of data.")

    def refuse(self, column: str, problem: str, bad: np.ndarray | None = None) -> NoReturn:
        """Raise, naming the column, its first `bad` row and a few of the values."""
        rows = self.rows if bad is None else self.rows[bad]
        if column in self.sides:  # name the user's column, and not ours
            rows = rows[rows["home"] == rows["home"].iloc[0]]
            column = self.sides[column][1 - rows["home"].iloc[0]]
        values = [value[:40] for value in distinct(rows[column])[1][:8]]
        file = f" of {rows['file'].iloc[0]}" if "file" in self.added else ""
        where = f"first in row {rows.index[0]}{file}"
        raise ReadError(f"Column {column!r} holds {values} ({where}), {problem}")
