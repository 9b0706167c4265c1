"""What Python adds to a fit of KOS, and to an interpreter's start."""

import argparse
import gzip
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
from scipy import sparse

import equirun

RUNS = 21
IMPORTS = """
import time
start = time.perf_counter()
import numpy, scipy.sparse, sklearn.base
middle = time.perf_counter()
import equirun
print(middle - start, time.perf_counter() - middle)
"""


def timed_fit(lda: equirun.LDA, counts: Any) -> tuple[float, float]:
    """The seconds of a fit, and those of them that were not spent in the library's training."""
    train, inside = equirun._core.TopicModel.train, []

    def timed_train(*arguments: Any) -> Any:
        start = time.perf_counter()
        result = train(*arguments)
        inside.append(time.perf_counter() - start)
        return result

    with mock.patch.object(equirun._core, "TopicModel", SimpleNamespace(train=timed_train)):
        start = time.perf_counter()
        lda.fit(counts)
        seconds = time.perf_counter() - start
    return seconds, seconds - inside[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("equirun", type=Path)
    parser.add_argument("kos", type=Path, help="docword.kos.txt.gz")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    with gzip.open(arguments.kos) as file:
        documents, words, values = np.loadtxt(file, skiprows=3, dtype=np.int64).T
    counts = sparse.csr_array((values, (documents - 1, words - 1)))

    print(
        "| Topics | The command, ms | Python, ms | Ratio | Outside the training, ms |\n| --- | --- | --- | --- | --- |"
    )
    for topics in (10, 64):
        lda = equirun.LDA(topics, device=arguments.device)
        command = [arguments.equirun, "lda", "fit", arguments.kos, f"--topics={topics}", f"--device={arguments.device}"]
        runs = []
        for _ in range(RUNS + 1):
            report = json.loads(subprocess.check_output([*command, "--json"]))
            runs.append((report["seconds"]["compute"], *timed_fit(lda, counts)))
            assert lda.digest_ == report["digest"], "the digests differ"
        theirs, ours, outside = (1000 * statistics.median(each) for each in zip(*runs[1:], strict=True))
        share = outside / (ours - outside)
        print(f"| {topics} | {theirs:.1f} | {ours:.1f} | {ours / theirs:.3f} | {outside:.2f}, or {share:.1%} |")

    starts = [map(float, subprocess.check_output([sys.executable, "-c", IMPORTS]).split()) for _ in range(7)]
    needs, own = (statistics.median(each) for each in zip(*starts, strict=True))
    print(f"\nimport equirun takes {own:.3f} s, after {needs:.2f} s for NumPy, SciPy and scikit-learn.")


if __name__ == "__main__":
    main()
