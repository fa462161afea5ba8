import re
from pathlib import Path

import pandas as pd
import pytest

import hothand as hh

RECORD = Path(__file__).parents[2] / "book" / "scorecard.csv"
# How far a number may move between machines. Trained shot models depend on the processor's
# rounding, and the paper's test then moves as it does with its seed.
SLACK = {
    "Accuracy of the network": 0.4,
    "League effect after one make, points": 0.2,
    "More hot players than chance gives, by the paper's test": 8,
    "The same, by a test that holds its size": 2,
}


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text.replace(",", ""))]


@pytest.mark.data
def test_the_record_is_what_the_real_data_gives():
    """`make record` brings it up to date."""
    recorded, card = pd.read_csv(RECORD, dtype=str), hh.published.scorecard()
    assert card.iloc[:, :3].to_numpy().tolist() == recorded.iloc[:, :3].to_numpy().tolist()
    for row, kept in zip(card.itertuples(), recorded.itertuples(), strict=True):
        slack = SLACK.get(row.quantity, 0)
        assert numbers(row.ours) == pytest.approx(numbers(kept.ours), rel=0.002, abs=slack)
        assert row.verdict == kept.verdict or row.quantity == "Accuracy of the network"


def test_an_unknown_study_is_named():
    with pytest.raises(ValueError, match="'cricket'"):
        hh.published.scorecard("cricket")
