import numpy as np
import pandas as pd
import pytest


def simulate(
    n_players, *, rng, games=40, per_game=12, spread=0, off=0, nights=0, harder=0, hot=0, k=1
):
    """Simulate players shot by shot, with the probability that a shot model would give each.

    The model knows each shot's difficulty, and that shots after a make are `harder`. It does not
    know a constant for each player (SD `off`) or game (SD `nights`), nor the `hot` hand.
    """
    rng, n = np.random.default_rng(rng), n_players * games
    lengths = 1 + rng.poisson(per_game - 1, n)
    skill = np.repeat(rng.uniform(0.38, 0.52, n_players), games)
    unknown = np.repeat(rng.normal(0, off, n_players), games) + rng.normal(0, nights, n)
    made, probability = np.zeros((n, lengths.max()), np.int8), np.zeros((n, lengths.max()))
    run = np.zeros(n)
    for t in range(lengths.max()):
        ease = rng.random(n) ** 3 - 0.25  # A few shots are far easier than the rest.
        probability[:, t] = skill + spread * ease - harder * (run > 0)
        made[:, t] = rng.random(n) < probability[:, t] + unknown + hot * (run >= k)
        run = (run + 1) * made[:, t]
    taken, game = np.arange(lengths.max()) < lengths[:, None], np.repeat(np.arange(n), lengths)
    labels = {"player": game // games, "game": game % games}
    return pd.DataFrame(labels | {"made": made[taken], "probability": probability[taken]})


def count(games, k):
    """Count the shots after k makes, and their makes, in the slowest and plainest way."""
    after = [game[t] for game in games for t in range(k, len(game)) if all(game[t - k : t])]
    return len(after), sum(map(int, after))


def frame(games, **columns):
    rows = [(number, made) for number, game in enumerate(games) for made in game]
    return pd.DataFrame(rows, columns=["game", "made"]).assign(**{"player": "Ann"} | columns)


@pytest.fixture(scope="session")
def league():
    return simulate


@pytest.fixture
def count_streaks():
    return count


@pytest.fixture
def as_frame():
    return frame
