"""Which cells mean a make, and which a miss."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ._cells import blanks, distinct, is_blank
from ._files import require_size
from ._reading import ReadError
from ._table import NAMES, USUAL, Table, key

_WORDS = dict.fromkeys(NAMES["cells"]["make"], 1.0) | dict.fromkeys(NAMES["cells"]["miss"], 0.0)
_UNCLEAR, _NO_ATTEMPT = -1.0, -2.0


def _word(cell: object) -> str:
    return re.sub(r"^(\d+)[.,]0+$", r"\1", str(cell).strip().casefold())


def _decode(table: Table, column: str) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Return a column's codes and distinct cells, and the value that each cell stands for."""
    codes, text = distinct(table.rows[column])
    made, missed = (_listed(table.options.get(name, [])) for name in ("made", "missed"))
    words = [_word(c) if _word(c) in made + missed or not is_blank(c) else None for c in text]
    present, meanings, rest = set(words) - {None}, _WORDS, _UNCLEAR
    if made or missed:
        meanings = dict.fromkeys(missed, 0.0) | dict.fromkeys(made, 1.0)
        if present & meanings.keys():
            rest = _NO_ATTEMPT if made and missed else float(not made)
    elif key(column).startswith("miss"):  # here a 1 would mean a miss
        meanings = {}
    elif present == {"m", "x"}:
        meanings = {"m": 1.0, "x": 0.0}
    elif "h" in present and "x" not in present:
        meanings = _WORDS | {"m": 0.0}
    return codes, text, np.array([np.nan if w is None else meanings.get(w, rest) for w in words])


def _listed(given: Any) -> list[str]:
    return list(map(_word, given if pd.api.types.is_list_like(given) else [given]))


def could_be_outcomes(table: Table, column: str) -> bool:
    """Say whether a column holds makes, misses or a scorer's crosses, with few slips among them."""
    codes, text, values = _decode(table, column)
    counts = np.bincount(codes) * ~np.isnan(values)
    usual = [_word(cell) in {*_WORDS, *"mxo"} for cell in text]
    listed = "made" in table.options and np.count_nonzero(counts) <= 2 and _UNCLEAR not in values
    return bool(counts.any() and (listed or counts[usual].sum() > 0.9 * counts.sum()))


def usual_outcomes(table: Table) -> list[str]:
    """List the columns with an outcome's name, except a "shot" that numbers the shots."""
    found = table.usual("outcome")
    return [c for c in found if key(c) != "shot" or not (table.numbers(c)[0] > 3).any()]


def stack_wide(table: Table) -> None:
    """Give each attempt a row, where the table has a column for each attempt or each player."""
    given, wide = table.options.get("outcome"), table.options.get("wide")
    columns = table.find("outcome") if isinstance(given, list | tuple) else []
    if not columns and (wide or (given is None and not usual_outcomes(table))):
        roles = {c for role in ("player", "game", "season", "period") for c in table.find(role)}
        table.columns.clear()
        columns = [c for c in table.rows if c not in roles and could_be_outcomes(table, c)]
        stems = [re.sub(r"\d+$", "#", key(column)) for column in table.rows]
        stem = max((s for s in stems if s.endswith("#")), key=stems.count, default="")
        numbered = [column for column, s in zip(table.rows, stems, strict=True) if s == stem]
        if len(numbered) > 2 and 2 * len(set(numbered) & set(columns)) > len(numbered):
            columns = numbered  # with any that holds a slip, and without other flags
            wide = wide or ("attempts" if roles or re.match("shot|throw|att|tr", stem) else None)
        columns = columns if wide else []
    if not columns:
        return
    rest, n = table.rows.drop(columns=columns), len(table.rows)
    require_size(rows=n * len(columns), columns=rest.shape[1])
    cells = table.rows[columns].astype(object).to_numpy()
    filled = ~blanks(pd.Series(cells.ravel())).reshape(cells.shape)
    along = 0 if wide == "players" else 1
    # Blanks after a player's last attempt are room that was not needed.
    taken = np.flip(np.flip(filled, along).cumsum(along), along) > 0
    row, column = np.nonzero(taken | (table.options.get("blank") == "miss"))
    table.replace(rest.iloc[row])
    table.add(outcome=cells[row, column])
    table.options["outcome"] = "outcome"
    if wide == "players":
        table.add(player=np.array(columns, object)[column])
        table.options.setdefault("player", "player")
    else:
        table.add(row=row + 1, attempt=row * len(columns) + column + 1)
        table.options = {"game": "row", "order": "attempt", "time": False} | table.options
    each = "player" if wide == "players" else "attempt, and each row is a game"
    table.assumed.append(f"From {columns[0]!r} to {columns[-1]!r}, each column is one {each}.")


