"""The known formats, each on an invented file with the real one's header and habits."""

import io
import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hothand as hh
from hothand.readers import read_any
from hothand.readers._formats import FORMATS

V2 = """\
GAME_ID,EVENTNUM,EVENTMSGTYPE,PERIOD,PCTIMESTRING,HOMEDESCRIPTION,VISITORDESCRIPTION,SCORE,\
PLAYER1_ID,PLAYER1_NAME
0041500001,1,12,1,12:00,,,,0,
0041500001,2,3,1,11:30,,MISS Lee Free Throw Technical,,2,Bo Lee
0041500001,3,1,1,11:00,Ash 3PT Jump Shot (3 PTS),,0 - 3,1,Al Ash
0041500001,4,2,1,10:00,Ash BLOCK (1 BLK),MISS Lee Layup,,2,Bo Lee
0041500001,5,2,1,9:00,MISS Ash Layup,Lee BLOCK (1 BLK),,1,Al Ash
0041500001,6,3,1,0:30,,Lee Free Throw 1 of 3 (1 PTS),1 - 3,2,Bo Lee
0041500001,7,3,1,0:30,,Lee Free Throw 2 of 3,,2,Bo Lee
0041500001,8,3,1,0:30,,Lee Free Throw Flagrant 3 of 3 (2 PTS),2 - 3,2,Bo Lee
0041500001,9,3,5,4:00,Lee Free Throw 1 of 1 (1 PTS),,2 - 4,3,Bo Lee"""

V3 = """\
actionNumber,clock,period,personId,playerName,playerNameI,xLegacy,yLegacy,shotDistance,shotResult,\
isFieldGoal,location,description,actionType,subType,actionId
2,PT12M00.00S,1,0,,,0,0,0,,0,,Start of 1st Period,period,start,1
7,PT11M30.00S,1,1,Ash,A. Ash,230,0,0,Made,1,h,Ash 3PT Jump Shot (3 PTS),Made Shot,Jump Shot,2
9,PT11M00.00S,1,2,Ash,B. Ash,30,40,5,Missed,1,v,MISS Ash 5' Layup,Missed Shot,Layup Shot,3
9,PT11M00.00S,1,1,Ash,A. Ash,0,0,0,,0,h,Ash BLOCK (1 BLK),,,4
14,PT00M20.50S,2,3,Missa,C. Missa,0,0,0,,0,v,Missa Free Throw 1 of 2 (1 PTS),Free Throw,\
Free Throw 1 of 2,5
12,PT00M20.50S,2,3,Missa,C. Missa,0,0,0,,0,v,MISS Missa Free Throw 2 of 2,Free Throw,\
Free Throw 2 of 2,6"""

ESPN = """\
game_play_number,type_text,text,period_number,clock_display_value,scoring_play,score_value,team_id,\
athlete_id_1,shooting_play,coordinate_x_raw,coordinate_y_raw,game_id,season,home_team_id,qtr,time,\
half,game_date
1,Jumpball,Tip,1,10:00,FALSE,0,5,70,FALSE,-214748340,-214748365,401,2031,5,1,10:00,1,2031-06-01
2,Jump Shot,Al Ash misses 5-foot jumper,1,9:30,FALSE,0,5,70,TRUE,28,4,401,2031,5,1,9:30,1,2031-06-01
3,Defensive Rebound,Team rebound,1,9:28,FALSE,0,6,NA,FALSE,NA,NA,401,2031,5,1,9:28,1,2031-06-01
4,Layup Shot,Bo Lee makes layup,1,36.4,TRUE,2,6,71,TRUE,-214748340,0,401,2031,5,1,36.4,1,2031-06-01
5,Free Throw - 1 of 2,Bo Lee makes it,2,8:00,TRUE,1,6,71,TRUE,25,0,401,2031,5,2,8:00,1,2031-06-01
6,Free Throw - 2 of 2,Lee misses it,2,8:00,FALSE,0,6,71,TRUE,25,0,401,2031,5,2,8:00,1,2031-06-01"""

