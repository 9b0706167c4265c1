"""Times ARTMAP's training beside artlib's, and its prediction beside scikit-learn's 1-NN.

Every time is a median, from standardised rows in memory to a model or to classes in memory.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from artlib.optimized.backends.cpp import cppGaussianARTMAP
from artmap_tables import PEN_DIGITS, USPS, Numbers, Table, labels_of
from numpy.typing import NDArray
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

# The most accurate on the test rows of those that we tried with about as many categories as equirun's defaults.
ARTLIB_SETTINGS = {
    PEN_DIGITS.name: {"rho": 5e-6, "sigma": 1.0},
    USPS.name: {"rho": 1e-32, "sigma": 1.4},
}


@dataclass(frozen=True)
class Rows:
    table: Table
    training: Numbers
    classes: NDArray[np.int32]
    test: Numbers
    truths: NDArray[np.int32]

    @staticmethod
    def read(table: Table, folder: Path) -> "Rows":
        split = table.official_split(folder)
        training, test = table.standardise(*split)
        classes, truths = (labels_of(cells).astype(np.int32) for cells in split)
        return Rows(table, training, classes, test, truths)

    def accuracy(self, found: NDArray[np.int32]) -> float:
        return float(np.mean(found == self.truths))


@dataclass(frozen=True)
class Equirun:
    binaries: Path
    folder: Path

    def measure(self, table: Table, threads: int) -> Any:
        command = [str(self.binaries / "artmap_speed"), "--device=cpu", f"--threads={threads}", "--repeats=9"]
        command += [f"--table={self.folder / table.file}", f"--test={self.folder / table.test_file}"]
        command += [f"--target={table.target + 1}"] if table.target >= 0 else []
        return json.loads(subprocess.check_output(command))


def median_ms(repeats: int, work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work(*arguments, **options)
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times), result


def require_no_worse(ours: float, theirs: float) -> None:
    if not ours >= theirs - 0.01:
        sys.exit(f"equirun's accuracy of {ours:.2%} is over a point below the peer's {theirs:.2%}; no time is kept")


def against_artlib(equirun: Equirun, rows: Rows, thread_counts: list[int]) -> None:
    # Its C++ is called directly. The Python class wants rows within [0, 1], where USPS's determinants underflow.
    settings = ARTLIB_SETTINGS[rows.table.name]
    sigmas = np.full(rows.training.shape[1], settings["sigma"])
    options = {"rho": settings["rho"], "sigma_init": sigmas, "alpha": 1e-300, "MT": "MT+", "epsilon": 0.0}
    theirs, (_, weights, labels) = median_ms(
        5, cppGaussianARTMAP.fit, rows.training, rows.classes, weights=None, cluster_labels=None, **options
    )
    _, found = cppGaussianARTMAP.predict(rows.test, weights=np.array(weights), cluster_labels=labels, **options)
    for threads in thread_counts:
        ours = equirun.measure(rows.table, threads)
        require_no_worse(ours["accuracy"], rows.accuracy(found))
        if abs(len(weights) / ours["categories"] - 1) > 0.1:
            sys.exit(f"artlib made {len(weights)} categories, and equirun {ours['categories']}; no time is kept")
        print(
            f"| {rows.table.name}: training, against artlib's Gaussian ARTMAP in C++ | 1, {threads} "
            f"| {theirs:,.1f} ms ({rows.accuracy(found):.2%}, {len(weights):,}) "
            f"| {ours['train_ms']:.1f} ms ({ours['accuracy']:.2%}, {ours['categories']:,}) "
            f"| {theirs / ours['train_ms']:.1f}x |",
            flush=True,
        )


def against_scikit_learn(equirun: Equirun, rows: Rows, threads: int) -> None:
    def predict(algorithm: str, metric: str, precision: str, repeats: int, stride: int = 1) -> tuple[float, Any]:
        model = KNeighborsClassifier(1, algorithm=algorithm, metric=metric, n_jobs=threads)
        model.fit(rows.training.astype(precision), rows.classes)
        return median_ms(repeats, model.predict, rows.test[::stride].astype(precision))

    # The metrics find the same neighbours, but by different code.
    brute = [("brute", metric, bits) for metric in ("euclidean", "sqeuclidean") for bits in ("float32", "float64")]
    with threadpool_limits(threads):
        runs = {way: predict(*way, repeats=5) for way in brute}
        for way in [(tree, "euclidean", "float64") for tree in ("kd_tree", "ball_tree")]:
            # A tree gets all the rows only if it is in time with an eighth of them.
            if predict(*way, repeats=1, stride=8)[0] < min(run[0] for run in runs.values()):
                runs[way] = predict(*way, repeats=3)
    fastest = min(runs, key=lambda way: runs[way][0])
    theirs, found = runs[fastest]
    ours = equirun.measure(rows.table, threads)
    require_no_worse(ours["accuracy"], rows.accuracy(found))
    print(
        f"| {rows.table.name}: prediction, against scikit-learn's 1-NN ({', '.join(fastest)}) | {threads}, {threads} "
        f"| {theirs:,.1f} ms ({rows.accuracy(found):.2%}, {len(rows.training):,}) "
        f"| {ours['predict_ms']:.1f} ms ({ours['accuracy']:.2%}, {ours['categories']:,}) "
        f"| {theirs / ours['predict_ms']:.1f}x |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="holds artmap_speed")
    parser.add_argument("folder", type=Path, help="holds pendigits.tra, pendigits.tes, zip.train.gz and zip.test.gz")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    if os.environ.keys() & {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}:
        sys.exit("unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE, which would hold scikit-learn below its best")
    equirun = Equirun(arguments.binaries, arguments.folder)
    pen_digits, usps = (Rows.read(table, arguments.folder) for table in (PEN_DIGITS, USPS))

    peers = ", ".join(f"{name} {version(name)}" for name in ("artlib", "scikit-learn"))
    print(f"{equirun.measure(PEN_DIGITS, 1)['name']}; {peers}\n")
    print("| Work | Threads: peer, equirun | Peer (accuracy, categories or rows) | equirun | Speed-up |")
    print("| --- | --- | --- | --- | --- |")
    thread_counts = sorted({1, arguments.threads})
    for rows in (pen_digits, usps):
        against_artlib(equirun, rows, thread_counts)
    for threads in thread_counts:
        against_scikit_learn(equirun, usps, threads)


if __name__ == "__main__":
    main()
