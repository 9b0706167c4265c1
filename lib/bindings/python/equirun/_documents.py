"""From the many forms that documents come in, to one of the three that the library reads."""

import os
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array
from sklearn.utils.validation import check_non_negative

from . import _core
from ._calls import existing, warn
from ._checks import require_sound, texts

Vocabulary = Iterable[str] | Mapping[int, str] | Mapping[str, int]


@dataclass
class Counts:
    matrix: Any
    names: list[str] = field(default_factory=list)
    of_tokens: bool = False


@dataclass
class Table:
    """Counts whose shape and column names scikit-learn is still to check."""

    given: Any


Documents = str | list[str] | Counts | Table
"""A path, texts, or counts."""


def recognise(X: Any, width: int | None) -> Documents:
    """`width` is the number of words, if a vocabulary gives it. A stream is read once."""
    if isinstance(X, str) and not os.path.exists(X) and X != "-" and len(X.split()) > 1:
        raise ValueError("a string is taken for a path, and there is no such file; put a single text in a list")
    if isinstance(X, str | os.PathLike):
        return existing(X)
    if hasattr(X, "iloc") and X.ndim == 2:
        objects = X.iloc[:1, [each.kind in "OU" for each in X.dtypes]]
        if objects.shape[1] == X.shape[1] == 1:
            X = X.iloc[:, 0]
        elif any(isinstance(cell, str) for cell in objects.to_numpy().flat):
            raise ValueError(f"X has strings, so give text_column: one of {list(objects.columns)}")
    if (
        sparse.issparse(X)
        or isinstance(X, Mapping)
        or not isinstance(X, Iterable)
        or len(getattr(X, "shape", "1")) != 1
    ):
        return Table(X)

    rest = iter(X)
    seen = []
    for document in rest:
        seen.append(document)
        if isinstance(document, str):
            return texts("X", chain(seen, rest))
        if isinstance(document, bytes):
            raise ValueError("X holds bytes; decode them to strings")
        if isinstance(document, Mapping | Set | os.PathLike):
            raise ValueError(f"X holds a {type(document).__name__}; give strings, lists of tokens, or counts")
        if not isinstance(document, list | tuple | np.ndarray):
            continue  # A missing text may come first.
        if len(document) == 0:
            continue
        if isinstance(document[0], str):
            return _count_tokens(chain(seen, rest))
        if isinstance(document[0], list | tuple):
            return _gather_pairs(chain(seen, rest), width)
        break
    else:
        if seen and all(isinstance(document, list | tuple) for document in seen):
            return _gather_pairs(seen, width)
    return Table(X if hasattr(X, "shape") else [*seen, *rest])


def _gather_pairs(documents: Iterable[Any], width: int | None) -> Counts:
    """From gensim's lists of (word id, count)."""
    offsets, words, counts = array("q", [0]), array("q"), array("d")
    for document in documents:
        try:
            for word, count in document:
                words.append(word)
                counts.append(count)
        except (TypeError, ValueError, OverflowError):
            raise ValueError(f"X[{len(offsets) - 1}] is not a list of (word id, count) pairs") from None
        offsets.append(len(words))
    ids = np.asarray(words)
    width = int(ids.max(initial=0)) + 1 if width is None else width
    outside = ids[(ids < 0) | (ids >= width)]
    if len(outside):
        raise ValueError(f"X has the word id {outside[0]}, but ids run from 0 to {width - 1}")
    return Counts(sparse.csr_array((np.asarray(counts), ids, np.asarray(offsets)), (len(offsets) - 1, width)))


def _count_tokens(documents: Iterable[Any]) -> Counts:
    """The words come out in byte order, as those of raw text do."""
    ids: dict[str, int] = {}

    def pairs(index: int, tokens: Any) -> list[tuple[int, int]]:
        counted = Counter(texts(f"X[{index}]", tokens))
        return [(ids.setdefault(token, len(ids)), count) for token, count in counted.items()]

    matrix = _gather_pairs((pairs(*each) for each in enumerate(documents)), None).matrix
    names = sorted(ids)
    return Counts(matrix[:, [ids[name] for name in names]], names, of_tokens=True)


def word_names(vocabulary: Vocabulary) -> list[str]:
    """From a list, gensim's Dictionary, or a vectorizer's `vocabulary_`."""
    if isinstance(vocabulary, Set):
        raise ValueError("vocabulary must not be a set, whose words have no order")
    if hasattr(vocabulary, "items"):  # A series too.
        by_id: dict[Any, Any] = dict(
            (key, value) if isinstance(key, Integral) else (value, key) for key, value in vocabulary.items()
        )
        if set(by_id) != set(range(len(by_id))):
            raise ValueError(f"the vocabulary's ids must run from 0 to {len(by_id) - 1}")
        vocabulary = [by_id[index] for index in range(len(by_id))]
    names = texts("vocabulary", vocabulary)
    if not names:
        raise ValueError("the vocabulary is empty")
    if len(set(names)) != len(names):
        raise ValueError(f"the vocabulary has {Counter(names).most_common(1)[0][0]!r} more than once")
    return names


def is_csr(X: Any) -> bool:
    return bool(sparse.issparse(X) and X.format == "csr" and X.ndim == 2 and 0 not in X.shape)


def corpus_of_counts(job: _core.Job, counts: Counts, options: _core.ReadOptions, whom: str) -> _core.Corpus:
    for name in counts.names:
        if "\n" in name:
            raise ValueError(f"the word {name!r} holds a line break, which a model file cannot store")

    def taken(matrix: Any) -> _core.Corpus | None:
        if not is_csr(matrix) or matrix.dtype.kind not in "if" or matrix.dtype.itemsize > 8:
            return None
        arrays = matrix.indptr, matrix.indices, matrix.data
        return _core.Corpus.of_counts(job, *arrays, matrix.shape[1], counts.names, options)

    # Python's checks take a tenth of a small fit on a GPU, so they are for what the library turns down.
    corpus = taken(counts.matrix) or taken(_tidied(counts.matrix, whom))
    assert corpus is not None
    return corpus


def _tidied(given: Any, whom: str) -> sparse.csr_array:
    require_sound("X", given)
    checked = check_array(given, accept_sparse="csr", input_name="X")
    check_non_negative(checked, whom)
    if checked.dtype == np.float16:  # SciPy lacks it.
        checked = checked.astype(np.float32)
    matrix = sparse.csr_array(checked, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    if matrix.data.max(initial=0) > 2**32 - 1:
        raise ValueError(f"X has a count of {matrix.data.max():.0f}; the limit is {2**32 - 1}")
    rounded = np.maximum(np.rint(matrix.data), matrix.data > 0)
    if (rounded != matrix.data).any():
        warn(
            f"{whom} takes whole counts, so X's fractions are rounded, and those below 1 become 1. "
            "Give it counts and not tf-idf weights, or scale the weights up.",
            DataConversionWarning,
        )
    return sparse.csr_array((rounded, matrix.indices, matrix.indptr), matrix.shape)
