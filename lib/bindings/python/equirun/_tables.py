"""From arrays and frames to the library's tables."""

import re
from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _core
from ._calls import warn
from ._checks import require_sound
from ._labels import label_text

CHECKS: dict[str, Any] = {"dtype": [np.float64, np.float32], "order": "C", "accept_sparse": "csr"}
"""For scikit-learn's checks of X."""


@dataclass
class Coded:
    """Rows in which a frame's categories have become numbers, which index their names."""

    rows: Any
    categories: dict[int, list[str]]

    def table(self, checked: Any, targets: NDArray[Any] | None = None) -> _core.Table:
        """`checked` is `rows`, as scikit-learn's checks return them."""
        features = checked.toarray(order="C") if sparse.issparse(checked) else checked
        if targets is not None:
            targets = np.ascontiguousarray(targets.reshape(len(targets), -1), dtype=np.float64)
        return _core.Table(features, self.categories, targets)


def code_categories(X: Any, typing: bool = False) -> Coded:
    """A missing category becomes NaN, to be refused as a missing number is. With `typing`, these rows fix the types."""
    require_sound("X", X)
    if not hasattr(X, "iloc") or X.ndim != 2 or all(dtype.kind in "biuf" for dtype in X.dtypes):
        return Coded(X, {})
    coded = Coded(X.infer_objects().copy(), {})
    for index, (name, column) in enumerate(list(coded.rows.items())):
        if column.dtype.kind in "mM":
            raise ValueError(f"the column {name!r} holds times; turn them into numbers, or leave it out")
        if column.dtype.kind not in "OSU":
            continue
        codes, values = column.factorize()
        declared = column.dtype.name == "category"
        if not declared and all(isinstance(value, Number) for value in values):  # Such as a database's Decimals.
            coded.rows.isetitem(index, np.append(np.array(values, dtype=float), np.nan)[codes])
            continue
        names = coded.categories[index] = [label_text(value) for value in values]
        coded.rows.isetitem(index, np.where(codes < 0, np.nan, codes))
        if (
            typing
            and not declared
            and 2 * sum(bool(re.fullmatch(r"[-+]?[\d.,]+", each)) for each in names) > len(names)
        ):
            warn(
                f"the column {name!r} holds numbers as strings, so each is a category; "
                "pandas.to_numeric makes them numbers, and astype('category') says that they are none"
            )
    return coded
