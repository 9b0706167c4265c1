"""The quality of LDA's defaults on corpora from ten documents to long books, beside cvb0 and tomotopy.

tomotopy runs 1,000 sweeps twice, with its own defaults and with equirun's priors, and the better counts. It is scored
from the mean of three late samples. Many corpora come from Debian's packages, which benchmarks/run names.
"""

import argparse
import warnings
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import tomotopy
from corpora import set_aside, tuned_on
from scipy.sparse import csr_matrix
from scoring import Table, perplexity, split, token_lists

from equirun import LDA


def describe(counts: csr_matrix, word_topic: Table) -> str:
    """Coherence, diversity, and how many topics are within a total variation of 0.1 of an earlier one."""
    best = np.argsort(-word_topic, axis=0, kind="stable")[:25].T
    present, scores = (counts > 0).astype(float).tocsc(), []
    for words in best[:, :10]:
        together = (present[:, words].T @ present[:, words]).toarray() / counts.shape[0]
        first, second = np.triu_indices(10, 1)
        both = together[first, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.log(both / (together[first, first] * together[second, second])) / -np.log(both)
        scores.append(np.select([both == 0, both == 1], [-1, 1], npmi).mean())
    phi = np.ascontiguousarray((word_topic / word_topic.sum(axis=0)).T)
    copies = sum(bool((np.abs(phi[:topic] - phi[topic]).sum(axis=1) < 0.2).any()) for topic in range(len(phi)))
    return f"{np.mean(scores):.3f} | {(np.bincount(best.ravel()) == 1).sum() / best.size:.2f} | {copies}"


def fit_tomotopy(training: csr_matrix, topics: int, **priors: float) -> tuple[Table, Table]:
    model = tomotopy.LDAModel(k=topics, seed=1, **priors)
    model.optim_interval = 0 if priors else model.optim_interval
    for tokens in filter(None, token_lists(training)):
        model.add_doc(tokens)
    model.train(0)
    documents = np.repeat(np.arange(training.shape[0]), training.sum(axis=1).A1)
    words = np.array(model.used_vocabs, int)[np.concatenate([each.words for each in model.docs])]
    doc_topic, word_topic = (np.zeros((rows, topics)) for rows in training.shape)
    for sweeps in (900, 50, 50):
        model.train(sweeps, workers=1)
        assigned = np.concatenate([each.topics for each in model.docs])
        np.add.at(doc_topic, (documents, assigned), 1 / 3)
        np.add.at(word_topic, (words, assigned), 1 / 3)
    return doc_topic + model.alpha, word_topic + model.eta


def compare(name: str, counts: csr_matrix, topics: int) -> str:
    warnings.filterwarnings("ignore", message="The training result may differ")
    training, held_out = split(counts)

    def ours(**parameters: Any) -> tuple[float, LDA]:
        model = LDA(topics, holdout=0.1, n_jobs=1, **parameters).fit(counts)
        return perplexity(held_out, model.doc_topic_, model.components_.T), model

    score, model = ours()
    variants = [
        {"doc_topic_prior": "auto"},
        {"doc_topic_prior": "auto", "topic_word_prior": "auto"},
        {"method": "cvb0"},
    ]
    others = [ours(**parameters)[0] for parameters in variants]
    same = {"alpha": model.doc_topic_prior_.mean(), "eta": model.topic_word_prior_}
    with ThreadPoolExecutor() as threads:
        fits = threads.map(lambda priors: fit_tomotopy(training, topics, **priors), ({}, same))
    peer = min(fits, key=lambda fit: perplexity(held_out, *fit))
    scores = " | ".join(f"{each:,.0f}" for each in (score, *others, perplexity(held_out, *peer)))
    return (
        f"| {name} | {counts.shape[0]:,} x {counts.sum() / counts.shape[0]:,.0f} | {topics} | {scores} "
        f"| {describe(counts, model.components_.T)} | {describe(counts, peer[1])} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with topics/ and posts/")
    print("| Corpus | Documents x tokens | K | Default | Learnt alpha | And beta | cvb0 | tomotopy", end=" ")
    print("| Our NPMI | Diversity | Copies | Its NPMI | Diversity | Copies |\n" + "| --- " * 14 + "|")
    with get_context("spawn").Pool() as pool:
        corpora = [*set_aside(), *tuned_on(parser.parse_args().data)]
        for row in [pool.apply_async(compare, corpus) for corpus in corpora]:
            print(row.get(), flush=True)


if __name__ == "__main__":
    main()
