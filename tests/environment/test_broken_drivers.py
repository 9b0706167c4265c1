"""A broken driver is explained, and takes nothing from a good one."""

import os
import unittest
from pathlib import Path

from environment_case import FAKES, LDA, EnvironmentCase, preloading

# By the fake driver's fault: why it is missing, and whether it had claimed a GPU.
REASONS = {
    "silent": ("libfake_driver.so has no platform that answers", False),
    "nameless": ("a platform failed: clGetPlatformInfo gave CL_OUT_OF_HOST_MEMORY", False),
    "no list": ("Fake failed: clGetDeviceIDs gave CL_OUT_OF_RESOURCES", False),
    "empty": ("Fake has no device", False),
    "rusticl": ("RUSTICL_ENABLE=radeonsi", False),
    "no info": ("a GPU of Fake failed: clGetDeviceInfo gave CL_INVALID_DEVICE", True),
    "old platform": ("Paper GPU, has OpenCL 1.1, and equirun needs 1.2", True),
    "old device": ("Paper GPU, has OpenCL 1.1, and equirun needs 1.2", True),
    "unavailable": ("Paper GPU, is not available", True),
    "no compiler": ("Paper GPU, has no compiler", True),
    "embedded": ("Paper GPU, has no 64-bit integers", True),
    "big-endian": ("Paper GPU, is big-endian", True),
}


class BrokenDriversTest(EnvironmentCase):
    def setUp(self):
        super().setUp()
        self.env = self.only_pocl()
        self.digest = self.report(*LDA, env=self.env)["digest"]

    def register(self, library):
        Path("vendors/other.icd").write_text(f"{library}\n")

    def assert_passed_over(self, reason, env, warned=False):
        env = self.env | env
        self.assertIn(reason, self.run_command("devices", env=env)[0])
        output, errors = self.run_command(*LDA, env=env)
        self.assertIn(self.digest, output)
        if warned:
            self.assertRegex(errors, rf"\Aequirun: warning: .*{reason}.*; using opencl:\d .* instead\n\Z")
        else:
            self.assertEqual(errors, "")
        self.assert_refused(reason, *LDA, "--device=gpu", status=3, env=env)

    def test_a_driver_that_offers_no_usable_device(self):
        self.register(FAKES / "libfake_driver.so")
        for fault, (reason, is_gpu) in REASONS.items():
            with self.subTest(fault):
                self.assert_passed_over(reason, {"DRIVER_FAULT": fault}, warned=is_gpu)

    def test_a_driver_that_does_not_load(self):
        for library, reason in (
            ("libabsent.so", "other.icd: libabsent.so: cannot open shared object file"),
            (os.path.abspath("corpus.txt"), "corpus.txt: invalid ELF header"),
        ):
            self.register(library)
            self.assert_passed_over(reason, {})

    def test_a_gpu_that_does_not_open_gives_way_only_if_the_choice_was_left_open(self):
        self.register(FAKES / "libfake_driver.so")
        reason = "open: clCreateContext gave CL_OUT_OF_RESOURCES"
        self.assert_passed_over(reason, {}, warned=True)
        self.assertNotIn("Paper GPU  (default)", self.run_command("devices", env=self.env)[0])
        (paper,) = (each["id"] for each in self.report("devices", env=self.env)["devices"] if each["type"] == "gpu")
        for selector in (paper, "paper", "cpu,paper", "all"):
            self.assert_refused(reason, *LDA, f"--device={selector}", status=3, env=self.env)
        self.assertEqual(self.run_command(*LDA, "--device=cpu", env=self.env)[1], "")
        self.assertEqual(self.report(*LDA, "--device=auto/cpu", env=self.env)["digest"], self.digest)
        os.remove("vendors/pocl.icd")
        self.assert_refused(reason, *LDA, status=3, env=self.env)

    def test_a_gpu_whose_blocking_writes_land_late(self):
        report = self.report(*LDA, "--device=gpu", "--shape=cpu", env=self.env | preloading("late_writes"))
        self.assertEqual(report["digest"], self.digest)

    def test_a_cuda_plugin_that_is_of_another_version_or_has_no_driver(self):
        for name, reason in (("other_version", "has version 999"), ("no_driver", "the fake driver is too old")):
            plugin = {"EQUIRUN_CUDA_PLUGIN": str(FAKES / f"libfake_{name}.so")}
            self.assert_passed_over(reason, plugin)
            self.assert_refused(reason, *LDA, "--device=cuda:0", status=3, env=self.env | plugin)


if __name__ == "__main__":
    unittest.main()
