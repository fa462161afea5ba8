"""Stop and ask where a column that fills no role could change the players, games or order.

Pooled players, merged games and sorted rows all make like outcomes stand together, and so would
show a false hot hand. Each message names the likeliest column and the keyword that settles it.
"""

import re

import numpy as np
import pandas as pd

from ._cells import distinct, is_blank
from ._dates import holds_dates
from ._groups import combine, lowest, repeated, steps, varies
from ._labels import labels
from ._table import Table, key

# Columns with these words in their names describe an attempt, and do not say whose or when it is.
_KINDS = "type|kind|action|event|zone|area|range|dist|feet|loc|spot|pos|hand|foot|body|point|pts"
_DESCRIPTIVE = (
    f"{_KINDS}|value|desc|note|comment|side|situation|team|home|away|venue|opp|vs|matchup|defen|"
    "keeper|assist|result|outcome|made|score|margin|period|quarter|qtr|half|time|clock|season|year|"
    "date|prob|chance|xg|park|^wl$"
)
_IDS = r"(?i:^[pu]?id$|[\W_]id$|^(subj|particip|person|user|student|volunteer))|[a-z]I[dD]$"
_FLAGS = "true|false|t|f|yes|no|y|n|w|l|d|win|loss|draw|won|lost|h|a|home|away|left|right|r"
_OCCASIONS = "tourn|competition|league|seasontype|session|^(event|week|day|file)(no|id|name)?$"
_STAGES = r"(set|inning|frame|round|leg|stage|block|chukka|third|part|segment)s?(no|num|number|id)?"
_COUNTERS = (
    r"(shot|throw|attempt|trial|try|toss|kick|putt|serve|point|pitch|atbat|play|event|ball|arrow|"
    r"rep|order|seq|sequence)(no|nr|num|number|id|idx|index)?"
)


def _codes(table: Table, column: str) -> np.ndarray:
    cells = table.rows[column]
    return distinct(cells)[0] if cells.dtype.kind == "O" else cells.array.factorize()[0] + 1


def _words(table: Table, column: str) -> list[str]:
    """Return a column's distinct cells if they are words that repeat, as names do."""
    cells = table.rows[column]
    text = [t for t in distinct(cells)[1] if not is_blank(t)] if cells.dtype.kind == "O" else []
    words = all(re.match(r"[^\d.,+-]", cell) for cell in text)
    flags = all(re.fullmatch(_FLAGS, cell.lower()) for cell in text)
    return text if words and not flags and 1 < len(text) <= len(cells) / 2 else []


def ask_who(table: Table, role: str) -> None:
    """Raise if an unused column could name the `role`, player or team, whose rows are pooled."""
    found, likely = table.columns.get(role), {}
    for column in table.unused() + ["file"] * ("file" in table.added):
        name, count = key(column), len(np.unique(_codes(table, column)))
        other = found or re.search(f"{_DESCRIPTIVE}|game|match|day|session", name)
        if re.search("player|shooter|athlete|jersey", name) and not re.search("defen|assist", name):
            likely[column] = (count > 1) * (4.0 + ("name" in name))
        elif not other and re.search(_IDS, column) and 1 < count <= len(table.rows) / 2:
            likely[column] = 2.0
        elif not other and (words := _words(table, column)):
            titled = np.mean([word.istitle() for word in words])
            named = bool(re.search("name|who|file", name))
            likely[column] = 1 + 2 * named + titled / 2 - 0.1 / count
    if any(likely.values()):
        column = max(likely, key=likely.__getitem__)
        instead = f"{role}={found[0]!r}" if found else f"{role}=False if there is one {role}"
        table.refuse(column, f"which could be {role}s. Pass {role}={column!r}, or {instead}.")


