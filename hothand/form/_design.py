"""From a formula and a data frame to a sparse design matrix."""

from collections.abc import Sequence

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import FormulaicError
from scipy import sparse

from hothand._core.checks import require_columns


def _reason(error: Exception) -> str:
    """Keep the first line of formulaic's message. The rest is coloured for a terminal."""
    return str(error).partition("\n")[0]


def split_formula(formula: str) -> tuple[str, formulaic.Formula]:
    """Return the outcome's column and the terms on the right of the formula."""
    try:
        parsed = formulaic.Formula(formula)
    except FormulaicError as error:
        raise ValueError(f"Cannot read the formula {formula!r}: {_reason(error)}") from error
    if any(isinstance(getattr(parsed, side, None), tuple) for side in ("lhs", "rhs")):
        raise ValueError(
            f"A formula has no '|' here: name the sequences with by=, not {formula!r}."
        )
    left = [factor for term in getattr(parsed, "lhs", ()) for factor in term.factors]
    if len(left) != 1 or left[0].eval_method.value != "lookup":
        raise ValueError(f"Write the formula as 'outcome_column ~ terms', not {formula!r}.")
    return left[0].expr, parsed.rhs


def design_matrix(
    terms: formulaic.Formula, data: pd.DataFrame, rows: np.ndarray, by: Sequence[str]
) -> tuple[sparse.csc_array, list[str], list[slice]]:
    """Build the design on the given rows of `data`.

    Returns
    -------
    matrix : scipy.sparse.csc_array
        No column is all zero for want of rows in a category.
    names : list of str
        The name of each column.
    spans : list of slice
        The columns of each term.
    """
    plain = [f.expr for term in terms for f in term.factors if f.eval_method.value == "lookup"]
    require_columns(data, plain)
    for name in plain:
        if data[name].dtype.kind in "mM":
            raise ValueError(f"Column {name!r} holds times. Make it a number to use it as a term.")
    # An attribute or a method, as in ``date.dt.month``, counts as a use of the column.
    used = {part for name in terms.required_variables for part in (name, name.split(".")[0])}
    text = " ".join(factor.expr for term in terms for factor in term.factors)
    used |= {name for name in data.columns if isinstance(name, str) and name in text}
    frame = data[[name for name in data.columns if name in used]].iloc[rows].reset_index(drop=True)
    for name in frame.columns:
        if isinstance(frame[name].dtype, pd.CategoricalDtype):
            column = frame[name].cat
            present = np.bincount(column.codes + 1, minlength=len(column.categories) + 1)[1:] > 0
            frame[name] = column.set_categories(column.categories[present])
        elif pd.api.types.is_numeric_dtype(frame[name]) and frame[name].hasnans:
            frame[name] = frame[name].astype(float)
    try:
        with np.errstate(all="ignore"):
            built = terms.get_model_matrix(frame, output="sparse", na_action="ignore", context={})
    except (FormulaicError, TypeError) as error:
        raise ValueError(f"Cannot evaluate the formula: {error}") from error
    spec = built.model_spec
    for factor, variables in spec.factor_variables.items():
        numeric = spec.encoder_state.get(factor.expr, (factor.kind,))[0].value == "numerical"
        for name in {variable.root for variable in variables} & set(frame.columns):
            if frame[name].hasnans:
                label = data.index[rows[frame[name].isna().argmax()]]
                raise ValueError(f"Column {name!r} is blank in row {label}, which has an outcome.")
            if numeric and name in by and pd.api.types.is_numeric_dtype(frame[name]):
                raise ValueError(
                    f"Column {name!r} labels sequences, but the formula uses it as a number. "
                    f"Write C({name}) for one coefficient a label."
                )
    matrix, names = sparse.csc_array(built.__wrapped__, dtype=float), list(spec.column_names)
    bad = np.flatnonzero(~np.isfinite(matrix.data))
    if len(bad):
        name = names[np.searchsorted(matrix.indptr, bad[0], side="right") - 1]
        raise ValueError(f"The term {name!r} is infinite or undefined in some rows.")
    matrix.eliminate_zeros()
    # An interaction of categories has a column for each combination, seen in the data or not.
    keep = (np.diff(matrix.indptr) > 0) | np.array([not n.endswith("]") for n in names], dtype=bool)
    position = np.concatenate([[0], keep.cumsum()])
    spans = [slice(position[s.start], position[s.stop]) for s in spec.term_slices.values()]
    kept = [name for name, wanted in zip(names, keep, strict=True) if wanted]
    return matrix if keep.all() else matrix[:, keep], kept, spans
