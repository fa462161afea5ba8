from ._scorecard import scorecard as scorecard
