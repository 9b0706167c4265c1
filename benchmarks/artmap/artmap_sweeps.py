"""Times ARTMAP on Gaussian blobs as the features, the rows per class and the classes grow, and draws the curves.

It needs only Python's standard library.
"""

import argparse
import json
import math
import subprocess
import sys
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Any

BASE = {"features": 64, "rows-per-class": 50, "classes": 100}
STEPS = {"train_ms": "Training", "predict_ms": "Prediction"}

# In fewer features, some blobs overlap.
SEPARABLE_FEATURES = 16


@dataclass(frozen=True)
class Sweep:
    flag: str
    symbol: str
    title: str
    values: tuple[int, ...]


SWEEPS = [
    Sweep("features", "n", "Features", (4, 16, 64, 256, 1024, 4096)),
    Sweep("rows-per-class", "L", "Rows per class", (5, 15, 50, 150, 400, 1000)),
    Sweep("classes", "C", "Classes", (2, 8, 30, 100, 300, 1000, 2000)),
]

# By a sweep's flag: for each value, what artmap_speed said for each device.
Figures = dict[str, list[dict[str, Any]]]
Curve = list[tuple[int, float]]


def measure(binary: Path, devices: list[str], sweep: Sweep, value: int) -> dict[str, Any]:
    sizes = BASE | {sweep.flag: value}
    command = [str(binary), "--repeats=3", *(f"--{flag}={size}" for flag, size in sizes.items())]
    output = subprocess.check_output([*command, *(f"--device={device}" for device in devices)])
    runs = [json.loads(line) for line in output.splitlines()]
    accuracy = min(run["accuracy"] for run in runs)
    if sizes["features"] >= SEPARABLE_FEATURES and accuracy < 0.999:
        sys.exit(f"the accuracy is only {accuracy:.2%} at {sweep.symbol} = {value}; no time is kept")
    return {"value": value, "runs": runs}


def device_names(figures: Figures) -> list[str]:
    return [f"{run['name']} ({run['device']})" for run in figures[SWEEPS[0].flag][0]["runs"]]


def curves_of(figures: Figures, sweep: Sweep, step: str) -> list[Curve]:
    devices = range(len(device_names(figures)))
    return [[(point["value"], point["runs"][device][step]) for point in figures[sweep.flag]] for device in devices]


def crossover(first: Curve, second: Curve) -> tuple[float, float] | None:
    """The size and time from which the second curve stays below the first, along straight lines on log scales."""
    if second[-1][1] >= first[-1][1]:
        return None
    leads = [(value, time, math.log(time / other)) for (value, time), (_, other) in zip(first, second, strict=True)]
    for (left, left_time, behind), (right, right_time, ahead) in reversed(list(pairwise(leads))):
        if behind <= 0:
            share = behind / (behind - ahead)
            return left * (right / left) ** share, left_time * (right_time / left_time) ** share
    return None


def about(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.12g}"


def overtaking(sweep: Sweep, first: Curve, second: Curve) -> str:
    if point := crossover(first, second):
        return f"from {sweep.symbol} ≈ {about(point[0])}"
    return "throughout" if second[-1][1] < first[-1][1] else f"not by {sweep.symbol} = {first[-1][0]:,}"


