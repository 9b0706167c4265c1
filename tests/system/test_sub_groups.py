"""The sub-group code, on Intel's CPU runtime, which runs two of its forms at any size."""

import itertools
import os
import unittest
from pathlib import Path

from command_case import CommandCase, only_drivers_in
from team_case import FAILING_DRIVER, LDA, write_corpus

RUNTIME = Path(__file__).resolve().parents[2] / "build/vendors/intel-cpu/lib/libintelocl.so"
FULL = os.environ.get("EQUIRUN_TEST_FULL") == "1"


@unittest.skipUnless(RUNTIME.exists(), "Intel's CPU runtime is not installed; `tools/test --all` installs it")
class SubGroupsTest(CommandCase):
    def forcing(self, form, size):
        """The variables that leave one device, with those sub-groups. Opening it fails if it cannot have them."""
        variables = only_drivers_in("drivers") | {"EQUIRUN_FORCE": f"sub-group-form={form},sub-group-size={size}"}
        Path("drivers/intel.icd").write_text(f"{RUNTIME}\n")
        return variables

    def assert_stored_digests(self, env):
        checks = self.report("check", "--shape=gpu", env=env)["checks"]
        self.assertLessEqual({"lda stream", "terms", "artmap", "speech"}, {each["name"] for each in checks})
        self.assertEqual([each for each in checks if not each["passed"]], [])

    def test_each_size_and_form_has_the_stored_digests(self):
        some = [("intel", 8), ("intel", 32), ("khr", 64)]  # The next test has the size of 16.
        for form, size in itertools.product(("intel", "khr"), (8, 16, 32, 64)) if FULL else some:
            with self.subTest(form=form, size=size):
                env = self.forcing(form, size)
                (device,) = self.report("devices", env=env)["devices"]
                self.assertEqual(device["sub_group_size"], size)
                self.assert_stored_digests(env)
                if FULL:  # It fails if a digest is not the stored one.
                    self.run_command("bench", "--size=small", "--quick", "--shape=gpu", env=env)

    def test_a_driver_whose_kernels_take_small_groups_has_the_stored_digests(self):
        small = {"KERNEL_GROUP_SIZE": "32", "EQUIRUN_CACHE_DIR": os.path.abspath("cache")}  # For the probe's answers.
        self.assert_stored_digests(self.forcing("khr", 16) | FAILING_DRIVER | small)

    def test_a_kernel_with_narrower_sub_groups_than_its_program_does_not_run(self):
        write_corpus()
        env = self.forcing("khr", 16) | FAILING_DRIVER | {"KERNEL_SUB_GROUP_SIZE": "8"}
        env["FAILING_KERNEL"] = "topic_update"
        errors = self.run_command(*LDA, "--shape=gpu", status=3, env=env)[1]
        self.assertRegex(errors, "topic_update: .* sub-groups of 8, .* built for 16.*EQUIRUN_FORCE=no-sub-groups")
        self.run_command(*LDA, "--shape=gpu", env=env | {"EQUIRUN_FORCE": "no-sub-groups"})


if __name__ == "__main__":
    unittest.main()
