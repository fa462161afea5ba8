"""A user's table under its header, with a record of every decision taken in reading it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Literal, NoReturn, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._files import HEAD, open_sheets, require_size

Source: TypeAlias = str | PathLike[str] | pd.DataFrame
Column = str | Literal[False] | None  # None: look for it; False: there is none
Columns = Column | Sequence[str]


def key(name: object) -> str:
    """Reduce a column's name to lower-case letters and digits, so that spellings match."""
    return re.sub(r"[\W_]", "", str(name).casefold().replace("#", "no"))


def distinct(cells: pd.Series, form: str = "NFKC") -> tuple[np.ndarray, pd.Series]:
    """Return a code for each cell and the distinct cells as trimmed text, blanks as ``""``.

    The default Unicode `form` makes no-break spaces and full-width digits plain.
    """
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    text = pd.Series(np.asarray(values.astype(object)), dtype="string")
    return codes, text.fillna("").str.normalize(form).str.strip()


@dataclass
class Table:
    """Rows indexed by their number in the source, and what has been decided about them."""

    rows: pd.DataFrame
    source: str
    typed: bool = False  # a frame or Parquet, whose columns already have their types
    separator: str = ""
    columns: dict[str, list[str]] = field(default_factory=dict)
    outcomes: dict[str, str] = field(default_factory=dict)
    order: str = ""
    assumed: list[str] = field(default_factory=list)
    left_out: dict[str, list[int]] = field(default_factory=dict)

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the numbers show, or else that which goes with the separator."""
        head = self.rows.head(500).to_numpy(object).ravel()
        cells = pd.Series(list({cell for cell in head if isinstance(cell, str)}), dtype="string")
        clear = r"-?(0[{0}]\d+|\d+[{0}](\d\d?|\d{{4,}})) ?%?"  # 1,234 could be either
        shown = [mark for mark in ".," if cells.str.fullmatch(clear.format(mark)).any()]
        if shown:
            return shown[0] if len(shown) == 1 else None
        return {",": ".", ";": ","}.get(self.separator)

    def matches(self, names: str) -> list[str]:
        """List the columns that go by any of the space-separated `names`, best name first."""
        keys = [(column, key(column.split("\0")[0])) for column in self.rows]
        found = [c for name in re.split("[ |]", names) for c, known in keys if known == name]
        return [column for column in found if self.rows[column].notna().any()]

    def unused(self) -> list[str]:
        """List the columns that fill no role so far."""
        used = {column for columns in self.columns.values() for column in columns}
        return [column for column in self.rows if column not in used]

    def named(self, role: str, given: str | Sequence[str]) -> list[str]:
        """Return the columns that the user named for `role`, whatever their letter case."""
        columns = []
        for name in given if isinstance(given, list | tuple) else [given]:
            found = [c for c in self.rows if c.split("\0")[0] == str(name)]
            found = found or [c for c in self.rows if key(c) == key(name)]
            if not found:
                raise ValueError(f"{role}={name!r} names no column. {self.listing()}")
            columns.append(self._one_of(role, found))
        self.columns[role] = columns
        return columns

    def find(self, role: str, given: Column, names: str) -> str | None:
        """Return the column for `role`: the one given, or else the one with a usual name.

        Bars split `names` into ranks. The first rank with a match decides.
        """
        if given is not None:
            return None if given is False else self.named(role, [given])[0]
        for rank in names.split("|"):
            if found := [c for c in self.matches(rank) if c not in self.columns.get("runs", [])]:
                self.columns[role] = [self._one_of(role, found)]
                return found[0]
        return None

    def _one_of(self, role: str, found: list[str]) -> str:
        codes = [distinct(self.rows[column])[0] for column in found] if found[1:] else []
        if any((other != codes[0]).any() for other in codes[1:]):
            names = [column.split("\0")[0] for column in found]
            fix = f"Name one with {role}=" if len(set(names)) > 1 else "Rename one"
            raise ValueError(f"The columns {names} differ, and each could be the {role}. {fix}.")
        return found[0]

    def listing(self) -> str:
        """Name the columns, for a message."""
        return f"The columns are {[c.split(chr(0))[0] for c in self.rows][:40]}."

    def leave_out(self, unwanted: ArrayLike, reason: str) -> None:
        """Drop the `unwanted` rows, and record them."""
        mask = np.asarray(unwanted, dtype=bool)
        if mask.any():
            self.left_out.setdefault(reason, []).extend(self.rows.index[mask].unique().tolist())
            self.rows = self.rows[~mask]
        if self.rows.empty:
            raise ValueError(f"{self.source} has no rows of data.")

    def refuse(self, column: str, bad: ArrayLike, problem: str) -> NoReturn:
        """Raise, naming the column, its first `bad` row and a few of the values."""
        cells = self.rows[column][np.asarray(bad, dtype=bool)]
        values = [value[:40] for value in distinct(cells)[1][:8]]
        raise ValueError(
            f"Column {column!r} holds {values} (first in row {cells.index[0]}), {problem}"
        )


def _keys(usual: str, given: Iterable[object]) -> set[str]:
    lists = [name if isinstance(name, list | tuple) else [name] for name in given if name]
    return {*re.split("[ |]", usual), *(key(name) for names in lists for name in names)}


def open_table(
    source: Source | Table,
    sheet: str | None,
    encoding: str | None,
    *,
    usual: str,
    given: Sequence[object],
) -> Table:
    """Open `source` and find its header by the `usual` names of columns and those `given`.

    The first rank of `usual`, or else the first of `given`, is the column that a sheet must have.
    """
    if isinstance(source, Table):
        return source
    names = _keys(usual, given)
    needed = _keys(usual.split("|")[0], given[:1])
    if isinstance(source, pd.DataFrame):
        require_size(rows=len(source), columns=source.shape[1])
        sheets, kind, separator = {"The data frame": source}, "with rows counted from 0", ""
    elif isinstance(source, str | PathLike):
        sheets, kind, separator = open_sheets(Path(source).expanduser(), sheet, encoding)
    else:
        raise TypeError(f"Pass a path or a pandas DataFrame, not {type(source).__name__}.")
    typed = isinstance(source, pd.DataFrame) or kind == "Parquet"
    title = _only_sheet(sheets, needed) if len(sheets) > 1 else next(iter(sheets))
    table = Table(sheets[title], f"{title} ({kind})", typed, separator)
    table.leave_out([], "")  # raises if there are no rows
    if typed:
        levels = [n for n in table.rows.index.names if n is not None and n not in table.rows]
        table.rows = table.rows.reset_index(levels or None, drop=not levels).reset_index(drop=True)
        header = [str(name) for name in table.rows]
    else:
        header = _take_header(table, names)
        _require_separator(table, header, names)
    # A repeated name is told apart by a suffix that `Table.matches` ignores.
    table.rows = table.rows.set_axis(
        [f"{name}\0{i + 1}" if name in header[:i] else name for i, name in enumerate(header)],
        axis=1,
    )
    _drop_furniture(table, header, needed)
    return table


def _header_row(grid: pd.DataFrame, names: set[str]) -> tuple[int, int]:
    """Return the header's position and the number of known names in it."""
    head = [
        [cell.strip() for cell in row if isinstance(cell, str)]
        for row in grid.head(HEAD).to_numpy(object)
    ]
    widest = max(map(len, head), default=0)
    known = [sum(key(cell) in names for cell in row) for row in head]
    wide = [i for i, row in enumerate(head) if 2 * len(row) > widest] or [0]
    wordy = [
        i
        for i, row in enumerate(head)
        if known[i] > 1 and not (set(row) & {"0", "1"} and i > wide[0])
    ]
    if widest == 1:  # a title is as wide as the header
        wordy = [i for i in wide[:3] if known[i] and head.count(head[i]) == 1]
    best = max(wordy, key=known.__getitem__, default=wide[0])
    return best, known[best] if head else 0


