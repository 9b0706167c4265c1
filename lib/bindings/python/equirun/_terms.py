"""The terms most used in the posts that match a query."""

import html
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timezone
from pathlib import Path
from typing import Any, Literal, TypeVar

from . import _core
from ._calls import Job, existing
from ._checks import encodable, kept_texts, texts, whole
from ._labels import label_text
from ._model import Model
from ._options import document
from ._words import StopWords, WordList, word_parameters

AnyHotTerms = TypeVar("AnyHotTerms", bound="HotTerms")

# They say how a file is written, and so do not apply to posts in memory.
_FILE_OPTIONS = ("format", "encoding", "delimiter", "header", "exclude")


@dataclass(frozen=True)
class Term:
    """`documents` are the matching posts that hold it, and `count` its uses in them. `examples` are posts' numbers.

    `baseline_documents` hold it in the whole index, or for a rising term among the previous period's matches.
    `in_query` says that it only repeats words of the query.
    """

    term: str
    documents: int
    count: int
    share: float
    score: float
    examples: list[int]
    baseline_documents: int = 0
    in_query: bool = False


@dataclass(frozen=True)
class Cluster:
    """The answer to a query. A notebook shows it as a table, and `pandas.DataFrame(cluster.terms)` makes one.

    For a list of queries, `clusters` has each one's answer, `digest` covers them all, and the rest is the first's.
    `periods`, for rising terms, and `links` have the keys of the command's JSON.
    """

    matches: int
    terms: list[Term]
    digest: str
    query: str = ""
    periods: Mapping[str, str | int] | None = None
    clusters: Sequence["Cluster"] = ()
    links: Sequence[Mapping[str, Any]] = ()

    def _repr_html_(self) -> str:
        clusters, tables = self.clusters or [self], []
        names = [each.query.strip() or "All posts" for each in clusters]
        for name, cluster in zip(names, clusters, strict=True):
            rows = [
                (each.term, f"{each.documents:,}", f"{each.share:.1%}", f"{each.count:,}", f"{each.score:,.6g}")
                for each in cluster.terms
            ]
            caption = f"{name}: {cluster.matches:,} matching"
            tables.append(_html_table(caption, ("term", "posts", "share", "count", "score"), rows))
        if self.links:
            shared = [(link["term"], " + ".join(names[place] for place in link["clusters"])) for link in self.links]
            tables.append(_html_table("Shared terms", ("term", "queries"), shared))
        return "".join(tables)


def _html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    head, body = row("th", header), "".join(row("td", cells) for cells in rows)
    return f"<table><caption>{html.escape(caption)}</caption><thead>{head}</thead><tbody>{body}</tbody></table>"


def _cluster_of(index: _core.Index, found: _core.Cluster) -> Cluster:
    periods: dict[str, str | int] | None = None
    if found.periods is not None:
        *times, previous_matches = found.periods
        periods = dict(zip(("previous_from", "from", "to"), map(index.format_time, times), strict=True))
        periods["previous_matches"] = previous_matches
    terms = [Term(*each) for each in found.terms]
    return Cluster(found.matches, terms, _core.clusters_digest([found]), found.query, periods)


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


def _conditions(where: Mapping[str, Any] | None) -> list[tuple[str, list[str]]]:
    if not isinstance(where, Mapping | None):
        raise ValueError(f"where must be a dict, such as {{'airline': 'Delta'}}, not {where!r}")
    return [(str(name), [_cell("where", each) for each in _listed(values)]) for name, values in (where or {}).items()]


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _contents(name: str, words: StopWords) -> object:
    """The words of a list or a file, to tell whether they have changed."""
    if isinstance(words, os.PathLike):
        return Path(words).read_bytes()
    return words if isinstance(words, str | None) else kept_texts(name, words)


