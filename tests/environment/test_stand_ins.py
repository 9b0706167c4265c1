"""Devices are probed when first opened, and chosen by their speed. PoCL stands in for other vendors' drivers."""

import os
import re
import unittest
from pathlib import Path

from environment_case import LDA, EnvironmentCase, preloading

INTEL = Path(__file__).resolve().parents[2] / "build/vendors/intel-cpu/lib/libintelocl.so"

IRIS = "name=Iris Xe,gpu,vendor=0x8086,units=96,no-division,flops=2e12,bandwidth=5e10"
RADEON = "name=RX 7900 XTX,gpu,discrete,vendor=0x1002,units=48,flops=6e13,bandwidth=9e11"
SLOW_GPU = "name=Slow GPU,gpu,units=24,flops=5e10,bandwidth=1e10"
CPU = "name=Fast CPU,flops=2e11,bandwidth=3e10"
UNMENDABLE = "name=Sloppy GPU,gpu,fault=fma"
REFUSAL = r"opencl:0 \(Sloppy GPU\) fails the probe of its arithmetic, with other bits than the host's for fma"
# A stand-in for a GPU then runs programs that PoCL has compiled already.
FIT = [*LDA, "--shape=cpu"]


class StandInsTest(EnvironmentCase):
    def setUp(self):
        super().setUp()
        self.env = self.only_pocl()

    def standing_in(self, *devices, **more):
        env = {
            "POCL_DEVICES": " ".join("pthread" for _ in devices),
            "STAND_INS": ";".join(devices),
            "STAND_IN_LOG": os.path.abspath("log"),
            "EQUIRUN_CACHE_DIR": os.path.abspath("cache"),
        }
        return self.env | preloading("stand_in_driver") | env | more

    def probes_run(self):
        """Since the last call."""
        log = Path("log")
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return {line for line in lines if re.search(": (probe|limit)", line)}

    def default(self, env):
        return re.search(r"^\S+ +(.*)  \(default\)", self.run_command("devices", env=env)[0], re.MULTILINE)[1]

    def described(self, env):
        (device,) = self.report("devices", env=env)["devices"]
        return device["same_bits"], device["division"], device["sub_group_size"]

    def true_digest(self):
        return self.report(*LDA, env=self.env)["digest"]

    def test_a_probe_runs_once_for_each_device_and_forcing(self):
        env = self.standing_in("name=A")
        self.assertEqual(self.described(env), (True, "native", 0))
        self.assertEqual(self.probes_run(), {"A: probe"})
        self.assertIn("sub-groups: none; division: native", self.run_command("devices", env=env)[0])
        self.run_command(*LDA, env=env)
        self.assertEqual(self.probes_run(), set())

        (entry,) = Path("cache").glob("*.probe")
        whole = entry.read_text()
        entry.write_text(whole.replace("passed", "failed"))
        self.run_command(*LDA, env=env)
        self.assertEqual((self.probes_run(), entry.read_text()), ({"A: probe"}, whole))

        self.described(self.standing_in("name=B"))
        self.assertEqual(self.described(env | {"EQUIRUN_FORCE": "software-division"}), (True, "software", 0))
        self.assertEqual(self.probes_run(), {"A: probe", "B: probe"})

    def test_a_reciprocal_that_is_1_ulp_off_gives_way_to_software_division(self):
        digest = self.true_digest()
        for device in ("name=Honest,no-division,fault=reciprocal", "name=Boastful,fault=reciprocal"):
            with self.subTest(device):
                env = self.standing_in(device)
                output, errors = self.run_command(*LDA, env=env)
                self.assertIn(digest, output)
                self.assertEqual(errors, "")
                self.assertEqual(self.described(env), (True, "software", 0))
                self.probes_run()
                self.run_command(*LDA, env=env)
                self.assertEqual(self.probes_run(), set())

    def test_a_device_that_cannot_be_mended_is_passed_over(self):
        env, digest = self.standing_in(UNMENDABLE, "name=Good CPU"), self.true_digest()
        for selector in ("auto", "all"):
            self.probes_run()
            output, errors = self.run_command(*FIT, f"--device={selector}", env=env)
            self.assertIn(digest, output)
            self.assertRegex(errors, rf"\Aequirun: warning: {REFUSAL}.*; using opencl:1 \(Good CPU\) instead\n\Z")
        self.assertEqual(self.probes_run(), set(), "the failure is cached too")
        output, errors = self.run_command("compare", "--", *FIT, env=env)
        self.assertNotIn("opencl:0", output)
        self.assertRegex(errors, rf"{REFUSAL}.*; leaving it out")

    def test_a_device_that_cannot_be_mended_is_refused_but_described(self):
        env = self.standing_in(UNMENDABLE, "name=Good CPU")
        remedy = "Use another device, or give up the same bits with --math fast"
        for selector in ("opencl:0", "sloppy", "gpu", "cpu,gpu"):
            self.assert_refused(remedy, *FIT, f"--device={selector}", status=3, env=env)
        for selector in ("auto", "all"):
            self.assert_refused(remedy, *FIT, f"--device={selector}", status=3, env=self.standing_in(UNMENDABLE))
        self.assertEqual(self.run_command(*FIT, "--device=sloppy", "--math=fast", env=env)[1], "")
        listed = self.run_command("devices", env=env)[0]
        self.assertRegex(listed, r"(?s)same bits: no; other bits than the host's for fma.*Good CPU  \(default\)")

    def test_a_cached_failure_does_not_lock_out_a_device_that_works_again(self):
        self.run_command(*LDA, status=3, env=self.standing_in("name=A,fault=fma"))
        self.assertEqual(self.report(*LDA, env=self.standing_in("name=A"))["digest"], self.true_digest())

    def test_sub_groups_that_do_not_build_give_way_to_local_memory(self):
        env = self.standing_in("name=A,sub-groups")
        self.assertEqual(self.described(env), (True, "native", 0))
        self.assertEqual(self.report(*LDA, "--shape=gpu", env=env)["digest"], self.true_digest())
        for force, error in (
            ("sub-group-size=16", "asks for sub-groups that fail their probe on opencl:0 (A): intel 16"),
            ("sub-group-size=32", "does not offer; it has intel 8, intel 16"),
        ):
            forced = env | {"EQUIRUN_FORCE": force}
            self.assertIn(error, self.run_command(*LDA, status=2, env=forced)[1])
            self.assertIn(error, self.run_command("devices", env=forced)[0])
        self.assert_refused("EQUIRUN_FORCE has 'fast'", "devices", env=env | {"EQUIRUN_FORCE": "fast"})

    def test_a_device_that_lacks_what_is_forced_is_passed_over(self):
        env = self.standing_in("name=A,flops=2e12,bandwidth=3e11", "name=B,gpu,sub-groups,flops=5e10,bandwidth=1e10")
        env["EQUIRUN_FORCE"] = "software-division, sub-group-size=16"
        self.assertRegex(self.run_command("devices", env=env)[0], "same bits: unknown; .*does not offer")
        self.assertIn("fail their probe on opencl:1 (B)", self.run_command(*FIT, status=2, env=env)[1])

    def test_the_first_sub_groups_that_give_the_known_answers_are_used(self):
        if not INTEL.exists():
            self.skipTest("Intel's CPU runtime is not installed; tools/test --all installs it")
        Path("vendors/pocl.icd").unlink()
        Path("vendors/intel.icd").write_text(f"{INTEL}\n")
        for device, force, size in (
            ("name=Sound", "", 8),
            ("name=Faulty,fault=shuffle", "", 16),
            ("name=Faulty,fault=shuffle", "no-sub-groups", 0),
            ("name=Faulty,fault=shuffle", "sub-group-size=32", 32),
        ):
            with self.subTest(device, force=force):
                same_bits, _, found = self.described(self.standing_in(device, EQUIRUN_FORCE=force))
                self.assertEqual((same_bits, found), (True, size))
        self.assertIn("Faulty: probe_sub_groups", self.probes_run())
        self.described(self.standing_in("name=Faulty,fault=shuffle"))
        self.assertEqual(self.probes_run(), set(), "a CPU's failure is not tried again")

    def test_auto_takes_the_fastest(self):
        for devices, fastest in (
            ((IRIS, RADEON), "RX 7900 XTX"),
            ((RADEON.replace("XTX", "throttled").replace("6e13", "6e10"), IRIS), "Iris Xe"),
            ((SLOW_GPU, CPU), "Fast CPU"),
            ((CPU, IRIS), "Iris Xe"),
        ):
            with self.subTest(devices):
                self.assertEqual(self.default(self.standing_in(*devices)), fastest)

    def test_the_choice_is_timed_once_and_then_stays(self):
        output, errors = self.run_command(*FIT, env=self.standing_in(SLOW_GPU, CPU))
        self.assertEqual(("(Fast CPU)" in output, errors), (True, ""))
        self.assertLessEqual({"Slow GPU: limit_fma", "Fast CPU: limit_copy"}, self.probes_run())
        busy = self.standing_in(SLOW_GPU, CPU.replace("2e11", "2e9"))
        self.assertIn("(Fast CPU)", self.run_command(*FIT, env=busy)[0])
        self.assertEqual(self.probes_run(), set())
        self.assertIn("(Slow GPU)", self.run_command(*FIT, "--device=gpu", env=busy)[0])

    def test_a_cpu_compiles_nothing_beside_a_gpu_that_no_cpu_of_its_size_can_beat(self):
        output = self.run_command(*FIT, "--threads=1", env=self.standing_in(CPU, RADEON))[0]
        self.assertIn("(RX 7900 XTX)", output)
        self.assertEqual({line.split(":")[0] for line in self.probes_run()}, {"RX 7900 XTX"})


if __name__ == "__main__":
    unittest.main()
