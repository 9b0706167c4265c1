"""What the estimators share: a fitted model that lives in C++, its file, and its pickle."""

import inspect
import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Generic, TypeVar

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._calls import PathLike, call, existing

Native = TypeVar("Native", _core.TopicModel, _core.Artmap, _core.Index, _core.SpeechModel)
AnyModel = TypeVar("AnyModel", bound="Model[Any]")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="equirun-") as folder:
        yield Path(folder)


class Model(BaseEstimator, Generic[Native]):
    """The C++ model never changes: a fit replaces it. So threads may share it, and a failed fit loses nothing."""

    device: str | None
    n_jobs: int | None
    _model: Native
    _native: type[Native]
    _flags: ClassVar[Mapping[str, str]] = {}

    @property
    def digest_(self) -> str:
        """A hash of the result's bits. It is the command's, and the same on every device."""
        return self._fitted().digest

    def save(self, path: PathLike) -> None:
        """Writes the command's file. A failure leaves an older one whole."""
        model = self._fitted()
        existing(os.path.dirname(os.path.realpath(path)))
        with call() as job:
            model.save(job, os.fspath(path))

    @classmethod
    def load(cls: type[AnyModel], path: PathLike, **params: Any) -> AnyModel:
        """Opens a file from `save` or from the command. `params`, such as `device`, override those that it gives."""
        estimator = cls()
        with call() as job:
            estimator._model = estimator._native.load(job, existing(path))
        estimator._describe_loaded(os.fspath(path))
        estimator.set_params(**params)
        return estimator

    def _keep_parameters(self, given: Mapping[str, Any]) -> None:
        """For `__init__`, with its `locals()`."""
        self.__dict__.update({name: value for name, value in given.items() if name != "self"})

    def _describe_loaded(self, path: str) -> None:
        """Sets the parameters and attributes that the file gives, or refuses one for another class."""
        raise NotImplementedError

    def _fitted(self) -> Native:
        check_is_fitted(self)
        return self._model

    def _call(self) -> AbstractContextManager[_core.Job]:
        return call(self.device, self.n_jobs, self._flags)

    @contextmanager
    def _fitting(self, afresh: bool) -> Iterator[_core.Job]:
        before = dict(self.__dict__)
        try:
            if afresh:
                self.__dict__.pop("feature_names_in_", None)
            with self._call() as job:
                yield job
        except BaseException:
            self.__dict__ = before
            raise

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    def __getstate__(self) -> dict[str, Any]:
        # The model goes as its file, which every later version opens.
        state = dict(self.__dict__)
        if "_model" in state:
            with scratch_folder() as folder:
                self.save(folder / "model")
                state["_model"] = (folder / "model").read_bytes()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle may be older than a parameter.
        defaults = {name: each.default for name, each in inspect.signature(type(self)).parameters.items()}
        self.__dict__.update(defaults | state)
        if "_model" in state:
            with scratch_folder() as folder, call() as job:
                (folder / "model").write_bytes(state["_model"])
                self._model = self._native.load(job, folder / "model")
