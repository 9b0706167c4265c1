"""The terms most used in the posts that match a query."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timezone
from pathlib import Path
from typing import Any, Literal, TypeVar

from . import _core
from ._calls import existing
from ._checks import choice, encodable, flag, kept_texts, real, text, texts, whole
from ._labels import label_text
from ._model import Model, scratch_folder
from ._words import FLAGS, StopWords, WordList, list_file, word_options

AnyHotTerms = TypeVar("AnyHotTerms", bound="HotTerms")


@dataclass(frozen=True)
class Term:
    """`documents` are the matching posts that hold it, and `count` its uses in them. `examples` are posts' numbers."""

    term: str
    documents: int
    count: int
    share: float
    score: float
    examples: list[int]


@dataclass(frozen=True)
class Cluster:
    """The answer to a query. `pandas.DataFrame(cluster.terms)` makes a table of it."""

    matches: int
    terms: list[Term]
    digest: str


@dataclass(frozen=True)
class Post:
    """`id` is the id column's value, a file's path, or else the record's number from 1. `time` is in UTC."""

    id: str
    text: str
    time: datetime | None
    columns: dict[str, str]


def _cell(name: str, value: Any) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise ValueError(f"{name} holds {type(value).__name__}, where a string, a number or a time is needed")
    return value.isoformat() if isinstance(value, date) else encodable(name, label_text(value))


def _columns_of(frame: Any, wanted: Iterable[str]) -> list[tuple[str, list[str]]]:
    """A missing value is an empty field, as in a file. The other columns are left unconverted."""
    names = [str(name) for name in frame.columns]
    lowered = {name.lower() for name in wanted}
    columns = []
    for index, name in enumerate(names):
        cells = [""] * len(frame)
        if name.lower() in lowered or str(index + 1) in lowered:
            column = frame.iloc[:, index]
            cells = ["" if gap else _cell(name, value) for value, gap in zip(column, column.isna(), strict=True)]
        columns.append((name, cells))
    return columns


def _contents(name: str, words: StopWords) -> object:
    """To tell whether a list has changed."""
    if isinstance(words, os.PathLike):
        return Path(words).read_bytes()
    return words if isinstance(words, str | None) else kept_texts(name, words)


