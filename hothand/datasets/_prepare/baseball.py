"""Major League Baseball, one row for each team in each game."""

from pathlib import Path

import pandas as pd

from ...readers import read_games

#: Runs a team scored in a game in 2023, as the Tigers report rounds it.
LEAGUE_RUNS = 4.6


def team_games(path: Path) -> pd.DataFrame:
    """Prepare one season."""
    games = read_games(path).astype({"team": str, "opponent": str, "season": int})
    starter = games.away_starter.astype(str).where(games.home == 1, games.home_starter.astype(str))
    names = pd.read_csv(Path(__file__).with_name("baseball_teams.csv"), index_col="code").team
    games = games.assign(team=games.team.map(names), opponent=games.opponent.map(names))
    return add_strength(games.assign(opponent_starter=starter))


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
