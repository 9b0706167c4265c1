"""Draws the plots of docs/study.md from files of `equirun bench`."""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.ticker import FuncFormatter, NullFormatter

COLOURS = ("#3f90da", "#f5a000", "#bd1f01", "#832db6", "#62c5ca", "#a96b59", "#5a5e69")
MARKERS = "osD^vP*"
SCALED = ("lda-stream", "artmap-learn", "terms-count", "speech-gradient")
ROOFED = {"topic_update", "collapsed_visit", "artmap_score_rows", "spectra_from_rows", "spectra_mix", "matrix_product"}

Device = dict[str, Any]


def timed(device: Device, **fields: str) -> list[dict[str, Any]]:
    return [case for case in device["cases"] if case["seconds"] and fields.items() <= case.items()]


def style(place: int) -> dict[str, Any]:
    return {"color": COLOURS[place % len(COLOURS)], "marker": MARKERS[place % len(MARKERS)], "markersize": 5}


def logarithmic(*axes: Any) -> None:
    """Plain numbers, which unlike powers of ten stay text in the file."""
    for axis in axes:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(NullFormatter())


def draw_speed_ups(devices: list[Device]) -> Any:
    figure, chart = plt.subplots(figsize=(9, 5.2), layout="constrained")
    names = [case["name"] for case in timed(devices[0], size="large")]
    for place, device in enumerate(devices):
        cases = timed(device, size="large")
        rows = [names.index(case["name"]) + 0.6 * ((place + 0.5) / len(devices) - 0.5) for case in cases]
        chart.semilogx([case["speed_up"] for case in cases], rows, linestyle="", label=device["label"], **style(place))
    chart.set_yticks(range(len(names)), names)
    chart.invert_yaxis()
    chart.set_xlabel("Speed-up over the slowest, at the large size")
    logarithmic(chart.xaxis)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def draw_scaling(devices: list[Device]) -> Any:
    figure, charts = plt.subplots(1, len(SCALED), figsize=(9, 3.4), layout="constrained", sharey=True)
    for chart, name in zip(charts, SCALED, strict=True):
        for place, device in enumerate(devices):
            cases = timed(device, name=name)
            times = [1e3 * case["seconds"]["median"] for case in cases]
            chart.semilogy([case["size"] for case in cases], times, label=device["label"], **style(place))
        chart.set_title(name)
    charts[0].set_ylabel("Milliseconds")
    logarithmic(charts[0].yaxis)
    figure.legend(*charts[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure


def draw_rooflines(devices: list[Device]) -> Any:
    """Of the first device and the last."""
    figure, charts = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
    for chart, device in zip(charts, (devices[0], devices[-1]), strict=True):
        slope, peak = device["limits"]["copy_bytes_per_second"] / 1e9, device["limits"]["flops_per_second"] / 1e9
        chart.loglog([1, peak / slope, 1000], [slope, peak, peak], color="grey")
        chart.set_prop_cycle(color=COLOURS, marker=list(MARKERS))
        for case in timed(device, size="large"):
            for kernel in sorted(case["kernels"], key=lambda kernel: kernel["name"]):
                if kernel["name"] in ROOFED and (kernel["name"] != "matrix_product" or case["name"] == "product"):
                    point = kernel["flops"] / kernel["bytes"], kernel["flops"] / kernel["seconds"] / 1e9
                    chart.plot(*point, linestyle="", label=f"{kernel['name']} ({case['name']})")
        chart.set(title=device["label"], xlabel="Flops for each byte", ylabel="GFLOP/s")
        chart.set_yticks([tick for tick in (10, 30, 100, 300, 1e3, 3e3, 1e4, 3e4, 1e5) if peak / 20 < tick < 2 * peak])
        logarithmic(chart.xaxis, chart.yaxis)
    figure.legend(*charts[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("equirun", type=Path)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder")
    arguments = parser.parse_args()
    devices = json.loads(subprocess.check_output([arguments.equirun, "report", *arguments.results, "--json"]))[
        "devices"
    ]
    plt.rcParams.update({"font.size": 9, "axes.grid": True, "grid.color": "#e2e0d9", "axes.axisbelow": True})
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.family": "sans-serif"})
    for name, draw in (("speed_ups", draw_speed_ups), ("scaling", draw_scaling), ("rooflines", draw_rooflines)):
        draw(devices).savefig(arguments.output / f"{name}.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
