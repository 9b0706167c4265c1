"""A program that follows a release's manual keeps working.

Each release has a folder from record.py. Change one only for a break whose upgrade step is in the changelog.
"""

import re
import shutil
import unittest
from pathlib import Path

import record
from command_case import BINARY, CommandCase
from manual_case import ManualExamples


class Release(ManualExamples):
    """For a CommandCase that names its `version`."""

    def setUp(self):
        super().setUp()
        self.folder = Path(__file__).with_name(self.version)
        parts = re.split(r"^<!-- (\S+) -->\n", (self.folder / "examples.md").read_text(), flags=re.M)
        self.pages = dict(zip(parts[1::2], parts[2::2], strict=True))

    def check_transcript(self, line, shown):
        """A later version may correct a result, so the command need only work."""
        self.shell(line)

    def assert_all_remain(self, name, present):
        recorded = set((self.folder / name).read_text().splitlines())
        self.assertGreater(len(recorded), 100)
        self.assertEqual(recorded - set(present), set())

    def test_every_flag_remains(self):
        self.assert_all_remain("flags.txt", record.flags(BINARY))

    def test_every_python_name_remains(self):
        self.assert_all_remain("python.txt", record.python_names())

    def test_the_tutorial(self):
        for source in self.folder.glob("kmeans.*"):
            shutil.copy(source, ".")
        self.compile("kmeans.cpp", "-DCL_TARGET_OPENCL_VERSION=120", "-lclblast", "-lOpenCL")
        self.assertIn("The same bits everywhere", self.shell("./a.out"))


class FirstRelease(Release, CommandCase):
    version = "0.1.0"


if __name__ == "__main__":
    unittest.main()
