"""Where each public file lives, at a pinned commit, and how to recognise it."""

from typing import NamedTuple


class Source(NamedTuple):
    """A public file.

    `checksum` is ``"sha256:..."``, or ``"blob:..."`` for a git blob id. It is None for an archive
    whose bytes may vary; the table prepared from it is checked instead.
    """

    url: str
    checksum: str | None


_RAW = "https://raw.githubusercontent.com"
_CHARTS = f"{_RAW}/DomSamangy/NBA_Shots_04_24/6bbbffa9d95f0ac9411239c367b72314939db260"
_RESULTS = f"{_RAW}/kpelechrinis/HotHand-NBA-Tracking/fb88f29b75415b4b5cc5189c1cf89f4f28c06e3c"
_SPORTVU = f"{_RAW}/hwchase17/sportvu/2391c0ea3656586af14044647c4fd8debcaeef58"
_GAME_LOGS = f"{_RAW}/m-zack-k/MLB_Prediction/8d48e5dff8fe800816e40a461bb24f8b9e8f69a1"

_CHART_HASHES = {
    2014: "4a1913fb8a7612e5534178f56acdd145aefe6313d933734198c2ca20362a622b",
    2015: "73fab2570ff4c7bba446adde0c0447cb1e12cf6d7d333562c394d03f1bd8f123",
    2023: "df09e7053755f20a03c15b70de40635bf7314c2182449e0a8404bca0042250b2",
    2024: "ab46f9488d8fe5d39e9bff9725f64ea9f4dbe2617cf8373d9e3954bb6bb5bba8",
}
_RESULT_HASHES = {
    1: "406ea282f91cc2d4c8574611bb7eb176ebb0f95c31579d03b2d8000443b7f69b",
    2: "edb51da3face160a6ffcf10fb9bac40d55cec452138af11926b439341999ab8f",
    3: "ad778c35f2ccad7ce6b36240982ab8b2d49829b510ced41a828c5fd0d610b710",
    4: "13f11cd2d3756e1e579826e86570bc045c86b5e39c1af244d37b64a6a6c0c588",
}
_GAME_LOG_HASHES = {
    2021: "844f4cac5d6804ac5767b3fc6da367ab9adeaab08bf0dc6c424e22340eb2153b",
    2022: "8af74ab974a3199feb99e52d6c325937b624279bc304e97fb05ae59086853af6",
    2023: "099967b785e75d74de94f98aa67ace8074763d694644290d87a02962fc330790",
    2024: "3fe407ddf30d23913ac44e798c9d715d746565a3bb00d60523ed916e4b35519f",
}
_SPORTVU_BLOBS = {
    2013: "242feb5aeab0c578fd04d11f38dfa02d75a82fb4",
    2014: "f831e924f209c9fe27d3768afcea8362382c0337",
}

SOURCES = {
    "legacy_pbp.tar.gz": Source(
        "https://codeload.github.com/gabriel1200/legacy_pbp/tar.gz/"
        "a4fcd359260ee23241e8e4b1d99b3e663dfbfee2",
        None,
    ),
    "free_throws.rda": Source(
        f"{_RAW}/seabbs/MangoTest/0eb2c64c6666e632cf06e329cb1c2a9b5513ef19/data/free_throws.rda",
        "sha256:26b61a7ca6758d83a2261c9f39f8c3cf4e8f3b8e8fa6a476c02ffb16ca890504",
    ),
    "nba-shot-logs.zip": Source(
        f"{_RAW}/pickerxxr/Database_project_5012/c02f36c97fc34a2f05037d472f9562737dda7fef/"
        "nba-shot-logs.zip",
        "sha256:f0199aff7dfbd5d514633816f62eb10d4bf41d6e8f9cd24cd79d7520b82fbe05",
    ),
    "cornell.dta": Source(
        f"{_RAW}/joshua-benjamin-miller/suprised_by_the_hot_hand/"
        "f1cb1a63dbb4f098188c4c554d86c149e1788af2/0-RAWDATA/"
        "GilovichValloneTversky--CognitivePsychology--1985_CornellData.dta",
        "sha256:a26f348847df0cb97ee3904ae4962e61b0b6a9ff2525c24558466995da9096e4",
    ),
    "mlb-2024-asplayed.xlsx": Source(
        f"{_RAW}/ionides/531w25/092b91ecd64f607496df7425e8e6f0cad82bcabe/"
        "final_project/project02/mlb-2024-asplayed.xlsx",
        "sha256:160566a2728387de6d713d9618c628d5abac1d2607df0ff60c2d6809cca891a8",
    ),
}
for _folder, _pattern, _kind, _hashes in [
    (_CHARTS, "NBA_{}_Shots.csv.zip", "sha256", _CHART_HASHES),
    (_RESULTS, "hot_hand_k{}_thres1000.csv", "sha256", _RESULT_HASHES),
    (_GAME_LOGS, "gl{}.txt", "sha256", _GAME_LOG_HASHES),
    (_SPORTVU, "joined_shots_{}.csv", "blob", _SPORTVU_BLOBS),
]:
    for _key, _hash in _hashes.items():
        _name = _pattern.format(_key)
        SOURCES[_name] = Source(f"{_folder}/{_name}", f"{_kind}:{_hash}")

#: The number of free throws in the play-by-play archive, and their digest.
PLAY_BY_PLAY_CONTENT = (699_396, "5f1db06002d59e4e")
