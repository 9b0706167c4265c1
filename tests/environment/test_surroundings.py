"""Caches, homes, paths and locales that are out of the ordinary all give the usual digest."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

import samples
from command_case import BINARY
from environment_case import (
    ARTMAP,
    BARE,
    FULL,
    INDEX,
    LDA,
    REFERENCE,
    SPEECH,
    STRANGER,
    EnvironmentCase,
    contents,
    preloading,
)

ODD = "Zoë's 模型 (2)"


class SurroundingsTest(EnvironmentCase):
    def setUp(self):
        super().setUp()
        self.digest = self.report(*LDA, "--device=cpu", env={"EQUIRUN_CACHE_DIR": "warm"})["digest"]

    def assert_usual(self, env, command=BINARY, **options):
        """The command has only `env`, and so no $PATH."""
        env = BARE | {name: str(value) for name, value in env.items()}
        done = subprocess.run([command, *LDA, "--device=cpu", "--json"], env=env, capture_output=True, **options)
        self.assertEqual((done.returncode, done.stderr), (0, b""), env)
        self.assertEqual(json.loads(done.stdout)["digest"], self.digest)

    def test_eight_processes_on_cold_caches(self):
        cold = {"EQUIRUN_CACHE_DIR": "cold", "POCL_CACHE_DIR": os.path.abspath("pocl")}
        arguments = [*LDA, "--device=cpu"] if FULL else ["devices"]  # That has the smallest program.
        command = [BINARY, *arguments, "--json"]
        started = [subprocess.Popen(command, env=os.environ | cold, stdout=subprocess.PIPE) for _ in range(8)]
        reports = [json.loads(process.communicate()[0]) for process in started]
        entries = {path: path.stat().st_ino for path in Path("cold").iterdir()}
        for report in [*reports, self.report(*arguments, env=cold)]:
            self.assertTrue(report["digest"] == self.digest if FULL else report["devices"][0]["same_bits"])
        self.assertEqual({path: path.stat().st_ino for path in Path("cold").iterdir()}, entries, "none is rebuilt")
        self.assertEqual({path.suffix for path in entries} - {""}, {".probe"})

    def test_a_spoilt_entry_is_replaced(self):
        (entry,) = (path for path in Path("warm").iterdir() if path.suffix != ".probe")
        whole = entry.read_bytes()
        self.run_command(*LDA, "--device=cpu", "--math=fast", env={"EQUIRUN_CACHE_DIR": "other"})
        (other,) = contents("other").values()
        for spoil in (lambda: entry.write_bytes(other), entry.mkdir, lambda: os.mkfifo(entry)):
            entry.unlink()
            spoil()
            self.assertEqual(
                self.report(*LDA, "--device=cpu", env={"EQUIRUN_CACHE_DIR": "warm"})["digest"], self.digest
            )
            self.assertEqual(entry.read_bytes().split()[0], whole.split()[0])

    def test_homes_that_are_missing_or_read_only(self):
        options = {"command": self.install_for_stranger(f"{ODD}/bin"), **STRANGER}
        temporary = Path(ODD).absolute()
        temporary.chmod(0o1777)
        shutil.copytree("warm", "closed/.cache/equirun")
        os.makedirs("closed/.cache/pocl/kcache")
        subprocess.run(["chmod", "-R", "a=rX", "closed"], check=True)
        self.assert_usual({"TMPDIR": temporary}, **options)
        for env in (
            {"HOME": os.path.abspath("closed")},
            {"HOME": "/proc/nowhere"},
            {"HOME": ""},
            {"XDG_CACHE_HOME": "relative"},
            {"POCL_CACHE_DIR": "corpus.txt/pocl", "EQUIRUN_CACHE_DIR": "corpus.txt/equirun"},
        ):
            self.assert_usual(env | {"TMPDIR": temporary}, **options)
        self.assertFalse(os.path.exists("relative"))

    def test_a_spare_cache_that_others_could_write_is_not_used(self):
        if not STRANGER:
            self.skipTest("it would leave a cache in /tmp, unless root runs it")
        command = self.install_for_stranger()
        planted = Path(f"equirun-cache-{STRANGER['user']}")
        planted.mkdir()
        planted.chmod(0o777)
        self.addCleanup(shutil.rmtree, "/tmp" / planted, ignore_errors=True)
        for temporary in (os.getcwd(), "/proc/nowhere"):
            self.assert_usual({"TMPDIR": temporary, "EQUIRUN_CACHE_DIR": "warm"}, command, **STRANGER)
        self.assertEqual(os.listdir(planted), [])

    def test_a_home_on_a_disk_that_is_full_or_runs_no_programs(self):
        for disk in (self.small_disk("64k"), self.small_disk("64m", "noexec")):
            self.assert_usual({"HOME": disk, "TMPDIR": os.getcwd()})
            self.assertNotIn(".part", [path.suffix for path in Path(disk, ".cache/equirun").iterdir()])

    def test_sound_waits_elsewhere_if_tmpdir_is_unusable(self):
        samples.write_clips("clips", range(1))
        spilt = self.report(*SPEECH, REFERENCE, "--host-memory=1K", env={"TMPDIR": "/proc/nowhere"})
        self.assertEqual(spilt["digest"], self.report(*SPEECH, REFERENCE)["digest"])

    def results_in(self, folder, env):
        """Every workload's files and digest, with `folder` in the paths of its input and outputs."""
        os.makedirs(f"{folder}/out")
        samples.write_clips(f"{folder}/clips", range(1))
        for name in ("corpus.txt", "posts.csv", "table.csv"):
            shutil.copy(name, folder)
        out, digests = f"{folder}/out", []
        for arguments, *outputs in (
            ([*LDA, "--alpha=0.25"], "--output", "--doc-topics", "--ldavis"),
            (INDEX, "--output"),
            ([*ARTMAP, "--folds=2", "--target=size", REFERENCE], "--output", "--predictions", "--report"),
            ([*SPEECH, "--weight-decay=0.001", *([] if FULL else [REFERENCE])], "--output"),
        ):
            workload, verb, source, *flags = arguments
            flags += [f"{flag}={out}/{workload}{flag}" for flag in outputs]
            digests.append(self.report(workload, verb, f"{folder}/{source}", *flags, env=env)["digest"])
            digests.append(self.report("show", f"{out}/{workload}--output", env=env))
        return digests, contents(out)

    def test_paths_with_spaces_and_other_letters(self):
        odd = os.path.abspath(ODD)
        self.assertEqual(self.results_in(ODD, {"TMPDIR": odd}), self.results_in("plain", {}))
        shutil.copytree("warm", f"{ODD}/.cache/equirun")
        self.assert_usual({"HOME": odd, "TMPDIR": odd})

    def test_a_program_whose_locale_has_decimal_commas(self):
        charset = "UTF-8" if FULL else "ISO-8859-1"  # Which is far quicker to make.
        make = ["localedef", "-i", "de_DE", "-f", charset, f"./de_DE.{charset}"]
        if shutil.which("localedef") is None or subprocess.run(make).returncode != 0:
            self.skipTest("localedef cannot make de_DE; the package locales has its source")
        german = preloading("user_locale") | {"LOCPATH": os.getcwd(), "LC_ALL": f"de_DE.{charset}"}
        self.assertEqual(self.run_command("--version", env=german)[1], "a half is 0,5\n")
        german |= {"EQUIRUN_CACHE_DIR": "cold", "POCL_CACHE_DIR": os.path.abspath("pocl")}
        self.assertEqual(self.results_in("german", german), self.results_in("plain", {}))


if __name__ == "__main__":
    unittest.main()