def _only_sheet(sheets: dict[str, pd.DataFrame], names: set[str]) -> str:
    """Pick the one sheet that holds a table of the kind sought."""
    tables = [
        title
        for title, grid in sheets.items()
        if len(grid) > 1 and _header_row(grid, names)[1] >= 1
    ]
    if len(tables) != 1:
        raise ValueError(f"The workbook has the sheets {list(sheets)}. Name one with sheet=.")
    return tables[0]


def _take_header(table: Table, names: set[str]) -> list[str]:
    """Remove the header and what stands above it, and return the columns' names."""
    position, known = _header_row(table.rows, names)
    cells = ["" if pd.isna(cell) else cell.strip() for cell in table.rows.iloc[position]]
    table.leave_out(np.arange(len(table.rows)) < position, "above the header")
    if not known and any(re.fullmatch(r"[\d.]+|[HMhm]", cell) for cell in cells):
        table.assumed.append("There is no header, so the columns go by their number, from 1.")
        return [f"column {i + 1}" for i in range(len(cells))]
    table.rows = table.rows.iloc[1:]
    width = max((i + 1 for i, cell in enumerate(cells) if cell), default=0)
    beyond = table.rows.iloc[:, width:].notna().any(axis=1)
    if table.separator and beyond.any():
        raise ValueError(
            f"Row {beyond.idxmax()} has more cells than the header has names. "
            "Name the last column, or put quotes around any cell that holds the separator."
        )
    return [cell or f"column {i + 1}" for i, cell in enumerate(cells)]


