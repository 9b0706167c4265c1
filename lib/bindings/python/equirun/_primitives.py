"""Sort and scan of NumPy arrays, on a device."""

from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._calls import call
from ._checks import choice, flag, require_sound
from ._context import Where


def _vector(name: str, given: ArrayLike, kinds: str, what: str) -> NDArray[Any]:
    require_sound(name, given)
    array = np.asarray(given)
    if array.size == 0 and not hasattr(given, "dtype"):
        array = array.astype(np.int64)
    if array.ndim != 1 or array.dtype.kind not in kinds or array.dtype.itemsize > 8:
        raise ValueError(f"{name} must be a 1-D array of {what}, not one of {array.dtype} with the shape {array.shape}")
    return array


def _copy_of_width(array: NDArray[Any], least_bytes: int) -> NDArray[Any]:
    kind = "i" if array.dtype.kind == "b" else array.dtype.kind
    return np.array(array, dtype=f"={kind}{max(array.dtype.itemsize, least_bytes)}", order="C")


@overload
def sort(keys: ArrayLike, values: None = None, *, device: Where = None) -> NDArray[Any]: ...
@overload
def sort(keys: ArrayLike, values: ArrayLike, *, device: Where = None) -> tuple[NDArray[Any], NDArray[Any]]: ...
def sort(
    keys: ArrayLike, values: ArrayLike | None = None, *, device: Where = None
) -> NDArray[Any] | tuple[NDArray[Any], NDArray[Any]]:
    """Returns the keys in ascending order, and with `values` those too, each row following its key.

    The sort is stable, and puts -0.0 before 0.0. The arguments are left as they were.
    """
    given = _vector("keys", keys, "biuf", "numbers")
    if given.dtype.kind == "f" and np.isnan(given).any():
        raise ValueError("keys must hold no NaN")
    ordered = _copy_of_width(given, 4)
    with call(device) as job:
        if values is None:
            _core.sort(job, ordered, None)
            return ordered.astype(given.dtype, copy=False)
        require_sound("values", values)
        rows = np.asarray(values)
        if rows.shape[:1] != given.shape:
            raise ValueError(f"there are {len(given)} keys, and values has the shape {rows.shape}")
        if rows.ndim == 1 and rows.dtype.kind in "iufmM" and rows.dtype.itemsize in (4, 8):
            rows = rows.copy()
            _core.sort(job, ordered, rows.view(f"u{rows.dtype.itemsize}"))
        else:
            order = np.arange(len(given), dtype=np.uint32)
            _core.sort(job, ordered, order)
            rows = rows[order]
        return ordered.astype(given.dtype, copy=False), rows


def scan(
    values: ArrayLike,
    operation: Literal["sum", "min", "max"] = "sum",
    *,
    exclusive: bool = False,
    device: Where = None,
) -> NDArray[Any]:
    """Returns the running sum, minimum or maximum of integers.

    Those of 32 or 64 bits keep their type, and their sums wrap around; narrower ones and bools become 64 bits. With
    `exclusive`, an element's own value is left out, so the first result is 0 or an extreme of the type.
    """
    given = _vector("values", values, "biu", "integers")
    running = _copy_of_width(given, 4 if given.dtype.itemsize >= 4 else 8)
    chosen = _core.Operation[choice("operation", operation, ("sum", "min", "max"))]
    with call(device) as job:
        _core.scan(job, running, chosen, flag("exclusive", exclusive))
    return running
