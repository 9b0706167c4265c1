"""What `equirun report` and `equirun programs` write."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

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


def write_programs(target: str, folder: PathLike) -> list[Path]:
    """Writes every kernel as a GPU such as "gfx1030", "dg2" or "sm_90" would get it, and returns the files.

    Each file includes no other, and its first lines give the compiler's options. No device is needed.
    """
    with call() as job:
        return [Path(folder, name) for name in json.loads(_core.write_programs(job, target, folder))["programs"]]
