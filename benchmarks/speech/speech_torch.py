"""Times a gradient of the word detector beside PyTorch, on the same spans in fp32, and checks that they agree.

PyTorch gets several formulations, compiled too, and its best counts. Its weights and gradient stay on its device,
and its windows are gathered beforehand; equirun's times include both.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as functional

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
PARTS = 4


def read_tensors(path: Path, device: str) -> dict[str, torch.Tensor]:
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    tensors = {}
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            first, end = entry["data_offsets"]
            raw = data[start + first : start + end]
            is_float = entry["dtype"] == "F32"
            values = np.frombuffer(raw, np.float32).copy() if is_float else np.frombuffer(raw, np.uint32).astype(int)
            tensors[name] = torch.from_numpy(values).reshape(entry["shape"]).to(device)
    return tensors


def formulations(work: dict[str, torch.Tensor]) -> dict[str, Loss]:
    frames, starts, spans = work["frames"], work["starts"], work["spans"]
    device = frames.device
    count, channels = frames.shape
    width = (len(work["weights.0"]) - 1) // channels
    words = work["weights.1"].shape[1]

    # Zeros between the recordings stand for each one's padding.
    times = torch.arange(count, device=device)
    places = times + (torch.bucketize(times, starts, right=True) - 1) * (width // 2)
    padded = torch.zeros(int(places[-1]) + width, channels, device=device)
    padded[places + width // 2] = frames
    windows = padded.unfold(0, width, 1).transpose(1, 2)[places].reshape(count, -1).contiguous()
    signal = padded.T.contiguous()[None]

    part = torch.arange(PARTS, device=device)
    first, length = spans[:, :1], spans[:, 1:2] - spans[:, :1]
    part_first = (first + part * length // PARTS).flatten()
    part_size = ((first + (part + 1) * length // PARTS).flatten() - part_first).clamp(min=1)
    offsets = part_size.cumsum(0) - part_size
    owners = torch.repeat_interleave(part_size)
    members = part_first[owners] + torch.arange(len(owners), device=device) - offsets[owners]
    matrix = torch.sparse_coo_tensor(
        torch.stack([owners, members]), 1 / part_size[owners].float(), (len(part_size), count)
    ).coalesce()
    by_row, by_column = matrix.to_sparse_csr(), matrix.t().coalesce().to_sparse_csr()
    targets = (spans[:, 2:] == torch.arange(words, device=device)).float()

    def judge(pooled: torch.Tensor, output: torch.Tensor) -> torch.Tensor:
        logits = torch.addmm(output[-1], pooled.reshape(len(spans), -1), output[:-1])
        return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")

    def hidden_rows(hidden: torch.Tensor) -> torch.Tensor:
        return functional.softsign(torch.addmm(hidden[-1], windows, hidden[:-1]))

    def convolution(hidden: torch.Tensor, output: torch.Tensor) -> torch.Tensor:
        kernels = hidden[:-1].reshape(width, channels, -1).permute(2, 1, 0)
        rows = functional.softsign(functional.conv1d(signal, kernels, hidden[-1]))[0].T
        return judge(functional.embedding_bag(places[members], rows, offsets, mode="mean"), output)

    def bags(hidden: torch.Tensor, output: torch.Tensor) -> torch.Tensor:
        return judge(functional.embedding_bag(members, hidden_rows(hidden), offsets, mode="mean"), output)

    def index_add(hidden: torch.Tensor, output: torch.Tensor) -> torch.Tensor:
        sums = hidden.new_zeros(len(part_size), hidden.shape[1]).index_add(0, owners, hidden_rows(hidden)[members])
        return judge(sums / part_size[:, None], output)

    class SparseMean(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(_: object, rows: torch.Tensor) -> torch.Tensor:
            return by_row @ rows

        @staticmethod
        def backward(_: object, slopes: torch.Tensor) -> torch.Tensor:
            return by_column @ slopes

    def sparse(hidden: torch.Tensor, output: torch.Tensor) -> torch.Tensor:
        return judge(SparseMean.apply(hidden_rows(hidden)), output)

    return {
        "conv1d": convolution,
        "product, embedding_bag": bags,
        "product, sparse product": sparse,
        "product, index_add, torch.compile": torch.compile(index_add),
    }


def time_peer(loss: Loss, work: dict[str, torch.Tensor], expected_loss: float, repeats: int) -> float:
    weights = [work[f"weights.{layer}"].clone().requires_grad_() for layer in (0, 1)]
    times = []
    for _ in range(repeats + 2):
        start = time.perf_counter()
        value = loss(*weights)
        gradient = torch.autograd.grad(value, weights)
        found = value.item()  # Waits for the device.
        times.append(1e3 * (time.perf_counter() - start))
    for layer, slopes in enumerate(gradient):
        expected = work[f"gradient.{layer}"]
        if not (slopes - expected).abs().max() <= 1e-4 * expected.abs().max() or abs(found / expected_loss - 1) > 1e-4:
            raise SystemExit("PyTorch and equirun disagree")
    return statistics.median(times[2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder that holds speech_speed")
    parser.add_argument("--device", action="append", help="equirun's; may be repeated (default: cpu)")
    parser.add_argument("--torch-device", default="cpu")
    parser.add_argument("--frames", type=int, default=36000)
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True

    ours = []
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder) / "work.safetensors"
        for device in arguments.device or ["cpu"]:
            command = [arguments.bin / "speech_speed", "--device", device, "--save", saved]
            command += ["--frames", str(arguments.frames), "--repeats", str(arguments.repeats)]
            command += ["--threads", str(torch.get_num_threads())]
            ours.append(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))
        work = read_tensors(saved, arguments.torch_device)
    if len({run["digest"] for run in ours}) != 1:
        raise SystemExit("equirun's devices gave different bits")

    print(f"h1000w21, {arguments.frames:,} frames in {ours[0]['spans']:,} spans, {torch.get_num_threads()} threads")
    best = float("inf")
    for name, loss in formulations(work).items():
        try:
            milliseconds = time_peer(loss, work, ours[0]["loss"], arguments.repeats)
        except RuntimeError as error:
            print(f"SKIPPED: PyTorch, {name}: {str(error).splitlines()[0]}")
            continue
        best = min(best, milliseconds)
        print(f"PyTorch {torch.__version__}, {name}: {milliseconds:.1f} ms", flush=True)
    for run in ours:
        print(
            f"equirun, {run['device']} ({run['name']}): {run['ms']:.1f} ms, {best / run['ms']:.2f}x the best of those"
        )


if __name__ == "__main__":
    main()
