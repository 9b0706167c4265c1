"""What the tests of the ways to install share: real text, and the digest that the command finds in it."""

import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

from command_case import BINARY, CommandCase

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(BINARY).parents[1]
# Nothing may lead back to the build.
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "LD_LIBRARY_PATH")}
FIT = ["lda", "fit", "text", "--topics=10", "--json", "--quiet"]

TOPICS_CPP = """
#include <equirun/equirun.hpp>
#include <iostream>

int main() {
  for (const equirun::Absence& absence : equirun::list_devices().absences) std::cerr << absence.reason << '\\n';
  equirun::Device device;
  std::cout << equirun::fit_topics(device, equirun::read_corpus("text"), {.topics = 10}).model.training.digest;
}
"""


def has_plugin(name):
    return (BUILD / f"lib/equirun/libequirun_{name}.so").exists()


class RouteCase(CommandCase):
    def setUp(self):
        """The folder text gets the BBC's news if that is at hand, and otherwise the manual's paragraphs."""
        super().setUp()
        if os.environ.get("EQUIRUN_DATA"):
            with tarfile.open(Path(os.environ["EQUIRUN_DATA"], "topics/bbc.tar.gz")) as news:
                texts = [news.extractfile(each).read() for each in news if re.search(r"\d\.txt$", each.name)]
        else:
            pages = sorted(CHECKOUT.glob("docs/*.md"))
            texts = [part for page in pages for part in page.read_bytes().split(b"\n\n")]
        Path("text").mkdir()
        for number, text in enumerate(texts):
            Path(f"text/{number:04}.txt").write_bytes(text)
        self.digest = self.report(*FIT[:-2])["digest"]

    def run_tool(self, *words, status=0, env=None, **options):
        done = subprocess.run(words, capture_output=True, text=True, env=CLEAN | (env or {}), **options)
        self.assertEqual(done.returncode, status, done.stdout[-4000:] + done.stderr[-4000:])
        return done

    def clone(self):
        """A repository that has the working tree as it stands."""
        if not (CHECKOUT / ".git").exists():
            self.skipTest("this is no git checkout")
        listed = self.run_tool("git", "-C", CHECKOUT, "ls-files", "-coz", "--exclude-standard").stdout
        clone = Path("clone").resolve()
        for name in filter(lambda name: (CHECKOUT / name).is_file(), listed.split("\0")):
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, clone / name)
        author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        for words in (["init", "-b", "main"], ["add", "."], [*author, "commit", "-m", "All"]):
            self.run_tool("git", "-C", clone, *words)
        return clone

    def build_project(self, source, folder, *flags):
        self.run_tool("cmake", "-S", source, "-B", folder, "-G", "Ninja", *flags)
        self.run_tool("cmake", "--build", folder)

    def assert_stands_alone(self, folder):
        """No file under it may load anything from the checkout."""
        for path in Path(folder).rglob("*"):
            if path.is_file() and path.suffix == ".cmake":
                self.assertNotIn(str(CHECKOUT), path.read_text())
            elif path.is_file() and path.read_bytes()[:4] == b"\x7fELF":
                self.assertNotIn(str(CHECKOUT), self.run_tool("readelf", "--dynamic", path.resolve()).stdout)

    def assert_finds_plugin(self, complaints, built):
        """Without a GPU the plugin still loads, and then misses the driver."""
        self.assertEqual("there is no plugin" in complaints, not built, complaints)

    def assert_command_works(self, command):
        self.assertEqual(json.loads(self.run_tool(command, *FIT).stdout)["digest"], self.digest)
        self.assert_finds_plugin(self.run_tool(command, "devices").stdout, has_plugin("cuda"))

    def assert_program_works(self, program, has_cuda_plugin):
        done = self.run_tool(program)
        self.assertEqual(done.stdout, self.digest)
        self.assert_finds_plugin(done.stderr, has_cuda_plugin)
