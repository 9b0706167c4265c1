"""Times equirun's topic models beside tomotopy, scikit-learn and gensim, on the same tokens and threads.

Every tool's answer is scored by scoring.py, never by the tool itself.
"""

import argparse
import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import tomotopy
from gensim.models import LdaModel, LdaMulticore
from scipy.sparse import csr_matrix
from scoring import Table, perplexity, split
from sklearn.decomposition import NMF
from threadpoolctl import threadpool_limits

TOPICS = 64
ALPHA = 0.1
BETA = 0.01
PRIORS = (f"--alpha={ALPHA}", f"--beta={BETA}")
SCHEMES = (tomotopy.ParallelScheme.PARTITION, tomotopy.ParallelScheme.COPY_MERGE)


@dataclass(frozen=True)
class Corpus:
    name: str
    path: Path
    training: csr_matrix
    held_out: csr_matrix

    @staticmethod
    def read(folder: Path, name: str) -> "Corpus":
        path = folder / f"docword.{name}.txt.gz"
        with gzip.open(path, "rt") as lines:
            documents, words, _ = (int(next(lines)) for _ in range(3))
            rows, columns, counts = np.loadtxt(lines, dtype=np.int64, unpack=True)
        return Corpus(name.upper(), path, *split(csr_matrix((counts, (rows - 1, columns - 1)), (documents, words))))

    @staticmethod
    def write(folder: Path, name: str, counts: csr_matrix) -> "Corpus":
        pairs = counts.tocoo()
        lines = np.column_stack([pairs.row + 1, pairs.col + 1, pairs.data])
        header = f"{counts.shape[0]}\n{counts.shape[1]}\n{counts.nnz}"
        np.savetxt(folder / f"docword.{name}.txt.gz", lines, fmt="%d", header=header, comments="")
        return Corpus.read(folder, name)

    def bags(self) -> list[list[tuple[int, int]]]:
        return [list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in self.training]


def read_table(path: str) -> Table:
    return np.loadtxt(path, delimiter=",", skiprows=1)[:, 1:]


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


@dataclass(frozen=True)
class Equirun:
    binary: Path
    threads: int

    def run(self, *arguments: str, **environment: str) -> Any:
        command = [str(self.binary), *arguments, "--json", "--device=cpu", f"--threads={self.threads}"]
        seconds, output = timed(subprocess.check_output, command, env=os.environ | environment)
        report = json.loads(output)
        report["seconds"]["process"] = seconds
        return report

    def fit(self, workload: str, corpus: Corpus, sweeps: int, *flags: str, **environment: str) -> Any:
        flags += (f"--topics={TOPICS}", f"--iterations={sweeps}", "--holdout=0.1")
        flags += PRIORS if workload == "lda" else ()
        return self.run(workload, "fit", str(corpus.path), *flags, **environment)

    def seconds(self, workload: str, corpus: Corpus, sweeps: int, field: str) -> float:
        """The median of seven runs with a warm kernel cache."""
        self.fit(workload, corpus, 1)
        return float(statistics.median(self.fit(workload, corpus, sweeps)["seconds"][field] for _ in range(7)))

    def cold_compile_seconds(self, workload: str, corpus: Corpus) -> float:
        with tempfile.TemporaryDirectory() as cache:
            report = self.fit(workload, corpus, 1, EQUIRUN_CACHE_DIR=cache, POCL_CACHE_DIR=cache)
        return float(report["seconds"]["compile"])

    def tables(self, workload: str, corpus: Corpus, sweeps: int) -> tuple[Table, Table]:
        with tempfile.TemporaryDirectory() as folder:
            paths = f"{folder}/documents.csv", f"{folder}/words.csv"
            self.fit(workload, corpus, sweeps, "--doc-topics", paths[0], "--topic-words", paths[1])
            return read_table(paths[0]), read_table(paths[1])


def require_no_worse(ours: float, theirs: float) -> None:
    if not ours <= theirs:
        sys.exit(f"equirun's perplexity of {ours:.1f} is worse than the peer's {theirs:.1f}; no time is kept")


def tokens(bag: list[tuple[int, int]]) -> list[str]:
    return [str(word) for word, count in bag for _ in range(count)]


