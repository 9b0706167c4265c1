"""Times a PLSA iteration in PyTorch's sparse operators, on the corpus that `topics_scale --save` wrote."""

import argparse
import statistics
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import torch

TOPICS = 64


def read_counts(path: Path) -> torch.Tensor:
    documents, words = (int(size) for size in np.fromfile(path, np.uint64, 2))
    offsets = np.fromfile(path, np.uint64, documents + 1, offset=16).astype(np.int32)
    pairs = np.fromfile(path, np.int32, offset=16 + 8 * (documents + 1)).reshape(-1, 2)
    parts = (offsets, pairs[:, 0].copy(), pairs[:, 1].astype(np.float32))
    return torch.sparse_csr_tensor(*(torch.from_numpy(part).cuda() for part in parts), size=(documents, words))


def with_values(pattern: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    return torch.sparse_csr_tensor(pattern.crow_indices(), pattern.col_indices(), values, size=pattern.shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    warnings.filterwarnings("ignore", message="Sparse")
    counts = read_counts(parser.parse_args().corpus)
    # The transpose's pattern is built once; its values say where each pair lies in the original.
    places = with_values(counts, torch.arange(len(counts.values()), dtype=torch.float64, device="cuda"))
    by_word = places.t().to_sparse_csr()
    order = by_word.values().int()

    torch.manual_seed(0)
    theta = torch.rand(counts.shape[0], TOPICS, device="cuda") + 0.01
    phi = torch.rand(counts.shape[1], TOPICS, device="cuda") + 0.01
    times, likelihoods = [], []
    for _ in range(20):
        torch.cuda.synchronize()
        start = time.perf_counter()
        theta, phi = theta / theta.sum(1, keepdim=True), phi / phi.sum(0)
        probabilities = torch.sparse.sampled_addmm(counts, theta, phi.t(), beta=0).values()
        ratios = counts.values() / probabilities
        by_document = with_values(counts, ratios) @ phi
        phi = phi * (with_values(by_word, ratios.index_select(0, order)) @ theta)
        theta = theta * by_document
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
        likelihoods.append(float(counts.values().double() @ probabilities.double().log()))

    if not all(later > earlier for earlier, later in zip(likelihoods, likelihoods[1:], strict=False)):
        sys.exit("the likelihood did not rise at every iteration; no time is kept")
    median_ms = 1e3 * statistics.median(times[3:])
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}: {median_ms:.2f} ms a PLSA iteration")


if __name__ == "__main__":
    main()
