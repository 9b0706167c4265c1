"""Checks of parameters' types. The C++ library checks most of their ranges."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real

import numpy as np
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
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{name} must be a list of strings, not {values!r}")
    listed = list(values)
    for index, value in enumerate(listed):
        if not isinstance(value, str) or not value.isascii():
            text(f"{name}[{index}]", value)
    return listed


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def seed(random_state: object) -> int:
    """A number is the command's --seed. Anything else draws one, as scikit-learn does."""
    if isinstance(random_state, Integral):
        return whole("random_state", random_state, 0, 2**64 - 1)
    return int(check_random_state(random_state).randint(2**63, dtype=np.int64))
