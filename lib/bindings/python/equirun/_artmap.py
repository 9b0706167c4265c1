"""Bayesian ARTMAP as a scikit-learn classifier and regressor."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Literal, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from . import _core
from ._calls import Job, existing, warn
from ._checks import RandomState, seed
from ._context import PathLike
from ._labels import classes_of, joined_classes, label_text, places
from ._model import Model
from ._options import document
from ._report import Report
from ._tables import CHECKS, code_categories, column_names, is_path

AnyArtmap = TypeVar("AnyArtmap", bound="Artmap")
Columns = str | int | Sequence[str | int] | None


@dataclass(eq=False, repr=False, kw_only=True)
class Artmap(Model[_core.Artmap]):
    width: float | None = None
    variance_ratio: float | None = None
    min_probability: float | None = None
    variance: Literal["floor", "published"] = "floor"
    max_categories: int = 1_000_000
    n_estimators: int = 1
    ensemble_by: Literal["orders", "chunks"] = "orders"
    search: bool = False
    shuffle: bool = False
    random_state: RandomState = 0
    folds: int | None = None
    kernel: Literal["auto", "compact", "grid"] = "auto"
    checkpoint: PathLike | None = None
    save_every: int | None = None
    target: Columns = None
    ignore: Columns = None
    categorical: Columns = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None

    _native = _core.Artmap
    _task: ClassVar[str]
    _names = {
        "lambda": "variance_ratio",
        "members": "n_estimators",
        "seed": "random_state",
        "targets": "target",
        "task=": "the class of estimator",
        "task=classify": "BayesianARTMAPClassifier",
        "task=regress": "BayesianARTMAPRegressor",
    }

    def fit(
        self: AnyArtmap,
        X: Any,
        y: ArrayLike | None = None,
        *,
        scale_from: Any = None,
        predictions: PathLike | None = None,
    ) -> AnyArtmap:
        """Learns the rows in one pass, in their order unless `shuffle`.

        `X` is an array; a sparse matrix; a frame, whose columns of strings or categories become indicators; or the
        path of a table, which holds its targets too. Features are standardised by `X`, or by `scale_from`: another
        like it, or a tuple of rows and their targets. `predictions` is a CSV file for those of the `folds`.
        """
        if predictions is not None and self.folds is None:
            raise ValueError("predictions needs folds; evaluate writes those of other rows")
        self._learn(X, y, True, scale_from, predictions=predictions)
        return self

    def partial_fit(
        self: AnyArtmap,
        X: Any,
        y: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        *,
        scale_from: Any = None,
        target: Columns = None,
    ) -> AnyArtmap:
        """Learns more rows. The first call fixes the settings and the scaling, as `fit` does, for good.

        With the same scaling, a single model that does not shuffle gets the bits of one `fit`, however the rows are
        cut. A classifier takes new classes as they come; those in `classes` get a column of probabilities before
        they are seen. `target` says where a file has its targets, if not where the first had.
        """
        first = not self.__sklearn_is_fitted__()
        self._learn(X, y, first, scale_from, classes, target)
        if first and scale_from is None and self._model.rows < 10:
            warn(f"the first {self._model.rows} rows have fixed the scaling for good; give more, or scale_from")
        return self

    def evaluate(
        self, X: Any, y: ArrayLike | None = None, *, target: Columns = None, predictions: PathLike | None = None
    ) -> dict[str, Any]:
        """Predicts the rows, and returns the command's JSON fields, with the scores of those that have a target.

        `predictions` is a CSV file to write. `target` says where a file has its targets, or is "none".
        """
        with self._call() as job:
            return dict(json.loads(self._test(job, X, y, target, predictions).describe(self._model).json))

    def report(self, X: Any = None, y: ArrayLike | None = None) -> Report:
        """Returns the page of the latest fit, with the scores of these rows or else of the `folds`.

        A model from a file or a pickle has no learning curve, and needs rows with their targets.
        """
        with self._call() as job:
            return self._report(job, self._fitted().report(job, None if X is None else self._test(job, X, y)))

    @property
    def n_categories_(self) -> int:
        """The Gaussians, over all members."""
        return self._fitted().categories

    @property
    def settings_(self) -> dict[str, float]:
        """The `width`, `variance_ratio` and `min_probability` in use: given, by default, or from the search."""
        stored = self._stored_parameters()
        return {name: stored[name] for name in ("width", "variance_ratio", "min_probability")}

    @property
    def results_(self) -> dict[str, Any]:
        """The command's JSON fields for the latest fit. Its scores stay out of files and pickles."""
        return dict(json.loads(self._fitted().describe_fit().json))

    def _learn(
        self,
        X: Any,
        y: Any,
        first: bool,
        scale_from: Any,
        classes: ArrayLike | None = None,
        target: Columns = None,
        predictions: PathLike | None = None,
    ) -> None:
        with self._fitting(first) as job:
            training, earlier = self._training(job, first), None if first else self._model
            if first and scale_from is not None and is_path(scale_from) != is_path(X):
                raise ValueError("X and scale_from must both be paths, or neither")
            self._check_outputs([self.checkpoint, predictions], X, scale_from)
            job.guard_checkpoint(self.checkpoint)
            table, values = self._table(job, earlier, X, y, target, scale_from, learning=True)
            if values is not None:
                self._describe_targets(values, classes, first)
            self._model = _core.Artmap.learn(job, earlier, table, training, self.checkpoint or "")
            if values is None:  # A file's targets are known only now.
                self._describe_targets(None, classes, first)
                if first:
                    self._describe_columns()
            if first and self.folds is not None:
                self._model.folds = self._model.test(job, table, self._costs(job), predictions or "", training)

    def _training(self, job: Job, first: bool) -> _core.ArtmapTraining:
        if self.save_every and self.checkpoint is None:
            raise ValueError("save_every needs checkpoint, the file to save to")
        own_seed = first or isinstance(self.random_state, Integral)  # Otherwise the model's goes on.
        given = vars(self) | {"random_state": seed(self.random_state) if own_seed else None}
        return job.fill(_core.ArtmapTraining(), given, skip=[] if first else ["search", "folds"])

    def _table(
        self,
        job: Job,
        model: _core.Artmap | None,
        X: Any,
        y: Any = None,
        target: Columns = None,
        scale_from: Any = None,
        learning: bool = False,
    ) -> tuple[_core.Table, NDArray[Any] | None]:
        """With the columns of `model`, or else with new ones. It also gives `y`, checked."""
        roles = {name: getattr(self, name) if model is None else None for name in ("target", "ignore", "categorical")}
        roles["target"] = roles["target"] if target is None else target
        if is_path(X):
            if y is not None:
                raise ValueError("X is a path, so its table holds the targets; leave out y, and give target")
            layout, columns = job.fill(_core.TableFormat(), vars(self)), _core.TableRoles()
            job.fill(columns, roles | {"task": self._task})
            sample_path = existing(scale_from) if is_path(scale_from) else ""
            return _core.Table.of_file(job, model, existing(X), layout, columns, sample_path, learning), None
        if unused := [name for name, value in roles.items() if value is not None]:
            raise ValueError(f"{unused[0]} is for the columns of a file, and X is not a path")

        coded, regress = code_categories(X, typing=model is None), self._task == "regress"
        if y is None and not learning:
            rows = coded.arrays(validate_data(self, coded.rows, reset=False, **CHECKS))
            return _core.Table.of_arrays(job, model, rows, rows, []), None
        several = {"multi_output": True, "y_numeric": True} if regress else {}
        features, values = validate_data(self, coded.rows, y, reset=model is None, **CHECKS, **several)
        if regress:
            rows = coded.arrays(features, check_array(values, ensure_2d=False, dtype=np.float64, input_name="y"))
        else:
            check_classification_targets(values)
            rows = coded.arrays(features, classes=values, known=[] if model is None else model.labels)
        sample = rows if model is not None or scale_from is None else self._sample(scale_from)
        names = column_names(getattr(self, "feature_names_in_", None), y, values)
        return _core.Table.of_arrays(job, model, rows, sample, names), values

    def _sample(self, scale_from: Any) -> _core.Arrays:
        X, y = scale_from if isinstance(scale_from, tuple) else (scale_from, None)
        coded = code_categories(X)
        features = validate_data(self, coded.rows, reset=False, **CHECKS)
        known = y is not None and self._task == "regress"
        return coded.arrays(features, check_array(y, ensure_2d=False, input_name="y") if known else None)

    def _test(
        self, job: Job, X: Any, y: Any, target: Columns = None, predictions: PathLike | None = None
    ) -> _core.ArtmapTest:
        self._check_outputs([predictions], X)
        table = self._table(job, self._fitted(), X, y, target)[0]
        return self._model.test(job, table, self._costs(job), predictions or "", None)

    def _check_outputs(self, outputs: list[PathLike | None], *inputs: Any) -> None:
        read = [each for each in (*inputs, getattr(self, "costs", None)) if is_path(each)]
        _core.check_outputs([each for each in outputs if each], read)

    def _predict(self, X: Any, target: Columns, with_probabilities: bool = False) -> list[NDArray[Any]]:
        """Classes, probabilities, means and spreads."""
        model = self._fitted()
        with self._call() as job:
            batches = model.predict(
                job, self._table(job, model, X, None, target)[0], self._costs(job), with_probabilities
            )
        if not batches:
            raise ValueError(f"{X} has no rows")
        return [np.concatenate(parts) for parts in zip(*batches, strict=True)]

    def _costs(self, job: Job) -> NDArray[np.float32] | None:
        """In the order of the model's classes."""
        return None

    def _stored_parameters(self) -> dict[str, Any]:
        options, parameters = self._fitted().options, {}
        for option in options.declared():
            if option.id != "shuffle" and hasattr(self, name := self._names.get(option.id, option.id)):
                parameters[name] = {"N": int, "X": float}.get(option.kind, str)(option.get())
        return parameters

    def _describe_loaded(self, path: str) -> None:
        if bool(self._model.target_scalings) != (self._task == "regress"):
            other = "Regressor" if self._model.target_scalings else "Classifier"
            raise ValueError(f"{path} holds a {other.lower()}; open it with BayesianARTMAP{other}.load")
        self._describe_columns()
        self._describe_targets(None, None, first=True)
        self.set_params(**self._stored_parameters())

    def _describe_columns(self) -> None:
        self.n_features_in_: int = len(self._model.columns)
        if self._model.named:
            self.feature_names_in_: NDArray[np.object_] = np.array(self._model.columns, dtype=object)

    def _describe_targets(self, y: NDArray[Any] | None, declared: ArrayLike | None, first: bool) -> None:
        """Sets the attributes that follow from the targets. `y` is None if the model had them from a file."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


_PARAMETERS = """

    Parameters
    ----------
    random_state : The command's --seed, for orders and folds. None draws one.
    folds : Also scores the fit by cross-validation, for `results_` and `report`.
    checkpoint : A file that gets the model after each fit, and every `save_every` rows.
    device : A name such as "cpu", "cuda:0" or "all", or a Context. None is $EQUIRUN_DEVICE, or else the best.
    n_jobs : CPU threads. None is $OMP_NUM_THREADS, or else every core.
    """


@dataclass(eq=False, repr=False, kw_only=True)
class BayesianARTMAPClassifier(ClassifierMixin, Artmap):
    __doc__ = (
        "Learns a table in one pass, and takes new classes as they come. It standardises its features itself."
        + _PARAMETERS
        + "costs : Predicts the class of least expected cost. A path, or `classes_` by `classes_`, with rows true."
    )

    costs: ArrayLike | PathLike | None = None

    _task = "classify"

    def predict(self, X: Any, *, target: Columns = None) -> NDArray[Any]:
        """Returns each row's likeliest class, or that of least cost. Ties go to the one that was learnt first."""
        chosen = self._predict(X, target)[0]
        return self.classes_[places(self._model.labels, self.classes_)[chosen]]  # type: ignore[no-any-return]

    def predict_proba(self, X: Any, *, target: Columns = None) -> NDArray[np.float32]:
        """Returns a column for each of `classes_`. One model is overconfident, and an ensemble less so."""
        learnt = self._predict(X, target, with_probabilities=True)[1]
        probabilities = np.zeros((len(learnt), len(self.classes_)), np.float32)
        probabilities[:, places(self._model.labels, self.classes_)] = learnt
        return probabilities

    def _costs(self, job: Job) -> NDArray[np.float32] | None:
        if self.costs is None:
            return None
        if is_path(self.costs):
            return self._model.read_costs(job, existing(self.costs))
        costs, count = check_array(self.costs, dtype=np.float32, input_name="costs"), len(self.classes_)
        if costs.shape != (count, count):
            raise ValueError(f"costs has the shape {costs.shape}, and the model has {count} classes")
        order = places(self._model.labels, self.classes_)
        return np.ascontiguousarray(costs[np.ix_(order, order)])

    def _describe_targets(self, y: NDArray[Any] | None, declared: ArrayLike | None, first: bool) -> None:
        known = [np.asarray(each) for each in (y, declared, None if first else self.classes_) if each is not None]
        if y is None:
            texts = {label_text(value) for each in known for value in each}
            if new := [label for label in self._model.labels if label not in texts]:
                as_text = any(each.dtype.kind in "OU" for each in known)
                known.append(np.array(new, dtype=object) if as_text else classes_of(new))
        self.classes_: NDArray[Any] = joined_classes(known)


