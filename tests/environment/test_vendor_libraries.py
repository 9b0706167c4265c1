"""Drivers that have no ICD file are found."""

import os
import shutil
import unittest
from pathlib import Path

from command_case import only_drivers_in
from environment_case import FAKES, LDA, EnvironmentCase


class VendorLibrariesTest(EnvironmentCase):
    def setUp(self):
        super().setUp()
        self.env = {"EQUIRUN_LIBRARY_PATH": f"/proc/nowhere::{os.getcwd()}"}
        self.env |= dict.fromkeys(("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"), "")

    def test_opencl_drivers_without_icd_files(self):
        registered = "".join(path.read_text() for path in Path("/etc/OpenCL/vendors").glob("*.icd"))
        for library in ("libnvidia-opencl.so.1", "libintelocl.so"):
            with self.subTest(library):
                if library in registered:
                    self.skipTest("this machine has an ICD file for it")
                shutil.copy(FAKES / "libfake_driver.so", library)
                names = [each["name"] for each in self.report("devices", env=self.env)["devices"]]
                self.assertEqual(names.count("Paper GPU"), 1)
                self.assertEqual(self.report("devices", env=self.env | only_drivers_in("none"))["devices"], [])

                Path(library).write_text("Not a library")
                self.assertIn(f"{library} does not load", self.run_command("devices", env=self.env)[0])
                self.run_command(*LDA, env=self.env)
                os.remove(library)

    def test_intels_runtime_in_a_folder_with_a_space(self):
        if "Intel(R) OpenCL" in self.run_command("devices")[0]:
            self.skipTest("this machine has that runtime already")
        os.mkdir("my env")
        shutil.copy(FAKES / "libfake_driver.so", "my env/libintelocl.so")
        listed = self.run_command("devices", env=self.env | {"EQUIRUN_LIBRARY_PATH": "my env"})[0]
        self.assertIn("cannot start from a path that has a space", listed)
        self.assertNotIn("Paper GPU", listed)

    def test_intels_runtime_is_not_loaded_where_it_would_obey_the_working_folder(self):
        if "Intel(R) OpenCL" in self.run_command("devices")[0]:
            self.skipTest("this machine has that runtime already")
        shutil.copy(FAKES / "libfake_driver.so", "libintelocl.so")
        Path("cl.cfg").write_text("CL_CONFIG_USE_FAST_RELAXED_MATH = True\n")
        listed = self.run_command("devices", env=self.env)[0]
        self.assertIn("would obey the cl.cfg", listed)
        self.assertNotIn("Paper GPU", listed)


if __name__ == "__main__":
    unittest.main()
