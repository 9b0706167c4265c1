"""Time and peak memory of each workload as a whole process, on a usual input and on ten copies of it."""

import argparse
import csv
import gzip
import json
import subprocess
import tarfile
import tempfile
from pathlib import Path


def write_inputs(data: Path, folder: Path, copies: int) -> None:
    with gzip.open(data / "topics/docword.nips.txt.gz", "rt") as source, open(folder / "corpus", "w") as corpus:
        documents, words, pairs = (int(source.readline()) for _ in range(3))
        entries = [line.split(" ", 1) for line in source]
        corpus.write(f"{documents * copies}\n{words}\n{pairs * copies}\n")
        for copy in range(copies):
            corpus.writelines(f"{int(document) + copy * documents} {rest}" for document, rest in entries)

    with gzip.open(data / "posts/airline_tweets.csv.gz", "rt", encoding="utf-8", newline="") as source:
        texts = [[row["text"]] for row in csv.DictReader(source)]
    with open(folder / "posts.csv", "w", encoding="utf-8", newline="") as posts:
        csv.writer(posts).writerows([["text"], *texts * copies])

    (folder / "table").write_bytes(gzip.decompress((data / "tables/zip.train.gz").read_bytes()) * copies)

    with tarfile.open(data / "speech/fsdd.tar.xz") as archive:
        for member in archive:
            name, content = Path(member.name).name, archive.extractfile(member)
            if content is None or not name.endswith(".wav"):
                continue
            (folder / "clips" / name[0]).mkdir(parents=True, exist_ok=True)
            sound = content.read()
            for copy in range(copies):
                (folder / "clips" / name[0] / f"{copy}_{name}").write_bytes(sound)


# With the count in its report that shows that all the input was taken.
COMMANDS = [
    ("lda fit corpus --topics=64 --iterations=100", "tokens"),
    ("plsa fit corpus --topics=64 --iterations=100", "tokens"),
    ("terms index posts.csv --text-column=text -o index", "posts"),
    ("terms hot index --query=united", "matches"),
    ("artmap fit table --target=1 -o rules", "rows"),
    ("artmap predict rules table --target=1", "rows"),
    ("speech fit clips --batches=10 -o words", None),
    ("speech predict words clips", "tested_spans"),
]


def measure(equirun: Path, words: list[str], folder: Path, count: str | None) -> tuple[float, float, int]:
    """Seconds, MiB and the count, of the second of two runs. A child of this process would inherit its peak."""
    command = ["/usr/bin/time", "--format=%e %M", "--output=usage", str(equirun), *words, "--json", "--quiet"]
    reports = [json.loads(subprocess.check_output(command, cwd=folder)) for _ in range(2)]
    assert reports[0]["digest"] == reports[1]["digest"], "the digests differ"
    seconds, kib = (folder / "usage").read_text().split()
    return float(seconds), int(kib) / 1024, reports[1][count] if count else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("equirun", type=Path)
    parser.add_argument("data", type=Path, help="the folder that docs/performance.md describes")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as tenfold:
        write_inputs(arguments.data, Path(usual), 1)
        write_inputs(arguments.data, Path(tenfold), 10)
        print("| Command | Usual, s | MiB | Tenfold, s | MiB |\n| --- | --- | --- | --- | --- |")
        for line, count in COMMANDS:
            words = line.split() + ([] if line.startswith("terms index") else [f"--device={arguments.device}"])
            once, ten = (measure(arguments.equirun.resolve(), words, Path(name), count) for name in (usual, tenfold))
            assert ten[2] == 10 * once[2], f"{line} took {ten[2]} {count}, not ten times {once[2]}"
            print(
                f"| `{words[0]} {words[1]}` | {once[0]:.2f} | {once[1]:.0f} | {ten[0]:.2f} | {ten[1]:.0f} |", flush=True
            )


if __name__ == "__main__":
    main()
