"""`equirun artmap`, as a user runs it."""

import csv
import io
import math
import os
import random
import resource
import signal
import subprocess
import unittest
from pathlib import Path

from command_case import BINARY, CommandCase

HEADER = "x,y,soil,kind\n"
CENTRES = {"oak": (0, 0), "NA": (4, 0), "=fir": (0, 4), "elm": (4, 4)}


def plants(count, seed, kinds=("oak", "NA", "=fir")):
    draw = random.Random(seed)
    lines = []
    for _ in range(count):
        kind = draw.choice(kinds)
        x, y = (draw.gauss(centre, 0.9) for centre in CENTRES[kind])
        lines.append(f"{x:.3f},{y:.3f},{draw.choice(['clay', 'sand'])},{kind}\n")
    return "".join(lines)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


class ArtmapCase(CommandCase):
    def setUp(self):
        super().setUp()
        Path("a.csv").write_text(HEADER + plants(300, 1))
        Path("test.csv").write_text(HEADER + plants(100, 2))

    def fit(self, *arguments, **options):
        return self.report("artmap", "fit", *arguments, **options)


class Fit(ArtmapCase):
    def test_it_says_what_it_read_and_how_well_it_did(self):
        output = self.run_command("artmap", "fit", "a.csv", "--test", "test.csv", "-o", "model")[0]
        for part in ["with a header", '"kind": classify, 3 classes', 'Categorical column "soil"', "log loss"]:
            self.assertIn(part, output)
        self.assertIn("\nSettings    --width 0.5 --lambda 0.5 --pmin 0.9 --variance floor\n", output)
        self.assertRegex(output, r"true class by predicted class:\n +=fir +NA +oak\n=fir +\d+")
        self.assertRegex(self.run_command("show", "model")[0], r"\nNA +\d+ +\d+\n")

    def test_its_figures_are_those_of_its_predictions(self):
        truths = [row["kind"] for row in rows_of(Path("a.csv").read_text())]
        report = self.fit("a.csv", "--folds=3", "--predictions=p.csv")
        rows = rows_of(Path("p.csv").read_text())
        self.assertEqual(list(rows[0]), ["prediction", "p_=fir", "p_NA", "p_oak"])
        pairs = list(zip(rows, truths, strict=True))
        correct = sum(row["prediction"].lstrip("'") == truth for row, truth in pairs)
        loss = -sum(math.log(max(float(row["p_" + truth]), 2**-23)) for row, truth in pairs) / 300
        self.assertEqual((report["rows"], report["features"], report["accuracy"]), (300, 4, correct / 300))
        self.assertAlmostEqual(report["log_loss"], loss, places=5)
        self.assertEqual(sum(report["confusion"][index][index] for index in range(3)), correct)
        self.assertGreater(min(report["accuracy"], report["prequential_accuracy"]), 0.85)

    def test_regression_gives_means_and_spreads_in_the_targets_units(self):
        lines = [f"{step / 50},{1e6 + 100 * math.sin(step / 50)},{step / 25}\n" for step in range(300)]
        Path("wave.csv").write_text("t,height,twice\n" + "".join(lines))
        flags = ["--target=height,twice", "--width=0.1", "--target-width=0.1", "--shuffle", "-o", "model"]
        report = self.fit("wave.csv", *flags, "--test=wave.csv")
        rows = rows_of(self.run_command("artmap", "predict", "model", "wave.csv")[0])
        self.assertEqual(list(rows[0]), ["prediction_height", "spread_height", "prediction_twice", "spread_twice"])
        errors = [
            float(row["prediction_height"]) - float(line.split(",")[1]) for row, line in zip(rows, lines, strict=True)
        ]
        self.assertAlmostEqual(
            report["rmse_by_target"][0], math.sqrt(sum(error**2 for error in errors) / 300), places=3
        )
        self.assertLess(report["rmse_by_target"][0], 10)
        self.assertTrue(all(1 < float(row["spread_height"]) < 30 for row in rows))

    def test_what_may_not_change_the_result_does_not(self):
        flags = ["a.csv", "--search", "--ensemble=3", "--lambda=0.4", "--test=test.csv"]
        compared = self.report("compare", "--on=pocl/cpu", "--on=pocl/gpu", "--", "artmap", "fit", *flags)
        self.assertTrue(compared["identical"])
        first = compared["runs"][0]
        self.assertEqual((first["members"], first["settings"]["lambda"]), (3, 0.4))
        other = self.fit(*flags, "--kernel=grid", "--threads=1", "--device-memory=4M")
        self.assertEqual((other["digest"], other["predictions_digest"]), (first["digest"], first["predictions_digest"]))
        self.assertNotEqual(self.fit(*flags, "--seed=1")["digest"], first["digest"])

    def test_too_little_device_memory_is_named(self):
        self.assert_refused("--device-memory is 10K", "artmap", "fit", "a.csv", "--device-memory=10K")

    def test_mistakes_are_named(self):
        Path("ragged.csv").write_text(HEADER + plants(50, 1) + "1,2\n")
        Path("text.csv").write_text(HEADER + plants(50, 1) + "1,tall,clay,oak\n")
        Path("costs.csv").write_text("0,1,1\n1,0,x\n1,1,0\n")
        for part, arguments in [
            ("ragged.csv, line 52", ["ragged.csv"]),
            ("text.csv, line 52", ["a.csv", "--test=text.csv"]),
            ("costs.csv, line 2", ["a.csv", "--folds=2", "--costs=costs.csv"]),
            ("not both", ["a.csv", "--folds=2", "--test=test.csv"]),
            ("--lambda is 2; it must be from 1e-06 to 1", ["a.csv", "--lambda=2"]),
            ("needs rows to test on", ["a.csv", "--predictions=p.csv"]),
            ("--ensemble is 0", ["a.csv", "--ensemble=0"]),
            ("--folds must be from 2 to 1000, and no more than the 300 rows", ["a.csv", "--folds=301"]),
            ("--save-every is for a stream", ["a.csv", "--save-every=9", "--shuffle"]),
            ("named twice", ["a.csv", "--report=a.csv"]),
            ("memory", ["a.csv", "--shuffle", "--host-memory=1K"]),
        ]:
            self.assert_refused(part, "artmap", "fit", *arguments, "-o", "model")
        self.assertFalse(Path("model").exists())

    def test_the_help_says_that_a_table_beyond_host_memory_is_refused(self):
        for command in ("fit", "update", "predict"):
            text = " ".join(self.run_command("artmap", command, "--help")[0].split())
            self.assertIn("Refuse to hold a table", text)
            self.assertNotIn("exceeds this waits", text)


