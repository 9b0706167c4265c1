"""The parameters that choose words from raw text, for topic models and hot terms alike."""

import os
from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Literal

from ._calls import existing

WordList = Collection[str] | os.PathLike[str]
StopWords = Literal["auto"] | WordList | None


def word_parameters(parameters: Mapping[str, object]) -> dict[str, object]:
    """An estimator's parameters, where scikit-learn's habits with words differ from the library's."""
    if isinstance(max_df := parameters["max_df"], Integral):  # scikit-learn would take it for a number of documents.
        raise ValueError(f"max_df must be a share of the documents, such as 0.5 or 1.0, not {max_df}")
    for name in ("stop_words", "extra_stop_words", "dictionary"):
        words = parameters.get(name)
        if isinstance(words, os.PathLike):
            existing(words)
        elif isinstance(words, str) and (name, words) != ("stop_words", "auto"):
            auto = "'auto', " if name == "stop_words" else ""
            raise ValueError(f"{name} must be {auto}None, a list of words or a pathlib.Path, not {words!r}")
    return {**parameters, "stop_words": "none" if parameters["stop_words"] is None else parameters["stop_words"]}
