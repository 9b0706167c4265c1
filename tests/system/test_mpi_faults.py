"""Jobs whose ranks disagree, fail, die or lose their network."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

from command_case import BINARY
from sounds import PITCHES, save, spoken, wav
from team_case import (
    LDA,
    LIBRARIES,
    MPIRUN,
    SPEECH,
    THREE_DEVICES,
    TeamCase,
    mpi_main,
    on_ranks,
    own_lines,
    process_of,
    write_clips,
    write_corpus,
)

SAVING = ["--split=even", "--checkpoint=saved"]
ENDLESS = [*LDA, *SAVING, "--checkpoint-every=0", "--iterations=10000000"]
FAILING = {
    "LD_PRELOAD": str(LIBRARIES / "fakes/libfailing_driver.so"),
    "GOOD_CALLS": "200",
    "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
}


def saved_sweeps():
    content = Path("saved").read_bytes()
    return int(json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"]["iterations"])


class FaultCase(TeamCase):
    def setUp(self):
        super().setUp()
        write_corpus()

    def assert_resumes(self, ranks):
        done = saved_sweeps()
        fit = [*LDA, f"--iterations={done + 7}"]
        resumed = self.report_on_ranks(ranks, *fit, *SAVING, "--resume")
        unbroken = self.report(*fit, "--anneal=60")  # The endless run's default, which its checkpoint keeps.
        self.assertEqual((resumed["resumed_after"], resumed["digest"]), (done, unbroken["digest"]))

    def assert_one_line(self, pattern, errors):
        self.assertEqual(len(own_lines(errors)), 1, errors)
        self.assertRegex(own_lines(errors)[0], pattern)


class Faults(FaultCase):
    def test_a_killed_rank_is_named_and_the_job_resumes_on_other_ranks(self):
        job = self.start(*on_ranks(3, *ENDLESS))
        self.wait_for("saved", job)
        os.kill(process_of(2, job), signal.SIGKILL)
        self.assertRegex(self.ended(job, 128 + signal.SIGKILL)[1], "rank 2 .* exited on signal 9")
        self.assert_resumes(2)

    def test_sigterm_on_one_rank_stops_the_word_detector_with_its_checkpoint(self):
        write_clips()
        saving = [*SPEECH, "--checkpoint=saved", "--resume"]
        job = self.start(*on_ranks(2, *saving, "--batches=1000000"))
        while not os.path.exists("saved") and job.poll() is None:
            time.sleep(0.01)
        os.kill(process_of(1, job), signal.SIGTERM)
        batches = f"--batches={int(self.ended(job, 130)[1].split('saved ')[1].split()[0]) + 1}"
        self.assertEqual(self.report_on_ranks(2, *saving, batches)["digest"], self.report(*SPEECH, batches)["digest"])

    def test_the_word_detector_resumes_on_other_ranks(self):
        write_clips()
        self.report_on_ranks(3, *SPEECH, *SAVING, "--batches=1", "--validation=0.2")
        fit = [*SPEECH, "--batches=3", "--validation=0.2"]
        resumed = self.report_on_ranks(2, *fit, *SAVING, "--resume")
        self.assertEqual((resumed["resumed_after"], resumed["digest"]), (1, self.report(*fit)["digest"]))

    def test_a_frozen_rank_is_named(self):
        for rank in (1, 0):
            Path("saved").unlink(missing_ok=True)
            job = self.start(*on_ranks(3, *ENDLESS), env={"EQUIRUN_RANK_TIMEOUT": "3"})
            self.wait_for("saved", job)
            os.kill(process_of(rank, job), signal.SIGSTOP)
            self.assertRegex(own_lines(self.ended(job, 3)[1])[0], f"^equirun: rank {rank} .*no sign of life")

    def test_interrupting_one_rank_saves_the_job(self):
        for sent in (signal.SIGINT, signal.SIGTERM):
            Path("saved").unlink(missing_ok=True)
            job = self.start(*on_ranks(2, *ENDLESS))
            self.wait_for("saved", job)
            os.kill(process_of(1, job), sent)
            errors = self.ended(job, 130)[1]
            self.assertIn(f"saved {saved_sweeps():,} sweep", errors)
        self.assert_resumes(1)

    def test_a_failing_device_is_named(self):
        failing = ["env", *(f"{name}={value}" for name, value in FAILING.items()), BINARY, *ENDLESS]
        errors = self.launch(*on_ranks(2, *ENDLESS), ":", "-n", "1", *failing, status=3)[1]
        self.assert_one_line(r"^equirun: rank 2 \(.*\): opencl:\d+ \(.*\): .*topic_.*CL_OUT_OF_RESOURCES", errors)
        self.assert_resumes(3)
        devices = f"--device={','.join(self.pocl_devices())}"
        self.assert_refused("opencl:", *ENDLESS, devices, status=3, env=THREE_DEVICES | FAILING, timeout=200)

    def test_bad_input_is_reported_once(self):
        for pattern, status, words in [
            ("^equirun: --topics is 0", 2, on_ranks(3, "lda", "fit", "corpus.txt", "--topics=0")),
            ("^equirun: every rank reads", 2, on_ranks(2, "lda", "fit", "-", "--topics=3")),
            ("^equirun: the reference runs in one", 2, on_ranks(2, *LDA, "--device=reference")),
            ("^equirun: rank 0 .*no/model", 2, on_ranks(2, *LDA, "-o", "no/model")),
            ("^equirun: rank 1 .*opencl:99", 3, [*on_ranks(1, *LDA), ":", *on_ranks(1, *LDA, "--device", "opencl:99")]),
        ]:
            output, errors = self.launch(*words, status=status)
            self.assertEqual(output, "")
            self.assert_one_line(pattern, errors)

    def test_without_the_plugin_one_process_runs_and_several_say_what_is_missing(self):
        missing = {"EQUIRUN_MPI_PLUGIN": "missing.so"}
        self.assertEqual(self.report(*LDA, env=missing)["ranks"], 1)
        self.assertIn("install Open MPI", self.launch(*on_ranks(2, *LDA), status=3, env=missing)[1])
        for alone in ({"SLURM_STEP_NUM_TASKS": "1"}, {"EQUIRUN_MPI": "off"}):
            self.assertEqual(self.report(*LDA, env=missing | {"PMIX_RANK": "0"} | alone)["ranks"], 1)
        self.assertNotIn("libmpi", subprocess.check_output(["ldd", BINARY], text=True))


class Disagreement(FaultCase):
    def assert_differ(self, pattern, work, other=None, folder=".", program=BINARY):
        second = ["-wdir", folder, "-n", "1", program, *(other or work)]
        plugin = {"EQUIRUN_MPI_PLUGIN": str(LIBRARIES / "equirun/libequirun_mpi.so")}
        errors = self.launch(*on_ranks(1, *work), ":", *second, status=2, env=plugin)[1]
        self.assert_one_line(f"^equirun: the ranks differ in {pattern}", errors)

    def test_options(self):
        self.assert_differ("their options: rank 0 .* rank 1 .*--seed=1", LDA, [*LDA, "--seed=1"])

    def test_versions(self):
        version = self.run_command("--version")[0].split()[1]
        other = "9" + version[1:]
        Path("other").write_bytes(Path(BINARY).read_bytes().replace(f"{version}\0".encode(), f"{other}\0".encode()))
        Path("other").chmod(0o755)
        self.assert_differ(f"the version of equirun: .* {version} .* {other} ", LDA, program="./other")

    def test_files_and_folders(self):
        text = Path("corpus.txt").read_text()
        for folder, content in ((".", text), ("elsewhere", text.replace("xxa", "xxb", 1))):
            save(f"{folder}/corpus.txt", content.encode())
            save(f"{folder}/texts/all.txt", content.encode())
            for word, pitches in PITCHES.items():
                save(f"{folder}/clips/{word}/0.wav", wav(spoken(pitches, folder if word == "up" else word)))
        self.assert_differ("the file corpus.txt", LDA, folder="elsewhere")
        self.assert_differ("corpus", ["lda", "fit", "texts", "--topics=3"], folder="elsewhere")
        self.assert_differ("the sound", SPEECH, folder="elsewhere")

    def test_labels_beside_the_recordings(self):
        write_clips()
        self.run_command(*SPEECH, "--batches=1", "-o", "model")
        for folder, end in ((".", 0.9), ("elsewhere", 1.0)):
            save(f"{folder}/talks/long.wav", Path("long.wav").read_bytes())
            save(f"{folder}/talks/long.txt", f"0.5\t{end}\tup\n".encode())
        self.assert_differ(
            "the labels", ["speech", "predict", str(Path("model").resolve()), "talks"], folder="elsewhere"
        )


class TwoHosts(FaultCase):
    """Each host is a network namespace with a name of its own, and a virtual cable joins them."""

    def setUp(self):
        super().setUp()
        self.hosts = [f"equirun{os.getpid()}{side}" for side in "ab"]
        try:
            for host in self.hosts:
                self.ip("netns", "add", host)
                self.addCleanup(self.ip, "netns", "delete", host)
            self.ip(
                "link", "add", "cable", "netns", self.hosts[0], "type", "veth", "peer", "cable", "netns", self.hosts[1]
            )
        except (OSError, subprocess.CalledProcessError):
            self.skipTest("network namespaces need iproute2, and the right to make them")
        for number, host in enumerate(self.hosts, 1):
            self.ip("-n", host, "address", "add", f"192.0.2.{number}/24", "dev", "cable")
            for link in ("lo", "cable"):
                self.ip("-n", host, "link", "set", link, "up")
        # Stands in for ssh.
        Path("enter").write_text(
            f'#!/bin/sh\nshift\nexec ip netns exec {self.hosts[1]} unshare -u sh -c "hostname far; $*"\n'
        )
        Path("enter").chmod(0o755)
        self.launcher = ["ip", "netns", "exec", self.hosts[0], *MPIRUN, "--host", "192.0.2.1,192.0.2.2"]
        self.launcher += ["--mca", "plm_rsh_agent", str(Path("enter").resolve()), "--mca", "btl", "tcp,self"]

    def ip(self, *words):
        subprocess.run(["ip", *words], check=True, capture_output=True)

    def test_the_digest_is_that_of_one_host(self):
        write_clips()
        for work in (LDA, [*SPEECH, "--batches=1"]):
            report = self.report_on_ranks(2, *work, "--split=even", launcher=self.launcher)
            self.assertEqual([device["host"] == "far" for device in report["devices"]], [False, True])
            self.assertEqual([device["idle"] for device in report["devices"]], [False, False])
            self.assertEqual(report["digest"], self.report(*work)["digest"])

    def test_a_cut_cable_ends_the_job(self):
        job = self.start(*on_ranks(2, *ENDLESS), launcher=self.launcher, env={"EQUIRUN_RANK_TIMEOUT": "3"})
        self.wait_for("saved", job)
        self.ip("-n", self.hosts[1], "link", "set", "cable", "down")
        self.assertRegex(job.stderr.readline(), r"^equirun: rank 1 \(far\): no sign of life")
        # Only so that mpirun can reach its own helper there, and need not wait for TCP to give up.
        self.ip("-n", self.hosts[1], "link", "set", "cable", "up")
        self.ended(job, 3)


if __name__ == "__main__":
    mpi_main("the faults of ranks")
