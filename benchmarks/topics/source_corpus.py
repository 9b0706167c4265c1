"""Makes a large corpus of real text from the source files in some folders: a document a line, of 120 lines each."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

SUFFIXES = {".py", ".pyi", ".h", ".hpp", ".cuh", ".c", ".cpp"}
WORD = re.compile("[a-z]{3,20}")
LINES = 120


def documents(folders: list[Path]) -> Iterator[str]:
    for folder in folders:
        for path in sorted(path for path in folder.rglob("*") if path.suffix in SUFFIXES and path.is_file()):
            lines = path.read_text(errors="ignore").lower().split("\n")
            for first in range(0, len(lines), LINES):
                if words := WORD.findall(" ".join(lines[first : first + LINES])):
                    yield " ".join(words) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=float, default=396, help="the most text to write")
    arguments = parser.parse_args()
    room = arguments.megabytes * 1e6
    with arguments.output.open("w") as output:
        for document in documents(arguments.folders):
            room -= output.write(document)
            if room <= 0:
                break


if __name__ == "__main__":
    main()