def read_outcomes(table: Table) -> np.ndarray:
    """Return 1 for a make, 0 for a miss and NaN for a blank. Leave out what is no attempt."""
    column = _outcome_column(table)
    codes, text, values = _decode(table, column)
    blank = table.options.get("blank")
    none = np.isnan(values)[codes]
    if none.any() and blank != "skip":  # with no shooter either, it is some other event
        none &= blanks(table.rows[found[0]]) if (found := table.find("player")) else False
    if blank == "miss":
        values = np.nan_to_num(values)
    kinds = {1: "make", 0: "miss", _NO_ATTEMPT: "non-attempt"}
    table.outcomes = {cell: kinds.get(v, "blank") for cell, v in zip(text, values, strict=True)}
    none |= values[codes] == _NO_ATTEMPT
    table.leave_out(none, "no attempt")
    outcomes = values[codes[~none]]
    gaps = np.isnan(outcomes)
    throws = "ft2" in table.added  # play-by-play holds them all, however few
    if not (throws or ((outcomes == 0).any() and (outcomes == 1).any())):
        lacking = "miss" if (outcomes == 1).any() else "make"
        hint = " If a blank is a miss, pass blank='miss'." * bool(gaps.any() and lacking == "miss")
        table.refuse(column, f"and no {lacking}. All attempts are needed, makes and misses.{hint}")
    if blank is None and gaps.sum() >= 20 and gaps.mean() > 1 / 3:
        problem = (
            f"in {gaps.mean():.0%} of its rows. Pass blank='skip' if those are not attempts, "
            "blank='miss' if they are misses, or blank='unknown' if they should break a streak."
        )
        table.refuse(column, problem, gaps)
    return outcomes


def _outcome_column(table: Table) -> str:
    """Find the column, and raise if it is unclear or another disagrees with it."""
    named = "outcome" in table.options
    columns = table.find("outcome") if named else usual_outcomes(table)
    columns = list(table.rows) if table.rows.shape[1] == 1 else columns
    if not columns:
        likely = [column for column in table.rows if could_be_outcomes(table, column)]
        likely.sort(key=lambda c: bool(re.search("home|away|three|win|playoff", key(c))))
        fix = f"outcome={likely[0]!r}" if likely else "outcome= and made="
        if likely[1:]:
            wide = "wide='players' if each column is a player, or wide='attempts' if an attempt"
            most = 2 * len(likely) > table.rows.shape[1] and not table.find("player")
            fix = f"{wide}; or else {fix}" if most else f"{fix}; or else {wide}"
        raise ReadError(f"No column holds outcomes by its name. Pass {fix}. {table.listing()}")
    decoded = {column: _decode(table, column) for column in columns}
    clear = {c: v[codes] for c, (codes, _, v) in decoded.items() if _UNCLEAR not in v}
    # A column such as "made" with a slip in it must not give way to a vaguer one.
    if columns[0] not in clear and (not clear or key(columns[0]) in USUAL["clear_outcome"].split()):
        codes, text, values = decoded[columns[0]]
        marks = "0" if key(columns[0]).startswith("miss") else "1x"
        makes = [cell for cell, value in zip(text, values, strict=True) if value == 1]
        makes = makes or sorted(filter(None, text), key=lambda cell: _word(cell) not in marks)[:1]
        problem = (
            f"and it is unclear which mean a make. Mend them, or pass made={makes}. If some are "
            "not attempts, list the misses too, with missed=. Or name another with outcome=."
        )
        slips = 0 < (values == _UNCLEAR).sum() < len(values) - 1
        table.refuse(columns[0], problem, (values == _UNCLEAR)[codes] if slips else None)
    (column, outcomes), *others = clear.items()
    for other, values in others:
        differ = np.nan_to_num(values, nan=-1) != np.nan_to_num(outcomes, nan=-1)
        # Beside "made", a column that seldom agrees is about something else, such as the game.
        if differ.any() and (key(column) != "made" or differ.mean() < 0.2 or other == "made.1"):
            problem = f"where {other!r} disagrees. Pass outcome={column!r} or outcome={other!r}."
            table.refuse(column, problem, differ)
    table.columns["outcome"] = [column]
    return column