class HotTerms(Model[_core.Index]):
    """An index of posts, which finds the hot terms of any query. `save` and `load` use the command's index files.

    Parameters
    ----------
    text_column : The text, in a frame or a file that has columns.
    id_column : Names each post.
    time_column : Each post's time, for `start`, `end` and rising terms.
    keep_columns : Columns to store, for `where`.
    timezone : For times without an offset, here and in queries, such as "Asia/Hong_Kong". None is UTC.
    dictionary : Names that each count as one term, such as "New York": a list, or a pathlib.Path.
    deduplicate : Keeps only the first of the posts that have the same words.
    stop_words : As for `LDA`, as are `extra_stop_words`, `min_df` and `max_df`. They apply to queries, so
        `set_params` changes them without another `fit`. None lifts the default limits too.
    device : Such as "cpu", "gpu", "cuda:0" or "all". From the first query on, the posts stay there if they fit.
    n_jobs : CPU threads. None is $OMP_NUM_THREADS, or else every core.
    """

    text_column: str | None
    id_column: str | None
    time_column: str | None
    keep_columns: Sequence[str]
    timezone: str | None
    dictionary: WordList | None
    deduplicate: bool
    stop_words: StopWords
    extra_stop_words: WordList | None
    min_df: int | None
    max_df: float | None

    _native = _core.Index
    _search: tuple[_core.Index, str, _core.Search] | None = None
    _flags = FLAGS | {
        "--text-column": "text_column",
        "--id-column": "id_column",
        "--time-column": "time_column",
        "--keep-columns": "keep_columns",
        "--timezone": "timezone",
        "--dictionary": "dictionary",
        "--deduplicate": "deduplicate",
        "--from": "start",
        "--to": "end",
        "--where": "where",
        "--top": "top",
        "--min-share": "min_share",
        "--examples": "examples",
        "--rank": "rank",
    }

    def __init__(
        self,
        *,
        text_column: str | None = None,
        id_column: str | None = None,
        time_column: str | None = None,
        keep_columns: Sequence[str] = (),
        timezone: str | None = None,
        dictionary: WordList | None = None,
        deduplicate: bool = False,
        stop_words: StopWords = "auto",
        extra_stop_words: WordList | None = None,
        min_df: int | None = None,
        max_df: float | None = None,
        device: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def fit(self: AnyHotTerms, X: Any, y: object = None) -> AnyHotTerms:
        """Indexes strings, a pandas frame, or the path of a file or a folder. `y` is ignored."""
        self._index(X, None)
        return self

    def partial_fit(self: AnyHotTerms, X: Any, y: object = None) -> AnyHotTerms:
        """Adds posts, to the index that one `fit` on all would give. It rewrites the whole, so add them in batches."""
        self._index(X, self.__dict__.get("_model"))
        return self

    def hot(
        self,
        query: str = "",
        *,
        top: int = 30,
        rank: Literal["documents", "count", "significance", "rising"] = "documents",
        start: str | date | None = None,
        end: str | date | None = None,
        where: Mapping[str, Any] | None = None,
        phrases: bool = False,
        min_share: float = 0,
        examples: int = 3,
    ) -> Cluster:
        """Returns the `top` terms of the posts that match `query`, such as 'united (bag OR luggage)'.

        `start` is inclusive and `end` exclusive, as datetimes or in ISO 8601. `where` gives kept columns a value, or a
        list of them. `phrases` joins neighbouring terms, and `min_share` drops those in a smaller share of the matches.
        """
        options = _core.HotOptions(
            choice("rank", rank, ("documents", "count", "significance", "rising")),
            whole("top", top),
            real("min_share", min_share),
            whole("examples", examples),
            flag("phrases", phrases),
        )
        if not isinstance(where, Mapping | None):
            raise ValueError(f"where must be a dict, such as {{'airline': 'Delta'}}, not {where!r}")
        wanted = {}
        for name, values in (where or {}).items():
            several = isinstance(values, Iterable) and not isinstance(values, str)
            wanted[str(name)] = [_cell("where", value) for value in (values if several else [values])]
        first, last = ("" if time is None else _cell("a time", time) for time in (start, end))
        with self._call() as job:
            found = self._searcher(job).hot(job, text("query", query), options, first, last, wanted)
        terms = [
            Term(each.term, each.documents, each.count, each.share, each.score, each.examples) for each in found.terms
        ]
        return Cluster(found.matches, terms, found.digest)

    def post(self, number: int) -> Post:
        """Returns a post by its number from 0, which without `deduplicate` is its row in `X`."""
        index = self._fitted()
        name, content, time, values = index.post(whole("number", number, 0, index.posts - 1))
        moment = None if time is None else datetime.fromtimestamp(time, timezone.utc)
        return Post(name, content, moment, dict(zip(index.columns, values, strict=True)))

    @property
    def n_posts_(self) -> int:
        """The posts in the index."""
        return self._fitted().posts

    def _index(self, X: Any, earlier: _core.Index | None) -> None:
        options = _core.IndexOptions()
        reading = options.reading
        reading.text_column, reading.id_column, options.time_column, options.timezone = (
            "" if getattr(self, name) is None else text(name, getattr(self, name))
            for name in ("text_column", "id_column", "time_column", "timezone")
        )
        reading.keep_columns = kept_texts("keep_columns", self.keep_columns)
        options.deduplicate = flag("deduplicate", self.deduplicate)
        source, columns = "X", []
        if isinstance(X, str | os.PathLike):
            source = existing(X)
        elif hasattr(X, "iloc") and X.ndim == 2 and X.shape[1] > 0:
            named = [reading.text_column or "1", reading.id_column, options.time_column, *reading.keep_columns]
            columns = _columns_of(X, named)
        else:
            columns = [("text", texts("X", X))]

        with self._fitting(afresh=False) as job, scratch_folder() as folder:
            old = None
            if earlier is not None:
                old = folder / "earlier"
                earlier.save(job, old)
            with list_file("dictionary", self.dictionary) as options.dictionary:
                _core.Index.write(job, old, source, columns, folder / "index", options)
            self._model = _core.Index.load(job, folder / "index")  # The mapping outlives the folder.
            self.__dict__.pop("_search", None)

    def _searcher(self, job: _core.Job) -> _core.Search:
        index, kept = self._fitted(), self._search
        lists = [_contents(name, getattr(self, name)) for name in ("stop_words", "extra_stop_words")]
        settings = repr((lists, self.min_df, self.max_df, self.device, self.n_jobs))
        if kept is None or kept[0] is not index or kept[1] != settings:
            kept = self._search = None  # So that its device is free for the next.
            with word_options(self) as words:
                kept = self._search = (index, settings, _core.Search(job, index, words))
        return kept[2]

    def _describe_loaded(self, path: str) -> None:
        index = self._model
        self.text_column, self.id_column, self.time_column = (name or None for name in index.sources)
        self.keep_columns, self.timezone, self.deduplicate = tuple(index.columns), index.timezone, index.deduplicated

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_search", None)
        return state
