"""Times whole commands on more and more MPI ranks of one core each. docs/scaling.md describes it."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

WORDS = 102_660
ONE_CORE = ["--device", "cpu", "--threads", "1", "--json", "--quiet"]
# Runs a rank, and leaves its peak memory in a file of its own.
METER = """import os, resource, subprocess, sys
status = subprocess.call(sys.argv[2:])
with open(f"{sys.argv[1]}/{os.environ['OMPI_COMM_WORLD_RANK']}", "w") as file:
    file.write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)"""


@dataclass
class Timing:
    seconds: float
    peak_mib: float
    report: Any


def write_corpus(path: Path, documents: int) -> None:
    """In UCI's format, shaped as its New York Times corpus: Zipf's law, and about 232 distinct words a document."""
    random = np.random.default_rng(1)
    ids = random.permutation(WORDS)
    pairs = 0
    with path.open("wb") as file:
        file.write(b" " * 40)
        for first in range(0, documents, 10_000):
            lengths = random.integers(150, 480, min(10_000, documents - first))
            ranks = ((2 * WORDS + 1) ** random.random(lengths.sum()) - 1) // 2
            owners = np.repeat(np.arange(first, first + len(lengths)), lengths)
            keys, counts = np.unique(owners * WORDS + ids[ranks.astype(np.int64)], return_counts=True)
            lines = np.full((len(keys), 19), ord(" "), np.uint8)
            for end, width, values in ((7, 7, keys // WORDS + 1), (14, 6, keys % WORDS + 1), (18, 3, counts)):
                for place in range(width):
                    lines[:, end - 1 - place] = np.where(values >= 10**place, 48 + values // 10**place % 10, ord(" "))
            lines[:, -1] = ord("\n")
            file.write(lines.tobytes())
            pairs += len(keys)
        file.seek(0)
        file.write(f"{documents}\n{WORDS}\n{pairs}\n".encode())


def write_clips(archive_path: Path, folder: Path) -> Path:
    """The training part of the Free Spoken Digit Dataset, as a folder for each word."""
    with tarfile.open(archive_path) as archive:
        for member in archive:
            name = Path(member.name)
            if name.suffix == ".wav" and int(name.stem.split("_")[2]) >= 5 and (file := archive.extractfile(member)):
                (folder / name.name[0]).mkdir(parents=True, exist_ok=True)
                (folder / name.name[0] / name.name).write_bytes(file.read())
    return folder


def run(equirun: Path, ranks: int, words: Sequence[str | Path]) -> Timing:
    with tempfile.TemporaryDirectory() as peaks:
        launch = ["mpirun", "-n", str(ranks), "--bind-to", "core", sys.executable, "-c", METER, peaks]
        root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        command: list[str | Path] = [*launch, equirun, *words, *ONE_CORE]
        start = time.perf_counter()
        done = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | root)
        seconds = time.perf_counter() - start
        peak_kib = max(int(path.read_text()) for path in Path(peaks).iterdir())
    return Timing(seconds, peak_kib / 1024, json.loads(done.stdout))


def run_separately(equirun: Path, count: int, words: Sequence[str | Path]) -> float:
    """The seconds for that many whole jobs side by side. They share the caches and memory, but never talk."""
    start = time.perf_counter()
    jobs = [
        subprocess.Popen(["taskset", "-c", str(core), equirun, *words, *ONE_CORE], stdout=subprocess.DEVNULL)
        for core in sorted(os.sched_getaffinity(0))[:count]
    ]
    if any([job.wait() for job in jobs]):
        sys.exit("a job failed")
    return time.perf_counter() - start


def study(
    arguments: argparse.Namespace, name: str, words: Sequence[str | Path], brief: Sequence[str | Path]
) -> dict[int, Timing]:
    """`brief` is a short run of the same kernels, which fills their cache."""
    runs: dict[int, list[Timing]] = {ranks: [] for ranks in arguments.ranks}
    for ranks in arguments.ranks[:2]:
        run(arguments.equirun, ranks, brief)
    for _ in range(arguments.repeats):
        for ranks, timings in runs.items():
            timings.append(run(arguments.equirun, ranks, words))
    digests = {timing.report["digest"] for timings in runs.values() for timing in timings}
    if len(digests) != 1:
        sys.exit(f"{name}: the digests differ: {digests}")

    def loop(timing: Timing) -> float:
        seconds = timing.report["seconds"]
        return float(seconds.get("sweeps", seconds["compute"] - seconds.get("features", 0)))

    print(f"\n{name}, digest {digests.pop()}")
    print("ranks  working  command s (range)     speed-up  training s  speed-up  peak MiB  device MiB")
    middles = {ranks: sorted(each, key=lambda timing: timing.seconds)[len(each) // 2] for ranks, each in runs.items()}
    loops = {ranks: statistics.median(map(loop, each)) for ranks, each in runs.items()}
    base = arguments.ranks[0]
    for ranks, middle in middles.items():
        devices, seconds = middle.report["devices"], [timing.seconds for timing in runs[ranks]]
        print(
            f"{ranks:5}  {sum(not device['idle'] for device in devices):7}"
            f"  {middle.seconds:6.1f} ({min(seconds):5.1f}-{max(seconds):5.1f})"
            f"  {middles[base].seconds / middle.seconds:7.2f}x"
            f"  {loops[ranks]:10.1f}  {loops[base] / loops[ranks]:7.2f}x"
            f"  {middle.peak_mib:8.0f}  {max(device['peak_memory_bytes'] for device in devices) / 2**20:10.0f}",
            flush=True,
        )
    if arguments.ceiling:
        most = arguments.ranks[-1]
        gain = most * middles[base].seconds / run_separately(arguments.equirun, most, words)
        print(f"{most} separate jobs side by side get {gain:.2f}x as much done as one", flush=True)
    return middles


def study_lda(arguments: argparse.Namespace, folder: Path) -> None:
    write_corpus(corpus := folder / "corpus.txt", arguments.documents)
    write_corpus(small := folder / "small.txt", 64)
    options = ["--topics", "64", "--iterations"]
    brief: list[str | Path] = ["lda", "fit", small, *options, "1", "--split", "even"]
    name = f"LDA, {arguments.documents:,} documents, {arguments.sweeps} sweeps"
    middles = study(arguments, name, ["lda", "fit", corpus, *options, str(arguments.sweeps)], brief)
    print("A rank's peak memory, less that with the same words and 64 documents:")
    for ranks, middle in middles.items():
        print(f"{ranks:5}  {middle.peak_mib - run(arguments.equirun, ranks, brief).peak_mib:6.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("equirun", type=Path)
    parser.add_argument("data", type=Path, help="a folder with fsdd.tar.xz")
    parser.add_argument("--study", action="append", choices=["lda", "speech"])
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--documents", type=int, default=300_000)
    parser.add_argument("--sweeps", type=int, default=100)
    parser.add_argument("--batches", type=int, default=0, help="of the word detector; 0 is the command's default")
    parser.add_argument("--ceiling", action="store_true", help="also run as many separate jobs as the most ranks")
    arguments = parser.parse_args()
    studies = arguments.study or ["lda", "speech"]
    with tempfile.TemporaryDirectory() as name:
        if "lda" in studies:
            study_lda(arguments, Path(name))
        if "speech" in studies:
            fit: list[str | Path] = ["speech", "fit", write_clips(arguments.data / "fsdd.tar.xz", Path(name) / "clips")]
            title = f"The word detector, {arguments.batches or 'the default'} batches"
            study(arguments, title, [*fit, f"--batches={arguments.batches}"], [*fit, "--batches=1"])


if __name__ == "__main__":
    main()
