"""Runs terms index, terms update and show as a user would. The first argument is the command's path."""

import gzip
import json
import os
import pty
import resource
import select
import signal
import struct
import subprocess
import unittest
from contextlib import contextmanager
from pathlib import Path

from command_case import BINARY, CommandCase, only_drivers_in

HEADER = "time,board,text\n"
OLD = "2019-02-03 10:00,food,Green tea and more tea\n2019-02-04,phones,電訊盈科 😀\n"
NEW = "2019-02-01,chat,<script>alert(1)</script> apple tea\n2019-02-02,food,GREEN TEA and more tea!\n"
FLAGS = ["--text-column=text", "--time-column=time", "--timezone=Asia/Hong_Kong", "--keep-columns=board"]
INDEX = ["terms", "index", "old.csv", *FLAGS, "-o", "index"]
UPDATE = ["terms", "update", "index", "new.csv", "-o", "index"]
# Far more than a pipe holds, so that the command is at work when writing it returns.
MANY = (HEADER + NEW * 30_000).encode()


class TermsIndexTest(CommandCase):
    def setUp(self):
        super().setUp()
        Path("old.csv").write_text(HEADER + OLD, "utf-8")
        Path("new.csv").write_text(HEADER + NEW, "utf-8")

    @contextmanager
    def unharmed(self):
        """Makes an index, and requires afterwards that it is whole and that no other file has come."""
        self.run_command(*INDEX)
        old = Path("index").read_bytes()
        yield
        self.assertEqual(Path("index").read_bytes(), old)
        self.assertCountEqual(os.listdir(), ["old.csv", "new.csv", "index"])

    def start_update(self, *flags, **options):
        """An update that has read many posts, and waits for more."""
        command = [BINARY, "terms", "update", "index", "-", "-o", "index", *flags]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, **options)
        process.stdin.write(MANY)
        process.stdin.flush()
        return process

    def test_the_report_and_show_give_every_field_without_any_device(self):
        bare = only_drivers_in("vendors")
        report = self.report(*INDEX, "--device=gpu", "--shape=gpu", "--seed=3", "--threads=2", env=bare)
        self.assertEqual([report[key] for key in ("posts", "terms", "vocabulary_size", "ranks")], [2, 8, 7, 1])
        self.assertEqual(report["first_time"], "2019-02-03T10:00:00+08:00")
        self.assertEqual(report["file_bytes"], os.path.getsize("index"))
        self.assertRegex(report["digest"], "^[0-9a-f]{32}$")
        self.assertLessEqual({"id", "name", "backend", "driver", "shape"}, report["devices"][0].keys())
        self.assertLessEqual({"read", "compile", "compute", "total"}, report["seconds"].keys())
        shown = self.report("show", "index")
        self.assertEqual(shown, {key: report[key] for key in shown})
        self.assertRegex(self.run_command("show", "index")[0], f"(?s)Posts +2\n.*Columns +board\n.*{report['digest']}")

    def test_the_file_is_read_as_safetensors_prescribes(self):
        self.run_command(*INDEX)
        stored = Path("index").read_bytes()
        start = 8 + struct.unpack_from("<Q", stored)[0]
        header = json.loads(stored[8:start])

        def tensor(name):
            code = {"U8": "B", "U16": "H", "U32": "I", "U64": "Q"}[header[name]["dtype"]]
            return memoryview(stored[start:][slice(*header[name]["data_offsets"])]).cast(code)

        letters, starts = tensor("words.bytes"), tensor("words.starts")
        words = [bytes(letters[begin:end]).decode() for begin, end in zip(starts, starts[1:], strict=False)]
        tokens = [words[token >> 1 & 0xFFFFFFF] for token in tensor("tokens")]
        self.assertEqual(tokens, ["green", "tea", "and", "more", "tea", "電訊", "訊盈", "盈科"])

    def test_an_update_gives_the_file_of_all_posts_at_once(self):
        Path("names").write_text("電訊盈科\n", "utf-8")
        settings = ["--deduplicate", "--dictionary=names"]
        everything = gzip.compress((HEADER + OLD + NEW).encode())
        self.run_command("terms", "index", "-", *FLAGS, *settings, "-o", "whole", input=everything)
        self.run_command(*INDEX, *settings)
        self.assertRegex(self.run_command(*UPDATE)[0], "(?s)Posts +3\n.*Duplicates +1 removed")
        self.assertEqual(Path("index").read_bytes(), Path("whole").read_bytes())

    def test_bad_usage_gets_one_line_and_changes_nothing(self):
        with self.unharmed():
            self.assert_refused("--output", *INDEX[:-2])
            self.assert_refused("named twice", *INDEX[:-1], "./old.csv")
            self.assert_refused("named twice", *UPDATE[:-1], "new.csv")
            self.assert_refused("named twice", *UPDATE, "--trace=index")
            self.assert_refused("cannot write no/index", *INDEX[:-1], "no/index")
            self.assert_refused("--exclude", "terms", "index", ".", "-o", "index")
            self.assert_refused("choose one with --text-column", "terms", "index", "old.csv", "-o", "index")
            self.assert_refused("--host-memory is 1M", *UPDATE, "--host-memory=1M")
            self.assert_refused('made with --timezone "Asia/Hong_Kong"', *UPDATE, "--timezone=UTC")
            self.assert_refused("not a model, an index or a checkpoint", "terms", "update", "old.csv", *UPDATE[3:])
            self.assert_refused("needs a command", "terms")

    def test_word_filters_get_a_warning_and_change_nothing(self):
        with self.unharmed():
            self.assertIn("apply at query time", self.run_command(*INDEX, "--stop-words=none", "--min-df=2")[1])

    def test_an_update_that_is_killed_or_interrupted_leaves_the_old_index_whole(self):
        for sent, status in ((signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)):
            flags = ["--host-memory=32M", "--scratch=."]
            with self.unharmed(), self.start_update(*flags, stderr=subprocess.DEVNULL) as process:
                spills = [os.readlink(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
                process.send_signal(sent)
                self.assertEqual(process.wait(), status)
                self.assertTrue(
                    any(name.startswith(os.getcwd()) and name.endswith("(deleted)") for name in spills), spills
                )

    def test_a_write_that_fails_halfway_leaves_the_old_index_whole(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

        piped = ["terms", "update", "index", "-", "-o", "index"]
        with self.unharmed():
            for name, flags in (("index", []), ("a temporary file in .", ["--host-memory=32M", "--scratch=."])):
                self.assert_refused(f"cannot write {name}", *piped, *flags, status=3, input=MANY, preexec_fn=limit)

    def test_a_second_update_in_place_is_refused_while_one_runs(self):
        self.run_command(*INDEX)
        with self.start_update():
            self.assert_refused("being updated already", *UPDATE)
        self.assertEqual(self.report(*UPDATE)["posts"], 60_004)

    def test_a_terminal_is_shown_the_posts_so_far(self):
        self.run_command(*INDEX)
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with self.start_update(stderr=theirs) as process:
            while not select.select([ours], [], [], 0.05)[0]:
                process.stdin.write(MANY[len(HEADER) :])
            self.assertRegex(os.read(ours, 1000).decode(), r"[\d,]+ posts")
            process.kill()
            process.communicate()
        os.close(theirs)

    def test_help_gives_an_example_and_says_which_device_flags_matter(self):
        for command in ("index", "update"):
            text = self.run_command("terms", command, "--help")[0]
            self.assertIn(f"Example:\n  equirun terms {command}", text)
            self.assertIn("only --threads, --host-memory and --scratch matter", text)


if __name__ == "__main__":
    unittest.main()
