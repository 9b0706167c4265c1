"""Times equirun's indexing and queries beside Tantivy's, on the same million posts and threads.

In indexing, equirun is timed as a whole process, from the CSV file to an index that is safe on disk. Tantivy is timed
from its first document to its commit: the documents are built beforehand, with their text already split into terms by
the Python below. So the two agree only if two separate tokenizers do.

A query is timed in memory, from its text to the top 30 terms with their posts counted.
"""

import argparse
import csv
import gzip
import html
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import tantivy
from safetensors import safe_open

RUNS = 5
CHECKED_TERMS = 1000
QUERY_RUNS = 21
TOP = 30

CJK = "々〆\u3041-\u3096\u30a1-\u30fa\u30fc\u3105-\u312f\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
LETTER = rf"[^\W\d_{CJK}]"
MARK = "[\u0300-\u036f\u20d0-\u20f0\u3099\u309a]"
WORD = re.compile(rf"([{CJK}]+)|(?:[^\W_{CJK}]{MARK}*|(?<={LETTER})'(?={LETTER}))+")
URL = re.compile(r"(?:https?://|ftp://|(?<![a-z0-9])www\.(?=[a-z0-9]))[!#-;=?-Z\\^-~]*", re.IGNORECASE | re.ASCII)
BBCODE = "[bisu]|center|code|color|email|font|hr|img|left|li|list|quote|right|size|spoiler|url|youtube"
TAG = re.compile(rf"\[/?(?:{BBCODE})(?:=[^][]*)? *\]|</?(?:br|[bisup])>", re.IGNORECASE)
ENTITY = re.compile(r"&#?\w+;")
APOSTROPHE = re.compile("[\u2018\u2019\u02bc\u00b4]")
INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]")


def split_terms(text: str) -> Iterator[str]:
    """The rules of docs/input.md, as far as these two sets need them."""
    text = ENTITY.sub(lambda entity: html.unescape(entity[0]), URL.sub(" ", TAG.sub(" ", text)))
    text = unicodedata.normalize("NFKC", INVISIBLE.sub("", APOSTROPHE.sub("'", text))).casefold()
    for match in WORD.finditer(text):
        word = match[0]
        if match[1]:
            yield from (word[at : at + 2] for at in range(len(word) - 1))
        elif 2 <= len(word) <= 8 or (8 < len(word) <= 30 and not any(map(str.isdigit, word))):
            yield word


class Post(NamedTuple):
    time: str
    group: str
    text: str


@dataclass(frozen=True)
class Source:
    name: str
    file: str
    columns: Post
    seconds: Callable[[str], float]
    separator: str  # Between the pieces at which a post may be cut.
    queries: tuple[str, ...]  # In the syntax that both tools share; the empty one matches all posts.

    def make_posts(self, folder: Path, count: int) -> list[Post]:
        """Joins the start of one real post to the end of another, all chosen at random with the seed 0.

        The first gives the time and the group. Lengths and frequencies stay as they were, few posts are alike, and
        in Chinese the joins add new bigrams, as a larger collection would.
        """
        with gzip.open(folder / self.file, "rt", encoding="utf-8", newline="") as lines:
            real = [Post(*(row[column] for column in self.columns)) for row in csv.DictReader(lines)]
        pieces = [post.text.split(self.separator) if self.separator else list(post.text) for post in real]
        draw = random.Random(0)
        posts = []
        for _ in range(count):
            first, second = draw.randrange(len(real)), draw.randrange(len(real))
            head = pieces[first][: draw.randint(0, len(pieces[first]))]
            tail = pieces[second][draw.randint(0, len(pieces[second])) :]
            posts.append(real[first]._replace(text=self.separator.join(head + tail)))
        return posts


