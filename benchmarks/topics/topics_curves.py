"""Held-out perplexity against wall time, for equirun, WarpLDA, MALLET and tomotopy, on the same tokens and priors.

A sampler is scored from the mean of its last three samples, which suits it much better than one. Only training is
timed. The results gather in a JSON file, from which the table and the figure are made.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from scoring import Table, perplexity, split, token_lists

ALPHA = 0.05
BETA = 0.01
WARP_SWEEPS = 500

Point = tuple[int, float, float]  # Sweeps, seconds and perplexity.


@dataclass
class Task:
    training: csr_matrix
    held_out: csr_matrix
    topics: int
    threads: int
    seconds: float
    mallet: Path | None


class Samples:
    """The latest assignments of tokens to topics, as counts."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.latest: deque[list[csr_matrix]] = deque(maxlen=3)

    def add(self, documents: Table, words: Table, topics: Table) -> None:
        shapes = [(rows, self.task.topics) for rows in self.task.training.shape]
        ones = np.ones(len(topics), np.float32)
        self.latest.append(
            [csr_matrix((ones, (rows, topics)), shape) for rows, shape in zip((documents, words), shapes, strict=True)]
        )

    def perplexity(self) -> float:
        doc_topic, word_topic = (
            sum(each[1:], each[0]).toarray() / len(each) for each in zip(*self.latest, strict=True)
        )
        return perplexity(self.task.held_out, doc_topic + ALPHA, word_topic + BETA)


def run_equirun(task: Task) -> Iterator[Point]:
    from equirun import LDA

    counts = task.training + task.held_out
    model = LDA(task.topics, doc_topic_prior=ALPHA, topic_word_prior=BETA, holdout=0.1, tol=0, max_iter=1)
    model.set_params(device="cpu", n_jobs=task.threads).fit(counts)  # Compiles the kernels.
    for sweeps in (2, 3, 4, 6, 8, 10, 13, 16, 20, 25, 30, 40, 60, 100):
        start = time.perf_counter()
        model.set_params(max_iter=sweeps).fit(counts)
        seconds = time.perf_counter() - start
        yield sweeps, seconds, perplexity(task.held_out, model.doc_topic_, model.components_.T)


def run_warplda(task: Task) -> Iterator[Point]:
    """It cannot go on from a fit, so each point is a run of its own."""
    import topica

    filled = np.flatnonzero(task.training.getnnz(axis=1))
    corpus = topica.Corpus.from_documents(token_lists(task.training[filled]))
    pace = 0.0
    for wanted in (50, 150, WARP_SWEEPS):
        sweeps = min(wanted, int(task.seconds / pace)) if pace else wanted
        model = topica.LDA(task.topics, alpha_sum=ALPHA * task.topics, beta=BETA, optimize_interval=0, sampler="warp")
        start = time.perf_counter()
        model.fit(corpus, iters=sweeps, num_samples=3, sample_interval=5, keep_theta_draws=False, check_every=0,
                  num_threads=task.threads, progress=False)  # fmt: skip
        seconds = time.perf_counter() - start
        pace = seconds / sweeps
        doc_topic = np.ones((task.training.shape[0], task.topics), np.float32)
        doc_topic[filled] = model.doc_topic
        phi = model.topic_word.T.astype(np.float32)
        word_topic = np.tile(phi.min(axis=0), (task.training.shape[1], 1))
        word_topic[np.array(model.vocabulary, int)] = phi
        yield sweeps, seconds, perplexity(task.held_out, doc_topic, word_topic)
        if sweeps < wanted:
            return