@dataclass(eq=False, repr=False, kw_only=True)
class HotTerms(Model[_core.Index]):
    """An index of posts, which finds the hot terms of any query. `save` and `load` use the command's index files.

    Parameters
    ----------
    dictionary : Names that each count as one term, such as "New York": a list, or a pathlib.Path.
    stop_words : As for `LDA`, as are `extra_stop_words`, `min_df` and `max_df`. They apply to queries, so
        `set_params` changes them without another `fit`. None lifts the default limits too.
    device : A name such as "cuda:0", or a Context. From the first query on, the posts stay there if they fit.
    n_jobs : CPU threads. None is $OMP_NUM_THREADS, or else every core.
    """

    text_column: str | int | None = None
    id_column: str | int | None = None
    time_column: str | int | None = None
    keep_columns: Sequence[str | int] = ()
    timezone: str | None = None
    time_format: Literal["auto", "dmy", "mdy", "ymd", "unix"] | None = None
    dictionary: WordList | None = None
    deduplicate: bool = False
    stop_words: StopWords = "auto"
    extra_stop_words: WordList | None = None
    min_df: int | None = None
    max_df: float | None = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    exclude: Sequence[str] | None = None

    _native = _core.Index
    _names = {"from": "start", "to": "end"}
    _search = None  # type: tuple[_core.Index, str, _core.Search] | None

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
        query: str | Sequence[str] = "",
        *,
        top: int = 30,
        rank: Literal["documents", "count", "significance", "rising"] = "documents",
        start: str | date | None = None,
        end: str | date | None = None,
        where: Mapping[str, Any] | None = None,
        phrases: bool = False,
        min_share: float = 0,
        examples: int = 3,
        method: Literal["auto", "sort", "count"] = "auto",
    ) -> Cluster:
        """Returns the `top` terms of the posts that match `query`, such as 'united (bag OR luggage)'.

        A list of queries gives a cluster for each, and their links. `start` is inclusive and `end` exclusive, as
        datetimes or in ISO 8601. `where` gives kept columns a value, or a list of them. `phrases` joins neighbouring
        terms, and `min_share` drops those in a smaller share of the matches. Every `method` gives the same answer.
        """
        given = dict(top=top, rank=rank, phrases=phrases, min_share=min_share, examples=examples, method=method)
        times = {name: _cell(name, time) for name, time in (("start", start), ("end", end)) if time not in (None, "")}
        index = self._fitted()
        with self._call() as job:
            posts, options = (
                job.fill(_core.PostSelection(), {"query": query, **times}),
                job.fill(_core.HotOptions(), given),
            )
            found = self._searcher(job, index).clusters(job, posts, _conditions(where), options)
        clusters = [_cluster_of(index, each) for each in found]
        if isinstance(query, str):
            return clusters[0]
        links = [
            {"clusters": [link.first, link.second], "term": link.term, "query": link.query}
            for link in _core.link_clusters(found)
        ]
        return replace(clusters[0], digest=_core.clusters_digest(found), clusters=clusters, links=links)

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
        with self._fitting(afresh=False) as job:
            source = existing(X) if isinstance(X, str | os.PathLike) else None
            skip = _FILE_OPTIONS if source is None else ()
            options = job.fill(_core.IndexOptions(), word_parameters(vars(self)), skip)
            columns = self._columns(X) if source is None else []
            folder, old = job.scratch_folder(), None
            if earlier is not None:
                earlier.save(job, old := folder / "earlier")
            _core.Index.write(job, old, source, columns, folder / "index", options)
            self._model = _core.Index.load(job, folder / "index")  # The mapping outlives the folder.
            self.__dict__.pop("_search", None)

    def _columns(self, X: Any) -> list[tuple[str, list[str]]]:
        if not (hasattr(X, "iloc") and X.ndim == 2 and X.shape[1] > 0):
            return [("text", texts("X", X))]
        named = [self.text_column or 1, self.id_column, self.time_column, *_listed(self.keep_columns)]
        return _columns_of(X, [str(name) for name in named if name is not None])

    def _searcher(self, job: Job, index: _core.Index) -> _core.Search:
        kept = self._search
        lists = [_contents(name, getattr(self, name)) for name in ("stop_words", "extra_stop_words")]
        settings = repr((lists, self.min_df, self.max_df, self.device, self.n_jobs))
        if kept is None or kept[0] is not index or kept[1] != settings:
            kept = self._search = None  # So that its device is free for the next.
            words = job.fill(_core.SearchOptions(), word_parameters(vars(self) | {"dictionary": None}))
            kept = self._search = (index, settings, _core.Search(job, index, words))
        return kept[2]

    def _describe_loaded(self, path: str) -> None:
        *columns, self.timezone, self.deduplicate = self._model.settings
        self.text_column, self.id_column, self.time_column = (name or None for name in columns)
        self.keep_columns = tuple(self._model.columns)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_search", None)
        return state


document(HotTerms, HotTerms._names, _core.IndexOptions(), _core.SearchOptions())
