"""Corpora from ten documents to long books. Each comes as its name, its counts and a number of topics."""

import csv
import gzip
import re
import subprocess
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer

Corpora = Iterator[tuple[str, csr_matrix, int]]


def english(texts: list[str], min_df: int = 3) -> csr_matrix:
    return CountVectorizer(min_df=min_df, stop_words="english").fit_transform(texts)


def chinese(path: Path, column: str) -> csr_matrix:
    with gzip.open(path, "rt") as lines:
        texts = [row[column] for row in csv.DictReader(lines)]
    return CountVectorizer(min_df=5, token_pattern="(?=([\u4e00-\u9fff]{2}))").fit_transform(texts)


def dictionary(name: str) -> list[str]:
    """The entries of one of dictd's files, each of which starts at the margin."""
    with gzip.open(f"/usr/share/dictd/{name}.dict.dz", "rt", errors="replace") as file:
        return re.split(r"\n *\n+(?=\S)", file.read())


def tuned_on(data: Path) -> Corpora:
    """Those that were in view when the defaults were chosen."""
    with tarfile.open(data / "topics/sotu.tar.xz") as archive:
        files = {each.name: archive.extractfile(each).read() for each in archive if each.name.endswith(".txt")}  # type: ignore[union-attr]
    speeches = [files[name].decode() for name in sorted(files)]
    yield "Ten speeches", english(speeches[::25], min_df=1), 4
    yield "State of the Union", english(speeches), 30
    yield (
        "Its paragraphs since 1970",
        english(
            [
                line
                for name in sorted(files)
                if Path(name).name >= "1970"
                for line in files[name].decode().splitlines()
                if line
            ]
        ),
        350,
    )
    books = defaultdict(list)
    for verse in subprocess.check_output(["bible", "-f", "gen1:1-rev22:21"], text=True).splitlines():
        place, _, text = verse.partition(" ")
        books[place.rstrip("0123456789:")].append(text)
    yield "Books of the Bible", english([" ".join(verses) for verses in books.values()], min_df=2), 16
    sayings = [
        each
        for path in sorted(Path("/usr/share/games/fortunes").glob("*.u8"))
        for each in path.read_text().split("\n%\n")
    ]
    yield "Fortunes", english(sayings), 40
    yield "Verses of the Bible", english([verse for verses in books.values() for verse in verses]), 50
    titles = re.findall(
        r"^Description(?:-en)?: (.*)", subprocess.check_output(["apt-cache", "dumpavail"], text=True), re.MULTILINE
    )
    yield "Debian's package titles", english(list(dict.fromkeys(titles))), 50
    yield "Forum titles", chinese(data / "posts/lihkg_titles.csv.gz", "title"), 50
    yield "Takeaway reviews", chinese(data / "posts/takeaway_reviews.csv.gz", "review"), 20
    with gzip.open(data / "topics/ap.dat.gz", "rt") as lines:
        pairs = [(row, *map(int, pair.split(":"))) for row, line in enumerate(lines) for pair in line.split()[1:]]
    rows, words, counts = np.array(pairs).T
    for topics in (50, 400):
        yield "AP news", csr_matrix((counts, (rows, words))), topics
    manuals = [path.read_text(errors="replace") for path in sorted(Path("/usr/share/perl").glob("*.*.*/pod/*.pod"))]
    yield "Ten Perl manuals", english(manuals[:: len(manuals) // 10][:10], min_df=1), 4
    yield "All Perl manuals", english(manuals), 20
    yield "FOLDOC's entries", english(dictionary("foldoc")), 100
    yield "The Jargon File's entries", english(dictionary("jargon")), 30
    pages = [path.read_text() for path in sorted(Path("/usr/share/doc").glob("linux-doc-*/html/_sources/**/*.txt"))]
    pages = [page for page in pages if page.isascii()]
    headings = [each for page in pages for each in re.findall(r"^(\w.*)\n[-=~^]{4,}$", page, re.MULTILINE)]
    yield "Linux's headings", english(list(dict.fromkeys(headings))), 30
    yield (
        "Its paragraphs",
        english([each for page in pages[::4] for each in page.split("\n\n") if len(each) > 150]),
        350,
    )
    verbs = Path("/usr/share/wordnet/data.verb").read_text().splitlines()
    yield "WordNet's verb glosses", english([line.partition(" | ")[2] for line in verbs if " | " in line]), 50


def set_aside() -> Corpora:
    """Those that played no part in any default."""
    licences = [
        path.read_text() for path in sorted(Path("/usr/share/common-licenses").iterdir()) if not path.is_symlink()
    ]
    yield "Ten licences", english(licences[:10], min_df=1), 4
    manual = Path("/usr/share/doc/python3/html/_sources")
    pages = [path.read_text() for path in sorted(manual.rglob("*.txt"))]
    yield "The longest pages of Python's manual", english(sorted(pages, key=len)[-40:], min_df=2), 12
    yield "All its pages", english(pages), 30
    yield (
        "Its paragraphs",
        english([each for page in pages[::2] for each in page.split("\n\n") if len(each) > 150]),
        350,
    )
    yield "Entries of Webster's dictionary", english(dictionary("gcide")[::8]), 100
    yield "The Devil's Dictionary", english(dictionary("devil")), 10
    yield "Acronyms spelt out, from VERA", english([each.partition("\n")[2] for each in dictionary("vera")]), 30
    devices = re.findall(r"^\t\w{4}  (.*)", Path("/usr/share/misc/pci.ids").read_text(), re.MULTILINE)
    yield "Names of PCI devices", english(list(dict.fromkeys(devices))), 50
