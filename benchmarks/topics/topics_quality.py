"""Compares the topics that equirun, tomotopy and gensim find in the BBC news set, which has five sections.

The peers get equirun's tokens, their own default priors, and far more training than their defaults.
Every tool's answer is scored by the functions below.
"""

import argparse
import csv
import itertools
import json
import re
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import unicodedata
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import tomotopy
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel, LdaModel
from sklearn.metrics import normalized_mutual_info_score

TOPICS = 5
TOP_WORDS = 10
SEEDS = range(5)

Texts = list[list[str]]
# Each document's top topic, and each topic's top words.
Answer = tuple[list[int], list[list[str]]]


def fit(binary: Path, folder: Path, *flags: str) -> Any:
    command = [str(binary), "lda", "fit", str(folder), "--exclude=README.TXT", f"--topics={TOPICS}", "--json", *flags]
    return json.loads(subprocess.check_output(command))


def rows_of(path: Path) -> list[list[str]]:
    with path.open(newline="", encoding="utf-8") as lines:
        return list(csv.reader(lines))[1:]


def read_texts(binary: Path, folder: Path, table: Path) -> tuple[Texts, list[str]]:
    """The documents in equirun's order and vocabulary, and their sections."""
    report = fit(binary, folder, "--iterations=1", "--topic-words", str(table))
    vocabulary = {row[0] for row in rows_of(table)}
    fit(binary, folder, "--iterations=1", "--doc-topics", str(table))
    names = [row[0] for row in rows_of(table)]
    texts = []
    for name in names:
        text = unicodedata.normalize("NFKC", (folder / name).read_text(errors="replace")).casefold()
        words = re.findall(r"[^\W_]+(?:(?<=[^\W\d_])'[^\W\d_]\w*)*", text)
        texts.append([word for word in words if word in vocabulary])
    if abs(sum(map(len, texts)) / report["tokens"] - 1) > 1e-3:
        sys.exit(f"the peers would get {sum(map(len, texts))} tokens, and equirun has {report['tokens']}")
    return texts, [Path(name).parent.name for name in names]


def by_tomotopy(texts: Texts, seed: int) -> Answer:
    model = tomotopy.LDAModel(k=TOPICS, seed=seed + 1)
    for text in texts:
        model.add_doc(text)
    model.train(1000, workers=1)  # With more, a seed does not repeat.
    words = [[word for word, _ in model.get_topic_words(topic, TOP_WORDS)] for topic in range(TOPICS)]
    return [int(np.argmax(document.get_topic_dist())) for document in model.docs], words


def by_gensim(texts: Texts, seed: int) -> Answer:
    names = Dictionary(texts)
    bags = [names.doc2bow(text) for text in texts]
    model = LdaModel(bags, num_topics=TOPICS, id2word=names, passes=20, eval_every=None, random_state=seed)
    words = [[word for word, _ in model.show_topic(topic, TOP_WORDS)] for topic in range(TOPICS)]
    return model.inference(bags)[0].argmax(axis=1).tolist(), words


def npmi_by_documents(topics: list[list[str]], texts: Texts) -> float:
    bags = [set(text) for text in texts]
    held = {word: np.array([word in bag for bag in bags]) for words in topics for word in words}

    def npmi(a: str, b: str) -> float:
        both = (held[a] & held[b]).mean()
        return float(np.log(both / held[a].mean() / held[b].mean()) / -np.log(both)) if both else -1.0

    return statistics.mean(npmi(a, b) for words in topics for a, b in itertools.combinations(words, 2))


def npmi_by_windows(topics: list[list[str]], texts: Texts) -> float:
    """gensim's c_npmi, in windows of ten words."""
    model = CoherenceModel(topics=topics, texts=texts, dictionary=Dictionary(texts), coherence="c_npmi", processes=1)
    return float(model.get_coherence())


def score(name: str, train: Callable[[int], Answer], texts: Texts, sections: list[str]) -> None:
    runs = []
    for seed in SEEDS:
        start = time.perf_counter()
        top_topics, words = train(seed)
        seconds = time.perf_counter() - start
        nmi = normalized_mutual_info_score(sections, top_topics)
        runs.append((nmi, npmi_by_documents(words, texts), npmi_by_windows(words, texts), seconds))
    *scores, times = zip(*runs, strict=True)
    cells = [f"{statistics.median(each):.4f} ({min(each):.4f} to {max(each):.4f})" for each in scores]
    print(f"| {name} | {' | '.join(cells)} | {statistics.median(times):.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the equirun command")
    parser.add_argument("archive", type=Path, help="bbc.tar.gz, which holds bbc/<section>/NNN.txt")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(arguments.archive) as archive:
            archive.extractall(scratch)
        folder, table = Path(scratch, "bbc"), Path(scratch, "table.csv")
        texts, sections = read_texts(arguments.binary, folder, table)

        def by_equirun(seed: int) -> Answer:
            report = fit(arguments.binary, folder, f"--seed={seed}", "--doc-topics", str(table))
            words = [topic["words"] for topic in report["topics"]]
            if abs(report["coherence"] - npmi_by_documents(words, texts)) > 1e-3:
                sys.exit("equirun's own NPMI differs from this one")
            return [int(np.argmax(np.array(row[1:], dtype=float))) for row in rows_of(table)], words

        print(f"Medians of {len(SEEDS)} seeds, with their ranges\n")
        print("| Tool | NMI | NPMI by documents | NPMI by windows | Seconds |\n| --- | --- | --- | --- | --- |")
        score("equirun", by_equirun, texts, sections)
        score(f"tomotopy {version('tomotopy')}", lambda seed: by_tomotopy(texts, seed), texts, sections)
        score(f"gensim {version('gensim')}", lambda seed: by_gensim(texts, seed), texts, sections)


if __name__ == "__main__":
    main()
