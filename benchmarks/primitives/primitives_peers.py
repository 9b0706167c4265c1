"""Sort, scan and top-30 on every device: a CPU beside NumPy, and a GPU beside CUB.

Takes the folder with equirun, primitives_speed and, for a GPU, primitives_cub. Every answer is checked.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

Timing = tuple[str, str, float]
REPEATS = 7
TOP = 30


def run_timer(*command: str | Path) -> list[Timing]:
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return [(work, tool, float(elapsed)) for work, tool, elapsed in (line.split("\t") for line in lines)]


def median_ms(prepare: Callable[[], object], work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS + 1):
        prepare()
        start = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def time_numpy(folder: Path) -> list[Timing]:
    saved = {path.name: np.fromfile(path, np.uint32) for path in folder.iterdir()}
    packed = saved["keys"].astype(np.uint64) << np.uint64(32) | saved["values"]
    words = packed.copy()
    sort_ms = median_ms(lambda: np.copyto(words, packed), words.sort)
    assert np.array_equal(words >> np.uint64(32), saved["sorted_keys"])
    assert np.array_equal(words.astype(np.uint32), saved["sorted_values"])

    # bincount converts anything but its own index type, so it is given that type, outside the timing.
    terms = saved["terms"].astype(np.intp)

    def top_terms() -> tuple[list[int], list[int]]:
        counts = np.bincount(terms)
        best = np.argpartition(counts, -TOP)[-TOP:]
        best = best[np.lexsort((best, -counts[best]))]
        return best.tolist(), counts[best].tolist()

    assert top_terms() == (saved["top_terms"].tolist(), saved["top_counts"].tolist())
    return [("sort", "NumPy", sort_ms), ("top", "NumPy", median_ms(lambda: None, top_terms))]


def main() -> None:
    programs = Path(sys.argv[1])
    listing = subprocess.run([programs / "equirun", "devices", "--json"], check=True, stdout=subprocess.PIPE)
    for device in json.loads(listing.stdout)["devices"]:
        with tempfile.TemporaryDirectory() as folder:
            timings = run_timer(programs / "primitives_speed", "--device", device["id"], "--save", folder)
            if device["type"] == "cpu":
                timings += time_numpy(Path(folder))
            elif (programs / "primitives_cub").exists():
                timings += run_timer(programs / "primitives_cub", folder)
            else:
                print("SKIPPED: primitives_cub was not built")
        ours = {work: elapsed for work, tool, elapsed in timings if tool == "equirun"}
        print(f"\n{device['id']}, {device['name']}; NumPy {np.__version__}")
        for work, tool, elapsed in timings:
            if tool != "equirun":
                print(
                    f"{work:5} {tool:14} {elapsed:9.3f} ms   equirun {ours[work]:8.3f} ms"
                    f"   {elapsed / ours[work]:6.2f} times as fast",
                    flush=True,
                )


if __name__ == "__main__":
    main()
