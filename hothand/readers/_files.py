"""Open a file as grids of cells, a sheet each, within the size limits."""

import csv
import io
import re
import zipfile
import zlib
from itertools import islice
from pathlib import Path, PurePosixPath

import chardet
import clevercsv
import numpy as np
import pandas as pd
import pyarrow.parquet
from pandas.api.types import union_categoricals
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

MAX_ROWS = 5_000_000
MAX_COLUMNS = 500
MAX_CELLS = 200_000_000
MAX_BYTES = 1_000_000_000
HEAD = 50  # the rows in which the separator and the header are looked for

# A list of names is too little text to tell one Windows code page from another.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252"]
_BROKEN = (
    zipfile.BadZipFile,
    zlib.error,
    CalamineError,
    csv.Error,
    clevercsv.Error,
    pd.errors.ParserError,
    pyarrow.ArrowException,
    OSError,
)
_UNQUOTE = 'Delete the mark, or write it as """".'
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_TEXT = (".csv", ".tsv", ".tab", ".txt")


def require_size(*, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    """Raise if a table is past a limit."""
    for count, limit, unit in [
        (size, MAX_BYTES, "bytes once unpacked"),
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise ValueError(
                f"The data has {count:,} {unit}, and the limit is {limit:,}. "
                "Split it by season, or drop the columns that you do not need."
            )


def open_sheets(
    path: Path, sheet: str | None, encoding: str | None
) -> tuple[dict[str, pd.DataFrame], str, str]:
    """Read a file's tables, by name, and say what kind of file it was and what separates cells.

    Parquet keeps its names and types. The rest come as text with numbered columns, header
    included, and are indexed by the row number that a spreadsheet would show.
    """
    require_size(size=path.stat().st_size)
    suffix = path.suffix.lower()
    try:
        if suffix in _PARQUET:
            return {path.name: _parquet(path)}, "Parquet", ""
        if suffix in _WORKBOOKS:
            return _workbook(path, sheet), "a sheet of a workbook", ""
        name, data = _unzip(path, sheet) if suffix == ".zip" else (path.name, path.read_bytes())
        grid, encoding, separator = _text(name, data, encoding)
        return {name: grid}, f"{encoding} text separated by {separator!r}", separator
    except UnicodeError as error:
        raise ValueError(f"{path.name}: {error}. Name its encoding with encoding=.") from None
    except (IsADirectoryError, PermissionError):
        raise
    except _BROKEN as error:
        if unclosed := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            row = int(unclosed[1]) + 1  # pandas counts from 0
            raise ValueError(f'Row {row} has a stray quotation mark ("). {_UNQUOTE}') from None
        raise ValueError(f"{path.name} cannot be read as a table: {error}") from None


def _parquet(path: Path) -> pd.DataFrame:
    about = pyarrow.parquet.read_metadata(path)
    require_size(rows=about.num_rows, columns=about.num_columns)
    # Text comes as categories, which takes a fraction of the memory.
    with pyarrow.parquet.ParquetFile(path, read_dictionary=range(about.num_columns)) as file:
        return file.read(use_pandas_metadata=True).to_pandas()


def _unzip(path: Path, sheet: str | None) -> tuple[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [
            name
            for name in archive.namelist()
            if name.lower().endswith(_TEXT) and not PurePosixPath(name).name.startswith(".")
        ]
        if not names:
            raise ValueError(f"{path.name} holds no CSV or TSV file.")
        if sheet not in names and (sheet is not None or len(names) > 1):
            raise ValueError(f"{path.name} holds {names[:10]}. Name one of them with sheet=.")
        name = sheet or names[0]
        require_size(size=archive.getinfo(name).file_size)
        return name, archive.read(name)


def _workbook(path: Path, sheet: str | None) -> dict[str, pd.DataFrame]:
    if zipfile.is_zipfile(path):  # as every modern workbook is
        with zipfile.ZipFile(path) as archive:
            require_size(size=sum(member.file_size for member in archive.infolist()))
    with CalamineWorkbook.from_path(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise ValueError(f"sheet= must be one of {book.sheet_names}, not {sheet!r}.")
        names = book.sheet_names if sheet is None else [sheet]
        return {title: _sheet(book.get_sheet_by_name(title)) for title in names}


def _sheet(sheet: CalamineSheet) -> pd.DataFrame:
    """Read the cells as the text that a CSV file of them would hold."""
    require_size(rows=sheet.height - 1, columns=sheet.width)
    columns = {}
    for i, cells in enumerate(np.array(sheet.to_python(skip_empty_area=False), object).T):
        codes, values = pd.factorize(cells)
        text = [str(v).removesuffix(".0") if isinstance(v, float) else str(v) for v in values]
        columns[i] = _categories(pd.Series(text, dtype=object)).take(codes)
    grid = pd.DataFrame(columns)
    return grid.set_axis(grid.index + 1)


def _text(name: str, data: bytes, encoding: str | None) -> tuple[pd.DataFrame, str, str]:
    lines = max(data.count(b"\n"), data.count(b"\r"))
    require_size(rows=lines - 1)
    encoding = (
        encoding
        or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise ValueError(
            f"{name} is not CSV, TSV, zipped CSV, Excel or Parquet. If it is text, pass encoding=."
        )
    head = list(islice(io.TextIOWrapper(io.BytesIO(data), encoding), HEAD))
    dialect = clevercsv.Sniffer().sniff("".join(head)[:10_000], delimiters=",;\t|")
    separator = getattr(dialect, "delimiter", "") or ","
    width = max(map(len, csv.reader(head, delimiter=separator)), default=0)
    require_size(rows=lines - 1, columns=width)
    if not width:
        return pd.DataFrame(), encoding, separator
    chunks = pd.read_csv(
        io.BytesIO(data),
        sep=separator,
        encoding=encoding,
        names=range(width),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=1_000_000 // width,
        low_memory=False,
    )
    pieces = [[_categories(chunk[i]) for i in range(width)] for chunk in chunks]
    grid = pd.DataFrame({i: union_categoricals([p.pop(0) for p in pieces]) for i in range(width)})
    grid = grid.set_axis(grid.index + 1)
    if b'"' in data:
        _require_no_stray_quote(grid, separator, spaced=f"{separator} " in head[0])
    return grid, encoding, separator


def _require_no_stray_quote(grid: pd.DataFrame, separator: str, *, spaced: bool) -> None:
    """Raise if a quoted cell holds other cells, as all does between two ditto marks."""
    mark = re.escape(separator)
    between_cells = mark if spaced else rf"{mark}(?![ \r\n])"  # in prose, a space follows a comma
    for position, (_, cells) in enumerate(grid.items()):
        text = cells.cat.categories
        lines = text[text.str.contains(r"[\r\n]")].astype(object)
        # The next row has this many separators before it reaches the same column.
        enough = min(max(position, 1), grid.shape[1] - 1)
        swallowed = [
            *lines[lines.str.count(between_cells) >= enough],
            *lines[lines.str.match(rf"{mark}|[\r\n].*{mark}(?! )")],
            *text[text.str.fullmatch(f"{mark}(?:.*{mark})?")],
        ]
        if swallowed:
            row = cells.isin(swallowed).idxmax()
            raise ValueError(
                f'Row {row} has a stray quotation mark ("), which makes one cell of '
                f"{cells[row][:60]!r}. {_UNQUOTE}"
            )


def _categories(cells: pd.Series) -> pd.Categorical:
    """Hold each distinct cell once, which keeps memory low and later parsing quick."""
    codes, text = pd.factorize(cells.to_numpy())
    filled = text != ""
    codes = np.where(filled, filled.cumsum() - 1, -1)[codes]
    return pd.Categorical.from_codes(codes, pd.Index(text[filled], dtype=str), validate=False)
