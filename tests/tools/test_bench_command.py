"""Uses `equirun bench`, `tune` and `report`. The first argument is the command's path."""

import csv
import gzip
import json
import unittest
from pathlib import Path

from bench_results import STORED, case_of, save, scale, spoil, stored, with_card
from command_case import BINARY, CommandCase

BRIEF = ["bench", "--size=small", "--repeats=2", "--device-memory=64M"]
TWO_DEVICES = {"POCL_DEVICES": "basic pthread"}
FAULTY = {
    "LD_PRELOAD": str(Path(BINARY).parents[1] / "lib/fakes/libfailing_driver.so"),
    "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
}


class BenchTest(CommandCase):
    def test_every_case_runs_and_is_saved(self):
        output, _ = self.run_command(
            "bench", "--device=cpu", "--size=small", "--repeats=3", "--label=mine", "-o", "out"
        )
        results = json.loads(Path("out").read_text())
        [device] = results["devices"]
        self.assertEqual((results["label"], device["error"], device["tuning"]), ("mine", "", {}))
        self.assertTrue(all(device[field] for field in ("name", "driver", "backend")) and results["version"])
        workloads = {case["workload"] for case in device["cases"]}
        self.assertEqual(workloads, {"lda", "plsa", "artmap", "terms", "speech", "primitives"})
        for case in device["cases"]:
            self.assertEqual((case["error"], case["digest"]), ("", case["expected_digest"]))
            self.assertEqual(case["seconds"]["median"], sorted(case["samples"])[1])
            self.assertRegex(output, rf"{case['name']} +small .* {case['digest'][:8]} ok")
            self.assertTrue(all(kernel["is_transfer"] or kernel["limit"] for kernel in case["kernels"]))
        [product] = case_of(device, "product")["kernels"]
        self.assertAlmostEqual(product["flops"] / (2 * 1024**3), 1, places=4)
        self.assertGreater(case_of(device, "artmap-predict")["seconds"]["transfer"], 0)
        self.assertIn("mine", self.run_command("report", "out")[0])

    def test_a_device_that_fails_leaves_the_others_running(self):
        first, second = (
            each for each in self.report("devices", env=TWO_DEVICES)["devices"] if "PoCL" in each["platform"]
        )
        env = TWO_DEVICES | FAULTY | {"FAILING_DEVICE": first["name"], "FAILURE": "crash"}
        self.run_command(
            *BRIEF, "--only=scan", f"--device={first['id']},{second['id']}", "-o", "out", env=env, status=1
        )
        broken, sound = json.loads(Path("out").read_text())["devices"]
        self.assertIn("crashed", broken["error"])
        self.assertEqual((sound["error"], sound["cases"][0]["error"]), ("", ""))
        self.assertRegex(self.run_command("report", "out")[0], r"FAILED[\s\S]* ok [\s\S]*the process crashed")

    def test_a_case_that_fails_keeps_no_time_and_leaves_the_others_running(self):
        causes = {"refuse": "CL_OUT_OF_RESOURCES", "crash": "crashed", "hang": "no answer in 8 s", "lost": "has digest"}
        for failure, cause in causes.items():
            with self.subTest(failure):
                env = FAULTY | {"FAILING_KERNEL": "scan_spread", "FAILURE": failure, "GOOD_CALLS": "3"}
                flags = ["--device=cpu", "--only=scan,top-k", *(["--timeout=8"] if failure == "hang" else [])]
                scan, top = self.report(*BRIEF, *flags, env=env, status=1)["devices"][0]["cases"]
                self.assertIn(cause, scan["error"])
                self.assertEqual((scan["seconds"], scan["samples"], top["error"]), (None, [], ""))

    def test_lost_learning_is_an_error_and_no_crash(self):
        env = FAULTY | {"FAILING_KERNEL": "artmap_learn", "FAILURE": "lost"}
        _, errors = self.run_command(*BRIEF, "--device=cpu", "--only=artmap-learn", env=env, status=3)
        self.assertIn("computed wrongly", errors)

    def test_nothing_running_is_a_device_failure(self):
        self.assertIn("no device could run", self.run_command(*BRIEF, "--device=cpu", env=FAULTY, status=3)[1])
        self.assert_refused("no device matches", *BRIEF, "--device=nothing", status=3)

    def test_bad_flags(self):
        for part, *flags in (
            ("is no workload", "--only=lad"),
            ("--math fast", "--math=fast"),
            ("needs a device", "--device=reference"),
            ("--timeout", "--timeout=0"),
        ):
            for command in ("bench", "tune"):
                self.assert_refused(part, command, *flags)
        self.assert_refused("--repeats", "bench", "--repeats=0")
        self.assert_refused("nowhere", "bench", "-o", "nowhere/out.json")
        self.assert_refused("--budget", "tune", "--budget=0")


