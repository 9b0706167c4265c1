"""The split and the score that every tool in the topic benchmarks shares. No tool scores itself."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

Table = NDArray[np.floating[Any]]


def split(counts: csr_matrix) -> tuple[csr_matrix, csr_matrix]:
    """Returns the training and the held-out counts. Every tenth token is withheld, as by --holdout 0.1."""
    held_out = counts.sorted_indices()
    held_out.data = np.diff(np.cumsum(held_out.data) // 10, prepend=0)
    held_out.eliminate_zeros()
    return counts - held_out, held_out


def perplexity(counts: csr_matrix, doc_topic: Table, word_topic: Table) -> float:
    """Takes weights of documents by topics and of words by topics, in any scale."""
    theta = doc_topic / doc_topic.sum(axis=1, keepdims=True)
    phi = np.ascontiguousarray(word_topic / word_topic.sum(axis=0, dtype=np.float64).astype(word_topic.dtype))
    likelihood = 0.0
    for document, (first, end) in enumerate(zip(counts.indptr[:-1], counts.indptr[1:], strict=True)):
        likelihood += counts.data[first:end] @ np.log(phi[counts.indices[first:end]] @ theta[document])
    return float(np.exp(-likelihood / counts.data.sum()))


def token_lists(counts: csr_matrix) -> list[list[str]]:
    """Each document as a list of its words' ids."""
    names = np.arange(counts.shape[1]).astype(str).astype(object)
    return [names[np.repeat(row.indices, row.data)].tolist() for row in counts]
