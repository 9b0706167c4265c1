"""Work that several devices of one machine share."""

import unittest

from same_digests import SameDigests
from team_case import LDA, THREE_DEVICES, TeamCase, write_corpus


class Digests(SameDigests, TeamCase):
    report_on = TeamCase.report_on_devices


class Choice(TeamCase):
    def setUp(self):
        super().setUp()
        write_corpus()

    def test_all_takes_the_cpu_once(self):
        devices = self.report(*LDA, "--device=all", env=THREE_DEVICES)["devices"]
        self.assertEqual(sum(device["id"] in self.pocl_devices() for device in devices), 1)

    def test_a_second_driver_of_one_cpu_stays_idle_and_the_output_says_so(self):
        first, second = self.pocl_devices()[:2]
        output = self.run_command(*LDA, f"--device={first},{second}", env=THREE_DEVICES)[0]
        self.assertRegex(output, f"Idle: ({first}|{second})\\. .*--split even")
        self.assertIn(self.report(*LDA)["digest"], output)

    def test_every_topic_method_can_be_calibrated(self):
        devices = f"--device={','.join(self.pocl_devices()[:2])}"
        for model, method in [("plsa", "dense"), ("lda", "cvb"), ("lda", "cvb0")]:
            fit = [model, *LDA[1:], f"--method={method}", "--iterations=3"]
            report = self.report(*fit, devices, env=THREE_DEVICES)
            self.assertEqual(max(device["speed"] for device in report["devices"]), 1)
            self.assertEqual(report["digest"], self.report(*fit)["digest"])

    def test_bad_lists_are_refused(self):
        for part, devices in [("twice", "cpu,cpu"), ("empty name", "cpu,"), ("runs alone", "cpu,reference")]:
            self.assert_refused(part, *LDA, f"--device={devices}")
        self.assert_refused("opencl:99", *LDA, "--device=cpu,opencl:99", status=3)


if __name__ == "__main__":
    unittest.main()
