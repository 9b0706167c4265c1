"""A model file holds its classes as text, and scikit-learn as sorted values of any type."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._checks import encodable


def label_text(value: Any) -> str:
    """As the command would read it from a file: 1.0 is 1."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return encodable("a label", str(value))


def classes_of(labels: Sequence[str]) -> NDArray[Any]:
    """For a model from a file. They are integers or bools if all are written as such, and otherwise strings."""
    if set(labels) <= {"False", "True"}:
        return np.array(sorted(label == "True" for label in labels))
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels):
        return np.array(sorted(map(int, labels)))
    return np.array(sorted(labels), dtype=object)


def places(labels: Sequence[str], classes: NDArray[Any]) -> NDArray[np.intp]:
    """Where each label is among the classes."""
    place = {label_text(value): index for index, value in enumerate(classes)}
    return np.array([place[label] for label in labels], dtype=np.intp)
