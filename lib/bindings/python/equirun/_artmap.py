"""Bayesian ARTMAP as a scikit-learn classifier and regressor."""

from typing import Any, Literal, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import validate_data

from . import _core
from ._calls import warn
from ._checks import RandomState, choice, flag, real, seed, whole
from ._labels import classes_of, label_text, places
from ._model import Model
from ._tables import CHECKS, code_categories

AnyArtmap = TypeVar("AnyArtmap", bound="Artmap")
AnyClassifier = TypeVar("AnyClassifier", bound="BayesianARTMAPClassifier")
AnyRegressor = TypeVar("AnyRegressor", bound="BayesianARTMAPRegressor")

_SEARCHED = ("width", "variance_ratio", "min_probability")


class Artmap(Model[_core.Artmap]):
    variance: str
    max_categories: int
    n_estimators: int
    search: bool
    shuffle: bool
    random_state: RandomState

    _native = _core.Artmap
    _regresses: bool
    _flags = {
        "the width": "width",
        "lambda": "variance_ratio",
        "the minimum probability": "min_probability",
        "the target width": "target_width",
        "the most categories": "max_categories",
        "the size of an ensemble": "n_estimators",
    }

    def fit(self: AnyArtmap, X: Any, y: ArrayLike, *, scale_from: Any = None) -> AnyArtmap:
        """Learns the rows in one pass, in their order unless `shuffle`.

        `X` is an array, a sparse matrix, or a frame, whose columns of strings or categories become indicators.
        Features are standardised by `X`, or by `scale_from`: rows like it, or a tuple of such rows and their targets.
        """
        self._learn(X, y, True, scale_from)
        return self

    @property
    def n_categories_(self) -> int:
        """The Gaussians, over all members."""
        return self._fitted().categories

    @property
    def settings_(self) -> dict[str, float]:
        """The `width`, `variance_ratio` and `min_probability` in use: given, by default, or from the search."""
        return {name: getattr(self._fitted().options, name) for name in _SEARCHED}

    def _learn_more(self, X: Any, y: ArrayLike, scale_from: Any, classes: ArrayLike | None = None) -> None:
        first = not self.__sklearn_is_fitted__()
        self._learn(X, y, first, scale_from, classes)
        if first and scale_from is None and self._model.rows < 10:
            warn(f"the first {self._model.rows} rows have fixed the scaling for good; give more, or scale_from")

    def _options(self) -> _core.ArtmapOptions:
        variance = _core.ArtmapVariance[choice("variance", self.variance, ("floor", "published"))]
        options = _core.ArtmapOptions.defaults(self._regresses, variance)
        for name in (*_SEARCHED, "target_width"):
            if getattr(self, name, None) is not None:
                setattr(options, name, real(name, getattr(self, name)))
        options.max_categories = whole("max_categories", self.max_categories, 1)
        options.members = whole("n_estimators", self.n_estimators, 1)
        options.seed = seed(self.random_state)
        return options

    def _learn(self, X: Any, y: Any, first: bool, scale_from: Any, classes: ArrayLike | None = None) -> None:
        with self._fitting(first) as job:
            coded = code_categories(X, typing=first)
            several = {"multi_output": True, "y_numeric": True} if self._regresses else {}
            features, targets = validate_data(self, coded.rows, y, reset=first, **CHECKS, **several)
            if self._regresses:
                targets = check_array(targets, ensure_2d=False, dtype=np.float64, input_name="y")
            rows = coded.table(features, targets if self._regresses else None)
            codes, labels = self._number_classes(targets, classes, first)

            search = None
            if first:
                sample = rows if scale_from is None else self._sample(scale_from)
                start = _core.Artmap.blank(job, rows, sample, self._column_names(y, targets), self._options())
                if flag("search", self.search):
                    given = (getattr(self, name) for name in _SEARCHED)
                    search = _core.ArtmapSearch(*([] if value is None else [float(value)] for value in given))
                if self._regresses:
                    self._flat: bool = targets.ndim == 1
            else:
                start = self._model
            self._model = start.learn(job, rows, codes, labels, search, flag("shuffle", self.shuffle))

    def _number_classes(
        self, y: NDArray[Any], declared: ArrayLike | None, first: bool
    ) -> tuple[NDArray[np.uint32], list[str]]:
        return np.empty(0, np.uint32), []

    def _sample(self, scale_from: Any) -> _core.Table:
        X, y = scale_from if isinstance(scale_from, tuple) else (scale_from, None)
        coded = code_categories(X)
        features = validate_data(self, coded.rows, reset=False, **CHECKS)
        known = y is not None and self._regresses
        return coded.table(features, check_array(y, ensure_2d=False, input_name="y") if known else None)

    def _column_names(self, y: Any, targets: NDArray[Any]) -> list[str]:
        if not hasattr(self, "feature_names_in_"):
            return []
        count = targets.shape[1] if targets.ndim == 2 else 1
        usual = ["target"] if count == 1 else [f"target_{index}" for index in range(count)]
        given = list(getattr(y, "columns", [getattr(y, "name", None)] * count))
        own = (name if isinstance(name, str) else other for name, other in zip(given, usual, strict=True))
        return [*self.feature_names_in_, *own]

    def _predict(
        self, X: Any, with_probabilities: bool = False
    ) -> tuple[NDArray[np.uint32], NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
        model = self._fitted()
        coded = code_categories(X)
        with self._call() as job:
            rows = coded.table(validate_data(self, coded.rows, reset=False, **CHECKS))
            return model.predict(job, rows, with_probabilities)

    def _describe_loaded(self, path: str) -> None:
        model, options = self._model, self._model.options
        if bool(model.target_scalings) != self._regresses:
            other = "Classifier" if self._regresses else "Regressor"
            raise ValueError(f"{path} holds a {other.lower()}; open it with BayesianARTMAP{other}.load")
        self.n_features_in_: int = len(model.columns)
        if model.named:
            self.feature_names_in_: NDArray[np.object_] = np.array(model.columns, dtype=object)
        self.set_params(**self.settings_, max_categories=options.max_categories, n_estimators=options.members)
        self.variance, self.random_state = options.variance.name, options.seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class BayesianARTMAPClassifier(ClassifierMixin, Artmap):
    """Learns a table in one pass, and takes new classes as they come. It standardises its features itself.

    Parameters
    ----------
    width : How wide a category may grow, in standard deviations. Narrower gives more of them. None is 0.5.
    variance_ratio : A new category's variance over the width squared, the command's --lambda. None is 0.5.
    min_probability : Match tracking's threshold, the command's --pmin. 0 lets a category mix classes. None is 0.9.
    variance : "floor" keeps a new category's variance under all its later ones; "published" is the paper's rule.
    max_categories : Beyond so many in a member, rows go to the nearest.
    n_estimators : Averages so many models, each of which learns the rows in its own order.
    search : Chooses those of the first three that are None, by cross-validation on the first rows that are learnt.
    shuffle : Learns the rows of each call in a random order.
    random_state : The command's --seed, for orders and folds. None draws one.
    device : Such as "cpu", "gpu", "cuda:0" or "all". None is $EQUIRUN_DEVICE, or else a GPU if there is one.
    n_jobs : CPU threads. None is $OMP_NUM_THREADS, or else every core. Neither this nor `device` changes a bit.
    """

    classes_: NDArray[Any]
    _regresses = False

    def __init__(
        self,
        *,
        width: float | None = None,
        variance_ratio: float | None = None,
        min_probability: float | None = None,
        variance: Literal["floor", "published"] = "floor",
        max_categories: int = 1_000_000,
        n_estimators: int = 1,
        search: bool = False,
        shuffle: bool = False,
        random_state: RandomState = 0,
        device: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def partial_fit(
        self: AnyClassifier, X: Any, y: ArrayLike, classes: ArrayLike | None = None, *, scale_from: Any = None
    ) -> AnyClassifier:
        """Learns more rows. The first call fixes the settings and the scaling, as `fit` does, for good.

        With the same scaling, a single model that does not shuffle gets the bits of one `fit`, however the rows are
        cut. New classes are always welcome; those in `classes` get a column of probabilities before they are seen.
        """
        self._learn_more(X, y, scale_from, classes)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Returns each row's likeliest class. Ties go to the one that was learnt first."""
        chosen = self._predict(X)[0]
        return self.classes_[places(self._model.labels, self.classes_)[chosen]]

    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """Returns a column for each of `classes_`. One model is overconfident, and an ensemble less so."""
        learnt = self._predict(X, with_probabilities=True)[1]
        probabilities = np.zeros((len(learnt), len(self.classes_)), np.float32)
        probabilities[:, places(self._model.labels, self.classes_)] = learnt
        return probabilities

    def _number_classes(
        self, y: NDArray[Any], declared: ArrayLike | None, first: bool
    ) -> tuple[NDArray[np.uint32], list[str]]:
        """The model numbers its classes as they first come, and so as the command does."""
        check_classification_targets(y)
        values, first_rows, inverse = np.unique(y, return_index=True, return_inverse=True)
        known = [values, *([] if declared is None else [np.asarray(declared)]), *([] if first else [self.classes_])]
        if len(known) > 1:
            unique_labels(*known)  # Refuses a mix of strings and numbers.
            if len({each.dtype.kind == "b" for each in known}) > 1:
                raise ValueError("the classes are a mix of bools and numbers; give one kind")
        self.classes_ = np.unique(np.concatenate(known))
        numbers = {} if first else {label: number for number, label in enumerate(self._model.labels)}
        codes = np.empty(len(values), np.uint32)
        for index in np.argsort(first_rows):
            codes[index] = numbers.setdefault(label_text(values[index]), len(numbers))
        return codes[inverse], list(numbers)

    def _describe_loaded(self, path: str) -> None:
        super()._describe_loaded(path)
        self.classes_ = classes_of(self._model.labels)


class BayesianARTMAPRegressor(MultiOutputMixin, RegressorMixin, Artmap):
    """Regresses one target or several in one pass, and says how far off it expects to be.

    It has `BayesianARTMAPClassifier`'s parameters, where None is a `width` of 0.3 and a `variance_ratio` of 0.7.
    `target_width` is the width of the categories that cluster the targets.
    """

    _regresses = True

    def __init__(
        self,
        *,
        width: float | None = None,
        variance_ratio: float | None = None,
        min_probability: float | None = None,
        target_width: float = 0.2,
        variance: Literal["floor", "published"] = "floor",
        max_categories: int = 1_000_000,
        n_estimators: int = 1,
        search: bool = False,
        shuffle: bool = False,
        random_state: RandomState = 0,
        device: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def partial_fit(self: AnyRegressor, X: Any, y: ArrayLike, *, scale_from: Any = None) -> AnyRegressor:
        """Learns more rows. The first call fixes the settings and the scaling, as `fit` does."""
        self._learn_more(X, y, scale_from)
        return self

    @overload
    def predict(self, X: Any, return_std: Literal[False] = False) -> NDArray[np.float64]: ...
    @overload
    def predict(self, X: Any, return_std: Literal[True]) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
    def predict(
        self, X: Any, return_std: bool = False
    ) -> NDArray[np.float64] | tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Returns the mean of each row's mixture of targets, and with `return_std` its standard deviation too."""
        _, _, standard_means, standard_spreads = self._predict(X)
        mean, scale = np.array(self._model.target_scalings).T
        means, spreads = standard_means * scale + mean, standard_spreads * scale
        if self._flat:
            means, spreads = means[:, 0], spreads[:, 0]
        return (means, spreads) if return_std else means

    def _describe_loaded(self, path: str) -> None:
        super()._describe_loaded(path)
        self.target_width = self._model.options.target_width
        self._flat = len(self._model.target_scalings) == 1
