"""A call into the C++ library: where it runs, and its errors and warnings in Python's terms."""

import os
import re
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import FrameType

from . import _core
from ._checks import text, whole

PathLike = str | os.PathLike[str]


class DeviceError(RuntimeError):
    """A device is missing, or it or its driver failed."""


class InputWarning(UserWarning):
    """Something in the input was skipped, repaired or guessed."""


def warn(message: str, category: type[Warning] = InputWarning) -> None:
    """Warns at the line that called into this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("equirun", "contextlib", "sklearn"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def existing(path: PathLike) -> str:
    """Raises Python's own error for a missing file."""
    if path != "-":
        os.stat(path)
    return os.fspath(path)


def _threads(n_jobs: object) -> int:
    if n_jobs is None:
        # joblib sets this in its workers, so that they share the cores.
        given = os.environ.get("OMP_NUM_THREADS", "")
        return min(int(given), 4096) if given.isdecimal() else 0
    count = whole("n_jobs", n_jobs, -4096, 4096)
    if count == 0:
        raise ValueError("n_jobs must not be 0; None and -1 take every core")
    return count if count > 0 else max(len(os.sched_getaffinity(0)) + 1 + count, 1)


def _reworded(message: str, names: Mapping[str, str]) -> str:
    """The library speaks of the command's flags, and counts lines from 1."""
    flag = r"(?<![\w\"/-])--[a-z]+(?:-[a-z]+)*"
    message = re.sub(r"^(X|the list of texts), line (\d+)", lambda found: f"X[{int(found[2]) - 1}]", message)
    message = re.sub(r"^the list of texts", "X", message).replace("--stop-words none", "stop_words=None")
    message = re.sub(rf"{flag}|^[a-z ]+(?= must )", lambda found: names.get(found[0], found[0]), message)
    message = message.replace(", or give --format lines", "")
    fact, *advice = message.split("; ")
    return "; ".join([fact, *(part for part in advice if not re.search(flag, part))])


@contextmanager
def call(device: object = None, n_jobs: object = None, names: Mapping[str, str] | None = None) -> Iterator[_core.Job]:
    """Gives a job for the library's functions. `names` has the parameter that stands for each flag or phrase."""
    if device is None:
        device = os.environ.get("EQUIRUN_DEVICE") or "auto"
    if not isinstance(device, str):
        raise TypeError(f"device must be a name such as 'cpu', or the id of one of equirun.devices(), not {device!r}")
    job = _core.Job(text("device", device), _threads(n_jobs))
    try:
        yield job
    except _core.InputError as error:
        raise ValueError(_reworded(str(error), names or {})) from None
    except _core.DeviceError as error:
        raise DeviceError(str(error)) from None
    for line in job.warnings:
        warn(_reworded(line, names or {}))