STATCAST = """\
game_date,player_name,batter,pitcher,events,description,inning_topbot,game_pk,at_bat_number,\
pitch_number,game_year
2031-05-02,"Ash, Al",7,90,home_run,hit_into_play,Top,12,3,1,2031
2031-05-01,"Ash, Al",7,91,strikeout,swinging_strike,Bot,11,40,3,2031
2031-05-01,"Ash, Al",7,91,,foul,Bot,11,40,2,2031
2031-05-01,"Ash, Al",7,91,walk,ball,Bot,11,21,4,2031
2031-05-01,"Lee, Bo",8,91,field_out,hit_into_play,Bot,11,4,1,2031
2031-05-01,"Ash, Al",7,91,single,hit_into_play,Bot,11,3,2,2031"""


def frame(text):
    return pd.read_csv(io.StringIO(text))


def rows(table, columns):
    return table[columns.split()].to_numpy().tolist()


@pytest.fixture(params=["frame", "file", "saved by R", "reversed"])
def read(request, tmp_path):
    def read(text, **options):
        source = frame(text)[:: -1 if request.param == "reversed" else 1]
        if request.param != "frame":
            blank = "NA" if request.param == "saved by R" else ""
            source.to_csv(source := tmp_path / "a.csv", index=False, na_rep=blank)
        return read_any(source, options)[0]

    return read


def test_version_2(read):
    assert rows(read(V2), "home made three") == [[1, 1, 1], [0, 0, 0], [1, 0, 0]]
    throws = read(V2, free_throws=True)
    assert throws["player home minute made scorediff last30 ft2 ft3 trip".split()].to_dict(  # noqa: SIM905
        "list"
    ) == {
        "player": ["Bo Lee (2)"] * 4 + ["Bo Lee (3)"],
        "home": [0, 0, 0, 0, 1],
        "minute": [0.5, 11.5, 11.5, 11.5, 49],
        "made": [0, 1, 0, 1, 1],
        "scorediff": [0, -3, -2, -2, 1],
        "last30": [0, 1, 1, 1, 0],
        "ft2": [0, 0, 1, 0, 0],
        "ft3": [0, 0, 0, 1, 0],
        "trip": [1, 2, 2, 2, 1],
    }


def test_tied_events_follow_the_file_unless_it_was_sorted():
    raw = frame(V2)
    sources = [raw.assign(EVENTNUM=raw.EVENTNUM.to_numpy()[::-1])]
    for source in sources + [raw.sample(frac=1, random_state=seed) for seed in range(3)]:
        assert hh.read_shots(source, free_throws=True).ft2.tolist() == [0, 0, 1, 0, 0]


@pytest.mark.parametrize(
    ("column", "value"),
    [("SCORE", "1-Mar"), ("PCTIMESTRING", "late"), ("PERIOD", None), ("EVENTMSGTYPE", "foul")],
)
def test_an_unreadable_cell_names_its_column(column, value):
    raw = frame(V2).astype(object)
    raw.loc[5, column] = value
    with pytest.raises(hh.ReadError, match=column):
        hh.read_shots(raw, free_throws=True)


def test_version_3(read):
    shots = rows(read(V3), "player minute made three distance home")
    assert shots == [["A. Ash", 0.5, 1, 1, 23, 1], ["B. Ash", 1, 0, 0, 5, 0]]
    assert rows(read(V3, free_throws=True), "made ft2 last30") == [[1, 0, 1], [0, 1, 1]]
    assert len(read(V3, outcome="shotResult")) == 2


def test_the_live_feed_and_version_3_as_json(tmp_path):
    common = {"period": 1, "personId": 7, "playerName": "Ash", "qualifiers": ["2ndchance"]}
    actions = [
        {"clock": "PT11M00.00S", "actionType": "3pt", "isFieldGoal": 1, "shotResult": "Made"},
        {"clock": "PT10M00.00S", "actionType": "rebound", "isFieldGoal": 0},
        {"clock": "PT09M00.00S", "actionType": "2pt", "isFieldGoal": 1, "shotResult": "Missed"},
        {"clock": "PT08M00.00S", "actionType": "freethrow", "isFieldGoal": 0, "shotResult": "Made"},
    ]
    actions = [common | action | {"orderNumber": i} for i, action in enumerate(actions)]
    paths = [tmp_path / f"{game}.json" for game in (2, 1)]
    for path in paths:
        game = {"gameId": f"00299{path.stem}", "actions": actions}
        path.write_text(json.dumps({"meta": {"version": 1}, "game": game}))
    assert rows(hh.read_shots(paths[0]), "minute made three") == [[1, 1, 1], [3, 0, 0]]
    assert rows(hh.read_shots(paths, free_throws=True), "game made") == [
        ["002991", 1],
        ["002992", 1],
    ]


