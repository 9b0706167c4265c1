"""A call into the C++ library: its options, its progress, and its errors and warnings in Python's terms."""

import os
import shutil
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FrameType
from typing import NoReturn

from . import _core
from ._checks import whole
from ._context import Context, PathLike
from ._options import Options, fill, spelling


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


_current_job: ContextVar["Job | None"] = ContextVar("job", default=None)


FileId = tuple[int, int, int]


def _file_id(path: PathLike) -> FileId:
    status = os.stat(path)
    return status.st_dev, status.st_ino, status.st_mtime_ns  # A deleted file's inode is used again.


def existing(path: PathLike) -> str:
    """For every path that is read. Raises Python's own error if it is missing, and refuses one that the call writes."""
    read = [] if path == "-" else [_file_id(path)]
    if job := _current_job.get():
        job.inputs.update(read)
        if job.outputs:
            _core.check_outputs(job.outputs, [path], job.excluded)
    return os.fspath(path)


def writable(path: PathLike, inputs: Collection[FileId]) -> str:
    """For a result that is saved after the call that made it. Refuses a missing folder, and one of its `inputs`."""
    os.stat(os.path.dirname(os.path.realpath(path)))
    if os.path.isfile(path) and _file_id(path) in inputs:
        raise ValueError(f"{os.fspath(path)} is an input of what is being saved; write it elsewhere")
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


# How messages name what is no parameter, or a value that Python writes in another way.
_IN_MESSAGES = {"input": "X", "resume=": "resume=True", "stop_words=none": "stop_words=None"}


class Job(_core.Job):
    """`names` has the parameter for each option that Python calls by another name."""

    def __init__(self, names: Mapping[str, str], cleanup: ExitStack) -> None:
        super().__init__()
        self.names, self._cleanup = _IN_MESSAGES | dict(names), cleanup
        self.inputs: set[FileId] = set()
        self.outputs: list[PathLike] = []
        self.excluded: list[str] = []  # Of an input folder, where an output may therefore lie.

    def spell(self, marked: str) -> str:
        """Gives a message of the library with Python's names for its options."""
        return _core.spell(marked, spelling(self.names))

    def fill(self, options: Options, values: Mapping[str, object], skip: Collection[str] = ()) -> Options:
        """Sets each option for which `values` has a parameter that is not None, except the ids in `skip`."""
        fill([each for each in options.declared() if each.id not in skip], values, self.names, self.scratch_folder)
        return options

    def scratch_folder(self) -> Path:
        """A new folder that lasts as long as the call."""
        return Path(self._cleanup.enter_context(TemporaryDirectory(prefix="equirun-", dir=self.scratch)))

    def guard_checkpoint(self, path: PathLike | None, inputs: Iterable[object] = ()) -> None:
        """Refuses a path that cannot be written or is an input, and lets SIGTERM stop the work as Ctrl-C does."""
        if path is None:
            return
        self.outputs.append(path)
        _core.check_outputs(self.outputs, [each for each in inputs if isinstance(each, str | os.PathLike)])
        if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, _leave)
            self._cleanup.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)


def _leave(number: int, _: FrameType | None) -> NoReturn:
    raise SystemExit(128 + number)


@contextmanager
def _progress_bar(wanted: bool | None) -> Iterator[Callable[[str], None] | None]:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    in_notebook = hasattr(shell, "kernel")
    shown_from, drawn = time.monotonic() + (0 if wanted else 1), False
    cell_output = import_module("IPython.display").DisplayHandle() if in_notebook else None

    def draw(line: str) -> None:
        nonlocal drawn
        if time.monotonic() < shown_from:
            return
        first, drawn = not drawn, True
        if cell_output:
            (cell_output.display if first else cell_output.update)({"text/plain": line}, raw=True)
        else:
            print(f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K", end="", file=sys.stderr, flush=True)

    try:
        yield draw if wanted or wanted is None and (in_notebook or getattr(sys.stderr, "isatty", bool)()) else None
    finally:
        if drawn:
            draw("")


@contextmanager
def call(device: object = None, n_jobs: object = None, names: Mapping[str, str] | None = None) -> Iterator[Job]:
    """Gives a job for the library's functions."""
    context = Context(device) if device is None or isinstance(device, str) else device
    if not isinstance(context, Context):
        raise TypeError(
            f"device must be a name such as 'cpu', the id of one of devices(), or a Context, not {device!r}"
        )
    if n_jobs is not None or context.threads is None:
        context = replace(context, threads=_threads(n_jobs))
    with ExitStack() as cleanup:
        job = Job(names or {}, cleanup)
        cleanup.callback(_current_job.reset, _current_job.set(job))
        try:
            job.fill(job, vars(context))
            if context.trace is not None:
                job.outputs.append(context.trace)
                _core.check_outputs(job.outputs, [])
            with _progress_bar(context.progress) as job.draw:
                yield job
        except _core.Failure as failure:
            kind, message = failure.args
            raise {"input": ValueError, "device": DeviceError, "system": OSError}[kind](job.spell(message)) from None
        except (KeyboardInterrupt, SystemExit):
            _pass_on(job)  # One may say where a checkpoint is.
            raise
    _pass_on(job)


def _pass_on(job: Job) -> None:
    if job.profile:
        print(job.spell(job.profile), end="")
    for line in job.warnings:
        warn(job.spell(line))
