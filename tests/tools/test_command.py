"""Runs the equirun command as a user would. The first argument is its path."""

import csv
import gzip
import json
import os
import pty
import random
import resource
import signal
import struct
import subprocess
import unittest
from pathlib import Path

from command_case import BINARY, CommandCase, only_drivers_in

THEMES = [
    ["apple", "pear", "plum", "grape", "melon", "cherry"],
    ["kernel", "driver", "buffer", "thread", "cache", "queue"],
    ["violin", "cello", "flute", "piano", "oboe", "harp"],
]
FIT = ["lda", "fit", "corpus.txt", "--topics", "3"]


class CommandTest(CommandCase):
    def setUp(self):
        super().setUp()
        draw = random.Random(1)
        self.lines = [" ".join(["The", *draw.choices(THEMES[index % 3], k=20)]) for index in range(30)]
        self.lines[4] = "the"  # A stop word, so an empty document.
        Path("corpus.txt").write_text("\n".join(self.lines) + "\n")

    def test_fit_finds_the_themes_and_reports_every_field(self):
        for workload in ("lda", "plsa"):
            report = self.report(workload, *FIT[1:], "--holdout", "0.1", "--top", "6")
            self.assertCountEqual([sorted(topic["words"]) for topic in report["topics"]], map(sorted, THEMES))
            self.assertEqual([report[key] for key in ("documents", "vocabulary_size", "tokens")], [30, 18, 580])
            self.assertEqual(report["pairs"], sum(len(set(line.split()[1:])) for line in self.lines))
            self.assertTrue(5.5 < report["perplexity"] < 7.5, "a theme has six words")
            self.assertTrue(report["converged"])
            self.assertEqual(report["ranks"], 1)
            self.assertRegex(report["digest"], "^[0-9a-f]{32}$")
            self.assertLessEqual({"id", "name", "backend", "driver", "shape"}, report["devices"][0].keys())
            self.assertLessEqual({"read", "compile", "compute", "total"}, report["seconds"].keys())
            self.assertEqual(self.run_command("--version")[0].split(), ["equirun", report["version"]])

    def test_the_files_agree_with_each_other(self):
        report = self.report(*FIT, "-o", "model", "--doc-topics", "d.csv", "--topic-words", "w.csv")
        documents, words = (list(csv.reader(Path(name).read_text().splitlines())) for name in ("d.csv", "w.csv"))
        self.assertEqual(documents[0], ["document", "topic_0", "topic_1", "topic_2"])
        self.assertEqual([row[0] for row in documents[1:]], [str(number) for number in range(1, 31)])
        for row in documents[1:]:
            self.assertAlmostEqual(sum(map(float, row[1:])), 1, places=6)
        self.assertEqual(documents[5][1:], ["0.33333334"] * 3)

        shown = self.report("show", "model")
        self.assertEqual(shown, {key: report[key] for key in shown})
        self.assertIn(" ".join(report["topics"][0]["words"]), self.run_command("show", "model")[0])

        # The model is read as the safetensors format prescribes, without equirun.
        stored = Path("model").read_bytes()
        start = 8 + struct.unpack_from("<Q", stored)[0]
        header = json.loads(stored[8:start])
        self.assertEqual(header["word_topic"]["shape"], [18, 3])
        column = struct.unpack_from("<54f", stored, start + header["word_topic"]["data_offsets"][0])[::3]
        for weight, row in zip(column, words[1:], strict=True):
            self.assertAlmostEqual(weight / sum(column), float(row[1]), places=6)
        names = stored[start:][slice(*header["vocabulary"]["data_offsets"])].decode().split()
        self.assertEqual(names, [row[0] for row in words[1:]])

    def test_every_way_in_and_every_way_to_run_gives_one_digest(self):
        rows = "".join(f"post {index},{index % 3},{line}\n" for index, line in enumerate(self.lines))
        Path("posts.csv").write_text("id,theme,text\n" + rows)
        columns = ["--text-column=text", "--id-column=id", "--keep-columns=theme", "--doc-topics=d.csv"]
        reports = [
            self.report(*FIT),
            self.report(*FIT, "--device=pocl", "--shape=gpu", "--threads=1", "--resident-shards=1"),
            self.report(*FIT, "--device-memory=1.5M", env={"EQUIRUN_DEVICE": "cpu"}),
            self.report("lda", "fit", "-", "--topics=3", input=gzip.compress(Path("corpus.txt").read_bytes())),
            self.report("lda", "fit", "posts.csv", "--topics=3", *columns),
        ]
        self.assertEqual(len({report["digest"] for report in reports}), 1)
        self.assertEqual((reports[1]["devices"][0]["shape"], reports[1]["resident_shards"]), ("gpu", 1))
        self.assertRegex(Path("d.csv").read_text(), "^document,theme,topic_0,topic_1,topic_2\npost 0,0,")
        self.assertNotEqual(self.report(*FIT, "--seed=1", "--iterations=2")["digest"], reports[0]["digest"])

    def test_bad_input_gets_one_line_and_status_2(self):
        files = {
            "2\n3\n1\n0 1 1\n": "bad.txt, line 4",
            "2\n3\n1\n1 4 1\n": "bad.txt, line 4",
            "2\n3\n2\n1 1 1\n": "bad.txt",
            "2\n3\n1\n1 1 -1\n": "-1",
            "": "bad.txt",
        }
        for text, part in files.items():
            Path("bad.txt").write_text(text)
            self.assert_refused(part, "lda", "fit", "bad.txt", "--topics=2")
        for topics in ("0", "16385", "-1", "2.5", "99999999999"):
            self.assert_refused("--topics", *FIT[:-1], topics)
        for flag in ("--alpha=0", "--beta=nan", "--holdout=1", "--iterations=0", "--method=x", "--nonsense"):
            self.assert_refused(flag.split("=")[0], *FIT, flag)
        self.assert_refused("--device-memory", *FIT, "--device-memory=1K")
        self.assert_refused("--host-memory is 10K", *FIT, "--host-memory=10K")
        self.assert_refused("--device-memory", *FIT, "--device-memory=lots")
        self.assert_refused("--host-memory is 1M", *FIT[:-1], "4096", "--host-memory=1M", "--device=cpu")
        Path("claim.txt").write_text("20000000\n90000000\n1\n1 1 1\n")
        self.assert_refused("host memory, but the machine has", "lda", "fit", "claim.txt", "--topics=4096")
        self.assert_refused("--topics", *FIT[:3])
        self.assert_refused("absent.txt", "plsa", "fit", "absent.txt", "--topics=2")
        self.assert_refused("cannot write no/model", *FIT, "-o", "no/model")
        self.assert_refused("named twice", *FIT, "--doc-topics", "./corpus.txt")
        self.assert_refused("not a model, an index or a checkpoint", "show", "corpus.txt")
        self.assert_refused("needs a command", "lda")
        self.assert_refused("runs only what computes", "compare", "--", "devices")

    def test_an_output_is_never_taken_for_a_document_nor_written_over_one(self):
        fit = ["lda", "fit", ".", "--topics=2", "--doc-topics=out.csv"]
        first = self.report(*fit)
        self.assert_refused("--exclude", *fit)
        self.assertEqual(self.report(*fit, "--exclude=*.csv")["digest"], first["digest"])

    def test_a_failed_write_leaves_the_old_file_whole(self):
        self.run_command(*FIT, "-o", "model")
        old = Path("model").read_bytes()

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.assert_refused("cannot write model", *FIT, "--device=reference", "-o", "model", status=3, preexec_fn=limit)
        self.assertEqual(Path("model").read_bytes(), old)
        self.assertCountEqual(os.listdir(), ["corpus.txt", "model"])

    def test_missing_devices_are_errors_that_say_what_to_do(self):
        self.assertIn("same bits: yes", self.run_command("devices")[0])
        self.assertLessEqual({"id", "name", "backend", "type", "driver"}, self.report("devices")["devices"][0].keys())
        self.assert_refused("opencl:99", *FIT, "--device=opencl:99", status=3)
        bare = only_drivers_in("vendors")
        self.assertIn("apt install pocl-opencl-icd", self.run_command("devices", env=bare)[0])
        for arguments in (FIT, ["check"], ["compare", "--", *FIT]):
            self.assert_refused("apt install pocl-opencl-icd", *arguments, status=3, env=bare)

    def test_compare_runs_a_lone_cpu_in_both_shapes_and_the_reference(self):
        report = self.report("compare", "--on", "cpu", "--", *FIT, "-o", "model")
        self.assertTrue(report["identical"])
        self.assertEqual([run["devices"][0]["shape"] for run in report["runs"]], ["cpu", "gpu", "none"])
        self.assertEqual(report["runs"][0]["digest"], report["runs"][1]["digest"])
        self.assertLess(report["runs"][2]["deviation"], 1e-5)
        self.assertEqual(self.report("show", "model")["digest"], report["runs"][0]["digest"])
        self.assertIn("Close enough", self.run_command("compare", "--on=cpu/gpu", "--", *FIT)[0])
        self.assertIn("Identical", self.run_command("compare", "--", *FIT)[0])

    def test_a_device_with_sloppy_arithmetic_is_caught(self):
        # PoCL takes extra build flags from the environment; this one lets it reorder sums.
        cache = {"EQUIRUN_CACHE_DIR": "cache"}
        sloppy = {"POCL_EXTRA_BUILD_FLAGS": "-cl-fast-relaxed-math", "EQUIRUN_CACHE_DIR": ""}
        compare = ["compare", "--on=pocl/cpu", "--on=pocl/gpu", "--", *FIT, "--iterations=2"]
        self.assert_refused("fails the probe of its arithmetic", *compare, status=3, env=sloppy)
        # It may turn sloppy after it has passed the probe. Only those answers are kept here.
        self.run_command(*compare, env=cache)
        for entry in Path("cache").iterdir():
            if entry.suffix != ".probe":
                entry.unlink()
        output = self.run_command(*compare, status=1, env=sloppy | cache)[0]
        self.assertRegex(output, r"MISMATCH: .* first in the weight of word '\w+' in topic \d: .*0x")
        self.assertTrue(self.report(*compare, "--math=fast")["passed"])
        self.assertIn("same bits: no", self.run_command("devices", env=sloppy)[0])
        sloppy["POCL_EXTRA_BUILD_FLAGS"] += " -Ddense_scale=1"  # One workload then does not even build.
        checked = self.report("check", "--device=pocl", "--shape=cpu", status=1, env=sloppy)
        unbuilt = [check["name"] for check in checked["checks"] if "dense.cl" in check["detail"]]
        self.assertEqual(unbuilt, ["plsa dense"])
        self.assertEqual(
            [check["passed"] for check in checked["checks"]],
            [False, False, False, False, False, False, True, False, False],
            "terms never round",
        )
        self.assertIn("9 passed, 0 failed", self.run_command("check", "--device=pocl", "--shape=cpu")[0])

    def test_a_cpu_without_avx512_has_the_same_bits(self):
        if " avx2 " not in Path("/proc/cpuinfo").read_text():
            self.skipTest("this CPU has no AVX2")
        older = {"POCL_KERNELLIB_NAME": "avx2", "POCL_LLVM_CPU_NAME": "haswell"}
        output = self.run_command("check", "--device=pocl", "--shape=cpu", env=older)[0]
        self.assertRegex(output, "(?s)haswell.*9 passed, 0 failed")

    def test_the_profile_and_the_trace_count_the_launches(self):
        report = self.report(*FIT, "--device=cpu", "--iterations=4", "--profile", "--trace=trace.json")
        self.assertEqual({step["name"]: step["calls"] for step in report["profile"]}["topic_update"], 8)
        events = json.loads(Path("trace.json").read_text())["traceEvents"]
        self.assertEqual(sum(event["name"] == "topic_update" for event in events), 8)

    def test_a_terminal_gets_a_progress_bar_and_ctrl_c_gives_130(self):
        ours, theirs = pty.openpty()
        with subprocess.Popen([BINARY, *FIT, "--iterations=1000000000", "-o", "model"], stderr=theirs) as process:
            os.close(theirs)
            try:
                seen = b""
                while b" left" not in seen:
                    seen += os.read(ours, 1000)
            finally:
                process.send_signal(signal.SIGINT)
        os.close(ours)
        self.assertRegex(seen.decode(), r"sweep \d+ of 1000000000")
        self.assertEqual(process.returncode, 130)
        self.assertEqual(os.listdir(), ["corpus.txt"])

    def test_programs_are_written_as_the_target_would_get_them(self):
        def written(target, force=""):
            names = self.report("programs", "--for", target, "-o", f"all/{target}", env={"EQUIRUN_FORCE": force})
            self.assertEqual(sorted(names["programs"]), sorted(os.listdir(f"all/{target}")))
            texts = {name: Path("all", target, name).read_text() for name in names["programs"]}
            for text in texts.values():
                self.assertNotRegex(text, r"(?m)^ *# *include")
            return texts["topics.sparse.lda-64.cl"]

        for target, size in (("gfx90a", 64), ("gfx1100", 32), ("dg2", 8), ("pvc", 16), ("sm_50", 32)):
            text = written(target)
            self.assertIn(f"#define SUB_GROUP_SIZE {size}\n", text)
            self.assertRegex(text, "^// OpenCL options: .*correctly-rounded")
        self.assertIn("#define SUB_GROUP_SIZE 32\n", written("dg2", "sub-group-size=32"))
        text = written("tgllp")
        self.assertIn("#define SOFTWARE_DIVISION 1\n", text)
        self.assertNotIn("correctly-rounded", text.partition("\n")[0])

        for unknown in ("gfx7", "gfx1330", "sm_49", "arc"):
            self.assert_refused("tgllp, dg2 and pvc", "programs", "--for", unknown, "-o", "none")
        self.assertFalse(Path("none").exists())
        Path("taken").touch()
        self.assert_refused("cannot make the folder 'taken'", "programs", "--for", "dg2", "-o", "taken")

    def test_help_gives_an_example(self):
        workloads = [[name, verb] for name in ("lda", "plsa") for verb in ("fit", "infer", "update")]
        workloads += [["speech", verb] for verb in ("fit", "predict", "detect")]
        for command in ([], ["devices"], ["check"], ["compare"], ["show"], *workloads):
            self.assertIn(f"Example:\n  equirun {' '.join(command)}", self.run_command(*command, "--help")[0])


if __name__ == "__main__":
    unittest.main()