def run_tomotopy(task: Task) -> Iterator[Point]:
    import tomotopy

    model = tomotopy.LDAModel(k=task.topics, alpha=ALPHA, eta=BETA, seed=1)
    model.optim_interval = 0
    for tokens in filter(None, token_lists(task.training)):
        model.add_doc(tokens)
    model.train(0)
    documents = np.repeat(np.arange(task.training.shape[0]), task.training.sum(axis=1).A1)
    words = np.array(model.used_vocabs, int)[np.concatenate([each.words for each in model.docs])]
    samples, sweeps, seconds = Samples(task), 0, 0.0
    for share in (1 / 27, 1 / 9, 1 / 3, 1):
        for until in (0.9, 0.95, 1):
            while seconds < until * share * task.seconds and sweeps < until * share * 1000:
                step = max(sweeps // 50, 1)
                start = time.perf_counter()
                model.train(step, workers=task.threads)
                seconds += time.perf_counter() - start
                sweeps += step
            samples.add(documents, words, np.concatenate([each.topics for each in model.docs]))
        yield sweeps, seconds, samples.perplexity()


def run_mallet(task: Task) -> Iterator[Point]:
    """Its log has a line every ten sweeps. Ten that also write a state count as long as the ten before."""
    if task.mallet is None:
        raise SystemExit("name MALLET's folder with --mallet")
    interval = 80
    java = ["java", "-Xmx8g", "-cp", f"{task.mallet}/class:{task.mallet}/lib/mallet-deps.jar"]
    with tempfile.TemporaryDirectory() as folder:
        text = "".join(f"d x {' '.join(tokens)}\n" for tokens in token_lists(task.training))
        Path(folder, "text").write_text(text)
        reading = r"cc.mallet.classify.tui.Csv2Vectors --input text --output corpus --keep-sequence --token-regex \d+"
        subprocess.run([*java, *reading.split()], cwd=folder, check=True)
        training = (
            f"cc.mallet.topics.tui.TopicTrainer --input corpus --num-topics {task.topics} --num-threads {task.threads} "
            f"--alpha {ALPHA * task.topics} --beta {BETA} --random-seed 1 --num-iterations 1000 "
            f"--show-topics-interval 0 --output-state state --output-state-interval {interval}"
        )
        seconds = {}
        with subprocess.Popen([*java, *training.split()], cwd=folder, stderr=subprocess.PIPE, text=True) as process:
            total, span, last = 0.0, 0.0, time.perf_counter()
            for line in process.stderr or ():
                now = time.perf_counter()
                if found := re.match(r"<(\d+)> LL", line):
                    span = now - last if int(found[1]) % interval else span
                    total += span
                    seconds[int(found[1])] = total
                last = now
                if total > task.seconds:
                    process.kill()
        samples = Samples(task)
        for sweeps in range(interval, max(seconds) + 1, interval):
            state = np.loadtxt(Path(folder, f"state.{sweeps}").rename(Path(folder, "state.gz")), int, usecols=(0, 4, 5))
            samples.add(*state.T)
            yield sweeps, seconds[sweeps], samples.perplexity()


TOOLS: dict[str, Callable[[Task], Iterator[Point]]] = {
    "equirun": run_equirun,
    "WarpLDA": run_warplda,
    "MALLET": run_mallet,
    "tomotopy": run_tomotopy,
}
Results = dict[str, dict[str, list[Point]]]  # By the number of topics, then by tool.


def print_table(results: Results) -> None:
    print("| Topics | Peer | Its sweeps | Perplexity | Its seconds | equirun's, to the same | Speed-up |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for topics, curves in results.items():
        for peer in (name for name in TOOLS if name != "equirun" and curves.get(name)):
            sweeps, theirs, target = curves[peer][-1]
            ours = next((seconds for _, seconds, score in curves.get("equirun", []) if score <= target), None)
            ending = f"{ours:.2f} | {theirs / ours:.0f}x" if ours else "not reached | "
            print(f"| {topics} | {peer} | {sweeps} | {target:.1f} | {theirs:.0f} | {ending} |")


def draw(results: Results, path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "equirun"})
    figure, panels = pyplot.subplots(
        1, len(results), figsize=(3 * len(results), 3), layout="constrained", squeeze=False
    )
    for panel, (topics, curves) in zip(panels[0], results.items(), strict=True):
        for name in TOOLS:
            points = np.array(curves.get(name, [])).reshape(-1, 3)
            panel.semilogx(points[:, 1], points[:, 2], ".-", label=name)
        best = min(score for curve in curves.values() for _, _, score in curve)
        panel.set(title=f"{int(topics):,} topics", xlabel="Seconds", ylim=(0.95 * best, 1.8 * best))
        panel.minorticks_off()
    panels[0, 0].set_ylabel("Held-out perplexity")
    panels[0, 0].legend()
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    from sklearn.feature_extraction.text import CountVectorizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="text, with a document a line")
    parser.add_argument("results", type=Path, help="a JSON file, whose other tools' results are kept")
    parser.add_argument("--figure", type=Path)
    parser.add_argument("--tools", nargs="*", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--topics", nargs="+", type=int, default=[64, 256, 1024, 4096])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seconds", type=float, default=300, help="when a peer is stopped")
    parser.add_argument("--mallet", type=Path, help="the folder with its class/ and lib/")
    arguments = parser.parse_args()

    counts = CountVectorizer(min_df=5, stop_words="english").fit_transform(arguments.corpus.read_text().splitlines())
    print(f"{counts.shape[0]} documents, {counts.shape[1]} words, {counts.nnz} pairs, {counts.sum()} tokens")
    results: Results = json.loads(arguments.results.read_text()) if arguments.results.exists() else {}
    for topics in arguments.topics:
        task = Task(*split(counts), topics, arguments.threads, arguments.seconds, arguments.mallet)
        for name in arguments.tools:
            results.setdefault(str(topics), {})[name] = list(TOOLS[name](task))
            print(topics, name, results[str(topics)][name], flush=True)
            arguments.results.write_text(json.dumps(results))
    print_table(results)
    if arguments.figure:
        draw(results, arguments.figure)


if __name__ == "__main__":
    main()