def ask_namesakes(table: Table, players: pd.Categorical, games: np.ndarray) -> list[pd.Categorical]:
    """Raise if a name with no id shoots for two teams in one game, and so could be two people's.

    If instead he changed teams, and each counts its own games from 1, return the teams.
    """
    found, names = table.usual("squad")[:1], table.columns.get("player", [])
    if not found or "player" in table.options or len(names) != 1 or table.has("timeorder"):
        return []
    teams = labels(table.rows[found[0]], names=True)
    mixed = varies(teams.codes, combine(players.codes, games))
    if "id" in key(names[0])[-3:] or (teams.codes < 0).any() or not mixed.any():
        return []
    moves = np.bincount(players.codes, abs(steps(teams.codes, players.codes)) > 0)
    twice = np.bincount(players.codes, mixed & ~repeated(players.codes, games, teams.codes))
    same_games = "date" in table.columns or bool(table.usual("game_id"))
    shirts = players.categories.dtype.kind == "i"
    doubt = (twice > 1) & (same_games | (moves > 2)) | (twice > 0) & (shirts | (moves > 4))
    if doubt.any():
        fix = f"player={[*names, *found]!r} if they are two people, or player={names[0]!r} if not"
        problem = f"who shoot for two teams in one game. Pass {fix}."
        table.refuse(names[0], problem, mixed & doubt[players.codes])
    return [teams] if twice.max() > 1 else []


def ask_games(table: Table, players: np.ndarray, sequence: np.ndarray) -> None:
    """Raise if an unused column splits a player's game into blocks."""
    used, blocks = table.columns.get("game", []), {}
    # Where games go by a mere number, one that comes round again may be another season's.
    numbered = used and "date" not in table.columns and not table.usual("game_id")
    again = numbered and not _one_by_one(sequence, players)
    for column in table.unused():
        name = key(column)
        plain = not re.search(_DESCRIPTIVE, name) or re.search("^(opp|vs|matchup)", name)
        if (occasion := re.search(_OCCASIONS, name)) or (plain and (again or not used)):
            parts = combine(sequence, _codes(table, column))
            runs = np.count_nonzero(steps(parts, sequence))  # a first row counts
            count = parts.max() + 1 if occasion and "event" not in name else runs
            splits = sequence.max() + 1 < count <= len(sequence) / 4
            if splits and (occasion or not used or _one_by_one(parts, players)):
                blocks[column] = not (occasion or re.search("game|match|round|opp", name)), count
    if blocks:
        column = min(blocks, key=blocks.__getitem__)
        _refuse_games(table, column, "which could be games", column)


def _refuse_games(
    table: Table, column: str, problem: str, more: str | None, bad: np.ndarray | None = None
) -> None:
    used = table.columns.get("game", [])
    fix = f"game={[*used, more] if used else more!r}, or " if more else ""
    table.refuse(column, f"{problem}. Pass {fix}game={used or False!r} if this is one game.", bad)


def divider(table: Table, groups: np.ndarray, position: np.ndarray) -> str | None:
    """Find the unused column with the fewest values inside which `position` never starts again."""
    counts = {}
    for column in table.unused():
        parts = combine(groups, _codes(table, column))
        again = repeated(parts, position) if repeated(groups, position).mean() > 0.2 else None
        again = _restarts(position, parts)[1] if again is None else again
        if not again.any() and parts.max() < len(parts) / 2:
            counts[column] = parts.max()
    return min(counts, key=counts.__getitem__, default=None)


def _one_by_one(groups: np.ndarray, owners: np.ndarray) -> bool:
    """Say whether each owner's rows come one group at a time."""
    return np.count_nonzero(steps(groups, owners)) == (~repeated(groups)).sum()


