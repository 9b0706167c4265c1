"""From arrays and frames to the library's tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _core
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


def code_categories(X: Any) -> Coded:
    """A missing category becomes NaN, to be refused as a missing number is."""
    if not hasattr(X, "iloc") or X.ndim != 2 or all(dtype.kind in "biuf" for dtype in X.dtypes):
        return Coded(X, {})
    coded = Coded(X.infer_objects().copy(), {})
    for index, (name, column) in enumerate(list(coded.rows.items())):
        if column.dtype.kind in "mM":
            raise ValueError(f"the column {name!r} holds times; turn them into numbers, or leave it out")
        if column.dtype.kind in "OSU":
            codes, values = column.factorize()
            coded.categories[index] = [label_text(value) for value in values]
            coded.rows.isetitem(index, np.where(codes < 0, np.nan, codes))
    return coded
