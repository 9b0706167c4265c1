"""Topic models, Bayesian ARTMAP, hot terms and a spoken-word detector, with the same bits on any CPU or GPU."""

import _equirun_launcher

from . import _core
from ._artmap import BayesianARTMAPClassifier, BayesianARTMAPRegressor
from ._calls import DeviceError, InputWarning
from ._context import Context
from ._devices import Device, devices
from ._primitives import scan, sort
from ._report import Report
from ._speech import Detection, WordDetector
from ._study import bench_report, write_programs
from ._terms import Cluster, HotTerms, Post, Term
from ._topics import LDA, PLSA

__version__: str = _core.version()

_equirun_launcher.expose_libraries()

__all__ = [
    "LDA",
    "PLSA",
    "BayesianARTMAPClassifier",
    "BayesianARTMAPRegressor",
    "Cluster",
    "Context",
    "Detection",
    "Device",
    "DeviceError",
    "HotTerms",
    "InputWarning",
    "Post",
    "Report",
    "Term",
    "WordDetector",
    "bench_report",
    "devices",
    "scan",
    "sort",
    "write_programs",
]

# Pickles hold these names, and must outlast any change to the private modules.
for _name in __all__:
    globals()[_name].__module__ = __name__
del _name