@dataclass(eq=False, repr=False, kw_only=True)
class BayesianARTMAPRegressor(MultiOutputMixin, RegressorMixin, Artmap):
    __doc__ = "Regresses one target or several in one pass, and says how far off it expects to be." + _PARAMETERS

    target_width: float = 0.2

    _task = "regress"

    @overload
    def predict(self, X: Any, return_std: Literal[False] = False, *, target: Columns = None) -> NDArray[np.float64]: ...
    @overload
    def predict(
        self, X: Any, return_std: Literal[True], *, target: Columns = None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
    def predict(
        self, X: Any, return_std: bool = False, *, target: Columns = None
    ) -> NDArray[np.float64] | tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Returns the mean of each row's mixture of targets, and with `return_std` its standard deviation too."""
        _, _, standard_means, standard_spreads = self._predict(X, target)
        mean, scale = np.array(self._model.target_scalings).T
        means, spreads = standard_means * scale + mean, standard_spreads * scale
        if self._flat:
            means, spreads = means[:, 0], spreads[:, 0]
        return (means, spreads) if return_std else means

    def _describe_targets(self, y: NDArray[Any] | None, declared: ArrayLike | None, first: bool) -> None:
        if declared is not None:
            raise ValueError("classes is for a classifier")
        if first:
            self._flat: bool = len(self._model.target_scalings) == 1 if y is None else y.ndim == 1


for _class in (BayesianARTMAPClassifier, BayesianARTMAPRegressor):
    document(_class, _class._names, _core.ArtmapTraining(), _core.TableRoles(), _core.TableFormat())
