"""Predicts how a step scales with the number of GPUs. It measures nothing; docs/scaling.md explains the model."""

import argparse
import math
from dataclasses import dataclass

GPUS = (2, 4, 8, 16, 32, 64)
WORD_SUMS = 102_660 * 8  # Bytes for each topic.


@dataclass
class Step:
    name: str
    seconds: float  # On one H200.
    parts: int
    sum_bytes: int
    hidden: float  # The share of a device's work that runs beside the exchange.

    def on(self, gpus: int, bus: float, network: float) -> float:
        own = self.seconds * math.ceil(self.parts / gpus) / self.parts
        ranks = min(gpus, self.parts)
        exchange = 2 * self.sum_bytes / bus + 2 * (ranks - 1) / ranks * self.sum_bytes / network
        return (1 - self.hidden) * own + max(self.hidden * own, exchange)


STEPS = [
    Step("LDA, 70 million pairs, 64 topics", 0.0053, 16, 64 * WORD_SUMS, 0.5),
    Step("LDA, a billion pairs, 64 topics", 0.073, 128, 64 * WORD_SUMS, 0.5),
    Step("LDA, a billion pairs, 1,024 topics", 0.137 * 1000 / 70, 128, 1024 * WORD_SUMS, 0.5),
    Step("LDA, ten billion pairs, 64 topics", 0.73, 1280, 64 * WORD_SUMS, 0.5),
    Step("A gradient of `h1000w21`, an hour of sound", 0.0072, 176, 8 * (64 * 14 * 1008 + 4033 * 112), 0),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bus", type=float, default=45, help="GB/s between a GPU and its host")
    parser.add_argument("--network", type=float, default=10, help="GB/s that each rank sends in a sum over all")
    arguments = parser.parse_args()
    print(f"| Step | C | S | B | {' | '.join(map(str, GPUS))} |\n{'| --- ' * (4 + len(GPUS))}|")
    for step in STEPS:
        gains = [step.seconds / step.on(gpus, arguments.bus * 1e9, arguments.network * 1e9) for gpus in GPUS]
        figures = [f"{step.seconds * 1e3:,.1f} ms", f"{step.parts:,}", f"{step.sum_bytes / 1e6:.0f} MB"]
        print(f"| {' | '.join([step.name, *figures, *(f'{gain:.1f}' for gain in gains)])} |")


if __name__ == "__main__":
    main()
