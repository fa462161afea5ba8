"""The report on momentum in the runs of the 2024 Detroit Tigers (STATS 531/631, 2025)."""

import math
from collections.abc import Iterator

import pandas as pd
from scipy import special

from hothand.datasets import featured, team_games
from hothand.form import FormModel
from hothand.published._grade import Row, grade, grade_gap

TITLE = "Tigers runs"
MODELS = {
    "Static Poisson": ("poisson", "none"),
    "AR(1) Poisson": ("poisson", "ar1"),
    "Static negative binomial": ("negative_binomial", "none"),
    "AR(1) negative binomial": ("negative_binomial", "ar1"),
}


def tigers_report() -> dict[str, pd.Series]:
    """Return the values that the Tigers report gives.

    Returns
    -------
    dict of Series
        ``"runs"`` is its summary of runs a game, and ``"loglik"`` each model's maximum.
        ``"searches"`` has the smallest effective sample size at the starting point (``ess``),
        and from the report's saved output the best log-likelihood of its ``local`` search and of
        its ``profile`` of phi.

    Examples
    --------
    Form gains about 40 units of log-likelihood, and so does a negative binomial with no form:

    >>> import hothand as hh
    >>> loglik = hh.published.tigers_report()["loglik"]
    >>> (loglik - loglik["Static Poisson"]).round()
    Static Poisson               0.0
    AR(1) Poisson               40.0
    Static negative binomial    41.0
    AR(1) negative binomial     41.0
    dtype: float64
    """
    summary = ["min", "25%", "50%", "mean", "75%", "max"]
    return {
        "runs": pd.Series([0, 2, 4, 4.21, 6, 15], index=summary),
        "loglik": pd.Series([-437.50, -397.81, -396.46, -396.46], index=list(MODELS)),
        "searches": pd.Series({"ess": 1648.53, "local": -436.7, "profile": -437.46}),
    }


def tigers_model() -> FormModel:
    """Return the report's primary model: Poisson runs, and AR(1) form that starts at 0."""
    games = team_games(seasons=[2024])
    return FormModel(
        "runs ~ I(opponent_strength - 4.6)",
        games[games.team == featured("tigers")],
        family="poisson",
        process="ar1",
        time="game",
        start="zero",
    )


def compare() -> Iterator[Row]:
    """Recompute the four maxima exactly, and the report's two tests by its own chi-squared rule.

    A log-likelihood is reproduced within 0.1, about the error of a particle estimate, and close
    within 0.5. A test is reproduced if its p-value lies on the same side of the report's bound.
    """
    model, published = tigers_model(), tigers_report()["loglik"]
    ours = [model.replace(family=f, process=p).fit().loglik for f, p in MODELS.values()]
    for name, theirs, loglik in zip(MODELS, published, ours, strict=True):
        verdict = grade_gap(loglik - theirs, 0.1, 0.5)
        yield f"Log-likelihood: {name}", f"{theirs:.2f}", f"{loglik:.2f}", verdict
    for family, gain, claim, (low, high) in [
        ("Poisson", ours[1] - ours[0], "< 0.001", (0, 0.001)),
        ("negative binomial", ours[3] - ours[2], "not significant", (0.05, math.inf)),
    ]:
        pvalue = special.chdtrc(2, 2 * max(gain, 0))
        shown = "< 0.001" if pvalue < 0.001 else f"{pvalue:.2f}"
        yield f"AR(1) against static, {family}: p-value", claim, shown, grade(low <= pvalue < high)
