"""Standard streams that are closed or full, and outputs that are not plain files."""

import fcntl
import os
import stat
import subprocess
import unittest
from pathlib import Path

import samples
from command_case import BINARY
from environment_case import ARTMAP, BARE, INDEX, LDA, REFERENCE, SPEECH, STRANGER, EnvironmentCase

FIT = [*LDA, REFERENCE]


class OddOutputsTest(EnvironmentCase):
    def setUp(self):
        super().setUp()
        self.run_command(*FIT, "-o", "usual", "--doc-topics=usual.csv")
        self.model = Path("usual").read_bytes()

    def broken_streams(self, name, number):
        """Yields options for subprocess, and the error that writing then gives."""
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as pipe, open("/dev/full", "wb") as full:
            yield {name: pipe}, "Broken pipe"
            yield {name: full}, "No space left on device"
        yield {"preexec_fn": lambda: os.close(number)}, "Bad file descriptor"

    def test_a_result_that_cannot_be_printed_gives_status_3_after_the_files_are_saved(self):
        self.run_command(*ARTMAP, REFERENCE, "-o", "artmap")
        for options, cause in self.broken_streams("stdout", 1):
            Path("model").write_text("old")
            for arguments in (
                [*FIT, "-o", "model"],
                [*FIT[:3], "--topics=100", "--quiet", "--iterations=1", REFERENCE, "--json"],  # More than a buffer.
                ["artmap", "predict", "artmap", "table.csv", REFERENCE],
                [*INDEX, "-o", "index"],
                ["--help"],
            ):
                done = subprocess.run([BINARY, *arguments], stderr=subprocess.PIPE, text=True, **options)
                message = f"equirun: cannot write to standard output: {cause}\n"
                self.assertEqual((done.returncode, done.stderr), (3, message), arguments)
            self.assertEqual(Path("model").read_bytes(), self.model)

    def test_a_warning_that_cannot_be_printed_costs_nothing(self):
        self.run_command(*FIT[:4], "--max-iterations=1", REFERENCE, "-o", "first")
        update = ["lda", "update", "model", "corpus.txt", "--max-iterations=1", REFERENCE, "-o", "model"]
        first = Path("first").read_bytes()
        Path("model").write_bytes(first)
        self.assertIn("warning", self.run_command(*update)[1])
        updated = Path("model").read_bytes()
        for options, cause in self.broken_streams("stderr", 2):
            os.remove("model")
            os.link("first", "model")
            self.assertEqual(subprocess.run([BINARY, *update], stdout=subprocess.DEVNULL, **options).returncode, 0)
            self.assertEqual([Path(name).read_bytes() for name in ("first", "model")], [first, updated], cause)
            self.assertEqual(subprocess.run([BINARY, "show", "absent"], **options).returncode, 2)

    def test_a_closed_standard_input_is_not_taken_for_another_file(self):
        self.assert_refused(
            "Bad file descriptor", "lda", "fit", "-", *FIT[3:], status=3, preexec_fn=lambda: os.close(0)
        )

    def test_an_output_on_standard_output_has_it_to_itself(self):
        output, errors = self.run_command(*FIT, "--doc-topics=/dev/stdout")
        self.assertEqual(output, Path("usual.csv").read_text())
        self.assertIn("Digest", errors)
        with open("model", "wb") as file:
            subprocess.run([BINARY, *FIT, "-o", "/dev/stdout", "--quiet"], stdout=file, check=True)
        self.assertEqual(Path("model").read_bytes(), self.model)
        self.assert_refused("--json fills standard output", *FIT, "-o", "/dev/stdout", "--json")
        silent = subprocess.run([BINARY, *FIT, "-o", "/dev/null", "--json"], stdout=subprocess.DEVNULL)
        self.assertEqual(silent.returncode, 0)

    def test_pipes_and_devices_are_written_directly_where_that_can_work(self):
        samples.write_clips("clips", range(1))
        os.mkfifo("pipe")
        with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            self.run_command(*FIT, "-o", "pipe")
            self.assertEqual(reader.read(), self.model)
        with open(os.memfd_create("model"), "rb") as nameless:
            self.run_command(*FIT, "-o", f"/dev/fd/{nameless.fileno()}", pass_fds=[nameless.fileno()])
            self.assertEqual(nameless.read(), self.model)
        self.assert_refused("cannot write /dev/full: No space", *FIT, "-o", "/dev/full", status=3)
        for arguments in ([*LDA, "--checkpoint"], [*SPEECH, "--checkpoint"], [*INDEX, "-o"]):
            for path in ("pipe", "/dev/stdout"):
                self.assert_refused("needs a regular file", *arguments, path)

    def test_a_link_is_followed_even_to_a_file_that_is_not_there_yet(self):
        os.mkdir("folder")
        os.symlink("../model", "folder/inner")
        os.symlink("folder/inner", "outer")
        self.run_command(*FIT, "-o", "outer")
        self.assertEqual(Path("model").read_bytes(), self.model)
        self.assertTrue(os.path.islink("outer") and os.path.islink("folder/inner"))
        os.symlink("loop", "loop")
        self.assert_refused("Too many levels of symbolic links", *FIT, "-o", "loop")

    def test_a_file_keeps_its_owner_and_permissions(self):
        Path("model").write_text("old")
        os.chmod("model", 0o640)
        owners = (STRANGER.get("user", os.geteuid()), STRANGER.get("group", os.getegid()))
        os.chown("model", *owners)
        self.run_command(*FIT, "-o", "model")
        found = os.stat("model")
        self.assertEqual((found.st_uid, found.st_gid, stat.S_IMODE(found.st_mode)), (*owners, 0o640))

    def test_a_file_that_may_not_be_replaced_is_refused_before_the_work(self):
        options = {"executable": self.install_for_stranger(), "env": BARE, **STRANGER}
        cases = [(0o777, 0o444, "Permission denied"), (0o555, 0o666, "Permission denied")]
        for folder_mode, file_mode, part in cases + ([(0o1777, 0o666, "only its owner")] if STRANGER else []):
            model = Path(oct(folder_mode), "model")
            model.parent.mkdir()
            model.write_text("old")
            model.chmod(file_mode)
            model.parent.chmod(folder_mode)
            self.assert_refused(part, *FIT, "-o", str(model), **options)
            self.assertEqual(model.read_text(), "old")

    def test_a_mounted_file_is_refused_before_the_work(self):
        self.small_disk("64k")
        script = ["sh", "-c", 'mount --bind usual usual && exec "$@"', "sh", BINARY, *FIT, "-o", "usual"]
        done = subprocess.run(["unshare", "--map-root-user", "--mount", *script], capture_output=True, text=True)
        self.assertEqual(done.returncode, 2)
        self.assertIn("mount its folder", done.stderr)

    def test_a_second_topic_update_in_place_is_refused(self):
        update = ["lda", "update", "usual", "corpus.txt", "--iterations=1", REFERENCE, "-o", "usual"]
        with open("usual", "rb") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            self.assert_refused("being updated already", *update)
        self.assertEqual(self.report(*update)["documents"], 40)


if __name__ == "__main__":
    unittest.main()
