"""The parameters that choose words from raw text, for topic models and hot terms alike."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Literal, Protocol

from . import _core
from ._calls import existing
from ._checks import kept_texts, real, whole
from ._model import scratch_folder

WordList = Collection[str] | os.PathLike[str]
StopWords = Literal["auto"] | WordList | None

FLAGS = {
    "--stop-words": "stop_words",
    "--extra-stop-words": "extra_stop_words",
    "--min-df": "min_df",
    "--max-df": "max_df",
}


class ChoosesWords(Protocol):
    stop_words: StopWords
    extra_stop_words: WordList | None
    min_df: int | None
    max_df: float | None


@contextmanager
def list_file(name: str, words: WordList | None) -> Iterator[str]:
    """The library reads such lists from files, a line for each. None gives no path."""
    if words is None:
        yield ""
    elif isinstance(words, os.PathLike):
        yield existing(words)
    elif isinstance(words, str):
        auto = "'auto', " if name == "stop_words" else ""
        raise ValueError(f"{name} must be {auto}None, a list of words or a pathlib.Path, not {words!r}")
    else:
        with scratch_folder() as folder:
            # The mark settles the encoding, and lets the list be empty.
            (folder / name).write_text("\n".join(kept_texts(name, words)) + "\n", encoding="utf-8-sig")
            yield str(folder / name)


@contextmanager
def word_options(estimator: ChoosesWords) -> Iterator[_core.ReadOptions]:
    options = _core.ReadOptions()
    if estimator.min_df is not None:
        options.min_df = whole("min_df", estimator.min_df)
    if isinstance(estimator.max_df, Integral):  # scikit-learn would take it for a number of documents.
        raise ValueError(f"max_df must be a share of the documents, such as 0.5 or 1.0, not {estimator.max_df}")
    if estimator.max_df is not None:
        options.max_df = real("max_df", estimator.max_df)
    auto = isinstance(estimator.stop_words, str) and estimator.stop_words == "auto"
    with (
        list_file("stop_words", None if auto else estimator.stop_words) as listed,
        list_file("extra_stop_words", estimator.extra_stop_words) as extra,
    ):
        options.stop_words = "auto" if auto else os.path.abspath(listed) if listed else "none"
        options.extra_stop_words = extra
        yield options
