"""A detector that learns spoken words, and finds them in recordings."""

import io
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from . import _core
from ._calls import Job, existing
from ._checks import RandomState, seed, whole
from ._context import PathLike
from ._labels import classes_of, label_text, places
from ._model import Model
from ._options import document
from ._report import Report

AnyDetector = TypeVar("AnyDetector", bound="WordDetector")

_STEP_FIELDS = ("batch", "spans", "gradients", "first_loss", "last_loss", "validation_loss", "validation_accuracy")


@dataclass(frozen=True)
class Detection:
    """One of `classes_`, found from `start` to `end` in seconds. `score` is its probability."""

    word: Any
    start: float
    end: float
    score: float


def _wave_file(name: str, given: ArrayLike, rate: int) -> bytes:
    """Arrays go through the library's decoder, and so get a file's checks, mixing and bits."""
    from scipy.io import wavfile  # It takes longer to import than all of this package.

    samples = np.asarray(given)
    if samples.ndim not in (1, 2) or samples.size == 0 or samples[0].size > 32:
        raise ValueError(f"{name} must be samples, or samples by channels, not an array of the shape {samples.shape}")
    if len(samples) < rate // 100:
        raise ValueError(f"{name} has {len(samples)} samples, which is under 10 ms; put a single recording in a list")
    if samples.dtype.kind == "f":
        samples = samples.astype(np.float32, copy=False)
        if not np.isfinite(samples).all():
            raise ValueError(f"{name} contains NaN or infinity")
    elif samples.dtype.name not in ("uint8", "int16", "int32"):
        raise ValueError(f"{name} must hold floats with full scale at 1, or uint8, int16 or int32, not {samples.dtype}")
    file = io.BytesIO()
    wavfile.write(file, rate, samples)
    return file.getvalue()


def _path_of(X: Any) -> str:
    return os.fspath(X) if isinstance(X, str | os.PathLike) else ""


