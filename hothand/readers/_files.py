"""Open a file as tables of cells under their headers, within the size limits."""

import csv
import io
import json
import re
import struct
import warnings
import zipfile
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow.parquet
from bs4 import UnicodeDammit
from pandas.api.types import union_categoricals
from python_calamine import CalamineError, CalamineWorkbook

from ._reading import ReadError
from ._table import Table, key

MAX_ROWS = 5_000_000
MAX_COLUMNS = 500
MAX_CELLS = 200_000_000
MAX_BYTES = 1_000_000_000
MAX_JSON_BYTES = 200_000_000

_START = 130_000  # the characters that show the layout; the csv module takes no longer cell
_HEAD = 50  # the rows in which the header is looked for
_BROKEN = (zipfile.BadZipFile, zlib.error, CalamineError, csv.Error, pyarrow.ArrowException)
_UNQUOTE = 'Delete the mark, or write it as """".'
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]
# Not 007, which is a label, nor 1.200, which may be twelve hundred.
_is_plain_number = re.compile(r"-?(0|[1-9]\d{0,14})(\.(\d\d?|\d{4,}))?|-?0\.\d+|NA|").fullmatch
_is_datum = re.compile(r"[+-]?\d[\d.,:/-]*").fullmatch


def require_size(*, rows: int = 0, columns: int = 0, size: int = 0, json: int = 0) -> None:
    """Raise if a table is past a limit."""
    for count, limit, unit in [
        (size, MAX_BYTES, "bytes once unpacked"),
        (json, MAX_JSON_BYTES, "bytes of JSON"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise ReadError(
                f"The data has {count:,} {unit}, and the limit is {limit:,}. "
                "Split it by season, or drop the columns that you do not need."
            )


def open_file(path: Path, options: dict[str, Any], known: set[str]) -> dict[str, Table]:
    """Read a file's tables, by name. Their headers are found by the `known` names of columns."""
    require_size(size=path.stat().st_size)
    suffix = path.suffix.lower()
    try:
        if suffix in (".parquet", ".pq"):
            return {path.name: Table(_parquet(path), f"{path.name} (Parquet)", options, typed=True)}
        if suffix == ".json":
            return {name: Table(rows, f"{name} (JSON)", options) for name, rows in _json(path)}
        if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                return dict(_workbook(path, options, known))
        name, data = _unzip(path, options) if suffix == ".zip" else (path.name, path.read_bytes())
        return {name: _text(name, data, options, known)}
    except (ReadError, IsADirectoryError, PermissionError):
        raise
    except (*_BROKEN, OSError, ValueError, KeyError, RuntimeError) as error:
        if unclosed := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            row = int(unclosed[1]) + 1  # pandas counts from 0
            raise ReadError(f'Row {row} has a stray quotation mark ("). {_UNQUOTE}') from None
        fix = ". Pass another, such as encoding='cp1252'." * isinstance(error, UnicodeError)
        raise ReadError(f"{path.name} cannot be read as a table: {error}{fix}") from None


def _parquet(path: Path) -> pd.DataFrame:
    about = pyarrow.parquet.read_metadata(path)
    require_size(rows=about.num_rows, columns=about.num_columns)
    size = 0
    for group in map(about.row_group, range(about.num_row_groups)):
        for i in range(about.num_columns):
            width = max(about.schema.column(i).length, 8)
            size += max(group.column(i).total_uncompressed_size, width * group.column(i).num_values)
    require_size(size=size)
    # Text comes as categories, so a long value that repeats is held once.
    with pyarrow.parquet.ParquetFile(path, read_dictionary=range(about.num_columns)) as file:
        rows = file.read().to_pandas(ignore_metadata=True)
    return rows.drop(columns="__index_level_0__", errors="ignore")


def _json(path: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each list of records, or the tables in an answer of the NBA's APIs."""
    require_size(json=path.stat().st_size)
    data = path.read_bytes()
    require_size(rows=data.count(b"{"))
    content = json.loads(data)
    content = content if isinstance(content, dict) else {path.name: content}
    game = content["game"] if isinstance(content.get("game"), dict) else {}
    results = content.pop("resultSets", None) or content.pop("resultSet", [])
    for found in results if isinstance(results, list) else [results]:
        require_size(rows=len(found["rowSet"]), columns=len(found["headers"]))
        yield found.get("name", path.name), pd.DataFrame(found["rowSet"], columns=found["headers"])
    for name, rows in (content | game).items():
        if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows):
            require_size(rows=len(rows), columns=len(set().union(*rows)))
            yield name, pd.DataFrame(rows).assign(**{k: game[k] for k in game.keys() & {"gameId"}})


def _unzip(path: Path, options: dict[str, Any]) -> tuple[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        is_text = re.compile(r"(?i)(^|/)[^./][^/]*\.(csv|tsv|tab|txt)$").search
        sizes = {m.filename: m.file_size for m in archive.infolist() if is_text(m.filename)}
        if not sizes:
            raise ReadError(f"{path.name} holds no CSV or TSV file.")
        largest = max(sizes, key=sizes.__getitem__)
        name = options.get("sheet", largest if len(sizes) == 1 else None)
        if name not in sizes:
            fix = f"Name one, as in sheet={largest!r}."
            raise ReadError(f"{path.name} holds {[*sizes][:10]}. {fix}")
        require_size(size=sizes[name])
        return name, archive.read(name)


def _workbook(path: Path, options: dict[str, Any], known: set[str]) -> Iterator[tuple[str, Table]]:
    if zipfile.is_zipfile(path):  # as every modern workbook is
        with zipfile.ZipFile(path) as archive:
            require_size(size=sum(member.file_size for member in archive.infolist()))
            for name in archive.namelist():
                if re.search(r"worksheets/[^/]+\.(xml|bin)$|^content\.xml$", name):
                    _require_no_stray_cell(name, archive.read(name))
    with CalamineWorkbook.from_path(path) as book:
        for title in {options.get("sheet")} & {*book.sheet_names} or book.sheet_names:
            sheet = book.get_sheet_by_name(str(title))
            require_size(rows=sheet.height - 1, columns=sheet.width)
            grid = sheet.to_python()
            head = [[str(cell).removesuffix(".0") for cell in row] for row in grid[:_HEAD]]
            start, names = _find_header(head, known)
            cells = list(map(_categories, np.array(grid, object, ndmin=2)[start:].T))
            start += sheet.start[0] if sheet.start else 0
            source = f"{title} (a sheet of a workbook)"
            yield str(title), _under_header(cells, start, names, source, options)


def _require_no_stray_cell(name: str, sheet: bytes) -> None:
    """Raise if a few cells span a huge sheet, since the workbook's reader would fill it all in."""
    count = height = width = 0
    for row, column in _filled_cells(name, sheet):
        count, height, width = count + 1, max(height, row), max(width, column)
    if height * width > min(max(20 * count, len(sheet), 2_000_000), 40_000_000):
        raise ReadError(
            f"A sheet reaches to row {height:,} and column {width:,}, which is too far. Delete any "
            "stray cells beyond the table, or save it as CSV."
        )


def _filled_cells(name: str, sheet: bytes) -> Iterator[tuple[int, int]]:
    """Yield the row and column of each filled cell, or of the last in a binary sheet."""
    if name.endswith(".bin"):  # the record BrtWsDim
        for found in re.findall(rb"(?s)\x94\x01\x10(.{16})", sheet[:1000]):
            yield tuple(1 + end for end in struct.unpack("<4xI4xI", found))
    elif name == "content.xml":  # OpenDocument writes runs of equal rows and cells once
        row = column = 0
        for tag in re.finditer(rb"<table:(?:covered-)?table(-row|-cell)?(?=[ >/])[^>]*", sheet):
            times = int(run[1]) if (run := re.search(rb'-repeated="(\d+)', tag[0])) else 1
            column = column + times if tag[1] == b"-cell" else 0
            row = row + times * (tag[1] == b"-row") if tag[1] else 0
            if b"value-type" in tag[0]:
                yield row, column
    else:
        for cell in re.finditer(rb""" r=["']([A-Z]+)(\d+)["'][^>/]*>""", sheet):
            yield int(cell[2]), reduce(lambda total, letter: 26 * total + letter - 64, cell[1], 0)


def _text(name: str, data: bytes, options: dict[str, Any], known: set[str]) -> Table:
    lines, encoding = max(data.count(b"\n"), data.count(b"\r")), options.get("encoding")
    require_size(rows=lines - 1)
    if b"\0" in data and not encoding and not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        fix = "Save it as CSV, or if it is UTF-16, pass encoding='utf-16-le'."
        raise ReadError(f"{name} holds NUL bytes, and so is not plain text. {fix}")
    encoding = encoding or UnicodeDammit(data or b" ", user_encodings=_ENCODINGS).original_encoding
    text = io.TextIOWrapper(io.BytesIO(data), encoding)
    opening = text.read(_START).lstrip("\ufeff")
    separator = max(",;\t|", key=lambda mark: _fit(_split(opening, mark, _HEAD), known))
    head = _split(opening, separator, 1000)
    start, names = _find_header(head, known)
    width = max([1, *map(len, head)])
    require_size(rows=lines - 1, columns=width)
    if width == 1 and names and (spaces := len(names[0].split()) - 1):
        body = [row[0] for row in head[start:_HEAD] if row]
        data_like = re.compile(r"\d|\b[HM]\b").search
        if body and all(line.count(" ") >= spaces and data_like(line) for line in body):
            raise ReadError(f"{name} is separated by spaces. Save it with commas or tabs.")
    text.seek(0)
    cells = _parse(text, separator, start, width, head[start:-1])
    source = f"{name} ({encoding} text separated by {separator!r})"
    table = _under_header(cells, start, names, source, options)
    table.separator = separator
    if b'"' in data:
        _require_no_stray_quote(table, spaced=f"{separator} " in opening.split("\n")[0])
    named = max((i + 1 for i, name in enumerate(names) if name), default=width)
    if (beyond := table.rows.iloc[:, named:].notna().any(axis=1)).any():
        raise ReadError(
            f"Row {beyond.idxmax()} has more cells than the header has names. "
            "Name the last column, or put quotes around any cell that holds the separator."
        )
    return table


def _parse(
    text: TextIO, separator: str, start: int, width: int, head: list[list[str]]
) -> list[Any]:
    """Return the columns as categories, or as numbers where the `head` shows that few repeat."""
    columns = [{row[i] for row in head if i < len(row)} for i in range(width)]
    measured = [i for i, c in enumerate(columns) if len(c) > 250 and all(map(_is_plain_number, c))]
    chunks = pd.read_csv(
        text,
        sep=separator,
        skiprows=start,
        names=range(width),
        dtype={i: object for i in range(width) if i not in measured},
        keep_default_na=False,
        na_values=dict.fromkeys(measured, ("", "NA")),
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=1_000_000 // width,
        low_memory=False,
    )
    pieces = [[c[i] if i in measured else _categories(c[i].to_numpy()) for i in c] for c in chunks]
    join = [pd.concat if i in measured else union_categoricals for i in range(width)]
    return [join[i]([piece.pop(0) for piece in pieces]) for i in range(width)]


def _categories(cells: np.ndarray) -> pd.Categorical:
    """Hold each distinct cell once, with the empty one as a blank."""
    codes, found = pd.factorize(cells)
    filled = found != ""
    codes = np.where(filled, filled.cumsum() - 1, -1)[codes]
    return pd.Categorical.from_codes(codes, pd.Index(found[filled], dtype=object), validate=False)


def _split(text: str, separator: str, rows: int) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return list(islice(reader, rows))


def _fit(head: list[list[str]], known: set[str]) -> tuple[int, int, int]:
    """Rate a separator by the known names that it uncovers, then by its rows of equal width."""
    widths = Counter(len(row) for row in head if len(row) > 1).most_common(1) or [(0, 0)]
    width, rows = widths[0] if 2 * widths[0][1] > sum(map(bool, head)) else (0, 0)
    return len(known.intersection(map(key, _find_header(head, known)[1]))), rows, width


def _find_header(head: list[list[str]], known: set[str]) -> tuple[int, list[str]]:
    """Return the position of the first row of data, and the names above it if there are any.

    The header is the first row that is about as wide as the table, or a later one with more
    `known` names. A row that holds a number is data, and never displaces an earlier one.
    """
    head = [[cell.strip() for cell in row] for row in head[:_HEAD]] or [[]]
    filled = [[cell for cell in row if cell] for row in head]
    widest = max(map(len, filled))
    counts = [len(known.intersection(map(key, row))) for row in filled]
    indexed = [row[:1] == [""] and any(row[1:2]) for row in head]  # a saved index has no name
    first = next((i for i, row in enumerate(filled) if 2 * (len(row) + indexed[i]) > widest), 0)
    later = [i for i, row in enumerate(filled) if counts[i] > 1 and not any(map(_is_datum, row))]
    if widest == 1:  # a title is as wide as the header, and a value comes again
        later = [i for i, row in enumerate(filled[: first + 4]) if filled.count(row) == 1]
    best = max([first, *later], key=counts.__getitem__)
    row = filled[best]
    data = any(_is_datum(cell) or cell.upper() in ("H", "M") for cell in row) and not counts[best]
    dated = any(re.fullmatch(r"\d{8}", cell) for cell in row[:1])  # as a Retrosheet game log
    if data or dated or (widest == 1 and filled.count(row) > 1):
        return best, []
    return best + 1, head[best]


def _under_header(
    cells: list[Any], start: int, names: list[str], source: str, options: dict[str, Any]
) -> Table:
    """Name the columns, and number the rows as a spreadsheet does."""
    given = dict(enumerate(names))
    header = [given.get(i) or f"column {i + 1}" for i in range(len(cells))]
    rows = pd.DataFrame(dict(enumerate(cells))).set_axis(header, axis=1)
    rows.index += start + 1
    table = Table(rows, source, options)
    table.left_out["above the header"] = list(range(1, start + (not names)))
    if not names:
        table.assumed.append("There is no header, so the columns go by their number, from 1.")
    return table


def _require_no_stray_quote(table: Table, *, spaced: bool) -> None:
    """Raise if a quoted cell holds other cells, as all does between two ditto marks."""
    rows, mark = table.rows, re.escape(table.separator)
    between_cells = mark if spaced else rf"{mark}(?![ \r\n])"  # in prose, a space follows a comma
    opens = re.compile(rf"{mark}(.*{mark})?$|{mark}.*[\r\n]|[\r\n].*{mark}(?! )").match
    for position, (_, cells) in enumerate(rows.items()):
        # The next row has this many separators before it reaches the same column.
        enough = min(max(position, 1), rows.shape[1] - 1)
        for text in map(str, cells.dropna().unique() if cells.dtype.kind == "O" else []):
            lines = "\n" in text or "\r" in text
            if opens(text) or (lines and len(re.findall(between_cells, text)) >= enough):
                raise ReadError(
                    f'Row {(cells == text).idxmax()} has a stray quotation mark ("), which makes '
                    f"one cell of {text[:60]!r}. {_UNQUOTE}"
                )
