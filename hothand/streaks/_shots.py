"""From a data frame to the sorted arrays that every streak statistic reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hothand._core.checks import require_columns, require_count
from hothand._core.jit import kernel
from hothand._core.random import Seed, stream_keys

Data: TypeAlias = pd.DataFrame | ArrayLike
Lengths: TypeAlias = int | Sequence[int]

MAX_K = 32
MAX_SHOTS = 16_000_000


class Columns(TypedDict, total=False):
    """The keywords that name a frame's columns, as in `streak_test`."""

    player: str | None
    game: str | None
    outcome: str
    time: str | None


@dataclass(frozen=True)
class Shots:
    """Shots with a known outcome, ordered by player, group, game and time.

    A *group* is a set of one player's games that the null hypothesis treats as alike.

    Attributes
    ----------
    made : ndarray of uint8
        The outcomes.
    depth : ndarray of int64
        How many shots precede each one since its game began, or since the last blank.
    probability : ndarray
        The make probabilities; empty if none were given.
    groups : ndarray of int64
        Group ``g`` holds the shots ``groups[g]:groups[g + 1]``.
    first : ndarray of int64
        Player ``i`` has the groups ``first[i]:first[i + 1]``.
    players : Index
        The players' names.
    order : ndarray of int64
        Each shot's position in the data frame.
    """

    made: np.ndarray
    depth: np.ndarray
    probability: np.ndarray
    groups: np.ndarray
    first: np.ndarray
    players: pd.Index
    order: np.ndarray

    def by_player(self, values: np.ndarray) -> np.ndarray:
        """Sum over each player's groups, which run along the last axis of `values`."""
        return np.add.reduceat(values, self.first[:-1], axis=-1)

    def tally(self, ks: np.ndarray) -> np.ndarray:
        """Count by k and group: shots with k before them, those after k makes, and their makes."""
        return _tally(self.made, self.depth, self.groups, ks)

    def makes(self) -> np.ndarray:
        """Count each group's makes."""
        return self.tally(np.array([0]))[2, 0]

    def keys(self, rng: Seed) -> np.ndarray:
        """Give each player a random stream that does not depend on who else is in the data."""
        names = np.array([str(name) for name in self.players], dtype=object)
        return pd.util.hash_array(names) ^ stream_keys(rng, 1)

    def batches(self) -> list[range]:
        """Split the players into at most 32 tasks of similar size."""
        size = max(len(self.made) // 32 + 1, 10_000)
        task = self.groups[self.first[:-1]] // size
        edges = [*np.flatnonzero(np.diff(task, prepend=-1)), len(task)]
        return [range(start, stop) for start, stop in zip(edges, edges[1:], strict=False)]


@kernel
def _tally(made: np.ndarray, depth: np.ndarray, groups: np.ndarray, ks: np.ndarray) -> np.ndarray:
    counts = np.empty((3, len(ks), len(groups) - 1), np.int64)
    for j in range(len(ks)):
        k = ks[j]
        for g in range(len(groups) - 1):
            run = windows = streaks = hits = 0
            for t in range(groups[g], groups[g + 1]):
                on_streak = min(run, depth[t]) >= k
                windows += depth[t] >= k
                streaks += on_streak
                hits += on_streak * made[t]
                run = run + 1 if made[t] else 0
            counts[0, j, g], counts[1, j, g], counts[2, j, g] = windows, streaks, hits
    return counts


def streak_lengths(k: Lengths) -> np.ndarray:
    """Check one streak length or several, and return them in increasing order."""
    ks = np.array(k, dtype=object).ravel()
    if not len(ks):
        raise ValueError("k must hold at least one streak length.")
    for value in ks:
        require_count("k", value, high=MAX_K)
    return np.unique(ks.astype(np.int64))


def stack(k: Lengths, index: pd.Index, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """Tabulate arrays laid out by k and player. Only a list `k` becomes a level of the index."""
    ks = streak_lengths(k)
    flat = {name: np.broadcast_to(v, (len(ks), len(index))).ravel() for name, v in columns.items()}
    if np.ndim(k):
        index = pd.MultiIndex.from_product([pd.Index(ks, name="k"), index])
    return pd.DataFrame(flat, index=index)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide, giving NaN where the denominator is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def outcomes(column: pd.Series) -> np.ndarray:
    """Read a column of 1, 0 and blanks as floats."""
    values = _numbers(column)
    _refuse(column, (values != 0) & (values != 1), "1 for a make, 0 for a miss, or a blank")
    return values


def probabilities(column: pd.Series) -> np.ndarray:
    """Read a column of probabilities and blanks as floats."""
    values = _numbers(column)
    _refuse(column, ~((values >= 0) & (values <= 1)), "probabilities from 0 to 1")
    return values


def _numbers(column: pd.Series) -> np.ndarray:
    return pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)


def _refuse(column: pd.Series, wrong: np.ndarray, wanted: str) -> None:
    found = column[wrong].dropna()
    if len(found):
        examples = found.drop_duplicates().head(3).tolist()
        raise ValueError(f"Column {column.name!r} must hold {wanted}, but it holds {examples}.")


def codes_of(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Replace a column's labels by their ranks, and return the labels too."""
    codes, labels = pd.factorize(column, sort=True)
    if codes.min() < 0:
        raise ValueError(f"Column {column.name!r} is blank in {np.sum(codes < 0):,} rows.")
    return codes, labels


def _times(column: pd.Series) -> np.ndarray:
    values = column.to_numpy() if column.dtype.kind in "mM" else _numbers(column)
    if (unknown := pd.isna(values)).any():
        raise ValueError(
            f"Column {column.name!r} must give every shot's time as a number or a date, but it "
            f"holds {column[unknown].iloc[0]!r}. Pass time=None if the rows are already in order."
        )
    return values


def _changes(values: np.ndarray) -> np.ndarray:
    return np.concatenate(([True], values[1:] != values[:-1]))


def arrange(
    data: Data,
    *,
    player: str | None = "player",
    game: str | None = "game",
    outcome: str = "made",
    time: str | None = "minute",
    probability: str | None = None,
    within: str | None = None,
) -> Shots:
    """Check and sort shots. `within` is "game", another column, or None for one group a player."""
    if not isinstance(data, pd.DataFrame):
        if np.ndim(data) != 1:
            raise ValueError("The shots must be a data frame, or one sequence of 1s and 0s.")
        data, player, game = pd.DataFrame({outcome: data}), None, None
    if time == "minute" and (time not in data or data[time].isna().to_numpy().all()):
        time = None
    by_game = within is not None and within in ("game", game)
    if by_game or within in ("player", player):
        within = None
    require_columns(
        data, [c for c in (player, game, outcome, time, probability, within) if c is not None]
    )
    if len(data) > MAX_SHOTS:
        raise ValueError(f"The data has {len(data):,} shots. The limit is {MAX_SHOTS:,}.")

    who, players = np.zeros(len(data), np.int64), pd.Index(["all"])
    if player is not None:
        who, players = codes_of(data[player])
    # Game numbers often start again each season.
    sequence = who
    for name in ("season", game) if game is not None else ():
        if name in data:
            codes, labels = codes_of(data[name])
            sequence = sequence * len(labels) + codes
    order = np.argsort(sequence, kind="stable")
    new_game = _changes(sequence[order])
    if time is not None:
        times = _times(data[time])[order]
        if np.any((times[1:] < times[:-1]) & ~new_game[1:]):
            order = order[np.lexsort((times, np.cumsum(new_game)))]
    new_group = new_game if by_game else _changes(who[order])
    if within is not None:
        codes, labels = codes_of(data[within])
        group = (who * len(labels) + codes)[order]
        if np.any(_changes(group) & ~new_game):
            raise ValueError(f"within={within!r} must not change during a player's game.")
        regroup = np.argsort(group, kind="stable")
        order, new_game, new_group = order[regroup], new_game[regroup], _changes(group[regroup])

    made = outcomes(data[outcome])[order]
    known = ~np.isnan(made)
    chance = np.empty(0)
    if probability is not None:
        chance = probabilities(data[probability])[order]
        known &= ~np.isnan(chance)
        chance = chance[known]
    starts = np.flatnonzero(new_game | _changes(known))
    depth = np.arange(len(made)) - np.repeat(starts, np.diff(starts, append=len(made)))
    starts = np.flatnonzero(new_group)
    groups = np.append(starts, len(made))
    return Shots(
        made=made[known].astype(np.uint8),
        depth=depth[known],
        probability=chance,
        groups=groups - np.searchsorted(np.flatnonzero(~known), groups),
        first=np.searchsorted(who[order[starts]], np.arange(len(players) + 1)),
        players=pd.Index(np.asarray(players), name="player"),
        order=order[known],
    )