class Streams(ArtmapCase):
    def test_fit_then_update_is_one_fit_and_takes_new_classes(self):
        later = plants(200, 3, tuple(CENTRES))
        Path("b.csv").write_text(HEADER + later)
        joined = Path("a.csv").read_bytes() + later.encode()
        for flags in [[], ["--target=x"], ["--ensemble=3", "--ensemble-by=chunks", "--max-categories=9"]]:
            self.fit("a.csv", "--scale-from=b.csv", *flags, "-o", "model")
            updated = self.report("artmap", "update", "model", "b.csv", "-o", "model")
            self.fit("-", "--scale-from=b.csv", *flags, "-o", "whole", input=joined)
            self.assertEqual(Path("model").read_bytes(), Path("whole").read_bytes())
            self.assertEqual((updated["rows"], updated["new_rows"]), (500, 200))
        self.assertIn("elm", self.report("show", "model")["classes"])

    def test_a_failed_update_leaves_the_model_whole(self):
        self.fit("a.csv", "-o", "model")
        before = Path("model").read_bytes()
        Path("bad.csv").write_text(HEADER + plants(50, 3) + "1,tall,clay,oak\n")
        self.assert_refused('"tall"', "artmap", "update", "model", "bad.csv", "-o", "model")
        self.run_command(
            *["artmap", "update", "model", "a.csv", "-o", "model", "--device=reference"],
            status=3,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
        )
        self.assertEqual(Path("model").read_bytes(), before)

    def test_a_long_stream_is_reported_as_it_passes_in_bounded_memory(self):
        def run(repeats):
            # ASan would otherwise hold on to what is freed.
            options = f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:quarantine_size_mb=0"
            command = ["env", options, BINARY, "artmap", "fit", "-"]
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            ) as child:
                child.stdin.write(HEADER.encode())
                for _ in range(repeats):
                    child.stdin.write(rows)
                child.stdin.flush()
                first_line = child.stderr.readline().decode()  # Before the input has ended.
                peak = Path(f"/proc/{child.pid}/status").read_text().split("RssAnon:")[1].split()[0]
                child.communicate()
            self.assertEqual(child.returncode, 0)
            self.assertRegex(first_line, r"rows, \d+ categories: accuracy \d+\.\d+% so far")
            return int(peak)

        rows = plants(10_000, 4, ("oak",)).encode()
        self.fit("a.csv")  # The compiler's memory would hide the rest.
        self.assertLess(run(100) - run(10), 8000, "KiB; the rows alone would take 18,000")

    def test_a_stream_that_never_ends_is_saved_along_the_way(self):
        command = [BINARY, "artmap", "fit", "-", "--scale-from=a.csv", "--save-every=50", "-o", "model"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as child:
            child.stdin.write(Path("test.csv").read_bytes() + plants(1000, 6).encode())
            child.stdin.flush()
            self.assertIn(b"rows", child.stderr.readline())
            child.send_signal(signal.SIGINT)
            self.assertEqual(child.wait(), 130)
        self.assertGreaterEqual(self.report("show", "model")["rows"], 50)

    def test_predict_answers_each_line_of_a_pipe_at_once(self):
        self.fit("a.csv", "-o", "model")
        command = [BINARY, "artmap", "predict", "model", "-", "--quiet"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as child:
            child.stdin.write("soil,y,x\nclay,0,4\n")
            self.assertTrue(child.stdout.readline().startswith("prediction,"))
            self.assertTrue(child.stdout.readline().startswith("NA,"))
            child.stdin.write("sand,4,0\n")
            self.assertTrue(child.stdout.readline().startswith("'=fir,"))
            self.assertEqual(child.communicate()[0], "")
        self.assertEqual(child.returncode, 0)


class Predict(ArtmapCase):
    def test_it_scores_a_table_with_targets_and_takes_costs(self):
        fitted = self.fit("a.csv", "--test=test.csv", "--ensemble=2", "-o", "model")
        predict = ["artmap", "predict", "model", "test.csv"]
        report = self.report(*predict)
        self.assertEqual((report["rows"], report["accuracy"]), (100, fitted["accuracy"]))
        self.assertEqual(report["digest"], fitted["predictions_digest"])
        self.assertNotIn("accuracy", self.report(*predict, "--target=none"))

        output, errors = self.run_command(*predict)
        self.assertIn("accuracy", errors)
        self.assertIn("accuracy", self.run_command(*predict, "--predictions=p.csv")[0])
        self.assertEqual(Path("p.csv").read_text(), output)

        Path("costs.csv").write_text("true,oak,NA,=fir\noak,0,1,1\nNA,1000,0,1000\n=fir,1,1,0\n")
        for row in rows_of(self.run_command(*predict, "--costs=costs.csv")[0]):
            if float(row["p_NA"]) > 0.002:
                self.assertEqual(row["prediction"], "NA")
        self.assertLess(self.report(*predict, "--costs=costs.csv")["accuracy"], report["accuracy"])
        Path("titled.csv").write_text("Costs of mistakes\n" + Path("costs.csv").read_text())
        self.assertIn("skipped a line above the costs", self.run_command(*predict, "--costs=titled.csv")[1])

    def test_a_class_that_the_model_never_saw_counts_as_a_mistake(self):
        Path("elms.csv").write_text(HEADER + plants(10, 5, ("elm",)))
        for report in [
            self.fit("a.csv", "--test=elms.csv", "-o", "model"),
            self.report("artmap", "predict", "model", "elms.csv"),
        ]:
            self.assertEqual((report["accuracy"], sum(report["confusion"][report["classes"].index("elm")])), (0, 10))
        self.assertNotIn("elm", self.report("show", "model")["classes"])


class RealTables(CommandCase):
    def test_every_table_can_be_learnt(self):
        if "EQUIRUN_DATA" not in os.environ:
            self.skipTest("EQUIRUN_DATA is not set")
        label_first = ("segmentation", "balance", "wine", "zip", "auto-mpg")
        for path in sorted(Path(os.environ["EQUIRUN_DATA"], "tables").iterdir()):
            with self.subTest(table=path.name):
                flags = ["--target=1"] if path.name.startswith(label_first) else []
                report = self.report("artmap", "fit", str(path), *flags)
                regressed = path.name.startswith(("auto-mpg", "abalone", "airfoil", "concrete"))
                self.assertEqual(report["task"], "regress" if regressed else "classify")
                self.assertGreater(report["prequential_rmse" if regressed else "prequential_accuracy"], 0.25)


if __name__ == "__main__":
    unittest.main()