def print_line(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |")


def print_heading(*titles: str) -> None:
    print()
    print_line(*titles)
    print_line(*["---"] * len(titles))


def print_tables(figures: Figures) -> None:
    names = device_names(figures)
    base = ", ".join(f"{sweep.symbol} = {BASE[sweep.flag]}" for sweep in SWEEPS)
    print(f"One size at a time is varied about {base}. Times are in ms, for {'; '.join(names)}.")
    print_heading("Size", "Categories", "Accuracy", *STEPS.values())
    for sweep in SWEEPS:
        for point in figures[sweep.flag]:
            runs = point["runs"]
            times = ("; ".join(f"{run[step]:,.2f}" for run in runs) for step in STEPS)
            size = f"{sweep.symbol} = {point['value']:,}"
            print_line(size, f"{runs[0]['categories']:,}", f"{runs[0]['accuracy']:.1%}", *times)
    for device in range(1, len(names)):
        print_heading(f"{names[device]} beats {names[0]}", *STEPS.values())
        for sweep in SWEEPS:
            panels = (curves_of(figures, sweep, step) for step in STEPS)
            print_line(sweep.title, *(overtaking(sweep, curves[0], curves[device]) for curves in panels))


# A page's theme need not be the browser's, so the picture brings its own ground.
PAPER, INK, RULE = "#fff", "#24292f", "#dde1e6"
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"]  # Okabe and Ito's, for colour-blind readers.
DASHES = ["none", "7 3", "2 3", "9 3 2 3"]
PANEL_WIDTH, PANEL_HEIGHT = 250, 190
LEFT, COLUMN_GAP, ROW_GAP, LEGEND_LINE = 76, 30, 36, 20


@dataclass(frozen=True)
class Scale:
    """From logarithms to pixels."""

    least: float
    most: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = math.log(value / self.least) / math.log(self.most / self.least)
        return round(self.start + share * (self.end - self.start), 1)


def element(tag: str, content: str = "", **attributes: object) -> str:
    listed = " ".join(f'{name.replace("_", "-")}="{value}"' for name, value in attributes.items())
    return f"<{tag} {listed}>{content}</{tag}>" if content else f"<{tag} {listed}/>"


def text(words: str, x: float, y: float, anchor: str = "middle", **attributes: object) -> str:
    return element("text", escape(words), x=x, y=y, text_anchor=anchor, **attributes)


def polyline(device: int, points: list[tuple[float, float]]) -> str:
    colour, dashes = COLOURS[device % len(COLOURS)], DASHES[device % len(DASHES)]
    path = " ".join(f"{x},{y}" for x, y in points)
    line = element("polyline", points=path, fill="none", stroke=colour, stroke_width=2, stroke_dasharray=dashes)
    return line + "".join(element("circle", cx=x, cy=y, r=3, fill=colour) for x, y in points)


def ring(x: float, y: float) -> str:
    return element("circle", cx=x, cy=y, r=6, fill="none", stroke=INK, stroke_width=1.5)


def draw_panel(sweep: Sweep, curves: list[Curve], decades: list[float], left: int, top: int) -> list[str]:
    values = [value for value, _ in curves[0]]
    right, bottom = left + PANEL_WIDTH, top + PANEL_HEIGHT
    x, y = Scale(values[0], values[-1], left + 10, right - 10), Scale(decades[0], decades[-1], bottom, top)
    parts = [element("path", d=f"M{left} {y(decade)}H{right}", stroke=RULE) for decade in decades]
    if left == LEFT:
        parts += [text(about(decade), left - 6, y(decade) + 4, "end") for decade in decades]
    for value in values:
        parts.append(element("path", d=f"M{x(value)} {top}V{bottom}", stroke=RULE))
        if value == values[-1] or x(values[-1]) - x(value) > 32:  # Or the last two labels would touch.
            parts.append(text(f"{value:,}", x(value), bottom + 16))
    parts += [polyline(device, [(x(value), y(ms)) for value, ms in curve]) for device, curve in enumerate(curves)]
    for device, curve in enumerate(curves[1:], start=1):
        if point := crossover(curves[0], curve):
            parts.append(ring(x(point[0]), y(point[1])))
        if curve[-1][1] < curves[0][-1][1]:
            # Rising curves leave the top left corner free.
            label, colour = f"Faster {overtaking(sweep, curves[0], curve)}", COLOURS[device % len(COLOURS)]
            parts.append(text(label, left + 16, top + 18 * device, "start", fill=colour, font_weight="bold"))
    return parts


def draw(figures: Figures) -> str:
    names = device_names(figures)
    parts, top = [], 24
    for device, name in enumerate(names):
        parts += [polyline(device, [(LEFT, top - 4), (LEFT + 32, top - 4)]), text(name, LEFT + 42, top, "start")]
        top += LEGEND_LINE
    if len(names) > 1:
        parts += [ring(LEFT + 16, top - 4), text("Where a device overtakes the first", LEFT + 42, top, "start")]
        top += LEGEND_LINE

    lefts = [LEFT + column * (PANEL_WIDTH + COLUMN_GAP) for column in range(len(SWEEPS))]
    for step, title in STEPS.items():
        panels = [curves_of(figures, sweep, step) for sweep in SWEEPS]
        powers = [math.log10(ms) for curves in panels for curve in curves for _, ms in curve]
        decades = [10.0**power for power in range(math.floor(min(powers)), math.floor(max(powers)) + 2)]
        middle = top + PANEL_HEIGHT / 2
        parts.append(text(f"{title}, ms", 22, middle, font_weight="bold", transform=f"rotate(-90 22 {middle})"))
        for sweep, curves, left in zip(SWEEPS, panels, lefts, strict=True):
            parts += draw_panel(sweep, curves, decades, left, top)
        top += PANEL_HEIGHT + ROW_GAP

    for sweep, left in zip(SWEEPS, lefts, strict=True):
        others = ", ".join(f"{other.symbol} = {BASE[other.flag]}" for other in SWEEPS if other != sweep)
        parts.append(text(f"{sweep.title}, {sweep.symbol}", left + PANEL_WIDTH / 2, top + 2, font_weight="bold"))
        parts.append(text(others, left + PANEL_WIDTH / 2, top + 18))
    width, height = lefts[-1] + PANEL_WIDTH + 24, top + 32
    ground = element("rect", width=width, height=height, rx=6, fill=PAPER)
    return element(
        "svg",
        "\n".join(["", "<title>ARTMAP's times for training and prediction, on log scales</title>", ground, *parts, ""]),
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family="sans-serif",
        font_size=12,
        fill=INK,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("binaries", type=Path, nargs="?", help="holds artmap_speed")
    source.add_argument("--load", type=Path, metavar="F.json", help="measure nothing, and use what --save wrote")
    parser.add_argument(
        "--device", action="append", default=[], help="may be repeated; name the CPU first (default: all)"
    )
    parser.add_argument("--save", type=Path, metavar="F.json", help="write the figures")
    parser.add_argument("-o", "--output", type=Path, metavar="F.svg", help="draw the curves")
    arguments = parser.parse_args()

    figures: Figures
    if arguments.load:
        figures = json.loads(arguments.load.read_text())
    else:
        binary = arguments.binaries / "artmap_speed"
        figures = {
            sweep.flag: [measure(binary, arguments.device, sweep, value) for value in sweep.values] for sweep in SWEEPS
        }
    if arguments.save:
        arguments.save.write_text(json.dumps(figures) + "\n")
    print_tables(figures)
    if arguments.output:
        arguments.output.write_text(draw(figures) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
