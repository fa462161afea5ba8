"""Shot quality: each shot's make probability, from a model that never saw that shot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hothand._core.checks import listed, require_choice, require_columns, require_count
from hothand._core.random import Seed
from hothand._core.threads import parallel_map
from hothand.streaks._allowances import design, term
from hothand.streaks._record import codes_of, outcomes, probabilities

_MANY_SHOTS = 20_000  # With fewer, trees underfit.
_MIN_EACH = 10  # Makes, and misses, that a model needs to learn from.
_PRIOR_SD = 10**0.5  # Of a logistic coefficient. scikit-learn's is 1, so the columns are scaled.


def _features(table: pd.DataFrame, model: str) -> tuple[Any, list[bool]]:
    """Encode the columns for `model`, and say which of them are categories."""
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

    is_label = [not pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes]
    values = np.empty(table.shape, np.float32)
    for i, (name, column) in enumerate(table.items()):
        values[:, i] = pd.factorize(column, sort=True)[0] if is_label[i] else column.astype(float)
        if np.isinf(values[:, i]).any() or column.isna().all():
            raise ValueError(f"Column {name!r} is all blank, or holds an infinite value.")
    if model == "logistic":
        terms = [term(column) for _, column in table.items()]
        return design(terms, len(table)) * _PRIOR_SD, is_label
    if model == "boosting":
        if any(is_label):  # The trees take 255 categories, so the rarest share one.
            encoder = OrdinalEncoder(max_categories=255)
            values[:, is_label] = encoder.fit_transform(values[:, is_label])
        return values, is_label
    encoder = make_column_transformer(
        (OneHotEncoder(), is_label),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
        sparse_threshold=1,
    )
    return encoder.fit_transform(values).astype(np.float32), is_label


def _learner(model: str, is_label: list[bool], n: int, seed: int) -> Any:
    if model == "logistic":
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression(max_iter=1000)
    if model == "network":
        from sklearn.neural_network import MLPClassifier

        return MLPClassifier(
            (250, 250, 250, 250),
            batch_size=min(1024, n // 8),
            early_stopping=True,
            n_iter_no_change=2,
            random_state=seed,
        )
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(
        learning_rate=0.2,
        max_leaf_nodes=12,
        min_samples_leaf=min(200, n // 5),
        l2_regularization=10,
        categorical_features=is_label,
        early_stopping=True,
        n_iter_no_change=5,
        random_state=seed,
    )


def shot_quality(
    shots: pd.DataFrame,
    columns: str | Sequence[str],
    *,
    by: str = "game",
    model: str | None = None,
    rng: Seed = None,
    outcome: str = "made",
) -> pd.Series:
    """Estimate each shot's make probability out of sample, by cross-fitting.

    The games, or seasons, are dealt into two halves, and each half is predicted by a model
    fitted to the other. If there is only one game, its shots are dealt singly.

    Parameters
    ----------
    shots : DataFrame
        One row a shot. A shot with a blank outcome is predicted but not learnt from.
    columns : str or list of str
        What is known as the shot is released. Numbers are read as amounts and all else as
        categories; blanks are allowed. For `streak_test`, leave the player out: the test allows
        for his skill itself, and two different estimates of it look like good and bad nights.
    by : str
        The column whose values stay together, such as "game" or "season".
    model : {"logistic", "boosting", "network"}, optional
        An additive logistic regression on splines, which is the default below 20,000 shots;
        gradient-boosted trees, the default from there on; or the in-game paper's network of four
        layers of 250 rectified linear units. The last two stop early, on a tenth of their shots.
    rng : int or Generator, optional
        Seeds the halves and the models.
    outcome : str
        The column of 1s and 0s.

    Returns
    -------
    Series
        ``probability``, on the index of `shots`.

    See Also
    --------
    reliability_curve : Checks the probabilities.
    streak_test : Takes them, or fits an additive model itself.

    References
    ----------
    Pelechrinis, K. and Winston, W. (2022). The hot hand in the wild. *PLOS ONE*, e0261890.

    Examples
    --------
    >>> import hothand as hh, numpy as np, pandas as pd
    >>> shots = pd.DataFrame({"game": np.arange(4000) // 20, "layup": np.arange(4000) % 2})
    >>> shots["made"] = np.random.default_rng(0).random(4000) < 0.3 + 0.4 * shots["layup"]
    >>> hh.shot_quality(shots, "layup", rng=0).groupby(shots["layup"]).mean().round(1).tolist()
    [0.3, 0.7]
    """
    from scipy.special import expit, logit
    from threadpoolctl import ThreadpoolController

    names = list(dict.fromkeys(listed(columns)))
    require_columns(shots, [*names, by, outcome])
    model = model or ("logistic" if len(shots) < _MANY_SHOTS else "boosting")
    require_choice("model", model, ("logistic", "boosting", "network"))
    if not names or outcome in names:
        raise ValueError(
            f"columns must name what predicts {outcome!r}, and not {outcome!r} itself."
        )
    made = outcomes(shots[outcome])
    codes, labels = codes_of(shots[by])
    if len(labels) < 2:
        codes, labels = np.arange(len(shots)), shots.index
    generator = np.random.default_rng(rng)
    half = generator.permutation(len(labels))[codes] % 2
    seeds = generator.integers(2**31, size=2)
    features, is_label = _features(shots[names], model)
    pools = ThreadpoolController()  # On a worker, its scan of libraries can deadlock with NumPy.

    def predict(fold: int) -> np.ndarray:
        train = (half != fold) & ~np.isnan(made)
        if min(np.sum(made[train] == 1), np.sum(made[train] == 0)) < _MIN_EACH:
            raise ValueError(
                f"Too few shots to fit shot quality: each half of the {by!r} values needs "
                f"{_MIN_EACH} makes and {_MIN_EACH} misses."
            )
        learner = _learner(model, is_label, int(train.sum()), int(seeds[fold]))
        with pools.select(user_api="openmp").limit(limits=1):
            learner.fit(features[train], made[train])
            return learner.predict_proba(features[half == fold])[:, 1].astype(float)

    result = np.empty(len(shots))
    with pools.select(user_api="blas").limit(limits=1):
        for fold, values in enumerate(parallel_map(predict, (0, 1))):
            result[half == fold] = values

    # When one half is luckier, each model is off in opposite directions, which in a small sample
    # looks like good and bad nights. Random halves are alike, so give them the same level.
    if len(labels) > 2:
        log_odds = logit(np.clip(result, 1e-6, 1 - 1e-6))
        level = np.bincount(half, log_odds) / np.bincount(half)
        result = expit(log_odds - level[half] + log_odds.mean())
    return pd.Series(result, index=shots.index, name="probability")


def reliability_curve(made: ArrayLike, probability: ArrayLike, *, n_bins: int = 20) -> pd.DataFrame:
    """Compare predicted and observed make rates, in bins of predicted probability.

    Parameters
    ----------
    made, probability : array-like
        Outcomes and predictions, in the same order. Shots with a blank in either are left out.
    n_bins : int
        The number of equal bins from 0 to 1.

    Returns
    -------
    DataFrame
        One row for each bin that holds shots: ``n``, mean ``predicted`` and ``observed`` rates,
        and Jeffreys' 95% interval for the observed rate, ``low`` to ``high``.

    See Also
    --------
    shot_quality : Fits the probabilities.

    Examples
    --------
    >>> import hothand as hh
    >>> hh.reliability_curve([0, 1, 1, 1], [0.2, 0.4, 0.8, 0.8], n_bins=2).iloc[:, :3]
         n  predicted  observed
    bin
    0    2        0.3       0.5
    1    2        0.8       1.0
    """
    from scipy.special import betaincinv

    require_count("n_bins", n_bins, high=1000)
    y, p = pd.Series(made, name="made"), pd.Series(probability, name="probability")
    if len(y) != len(p):
        raise ValueError(f"There are {len(y):,} outcomes but {len(p):,} probabilities.")
    shots = pd.DataFrame({"predicted": probabilities(p), "observed": outcomes(y)}).dropna()
    bins = shots.groupby((shots["predicted"] * n_bins).clip(upper=n_bins - 1).astype(int))
    table = bins.mean().rename_axis("bin")
    table.insert(0, "n", bins.size())
    makes, misses = table["n"] * table["observed"], table["n"] * (1 - table["observed"])
    low, high = (betaincinv(makes + 0.5, misses + 0.5, tail) for tail in (0.025, 0.975))
    return table.assign(low=low.where(makes > 0, 0.0), high=high.where(misses > 0, 1.0))
