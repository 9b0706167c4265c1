"""What the command's tests share. Importing this takes the command's path from the first argument."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BINARY = str(Path(sys.argv.pop(1)).resolve())


def only_drivers_in(folder):
    """The variables that hide every other driver. CUDA's OpenCL loader needs the slash, and reads a second list."""
    os.makedirs(folder, exist_ok=True)
    return {"OCL_ICD_VENDORS": f"{os.path.abspath(folder)}/", "OCL_ICD_FILENAMES": "", "EQUIRUN_CUDA_PLUGIN": "none"}


def keeps_attributes(path):
    """Whether the file system has extended attributes."""
    try:
        os.setxattr(path, "user.test", b"")
    except OSError:
        return False
    return True


class CommandCase(unittest.TestCase):
    """Runs each test in a fresh folder."""

    def run(self, result):
        """tools/test lists what was skipped from these lines."""
        before = len(result.skipped)
        super().run(result)
        for test, reason in result.skipped[before:]:
            print(f"SKIPPED: {test.id().removeprefix('__main__.')}: {reason}")

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def run_command(self, *arguments, status=0, env=None, **options):
        done = subprocess.run([BINARY, *arguments], capture_output=True, env=os.environ | (env or {}), **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout.decode(), done.stderr.decode()

    def report(self, *arguments, **options):
        return json.loads(self.run_command(*arguments, "--json", **options)[0])

    def assert_refused(self, part, *arguments, status=2, **options):
        with self.subTest(arguments=arguments):
            output, errors = self.run_command(*arguments, status=status, **options)
            self.assertEqual(output, "")
            self.assertEqual(len(errors.splitlines()), 1, errors)
            self.assertIn(part, errors)
