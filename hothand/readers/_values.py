"""Cells to values: labels, numbers and dates as people write them."""

import warnings

import numpy as np
import pandas as pd

from ._table import Column, Table, distinct, key

DATES = "date gamedate matchdate dategame|datetime"
SEASONS = "season|season1|seasonid|year"
OPPONENTS = "opponent opp vs opponentname matchup"
BLANKS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "–", "—", "?", "."]
_NOT_DATES = "which are not dates like the rest. Mend them, or pass date=False."
_PLAIN = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"


def labels(table: Table, column: str, role: str) -> pd.Categorical:
    """Read names or ids. Spellings that differ only in case or spacing are one label."""
    codes, text = distinct(table.rows[column], "NFC")
    # "NA" among names is somebody's initials, but among numbers it is a blank.
    blank = text.str.lower().isin(BLANKS) | text.str.fullmatch(r"#[A-Z/0]+[!?]")
    if not text[~blank].str.fullmatch(r"[\d.-]+").all():
        blank = text == ""
    if blank.any():
        table.refuse(
            column,
            blank.to_numpy(bool)[codes],
            f"so some rows have no {role}. Fill them in, or name another column with {role}=.",
        )
    text = text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    text = text.str.replace("[\\s\u00a0]+", " ", regex=True)
    merged, _ = pd.factorize(text.str.normalize("NFKC").str.casefold().str.replace("’", "'"))
    names = text.groupby(merged).first()
    if names.str.fullmatch(r"0|[1-9]\d{0,17}").all():
        return pd.Categorical(names.astype("int64")).take(merged[codes])
    return pd.Categorical(names.astype(str)).take(merged[codes])


def joined(parts: list[pd.Categorical]) -> pd.Categorical:
    """Make one label of several, such as a season and a game."""
    if len(parts) == 1:
        return parts[0]
    frame = pd.DataFrame(dict(enumerate(parts)))
    codes = frame.groupby(list(frame), observed=True, sort=False).ngroup().to_numpy()
    names = [" ".join(map(str, row)) for row in frame.drop_duplicates().to_numpy(object)]
    return pd.Categorical(names).take(codes)


def identities(table: Table, name: str, number: str | None, role: str) -> pd.Categorical:
    """Name each player or team. Given ids, namesakes stay apart and respellings together."""
    names = labels(table, name, role)
    if number is None or number == name or table.rows[number].isna().any():
        return names
    table.columns[role] = [name, number]
    ids = labels(table, number, role)
    latest = pd.Series(names).groupby(ids, observed=True).last().astype(str)
    shared = latest.duplicated(keep=False)
    if shared.any():
        table.assumed.append(f"Namesakes are told apart by {number!r}.")
    latest[shared] += " (" + latest.index[shared].astype(str) + ")"
    return pd.Categorical(latest).take(ids.codes)


def _parse(text: pd.Series, decimal: str | None) -> pd.Series:
    """Read text as numbers, with NaN for the rest. ``1,234`` needs the decimal mark."""
    if not (text.str.fullmatch(_PLAIN) | (text == "")).all() or decimal == ",":
        text = text.str.replace("\u2212", "-").str.replace(r" (\d{3}|%)", r"\1", regex=True)
        group = {".": ",", ",": "."}.get(decimal or "")
        if group:
            grouped = text.str.fullmatch(rf"-?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{decimal}]\d+)?")
            text = text.mask(grouped, text.str.replace(group, "", regex=False))
        if decimal == "," or not text.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").any():
            text = text.str.replace(",", ".")
    percent = text.str.endswith("%").to_numpy(bool)
    text = text.str.removesuffix("%")
    return text.where(text.str.fullmatch(_PLAIN)).astype("float64") / np.where(percent, 100, 1)


