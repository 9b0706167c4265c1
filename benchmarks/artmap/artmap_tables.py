"""The tables that ARTMAP is measured on, read without equirun so that its peers owe nothing to it."""

import gzip
import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Cells = NDArray[np.str_]
Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Table:
    name: str
    file: str
    test_file: str = ""
    target: int = -1
    features: slice | None = None  # By default, all columns but the target.
    categorical: int = 0  # So many features, from the first, are categories.
    leading_lines: int = 0
    regress: bool = False

    def read(self, folder: Path, file: str) -> Cells:
        """Gives the features, and then the target."""
        data = (folder / file).read_bytes()
        text = (gzip.decompress(data) if file.endswith(".gz") else data).decode()
        lines = text.replace(",", " ").splitlines()[self.leading_lines :]
        cells = np.array([shlex.split(line) if '"' in line else line.split() for line in lines if line.strip()])
        features = cells[:, self.features] if self.features else np.delete(cells, self.target, axis=1)
        return np.column_stack([features, cells[:, self.target]])

    def official_split(self, folder: Path) -> tuple[Cells, Cells]:
        return self.read(folder, self.file), self.read(folder, self.test_file)

    def standardise(self, training: Cells, test: Cells) -> tuple[Numbers, Numbers]:
        """Categories become indicators and missing numbers the mean. All is fixed by the training rows."""
        kinds = [np.unique(training[:, column]) for column in range(self.categorical)]

        def encode(cells: Cells) -> Numbers:
            numbers = cells[:, self.categorical : -1]
            indicators = [cells[:, [column]] == kind for column, kind in enumerate(kinds)]
            return np.hstack([*indicators, np.where(numbers == "?", "nan", numbers).astype(np.float64)])

        known, unknown = encode(training), encode(test)
        means, deviations = np.nanmean(known, axis=0), np.nanstd(known, axis=0)
        deviations[np.nanmin(known, axis=0) == np.nanmax(known, axis=0)] = 1
        return np.nan_to_num((known - means) / deviations), np.nan_to_num((unknown - means) / deviations)


def labels_of(cells: Cells) -> Cells:
    """USPS writes the same class as 6.0000 and as 6."""
    return np.array([label.removesuffix(".0000") for label in cells[:, -1]])


PEN_DIGITS = Table("pen digits", "pendigits.tra", "pendigits.tes")
USPS = Table("USPS", "zip.train.gz", "zip.test.gz", target=0)

CLASSIFICATION = [
    Table("iris", "iris.data"),
    Table("glass", "glass.data", features=slice(1, -1)),  # Its id gives the class away.
    Table("car", "car.data", categorical=6),
    Table("segmentation", "segmentation.data", "segmentation.test", target=0, leading_lines=5),
    USPS,
    Table("balance-scale", "balance-scale.data", target=0),
    # Only its training rows begin with an id.
    Table("Hayes-Roth", "hayes-roth.data", "hayes-roth.test", features=slice(-5, -1), categorical=4),
    Table("kr-vs-kp", "kr-vs-kp.data", categorical=36),
    PEN_DIGITS,
    Table("bupa", "bupa.data"),
    Table("pima", "pima-indians-diabetes.data"),
    Table("ionosphere", "ionosphere.data"),
    Table("wine", "wine.data", target=0),
]

REGRESSION = [
    Table("concrete", "concrete.csv", leading_lines=1, regress=True),
    Table("airfoil", "airfoil_self_noise.dat", regress=True),
    Table("abalone", "abalone.data", categorical=1, regress=True),
    Table("auto-mpg", "auto-mpg.data", target=0, features=slice(1, -1), regress=True),
]
