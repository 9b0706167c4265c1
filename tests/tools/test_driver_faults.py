"""Each workload's command, with a driver that fails under it."""

import re
import unittest
from pathlib import Path

import samples
from command_case import CommandCase
from team_case import FAILING_DRIVER, LDA, SPEECH, write_clips, write_corpus, write_table

# What fails, and what follows the device's name in the message.
FAULTS = [
    ({"FAILING_CALL": "allocate", "GOOD_CALLS": "2"}, r"allocate \d+ x \d+ bytes: clCreateBuffer gave CL_MEM_OBJECT"),
    ({"FAILING_CALL": "build"}, r"build [\w/]+\.cl: clBuildProgram gave CL_BUILD_PROGRAM_FAILURE"),
    ({"FAILING_CALL": "write", "GOOD_CALLS": "2"}, "write: clEnqueueWriteBuffer gave CL_OUT_OF_RESOURCES"),
    ({"FAILING_CALL": "read"}, "read: clEnqueueReadBuffer gave CL_OUT_OF_RESOURCES"),
    ({"GOOD_CALLS": "3"}, r"[a-z]+_\w+: clEnqueueNDRangeKernel gave CL_OUT_OF_RESOURCES"),
    ({"GOOD_CALLS": "3", "FAILURE": "late"}, r"[a-z ]+: [a-z]+_\w+ gave CL_OUT_OF_RESOURCES"),
]


class DriverFaultsTest(CommandCase):
    def assert_fails_cleanly(self, *arguments):
        Path("old").write_text("whole")
        before = sorted(Path().iterdir())
        for fault, pattern in FAULTS:
            with self.subTest(fault=fault):
                output, errors = self.run_command(*arguments, "--device=pocl", status=3, env=FAILING_DRIVER | fault)
                self.assertRegex(errors, re.compile(r"^equirun: opencl:\d \(.+\): " + pattern, re.MULTILINE))
                self.assertEqual((output, Path("old").read_text()), ("", "whole"))
                self.assertEqual(sorted(Path().iterdir()), before)

    def test_topics(self):
        write_corpus()
        self.assert_fails_cleanly(*LDA, "-o", "old")
        self.assert_fails_cleanly("plsa", *LDA[1:], "-o", "old")

    def test_kernels_that_allow_smaller_groups_than_the_device_get_them(self):
        write_corpus()
        fit = [*LDA, "--device=pocl", "--shape=gpu"]
        digest = self.report(*LDA, "--device=pocl")["digest"]
        # The probe's answers are cached, so each driver needs a cache of its own.
        small = FAILING_DRIVER | {"KERNEL_GROUP_SIZE": "48", "EQUIRUN_CACHE_DIR": str(Path.cwd() / "all")}
        self.assertEqual(self.report(*fit, env=small)["digest"], digest)

        # No probe foresees a limit that is not due to registers.
        odd = small | {"FAILING_KERNEL": "topic_update", "EQUIRUN_CACHE_DIR": str(Path.cwd() / "one")}
        errors = self.run_command(*fit, status=3, env=odd)[1]
        self.assertRegex(errors, "topic_update: .* takes up to 48; .* EQUIRUN_FORCE=max-group-size=32")
        self.assertEqual(self.report(*fit, env=odd | {"EQUIRUN_FORCE": "max-group-size=32"})["digest"], digest)

    def test_terms(self):
        samples.write_lines("posts.txt", samples.texts())
        self.run_command("terms", "index", "posts.txt", "-o", "index")
        self.assert_fails_cleanly("terms", "hot", "index")

    def test_artmap(self):
        write_table()
        self.assert_fails_cleanly("artmap", "fit", "table.csv", "-o", "old")

    def test_speech(self):
        write_clips()
        self.assert_fails_cleanly(*SPEECH, "-o", "old")


if __name__ == "__main__":
    unittest.main()
