"""The man page, and the completions in the shells themselves."""

import gzip
import os
import pty
import re
import select
import shutil
import subprocess
import unittest
from pathlib import Path

from command_case import BINARY, CommandCase

SCRIPTS = Path(__file__).resolve().parents[2] / "tools/equirun/cli/help"
SHELLS = {
    "bash": (["--norc", "-i"], f"source '{SCRIPTS}/equirun.bash'"),
    "zsh": (["-f", "-i"], "bindkey -e; fpath=($PWD $fpath); autoload compinit; compinit -u -D"),
}
TYPED = {
    "equirun ld": "equirun lda",
    "equirun lda fit news.txt --doc-t": "equirun lda fit news.txt --doc-topics",
    "equirun plsa fit news.txt --method d": "equirun plsa fit news.txt --method dense",
    "equirun lda fit news.txt --math=f": "equirun lda fit news.txt --math=fast",
    "equirun lda fit new": "equirun lda fit news.txt",
    "equirun lda fit --vocab new": "equirun lda fit --vocab news.txt",
}


class HelpTest(CommandCase):
    def setUp(self):
        super().setUp()
        Path("news.txt").touch()
        self.env = os.environ | {"PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}", "HOME": os.getcwd()}

    def choices(self, *words):
        return [line.split("\t")[0] for line in self.run_command("__complete", *words)[0].splitlines()]

    def commands(self, *path):
        inner = self.choices(*path, "")
        return [leaf for word in inner for leaf in self.commands(*path, word)] if inner else [path]

    def test_what_may_come_next(self):
        self.assertEqual(self.choices("t"), ["terms", "tune"])
        self.assertEqual(self.choices("lda", "fit", "--method", ""), ["stream", "cvb", "cvb0"])
        self.assertEqual(self.choices("lda", "fit", "--stop-words", ""), [])  # It may be a file.
        self.assertEqual(self.choices("lda", "fit", "--stop-words", "n"), ["none"])
        self.assertEqual(self.choices("lda", "fit", "--json", "--device", "g"), ["gpu"])
        self.assertEqual(self.choices("compare", "--on", "cpu", "--", "artmap", "p"), ["predict"])
        self.assertEqual(self.choices("compare", "--on", "cpu", "--", "a"), ["artmap"])
        self.assertEqual(self.choices("nonsense", "--x=y"), [])
        self.assertEqual(self.choices(), [])

    @unittest.skipUnless(shutil.which("groff"), "groff is not installed")
    def test_the_man_page_and_the_completions_have_every_flag_of_help(self):
        page = gzip.decompress((Path(BINARY).parents[1] / "equirun.1.gz").read_bytes()).decode()
        # Not man, which a minimised Ubuntu replaces with a notice.
        groff = ["groff", "-ww", "-man", "-Tascii", "-P-cbou"]
        shown = subprocess.run(groff, input=page, capture_output=True, text=True, check=True)
        self.assertEqual(shown.stderr, "")
        sections = dict(re.findall(r"^   equirun ([a-z]+(?: [a-z]+)?).*\n((?:(?:    .*)?\n)+)", shown.stdout, re.M))
        commands = self.commands()
        self.assertGreater(len(commands), 20)
        for path in commands:
            flags = set(re.findall(r"^  (?:-\w,)?(--[a-z-]+)", self.run_command(*path, "--help")[0], re.M))
            self.assertEqual(set(self.choices(*path, "--")), flags)
            self.assertLessEqual(flags - {"--help"}, set(re.findall(r"--[a-z-]+", sections[" ".join(path)])), path)

    def test_tab_in_bash_and_zsh(self):
        shutil.copy(SCRIPTS / "equirun.zsh", "_equirun")
        for shell, (flags, setup) in SHELLS.items():
            with self.subTest(shell):
                if not shutil.which(shell):
                    self.skipTest(f"{shell} is not installed")
                ours, theirs = pty.openpty()
                self.addCleanup(os.close, ours)
                terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
                child = subprocess.Popen(["setsid", "-cw", shell, *flags], **terminal, env=self.env | {"TERM": "xterm"})
                os.close(theirs)
                # Ctrl-A goes to the start of the completed line, so that it is written down and not run.
                lines = [setup, *(f"{typed}\t\x01echo >>{shell}.txt " for typed in TYPED), "exit\n"]
                os.write(ours, "\n".join(lines).encode())
                while child.poll() is None and select.select([ours], [], [], 30)[0]:
                    try:
                        os.read(ours, 4096)
                    except OSError:
                        break
                child.kill()
                child.wait()
                self.assertEqual(Path(f"{shell}.txt").read_text().splitlines(), list(TYPED.values()))

    @unittest.skipUnless(shutil.which("fish"), "fish is not installed")
    def test_fish(self):
        for typed, expected in TYPED.items():
            script = f"source '{SCRIPTS}/equirun.fish'; complete --do-complete '{typed}'"
            offered = subprocess.check_output(["fish", "--no-config", "-c", script], env=self.env, text=True)
            self.assertEqual(offered.splitlines()[0].split("\t")[0], expected.split()[-1])


if __name__ == "__main__":
    unittest.main()
