"""Each workload's command, with a driver that fails under it."""

import re
import unittest
from pathlib import Path

import samples
from command_case import CommandCase
from team_case import LDA, LIBRARIES, SPEECH, write_clips, write_corpus, write_table

DRIVER = {
    "LD_PRELOAD": str(LIBRARIES / "fakes/libfailing_driver.so"),
    "ASAN_OPTIONS": "verify_asan_link_order=0:intercept_tls_get_addr=0",
}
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
                output, errors = self.run_command(*arguments, "--device=pocl", status=3, env=DRIVER | fault)
                self.assertRegex(errors, re.compile(r"^equirun: opencl:\d \(.+\): " + pattern, re.MULTILINE))
                self.assertEqual((output, Path("old").read_text()), ("", "whole"))
                self.assertEqual(sorted(Path().iterdir()), before)

    def test_topics(self):
        write_corpus()
        self.assert_fails_cleanly(*LDA, "-o", "old")
        self.assert_fails_cleanly("plsa", *LDA[1:], "-o", "old")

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