def numbers(cells: pd.Series, decimal: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells as numbers, NaN for blanks, and a mask of those that are neither."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float, na_value=np.nan), np.zeros(len(cells), bool)
    codes, text = distinct(cells)
    text = text.mask(text.str.lower().isin(BLANKS), "")
    values = _parse(text, decimal)
    return values.to_numpy()[codes], (values.isna() & (text != "")).to_numpy(bool)[codes]


def counts(table: Table, role: str, given: Column, names: str) -> np.ndarray | None:
    """Read the column that numbers the rows, if there is one that holds numbers."""
    column = table.find(role, given, names)
    if column is None:
        return None
    values = numbers(table.rows[column], table.decimal)[0]
    if np.isfinite(values).all():
        return values
    if given is None and np.isnan(values).all():
        del table.columns[role]
        return None
    table.refuse(column, ~np.isfinite(values), f"which are not numbers. Pass {role}=False.")


def whole(values: np.ndarray) -> np.ndarray:
    """Return integers if no value is blank or has a fraction."""
    exact = np.abs(values) < 2**53
    return values.astype(np.int64) if exact.all() and (values % 1 == 0).all() else values


def other_columns(table: Table) -> pd.DataFrame:
    """Give each column its type: numbers where all are numbers, ids and seasons categories."""
    columns = {}
    for name, cells in table.rows.items():
        if name.startswith("column ") and cells.isna().all():
            continue
        is_label = key(name).startswith("season") or name.lower().endswith(("_id", " id"))
        values = cells.array
        if is_label or name.endswith(("Id", "ID")):
            values = pd.Categorical(cells).remove_unused_categories()
            if not table.typed and not distinct(cells)[1].str.lower().isin(BLANKS).any():
                values = labels(table, name, name)
        elif not table.typed and cells.dtype.kind == "O":
            # A look at the first rows spares the parsing of long columns of words.
            parsed, bad = numbers(cells.head(20), table.decimal)
            if not bad.any():
                parsed, bad = numbers(cells, table.decimal)
            values = (
                pd.Categorical(cells).remove_unused_categories() if bad.any() else whole(parsed)
            )
        columns[name.replace("\0", ".")] = values
    return pd.DataFrame(columns, copy=False)


def dates(table: Table, column: str, dayfirst: bool | None) -> tuple[np.ndarray | None, bool]:
    """Read dates, and say if they are certain. Dates with no year give None.

    ``01/02/2024`` could be either of two days. That raises if the order depends on it.
    """
    cells = table.rows[column]
    if cells.dtype.kind == "M" and cells.notna().all():
        return cells.dt.tz_localize(None).to_numpy("datetime64[us]"), True
    codes, text = distinct(cells)
    text = text.str.replace(r"\s*\(\d\)$|\.0$|(?:Z|[+-]\d\d:\d\d)$", "", regex=True)
    yearless = text.str.fullmatch(
        r"(?i)([a-z]+,? )?([a-z]{3,}\.? \d\d?|\d\d?[ -][a-z]{3,})( susp)?|\d\d?[/.]\d\d?\.?"
    )
    if yearless.mean() > 0.5:
        if not yearless.all():
            table.refuse(column, ~yearless.to_numpy(bool)[codes], _NOT_DATES)
        return None, False
    short = text.str.contains(r"^(?:[A-Za-z]+,? )?\d\d?[-/.]\d\d?[-/.]\d\d").to_numpy(bool)
    parts = text[short].str.extract(r"(\d+)([-/.])(\d+)")
    if dayfirst is None and short.any():
        if (parts[0].astype(int) > 12).any():
            dayfirst = True
        elif (parts[2].astype(int) > 12).any():
            dayfirst = False
    readings = []
    for first in [False, True] if dayfirst is None and short.any() else [bool(dayfirst)]:
        stamps = _timestamps(text.mask(yearless), short, first)
        # The parser swaps day and month where it must, which would mix two conventions.
        bad = stamps.isna().to_numpy(copy=True)
        bad[short] |= stamps[short].dt.day.to_numpy() != parts[0 if first else 2].astype(int)
        if bad.any():
            table.refuse(column, bad[codes], _NOT_DATES)
        brief = ~text.str.contains(r"\d{4}").to_numpy(bool)
        if (np.diff(np.sort(stamps[brief].dt.year)) > 50).any():
            table.refuse(column, brief[codes], "whose century is unclear. Write the years in full.")
        readings.append(stamps.to_numpy("datetime64[us]"))
    if (np.argsort(readings[0], kind="stable") != np.argsort(readings[-1], kind="stable")).any():
        problem = "where the day or the month could come first. Pass dayfirst=True or False."
        table.refuse(column, short[codes], problem)
    return readings[0][codes], bool((readings[0] == readings[-1]).all())


def _timestamps(text: pd.Series, short: np.ndarray, dayfirst: bool) -> pd.Series:
    stamps = pd.Series(pd.NaT, index=text.index, dtype="datetime64[us]")
    serial = text.str.fullmatch(r"[2-5]\d{4}(\.\d+)?").fillna(False).to_numpy(bool)
    days = pd.to_timedelta(text[serial].astype(float), unit="D").dt.round("s")
    stamps[serial] = pd.Timestamp("1899-12-30") + days  # a spreadsheet's count of days
    dated = text.str.contains(r"\d.*\d.*\d").fillna(False).to_numpy(bool) & ~serial
    with warnings.catch_warnings(action="ignore"):
        for rows, first in [(short, dayfirst), (dated & ~short, False)]:
            stamps[rows] = (
                pd.to_datetime(
                    text[rows], format="mixed", dayfirst=first, errors="coerce", utc=True
                )
                .dt.tz_localize(None)
                .astype("datetime64[us]")
            )
    # The parser puts a year of two digits up to 50 years ahead.
    brief = dated & ~text.str.contains(r"\d{4}").fillna(True).to_numpy(bool)
    ahead = brief & (stamps.dt.year > pd.Timestamp.now().year + 2)
    stamps[ahead] -= pd.DateOffset(years=100)
    return stamps