def _restarts(position: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a clock's steps, counted forwards, and where it goes back by over half its range."""
    changes = steps(position, groups)
    changes *= np.sign(np.nansum(np.sign(changes)))  # the source may run backwards
    return changes, changes < (lowest(position, groups) + lowest(-position, groups)) / 2


def ask_restart(
    table: Table,
    minutes: np.ndarray,
    made: np.ndarray,
    players: np.ndarray,
    games: np.ndarray,
    settled: set[str],
) -> None:
    """Raise if a column, or the order of the rows, shows that the clock starts again in a game."""
    sequence, time = combine(players, games), table.columns["time"][0]
    no_period = "period" not in settled and "period" not in table.columns
    for column in table.unused() if no_period else []:
        if re.fullmatch(_STAGES, key(column)):
            rank = np.lexsort([_codes(table, column), minutes, sequence])
            stages = combine(sequence, _codes(table, column))[rank]
            if (repeated(stages) & (np.diff(stages, prepend=-1) != 0)).any():
                fix = f"period={column!r}, or period=False if the clock runs through the game"
                table.refuse(column, f"and the clock starts again with each. Pass {fix}.")
    date = table.columns.get("date", [time])
    no_game = "game" not in settled and table.columns.get("game", date)[0] == date[0]
    for groups, owners in [(sequence, players), (games, 0 * games)][: no_game or 2 * no_period]:
        changes, again = _restarts(minutes, groups)
        rises, falls, n_groups = (changes > 0).sum(), (changes < 0).sum(), np.isnan(changes).sum()
        # In shuffled rows, rises less falls has a mean of 0 and a variance of about this.
        variance = (rises + falls + 2 * n_groups) / 3
        clear = rises - falls >= max(falls, 5 * np.sqrt(variance)) and again.sum() >= n_groups / 4
        in_order = rises >= np.maximum(3 * falls, 4) if no_game else clear
        if not (again.any() and in_order and _one_by_one(groups, owners)):
            continue
        # Rows that were sorted by player, outcome or kind of shot go back where that changes.
        others = [c for c in table.unused() if not re.fullmatch(_STAGES, key(c))]
        words = [c for c in others if re.search(f"{_KINDS}|value", key(c)) or _words(table, c)]
        kinds = [_codes(table, column) for column in words]
        turns = [abs(steps(codes, groups)) > 0 for codes in [made, players, *kinds]]
        sorts = [turn for turn in turns if turn.sum() <= 2 * falls + n_groups]
        if (again := again & ~np.any(sorts, axis=0)).any():
            more, problem = divider(table, groups, minutes), "where the clock starts again"
            if no_game:
                _refuse_games(table, date[0], f"{problem}, as in another game", more, again)
            fix = f"period={more!r}, or " if more else "the column of periods as period=, or "
            table.refuse(time, f"{problem} within a game. Pass {fix}period=False.", again)


def ask_recount(table: Table, sequence: np.ndarray, number: np.ndarray, copies: np.ndarray) -> None:
    """Raise if the numbers that are to order a player's game come round again."""
    if (again := repeated(sequence, number) & ~copies).any():
        columns, more = table.columns["order"], divider(table, sequence, number)
        games = [*table.columns.get("game", []), more]
        fix = f"order={[more, *columns]!r} if the game goes on, game={games!r} if not, or "
        problem = f"twice in one player's game. Pass {fix if more else ''}order=False to keep the "
        table.refuse(columns[-1], f"{problem}order of the rows.", again)


def find_counter(table: Table, groups: np.ndarray, role: str) -> str | None:
    """With no sign of the order, return a column that counts each group's rows by its name.

    Raise if one with another name counts or dates them, and the rows do not follow it.
    """
    doubt = None
    for column in table.unused():
        cells, name = table.rows[column], key(column)
        if holds_dates(cells) and "date" not in table.columns and "date" not in table.options:
            if (abs(steps(_codes(table, column), groups)) > 0).any():
                table.refuse(column, f"which could be dates. Pass date={column!r}, or date=False.")
        elif cells.dtype.kind in "iufO" and not table.numbers(column)[1][:20].any():
            values, named = table.numbers(column)[0], re.fullmatch(_COUNTERS, name)
            if (values != np.rint(values)).any():
                continue
            once = not repeated(groups, values).any()
            if named and role == "order" and (once or divider(table, groups, values)):
                return column
            dense = np.ptp(values) < 1.2 * len(np.unique(values))
            counts = once and dense and len(values) > 4 * (groups.max() + 2)
            if counts and not re.search(_DESCRIPTIVE, name) and (steps(values, groups) < 0).any():
                doubt = doubt or column
    if doubt:
        problem = f"which could give the order. Pass {role}={doubt!r}, or {role}=False if not."
        table.refuse(doubt, problem)
    return None
