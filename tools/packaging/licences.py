"""Adds to an unpacked wheel the licences of all that it bundles or has compiled in. They come from Debian's packages.

Usage: licences.py FOLDER
"""

import importlib.metadata
import re
import shutil
import subprocess
import sys
from pathlib import Path

# These leave no shared library for auditwheel to find.
COMPILED_IN = ["libcli11-dev", "libexpat1-dev", "nlohmann-json3-dev", "opencl-clhpp-headers", "opencl-c-headers"]
PREFACE = """The wheel holds code from these packages of Debian or Ubuntu, unchanged but for the libraries' names.
Each has its licence here. "apt-get source NAME=VERSION" gives its source, and a library in equirun.libs may be
replaced by your own build of it. The Python module is also built on nanobind's headers.
This software is based in part on the work of the Independent JPEG Group.

"""


def package_of(library: Path) -> str:
    original = re.sub(r"-[0-9a-f]{8}\.so", ".so", library.name)  # auditwheel adds a hash.
    return subprocess.check_output(["dpkg-query", "--search", f"*-linux-gnu/{original}"], text=True).split(":")[0]


def add_licences(wheel: Path) -> None:
    (info,) = wheel.glob("*.dist-info")
    folder = info / "licenses/third-party"
    folder.mkdir(parents=True)
    packages = sorted({*map(package_of, (wheel / "equirun.libs").iterdir()), *COMPILED_IN})
    for package in packages:
        terms = Path(shutil.copy(f"/usr/share/doc/{package}/copyright", folder / f"{package}.txt"))
        for name in re.findall(r"/usr/share/common-licenses/([\w.-]*\w)", terms.read_text()):
            shutil.copy(f"/usr/share/common-licenses/{name}", folder / f"{name}.txt")
    (nanobind,) = (path for path in importlib.metadata.files("nanobind") or [] if path.match("*-info/*/LICENSE"))
    (folder / "nanobind.txt").write_text(nanobind.read_text())
    query = ["dpkg-query", "--show", "--showformat=${Package}: ${source:Package}=${source:Version}\n", *packages]
    (folder / "README.txt").write_text(PREFACE + subprocess.check_output(query, text=True))


if __name__ == "__main__":
    add_licences(Path(sys.argv[1]))
