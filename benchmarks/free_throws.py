"""The free-throw fit, from data frame to standard errors, beside TMB and glmmTMB.

The peers approximate the likelihood by Laplace's method, so their answers are near ours and not
equal to them.
"""

from collections.abc import Iterator

import pandas as pd

import hothand as hh
from hothand.published._free_throws import FORMULA

from .harness import PEERS, Race, agree, best_time, environment, run_peer


def paper_sample() -> pd.DataFrame:
    """Load the paper's 44 players."""
    return hh.datasets.frequent_shooters(hh.datasets.free_throws(), key="short_name")


def form_model(throws: pd.DataFrame) -> hh.FormModel:
    """Specify the paper's model."""
    return hh.FormModel(FORMULA, throws, time="minute", by=["player", "game"])


def run(quick: bool) -> Iterator[Race]:
    """Race each peer."""
    throws = paper_sample()
    if quick:
        throws = throws[throws.player.isin(throws.player.value_counts().index[:4])]

    def fit() -> tuple[hh.FormFit, pd.DataFrame]:
        fitted = form_model(throws).fit()
        return fitted, fitted.summary()

    seconds, (ours, summary) = best_time(fit)

    # The peers get their rows sorted and numbered, free of charge.
    ordered = throws.sort_values(["player", "game", "minute"], kind="stable").assign(
        sequence=lambda rows: rows.groupby(["player", "game"], observed=True).ngroup(),
        player=lambda rows: rows.player.cat.codes,
    )
    columns = ["sequence", "minute", "made", "player", "home", "scorediff", "last30", "ft2", "ft3"]
    problem = {
        "throws": ordered[columns].to_dict("list"),
        "formula": FORMULA,
        "template": str(PEERS / "free_throws.cpp"),
    }
    programs = environment("tmb", conda=["r-tmb", "r-glmmtmb", "r-jsonlite", "r-rcppeigen"])
    coefficients = summary.drop(["theta", "sigma"])
    for peer, target in [("TMB", 50)] if quick else [("TMB", 50), ("glmmTMB", None)]:
        theirs = run_peer(programs / "Rscript", "free_throws.R", problem | {"peer": peer})
        agree("standard errors", coefficients.std_error, theirs["std_error"], within=0.005)
        checks = [
            agree("coefficients", coefficients.estimate, theirs["beta"], within=0.02),
            agree("SD of form", ours.sd, theirs["sd"], within=0.15 * ours.sd),
        ]
        yield Race(
            f"Free-throw fit, {len(throws):,} throws",
            f"{peer} {theirs['version']}",
            seconds,
            theirs["seconds"],
            "; ".join(checks),
            target,
            {"R": theirs["r"]},
        )
