"""Prepare all the data at once."""

from collections.abc import Callable, Sized
from functools import partial

from .._core.threads import parallel_map
from . import _loaders


def prepare() -> None:
    """Fetch and prepare every table that the book uses, so that later calls need no network.

    ``python -m hothand.datasets`` does the same from a shell.

    Examples
    --------
    >>> prepare()
    """
    # The small files come first, so that a missing network shows at once.
    _loaders.cornell()
    for k in range(1, 5):
        _loaders.paper_results(k)
    loads: list[Callable[[], Sized]] = [
        partial(_loaders.free_throws, _loaders.FREE_THROW_SEASONS[-1]),
        partial(_loaders.free_throws, _loaders.FREE_THROW_SEASONS[0]),
        _loaders.tracked_shots,
        partial(_loaders.team_games, _loaders.BASEBALL_SEASONS),
    ]
    parallel_map(lambda load: len(load()), loads)
    parallel_map(lambda season: len(_loaders.shot_charts(season)), _loaders.SHOT_SEASONS)