class CompareTest(CommandCase):
    def test_without_a_command_the_listed_cases_are_compared(self):
        report = self.report("compare", "--on=cpu")
        self.assertEqual((report["passed"], len(report["cases"])), (True, 8))
        for case in report["cases"]:
            first, second, reference = case["runs"]
            self.assertEqual((first["device"][-4:], second["device"][-4:]), ("/cpu", "/gpu"))
            self.assertEqual(first["digest"], second["digest"])
            self.assertLess(reference["deviation"], 1e-4)

    def test_a_device_that_loses_work_is_a_mismatch(self):
        env = FAULTY | {"FAILING_KERNEL": "terms_count_words", "FAILURE": "lost"}
        self.assertIn("MISMATCH: terms.", self.run_command("compare", "--on=cpu/cpu", env=env, status=1)[0])


class ShowTest(CommandCase):
    def test_a_file_that_no_workload_lists_is_not_shown(self):
        self.assert_refused("no model and no index", "show", str(STORED.with_name("topic_checkpoint_v1.safetensors")))


class TuneTest(CommandCase):
    def setUp(self):
        super().setUp()
        self.env = {"EQUIRUN_TUNING_DIR": str(Path("a folder").resolve())}

    def tune(self, *flags):
        return self.report("tune", "--device=cpu", *flags, env=self.env)["devices"][0]

    def used(self, *flags):
        output, errors = self.run_command(*BRIEF, "--device=cpu", "--only=scan", "--json", *flags, env=self.env)
        return json.loads(output)["devices"][0]["tuning"], errors

    def test_a_search_tries_each_value_and_what_it_saves_is_used(self):
        device = self.tune("--only=top-k,scan")
        [setting] = device["settings"]
        self.assertEqual(len({setting["default"], *(tried["value"] for tried in setting["tried"])}), 4)
        self.assertTrue(setting["finished"])
        self.assertEqual(device["tuning"].get(setting["name"], setting["default"]), setting["value"])
        self.assertEqual(self.used(), (device["tuning"], ""))

    def test_the_budget_ends_a_search(self):
        device = self.tune("--budget=0.001")
        self.assertEqual(({setting["finished"] for setting in device["settings"]}, device["tuning"]), ({False}, {}))

    def test_a_damaged_file_gets_a_warning_and_the_defaults(self):
        path = Path(self.tune("--reset")["path"])
        path.write_text(path.read_text().replace("checksum", "sort.bucket_kib = 16\nchecksum"))
        tuning, errors = self.used()
        self.assertEqual((tuning, errors.count("is damaged")), ({}, 1))
        self.assertEqual(self.used("--untuned"), ({}, ""))

        Path("corpus").write_text("apple pear plum\n" * 20)
        fit = ["lda", "fit", "corpus", "--topics=2", "--stop-words=none", "--device=cpu"]
        self.assertIn(f"the tuning file {path} is damaged", self.run_command(*fit, env=self.env)[1])
        self.assertEqual(self.run_command(*fit, "--quiet", env=self.env)[1], "")
        self.tune("--reset")
        self.assertNotIn("damaged", self.run_command(*fit, env=self.env)[1])

    def test_a_folder_that_cannot_be_written_is_found_before_the_search(self):
        Path("a folder").write_text("a file")
        self.assertIn("cannot write", self.run_command("tune", "--device=cpu", env=self.env, status=3)[1])


