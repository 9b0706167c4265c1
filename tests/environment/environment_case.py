"""Small inputs for every workload, and ways to run the command as another user or on a small disk."""

import os
import shutil
import subprocess
from pathlib import Path

import samples
from command_case import BINARY, CommandCase, only_drivers_in

FULL = os.environ.get("EQUIRUN_TEST_FULL") == "1"
FAKES = Path(BINARY).parents[1] / "lib/fakes"
# The leak checker needs a list that another user may be unable to read.
LENIENT = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0:intercept_tls_get_addr=0", "LSAN_OPTIONS": ""}
# What finds the libraries and the drivers, and nothing that names a cache.
BARE = LENIENT | {name: value for name, value in os.environ.items() if name.startswith(("OCL_", "LD_LIBRARY"))}
# Root ignores permissions. This user has no entry in /etc/passwd.
STRANGER = {"user": 54321, "group": 54321, "extra_groups": []} if os.geteuid() == 0 else {}

REFERENCE = "--device=reference"
LDA = ["lda", "fit", "corpus.txt", "--topics=3", "--iterations=3"]
INDEX = ["terms", "index", "posts.csv", "--text-column=text"]
ARTMAP = ["artmap", "fit", "table.csv"]
SPEECH = ["speech", "fit", "clips", "--layers=h2w3", "--iterations=1", "--batches=2", "--batch-seconds=1"]


def preloading(name):
    return LENIENT | {"LD_PRELOAD": str(FAKES / f"lib{name}.so")}


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


class EnvironmentCase(CommandCase):
    def setUp(self):
        super().setUp()
        samples.write_lines("corpus.txt", samples.texts(20))
        samples.write_csv("posts.csv", samples.posts(20))
        samples.write_csv("table.csv", samples.table(30))

    def only_pocl(self):
        """The variables that leave the drivers in the folder "vendors", which starts with PoCL's."""
        icd = Path("/etc/OpenCL/vendors/pocl.icd")
        if not icd.exists():
            self.skipTest("PoCL is not installed")
        env = only_drivers_in("vendors")
        shutil.copy(icd, "vendors")
        return env

    def install_for_stranger(self, folder="bin"):
        """Opens the test's folder to all, and returns a copy of the command there."""
        os.chmod(".", 0o777)
        os.makedirs(folder)
        command = os.path.abspath(shutil.copy(BINARY, folder))
        try:
            subprocess.run([command, "--version"], env=BARE, capture_output=True, check=True, **STRANGER)
        except OSError as error:
            self.skipTest(f"cannot run as another user: {error}")
        return command

    def small_disk(self, size, options="rw"):
        """An empty file system, which is mounted only in the namespace of a process that ends with the test."""
        folder = Path(f"disk-{size}-{options}").absolute()
        folder.mkdir()
        script = f'mount -t tmpfs -o size={size},{options} none "$0" && echo mounted && exec cat'
        command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
        if shutil.which("unshare") is None:
            self.skipTest("unshare is not installed")
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.addCleanup(holder.communicate)
        if not holder.stdout.readline():
            self.skipTest("mounting is not allowed here")
        return Path(f"/proc/{holder.pid}/root{folder}")
