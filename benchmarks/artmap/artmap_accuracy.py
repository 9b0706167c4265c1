"""Scores ARTMAP beside scikit-learn's nearest neighbours, on the same training and test rows.

A table keeps its official split, or else is cut into five folds here. Both tools are scored from their predictions.
"""

import argparse
import subprocess
import tempfile
import time
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
from artmap_tables import CLASSIFICATION, REGRESSION, Cells, Numbers, Table, labels_of
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

FOLDS = 5
SEARCH = ("--search", "--ensemble", "16")

Splits = list[tuple[Cells, Cells]]


def splits_of(table: Table, folder: Path, seed: int) -> Splits:
    if table.test_file:
        return [table.official_split(folder)]
    cells = table.read(folder, table.file)
    folds = (KFold if table.regress else StratifiedKFold)(FOLDS, shuffle=True, random_state=seed)
    return [(cells[training], cells[test]) for training, test in folds.split(cells, cells[:, -1])]


def truths_of(table: Table, cells: Cells) -> Cells | Numbers:
    return cells[:, -1].astype(np.float64) if table.regress else labels_of(cells)


@dataclass(frozen=True)
class Equirun:
    binary: Path
    device: str
    seed: int

    def predict(self, table: Table, splits: Splits, *flags: str) -> tuple[Cells, float]:
        """Gives the predictions file's rows for all the test rows, and the seconds that the commands took."""
        command = [str(self.binary), "artmap", "fit", "training.csv", "--test=test.csv", "--predictions=found.csv"]
        command += ["--quiet", "--header=no", f"--device={self.device}", f"--seed={self.seed}", *flags]
        command += ["--task", "regress" if table.regress else "classify"]
        command += [f"--categorical={column + 1}" for column in range(table.categorical)]
        found, seconds = [], 0.0
        with tempfile.TemporaryDirectory() as folder:
            for split in splits:
                for name, cells in zip(("training", "test"), split, strict=True):
                    rows = np.column_stack([cells[:, :-1], labels_of(cells)]).tolist()
                    Path(folder, f"{name}.csv").write_text("".join(",".join(row) + "\n" for row in rows))
                start = time.perf_counter()
                subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
                seconds += time.perf_counter() - start
                found.append(np.loadtxt(Path(folder, "found.csv"), dtype=str, delimiter=",", skiprows=1))
        return np.concatenate(found), seconds


def neighbours(table: Table, splits: Splits) -> Cells | Numbers:
    model = KNeighborsRegressor(5) if table.regress else KNeighborsClassifier(1)
    found = []
    for training, test in splits:
        known, unknown = table.standardise(training, test)
        found.append(model.fit(known, truths_of(table, training)).predict(unknown))
    return np.concatenate(found)


def start_of_line(table: Table, splits: Splits) -> str:
    training, test = map(len, splits[0])
    rows = f"{training:,} + {test:,}" if table.test_file else f"{training + test:,} in {FOLDS} folds"
    return f"| {table.name} | {rows}"


def classify(equirun: Equirun, table: Table, splits: Splits) -> bool:
    """Prints the table's line, and tells whether the search did at least as well as 1-NN."""
    truths = np.concatenate([labels_of(test) for _, test in splits])
    plain, plain_seconds = equirun.predict(table, splits)
    searched, seconds = equirun.predict(table, splits, *SEARCH)
    theirs, by_default, ours = (
        100 * float(np.mean(found == truths)) for found in (neighbours(table, splits), plain[:, 0], searched[:, 0])
    )
    print(
        f"{start_of_line(table, splits)} | {theirs:.2f} | {by_default:.2f} ({plain_seconds:.1f} s) "
        f"| {ours:.2f} ({seconds:.1f} s) | {ours - theirs:+.2f} |",
        flush=True,
    )
    return ours >= theirs


def regress(equirun: Equirun, table: Table, splits: Splits) -> bool:
    """Prints the table's line, and tells whether the search came within 10% of 5-NN."""
    truths = np.concatenate([test[:, -1] for _, test in splits]).astype(np.float64)

    def rmse(found: Cells | Numbers) -> float:
        return float(np.sqrt(np.mean((found.astype(np.float64) - truths) ** 2)))

    def covered(found: Cells) -> float:
        means, spreads = found.astype(np.float64).T
        return float(np.mean(np.abs(means - truths) <= spreads))

    plain, plain_seconds = equirun.predict(table, splits)
    searched, seconds = equirun.predict(table, splits, *SEARCH)
    theirs, ours = rmse(neighbours(table, splits)), rmse(searched[:, 0])
    print(
        f"{start_of_line(table, splits)} | {theirs:.3f} | {rmse(plain[:, 0]):.3f} ({plain_seconds:.1f} s) "
        f"| {ours:.3f} ({seconds:.1f} s) | {ours / theirs - 1:+.1%} | {covered(plain):.0%}, {covered(searched):.0%} |",
        flush=True,
    )
    return ours <= 1.1 * theirs


def print_heading(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n{'| --- ' * len(titles)}|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the equirun command")
    parser.add_argument("folder", type=Path, help="holds the files that artmap_tables.py names")
    parser.add_argument("--seed", type=int, default=0, help="for the folds, and for equirun")
    parser.add_argument("--device", default="auto", help="it changes only the times")
    names = [table.name for table in CLASSIFICATION + REGRESSION]
    parser.add_argument("--only", action="append", choices=names, metavar="TABLE", help="may be repeated")
    arguments = parser.parse_args()
    equirun = Equirun(arguments.binary.resolve(), arguments.device, arguments.seed)

    print(f"Seed {arguments.seed}; scikit-learn {version('scikit-learn')}. Times are of whole commands, on all folds.")
    ours = ["Defaults", f"`{' '.join(SEARCH)}`"]
    for tables, contest, titles, goal in (
        (CLASSIFICATION, classify, ["Accuracy %", "Rows", "1-NN", *ours, "Over 1-NN"], "at least as accurate as 1-NN"),
        (REGRESSION, regress, ["RMSE", "Rows", "5-NN", *ours, "Over 5-NN", "Within one spread"], "within 10% of 5-NN"),
    ):
        chosen = [table for table in tables if table.name in (arguments.only or names)]
        if chosen:
            print_heading(*titles)
            met = [contest(equirun, table, splits_of(table, arguments.folder, arguments.seed)) for table in chosen]
            print(f"\nWith the search, {sum(met)} of {len(met)} are {goal}.")


if __name__ == "__main__":
    main()
