"""What the estimators share: a fitted model that lives in C++, its file, and its pickle."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._calls import FileId, Job, call, existing, writable
from ._context import PathLike, Where
from ._report import Report

Native = TypeVar("Native", "_core.TopicModel", "_core.Artmap", "_core.Index", "_core.SpeechModel")
AnyModel = TypeVar("AnyModel", bound="Model[Any]")


@dataclass(eq=False, repr=False)
class Model(BaseEstimator, Generic[Native]):
    """The C++ model never changes: a fit replaces it. So threads may share it, and a failed fit loses nothing."""

    device: Where = field(default=None, kw_only=True)
    n_jobs: int | None = field(default=None, kw_only=True)

    # The parameter for each of the library's options that has another name here.
    _names: ClassVar[Mapping[str, str]] = {}

    # The files that it was fitted to, which no save may replace. An annotation would make this a parameter.
    _inputs = frozenset[FileId]()

    if TYPE_CHECKING:
        _model: Native = field(init=False)
        _native: type[Native] = field(init=False)

    @property
    def digest_(self) -> str:
        """A hash of the result's bits. It is the command's, and the same on every device."""
        return self._fitted().digest

    def save(self, path: PathLike) -> None:
        """Writes the command's file. A failure leaves an older one whole."""
        model = self._fitted()
        with call() as job:
            model.save(job, writable(path, self._inputs))

    @classmethod
    def load(cls: type[AnyModel], path: PathLike, **params: Any) -> AnyModel:
        """Opens a file from `save` or from the command. `params`, such as `device`, override those that it gives."""
        estimator = cls()
        with call() as job:
            estimator._model = estimator._native.load(job, existing(path))
        estimator._describe_loaded(os.fspath(path))
        estimator.set_params(**params)
        return estimator

    def summary(self) -> str:
        """Describes the model, as the command's `show` does."""
        with self._call() as job:
            return job.spell(self._fitted().describe().text)

    def _describe_loaded(self, path: str) -> None:
        """Sets the parameters and attributes that the file gives, or refuses one for another class."""
        raise NotImplementedError

    def _fitted(self) -> Native:
        check_is_fitted(self)
        return self._model

    def _call(self) -> AbstractContextManager[Job]:
        return call(self.device, self.n_jobs, self._names)

    def _report(self, job: Job, page: _core.Report) -> Report:
        return Report._of(page, self._inputs | job.inputs)

    @contextmanager
    def _fitting(self, afresh: bool) -> Iterator[Job]:
        before = dict(self.__dict__)
        try:
            if afresh:
                self.__dict__.pop("feature_names_in_", None)
            with self._call() as job:
                yield job
            if job.inputs:
                self._inputs |= job.inputs
        except BaseException:
            self.__dict__ = before
            raise

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    def __getstate__(self) -> dict[str, Any]:
        # The model goes as its file, which every later version opens.
        state = dict(self.__dict__)
        state.pop("_inputs", None)
        if "_model" in state:
            with call() as job:
                self._model.save(job, path := job.scratch_folder() / "model")
                state["_model"] = path.read_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(_defaults(type(self)) | state)  # A pickle may be older than a parameter.
        if "_model" in state:
            with call() as job:
                (path := job.scratch_folder() / "model").write_bytes(state["_model"])
                self._model = self._native.load(job, path)


def _defaults(cls: type[Model[Any]]) -> dict[str, Any]:
    return {each.name: each.default for each in fields(cls)}
