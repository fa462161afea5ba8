"""Major League Baseball, one row for each team in each game."""

import pandas as pd

from .._cache import fetch
from .._parsers import parse_game_log

#: Runs a team scored in a game in 2023, as the Tigers report rounds it.
LEAGUE_RUNS = 4.6

_TEAMS = {
    "ANA": "Los Angeles Angels", "ARI": "Arizona Diamondbacks", "ATL": "Atlanta Braves",
    "BAL": "Baltimore Orioles", "BOS": "Boston Red Sox", "CHA": "Chicago White Sox",
    "CHN": "Chicago Cubs", "CIN": "Cincinnati Reds", "CLE": "Cleveland Guardians",
    "COL": "Colorado Rockies", "DET": "Detroit Tigers", "HOU": "Houston Astros",
    "KCA": "Kansas City Royals", "LAN": "Los Angeles Dodgers", "MIA": "Miami Marlins",
    "MIL": "Milwaukee Brewers", "MIN": "Minnesota Twins", "NYA": "New York Yankees",
    "NYN": "New York Mets", "OAK": "Oakland Athletics", "PHI": "Philadelphia Phillies",
    "PIT": "Pittsburgh Pirates", "SDN": "San Diego Padres", "SEA": "Seattle Mariners",
    "SFN": "San Francisco Giants", "SLN": "St. Louis Cardinals", "TBA": "Tampa Bay Rays",
    "TEX": "Texas Rangers", "TOR": "Toronto Blue Jays", "WAS": "Washington Nationals",
}  # fmt: skip


def team_games(season: int) -> pd.DataFrame:
    """Prepare one season."""
    games = parse_game_log(pd.read_csv(fetch(f"gl{season}.txt"), header=None))
    games = games.assign(team=games.team.map(_TEAMS), opponent=games.opponent.map(_TEAMS))
    return add_strength(games.reset_index(drop=True))


def add_strength(games: pd.DataFrame) -> pd.DataFrame:
    """Add the runs that a season's opponents allowed other teams with the same starter.

    Where the starter faced no other team, the opponent's games with any starter stand in. The
    earlier version sees only previous days, and starts from the league's average.
    """
    games = games.sort_values("date", kind="stable")
    whole, earlier = (
        _allowed_to_others(games, ["opponent", "opponent_starter"], before).fillna(
            _allowed_to_others(games, ["opponent"], before)
        )
        for before in (False, True)
    )
    return games.assign(
        opponent_strength=whole, opponent_strength_earlier=earlier.fillna(LEAGUE_RUNS)
    ).sort_values(["team", "game"])


def _allowed_to_others(games: pd.DataFrame, keys: list[str], before: bool) -> pd.Series:
    """Average the runs in the games that share `keys`, less those of the team itself."""

    def totals(by: list[str]) -> pd.DataFrame:
        grouped = games.assign(count=1).groupby(by)[["runs", "count"]]
        return grouped.cumsum() if before else grouped.transform("sum")

    # An opponent meets one team a day, so the day's own games cancel with the team's.
    others = totals(keys) - totals([*keys, "team"])
    return others.runs / others["count"].where(others["count"] > 0)
