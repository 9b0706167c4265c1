"""Runs a manual's examples on generated files: its blocks that are marked sh, console, python or cpp."""

import contextlib
import gzip
import io
import os
import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

import pandas as pd
import samples
import sounds
from command_case import BINARY

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(BINARY).parents[1]
DATA = Path(os.environ["EQUIRUN_DATA"]).resolve() if os.environ.get("EQUIRUN_DATA") else None
PATH = {"PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}"}

# Of a line that matches, only the flags are checked. The command's own tests run its like.
NOT_RUN = {
    r"cuda:|mpirun|srun|/data/tmp": "it needs a GPU or a cluster",
    r"equirun (bench|tune|report)": "it times the machine, or reads such times",
    r"terms serve": "it does not end",
    r"^(sensor|sox) ": "it needs another program",
    r"photos/|\.xlsx": "these samples have no images and no workbook",
}
BRIEF_SPEECH = " --batches 1 --iterations 2 --batch-seconds 10"


def blocks(page, *languages):
    found = re.findall(r"^```(\S*)\n(.*?)^```$", page, re.S | re.M)
    return [code for language, code in found if language in languages]


def write_samples():
    news = [f"{text} in New York" if index % 2 else text for index, text in enumerate(samples.texts())]
    samples.write_lines("news.txt", news)
    samples.write_lines("today.txt", samples.texts(10, seed=2))
    Path("news").mkdir()
    for number, text in enumerate(news):
        Path(f"news/{number}.txt").write_text(text)
    samples.write_lines("vocab.kos.txt", ["one", "two", "three"])
    Path("docword.kos.txt.gz").write_bytes(gzip.compress(b"2\n3\n3\n1 1 20\n1 2 10\n2 3 30\n"))

    samples.write_csv("posts.csv", samples.posts())
    posts = pd.read_csv("posts.csv")
    posts = posts.assign(title=posts["text"], board=posts["airline"])
    for name in ("posts.csv", "later.csv", "tweets.csv.gz"):
        posts.to_csv(name, index=False)
    for seed, name in enumerate(("digits.csv", "held_out.csv", "more.csv", "new.csv")):
        samples.write_csv(name, samples.table(90, seed))
    samples.write_csv("cars.csv", [("weight", "origin", "name", "mpg", "year"), *list(samples.table(90))[1:]])

    clips, words = samples.write_clips("clips")
    for name in ("train.csv", "test.csv", "held_out_clips.csv"):
        samples.write_csv(name, [("path", "label"), *zip(clips, words, strict=True)])
    shutil.copy(clips[0], "clip.wav")
    sounds.save("meeting.flac", sounds.wav(sounds.sentence(["up", "down"], 1)[0]))  # The content tells the format.


class ManualExamples:
    """For a CommandCase whose `pages` maps the name of each page to its text."""

    def shell(self, line):
        done = subprocess.run(["bash", "-c", line], capture_output=True, text=True, env=os.environ | PATH)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def assert_flags_exist(self, line):
        words = shlex.split(line[line.index("equirun ") :], comments=True)[1:]
        for place, word in enumerate(words):
            if re.fullmatch(r"--[a-z-]+", word):
                self.assertIn(f"{word}\t", self.run_command("__complete", *words[: place + 1])[0])

    def compile(self, source, *flags):
        """Makes a.out."""
        folders = [f"-I{CHECKOUT / folder}/include" for folder in ("lib", "lib/bindings/adapters", "runtime")]
        library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lequirun"]
        self.shell(shlex.join(["c++", "-std=c++20", *folders, source, *library, *flags]))

    def check_transcript(self, line, shown):
        self.assertIn(shown, self.shell(line))

    def test_command_lines(self):
        write_samples()
        ran = 0
        for name, page in self.pages.items():
            for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
                if not re.search(r"(^|\s)equirun ", line):
                    continue
                with self.subTest(page=name, line=line):
                    if any(re.search(pattern, line) for pattern in NOT_RUN):
                        self.assert_flags_exist(line)
                        continue
                    if "speech fit" in line:
                        line = line.split("  #")[0].replace("held_out", "held_out_clips") + BRIEF_SPEECH
                    self.shell(line)
                    ran += 1
        self.assertGreater(ran, 40)

    @unittest.skipUnless(DATA, "EQUIRUN_DATA is not set")
    def test_transcripts(self):
        for path in (DATA / "posts").iterdir():
            Path(path.name).symlink_to(path)
        transcript = "".join(blocks(self.pages["terms.md"], "console")).replace("\\\n", "")
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.M)
        self.assertGreater(len(steps), 4)
        for line, shown in steps:
            self.check_transcript(line, shown)

    def test_python(self):
        write_samples()
        self.shell("equirun lda fit news.txt --topics 20 --ldavis news.json -o news.model")
        self.shell("equirun terms index posts.csv --text-column text -o posts.index")
        programs = {name: code for name, page in self.pages.items() if (code := "\n".join(blocks(page, "python")))}
        self.assertGreater(len(programs), 8)
        for name, code in programs.items():
            with self.subTest(name), contextlib.redirect_stdout(io.StringIO()):
                exec(compile(code, name, "exec"), {})

    def test_cpp(self):
        write_samples()
        self.shell("equirun terms index posts.csv --text-column text -o air.index")
        examples = [code for page in self.pages.values() for code in blocks(page, "cpp")]
        self.assertGreater(len(examples), 7)
        includes = re.findall(r"^#include .*\n", "".join(examples), re.M)
        bodies = [re.sub(r"^#include .*\n", "", code, flags=re.M) for code in examples]
        main = "".join(f"{{\n{body}}}\n" for body in bodies)
        Path("examples.cpp").write_text(f"{''.join(includes)}#include <iostream>\nint main() {{\n{main}}}\n")
        self.compile("examples.cpp", "-Wall", "-Werror")
        self.assertIn("bag 40 United lost my bag", self.shell("./a.out"))
        for name in ("news.model", "digits.model", "words.model"):
            self.assertEqual(len(self.report("show", name)["digest"]), 32)