class ReportTest(CommandCase):
    def test_files_are_merged_into_each_form(self):
        cards = with_card("=Card | <b>")
        spoil(case_of(cards["devices"][0], "sort"), "bad")
        flags = ["-o", "out.csv", "-o", "out.MD", "--output=out.html"]
        report = self.report("report", str(STORED), save("cards.json", cards), *flags)
        self.assertEqual([device["passed"] for device in report["devices"]], [True, False, True])
        [disagreement] = report["disagreements"]
        self.assertEqual((disagreement["name"], disagreement["digests"]["bad"]), ("sort", ["=Card | <b>, OpenCL"]))

        with open("out.csv", newline="") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual(len(rows), 3 * len(cards["devices"][0]["cases"]))
        sorts = [row for row in rows if (row["case"], row["size"]) == ("sort", "small")]
        self.assertEqual([row["status"] for row in sorts], ["ok", "failed", "ok"])
        self.assertEqual((sorts[1]["median_seconds"], sorts[2]["name"]), ("", "'=Card | <b>"))
        self.assertAlmostEqual(float(sorts[2]["speed_up"]), 10)

        markdown = Path("out.MD").read_text()
        self.assertRegex(markdown, r"\| =Card \\\| \\<b\\>, OpenCL \| scan \w+ \| [^|]+ \| [^|]+ \| \+25% \|")
        self.assertRegex(markdown, r"\| scan \| \w+ \| 1.00× \| 8.00× \| 10.0× \|")
        self.assertIn("## Digests that disagree", markdown)

    def test_a_baseline_gives_status_1_for_a_regression_alone(self):
        before, now = with_card(), with_card()
        save("before.json", before)
        scale(case_of(now["devices"][1], "scan"), 1.05)
        scale(case_of(now["devices"][1], "sort"), 0.5)
        self.assertIn("0 regressions", self.run_command("report", save("now.json", now), "--baseline=before.json")[0])
        scale(case_of(now["devices"][1], "plsa"), 1.3)
        output, _ = self.run_command("report", save("now.json", now), "--baseline=before.json", "-o", "a.md", status=1)
        self.assertRegex(output, r"1 regression in[\s\S]*Card, CUDA +plsa small +slower .* \+30%")
        self.run_command("report", "now.json", "--baseline=before.json", "--tolerance=0.4")
        self.assert_refused("has no time for any", "report", "now.json", f"--baseline={STORED}")

    def test_other_suite_versions_are_not_compared(self):
        save("later.json", stored() | {"suite": 99})
        self.assertEqual(self.report("report", "later.json")["suite"], 99)
        self.assert_refused("are not compared", "report", str(STORED), "later.json", "-o", "out.html")
        self.assert_refused("are not compared", "report", str(STORED), "--baseline=later.json")
        self.assertFalse(Path("out.html").exists())

    def test_files_as_people_save_them(self):
        expected = self.report("report", str(STORED))
        pretty = json.dumps(stored(), indent=2).replace("\n", "\r\n")
        for content in (pretty.encode("utf-16"), pretty.encode("utf-8-sig"), gzip.compress(pretty.encode())):
            Path("saved").write_bytes(content)
            self.assertEqual(self.report("report", "saved"), expected)

    def test_bad_files(self):
        text = STORED.read_text()
        for part, content in {
            "not whole JSON": text[:1000],
            "does not hold the results": "[1]",
            "too deep": "[" * 100000,
            "format version 2": json.dumps(stored() | {"format_version": 2}),
            "holds no device": json.dumps(stored() | {"devices": []}),
            'devices[0].cases[0].seconds.median is "-': text.replace('"median":', '"median":-', 1),
            "devices[0].driver is missing": text.replace('"driver"', '"rider"'),
            "is there twice": text.replace('"name":"scan"', '"name":"sort"'),
        }.items():
            Path("bad.json").write_text(content)
            self.assert_refused(part, "report", "bad.json")
        self.assert_refused(".html, .csv or .md", "report", str(STORED), "-o", "out.pdf")
        self.assert_refused("RESULTS is required", "report")


if __name__ == "__main__":
    unittest.main()