@dataclass(eq=False, repr=False, kw_only=True)
class WordDetector(ClassifierMixin, Model[_core.SpeechModel]):
    """A small convolutional network over MFCCs, with a logistic output for each word.

    A recording is a path, the bytes of a sound file, or an array of samples.

    Parameters
    ----------
    n_batches : Training takes time in proportion. None is 48, or enough for two passes over the sound.
    batch_seconds : The sound in a batch. None is 750, or more for a large dictionary.
    background : Spans with no word, for each with one. 0 suits `predict`, but not `detect`.
    sample_rate : Of recordings that are given as arrays, in Hz. Files have their own.
    random_state : The command's --seed. None draws one.
    device : A name such as "cpu", "cuda:0" or "all", or a Context. None is $EQUIRUN_DEVICE, or else the best.
    n_jobs : CPU threads. None is $OMP_NUM_THREADS, or else every core.
    """

    layers: str = "h128w21"
    activation: Literal["softsign", "sigmoid"] = "softsign"
    parts: int = 6
    pooling: str = "l2"
    rate: int | None = None
    n_batches: int | None = None
    max_iter: int = 16
    batch_seconds: float | None = None
    weight_decay: float = 5e-5
    augment: bool = True
    background: float = 6
    validation_fraction: float = 0
    sample_rate: int | None = None
    random_state: RandomState = 0
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    checkpoint: PathLike | None = None
    resume: bool = False
    gemm: Literal["auto", "own", "clblast", "cublas"] = "auto"

    _native = _core.SpeechModel
    # A model from a file has neither.
    _history = None  # type: Any
    _fitted_path = ""
    _names = {
        "batches": "n_batches",
        "iterations": "max_iter",
        "validation": "validation_fraction",
        "seed": "random_state",
        "clips": "X",
        "labels": "y",
    }

    def fit(self: AnyDetector, X: Any, y: ArrayLike | None = None) -> AnyDetector:
        """Learns from a list of recordings, each of the word in `y`.

        Or `X` is the path of labelled audio: a folder for each word, a CSV list, or recordings with Audacity labels.
        """
        if y is None and not isinstance(X, str | os.PathLike):
            raise ValueError("y must give the word of each recording, unless X is the path of labelled audio")
        with self._fitting(afresh=True) as job:
            options = job.fill(_core.SpeechOptions(), vars(self) | {"random_state": seed(self.random_state)})
            options.validate()
            engine, audio = self._engine(job), self._audio(job, X, y)
            if self.checkpoint is not None:
                job.guard_checkpoint(self.checkpoint, [X, *audio.files()])
            self._model, self._history = _core.SpeechModel.train(job, engine, audio, options)
            self._fitted_path = _path_of(X) and os.path.abspath(X)
            self.classes_: NDArray[Any] = classes_of(self._model.words) if y is None else np.unique(y)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """Returns a row for each recording or span, and a column for each of `classes_`. Rows need not add up to 1."""
        self._fitted()
        with self._call() as job:
            return self._by_class(self._predict(job, self._audio(job, X, None)))

    def predict(self, X: Any) -> NDArray[Any]:
        """Returns the likeliest word of each recording or span."""
        best: NDArray[np.intp] = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: ArrayLike | None = None) -> float:
        """Returns the accuracy against `y`, or against the labels that the path `X` has."""
        self._fitted()
        with self._call() as job:
            found = self._predict(job, self._audio(job, X, y))
        heard = self.classes_[self._by_class(found).argmax(axis=1)]
        right = [label_text(word) == label for word, label in zip(heard, found.labels(), strict=True) if label]
        if not right:
            raise ValueError("X has no labels to score against; give y")
        return sum(right) / len(right)

    def metrics(self, X: Any, y: ArrayLike | None = None, *, validation: bool = False) -> dict[str, Any]:
        """Returns the scores as `speech predict --json` names them, such as "mean_average_precision" and "confusion".

        With `validation`, here and below, `X` is what was fitted, and only the recordings that were left out count.
        """
        with self._call() as job:
            scores: dict[str, Any] = json.loads(self._test(job, X, y, validation).describe().json)
        if "accuracy" not in scores:
            raise ValueError("X has no labels that the model knows")
        return scores

    def report(self, X: Any, y: ArrayLike | None = None, *, validation: bool = False) -> Report:
        """Returns the page of precision, recall and mistakes on these labelled recordings, and of any training."""
        with self._call() as job:
            found = self._test(job, X, y, validation, for_report=True)
            return self._report(job, found.report(self._fitted_path if self._history else _path_of(X), self._history))

    def save_predictions(self, path: PathLike, X: Any, y: ArrayLike | None = None, *, validation: bool = False) -> None:
        """Writes a CSV file with each span's place, any label, its likeliest word and every word's probability."""
        with self._call() as job:
            self._test(job, X, y, validation, output=path).write(job, path)

    def detect(self, recording: Any, *, threshold: float = 0.5, labels: PathLike | None = None) -> list[Detection]:
        """Finds the words in a recording of any length, in order of time. `labels` is a file for Audacity's labels."""
        model = self._fitted()
        word_of = {label_text(word): word for word in self.classes_.tolist()}
        with self._call() as job:
            options = job.fill(_core.DetectOptions(), {"threshold": threshold})
            if labels is not None:
                _core.check_outputs([labels], [_path_of(recording)])
            found = model.detect(job, self._engine(job), self._recording("the recording", recording), options, labels)
        return [Detection(word_of[word], *rest) for word, *rest in found]

    @property
    def history_(self) -> list[dict[str, float | None]]:
        """For each batch: its spans, its gradients, its first and last loss, and any validation loss and accuracy."""
        self._fitted()
        return [dict(zip(_STEP_FIELDS, step, strict=True)) for step in self._history[2]] if self._history else []

    def _engine(self, job: Job) -> _core.SpeechEngineOptions:
        return job.fill(_core.SpeechEngineOptions(), vars(self))

    def _recording(self, name: str, given: Any) -> _core.Recording:
        if isinstance(given, str | os.PathLike):
            return _core.Recording.of(existing(given), None)
        if isinstance(given, bytes | bytearray | memoryview):
            return _core.Recording.of(name, bytes(given))
        if np.ndim(given) == 0:
            raise ValueError(f"{name} is {given!r}, and not a recording; put a single recording in a list")
        if self.sample_rate is None:
            raise ValueError(f"{name} is an array, so set sample_rate")
        return _core.Recording.of(name, _wave_file(name, given, whole("sample_rate", self.sample_rate, 1000, 768000)))

    def _audio(self, job: Job, X: Any, y: ArrayLike | None) -> _core.AudioSet:
        if isinstance(X, str | os.PathLike):
            if y is not None:
                raise ValueError("y goes with a list of recordings; a path brings its own labels")
            return _core.AudioSet.read(job, existing(X), job.fill(_core.AudioOptions(), vars(self)))
        if not isinstance(X, Iterable) or isinstance(X, bytes) or hasattr(X, "columns"):
            raise ValueError(f"X must be a list of recordings or a path, not a {type(X).__name__}")
        clips = [self._recording(f"X[{index}]", each) for index, each in enumerate(X)]
        if not clips:
            raise ValueError("X has no recordings")
        if y is None:
            return _core.AudioSet.of_clips(job, clips, [""] * len(clips))
        words = column_or_1d(y)
        check_classification_targets(words)
        labels = [label_text(word) for word in words]
        if not all(label and "\n" not in label for label in labels):
            raise ValueError("a word in y is empty, or holds a line break")
        return _core.AudioSet.of_clips(job, clips, labels)

    def _predict(
        self, job: Job, audio: _core.AudioSet, role: _core.AudioRole = _core.AudioRole.other
    ) -> _core.SpeechPredictions:
        return self._fitted().predict(job, self._engine(job), audio, role)

    def _test(
        self,
        job: Job,
        X: Any,
        y: ArrayLike | None,
        validation: bool,
        for_report: bool = False,
        output: PathLike | None = None,
    ) -> _core.SpeechPredictions:
        model, audio = self._fitted(), self._audio(job, X, y)
        if output is not None:
            _core.check_outputs([output], [_path_of(X), *audio.files()])
        model.check_labels(job, audio, _path_of(X) or "X", for_report)
        if not validation:
            return self._predict(job, audio, _core.AudioRole.test if self._history else _core.AudioRole.other)
        if not self._history or not self._history[1]:
            raise ValueError("validation needs a fit with a validation_fraction")
        if audio.totals() != self._history[0]:
            raise ValueError("with validation, X must be the recordings that were fitted")
        return self._predict(job, audio.subset(self._history[1]), _core.AudioRole.validation)

    def _by_class(self, found: _core.SpeechPredictions) -> NDArray[np.float32]:
        return found.probabilities().take(np.argsort(places(self._model.words, self.classes_)), axis=1)

    def _describe_loaded(self, path: str) -> None:
        settings = json.loads(self._model.describe().json)["settings"]
        self.set_params(**{name: settings[name] for name in ("layers", "activation", "parts", "pooling")})
        self.classes_ = classes_of(self._model.words)


document(WordDetector, WordDetector._names, _core.SpeechOptions(), _core.AudioOptions(), _core.SpeechEngineOptions())