SOURCES = [
    Source(
        "Airline tweets",
        "airline_tweets.csv.gz",
        Post("tweet_created", "airline", "text"),
        lambda text: datetime.strptime(text, "%Y-%m-%d %H:%M:%S %z").timestamp(),
        " ",
        ("", "united", "bag OR luggage", "delayed AND flight", '"customer service"', "wifi", "pretzels"),
    ),
    Source(
        "LIHKG titles",
        "lihkg_titles.csv.gz",
        Post("create_time", "cat_id", "title"),
        float,
        "",
        ("", "香港", "iphone OR 手機", "港鐵", "菠蘿"),
    ),
]


@dataclass(frozen=True)
class Equirun:
    binary: Path
    threads: int

    def run(self, *arguments: str | Path) -> Any:
        start = time.perf_counter()
        output = subprocess.check_output([self.binary, *arguments, "--json", "--quiet", f"--threads={self.threads}"])
        seconds = time.perf_counter() - start
        report = json.loads(output)
        report["seconds"]["process"] = seconds
        return report


@dataclass(frozen=True)
class Indexes:
    """Both tools' indexes of one collection, and the median time that each took."""

    source: Source
    ours: Path
    our_seconds: float
    our_report: Any
    theirs: Any  # With the fields terms, text, time and group.
    their_seconds: float
    their_bytes: int


def index_with_equirun(equirun: Equirun, posts: list[Post], path: Path) -> tuple[float, Any]:
    table = path.with_suffix(".csv")
    with table.open("w", encoding="utf-8", newline="") as lines:
        csv.writer(lines).writerows([Post._fields, *posts])
    os.sync()
    reports = []
    for _ in range(RUNS):
        path.unlink(missing_ok=True)
        flags = ["--text-column=text", "--time-column=time", "--keep-columns=group"]
        reports.append(equirun.run("terms", "index", table, *flags, "-o", path))
    return statistics.median(report["seconds"]["process"] for report in reports), reports[-1]


def index_with_tantivy(source: Source, posts: list[Post], folder: Path, threads: int) -> tuple[float, Any]:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("terms", fast=True, tokenizer_name="whitespace", index_option="position")
    builder.add_bytes_field("text", stored=True)  # A text field would be indexed too.
    builder.add_integer_field("time", fast=True)
    builder.add_text_field("group", fast=True, tokenizer_name="raw", index_option="basic")
    schema = builder.build()
    times = {text: int(source.seconds(text)) for text in {post.time for post in posts}}
    documents = [
        tantivy.Document.from_dict(
            {
                "terms": " ".join(split_terms(post.text)),
                "text": post.text.encode(),
                "time": times[post.time],
                "group": post.group,
            },
            schema,
        )
        for post in posts
    ]

    seconds = []
    for _ in range(RUNS):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        index = tantivy.Index(schema, str(folder))
        writer = index.writer(threads * 1_000_000_000, threads)  # Room for one segment a thread, and so no merging.
        start = time.perf_counter()
        for document in documents:
            writer.add_document(document)
        writer.commit()
        seconds.append(time.perf_counter() - start)
        writer.wait_merging_threads()
    index.reload()
    return statistics.median(seconds), index


def require_same_counts(indexes: Indexes) -> None:
    """Compares the number of posts, and the posts that hold each of the commonest terms."""
    with safe_open(indexes.ours, "numpy") as file:
        letters, starts, posts = (file.get_tensor(name) for name in ("words.bytes", "words.starts", "word_posts"))
    searcher = indexes.theirs.searcher()
    if searcher.num_docs != indexes.our_report["posts"]:
        sys.exit(f"Tantivy has {searcher.num_docs} posts and equirun {indexes.our_report['posts']}; no time is kept")
    for word in posts.argsort()[-CHECKED_TERMS:]:
        term = letters[starts[word] : starts[word + 1]].tobytes().decode()
        if (theirs := searcher.doc_freq("terms", term)) != posts[word]:
            sys.exit(f"{term!r} is in {theirs} of Tantivy's posts and {posts[word]} of equirun's; no time is kept")


