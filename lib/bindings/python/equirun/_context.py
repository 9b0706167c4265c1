"""Where and how work runs."""

import os
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from . import _core
from ._options import document

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Context:
    """Takes the place of a device's name wherever there is a `device` parameter. Only `math` changes a result.

    Parameters
    ----------
    progress : Whether to draw a bar. None draws one in a terminal or a notebook, once a call has taken a second.
    threads : CPU threads, unless an estimator has `n_jobs`. None is $OMP_NUM_THREADS, or else every core.
    """

    device: str | None = None
    _: KW_ONLY
    threads: int | None = None
    shape: Literal["cpu", "gpu"] | None = None
    math: Literal["exact", "fast"] = "exact"
    split: Literal["auto", "even"] = "auto"
    device_memory: int | str | None = None
    host_memory: int | str | None = None
    scratch: PathLike | None = None
    profile: bool = False
    trace: PathLike | None = None
    progress: bool | None = None


document(Context, {}, _core.Job())

Where = str | Context | None
