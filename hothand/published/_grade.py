"""One row of the scorecard, and the words for its verdict."""

#: The quantity, its published value, our value and the verdict.
type Row = tuple[str, str, str, str]


def grade(agrees: bool, *, close: bool = False) -> str:
    """Say whether a result is reproduced, close, or neither."""
    return "reproduced" if agrees else "close" if close else "not reproduced"


def grade_gap(gap: float, agrees_within: float, close_within: float) -> str:
    """Grade a number by how far ours lies from the published one."""
    return grade(abs(gap) <= agrees_within, close=abs(gap) <= close_within)
