from pathlib import Path

import pandas as pd
import pytest

import hothand as hh

RECORD = Path(__file__).parents[2] / "book" / "scorecard.csv"


@pytest.mark.data
def test_the_record_is_what_the_real_data_gives():
    recorded = pd.read_csv(RECORD, dtype=str, keep_default_na=False)
    assert hh.published.scorecard().to_dict("records") == recorded.to_dict("records"), "make record"


def test_an_unknown_study_is_named():
    with pytest.raises(ValueError, match="'cricket'"):
        hh.published.scorecard("cricket")
