"""LDA and PLSA as scikit-learn transformers."""

import math
from collections.abc import Collection
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import validate_data

from . import _core
from ._calls import warn
from ._checks import RandomState, choice, flag, kept_texts, real, require_sound, seed, text, whole
from ._documents import Counts, Table, Vocabulary, corpus_of_counts, is_csr, recognise, word_names
from ._model import Model
from ._words import FLAGS, StopWords, WordList, list_file, word_options

AnyTopics = TypeVar("AnyTopics", bound="TopicModel")


class TopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Model[_core.TopicModel]):
    n_components: int
    method: str
    max_iter: int
    tol: float
    max_doc_update_iter: int
    seed_words: Collection[Collection[str]] | None
    stop_words: StopWords
    extra_stop_words: WordList | None
    min_df: int | None
    max_df: float | None
    stem: str | None
    phrases: bool
    random_state: RandomState

    _native = _core.TopicModel
    _ordered_words = False  # It was fitted to strings or tokens, and so no dictionary has its ids.
    _methods: ClassVar[tuple[str, ...]]
    _flags = FLAGS | {
        "--topics": "n_components",
        "--alpha": "doc_topic_prior",
        "--beta": "topic_word_prior",
        "--tolerance": "tol",
        "--holdout": "holdout",
        "--seed-words": "seed_words",
        "--stem": "stem",
        "--phrases": "phrases",
        "--vocab": "vocabulary",
        "--text-column": "pandas, and pass that column",
    }

    def fit(self: AnyTopics, X: Any, y: object = None, *, vocabulary: Vocabulary | None = None) -> AnyTopics:
        """Finds the topics of `X`. `y` is ignored.

        `X` is strings; lists of tokens; counts, as a matrix, a frame or a gensim corpus; or the path of a corpus.
        `vocabulary` names the words of counts: a list, gensim's Dictionary, or a vectorizer's `vocabulary_`.
        """
        self._fit(X, vocabulary)
        return self

    def fit_transform(self, X: Any, y: object = None, *, vocabulary: Vocabulary | None = None) -> NDArray[np.float32]:
        """Is `fit` and then `transform`, but reads `X` once."""
        corpus = self._fit(X, vocabulary)
        with self._call() as job:
            return self._infer(job, corpus)

    def partial_fit(self: AnyTopics, X: Any, y: object = None, *, vocabulary: Vocabulary | None = None) -> AnyTopics:
        """Adds documents, as the command's `update` does; the first call is `fit`.

        Strings and tokens may bring new words, as may a frame, and counts with a `vocabulary`. The priors stay the
        model's, unless they are "auto".
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, vocabulary=vocabulary)
        options = self._training_options()
        if (options.topics, options.method) != (len(self.components_), self._model.method):
            raise ValueError("partial_fit cannot change n_components or method; call fit")
        with self._fitting(afresh=False) as job:
            self._train(job, self._model, self._read_known(job, X, vocabulary, grow=True), options)
        return self

    def transform(self, X: Any, *, vocabulary: Vocabulary | None = None) -> NDArray[np.float32]:
        """Returns P(topic | document), with a row for each. Words that the model lacks are passed over.

        Counts are in the order of `words_`, unless a frame's columns or `vocabulary` name their words.
        """
        with self._call() as job:
            return self._infer(job, self._read_known(job, X, vocabulary))

    def perplexity(self, X: Any, *, holdout: float = 0.1, vocabulary: Vocabulary | None = None) -> float:
        """Withholds that share of the tokens, finds topics from the rest, and scores the withheld. Lower is better.

        With `holdout=0` it scores the tokens that it saw, which always favours more topics.
        """
        options = self._inference_options()
        options.holdout = real("holdout", holdout)
        with self._call() as job:
            corpus = self._read_words(job, X, vocabulary)
            return self._model.infer(job, corpus, options)[1]

    def score(self, X: Any, y: object = None) -> float:
        """Returns the mean log-likelihood of a withheld token, which is -log(perplexity). Higher is better."""
        return -math.log(self.perplexity(X))

    def top_words(self, n: int = 10) -> list[list[str]]:
        """Returns each topic's `n` likeliest words."""
        words = self.words_
        return [list(words[best]) for best in self._fitted().top_words(whole("n", n, 1))]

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
    def words_(self) -> NDArray[np.object_]:
        """The name of each column of `components_`. A word without one is its id."""
        return np.array(self._fitted().word_names(), dtype=object)

    @property
    def coherence_(self) -> NDArray[np.float64]:
        """Each topic's NPMI over its ten likeliest words, on the latest training documents: from -1 to 1."""
        return np.array(self._fitted().coherence)

    @property
    def n_iter_(self) -> int:
        """The sweeps of the latest training."""
        return self._fitted().iterations

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _training_options(self) -> _core.TopicOptions:
        options = _core.TopicOptions()
        options.topics = whole("n_components", self.n_components, 1, 4096)
        options.method = _core.TopicMethod[choice("method", self.method, self._methods)]
        options.seed = seed(self.random_state)
        options.max_iterations = whole("max_iter", self.max_iter, 1)
        if real("tol", self.tol) == 0:
            options.iterations = options.max_iterations
        else:
            options.tolerance = float(self.tol)
        return options

    def _inference_options(self) -> _core.TopicOptions:
        options = _core.TopicOptions()
        options.iterations = whole("max_doc_update_iter", self.max_doc_update_iter, 1)
        return options

    def _fit(self, X: Any, vocabulary: Vocabulary | None) -> _core.Corpus:
        options = self._training_options()
        with self._fitting(afresh=True) as job, word_options(self) as reading:
            reading.stem = "" if self.stem is None else text("stem", self.stem)
            reading.phrases = flag("phrases", self.phrases)
            corpus = self._read(job, X, reading, fresh=True, vocabulary=vocabulary)
            if self.seed_words is not None:
                if not isinstance(self.seed_words, Collection):
                    raise ValueError(f"seed_words must be a list of lists of words, not {self.seed_words!r}")
                lists = [kept_texts("each of seed_words", words) for words in self.seed_words]
                options.find_seed_words(job, lists, corpus)
            self._train(job, None, corpus, options)
        return corpus

    def _read_known(self, job: _core.Job, X: Any, vocabulary: Vocabulary | None, grow: bool = False) -> _core.Corpus:
        reading = _core.ReadOptions()
        reading.follow(self._fitted(), grow)
        return self._read(job, X, reading, fresh=False, vocabulary=vocabulary)

    def _read_words(self, job: _core.Job, X: Any, vocabulary: Vocabulary | None) -> _core.Corpus:
        corpus = self._read_known(job, X, vocabulary)
        if corpus.empty:
            raise ValueError("X has no word that the model knows")
        return corpus

    def _read(
        self, job: _core.Job, X: Any, reading: _core.ReadOptions, fresh: bool, vocabulary: Vocabulary | None
    ) -> _core.Corpus:
        names = None if vocabulary is None else word_names(vocabulary)
        documents = recognise(X, None if names is None else len(names))
        own_order = isinstance(documents, list) or isinstance(documents, Counts) and documents.of_tokens
        if fresh:
            self._ordered_words = own_order
        if isinstance(documents, str):
            with list_file("vocabulary", names) as reading.vocab:
                return _core.Corpus.read(job, documents, reading)
        if own_order and names is not None:
            raise ValueError("vocabulary names the words of counts, and does not apply to strings or tokens")
        if isinstance(documents, list):
            return _core.Corpus.of_texts(job, documents, reading)

        filters = (reading.extra_stop_words, reading.min_df, reading.max_df, reading.stem, reading.phrases)
        if any(filters) or reading.stop_words not in ("auto", "none"):
            raise ValueError(
                "stop_words, extra_stop_words, min_df, max_df, stem and phrases apply to strings; "
                "counts and tokens are taken as they are"
            )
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
        self, job: _core.Job, earlier: _core.TopicModel | None, corpus: _core.Corpus, options: _core.TopicOptions
    ) -> None:
        self._model, converged = _core.TopicModel.train(job, earlier, corpus, options)
        self.n_features_in_: int = len(self._model.word_topic)
        if len(getattr(self, "feature_names_in_", ())) not in (0, self.n_features_in_):
            self.feature_names_in_ = self.words_
        if not converged and options.iterations is None:
            message = f"not converged after {self.max_iter} sweeps; raise max_iter, or set tol=0 for exactly that many"
            warn(message, ConvergenceWarning)

    def _infer(self, job: _core.Job, corpus: _core.Corpus) -> NDArray[np.float32]:
        if not corpus.empty:
            return self._model.infer(job, corpus, self._inference_options())[0]
        warn("X has no word that the model knows, so each row is the prior")
        prior = np.array(self._model.alpha)
        return np.tile((prior / prior.sum()).astype(np.float32), (corpus.documents, 1))

    def _describe_loaded(self, path: str) -> None:
        model = self._model
        if model.method.name not in self._methods:
            other = "PLSA" if isinstance(self, LDA) else "LDA"
            raise ValueError(f"{path} is a model of {other}; open it with {other}.load")
        self.n_features_in_, self.n_components = model.word_topic.shape
        self.method, self.random_state = model.method.name, model.seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class LDA(TopicModel):
    """Latent Dirichlet allocation.

    Parameters
    ----------
    n_components : The number of topics, up to 4,096.
    doc_topic_prior : Alpha, for each topic. "auto" learns one for each.
    topic_word_prior : Beta, for each word. None is 4 / (n_components + 12), but at least 0.01; "auto" learns it.
    method : "stream" suits any size. "cvb0" and "cvb" keep a share for each pair of word and document.
    max_iter : The most sweeps of the corpus.
    tol : Training ends when a sweep gains less than this share of the log-likelihood. 0 runs exactly `max_iter`.
    max_doc_update_iter : The sweeps of `transform`.
    seed_words : For each of the first topics, a list of words to gather around.
    stop_words : "auto" for English and Chinese, None, a list, or a pathlib.Path. It and the next five apply to strings.
    extra_stop_words : More of them.
    min_df : Drops words in fewer documents. None is 5; 2 below 1,000 documents; 1 below 100.
    max_df : Drops words in a larger share of them. None is 0.7; 1 below 100 documents.
    stem : A Snowball language, such as "english".
    phrases : Joins words that go together, as in prime_minister.
    random_state : The command's --seed. None draws one.
    device : Such as "cpu", "gpu", "cuda:0" or "all". None is $EQUIRUN_DEVICE, or else a GPU if there is one.
    n_jobs : CPU threads. None is $OMP_NUM_THREADS, or else every core. Neither this nor `device` changes a bit.
    """

    doc_topic_prior: float | Literal["auto"]
    topic_word_prior: float | Literal["auto"] | None
    _methods = ("stream", "cvb0", "cvb")

    def __init__(
        self,
        n_components: int = 10,
        *,
        doc_topic_prior: float | Literal["auto"] = 0.1,
        topic_word_prior: float | Literal["auto"] | None = None,
        method: Literal["stream", "cvb0", "cvb"] = "stream",
        max_iter: int = 1000,
        tol: float = 1e-4,
        max_doc_update_iter: int = 30,
        seed_words: Collection[Collection[str]] | None = None,
        stop_words: StopWords = "auto",
        extra_stop_words: WordList | None = None,
        min_df: int | None = None,
        max_df: float | None = None,
        stem: str | None = None,
        phrases: bool = False,
        random_state: RandomState = 0,
        device: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_parameters(locals())

    @property
    def doc_topic_prior_(self) -> NDArray[np.float64]:
        """Alpha, for each topic, as given or learned."""
        return np.array(self._fitted().alpha)

    @property
    def topic_word_prior_(self) -> float:
        """Beta, likewise."""
        return self._fitted().beta

    def _training_options(self) -> _core.TopicOptions:
        options = super()._training_options()
        if isinstance(self.doc_topic_prior, str):
            options.learn_alpha = bool(choice("doc_topic_prior, if no number,", self.doc_topic_prior, ["auto"]))
        else:
            options.alpha = real("doc_topic_prior", self.doc_topic_prior)
        if isinstance(self.topic_word_prior, str):
            options.learn_beta = bool(choice("topic_word_prior, if no number,", self.topic_word_prior, ["auto"]))
        elif self.topic_word_prior is not None:
            options.beta = real("topic_word_prior", self.topic_word_prior)
        return options

    def _describe_loaded(self, path: str) -> None:
        super()._describe_loaded(path)
        alpha = set(self._model.alpha)
        self.doc_topic_prior = alpha.pop() if len(alpha) == 1 else "auto"
        self.topic_word_prior = self._model.beta


class PLSA(TopicModel):
    """Probabilistic latent semantic analysis, by Hofmann's EM.

    It has `LDA`'s parameters but for the priors. `method` is "sparse" for text, or "dense" for counts that fill half of
    their table. Without a prior it overfits, so its held-out perplexity worsens with long training.
    """

    _methods = ("sparse", "dense")

    def __init__(
        self,
        n_components: int = 10,
        *,
        method: Literal["sparse", "dense"] = "sparse",
        max_iter: int = 1000,
        tol: float = 1e-4,
        max_doc_update_iter: int = 30,
        seed_words: Collection[Collection[str]] | None = None,
        stop_words: StopWords = "auto",
        extra_stop_words: WordList | None = None,
        min_df: int | None = None,
        max_df: float | None = None,
        stem: str | None = None,
        phrases: bool = False,
        random_state: RandomState = 0,
        device: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_parameters(locals())
