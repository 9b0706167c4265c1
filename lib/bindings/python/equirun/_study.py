"""The page that `equirun report` writes."""

import os
from collections.abc import Iterable

from . import _core
from ._calls import call, existing
from ._context import PathLike
from ._report import Report


def _paths(given: PathLike | Iterable[PathLike]) -> list[str]:
    return [existing(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]


def bench_report(
    files: PathLike | Iterable[PathLike], *, baseline: PathLike | Iterable[PathLike] = (), tolerance: float = 0.1
) -> Report:
    """Sets the results that `equirun bench -o` saved on any machines side by side.

    With earlier results as a `baseline`, the page lists the cases whose time has changed by more than the share
    `tolerance`, besides the measured noise.
    """
    with call() as job:
        return Report._of(_core.bench_report(job, _paths(files), _paths(baseline), tolerance), job.inputs)
