"""A damaged file in PoCL's own cache is made again, and no run dies of it."""

import os
import random
import unittest
from pathlib import Path

from command_case import keeps_attributes
from environment_case import LDA, EnvironmentCase

CUT_OR_REPLACED = {
    "empty": lambda whole: b"",
    "half": lambda whole: whole[: len(whole) // 2],
    "zeros": lambda whole: bytes(len(whole)),
    "garbage": lambda whole: random.Random(1).randbytes(len(whole)),
}


def with_a_hole(whole):
    """Both ends are intact, so only a checksum shows it."""
    return whole[:64] + bytes(len(whole) // 2) + whole[64 + len(whole) // 2 :]


def files(pattern="*"):
    return [path for path in Path("pocl").rglob(pattern) if path.is_file()]


def compiled_files():
    return files("*.so") + files("program.bc")


class PoclCacheTest(EnvironmentCase):
    def setUp(self):
        super().setUp()
        self.env = self.only_pocl() | {"POCL_CACHE_DIR": os.path.abspath("pocl")}
        self.digests = set()
        self.assert_works()
        self.assertEqual({path.suffix for path in compiled_files()}, {".so", ".bc"})

    def assert_works(self, kernel_cache="kernels"):
        """Fast math needs no probe, so there is just one program."""
        report = self.report(*LDA, "--math=fast", env=self.env | {"EQUIRUN_CACHE_DIR": kernel_cache})
        self.digests.add(report["digest"])
        self.assertEqual(len(self.digests), 1)

    def assert_files_are(self, expected):
        """assertEqual would take minutes to show how they differ."""
        self.assertTrue({path: path.read_bytes() for path in compiled_files()} == expected)

    def assert_recovers(self, paths, damage, kernel_cache="kernels"):
        """Each is replaced by a new file, which has no checksum."""
        for path in paths:
            damaged = damage(path.read_bytes())
            path.unlink()
            path.write_bytes(damaged)
        self.assert_works(kernel_cache)

    def test_files_that_are_cut_short_or_replaced(self):
        whole = {path: path.read_bytes() for path in compiled_files()}
        for name, damage in CUT_OR_REPLACED.items():
            with self.subTest(name):
                self.assert_recovers(whole, damage)
                self.assert_files_are(whole)

    def test_a_hole_in_a_file(self):
        if not keeps_attributes("pocl"):
            self.skipTest("this file system has no extended attributes")
        whole = {path: path.read_bytes() for path in compiled_files()}
        for path, contents in whole.items():
            path.write_bytes(with_a_hole(contents))
        self.assert_works()
        self.assert_files_are(whole)

    def test_without_the_kernel_cache_to_restore_from(self):
        self.assert_recovers(compiled_files(), CUT_OR_REPLACED["half"], kernel_cache="")
        self.assert_recovers(files(), CUT_OR_REPLACED["garbage"], kernel_cache="new")  # The notes too.

    def test_sound_files_and_those_of_others_stay(self):
        folder = files("program.bc")[0].parent
        others = [Path("pocl/mine.so"), Path("pocl/AA", "A" * 37, "program.bc"), folder / "mine.txt", Path("out/a.so")]
        for path in others:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("not compiled code")
        (folder / "link").symlink_to(Path("out").absolute())
        before = {path: path.stat().st_mtime_ns for path in compiled_files() + others}
        for kernel_cache in ("kernels", ""):
            self.assert_works(kernel_cache)
        self.assertEqual({path: path.stat().st_mtime_ns for path in compiled_files() + others}, before)


if __name__ == "__main__":
    unittest.main()
