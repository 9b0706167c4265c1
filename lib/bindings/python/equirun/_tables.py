"""From arrays and frames to the library's tables."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Number
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _core
from ._calls import warn
from ._checks import require_sound
from ._context import PathLike
from ._labels import label_text, number_classes

CHECKS: dict[str, Any] = {"dtype": [np.float64, np.float32], "order": "C", "accept_sparse": "csr"}
"""For scikit-learn's checks of X."""


@dataclass
class Coded:
    """Rows in which a frame's categories have become numbers, which index their names."""

    rows: Any
    categories: dict[int, list[str]]

    def arrays(
        self,
        checked: Any,
        targets: NDArray[Any] | None = None,
        classes: NDArray[Any] | None = None,
        known: Sequence[str] = (),
    ) -> _core.Arrays:
        """`checked` is `rows`, as scikit-learn's checks return them. `known` are the model's labels."""
        features = checked.toarray(order="C") if sparse.issparse(checked) else checked
        values = np.empty((len(features), 0)) if targets is None else targets.reshape(len(targets), -1)
        codes, labels = (np.empty(0, np.uint32), []) if classes is None else number_classes(classes, known)
        return _core.Arrays(features, self.categories, np.ascontiguousarray(values, np.float64), codes, labels)


def is_path(X: object) -> TypeGuard[PathLike]:
    return isinstance(X, str | os.PathLike)


def column_names(features: Sequence[str] | None, y: Any, checked: NDArray[Any]) -> list[str]:
    """The features' and then the targets', or none if the features have none. `checked` is `y` as an array."""
    if features is None:
        return []
    count = checked.shape[1] if checked.ndim == 2 else 1
    usual = ["target"] if count == 1 else [f"target_{index}" for index in range(count)]
    given = list(getattr(y, "columns", [getattr(y, "name", None)] * count))
    return [*features, *(name if isinstance(name, str) else other for name, other in zip(given, usual, strict=True))]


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
