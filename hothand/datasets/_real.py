"""The real edition: which prepared tables make up each data set."""

from functools import partial

import pandas as pd

from ._cache import prepared
from ._prepare import baseball, espn, play_by_play, shots
from ._prepare.shots import cornell, paper_results

__all__ = ["cornell", "paper_results"]

FEATURED = {
    "free_throws": "LeBron James",
    "namesakes": "S. Curry",
    "shots": "Kemba Walker",
    "tigers": "Detroit Tigers",
}


def free_throws(seasons: list[int]) -> pd.DataFrame:
    """Join the two sources, reading only those that `seasons` needs."""
    tables = []
    if min(seasons) <= espn.LAST_SEASON:
        tables.append(prepared("free-throws-espn", espn.free_throws, seasons))
    if max(seasons) > espn.LAST_SEASON:
        tables.append(prepared("free-throws-nba", play_by_play.free_throws, seasons))
    return pd.concat(tables, ignore_index=True)


def shot_chart(season: int) -> pd.DataFrame:
    """Read one season's shot chart."""
    return prepared(f"shot-chart-{season}", partial(shots.shot_chart, season))


def tracked_shots() -> pd.DataFrame:
    """Read the public tracking log."""
    return prepared("tracked-shots", lambda: shots.tracked_shots(shot_chart(2014)))


def paper_shots(season: int) -> pd.DataFrame:
    """Read one season of the in-game paper's own input."""
    return prepared(f"paper-shots-{season}", lambda: shots.paper_shots(season, shot_chart(season)))


def team_games(season: int) -> pd.DataFrame:
    """Read one baseball season."""
    return prepared(f"team-games-{season}", partial(baseball.team_games, season))
