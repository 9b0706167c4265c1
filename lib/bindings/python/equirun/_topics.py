"""LDA and PLSA as scikit-learn transformers."""

import math
import os
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from . import _core
from ._calls import Job, existing, warn, writable
from ._checks import RandomState, kept_texts, real, require_sound, seed, whole
from ._context import PathLike
from ._documents import Counts, Table, Vocabulary, corpus_of_counts, is_csr, recognise, word_names
from ._model import Model
from ._options import document
from ._report import Report
from ._words import StopWords, WordList, word_parameters

AnyTopics = TypeVar("AnyTopics", bound="TopicModel")

# They say how a file is written, so they hold for every path, and not only for the fit's.
_FILE_PARAMETERS = ("format", "encoding", "delimiter", "header", "text_column", "id_column", "keep_columns", "exclude")
_CANDIDATE_FIELDS = ("n_components", "n_iter", "perplexity", "coherence", "diversity", "n_distinct")
_Candidate = tuple[int, int, float, float, float, int]


class _Prepared(NamedTuple):
    """What a model keeps from one `transform` to the next."""

    reading: _core.ReadOptions
    inferrer: _core.TopicInferrer


@dataclass(eq=False, repr=False)
class TopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Model[_core.TopicModel]):
    n_components: int | Sequence[int] = 10
    _: KW_ONLY
    choose: Literal["perplexity", "coherence"] | None = None
    method: str = ""
    max_iter: int = 1000
    tol: float = 1e-4
    momentum: float = 0.9
    active_sets: bool | None = None
    max_doc_update_iter: int = 30
    holdout: float = 0
    seed_words: Collection[Collection[str]] | os.PathLike[str] | None = None
    seed_weight: float = 0.1
    random_state: RandomState = 0
    stop_words: StopWords = "auto"
    extra_stop_words: WordList | None = None
    min_df: int | None = None
    max_df: float | None = None
    stem: str | None = None
    phrases: bool = False
    phrase_threshold: float | None = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    text_column: str | int | None = None
    id_column: str | int | None = None
    keep_columns: Sequence[str | int] | None = None
    exclude: Sequence[str] | None = None
    checkpoint: PathLike | None = None
    checkpoint_seconds: float = 60
    resume: bool = False
    resident_shards: int | None = None

    _native = _core.TopicModel
    _ordered_words = False  # It was fitted to strings or tokens, and so no dictionary has its ids.
    _history = (True, [], [])  # type: tuple[bool, list[tuple[int, float]], list[_Candidate]]
    _doc_topic = None  # type: _core.DocumentTopics | None
    _methods: ClassVar[tuple[str, ...]]
    _names = {
        "topics": "n_components",
        "alpha": "doc_topic_prior",
        "beta": "topic_word_prior",
        "tolerance": "tol",
        "max_iterations": "max_iter",
        "iterations": "max_iter",
        "seed": "random_state",
        "vocab": "vocabulary",
    }

    def fit(self: AnyTopics, X: Any, y: object = None, *, vocabulary: Vocabulary | None = None) -> AnyTopics:
        """Finds the topics of `X`. `y` is ignored.

        `X` is strings; lists of tokens; counts, as a matrix, a frame or a gensim corpus; or the path of a corpus.
        `vocabulary` names the words of counts: a list, gensim's Dictionary, or a vectorizer's `vocabulary_`.
        """
        self._fit(X, vocabulary)
        return self

    def fit_transform(self, X: Any, y: object = None, *, vocabulary: Vocabulary | None = None) -> NDArray[np.float32]:
        """Is `fit` and then `transform`, but reads `X` once. The fit's own shares are in `doc_topic_`."""
        corpus = self._fit(X, vocabulary)
        with self._call() as job:
            return self._infer(job, corpus)

    def partial_fit(self: AnyTopics, X: Any, y: object = None, *, vocabulary: Vocabulary | None = None) -> AnyTopics:
        """Adds documents, as the command's `update` does; the first call is `fit`.

        Strings and tokens may bring new words, as may a frame, and counts with a `vocabulary`. In raw text, they must
        pass `extra_stop_words`, `min_df` and `max_df`. The priors stay the model's, unless they are "auto".
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, vocabulary=vocabulary)
        counts = list(self.n_components) if np.ndim(self.n_components) else [self.n_components]  # type: ignore[arg-type]
        if self.n_components_ not in counts or self.method != self._model.method:
            raise ValueError("partial_fit cannot change n_components or method; call fit")
        with self._fitting(afresh=False) as job:
            options = self._training_options(job)
            self._train(job, self._model, self._read_known(job, X, vocabulary, grow=True), options, _core.TopicChoice())
        return self

    def transform(self, X: Any, *, vocabulary: Vocabulary | None = None) -> NDArray[np.float32]:
        """Returns P(topic | document), with a row for each. Words that the model lacks are passed over.

        Counts are in the order of `words_`, unless a frame's columns or `vocabulary` name their words.
        """
        with self._call() as job:
            if isinstance(X, str | os.PathLike):
                return self._infer(job, self._read_known(job, X, vocabulary))
            return self._infer(job, self._read(job, X, self._prepared(job).reading, fresh=False, vocabulary=vocabulary))

    def perplexity(self, X: Any, *, holdout: float = 0.1, vocabulary: Vocabulary | None = None) -> float:
        """Withholds that share of the tokens, finds topics from the rest, and scores the withheld. Lower is better.

        With `holdout=0` it scores the tokens that it saw, which always favours more topics.
        """
        with self._call() as job:
            options = self._inference_options(job, real("holdout", holdout))
            corpus = self._read_words(job, X, vocabulary)
            return self._prepared(job).inferrer.infer(job, corpus, options)[1]

    def score(self, X: Any, y: object = None) -> float:
        """Returns the mean log-likelihood of a withheld token, which is -log(perplexity). Higher is better."""
        return -math.log(self.perplexity(X))

    def top_words(self, n: int = 10) -> list[list[str]]:
        """Returns each topic's `n` likeliest words."""
        words = self.words_
        return [list(words[best]) for best in self._fitted().top_words(whole("n", n, 1))]

    def report(self, X: Any, *, vocabulary: Vocabulary | None = None) -> Report:
        """Returns the page for exploring the topics, with its examples taken from these documents."""
        with self._call() as job:
            corpus = self._read_words(job, X, vocabulary, previews=True)
            heading = X if isinstance(X, str | os.PathLike) else ""
            page = self._model.report(job, corpus, self._inference_options(job), self._history, heading)
            return self._report(job, page)

    def save_topic_images(self, path: PathLike) -> None:
        """Draws each topic of a model that was fitted to a folder of images, in one PNG file."""
        with self._call() as job:
            self._fitted().write_images(job, writable(path, self._inputs))

    def ldavis(self, X: Any, *, vocabulary: Vocabulary | None = None) -> dict[str, Any]:
        """Returns the arguments for `pyLDAvis.prepare(**...)`, for these documents. It shows topic k as k + 1."""
        with self._call() as job:
            corpus = self._read_words(job, X, vocabulary)
            doc_topic, places = self._infer(job, corpus), np.array(self._model.places(job))
        lengths, frequencies = corpus.lengths_and_frequencies()
        weights = self.components_.astype(np.float64)
        return {
            "topic_term_dists": weights / weights.sum(axis=1, keepdims=True),
            "doc_topic_dists": doc_topic.astype(np.float64),
            "doc_lengths": lengths,
            "vocab": self.words_,
            "term_frequency": frequencies,
            "mds": lambda _: places,  # The report's map. pyLDAvis 3.4's own fails with NumPy 2.5.
            "sort_topics": False,
        }

    @property
    def components_(self) -> NDArray[np.float32]:
        """Topics by words, read-only: the prior plus each word's expected count. Rows are not normalised."""
        return self._fitted().word_topic.T

    @property
    def doc_topic_(self) -> NDArray[np.float32]:
        """P(topic | document) for the latest training documents, as --doc-topics writes it. It is not saved."""
        self._fitted()
        if self._doc_topic is None:
            raise AttributeError("a model's file or pickle has no doc_topic_; call transform")
        with self._call() as job:
            return self._doc_topic.shares(job)

    @property
    def words_(self) -> NDArray[np.object_]:
        """The name of each column of `components_`. A word without one is its id."""
        return np.array(self._fitted().word_names(), dtype=object)

    @property
    def coherence_(self) -> NDArray[np.float64]:
        """Each topic's NPMI over its ten likeliest words, in the training documents: from -1 to 1."""
        return np.array(self._fitted().coherence)

    @property
    def filled_(self) -> NDArray[np.bool_]:
        """For each topic, whether it holds tokens and is no copy of an earlier one."""
        with self._call() as job:
            return np.array(self._fitted().filled(job))

    @property
    def n_iter_(self) -> int:
        """The sweeps of the latest training."""
        return self._fitted().iterations

    @property
    def n_components_(self) -> int:
        """The number of topics that was kept."""
        return len(self.components_)

    _n_features_out = n_components_

    @property
    def compared_(self) -> list[dict[str, float]]:
        """For each number in a list of `n_components`: its sweeps, its scores, and how many topics it filled."""
        self._fitted()
        return [dict(zip(_CANDIDATE_FIELDS, each, strict=True)) for each in self._history[2]]

    def _blank_options(self) -> _core.TopicOptions:
        return _core.TopicOptions()

    def _training_options(self, job: Job) -> _core.TopicOptions:
        options, given = self._blank_options(), vars(self) | {"random_state": seed(self.random_state)}
        exactly = real("tol", self.tol) == 0
        job.fill(options, given | {"tol": None if exactly else self.tol}, skip=[] if exactly else ["iterations"])
        job.guard_checkpoint(self.checkpoint)
        job.excluded = [self.exclude] if isinstance(self.exclude, str) else list(self.exclude or ())
        return options

    def _inference_options(self, job: Job, holdout: float = 0) -> _core.TopicOptions:
        sweeps = whole("max_doc_update_iter", self.max_doc_update_iter, 1)
        given = {"max_iter": sweeps, "holdout": holdout, "resident_shards": self.resident_shards}
        return job.fill(_core.TopicOptions(), given)

    def _fit(self, X: Any, vocabulary: Vocabulary | None) -> _core.Corpus:
        with self._fitting(afresh=True) as job:
            options, choice = self._training_options(job), job.fill(_core.TopicChoice(), vars(self))
            choice.validate(options)
            skipped = ["text_column"] if hasattr(X, "iloc") else []
            reading = job.fill(_core.ReadOptions(), word_parameters(vars(self)), skipped)
            corpus = self._read(job, X, reading, fresh=True, vocabulary=vocabulary)
            if isinstance(self.seed_words, os.PathLike):
                options.read_seed_words(job, existing(self.seed_words), corpus)
            elif self.seed_words is not None:
                if isinstance(self.seed_words, str) or not isinstance(self.seed_words, Collection):
                    raise ValueError(f"seed_words must be lists of words or a pathlib.Path, not {self.seed_words!r}")
                lists = [kept_texts("each of seed_words", words) for words in self.seed_words]
                options.find_seed_words(job, lists, corpus)
            self._train(job, None, corpus, options, choice)
        return corpus

    def _read_known(
        self, job: Job, X: Any, vocabulary: Vocabulary | None, grow: bool = False, previews: bool = False
    ) -> _core.Corpus:
        reading = _core.ReadOptions()
        reading.follow(self._fitted(), grow)
        reading.keep_previews = previews
        if grow:
            given = word_parameters(vars(self))
            job.fill(reading, {name: given[name] for name in ("extra_stop_words", "min_df", "max_df")})
        if isinstance(X, str | os.PathLike):
            job.fill(reading, {name: getattr(self, name) for name in _FILE_PARAMETERS})
        return self._read(job, X, reading, fresh=False, vocabulary=vocabulary)

    def _read_words(self, job: Job, X: Any, vocabulary: Vocabulary | None, previews: bool = False) -> _core.Corpus:
        corpus = self._read_known(job, X, vocabulary, previews=previews)
        if corpus.empty:
            raise ValueError("X has no word that the model knows")
        return corpus

    def _read(
        self, job: Job, X: Any, reading: _core.ReadOptions, fresh: bool, vocabulary: Vocabulary | None
    ) -> _core.Corpus:
        if self.text_column is not None and hasattr(X, "columns"):
            numbered = dict(enumerate(X.columns, 1))
            column = numbered.get(self.text_column) if isinstance(self.text_column, int) else self.text_column
            if column not in X.columns:
                raise ValueError(f"X has no column {self.text_column!r} for text_column; it has {list(X.columns)}")
            X = X[column]
        names = None if vocabulary is None else word_names(vocabulary)
        documents = recognise(X, None if names is None else len(names))
        own_order = isinstance(documents, list) or isinstance(documents, Counts) and documents.of_tokens
        if fresh:
            self._ordered_words = own_order
        if isinstance(documents, str):
            return _core.Corpus.read(job, documents, job.fill(reading, {"vocabulary": names}))
        if own_order and names is not None:
            raise ValueError("vocabulary names the words of counts, and does not apply to strings or tokens")
        if isinstance(documents, list):
            return _core.Corpus.of_texts(job, documents, reading)

        if isinstance(documents, Table):
            documents = self._checked_table(documents.given, fresh, by_name=names is not None)
        elif not fresh and not own_order and names is None and self._ordered_words and documents.matrix.nnz:
            raise ValueError("the model numbered its words itself, so give the vocabulary that X's ids are of")
        documents.names = documents.names if names is None else names
        if documents.names and not fresh and not self._model.named:
            raise ValueError("the model's words have no names to match; give counts, or fit it with a vocabulary")
        return corpus_of_counts(job, documents, reading, type(self).__name__)

    def _checked_table(self, X: Any, fresh: bool, by_name: bool) -> Counts:
        columns = list(getattr(X, "columns", []))
        names = columns if all(isinstance(name, str) for name in columns) else []
        if not fresh and (by_name or names and self._model.named):  # Then the words may be others, in any order.
            return Counts(X, names)
        if not is_csr(X):
            require_sound("X", X)
        checked = validate_data(self, X, reset=fresh, skip_check_array=is_csr(X), accept_sparse="csr")
        return Counts(checked, names if fresh else [])

    def _train(
        self,
        job: Job,
        earlier: _core.TopicModel | None,
        corpus: _core.Corpus,
        options: _core.TopicOptions,
        choice: _core.TopicChoice,
    ) -> None:
        trained = _core.TopicModel.train(job, earlier, corpus, options, choice)
        self._model, self._history, self._doc_topic, cut_short = trained
        self.n_features_in_: int = len(self._model.word_topic)
        if len(getattr(self, "feature_names_in_", ())) not in (0, self.n_features_in_):
            self.feature_names_in_ = self.words_
        if cut_short:
            message = f"not converged after {self.n_iter_} sweeps; raise max_iter, or set tol=0 for exactly that many"
            warn(message, ConvergenceWarning)

    def _prepared(self, job: Job) -> _Prepared:
        kept: dict[str, _Prepared] = vars(self._fitted())
        if "prepared" not in kept:
            reading = _core.ReadOptions()
            reading.follow(self._model, grow=False, indexed=True)
            kept["prepared"] = _Prepared(reading, _core.TopicInferrer.of(job, self._model))
        return kept["prepared"]

    def _infer(self, job: Job, corpus: _core.Corpus) -> NDArray[np.float32]:
        if not corpus.empty:
            return self._prepared(job).inferrer.infer(job, corpus, self._inference_options(job))[0]
        warn("X has no word that the model knows, so each row is the prior")
        prior = np.array(self._model.alpha)
        return np.tile((prior / prior.sum()).astype(np.float32), (corpus.documents, 1))

    def _describe_loaded(self, path: str) -> None:
        model = self._model
        if model.method not in self._methods:
            other = "PLSA" if isinstance(self, LDA) else "LDA"
            raise ValueError(f"{path} is a model of {other}; open it with {other}.load")
        self.n_features_in_, self.n_components = model.word_topic.shape
        self.method, self.random_state = model.method, model.seed

    def __getstate__(self) -> dict[str, Any]:
        # The documents' rows may be far larger than the model, and say what each document was about.
        return {name: value for name, value in super().__getstate__().items() if name != "_doc_topic"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


_PARAMETERS = """

    Parameters
    ----------
    max_iter : The most sweeps of the corpus.
    tol : Training ends when a sweep gains less than this share of the log-likelihood. 0 runs exactly `max_iter`.
    max_doc_update_iter : The sweeps of `transform`.
    seed_words : For each of the first topics, a list of words to gather around; or a pathlib.Path.
    stop_words : "auto" for English and Chinese, None, a list, or a pathlib.Path.
    extra_stop_words : More of them.
    random_state : The command's --seed. None draws one.
    device : A name such as "cpu", "cuda:0" or "all", or a Context. None is $EQUIRUN_DEVICE, or else the best.
    n_jobs : CPU threads. None is $OMP_NUM_THREADS, or else every core.
    """


@dataclass(eq=False, repr=False)
class LDA(TopicModel):
    __doc__ = "Latent Dirichlet allocation." + _PARAMETERS

    _: KW_ONLY
    method: Literal["stream", "cvb0", "cvb"] = "stream"
    doc_topic_prior: float | Literal["auto"] | None = None
    topic_word_prior: float | Literal["auto"] | None = None
    anneal: int | None = None

    _methods = ("stream", "cvb0", "cvb")

    @property
    def doc_topic_prior_(self) -> NDArray[np.float64]:
        """Alpha, for each topic, as given or learned."""
        return np.array(self._fitted().alpha)

    @property
    def topic_word_prior_(self) -> float:
        """Beta, likewise."""
        return self._fitted().beta

    def _describe_loaded(self, path: str) -> None:
        super()._describe_loaded(path)
        alpha = set(self._model.alpha)
        self.doc_topic_prior = alpha.pop() if len(alpha) == 1 else None
        self.topic_word_prior = self._model.beta


@dataclass(eq=False, repr=False)
class PLSA(TopicModel):
    __doc__ = (
        "Probabilistic latent semantic analysis, by Hofmann's EM. Without a prior, it overfits in long training."
        + _PARAMETERS
    )

    _: KW_ONLY
    method: Literal["sparse", "dense"] = "sparse"
    precision: Literal["single", "double"] = "single"

    _methods = ("sparse", "dense")

    def _blank_options(self) -> _core.TopicOptions:
        return _core.TopicOptions.for_plsa()

    def _describe_loaded(self, path: str) -> None:
        super()._describe_loaded(path)
        self.precision = "double" if self._model.precision == "double" else "single"


for _class in (LDA, PLSA):
    document(_class, _class._names, _core.TopicChoice(), _class()._blank_options(), _core.ReadOptions())
