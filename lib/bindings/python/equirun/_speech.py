"""A detector that learns spoken words, and finds them in recordings."""

import io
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
from ._calls import existing
from ._checks import RandomState, choice, flag, real, seed, text, whole
from ._labels import classes_of, label_text, places
from ._model import Model

AnyDetector = TypeVar("AnyDetector", bound="WordDetector")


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


class WordDetector(ClassifierMixin, Model[_core.SpeechModel]):
    """A small convolutional network over MFCCs, with a logistic output for each word.

    A recording is a path, the bytes of a sound file, or an array of samples.

    Parameters
    ----------
    layers : Such as "h256w7,mean2,h256w5": hHwW is a convolution with H units over W frames, and meanR pools R frames.
    activation : Of the convolutions.
    parts : Each span is pooled in so many.
    pooling : Of those parts: "mean", or a norm such as "l2".
    n_batches : Training takes time in proportion. None is 48, or enough for two passes over the sound.
    max_iter : Of L-BFGS, on each batch.
    batch_seconds : The sound in a batch. None is 750, or more for a large dictionary.
    weight_decay : Half of this times the squared weights joins the loss.
    augment : Whether each batch hears the words in other voices, rooms and noise.
    background : Spans with no word, for each with one. 0 suits `predict`, but not `detect`.
    validation_fraction : Leaves out that share of the recordings, and keeps the batch that did best on them.
    sample_rate : Of recordings that are given as arrays, in Hz. Files have their own.
    random_state : The command's --seed. None draws one.
    device : Such as "cpu", "gpu", "cuda:0" or "all". None is $EQUIRUN_DEVICE, or else a GPU if there is one.
    n_jobs : CPU threads. None is $OMP_NUM_THREADS, or else every core. Neither this nor `device` changes a bit.
    """

    layers: str
    activation: str
    parts: int
    pooling: str
    n_batches: int | None
    max_iter: int
    batch_seconds: float | None
    weight_decay: float
    augment: bool
    background: float
    validation_fraction: float
    sample_rate: int | None
    random_state: RandomState
    classes_: NDArray[Any]

    _native = _core.SpeechModel
    _flags = {
        "--layers": "layers",
        "--parts": "parts",
        "--pooling": "pooling",
        "weight decay": "weight_decay",
        "the validation share": "validation_fraction",
    }

    def __init__(
        self,
        *,
        layers: str = "h128w21",
        activation: Literal["softsign", "sigmoid"] = "softsign",
        parts: int = 6,
        pooling: str = "l2",
        n_batches: int | None = None,
        max_iter: int = 16,
        batch_seconds: float | None = None,
        weight_decay: float = 5e-5,
        augment: bool = True,
        background: float = 6,
        validation_fraction: float = 0,
        sample_rate: int | None = None,
        random_state: RandomState = 0,
        device: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_parameters(locals())

    def fit(self: AnyDetector, X: Any, y: ArrayLike | None = None) -> AnyDetector:
        """Learns from a list of recordings, each of the word in `y`.

        Or `X` is the path of labelled audio: a folder for each word, a CSV list, or recordings with Audacity labels.
        """
        options = self._options()
        if y is None and not isinstance(X, str | os.PathLike):
            raise ValueError("y must give the word of each recording, unless X is the path of labelled audio")
        with self._fitting(afresh=True) as job:
            self._model = _core.SpeechModel.train(job, self._audio(job, X, y), options)
            self.classes_ = classes_of(self._model.words) if y is None else np.unique(y)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float32]:
        """Returns a row for each recording or span, and a column for each of `classes_`. Rows need not add up to 1."""
        return self._hear(X, None)[0]

    def predict(self, X: Any) -> NDArray[Any]:
        """Returns the likeliest word of each recording or span."""
        best: NDArray[np.intp] = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: ArrayLike | None = None) -> float:
        """Returns the accuracy against `y`, or against the labels that the path `X` has."""
        probabilities, labels = self._hear(X, y)
        heard = self.classes_[probabilities.argmax(axis=1)]
        right = [label_text(word) == label for word, label in zip(heard, labels, strict=True) if label]
        if not right:
            raise ValueError("X has no labels to score against; give y")
        return sum(right) / len(right)

    def detect(self, recording: Any, *, threshold: float = 0.5) -> list[Detection]:
        """Finds the words in a recording of any length, in order of time."""
        model = self._fitted()
        word_of = {label_text(word): word for word in self.classes_.tolist()}
        with self._call() as job:
            found = model.detect(job, self._recording("the recording", recording), real("threshold", threshold))
        return [Detection(word_of[word], *rest) for word, *rest in found]

    def _options(self) -> _core.SpeechOptions:
        options = _core.SpeechOptions()
        network = options.architecture
        network.layers, network.pooling = text("layers", self.layers), text("pooling", self.pooling)
        network.activation = _core.Activation[choice("activation", self.activation, ("softsign", "sigmoid"))]
        network.parts = whole("parts", self.parts, 1)
        options.batches = 0 if self.n_batches is None else whole("n_batches", self.n_batches, 1)
        options.iterations = whole("max_iter", self.max_iter, 1)
        options.batch_seconds = 0 if self.batch_seconds is None else real("batch_seconds", self.batch_seconds)
        if self.batch_seconds is not None and not 1 <= options.batch_seconds <= 36000:
            raise ValueError(f"batch_seconds must be from 1 to 36000, not {self.batch_seconds}")
        options.weight_decay = real("weight_decay", self.weight_decay)
        options.augment = flag("augment", self.augment)
        options.background = real("background", self.background)
        options.validation = real("validation_fraction", self.validation_fraction)
        options.seed = seed(self.random_state)
        return options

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

    def _audio(self, job: _core.Job, X: Any, y: ArrayLike | None) -> _core.AudioSet:
        if isinstance(X, str | os.PathLike):
            if y is not None:
                raise ValueError("y goes with a list of recordings; a path brings its own labels")
            return _core.AudioSet.read(job, existing(X))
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

    def _hear(self, X: Any, y: ArrayLike | None) -> tuple[NDArray[np.float32], list[str]]:
        """The probabilities and the labels, in the order of the input."""
        model = self._fitted()
        with self._call() as job:
            audio = self._audio(job, X, y)
            found = model.predict(job, audio)
        spans = audio.spans()
        probabilities = np.empty_like(found)
        rows = np.array([row for row, _ in spans], dtype=np.intp)
        probabilities[np.ix_(rows, places(model.words, self.classes_))] = found
        return probabilities, [label for _, label in sorted(spans)]

    def _describe_loaded(self, path: str) -> None:
        network = self._model.architecture
        self.layers, self.activation = network.layers, network.activation.name
        self.parts, self.pooling = network.parts, network.pooling
        self.classes_ = classes_of(self._model.words)
