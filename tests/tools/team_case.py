"""Inputs for all five workloads, and ways to run the command on several devices and ranks."""

import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from command_case import BINARY, CommandCase
from sounds import PITCHES, save, sentence, spoken, wav

LIBRARIES = Path(BINARY).parent.parent / "lib"
FAILING_DRIVER = {
    "LD_PRELOAD": str(LIBRARIES / "fakes/libfailing_driver.so"),
    "ASAN_OPTIONS": "verify_asan_link_order=0:intercept_tls_get_addr=0",
}
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
THREE_DEVICES = {"POCL_DEVICES": "pthread pthread pthread"}

LDA = ["lda", "fit", "corpus.txt", "--topics=3"]
SPEECH = ["speech", "fit", "clips", "--layers=h16w3", "--iterations=4", "--batch-seconds=80"]


def write_corpus(seed=1):
    draw = random.Random(seed)
    themes = [[f"{letter}{letter}{other}" for other in "abcdefghijklmnop"] for letter in "xyz"]
    lines = [" ".join(draw.choices(themes[index % 3] * 4 + themes[0], k=index % 40)) for index in range(600)]
    Path("corpus.txt").write_text("".join(f"the {line}\n" for line in lines))


def write_table():
    draw = random.Random(2)
    rows = [(draw.gauss(index % 3, 0.6), draw.gauss(index % 2, 1), "abc"[index % 3]) for index in range(300)]
    Path("table.csv").write_text("x,y,kind\n" + "".join(f"{x:.3f},{y:.3f},{kind}\n" for x, y, kind in rows))


def write_clips():
    for word, pitches in PITCHES.items():
        for take in range(6):
            save(f"clips/{word}/{take}.wav", wav(spoken(pitches, f"{word}{take}")))
    save("long.wav", wav(sentence(["up", "down", "high"], 1)[0] * 16))


def on_ranks(count, *arguments):
    return ["-n", str(count), BINARY, *arguments]


def process_of(rank, launcher):
    for child in Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split():
        if f"\0OMPI_COMM_WORLD_RANK={rank}\0".encode() in Path(f"/proc/{child}/environ").read_bytes():
            return int(child)
    raise LookupError(f"there is no rank {rank}")


def own_lines(errors):
    """Without what the launcher adds."""
    return [line for line in errors.splitlines() if line.startswith("equirun:")]


class TeamCase(CommandCase):
    def start(self, *words, env=None, launcher=MPIRUN):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # Open MPI leaks from modules that it then unloads, so no suppression can name them.
        settings = {"EQUIRUN_DEVICE": "cpu", "LSAN_OPTIONS": "detect_leaks=0"}
        job = subprocess.Popen([*launcher, *words], env=os.environ | settings | (env or {}), **options)

        def stop():
            job.send_signal(signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                job.communicate(timeout=10)

        self.addCleanup(stop)
        return job

    def ended(self, job, status=0):
        """A job that hangs fails the test."""
        output, errors = job.communicate(timeout=200)
        self.assertEqual(job.returncode, status, output + errors)
        return output, errors

    def launch(self, *words, status=0, **options):
        return self.ended(self.start(*words, **options), status)

    def report_on_ranks(self, count, *arguments, **options):
        report = json.loads(self.launch(*on_ranks(count, *arguments, "--json"), **options)[0])
        self.assertEqual(report["ranks"], count)
        return report

    def report_on_devices(self, count, *arguments):
        devices = ",".join(self.pocl_devices()[:count])
        return self.report(*arguments, f"--device={devices}", env=THREE_DEVICES)

    def pocl_devices(self):
        if not hasattr(TeamCase, "listed"):
            TeamCase.listed = self.report("devices", env=THREE_DEVICES)["devices"]
        return [device["id"] for device in TeamCase.listed if "PoCL" in device["platform"]]

    def wait_for(self, path, job):
        while not Path(path).exists():
            if job.poll() is not None:
                self.fail(job.communicate())
            time.sleep(0.01)


def mpi_main(subject):
    if shutil.which("mpirun") is None or not (LIBRARIES / "equirun/libequirun_mpi.so").exists():
        print(f"SKIPPED: {subject}, as MPI is not installed")
        sys.exit(77)
    unittest.main()
