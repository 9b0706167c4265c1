"""Makes a large corpus of real text from the source files in some folders: a document a line, of 120 lines each."""

import argparse
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SUFFIXES = {".py", ".pyi", ".h", ".hpp", ".cuh", ".c", ".cpp"}
WORD = re.compile("[a-z]{3,20}")
LINES = 120


def documents_of(path: Path) -> str:
    lines = path.read_text(errors="ignore").lower().split("\n")
    documents = (WORD.findall(" ".join(lines[first : first + LINES])) for first in range(0, len(lines), LINES))
    return "".join(" ".join(words) + "\n" for words in documents if words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--megabytes", type=float, default=396, help="stop after the file that reaches this")
    arguments = parser.parse_args()
    room = arguments.megabytes * 1e6
    paths = [path for folder in arguments.folders for path in sorted(folder.rglob("*")) if path.suffix in SUFFIXES]
    with arguments.output.open("w") as output, ProcessPoolExecutor() as pool:
        for documents in pool.map(documents_of, filter(Path.is_file, paths), chunksize=32):
            room -= output.write(documents)
            if room <= 0:
                pool.shutdown(cancel_futures=True)
                break


if __name__ == "__main__":
    main()
