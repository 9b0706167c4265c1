"""Starts the command. This module is outside the package, since importing that loads scikit-learn, which is slow."""

import os
import sys

_NVIDIA_FOLDERS = ("nvidia/cuda_nvrtc/lib", "nvidia/cublas/lib", "nvidia/cu13/lib")


def expose_libraries() -> None:
    """Adds the folders in which pip puts NVRTC, and the prefix's lib for Intel's runtime, to EQUIRUN_LIBRARY_PATH."""
    folders = os.environ.get("EQUIRUN_LIBRARY_PATH", "").split(os.pathsep)
    for site in sys.path:
        if os.path.isabs(site):
            places = [*_NVIDIA_FOLDERS, "../../../lib"] if site.endswith("-packages") else _NVIDIA_FOLDERS
            folders += filter(os.path.isdir, (os.path.normpath(os.path.join(site, place)) for place in places))
    os.environ["EQUIRUN_LIBRARY_PATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))


def main() -> None:
    expose_libraries()
    os.execv(os.path.join(os.path.dirname(__file__), "equirun", "bin", "equirun"), sys.argv)
