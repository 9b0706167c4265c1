"""A kill, a full disk or a failed call at any moment leaves each file old or new.

A usual run tries a share of the faults, and EQUIRUN_TEST_FULL=1 each kind at every call.
"""

import itertools
import json
import os
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

import samples
from command_case import BINARY
from environment_case import ARTMAP, FULL, INDEX, LDA, REFERENCE, SPEECH, EnvironmentCase, contents, preloading

FAULTS = ["killed", "full", "broken", "short"]
CHECKPOINT = ["--checkpoint=out/checkpoint", "--resume"]
TABLES = ["--doc-topics=out/documents.csv", "--topic-words=out/words.csv"]


class DiskFaultsTest(EnvironmentCase):
    def setUp(self):
        super().setUp()
        os.mkdir("out")
        self.disk = preloading("failing_disk") | {"DISK": os.path.abspath("out")}

    def attempt(self, arguments, env):
        env = os.environ | self.disk | env
        return subprocess.run([BINARY, *arguments, "--quiet"], env=env, capture_output=True, text=True)

    def calls_of(self, arguments, env):
        Path("log").write_text("")
        self.run_command(*arguments, env=self.disk | env | {"DISK_LOG": "log"})
        return [line.split(" ", 1) for line in Path("log").read_text().splitlines()]

    def restore(self, files):
        shutil.rmtree("out")
        os.mkdir("out")
        for name, data in files.items():
            Path("out", name).write_bytes(data)

    def faults(self, arguments, env=None, every=7):
        """Yields the files before, the files after a good run, the fault, and the run that had it."""
        old, count = contents("out"), 0
        for file_system in ({}, {"DISK_LIKE_NFS": "1"}):
            usual = (env or {}) | file_system
            self.restore(old)
            calls = self.calls_of(arguments, usual)
            new = contents("out")
            self.assertIn("rename", [call for call, _ in calls])
            trials = list(itertools.product(range(1, len(calls) + 1), FAULTS))
            for number, fault in trials if FULL else trials[len(file_system) :: every]:
                self.restore(old)
                self.place = f"{fault} at call {number}, {calls[number - 1]}, {file_system}"
                yield (
                    old,
                    new,
                    fault,
                    self.attempt(arguments, usual | {"DISK_FAULT": fault, "DISK_FAULT_AT": str(number)}),
                )
                count += 1
        print(f"{count} faults in {' '.join(arguments[:2])}")

    def assert_reported(self, fault, done):
        """A failure that costs nothing, as in closing a file that is synced, may pass."""
        allowed = {"killed": [-signal.SIGKILL], "short": [0]}.get(fault, [0, 3])
        self.assertIn(done.returncode, allowed, self.place + done.stderr)
        if done.returncode == 3:
            cause = "No space left on device" if fault == "full" else "Input/output error"
            self.assertRegex(done.stderr, rf"\Aequirun: .*out\b.*{cause}.*\n\Z", self.place)

    def assert_survives(self, *arguments, first=None, last=None, **options):
        """The file `first` is new if any is, and `last` only if all are."""
        for old, new, fault, done in self.faults(arguments, **options):
            self.assert_reported(fault, done)
            found = contents("out")
            results = new.keys() - {"checkpoint"}
            for name in results:
                self.assertIn(
                    found.get(name), [new[name]] if done.returncode == 0 else [new[name], old.get(name)], self.place
                )
            renewed = {name for name in results if found.get(name) == new[name]}
            if first and renewed:
                self.assertIn(first, renewed, self.place)
            if last in renewed:
                self.assertEqual(renewed, results, self.place)
            litter = found.keys() - new.keys()
            self.assertLessEqual(len(litter), len(new) if fault == "killed" else 0, self.place)
            # A damaged checkpoint would be refused.
            if (litter or "checkpoint" in found) and done.returncode != 0 and last not in renewed:
                self.run_command(*arguments)
                self.assertEqual(contents("out"), new, self.place)

    def test_a_topic_fit_with_every_output(self):
        self.restore({"model": b"old", "words.csv": b"old"})
        pages = ["--report=out/report.html", "--ldavis=out/vis.json"]
        self.assert_survives(*LDA, REFERENCE, "-o", "out/model", *TABLES, *pages, first="model")

    def test_a_topic_fit_resumes_from_its_checkpoint(self):
        for workload in ["lda", "plsa"] if FULL else ["lda"]:
            self.restore({})
            self.assert_survives(workload, *LDA[1:], "-o", "out/model", *CHECKPOINT, "--checkpoint-every=0", every=19)

    def test_a_topic_fit_whose_corpus_waits_on_disk(self):
        samples.write_lines("corpus.txt", samples.texts(2000) * 30)
        fit = [*LDA[:-1], "--iterations=1", "--host-memory=8M", "--scratch=out", "-o", "out/model"]
        self.assert_survives(*fit, every=67)

    def test_a_topic_update_in_place(self):
        for workload in ["lda", "plsa"] if FULL else ["plsa"]:
            self.restore({})
            self.run_command(workload, *LDA[1:], REFERENCE, "-o", "out/model")
            update = [workload, "update", "out/model", "corpus.txt", "--iterations=2", "-o", "out/model", TABLES[0]]
            where = [*CHECKPOINT, "--checkpoint-every=0"] if FULL else [REFERENCE]
            self.assert_survives(*update, *where, last="model")

    def test_an_index_and_its_update_in_place(self):
        self.assert_survives(*INDEX, "-o", "out/index")
        self.run_command(*INDEX, "-o", "out/index")
        update = ["terms", "update", "out/index", "posts.csv", "-o", "out/index"]
        self.assert_survives(*update, last="index")
        self.assert_survives(*update, "--host-memory=32M", last="index", every=31)

    def test_an_artmap_fit_and_its_update_in_place(self):
        outputs = [REFERENCE, "-o", "out/model", "--test=table.csv", "--predictions=out/predictions.csv"]
        self.assert_survives(*ARTMAP, *outputs, "--report=out/report.html", first="model")
        self.restore({})
        self.run_command(*ARTMAP, REFERENCE, "-o", "out/model")
        self.assert_survives("artmap", "update", "out/model", "table.csv", *outputs, last="model")

    def test_a_speech_fit_with_its_sound_on_disk_resumes_from_its_checkpoint(self):
        samples.write_clips("clips", range(1))
        spilling = {"env": {"TMPDIR": os.path.abspath("out")}, "every": 19}
        self.assert_survives(*SPEECH, REFERENCE, "--host-memory=1K", "-o", "out/model", *CHECKPOINT, **spilling)

    def test_tuned_settings(self):
        tune, env = ["tune", "--reset", "--device=cpu"], {"EQUIRUN_TUNING_DIR": os.path.abspath("out")}
        self.run_command(*tune, env=env)
        self.restore(dict.fromkeys(contents("out"), b"old"))
        for old, new, _, done in self.faults(tune, env):
            ((name, data),) = new.items()
            self.assertIn((done.returncode, contents("out")[name]), [(0, data), (3, data), (3, old[name])], self.place)
            self.run_command(*tune, env=env)
            self.assertEqual(contents("out"), new, self.place)

    def test_the_kernel_cache_never_fails_a_run(self):
        fit, env = [*LDA, "--json"], {"EQUIRUN_CACHE_DIR": os.path.abspath("out")}
        digest = self.report(*LDA)["digest"]
        for _, new, fault, done in self.faults(fit, env, every=11):
            if fault == "killed":
                done = self.attempt(fit, env)
            self.assertEqual(json.loads(done.stdout)["digest"], digest, self.place)
            self.assertLessEqual(contents("out").keys(), new.keys(), self.place)

    def test_benchmark_results(self):
        if not FULL:
            self.skipTest("it needs EQUIRUN_TEST_FULL=1")
        self.restore({"results": b"old"})
        bench = ["bench", "--device=cpu", "--size=small", "--repeats=1", "--only=scan", "--device-memory=64M"]
        for _, _, fault, done in self.faults([*bench, "-o", "out/results"]):
            self.assert_reported(fault, done)
            if (found := contents("out")["results"]) != b"old" or done.returncode == 0:
                self.assertEqual(json.loads(found)["devices"][0]["cases"][0]["error"], "")

    def test_the_data_is_synced_before_the_rename_and_the_folder_after(self):
        for arguments in ([*LDA, REFERENCE], INDEX):
            calls = self.calls_of([*arguments, "-o", "out/file"], {})
            steps = [call for call, _ in calls if call in ("write", "fsync", "rename")]
            self.assertEqual(steps[-4:], ["write", "fsync", "rename", "fsync"])
            self.assertEqual(calls[-1][1], self.disk["DISK"])

    def test_writers_of_one_file_at_once_do_not_take_each_others_for_litter(self):
        fit = [BINARY, *LDA[:-1], "--iterations=40", "--checkpoint=out/checkpoint", "--checkpoint-every=0"]
        self.run_command(*fit[1:])
        alone = contents("out")
        for file_system in ({}, {"DISK_LIKE_NFS": "1"}):
            env = os.environ | self.disk | file_system
            writers = [subprocess.Popen(fit, env=env, stdout=subprocess.DEVNULL) for _ in range(4)]
            self.assertEqual([writer.wait() for writer in writers], [0] * 4)
            self.assertEqual(contents("out"), alone)

    def test_a_disk_that_is_really_full(self):
        disk = self.small_disk("64k")
        samples.write_clips("clips", range(1))
        samples.write_lines("long.txt", samples.texts(2000) * 30)
        Path(disk, "file").write_text("old")
        Path(disk, "filling").write_bytes(bytes(shutil.disk_usage(disk).free))
        before, output = contents(disk), f"--output={disk}/file"
        for arguments in (
            [*LDA, REFERENCE, output],
            [*LDA, f"--checkpoint={disk}/file"],
            ["lda", "fit", "long.txt", *LDA[3:], "--host-memory=8M", f"--scratch={disk}"],
            [*INDEX, output],
            [*INDEX, output, "--host-memory=32M"],
            [*ARTMAP, REFERENCE, output],
            [*SPEECH, REFERENCE, output],
            [*SPEECH, REFERENCE, "--host-memory=1K"],
        ):
            self.assert_refused("No space left on device", *arguments, "--quiet", status=3, env={"TMPDIR": str(disk)})
            self.assertEqual(contents(disk), before)


if __name__ == "__main__":
    unittest.main()
