"""A model file holds its classes as text, and scikit-learn as sorted values of any type."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import unique_labels

from ._checks import encodable


def label_text(value: Any) -> str:
    """As the command would read it from a file: 1.0 is 1."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return encodable("a label", str(value))


def number_classes(y: NDArray[Any], known: Sequence[str]) -> tuple[NDArray[np.uint32], list[str]]:
    """Each row's index among the labels, which are `known` and then the others as they first come, as in a file."""
    values, first_rows, inverse = np.unique(y, return_index=True, return_inverse=True)
    numbers = {label: number for number, label in enumerate(known)}
    codes = np.empty(len(values), np.uint32)
    for index in np.argsort(first_rows):
        codes[index] = numbers.setdefault(label_text(values[index]), len(numbers))
    return codes[inverse], list(numbers)


def joined_classes(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Sorted, and each once. They must be of one kind."""
    if len(parts) > 1:
        unique_labels(*parts)  # Refuses a mix of strings and numbers.
        if len({each.dtype.kind == "b" for each in parts}) > 1:
            raise ValueError("the classes are a mix of bools and numbers; give one kind")
    return np.unique(np.concatenate(parts))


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
