"""Signs that a table is not what it seems. Each would show up as a false hot hand, so each raises.

Pooled players, merged games and repeated rows all make like outcomes stand together.
"""

import re

import numpy as np
import pandas as pd

from ._table import Table, distinct, key
from ._timing import steps
from ._values import BLANKS

# Columns with these words in their names describe an attempt, and do not say whose it is.
_DESCRIPTIVE = (
    "type|kind|action|event|desc|note|comment|zone|area|range|dist|feet|loc|spot|pos|side|hand|foot"
    "|body|situation|team|home|away|venue|opp|vs|matchup|defen|keeper|assist|result|outcome|made"
    "|score|margin|point|pts|period|quarter|qtr|half|time|clock|season|year|date|prob|chance|xg"
)
_PERSONAL = "player|shooter|athlete|jersey"
_IDS = r"(?i:^[pu]?id$|[\W_]id$|^(subj|particip|person|user|student|volunteer))|[a-z]I[dD]$"
_STAGES = r"(set|inning|frame|round|leg|stage|block|chukka|third|part|segment)s?(no|num|number|id)?"
_KINDS = (
    "type|kind|action|event|zone|area|range|dist|feet|loc|spot|pos|hand|foot|body|point|pts|value"
)
_FLAGS = "true|false|t|f|yes|no|y|n|w|l|d|win|loss|draw|won|lost|h|a|home|away|left|right|r"


def _repeated_words(cells: pd.Series) -> bool:
    if cells.dtype.kind != "O" or not isinstance(cells.dropna().head(1).squeeze(), str):
        return False
    text = distinct(cells)[1].str.lower()
    text = text[~text.isin(BLANKS)]
    words = text.str.match(r"[^\d.,+-]").all() and not text.str.fullmatch(_FLAGS).all()
    return words and 1 < len(text) <= len(cells) / 2


def require_one(table: Table, role: str) -> None:
    """With no column for the `role`, player or team, raise if an unused one could be that."""
    for column in table.unused():
        cells, name = table.rows[column], key(column)
        personal = re.search(_PERSONAL, name) and not re.search("defen|assist", name)
        other = re.search(f"{_DESCRIPTIVE}|game|match|day|session", name)
        ids = re.search(_IDS, column) and not other and 1 < cells.nunique() <= len(cells) / 2
        if (personal and cells.nunique() != 1) or ids or (not other and _repeated_words(cells)):
            problem = f"which could be {role}s. Name their column with {role}=, or pass "
            table.refuse(
                column, np.ones(len(cells)), f"{problem}{role}=False if there is one {role}."
            )


def require_one_game(table: Table, players: pd.Categorical) -> None:
    """With no column for the game, raise if an unused one splits each player's rows in blocks."""
    for column in table.unused():
        cells, name = table.rows[column], key(column)
        if re.search(_DESCRIPTIVE, name) and not re.search("^(opp|vs|matchup)", name):
            continue
        codes = pd.factorize(cells.astype(str) if cells.dtype == object else cells)[0]
        changes = steps(codes, players.codes)
        blocks = np.count_nonzero(changes)  # a player's first row is NaN, and counts
        if len(players.categories) < blocks <= len(codes) / 4:
            problem = "which could be games. Name their column with game=, or pass game=False "
            table.refuse(column, cells.notna(), problem + "if there is one game.")


def _restarts(
    position: np.ndarray, groups: np.ndarray, owners: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int, bool]:
    """Follow a clock or a shot number through each group of rows.

    Returns its steps, counted forwards; the rows where it goes back by over half its range; the
    number of groups; and whether each owner's rows come one group at a time.
    """
    changes = steps(position, groups)
    changes = changes * np.sign(np.nansum(np.sign(changes)))  # the source may run backwards
    values = pd.Series(position).groupby(groups)
    again = changes < -(values.transform("max") - values.transform("min")).to_numpy() / 2
    return changes, again, values.ngroups, (steps(groups, owners) != 0).sum() == values.ngroups


