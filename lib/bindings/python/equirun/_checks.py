"""Checks of parameters' types. The C++ library checks most of their ranges."""

import copy
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

RandomState = int | np.random.RandomState | None


def whole(name: str, value: object, least: int = 0, most: int = 2**32 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
    return int(value)


def real(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not np.isfinite(float(value)):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be a string, not {value!r}")
    return encodable(name, value)


def encodable(name: str, value: str) -> str:
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise ValueError(f"{name} has half of a surrogate pair, at character {error.start}") from None
    return value


def texts(name: str, values: object) -> list[str]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a list of strings, not {reprlib.repr(values)}")
    listed = list(values)
    for index, value in enumerate(listed):
        if not isinstance(value, str) or not value.isascii():
            text(f"{name}[{index}]", value)
    return listed


def kept_texts(name: str, values: object) -> list[str]:
    """For a parameter, which is read again at each fit."""
    if isinstance(values, Iterator):
        raise ValueError(f"{name} must be a list, and not an iterator, which can be read only once")
    return texts(name, values)


def require_sound(name: str, array: Any) -> None:
    """Refuses what NumPy would pass over, and what SciPy would crash on."""
    if np.ma.is_masked(array):
        raise ValueError(f"{name} has masked values; fill them, or leave them out")
    if sparse.issparse(array) and hasattr(array, "check_format"):
        try:
            copy.copy(array).check_format(full_check=True)
        except ValueError as error:
            raise ValueError(f"{name} is a damaged sparse matrix: {error}") from None


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def seed(random_state: object) -> int:
    """A number is the command's --seed. Anything else draws one, as scikit-learn does."""
    if isinstance(random_state, Integral):
        return whole("random_state", random_state, 0, 2**64 - 1)
    return int(check_random_state(random_state).randint(2**63, dtype=np.int64))
