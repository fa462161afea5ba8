"""The headline results of every study, published against reproduced."""

from importlib import import_module

import pandas as pd

from .._core.checks import require_choice

#: Each has a module, with a `TITLE` and a function `compare` that gives its rows.
STUDIES = ("cornell", "free_throws", "shots", "tigers")


def scorecard(*studies: str) -> pd.DataFrame:
    """Recompute each study's headline results and set them beside the published ones.

    This loads the data and fits the models, which takes up to a minute.

    Parameters
    ----------
    *studies : {"cornell", "free_throws", "shots", "tigers"}
        By default, all four.

    Returns
    -------
    DataFrame
        One row a result, all as text: ``study``, ``quantity``, ``published``, ``ours`` and
        ``verdict``.

    Examples
    --------
    >>> import hothand as hh
    >>> card = hh.published.scorecard("cornell")
    >>> card.published.tolist()  # Ours are in card.ours.
    ['no evidence', '+13', '1']
    """
    for study in studies:
        require_choice("A study", study, STUDIES)
    modules = [import_module(f"._{study}", __package__) for study in studies or STUDIES]
    rows = [(module.TITLE, *row) for module in modules for row in module.compare()]
    return pd.DataFrame(rows, columns=["study", "quantity", "published", "ours", "verdict"])
