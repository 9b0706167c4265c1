"""The toy workload, which is one folder and one word in a list, shows in each command that reads the list."""

import unittest
from pathlib import Path

import command_case
from command_case import CommandCase

command_case.BINARY = str(Path(command_case.BINARY).with_name("equirun_with_toy"))
ON_CPU = ["--device=cpu", "--shape=cpu"]


class ToyTest(CommandCase):
    def test_check(self):
        checks = self.report("check", *ON_CPU)["checks"]
        self.assertEqual([(each["name"], each["passed"]) for each in checks[-2:]], [("speech", True), ("toy", True)])

    def test_compare(self):
        toy = self.report("compare", "--on=cpu/cpu", "--on=reference")["cases"][-1]
        self.assertEqual((toy["name"], len(toy["runs"]), len({run["digest"] for run in toy["runs"]})), ("toy", 2, 1))

    def test_bench(self):
        flags = ["--only=toy", "--size=small", "--repeats=2", "--device-memory=64M"]
        [case] = self.report("bench", *ON_CPU, *flags)["devices"][0]["cases"]
        self.assertEqual((case["name"], case["error"], len(case["samples"])), ("toy-collatz", "", 2))
        self.assertIn("collatz_steps", [kernel["name"] for kernel in case["kernels"]])

    def test_tune(self):
        [device] = self.report("tune", *ON_CPU, "--only=toy", "--budget=0.001", env={"EQUIRUN_TUNING_DIR": "."})[
            "devices"
        ]
        self.assertEqual([setting["name"] for setting in device["settings"]], ["toy.piece_kib"])


if __name__ == "__main__":
    unittest.main()