def build_indexes(equirun: Equirun, source: Source, posts: list[Post], folder: Path) -> Indexes:
    ours, theirs = folder / "posts.index", folder / "tantivy"
    our_seconds, report = index_with_equirun(equirun, posts, ours)
    their_seconds, index = index_with_tantivy(source, posts, theirs, equirun.threads)
    their_bytes = sum(file.stat().st_size for file in theirs.iterdir())
    indexes = Indexes(source, ours, our_seconds, report, index, their_seconds, their_bytes)
    require_same_counts(indexes)
    return indexes


def indexing_row(indexes: Indexes) -> str:
    report = indexes.our_report
    return (
        f"| {indexes.source.name}: indexing {report['posts']:,} posts, {report['terms']:,} terms "
        f"| {indexes.their_seconds:.2f} s ({indexes.their_bytes / 2**20:.0f} MiB) "
        f"| {indexes.our_seconds:.2f} s ({report['file_bytes'] / 2**20:.0f} MiB) "
        f"| {indexes.their_seconds / indexes.our_seconds:.1f}x |"
    )


def query_rows(indexes: Indexes, timer: Path, threads: int) -> Iterator[str]:
    queries = indexes.source.queries
    command: list[str | Path] = [timer, f"--threads={threads}", f"--repeats={QUERY_RUNS}", indexes.ours]
    for query in queries:
        command += ["--query", query]
    searcher = indexes.theirs.searcher()
    request = {"hot": {"terms": {"field": "terms", "size": TOP}}}
    # That is timed, but merges only the best of each segment and so can undercount. This gives the true answer.
    exact_request = {"hot": {"terms": {**request["hot"]["terms"], "segment_size": indexes.our_report["terms"]}}}
    for query, line in zip(queries, subprocess.check_output(command).splitlines(), strict=True):
        ours = json.loads(line)
        seconds = []
        for _ in range(QUERY_RUNS):
            start = time.perf_counter()
            parsed = indexes.theirs.parse_query(query or "*", ["terms"])
            searcher.aggregate(parsed, request)
            seconds.append(time.perf_counter() - start)
        buckets = searcher.aggregate(parsed, exact_request)["hot"]["buckets"]
        theirs = {bucket["key"]: bucket["doc_count"] for bucket in buckets}
        # Terms that tie for the last place may differ.
        least = min(theirs.values())
        above = [{term: n for term, n in counts.items() if n > least} for counts in (theirs, ours["documents"])]
        if above[0] != above[1] or list(theirs.values()) != list(ours["documents"].values()):
            sys.exit(f"the hot terms of {query!r} differ; no time is kept")
        their_ms = 1e3 * statistics.median(seconds)
        yield (
            f"| {indexes.source.name}: {f'`{query}`' if query else 'no query'}, {ours['matches']:,} matches "
            f"| {their_ms:.2f} ms | {ours['ms']:.2f} ms | {their_ms / ours['ms']:.1f}x |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the equirun command, with terms_speed beside it")
    parser.add_argument("folder", type=Path, help="holds airline_tweets.csv.gz and lihkg_titles.csv.gz")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--only", choices=[source.file for source in SOURCES], help="one of the two sets")
    arguments = parser.parse_args()
    equirun = Equirun(arguments.binary, arguments.threads)

    print(f"{equirun.threads} threads; tantivy {version('tantivy')}; the median of {RUNS} runs")
    print("\n| Work | Tantivy | equirun | Speed-up |\n| --- | --- | --- | --- |")
    for source in (source for source in SOURCES if arguments.only in (None, source.file)):
        with tempfile.TemporaryDirectory() as folder:
            posts = source.make_posts(arguments.folder, arguments.posts)
            indexes = build_indexes(equirun, source, posts, Path(folder))
            print(indexing_row(indexes), flush=True)
            for row in query_rows(indexes, arguments.binary.with_name("terms_speed"), equirun.threads):
                print(row, flush=True)


if __name__ == "__main__":
    main()
