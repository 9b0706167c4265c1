"""Starts the command. This stands outside the package, whose import would add scikit-learn's second to every run."""

import os
import sys

_NVIDIA_FOLDERS = ("nvidia/cuda_nvrtc/lib", "nvidia/cublas/lib", "nvidia/cu13/lib")


def expose_libraries() -> None:
    """Adds the folders in which pip puts NVRTC and Intel's CPU runtime to EQUIRUN_LIBRARY_PATH."""
    folders = os.environ.get("EQUIRUN_LIBRARY_PATH", "").split(os.pathsep)
    for site in filter(os.path.isabs, sys.path):
        # Intel's libraries go to the prefix's lib. `pip install --target` takes the target for the prefix.
        prefix_lib = "../../../lib" if site.endswith("-packages") else "lib"
        found = (os.path.normpath(os.path.join(site, folder)) for folder in (prefix_lib, *_NVIDIA_FOLDERS))
        folders += filter(os.path.isdir, found)
    os.environ["EQUIRUN_LIBRARY_PATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))


def main() -> None:
    expose_libraries()
    os.execv(os.path.join(os.path.dirname(__file__), "equirun", "bin", "equirun"), sys.argv)