def require_no_restart(
    table: Table, position: np.ndarray, players: pd.Categorical, sequence: np.ndarray
) -> None:
    """Raise if, in rows that are otherwise in order, a player's game ends and starts again."""
    changes, again, _, game_by_game = _restarts(position, sequence, players.codes)
    again &= steps(sequence, players.codes) == 0
    in_order = (changes > 0).sum() >= max(3 * (changes < 0).sum(), 4)
    if again.any() and in_order and game_by_game:
        date = table.columns.get("date", [""])[0]
        table.refuse(
            date or table.columns.get("order", table.columns.get("time", []))[0],
            again,
            "where a player's shots start again, as in another game. Name the columns that tell "
            f"games apart with game=, or pass game={date or False!r} if this is one game.",
        )


def require_no_stages(table: Table, minutes: np.ndarray, sequence: np.ndarray) -> None:
    """With no period, raise if an unused column holds sets or the like that share the clock."""
    for column in table.unused():
        if re.fullmatch(_STAGES, key(column)):
            codes = pd.factorize(table.rows[column], sort=True)[0]
            rank = np.lexsort([codes, minutes, sequence])
            stages = pd.DataFrame({"sequence": sequence[rank], "stage": codes[rank]})
            if (stages.duplicated() & (stages["stage"].diff() != 0)).any():
                problem = (
                    f"and the clock starts again with each. Pass period={column!r}, or "
                    "period=False if the clock runs through the game."
                )
                table.refuse(column, codes >= 0, problem)


def require_one_period(
    table: Table,
    minutes: np.ndarray,
    made: np.ndarray,
    players: pd.Categorical,
    games: pd.Categorical,
    sequence: np.ndarray,
) -> None:
    """With no period, raise if rows that are in order go back to the start within a game."""
    for groups, owners in [(sequence, players.codes), (games.codes, np.zeros(len(made)))]:
        changes, again, n_groups, game_by_game = _restarts(minutes, groups, owners)
        rises, falls = (changes > 0).sum(), (changes < 0).sum()
        # In shuffled rows, rises less falls has a mean of 0 and this variance.
        variance = (rises + falls + 2 * n_groups) / 3
        if not falls or rises < 2 * falls or rises - falls < 3 * np.sqrt(variance):
            continue
        if not game_by_game or again.sum() < n_groups / 4:
            continue
        kinds = [
            distinct(table.rows[column])[0]
            for column in table.unused()
            if not re.fullmatch(_STAGES, key(column))
            and (re.search(_KINDS, key(column)) or _repeated_words(table.rows[column]))
        ]
        turns = [abs(steps(codes, groups)) > 0 for codes in [made, players.codes, *kinds]]
        # Rows that were sorted by a kind of shot go back only where the kind changes.
        sorts = [turn for turn in turns if turn.sum() <= 2 * falls + n_groups]
        if (again & ~np.any(sorts, axis=0)).any():
            problem = (
                "where the clock starts again within a game. Name the column of periods with "
                "period=, or pass period=False to order each game by the clock alone."
            )
            table.refuse(table.columns["time"][0], again, problem)


def require_numbered_once(
    table: Table, number: np.ndarray, period: np.ndarray | None, sequence: np.ndarray
) -> None:
    """Raise if the numbers that are to order a player's game come round again."""
    again = pd.DataFrame({"sequence": sequence, "period": period, "number": number}).duplicated()
    if again.any():
        problem = (
            "twice in one player's game. Name the columns that tell games apart with game=, or "
            "pass order=False to keep the order of the rows."
        )
        table.refuse(table.columns["order"][0], again, problem)


def require_no_copies(
    table: Table, minutes: np.ndarray, made: np.ndarray, games: np.ndarray, sequence: np.ndarray
) -> None:
    """Raise if every shot of a game is there twice, as when two exports overlap."""
    shots = pd.DataFrame({"sequence": sequence, "minute": minutes, "made": made})
    twins = shots.duplicated(keep=False).to_numpy()
    copied = np.bincount(games, ~twins) == 0
    if copied.any():  # a few trips to the line can look like that, but not a dozen
        again = shots.duplicated().to_numpy()
        again = again & (copied & (np.bincount(games, ~again) >= 12))[games]
        if again.any():
            problem = "a second time, as with every shot of that game. Remove the repeated rows."
            table.refuse(table.columns["time"][0], again, problem)