def tomotopy_model(corpus: Corpus) -> Any:
    model = tomotopy.LDAModel(k=TOPICS, alpha=ALPHA, eta=BETA, seed=1)
    model.optim_interval = 0  # The same fixed priors as ours.
    for bag in corpus.bags():
        model.add_doc(tokens(bag))
    model.train(0)
    return model


def tomotopy_words(model: Any, words: int) -> Table:
    word_topic = np.full((words, TOPICS), BETA)
    for topic in range(TOPICS):
        word_topic[[int(word) for word in model.used_vocabs], topic] = model.get_topic_word_dist(topic, False)
    return word_topic


def against_tomotopy(equirun: Equirun, corpus: Corpus) -> str:
    def train(model: Any, sweeps: int, scheme: Any) -> float:
        return timed(model.train, sweeps, workers=equirun.threads, parallel=scheme)[0]

    fastest = min(SCHEMES, key=lambda scheme: train(tomotopy_model(corpus), 50, scheme))
    model = tomotopy_model(corpus)
    theirs = train(model, 1000, fastest)
    word_topic = tomotopy_words(model, corpus.training.shape[1])
    target = perplexity(corpus.held_out, np.array([doc.get_topic_dist() for doc in model.docs]), word_topic)

    sweeps = next((n for n in range(1, 300) if equirun.fit("lda", corpus, n)["perplexity"] <= target), 300)
    reached = perplexity(corpus.held_out, *equirun.tables("lda", corpus, sweeps))
    require_no_worse(reached, target)
    ours = equirun.seconds("lda", corpus, sweeps, "compute")
    return (
        f"| {corpus.name}: to the perplexity of tomotopy's 1,000 sweeps | {theirs:.1f} s ({target:.0f}) "
        f"| {ours:.3f} s, {sweeps} sweeps ({reached:.0f}) | {theirs / ours:.0f}x |"
    )


def against_tomotopy_infer(equirun: Equirun, corpus: Corpus) -> str:
    """Each tool trains on two thirds of the documents, and completes the rest from nine tenths of their tokens."""
    counts = corpus.training + corpus.held_out
    known = counts.shape[0] * 2 // 3
    counts = counts[:, counts[:known].getnnz(axis=0) > 0]  # tomotopy has no place for other words.
    with tempfile.TemporaryDirectory() as folder:
        old = Corpus.write(Path(folder), "old", counts[:known])
        new = Corpus.write(Path(folder), "new", counts[known:])
        model = tomotopy_model(replace(old, training=counts[:known]))
        model.train(1000, workers=equirun.threads)
        word_topic = tomotopy_words(model, counts.shape[1])

        def theirs(sweeps: int, scheme: Any) -> tuple[float, float]:
            documents = [model.make_doc(tokens(bag)) for bag in new.bags()]
            seconds, (doc_topic, _) = timed(model.infer, documents, sweeps, workers=equirun.threads, parallel=scheme)
            return seconds, perplexity(new.held_out, np.array(doc_topic), word_topic)

        saved, words, documents = (f"{folder}/{name}" for name in ("model", "words.csv", "documents.csv"))
        equirun.run("lda", "fit", str(old.path), f"--topics={TOPICS}", *PRIORS, "-o", saved, "--topic-words", words)

        def ours(*flags: str) -> tuple[float, float]:
            command = ["lda", "infer", saved, str(new.path), "--holdout=0.1", "--doc-topics", documents, *flags]
            seconds = statistics.median(equirun.run(*command)["seconds"]["compute"] for _ in range(7))
            return seconds, perplexity(new.held_out, read_table(documents), read_table(words))

        def row(work: str, peer: tuple[float, float], own: tuple[float, float]) -> str:
            require_no_worse(own[1], peer[1])
            return (
                f"| {corpus.name}: infer {new.training.shape[0]} documents, {work} | {peer[0]:.2f} s ({peer[1]:.0f}) "
                f"| {own[0]:.3f} s ({own[1]:.0f}) | {peer[0] / own[0]:.0f}x |"
            )

        # 100 is its default. With few sweeps it is quicker and worse, and equirun needs fewer too.
        rows = [row("both with their defaults", min(theirs(100, scheme) for scheme in SCHEMES), ours())]
        for sweeps in (100, 20):
            peer = min(theirs(sweeps, scheme) for scheme in SCHEMES)
            needed, own = next((n, run) for n in range(1, 100) if (run := ours(f"--iterations={n}"))[1] <= peer[1])
            rows.append(row(f"{needed} sweeps to match tomotopy's {sweeps}", peer, own))
    return "\n".join(rows)


