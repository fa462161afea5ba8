"""Public data as tidy frames.

A loader looks for its raw files in the folder ``$HOTHAND_DATA``, then in the cache, and otherwise
downloads them. It verifies each file and caches the table prepared from it. ``$HOTHAND_CACHE``
moves the cache. ``HOTHAND_EDITION=simulated`` swaps every table for an invented one.
"""

from ._cache import DataUnavailable
from ._edition import edition, featured
from ._everything import prepare
from ._loaders import cornell, free_throws, paper_results, shot_charts, team_games, tracked_shots
from ._sample import frequent_shooters

__all__ = [
    "DataUnavailable",
    "cornell",
    "edition",
    "featured",
    "free_throws",
    "frequent_shooters",
    "paper_results",
    "prepare",
    "shot_charts",
    "team_games",
    "tracked_shots",
]
