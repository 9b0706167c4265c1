"""Each card gets an NVRTC that suits it and the driver. One that has none costs only that device."""

import os
import shutil
import unittest
from pathlib import Path

from command_case import only_drivers_in
from environment_case import FAKES, LDA, EnvironmentCase, preloading

NVRTC_FILES = {11: "libnvrtc.so.11.2", 12: "libnvrtc.so.12", 13: "libnvrtc.so.13"}
PIP = "pip install 'equirun[cuda]'"


class CudaReleasesTest(EnvironmentCase):
    def setUp(self):
        super().setUp()
        if not (FAKES.parent / "equirun/libequirun_cuda.so").exists():
            self.skipTest("the CUDA plugin was not built")
        shutil.copy(FAKES / "libfake_cuda.so", "libcuda.so.1")

    def machine(self, driver, cards, nvrtcs):
        for major, name in NVRTC_FILES.items():  # An empty file hides the system's copy.
            Path(name).write_bytes((FAKES / "libfake_cuda.so").read_bytes() if major in nvrtcs else b"")
        return only_drivers_in("vendors") | {
            "EQUIRUN_CUDA_PLUGIN": "",
            "EQUIRUN_LIBRARY_PATH": os.getcwd(),
            "FAKE_CUDA_VERSION": str(driver),
            "FAKE_CUDA_CARDS": " ".join(map(str, cards)),
        }

    def listed(self, env):
        """Each card's NVRTC by its id, and what CUDA says is missing."""
        report = self.report("devices", env=env)
        missing = [f"{each['reason']}; {each['remedy']}" for each in report["missing"] if each["backend"] == "cuda"]
        return {each["id"]: each["driver"].split("NVRTC ")[1] for each in report["devices"]}, missing

    def test_the_newest_nvrtc_that_the_driver_and_the_card_allow(self):
        for driver, card, nvrtcs, expected in (
            (13000, 75, (11, 12, 13), "13.0"),
            (13000, 72, (11, 12, 13), "12.0"),
            (13000, 37, (11, 12, 13), "11.0"),
            (13000, 90, (12,), "12.0"),
            (12090, 90, (11, 12, 13), "12.0"),
            (11080, 80, (11, 12, 13), "11.0"),
            (14000, 90, (11, 12, 13), "13.0"),
        ):
            with self.subTest(driver=driver, card=card, nvrtcs=nvrtcs):
                self.assertEqual(self.listed(self.machine(driver, [card], nvrtcs)), ({"cuda:0": expected}, []))

    def test_cards_of_different_ages_compile_with_different_releases(self):
        cards = self.report("devices", env=self.machine(13000, [50, 90, 120], (12, 13)))["devices"]
        logs = ("release 12 got -arch=sm_50", "release 13 got -arch=sm_90", "release 13 got -arch=compute_90")
        for card, log in zip(cards, logs, strict=True):
            self.assertIn(log, card["probe"])

    def test_a_card_that_cannot_be_used_hides_no_other_and_shifts_no_id(self):
        for card, nvrtc, reason, remedy in (
            (61, 13, "Paper GPU, cannot be used as cuda:1: NVRTC 13 is too new for sm_61: it starts at sm_75", PIP),
            (37, 12, "Paper GPU, cannot be used as cuda:1: NVRTC 12 is too new for sm_37", "needs OpenCL"),
            (0, 13, "a GPU cannot be used as cuda:1: cuDeviceGet gave", "nvidia-smi"),
        ):
            with self.subTest(card=card):
                env = self.machine(13000, [75, card, 90], [nvrtc])
                cards, (missing,) = self.listed(env)
                self.assertEqual(list(cards), ["cuda:0", "cuda:2"])
                self.assertIn(reason, missing)
                self.assertIn(remedy, missing)
                self.assert_refused(reason, *LDA, "--device=cuda:1", status=3, env=env)
                self.assertIn("-arch=sm_90", self.run_command(*LDA, "--device=cuda:2", status=3, env=env)[1])

    def test_a_driver_that_is_too_old_and_a_missing_nvrtc_are_told_apart(self):
        for driver, nvrtcs, reason, remedy in (
            (12040, (13,), "NVRTC 13 needs driver 580 or later, and this one is for CUDA 12.4", PIP),
            (11080, (12, 13), "NVRTC 12 needs driver 525 or later", "update NVIDIA's driver"),
            (10020, (11,), "NVRTC 11 needs driver 450 or later", "update NVIDIA's driver"),
            (13000, (), "NVRTC is not installed", PIP),
        ):
            with self.subTest(driver=driver):
                cards, (missing,) = self.listed(self.machine(driver, [75], nvrtcs))
                self.assertEqual(cards, {})
                self.assertIn(reason, missing)
                self.assertIn(remedy, missing)

    def test_opencl_takes_over_with_one_warning(self):
        on_cpu = self.only_pocl()
        digest = self.report(*LDA, env=on_cpu)["digest"]
        (cpu,) = self.report("devices", env=on_cpu)["devices"]
        same_card = preloading("late_writes") | {"FAKE_CUDA_NAME": cpu["name"]}  # PoCL then claims to be a GPU.
        for driver, card, nvrtcs, opencl, selector, warning in (
            (12040, 90, [13], same_card, "auto", "needs driver 580"),
            (12040, 90, [13], same_card, "all", "needs driver 580"),
            (13000, 61, [13], same_card, "gpu", "too new for sm_61"),
            (12040, 90, [13], {}, "auto", "needs driver 580"),
            (12040, 90, [13], same_card, "opencl:0", None),
            (12040, 90, [13], preloading("late_writes"), "auto", None),
            (13000, 90, [], same_card, "auto", None),
        ):
            with self.subTest(driver=driver, card=card, nvrtcs=nvrtcs, opencl=opencl, selector=selector):
                env = self.machine(driver, [card], nvrtcs) | opencl
                output, errors = self.run_command(*LDA, f"--device={selector}", "--shape=cpu", env=env)
                self.assertIn(digest, output)
                expected = rf"equirun: warning: .*{warning}.*pip install.*; using opencl:0 .* instead\n"
                self.assertRegex(errors, rf"\A{expected if warning else ''}\Z")


if __name__ == "__main__":
    unittest.main()