def test_a_shot_chart_as_the_api_answers(tmp_path):
    header = "GAME_ID GAME_EVENT_ID PLAYER_ID PLAYER_NAME PERIOD MINUTES_REMAINING "
    header += "SECONDS_REMAINING EVENT_TYPE SHOT_TYPE SHOT_ZONE_BASIC SHOT_DISTANCE LOC_X LOC_Y "
    header += "SHOT_MADE_FLAG GAME_DATE"
    shots = [
        ["001", 9, 7, "Ash", 2, 6, 0, "Made Shot", "3PT Field Goal", "Corner", 23, -230, 5, 1],
        ["001", 4, 7, "Ash", 1, 9, 30, "Missed Shot", "2PT Field Goal", "Paint", 5, 30, 40, 0],
    ]
    chart = {"name": "Shot_Chart_Detail", "headers": header.split()}
    averages = {"name": "LeagueAverages", "headers": ["FGA", "FGM"], "rowSet": [[9, 4]]}
    answer = {"resultSets": [chart | {"rowSet": [s + ["20310105"] for s in shots]}, averages]}
    (tmp_path / "a.json").write_text(json.dumps({"parameters": {"PlayerID": 7}, **answer}))
    read = hh.read_shots(tmp_path / "a.json")
    assert rows(read, "minute made distance three x y zone") == [
        [2.5, 0, 5, 0, 3, 4, "Paint"],
        [18, 1, 23, 1, -23, 0.5, "Corner"],
    ]
    assert set(read.date) == {pd.Timestamp("2031-01-05")}


def test_a_seasons_chart_has_a_miss_before_its_tip_in():
    made = ["FALSE", "TRUE", "FALSE", None]
    raw = pd.DataFrame({"QUARTER": [2, 1, 1, 1], "MINS_LEFT": [12, 0, 0, 5], "SHOT_MADE": made})
    shots = hh.read_shots(raw.assign(PLAYER_NAME="Ash", SECS_LEFT=0, LOC_X=1.0, LOC_Y=6.25))
    np.testing.assert_array_equal(shots.made, [np.nan, 0, 1, 0])
    assert set(shots.x) == set(shots.y) == {1}


def test_a_tracking_log():
    raw = pd.DataFrame({"GAME_CLOCK": ["0:30", "9:00"], "SHOT_RESULT": ["made", "missed"]})
    raw = raw.assign(PERIOD=2, SHOT_DIST=[24, 3], PTS_TYPE=[3, 2], LOCATION="A")
    shots = rows(hh.read_shots(raw), "minute made distance three home")
    assert shots == [[15, 0, 3, 0, 0], [23.5, 1, 24, 1, 0]]


def test_espn(read):
    shots = read(ESPN, period_minutes=10)
    assert rows(shots, "player made home") == [[70, 0, 1], [71, 1, 0]]
    assert shots.minute.tolist() == pytest.approx([0.5, 10 - 36.4 / 60])
    np.testing.assert_array_equal(shots.distance, [5, np.nan])
    assert rows(read(ESPN, free_throws=True), "made ft2") == [[1, 0], [0, 1]]
    assert len(read(ESPN, outcome="scoring_play")) == 2


@pytest.mark.parametrize(("start", "minute"), [("12:00", 16), ("10:00", 12), ("20:00", 32)])
def test_the_clock_shows_the_league(start, minute):
    games = [frame(ESPN.replace("10:00", start)).assign(game_id=game) for game in range(40)]
    throws = hh.read_shots(pd.concat(games), free_throws=True)
    assert set(throws.minute) == {minute}


