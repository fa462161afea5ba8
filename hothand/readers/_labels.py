"""Labels: who took each shot, and in which game and season."""

import re

import numpy as np
import pandas as pd

from ._cells import distinct, is_blank, plain_text
from ._groups import combine, ranks
from ._table import Table, key


def labels(cells: pd.Series, *, names: bool = False) -> pd.Categorical:
    """Read labels, as one where they differ only in case, spacing or full stops.

    Among `names`, "NA" is somebody's initials. Anywhere else it is a blank.
    """
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iu":
        codes, values = pd.factorize(cells.to_numpy(), sort=True)
        return pd.Categorical.from_codes(codes, values, validate=False)
    codes, text = distinct(cells, plain=False)
    names = names and any(cell[:1].isalpha() and not is_blank(cell) for cell in text)
    spelling: dict[str, str] = {}
    spelt: list[object] = [
        None
        if is_blank(cell) and not (names and cell.isalpha())
        else spelling.setdefault(_respelt(cell), " ".join(cell.split()))
        for cell in text
    ]
    if all(re.fullmatch(r"0|[1-9]\d{0,17}", name) for name in spelling.values()):
        spelt = [name and int(str(name)) for name in spelt]
    merged, values = pd.factorize(np.array(spelt, object), sort=True)
    return pd.Categorical.from_codes(merged[codes], values.tolist(), validate=False)


def _respelt(name: str) -> str:
    return re.sub(r"\.(?!\d)", "", " ".join(plain_text(name).casefold().split())).replace("’", "'")


def read_label(table: Table, role: str, column: str) -> pd.Categorical:
    """Read a column that names a player, team, game or season. No cell may be blank."""
    found = labels(table.rows[column], names=role in ("player", "team"))
    if (found.codes < 0).any():
        problem = f"so some rows have no {role}. Fill them in, or pass {role}=False."
        table.refuse(column, problem, found.codes < 0)
    return found


def joined(parts: list[pd.Categorical]) -> pd.Categorical:
    """Make one label of several, such as a game and its season."""
    if len(parts) == 1:
        return parts[0]
    codes = combine(*(part.codes for part in parts))
    first = np.unique(codes, return_index=True)[1]
    names = [" ".join(map(str, row)) for row in zip(*(part[first] for part in parts), strict=True)]
    return pd.Categorical(names).take(codes)


def everyone(label: object, rows: int) -> pd.Categorical:
    """Give all rows one label."""
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), [label], validate=False)


def read_people(table: Table, role: str) -> pd.Categorical:
    """Name each player or team. Given ids, namesakes stay apart and respellings together."""
    columns = table.find(role)
    if not columns:
        if role not in table.options:
            table.assumed.append(f"No column names the {role}, so all rows are one {role}'s.")
        return everyone(role.title(), len(table.rows))
    # An id belongs to the usual column of names, and to no other that the user may choose.
    usual = any(table.usual(who)[:1] == columns for who in (role, "player"))
    kind = "player" if role == "player" or not re.match("(?i)t|club|squad", columns[0]) else "team"
    ids = [column for column in table.usual(f"{kind}_id")[:1] if usual]
    if role not in table.options and not ids and table.matches("name firstname") == columns:
        columns += table.matches("surname lastname")[:1]
    if not ids or ids == columns:
        return joined([read_label(table, role, column) for column in columns])
    table.columns[role] = columns + ids
    names, numbers = (pd.Series(labels(table.rows[c], names=c in columns)) for c in columns + ids)
    if numbers.hasnans:  # a row with no id has that of its name, or else goes by its name
        by_name = numbers.groupby(names.cat.codes).transform("first").mask(names.isna())
        numbers = numbers.fillna(by_name).astype(object)
        numbers = numbers.where(numbers.notna(), names.astype(object))
        if numbers.hasnans:
            read_label(table, role, columns[0])  # raises, since some rows have neither
    people = unique_names(names, numbers)
    if len(people.categories) > len(names.cat.categories):
        table.assumed.append(f"Namesakes are told apart by {ids[0]!r}.")
    return people


def read_players(table: Table) -> pd.Categorical:
    """Name the players, also where a column only says which of a match's two sides it was."""
    players = read_people(table, "player")
    if "player" in table.options or players.categories.tolist() != [1, 2]:
        return players
    column = table.columns["player"][0]
    sides = [side for i in (1, 2) for side in table.matches(f"player{i} p{i} player{i}name")[:1]]
    if len(sides) == 2:
        table.columns["player"] += sides
        table.add(player=np.where(players.codes == 0, *table.rows[sides].to_numpy(object).T))
        return read_label(table, "player", "player")
    if key(column) == "server" and (games := table.find("game")):
        fix = f"player={[*games, column]!r}, or player={column!r} if they are two people"
        table.refuse(column, f"which could be each match's two sides. Pass {fix}.")
    return players


def unique_names(names: pd.Series, ids: pd.Series) -> pd.Categorical:
    """Give each id its first name, adding the id where two people share theirs.

    Examples
    --------
    >>> unique_names(pd.Series(["Lee", "Lee", "Ash"]), pd.Series([7, 8, 9])).tolist()
    ['Lee (7)', 'Lee (8)', 'Ash']
    """
    codes, numbers = pd.factorize(ids)
    known, number = names.groupby(codes).first().astype("string"), pd.Series(map(str, numbers))
    known = known.mask(known.duplicated(keep=False), known + " (" + number + ")").fillna(number)
    return pd.Categorical(known.tolist()).take(codes)


def count_up(labels: pd.Categorical) -> np.ndarray | None:
    """Rank labels that show their own order, as 7, "Game 7" and "2023-24" do."""
    if labels.categories.dtype.kind in "iu":
        return labels.codes
    names = [re.sub(r"(?<=\d)[,.' ](?=\d{3}\b)", "", str(name)) for name in labels.categories]
    values = pd.to_numeric(pd.Series(names), errors="coerce")  # as in 9,020 or 1E+01
    if values.is_unique and (values % 1 == 0).all():
        return values.rank().to_numpy(int)[labels.codes] - 1
    parts = [re.split(r"(\d+)", str(name)) for name in labels.categories]
    counted = all(len(part) == 3 or (len(part) > 3 and len(part[1]) == 4) for part in parts)
    if not counted or len({tuple(part[::2]) for part in parts}) > 1:
        return None
    order = sorted(range(len(parts)), key=lambda i: list(map(int, parts[i][1::2])))
    return np.argsort(order)[labels.codes]


def rank_labels(parts: list[pd.Categorical], direction: int = 1) -> np.ndarray:
    """Rank labels by their own order, or else as they first appear in the rows' `direction`."""
    keys = []
    for i, own in enumerate(map(count_up, parts), start=1):
        keys.append(direction * combine(*(p.codes for p in parts[:i])) if own is None else own)
    return ranks(keys)
