"""Recompute the results that the repository keeps, for the front page and the README."""

from pathlib import Path

import matplotlib as mpl

import hothand as hh

BOOK = Path(__file__).parent

if __name__ == "__main__":
    hh.published.scorecard().to_csv(BOOK / "scorecard.csv", index=False)
    verdict = hh.published.verdict()
    verdict.to_csv(BOOK / "verdict.csv", index=False)
    hh.plots.style()
    mpl.rc("svg", hashsalt="hothand")  # The same ids every time.
    hh.plots.verdict(verdict).savefig(BOOK / "_static/verdict.svg", metadata={"Date": None})
