"""Files and tables that are easy to misread without a word."""

import numpy as np
import pandas as pd
import pytest

import hothand as hh


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.csv", **options):
        (tmp_path / name).write_text(text)
        return hh.read_shots(tmp_path / name, **options)

    return read


@pytest.fixture
def log():
    rng = np.random.default_rng(1)
    dist = rng.uniform(0, 30, 200)
    made = rng.random(200) < 0.85 - dist / 40
    return pd.DataFrame({"game": np.arange(200) // 20, "dist": dist, "made": made})


@pytest.mark.parametrize(
    "ids", [("999", "1000"), ("999", "1,000"), ("999", "1.000"), ("9E+00", "1E+01")], ids=" ".join
)
def test_games_follow_their_numbers_however_those_are_written(read, ids):
    early, late = ids
    shots = read(f"game;shot_number;made\n{late};1;0\n{late};2;0\n{early};1;1\n{early};2;1\n")
    assert shots.made.tolist() == [1, 1, 0, 0]


def effect(table):
    return hh.analyse(table, n_resamples=99).pooled.effect


@pytest.mark.parametrize("clock", ["minute", "shot_number", "unread"])
def test_a_read_table_that_was_changed(log, clock):
    shots = hh.read_shots(log.assign(**{clock: np.arange(200) % 20}))
    by_distance = shots.sort_values("dist")
    assert effect(by_distance.assign(extra=1)) == effect(shots)
    assert effect(by_distance[by_distance.dist > 5]) == effect(shots[shots.dist > 5])
    assert effect(pd.concat([shots[100:], shots[:100]])) == effect(shots)
    assert effect(by_distance.reset_index(drop=True)) == effect(shots)
    for ignore in (False, True):
        with pytest.raises(ValueError, match="repeated rows|twice"):
            effect(pd.concat([shots, shots], ignore_index=ignore))
    other = hh.read_shots(log.assign(player="Bo", **{clock: np.arange(200) % 20}))
    assert len(hh.analyse(pd.concat([shots, other]), n_resamples=99).table) == 2


def test_read_games_that_were_changed():
    games = hh.read_games(pd.DataFrame({"runs": np.random.default_rng(0).poisson(4, 80)}))
    assert effect(games.sort_values("runs", ignore_index=True)) == effect(games)
    with pytest.raises(ValueError, match="repeated rows"):
        effect(pd.concat([games, games]))


@pytest.mark.parametrize("separator", ",\t;")
@pytest.mark.parametrize("notes", [('"', '"'), ('"long', '"short'), ('"', "")])
def test_stray_quotes(read, separator, notes):
    text = "player,made,note\nA,1,windy\nA,0,{}\nA,1,{}\nA,0,\n".format(*notes)
    with pytest.raises(ValueError, match="Row 3 has a stray"):
        read(text.replace(",", separator))


@pytest.mark.parametrize(
    "text", ['note,made\nx,1\n",0\n",1\ny,0\n', 'a,made,b,c\nA,1,x\nA,0,"\nA,1,"y\nA,0\n']
)
def test_stray_quotes_in_the_first_column_or_in_short_rows(read, text):
    with pytest.raises(ValueError, match="Row 3 has a stray"):
        read(text)


def test_notes_of_several_lines(read):
    assert len(read('player,made,note\nA,1,"wet, cold\nlate, tired"\nA,0,""""\nA,0,6" off\n')) == 3


def test_numbers_for_players(log):
    ids = np.arange(200) % 4
    for name in ["subject", "Participant", "person"]:
        assert hh.read_shots(log.assign(**{name: ids})).player.nunique() == 4
    for name in ["id", "user_id", "subj"]:
        with pytest.raises(ValueError, match=f"'{name}' holds.*player="):
            hh.read_shots(log.assign(**{name: ids}))
    assert len(hh.read_shots(log.assign(id=range(200)))) == 200


def test_a_clock_that_restarts_within_a_game(log):
    sets = log.assign(set=np.arange(200) % 20 // 10 + 1, minute=np.arange(200) % 10)
    for frame in [sets, sets.sample(frac=1, random_state=0), sets.drop(columns="set")]:
        with pytest.raises(ValueError, match="starts again.*period="):
            hh.read_shots(frame)
    assert hh.read_shots(sets, period="set").dist.tolist() == log.dist.tolist()
    assert len(hh.read_shots(sets, period=False)) == 200
    timed = sets.assign(minute=np.arange(200) % 20, shot_type=log.dist > 15)
    for by in ["shot_type", ["game", "shot_type"], ["game", "made"], "dist"]:
        frame = timed.sort_values(by, kind="stable")
        assert hh.read_shots(frame).dist.tolist() == log.dist.tolist()


def test_seasons_and_centuries():
    games = pd.DataFrame({"date": [f"{day:02}/01/2024" for day in (1, 5, 9, 12)], "runs": 1})
    with pytest.raises(ValueError, match="05/01/2024.*dayfirst="):
        hh.read_games(games)
    assert "season" not in hh.read_games(games, dayfirst=True)
    games["date"] = [f"4/15/{year}" for year in range(75, 79)]
    assert hh.read_games(games).date.dt.year.tolist() == [1975, 1976, 1977, 1978]


def test_times_of_day():
    shots = pd.DataFrame(
        {"game": 1, "time": ["18:05:00", "18:35:00", "19:05:00"], "hit": [1, 0, 0]}
    )
    with pytest.raises(ValueError, match="18:05:00.*clock='day'"):
        hh.read_shots(shots)
    assert hh.read_shots(shots, clock="day").minute.tolist() == [0, 30, 60]
    assert hh.read_shots(shots, clock="up").minute[0] == pytest.approx(18 + 5 / 60)
    for times in [["11:50 pm", "11:58 pm", "12:05 am"], ["23:50:07", "23:58:07", "00:05:07"]]:
        late = hh.read_shots(shots.assign(time=times)[::-1])
        assert late.minute.tolist() == [0, 8, 15] and late.made.tolist() == [1, 0, 0]


def test_files_that_are_no_table(read):
    with pytest.raises(ValueError, match="a.parquet cannot be read"):
        read("x,y", "a.parquet")
    with pytest.raises(ValueError, match="separated by spaces"):
        read('"player" "game" "made"\n"1" "A" 1 1\n"2" "A" 1 0\n')


@pytest.mark.parametrize("error", ["#DIV/0!", "#NAME?", "#WERT!", "Err:502"])
def test_an_error_cell_is_a_blank(read, error):
    assert read(f"player,made\nA,1\nA,{error}\nA,0\n", made=1).made.isna().tolist() == [0, 1, 0]
