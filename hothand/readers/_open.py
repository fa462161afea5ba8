"""From any source to one table that holds only rows of data."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._cells import distinct, matching
from ._files import open_file, require_size
from ._formats import FORMATS, find_format
from ._reading import ReadError
from ._table import USUAL, Table, key

type Source = str | PathLike[str] | pd.DataFrame | Sequence[object]
_ROLES = ["outcome", "runs", "player", "team", "game", "date", "season", "time", "period", "order"]
_VALUES = set(re.split("[ |]", " ".join(USUAL[r] for r in ("outcome", "runs", "host_runs"))))
_HEADERS = [format["header"] for format in FORMATS.values()]
_KNOWN = set(re.split("[ |]", " ".join([*USUAL.values(), *_HEADERS])))
_SUMS = ["sum", "sum:", "average", "average:"]
_is_total = re.compile(r"((grand|season|team) |sub)?totals?:?").fullmatch


def open_table(source: Source, options: dict[str, Any]) -> Table:
    """Open a file, a frame, a list of either, or bare outcomes, with the keywords passed."""
    options = {name: value for name, value in options.items() if value is not None}
    bare = isinstance(source, str) and re.fullmatch(r"(?i)[HMXOYNTF01,?\s-]*", source)
    if bare and not (0 < len(bare[0]) < 200 and Path(bare[0]).is_file()):
        source = list(re.sub(r"[,\s]", "", bare[0]))
    if isinstance(source, list | tuple | np.ndarray | pd.Series):
        if len(source) and all(map(_is_table, source)):
            return _stack(list(source), options)
        if np.ndim(source) != 1:
            raise ReadError("Outcomes must be one sequence. Put a table in a DataFrame.")
        source = pd.DataFrame({"outcome": np.asarray(source)})
    given = [key(str(name)) for role in _ROLES for name in np.ravel(options.get(role) or [])]
    if isinstance(source, pd.DataFrame):
        require_size(rows=len(source), columns=source.shape[1])
        levels = [name for name in source.index.names if name is not None and name not in source]
        rows = (source.reset_index(levels) if levels else source).reset_index(drop=True)
        if rows.columns.equals(pd.RangeIndex(161)):  # a Retrosheet game log
            rows = rows.rename(columns=lambda i: f"column {i + 1}")
        table = Table(rows, "The data frame (with rows counted from 0)", options, typed=True)
    elif isinstance(source, str | PathLike):
        tables = open_file(Path(source).expanduser(), options, _KNOWN.union(given))
        table = _choose(tables, options.get("sheet"), _VALUES.union(given))
    else:
        raise TypeError(f"Pass a path or a pandas DataFrame, not {type(source).__name__}.")
    _leave_out_non_data(table, _VALUES.union(given))
    return table


def _is_table(item: object) -> bool:
    named = isinstance(item, str) and re.search(r"\.[A-Za-z]{2,7}$", item)
    return bool(named) or isinstance(item, PathLike | pd.DataFrame)


def _stack(sources: list[Any], options: dict[str, Any]) -> Table:
    """Join tables, and add a column that names the file of each row."""
    tables, names = [], []
    for source in sources:
        tables.append(open_table(source, options))
        require_size(rows=sum(len(t.rows) for t in tables), columns=tables[-1].rows.shape[1])
        names.append(f"table {len(tables)}" if isinstance(source, pd.DataFrame) else str(source))
    stems = [Path(name).name.split(".")[0] for name in names]
    names = stems if len(set(stems)) == len(stems) else names
    spelling: dict[str, str] = {}
    frames = [t.rows.rename(columns=lambda c: spelling.setdefault(key(c), c)) for t in tables]
    for i, (name, rows) in enumerate(zip(names, frames, strict=True)):
        if odd := sorted(c for c in set(rows) ^ set(frames[0]) if key(c) in _VALUES):
            raise ReadError(f"Only one of {names[0]} and {name} has {odd}. Name the columns alike.")
        if any(rows.equals(earlier) for earlier in frames[:i]):
            raise ReadError(f"{name} is a copy of an earlier table. Take it off the list.")
    source, typed = ", ".join(t.source for t in tables), all(t.typed for t in tables)
    table = Table(pd.concat(frames), source, options, typed, tables[0].separator)
    for other in tables:
        for reason, numbers in other.left_out.items():
            table.left_out.setdefault(reason, []).extend(numbers)
    table.add(file=pd.Categorical(names, pd.unique(np.array(names))).repeat(list(map(len, frames))))
    return table


def _choose(tables: dict[str, Table], given: str | None, needed: set[str]) -> Table:
    """Pick the sheet that was named, or else the only one that holds outcomes or scores."""
    usable = [t for t in tables if tables[t].matches(" ".join(needed)) or find_format(tables[t])]
    # The league's averages come beside an NBA shot chart.
    usable = [title for title in usable if title != "LeagueAverages"] or list(tables)
    if given in tables or (given is None and len(usable) == 1):
        return tables[given or usable[0]]
    largest = max(usable, key=lambda title: tables[title].rows.size, default=None)
    problem = f"the sheets {list(tables)}. Name one, as in sheet={largest!r}"
    raise ReadError(f"The file has {problem if tables else 'no rows of data'}.")


def _leave_out_non_data(table: Table, needed: set[str]) -> None:
    """Leave out empty rows, repeated headers, totals and notes."""
    table.leave_out(np.full(len(table.rows), table.rows.empty), "empty")
    filled = np.array([~cells.array.isna() for _, cells in table.rows.items()])
    used, count = np.flatnonzero(filled.any(axis=1)), filled.sum(axis=0)
    repeats, totals = np.zeros(len(count), int), np.zeros(len(count), bool)
    for i in used[:12]:
        if (cells := table.rows.iloc[:, i]).dtype.kind == "O":
            codes, text = distinct(cells)
            words = np.array([cell.casefold() for cell in text], object)
            repeats += (words == str(cells.name).casefold())[codes]
            if i < 3:  # Sum is also a surname, but then it comes again
                sums = np.isin(words, _SUMS) & (np.bincount(codes) == 1)
                named = sums | [_is_total(word) is not None for word in words]
                totals |= named[codes] & ~filled[:i].any(axis=0)
    empty = count == 0
    if len(used) == 1:  # in a single column, an empty row between two others is a blank outcome
        empty &= (count.cumsum() == 0) | (count[::-1].cumsum()[::-1] == 0)
    headers = (repeats > 1) & (2 * repeats > filled[used[:12]].sum(axis=0))
    notes = (count == 1) & filled[used[:1]].any(axis=0) & (len(used) > 2) & ~totals
    if notes.any():
        notes = _notes(table, table.rows.columns[used[0]], notes, count > 1, needed)
    reasons = np.select([empty, headers, totals, notes], [1, 2, 3, 4])
    for code, reason in enumerate(["empty", "a repeated header", "a total", "a note"], start=1):
        table.leave_out(reasons == code, reason)
        reasons = reasons[reasons != code]


def _notes(
    table: Table, column: str, lone: np.ndarray, fuller: np.ndarray, needed: set[str]
) -> np.ndarray:
    """Of the rows with a `lone` cell, in `column`, mark those that are notes and not data."""
    cells = table.rows[column]
    codes = distinct(cells)[0]
    words = lone & ~np.isin(codes, codes[fuller])
    if key(column) in needed:  # an outcome or a score may well stand alone
        words &= matching(cells, ".{13}")
    inside = fuller[::-1].cumsum()[::-1] > 0
    if (headings := words & inside & matching(cells, r"^\D")).any():
        problem = "alone in a row, like a heading. Delete the row, or give headings a column."
        table.refuse(column, problem, headings)
    return words & ~inside
