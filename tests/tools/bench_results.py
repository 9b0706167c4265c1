"""Results of `equirun bench` for the tests of reports, made by altering a stored run."""

import copy
import json
from pathlib import Path

STORED = Path(__file__).resolve().parents[1] / "stored/bench_results_v1.json"


def stored():
    return json.loads(STORED.read_text())


def case_of(device, name, size="small"):
    return next(case for case in device["cases"] if (case["name"], case["size"]) == (name, size))


def scale(case, factor):
    """Makes a case that much slower, and free of noise."""
    median = case["seconds"]["median"] * factor
    case["seconds"] |= {"median": median, "spread": 0}
    case["samples"] = [median] * 5


def spoil(case, digest):
    case |= {"digest": digest, "error": f"run 1 has digest {digest}", "seconds": None, "samples": [], "kernels": []}


def with_card(name="Card"):
    """A card that is 8 times as fast through OpenCL, and 10 times through CUDA."""
    results = stored()
    cpu = results["devices"].pop()
    for backend, speed_up in (("opencl", 8), ("cuda", 10)):
        card = copy.deepcopy(cpu) | {"id": f"{backend}:0", "name": name, "backend": backend, "type": "gpu"}
        for case in card["cases"]:
            scale(case, 1 / speed_up)
        results["devices"].append(card)
    return results


def save(path, results):
    Path(path).write_text(json.dumps(results))
    return path