def test_statcast(read):
    assert rows(read(STATCAST), "player game made home") == [
        ["Ash, Al", 11, 1, 1],
        ["Lee, Bo", 11, 0, 1],
        ["Ash, Al", 11, 0, 1],
        ["Ash, Al", 12, 1, 0],
    ]
    assert read(STATCAST, made=["walk", "single"]).made.tolist() == [1, 0, 1, 0, 0]
    pitches = read(STATCAST, player="pitcher", outcome="description", made="foul")
    assert rows(pitches, "player made")[2:] == [[91, 0], [91, 1], [91, 0], [90, 0]]


def test_a_search_for_a_pitcher_does_not_name_the_batters():
    assert set(hh.read_shots(frame(STATCAST).assign(player_name="Cy")).player) == {7, 8}


def test_a_game_log(tmp_path):
    fields = [0, 1, 3, 6, 9, 10, 11, 16]
    games = [
        [20210502, 2, "AAA", "HHH", 1, 2, 39, "HHH01"],
        [20210502, 1, "AAA", "HHH", 5, 3, 54, "HHH01"],
        [20210501, 0, "HHH", "AAA", 0, 4, 58, "AAA07"],
    ]
    log = pd.DataFrame(games, columns=fields).reindex(columns=range(161))
    log.to_csv(tmp_path / "gl.txt", header=False, index=False)
    for source in (log, tmp_path / "gl.txt"):
        games = hh.read_games(source).query("team == 'AAA'")
        assert rows(games, "game season opponent home runs runs_allowed innings park") == [
            [1, 2021, "HHH", 1, 4, 0, 10, "AAA07"],
            [2, 2021, "HHH", 0, 5, 3, 9, "HHH01"],
            [3, 2021, "HHH", 0, 1, 2, 7, "HHH01"],
        ]


def test_retrosheets_table_of_games(read):
    games = read(
        "gid,visteam,hometeam,site,date,number,vruns,hruns,season\n"
        "HHH202105022,AAA,HHH,HHH01,20210502,2,1,2,2021\n"
        "HHH202105021,AAA,HHH,HHH01,20210502,1,5,3,2021\n"
    )
    assert rows(games, "team runs home park")[:2] == [
        ["AAA", 5, 0, "HHH01"],
        ["AAA", 1, 0, "HHH01"],
    ]


@pytest.mark.parametrize("way", [1, -1])
def test_baseball_reference(read, way):
    lines = [
        ["Gm#", "Date", "", "Tm", "", "Opp", "W/L", "R", "RA"],
        ["1", '"Sunday, Apr 3"', "boxscore", "OWL", "@", "ELK", "W", "9", "0"],
        ["2", '"Monday, Apr 4"', "boxscore", "OWL", "", "YAK", "L-wo", "4", "7"],
    ]
    games = read("".join(",".join(line[::way]) + "\n" for line in lines))
    assert rows(games, "runs opponent home") == [[9, "ELK", 0], [4, "YAK", 1]]


def test_the_format_that_the_book_adds(monkeypatch):
    page = (Path(__file__).parents[2] / "book" / "files.md").read_text(encoding="utf-8")
    ((name, entry),) = tomllib.loads(page.split("```toml")[1].split("```")[0]).items()
    monkeypatch.setitem(FORMATS, name, entry)
    log = {"Bowman": "Ada", "End no": [2, 1, 1], "Arrow no": [1, 2, 1], "Gold": [1, 1, 0]}
    shots = hh.read_shots(pd.DataFrame(log).assign(range_inches=720))
    assert shots[["player", "made", "distance"]].to_numpy().tolist() == [
        ["Ada", made, 60] for made in (0, 1, 1)
    ]


def test_a_runner_put_out_is_no_at_bat_and_a_batter_who_interferes_is_one():
    events = ["single", "runner_double_play", "batter_interference", "catcher_interf"]
    pitches = pd.DataFrame({"game_pk": 1, "at_bat_number": range(4), "batter": 7, "events": events})
    assert hh.read_shots(pitches).events.tolist() == ["single", "batter_interference"]