def against_scikit_learn(equirun: Equirun, corpus: Corpus) -> str:
    sweeps = 40

    def fit(iterations: int, precision: type) -> tuple[float, float]:
        model = NMF(TOPICS, init="random", solver="mu", beta_loss=1, tol=0, max_iter=iterations, random_state=0)
        seconds, doc_topic = timed(model.fit_transform, corpus.training.astype(precision))
        word_topic = model.components_.T.astype(np.float64) + 1e-12
        return seconds, perplexity(corpus.training, doc_topic * word_topic.sum(axis=0), word_topic)

    # The difference of two runs leaves out scikit-learn's start-up.
    runs = [(fit(sweeps, precision), fit(1, precision)) for precision in (np.float32, np.float64)]
    theirs, their_score = min(((long[0] - short[0]) / (sweeps - 1), long[1]) for long, short in runs)
    our_score = perplexity(corpus.training, *equirun.tables("plsa", corpus, sweeps))
    require_no_worse(our_score, 1.02 * their_score)  # The two start from different places.
    ours = equirun.seconds("plsa", corpus, sweeps, "sweeps") / sweeps
    return (
        f"| {corpus.name}: a PLSA iteration, against scikit-learn's KL-NMF | {theirs * 1e3:.0f} ms "
        f"({their_score:.0f}) | {ours * 1e3:.2f} ms ({our_score:.0f}) | {theirs / ours:.0f}x |"
    )


def against_gensim(equirun: Equirun, corpus: Corpus) -> str:
    bags = corpus.bags()
    names = {word: str(word) for word in range(corpus.training.shape[1])}
    options = {"num_topics": TOPICS, "id2word": names, "alpha": ALPHA, "eta": BETA, "passes": 20, "random_state": 0}
    with threadpool_limits(1):  # gensim's matrices are too small for threaded BLAS, which only slows it.
        runs = [timed(LdaModel, bags, eval_every=None, **options)]
        runs.append(timed(LdaMulticore, bags, eval_every=None, workers=equirun.threads, chunksize=256, **options))
    theirs, model = min(runs, key=lambda run: run[0])
    their_score = perplexity(corpus.held_out, model.inference(bags)[0], model.get_topics().T)
    our_score = perplexity(corpus.held_out, *equirun.tables("lda", corpus, 50))
    require_no_worse(our_score, their_score)
    ours = equirun.seconds("lda", corpus, 50, "process")
    return (
        f"| {corpus.name}: the whole command, 50 sweeps, against gensim's 20 passes | {theirs:.1f} s "
        f"({their_score:.0f}) | {ours:.3f} s ({our_score:.0f}) | {theirs / ours:.0f}x |"
    )


CONTESTS = {
    "tomotopy": against_tomotopy,
    "infer": against_tomotopy_infer,
    "scikit-learn": against_scikit_learn,
    "gensim": against_gensim,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the equirun command")
    parser.add_argument("folder", type=Path, help="holds UCI's docword.kos.txt.gz and docword.nips.txt.gz")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--contest", action="append", choices=CONTESTS, help="default: all")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", message="The training result may differ")
    equirun = Equirun(arguments.binary, arguments.threads)
    kos, nips = (Corpus.read(arguments.folder, name) for name in ("kos", "nips"))

    peers = ", ".join(f"{name} {version(name)}" for name in ("tomotopy", "scikit-learn", "gensim"))
    print(f"{equirun.fit('lda', kos, 1)['devices'][0]['name']}, {equirun.threads} threads; {peers}")
    for workload in ("lda", "plsa"):
        print(f"Compiling {workload} with a cold cache: {equirun.cold_compile_seconds(workload, kos):.1f} s")
    print("\n| Work | Peer (perplexity) | equirun (perplexity) | Speed-up |\n| --- | --- | --- | --- |")
    with threadpool_limits(equirun.threads):
        for name in arguments.contest or CONTESTS:
            for corpus in (kos,) if name == "gensim" else (kos, nips):
                print(CONTESTS[name](equirun, corpus), flush=True)


if __name__ == "__main__":
    main()
