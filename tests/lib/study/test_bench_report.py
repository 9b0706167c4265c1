"""Python's page of benchmark results is the command's."""

import unittest
from pathlib import Path

from bench_results import STORED, case_of, save, scale, stored
from command_case import CommandCase

import equirun


class BenchReportTest(CommandCase):
    def test_the_page_is_the_commands(self):
        slower = stored()
        scale(case_of(slower["devices"][0], "scan"), 3)
        save("now.json", slower)
        self.run_command("report", "now.json", f"--baseline={STORED}", "--tolerance=0.2", "-o", "page.html", status=1)
        report = equirun.bench_report(["now.json"], baseline=STORED, tolerance=0.2)
        self.assertEqual(report.html, Path("page.html").read_text())
        self.assertIn("1 regression in", report.html)

    def test_bad_input(self):
        self.assertRaises(FileNotFoundError, equirun.bench_report, "absent.json")
        self.assertRaisesRegex(ValueError, "needs a file", equirun.bench_report, [])
        self.assertRaisesRegex(ValueError, "does not hold the results", equirun.bench_report, save("list.json", [1]))
        self.assertRaisesRegex(ValueError, "^tolerance is -1", equirun.bench_report, STORED, tolerance=-1)


if __name__ == "__main__":
    unittest.main()
