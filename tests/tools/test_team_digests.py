"""Every workload gives the same bits, and writes the same files, on one, two and three devices and ranks."""

import json
import subprocess
import unittest
from pathlib import Path

from team_case import (
    HAS_MPI,
    LDA,
    LIBRARIES,
    SPEECH,
    THREE_DEVICES,
    TeamCase,
    on_ranks,
    write_clips,
    write_corpus,
    write_table,
)


class Digests(TeamCase):
    def assert_same_everywhere(self, *arguments, files=(), counts=(1, 2, 3)):
        def outcome(report):
            self.assertTrue(all(device["share"] > 0 and not device["idle"] for device in report["devices"]), report)
            written = [Path(name).read_bytes() for name in files]
            for name in files:
                Path(name).rename(f"kept-{name}")
            return report["digest"], report.get("predictions_digest"), written

        expected = outcome(self.report_on_devices(1, *arguments))
        runs = [(self.report_on_devices, count) for count in counts if count > 1]
        runs += [(self.report_on_ranks, count) for count in counts if HAS_MPI]
        for run, count in runs:
            with self.subTest(arguments=arguments, run=run.__name__, count=count):
                report = run(count, *arguments, "--split=even")
                self.assertEqual(len(report["devices"]), count)
                self.assertEqual(outcome(report), expected)

    def test_lda(self):
        write_corpus()
        outputs = ["-o", "model", "--doc-topics", "topics.csv"]
        self.assert_same_everywhere(*LDA, "--holdout=0.1", *outputs, files=["model", "topics.csv"])
        self.assert_same_everywhere(*LDA, "--method=cvb", "--beta=auto", "--iterations=12", counts=[3])
        write_corpus(seed=2)
        again = ["kept-model", "corpus.txt", "--doc-topics", "topics.csv"]
        self.assert_same_everywhere("lda", "infer", *again, files=["topics.csv"], counts=[3])
        self.assert_same_everywhere("lda", "update", *again, "-o", "new", files=["new", "topics.csv"], counts=[2])

    def test_plsa(self):
        write_corpus()
        self.assert_same_everywhere("plsa", *LDA[1:], "--iterations=5")

    def test_hot_terms(self):
        write_corpus()
        self.run_command("terms", "index", "corpus.txt", "-o", "posts.index")
        self.assert_same_everywhere("terms", "hot", "posts.index", "--query=xxa OR yyb", "--query=zzc", "--phrases")

    def test_artmap(self):
        write_table()
        fit, outputs = ["artmap", "fit", "table.csv"], ["-o", "model", "--predictions", "out.csv"]
        self.assert_same_everywhere(*fit, "--ensemble=4", "--folds=3", *outputs, files=["model", "out.csv"])
        self.assert_same_everywhere("artmap", "predict", "kept-model", "table.csv", counts=[3])
        update = ["artmap", "update", "kept-model", "table.csv", "-o", "new"]
        self.assert_same_everywhere(*update, files=["new"], counts=[2])
        self.assert_same_everywhere(*fit, "--target=x", "--search", "--ensemble=2", counts=[3])

    def test_the_word_detector(self):
        write_clips()
        outputs = ["--test=clips", "-o", "model", "--predictions", "out.csv"]
        self.assert_same_everywhere(*SPEECH, "--batches=2", *outputs, files=["model", "out.csv"])
        self.assert_same_everywhere("speech", "detect", "kept-model", "long.wav", "--threshold=0.05", counts=[3])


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

    def test_bad_lists_are_refused(self):
        for part, devices in [("twice", "cpu,cpu"), ("empty name", "cpu,"), ("runs alone", "cpu,reference")]:
            self.assert_refused(part, *LDA, f"--device={devices}")
        self.assert_refused("opencl:99", *LDA, "--device=cpu,opencl:99", status=3)

    @unittest.skipUnless(HAS_MPI, "MPI is not installed")
    def test_ranks_take_devices_by_their_place_on_the_host(self):
        listed = self.pocl_devices()
        for count, some, expected in [(2, 3, [(0, 0), (0, 2), (1, 1)]), (3, 2, [(0, 0), (1, 1), (2, 0)])]:
            devices = f"--device={','.join(listed[:some])}"
            report = self.report_on_ranks(count, *LDA, devices, "--split=even", env=THREE_DEVICES)
            self.assertEqual([(each["rank"], listed.index(each["id"])) for each in report["devices"]], expected)
            self.assertEqual(report["digest"], self.report(*LDA)["digest"])

    @unittest.skipUnless(HAS_MPI, "MPI is not installed")
    def test_measured_speeds_leave_the_digest_alone_whoever_stays_idle(self):
        write_table()
        write_clips()
        self.run_command("terms", "index", "corpus.txt", "-o", "posts.index")
        for work in (
            [*LDA, "--checkpoint=saved", "--json"],
            ["terms", "hot", "posts.index", "--phrases", "--json"],
            ["artmap", "fit", "table.csv", "--target=x", "--folds=2", "--json"],
            [*SPEECH, "--batches=1", "--test=clips", "--json"],
        ):
            alone = json.loads(self.run_command(*work)[0])
            report = json.loads(self.launch(*on_ranks(1, *work, "--shape=gpu"), ":", *on_ranks(2, *work))[0])
            self.assertEqual(
                [report[key] for key in alone if "digest" in key], [alone[key] for key in alone if "digest" in key]
            )
            self.assertAlmostEqual(sum(device["share"] for device in report["devices"]), 1)
            self.assertTrue(all(0 < device["speed"] <= 1 for device in report["devices"]))

    @unittest.skipUnless(HAS_MPI, "MPI is not installed")
    def test_a_rank_holds_its_share_of_the_corpus(self):
        row = "48 " + " ".join(f"{word}:1" for word in range(48)) + "\n"
        Path("counts.ldac").write_text(row * 20_000)
        fit = ["lda", "fit", "counts.ldac", "--topics=3", "--iterations=1", "--split=even"]
        whole = self.report(*fit, "--device=cpu")["devices"][0]["peak_memory_bytes"]
        for device in self.report_on_ranks(4, *fit)["devices"]:
            self.assertAlmostEqual(device["peak_memory_bytes"] / whole, 1 / 4, delta=0.01)

    def test_an_installed_command_runs_alone_and_finds_its_plugin(self):
        subprocess.check_output(["cmake", "--install", LIBRARIES.parent, "--prefix", Path("prefix").resolve()])
        installed, digest = ["prefix/bin/equirun", *LDA], self.report(*LDA)["digest"]
        self.assertIn(digest, self.launch(*installed, launcher=[])[0])
        if HAS_MPI:
            report = json.loads(self.launch("-n", "2", *installed, "--json")[0])
            self.assertEqual((report["ranks"], report["digest"]), (2, digest))

    @unittest.skipUnless(HAS_MPI, "MPI is not installed")
    def test_only_rank_0_prints_and_writes(self):
        for rank in "01":
            Path(rank).mkdir()
            Path(rank, "corpus.txt").write_bytes(Path("corpus.txt").read_bytes())
        for work, once, written in [
            ([*LDA, "--max-iterations=2", "-o", "model", "--checkpoint=saved", "--trace=t.json"], "Digest", 3),
            (["terms", "index", "corpus.txt", "-o", "posts.index"], "Digest", 4),
        ]:
            output, errors = self.launch("-wdir", "0", *on_ranks(1, *work), ":", "-wdir", "1", *on_ranks(1, *work))
            self.assertEqual(output.count(once), 1)
            self.assertEqual(errors.count("not converged"), int(work[0] == "lda"))
            self.assertEqual([len(list(Path(rank).iterdir())) for rank in "01"], [1 + written, 1])
        self.assertEqual({event["pid"] for event in json.loads(Path("0/t.json").read_text())["traceEvents"]}, {1, 2})


if __name__ == "__main__":
    if not HAS_MPI:
        print("SKIPPED: MPI is not installed, so no workload ran on several ranks")
    unittest.main()
