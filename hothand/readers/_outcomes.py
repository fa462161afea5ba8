"""Which cells mean a make, and which a miss."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ._table import Table, distinct, key
from ._values import BLANKS

CLEAR_NAMES = "made make shotmade shotmadeflag shotresult shotoutcome ismade"
NAMES = f"{CLEAR_NAMES} fgm outcome hit success scored goal isgoal converted eventtype result shot"
_MAKES = "1|true|t|yes|y|h|hit|made|make|makes|made shot|goal|scored|good|in|success|✓|✔"
_MISSES = "0|false|f|no|n|missed|miss|misses|missed shot|no goal|no good|saved|blocked|out|fail|✗"
_ERRORS = r"#[^\d\s].*|err:\d+"  # a spreadsheet's, in any language: #DIV/0!, #WERT!, Err:502
_WORDS = dict.fromkeys(_MAKES.split("|"), 1.0) | dict.fromkeys(_MISSES.split("|"), 0.0)


def _plain(text: pd.Series) -> pd.Series:
    return text.str.casefold().str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)


def _meanings(words: pd.Series, made: object) -> dict[str, float]:
    """Map the words whose meaning is clear to 1, 0 or NaN."""
    blanks = dict.fromkeys([*BLANKS, *words[words.str.fullmatch(_ERRORS)]], np.nan)
    present = set(words) - set(blanks)
    if made is not None:
        given = [made] if isinstance(made, str) or not isinstance(made, Iterable) else made
        makes = set(_plain(pd.Series([str(value).strip() for value in given], dtype="string")))
        return blanks | {word: float(word in makes) for word in present | makes}
    if present == {"m", "x"}:
        return blanks | {"m": 1.0, "x": 0.0}
    if "h" in present and "x" not in present:
        return blanks | _WORDS | {"m": 0.0}
    return blanks | _WORDS


def looks_like_outcomes(cells: pd.Series) -> bool:
    """Say whether any cell reads as a make or a miss."""
    return bool(_plain(distinct(cells)[1]).isin(list(_WORDS)).any())


def read_outcomes(table: Table, given: str | None, made: object) -> np.ndarray:
    """Find the outcome column and return 1 for a make, 0 for a miss and NaN for a blank."""
    columns = table.matches(NAMES) if given is None else table.named("outcome", given)
    if table.rows.shape[1] == 1:
        columns = list(table.rows)
    if not columns:
        raise ValueError(f"No column holds outcomes by its name. Pass outcome=. {table.listing()}")
    readings, failures = {}, []
    for column in columns:
        codes, text = distinct(table.rows[column])
        words = _plain(text)
        meanings = _meanings(words, made)
        values = words.map(meanings).to_numpy(float, na_value=np.nan)
        unknown = ~words.isin(list(meanings)).to_numpy(bool)
        if made is None and key(column).startswith("miss"):
            unknown[:] = True  # here a 1 would mean a miss
        if unknown.any() or (made is not None and not (values == 1).any()):
            failures.append(column)
        else:
            readings[column] = values[codes], dict(zip(text, values, strict=True))
    # A column such as "made" with a slip in it must not give way to a vaguer one.
    if failures[:1] == columns[:1] and (not readings or key(columns[0]) in CLEAR_NAMES.split()):
        column = failures[0]
        _, text = distinct(table.rows[column])
        odd = ~_plain(text).isin(list(_meanings(_plain(text), made)))
        cells = distinct(table.rows[column])[0]
        table.refuse(
            column,
            odd.to_numpy(bool)[cells] if 0 < odd.sum() < len(odd) - 1 else cells >= 0,
            "and it is unclear which mean a make. List those with made=, or name another "
            "column with outcome=.",
        )
    (column, (outcomes, mapping)), *others = readings.items()
    for other, (values, _) in others:
        names = [column, other.split("\0")[0]]
        overruled = key(column) == "made" != key(names[1])
        if not overruled and not np.array_equal(values, outcomes, equal_nan=True):
            raise ValueError(f"The outcomes in {names} disagree. Name one with outcome=.")
    table.columns["outcome"] = [column]
    table.outcomes = {text: {1: "make", 0: "miss"}.get(v, "blank") for text, v in mapping.items()}
    if not ((outcomes == 0).any() and (outcomes == 1).any()):
        lacking = "miss" if (outcomes == 1).any() else "make"
        table.refuse(
            column,
            np.ones(len(outcomes)),
            f"and no {lacking}. All attempts are needed, makes and misses; a blank is never read "
            "as a miss.",
        )
    return outcomes
