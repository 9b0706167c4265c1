"""`cmake --install`, the Debian package, and the tutorial as a project outside the tree."""

import re
import shutil
import unittest
from pathlib import Path

import numpy as np
import xxhash
from route_case import BUILD, CHECKOUT, TOPICS_CPP, RouteCase, has_plugin

# It asks for an older standard, which linking equirun must raise.
PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(topics CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(equirun ${wanted} REQUIRED)
add_executable(topics topics.cpp)
target_link_libraries(topics PRIVATE equirun::equirun)
target_compile_options(topics PRIVATE -Wall -Wextra -Wno-missing-field-initializers -Werror)
"""


class InstalledTest(RouteCase):
    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "this system cannot make Debian packages")
    def test_the_debian_package_serves_the_command_and_a_project(self):
        self.run_tool("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "made")
        packages = {path.name.split("_")[0]: path for path in Path("made").glob("*.deb")}
        self.assertEqual(set(packages), {"equirun", "equirun-mpi"} if has_plugin("mpi") else {"equirun"})
        depends = self.run_tool("dpkg-deb", "--field", packages["equirun"], "Depends").stdout
        self.assertRegex(depends, "pocl-opencl-icd.*libsndfile1")
        self.assertNotRegex(depends, "mpi|cuda|-dev")
        self.run_tool("dpkg-deb", "--extract", packages["equirun"], "root")
        usr = Path("root/usr").resolve()
        self.assert_stands_alone(usr)
        self.assert_command_works(usr / "bin/equirun")
        for name in ("man/man1/equirun.1.gz", "bash-completion/completions/equirun", "doc/equirun/docs/cpp.md"):
            self.assertTrue((usr / "share" / name).is_file(), name)

        Path("CMakeLists.txt").write_text(PROJECT)
        Path("topics.cpp").write_text(TOPICS_CPP)
        self.build_project(".", "build", f"-DCMAKE_PREFIX_PATH={usr}", "-Dwanted=0.1")
        self.assert_program_works("build/topics", has_plugin("cuda"))
        self.assertIn("version", self.run_tool("cmake", "build", "-Dwanted=99", status=1).stderr)

    def test_a_moved_installation_has_no_internals_and_runs_the_tutorial(self):
        self.run_tool("cmake", "--install", BUILD, "--prefix", "first")
        prefix = Path("first").rename("moved here").resolve()
        self.assert_stands_alone(prefix)
        Path("link").symlink_to(prefix / "bin/equirun")
        self.assert_command_works("./link")

        headers = [path.relative_to(prefix / "include") for path in prefix.rglob("*.h*") if "doc" not in path.parts]
        umbrella = (prefix / "include/equirun/equirun.hpp").read_text()
        left_out = {path.stem for path in headers if len(path.parts) == 2 and f"<{path}>" not in umbrella}
        self.assertEqual(left_out, {"equirun", "boost_compute", "opencl"})
        self.assertEqual(list(prefix.rglob("*.a")), [])
        exported = self.run_tool("nm", "-DC", "--defined-only", prefix / "lib/libequirun.so").stdout
        self.assertNotRegex(exported, r" T (?!equirun::)| T equirun::(io|store|topics|terms|speech|opencl|cuda)::")
        # What a user can link to is what the reference lists.
        reference = (CHECKOUT / "docs/cpp.md").read_text()
        names = set(re.findall(r" T equirun::([A-Z]\w+(?=::)|\w+(?=[(\[]))", exported))
        self.assertGreater(len(names), 50)
        self.assertEqual({name for name in names if not re.search(rf"`{name}\b", reference)}, set())

        tutorial = Path(shutil.copytree(prefix / "share/doc/equirun/docs/kmeans", "tutorial"))
        self.assertLess(sum(len(path.read_text().splitlines()) for path in tutorial.iterdir()), 100)
        self.build_project(tutorial, "build", f"-DCMAKE_PREFIX_PATH={prefix}")
        printed = self.run_tool("../build/kmeans", cwd=tutorial).stdout
        self.assertIn("The same bits everywhere", printed)
        digest, worst, total = expected_step()
        self.assertEqual(re.findall(r"digest (\w+)", printed)[:2], [digest] * 2)
        self.assertIn(digest, (CHECKOUT / "docs/kernels.md").read_text())
        lent = re.findall(r"worst point (\d+), error ([\d.]+)", printed)
        self.assertGreater(len(lent), 0)
        for point, error in lent:
            self.assertEqual(int(point), worst)
            self.assertAlmostEqual(float(error) / total, 1, delta=1e-4)

        kernel = tutorial / "kmeans.cl"
        line = kernel.read_text().split("gap, gap")[0].count("\n") + 1
        kernel.write_text(kernel.read_text().replace("gap, gap", "gap, gop"))
        self.assertRegex(self.run_tool("../build/kmeans", cwd=tutorial, status=2).stderr, rf"kmeans.cl:{line}:.*gop")


def expected_step():
    """The tutorial's arithmetic in NumPy, to the bit. Long doubles stand in for fma."""
    bits = np.random.RandomState(1).randint(2**32, size=(50_000, 8), dtype=np.uint32)  # It is std::mt19937 too.
    points = ((bits >> 8) / 2**24).astype(np.float32)
    errors = np.zeros((50_000, 16), np.float32)
    for axis in range(8):
        gaps = (points[:, None, axis] - points[None, :16, axis]).astype(np.longdouble)
        errors = (gaps * gaps + errors).astype(np.float32)
    members = [points[errors.argmin(axis=1) == centre] for centre in range(16)]
    centres = np.array([np.cumsum(each, axis=0)[-1] / np.float32(len(each)) for each in members])
    least = errors.min(axis=1)
    return xxhash.xxh3_128_hexdigest(centres.tobytes() + least.tobytes()), least.argmax(), least.sum(dtype=float)


if __name__ == "__main__":
    unittest.main()