def _require_separator(table: Table, header: list[str], names: set[str]) -> None:
    """Raise if a text file's only column is several, with spaces between them."""
    words = header[0].split()
    if not table.separator or len(header) > 1 or key(header[0]) in names:
        return
    text = distinct(table.rows.iloc[:HEAD, 0].dropna())[1]
    named = any(key(word) in names for word in words)
    split = (text.str.count(r"\s+") >= max(len(words) - 1, 1)).all()
    if len(words) > 1 and split and (text.str.contains(r"\d").all() or named and words[2:]):
        raise ValueError(
            f"The columns in {header[0]!r} seem to be separated by spaces. Save the file with "
            "commas or tabs as the separator, as R's write.csv does."
        )


def _drop_furniture(table: Table, header: list[str], needed: set[str]) -> None:
    """Leave out empty rows, repeated headers, totals and notes."""
    rows = table.rows
    filled = rows.notna().to_numpy()
    used = filled.any(axis=0)
    count = filled.sum(axis=1)
    repeats, totals = np.zeros(len(rows), int), np.zeros(len(rows), bool)
    first = filled.argmax(axis=1)
    for i, name in enumerate(header):
        cells = rows.iloc[:, i]
        if cells.dtype.kind == "O" and used[i] and (i < 12 or repeats.any()):
            codes, text = distinct(cells.astype(str) if cells.dtype == object else cells)
            text = text.str.casefold()
            repeats += (text == name.casefold()).to_numpy(bool)[codes]
            if i < 3:
                words = text.str.fullmatch(r"((grand|season|team) |sub)?totals?:?").to_numpy(bool)
                once = np.bincount(codes) == 1  # Sum is also a surname
                words = words | (once & text.str.fullmatch("(sum|average):?").to_numpy(bool))
                totals |= words[codes] & (first == i)
    # In a single column, an empty row between two others is a blank outcome.
    empty = count == 0
    if used.sum() == 1:
        empty &= (count.cumsum() == 0) | (count[::-1].cumsum()[::-1] == 0)
    notes = (count == 1) & (first == used.argmax()) & (used.sum() > 2) & ~totals
    if notes.any():
        notes = _notes(table, rows.columns[used.argmax()], notes, count > 1, needed)
    reasons = np.select([empty, (repeats > 1) & (2 * repeats > count), totals, notes], [1, 2, 3, 4])
    for code, reason in enumerate(["empty", "a repeated header", "a total", "a note"], start=1):
        table.leave_out(reasons == code, reason)
        reasons = reasons[reasons != code]


def _notes(
    table: Table, column: str, lone: np.ndarray, fuller: np.ndarray, needed: set[str]
) -> np.ndarray:
    """Of the rows with a `lone` cell, in `column`, mark those that are notes and not data."""
    codes, text = distinct(table.rows[column])
    words = lone & ~np.isin(codes, codes[fuller])
    if key(column) in needed:  # an outcome or a score may well stand alone
        words &= (text.str.len() > 12).to_numpy(bool)[codes]
    inside = fuller[::-1].cumsum()[::-1] > 0
    headings = words & inside & text.str.match(r"\D").to_numpy(bool)[codes]
    if headings.any():
        problem = "alone in a row, like a heading. Delete the row, or give headings a column."
        table.refuse(column, headings, problem)
    return words & ~inside
