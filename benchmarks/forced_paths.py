"""Times the paths that other vendors' GPUs take, forced by EQUIRUN_FORCE, against a device's own path."""

import argparse
import json
import os
import subprocess
from pathlib import Path

FORCES = ("software-division", "no-sub-groups")


def median_times(equirun: Path, options: list[str], force: str) -> dict[str, float]:
    """Seconds by case. `bench` fails if a digest is wrong."""
    command: list[str | Path] = [equirun, "bench", "--size", "large", "--untuned", "--json", "--quiet", *options]
    (device,) = json.loads(subprocess.check_output(command, env=os.environ | {"EQUIRUN_FORCE": force}))["devices"]
    return {case["name"]: case["seconds"]["median"] for case in device["cases"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("equirun", type=Path)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--beside", type=Path, metavar="EQUIRUN", help="another build, such as the last release")
    parser.add_argument("--only", default="lda-stream,plsa,artmap,sort,product", help="as for `equirun bench`")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    options = ["--device", arguments.device, "--only", arguments.only]
    paths = {"own": (arguments.equirun, "")} | {force: (arguments.equirun, force) for force in FORCES}
    if arguments.beside:
        paths["The other build"] = (arguments.beside, "")
    # The paths take turns and each keeps its best round, since the host's speed drifts.
    others: dict[str, dict[str, float]] = {name: {} for name in paths}
    for _ in range(arguments.rounds):
        for name, (equirun, force) in paths.items():
            for case, seconds in median_times(equirun, options, force).items():
                others[name][case] = min(seconds, others[name].get(case, seconds))
    own = others.pop("own")
    print("| Case | Own path, ms |", " | ".join(others), "|\n|", " --- |" * (2 + len(others)))
    for case, seconds in own.items():
        ratios = (f"{times[case] / seconds:.2f}" for times in others.values())
        print(f"| `{case}` | {1000 * seconds:.3g} |", " | ".join(ratios), "|")


if __name__ == "__main__":
    main()
