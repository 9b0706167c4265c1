"""Times a small run of each workload as a whole process, with empty kernel caches and then with full ones."""

import argparse
import json
import os
import statistics
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

COLD_RUNS = 3
WARM_RUNS = 5


def write_clips(archive: Path, folder: Path) -> Path:
    """Four takes of three digits, in a folder for each."""
    with tarfile.open(archive) as clips:
        for member in clips:
            name = Path(member.name).name
            if name in {f"{digit}_george_{take}.wav" for digit in range(3) for take in range(4)}:
                content = clips.extractfile(member)
                assert content is not None
                (folder / name[0]).mkdir(parents=True, exist_ok=True)
                (folder / name[0] / name).write_bytes(content.read())
    return folder


def timed_run(command: list[str | Path], caches: Path) -> tuple[float, str]:
    environment = os.environ | {"EQUIRUN_CACHE_DIR": str(caches / "equirun"), "POCL_CACHE_DIR": str(caches / "pocl")}
    start = time.perf_counter()
    output = subprocess.check_output([*command, "--json", "--quiet"], env=environment)
    return time.perf_counter() - start, json.loads(output)["digest"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("equirun", type=Path)
    parser.add_argument("data", type=Path, help="the folder that docs/performance.md describes")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kos = [arguments.data / "topics/docword.kos.txt.gz", "--topics=10", "--iterations=10"]
        tweets, index, model = arguments.data / "posts/airline_tweets.csv.gz", folder / "index", folder / "model"
        timed_run([arguments.equirun, "terms", "index", tweets, "--text-column=text", "-o", index], folder)
        clips = write_clips(arguments.data / "speech/fsdd.tar.xz", folder / "clips")
        runs: list[list[str | Path]] = [
            ["lda", "fit", *kos],
            ["plsa", "fit", *kos],
            ["terms", "hot", index, "--query=united"],
            ["artmap", "fit", arguments.data / "tables/iris.data", "--folds=5"],
            ["speech", "fit", clips, "--batches=1", "--iterations=4", "--batch-seconds=10", "-o", model],
            ["speech", "detect", model, clips / "0/0_george_0.wav"],
        ]
        print("| Command | Cold, s | Warm, s |\n| --- | --- | --- |")
        for place, words in enumerate(runs):
            command = [arguments.equirun, *words, f"--device={arguments.device}"]
            cold = [timed_run(command, folder / f"caches {place} {run}") for run in range(COLD_RUNS)]
            warm = [timed_run(command, folder / f"caches {place} 0") for _ in range(WARM_RUNS)]
            assert len({digest for _, digest in cold + warm}) == 1, "the digests differ"
            first, later = (statistics.median(seconds for seconds, _ in timings) for timings in (cold, warm))
            print(f"| `{words[0]} {words[1]}` | {first:.1f} | {later:.2f} |", flush=True)


if __name__ == "__main__":
    main()
