"""Synthetic words for the speech commands' tests: each is a tone that glides through its own pitches."""

import math
import random
import struct
from pathlib import Path

RATE = 8000
PITCHES = {"down": (2400, 500), "high": (2600, 3500), "up": (500, 2400)}


def spoken(pitches, seed, rate=RATE):
    """About a third of a second, whose length, pitch and loudness vary with the seed."""
    draw = random.Random(seed)
    seconds, tuning, loudness = draw.uniform(0.3, 0.4), draw.uniform(0.95, 1.05), draw.uniform(0.3, 0.6)
    count, phase, samples = round(seconds * rate), 0, []
    for index in range(count):
        phase += 2 * math.pi * tuning * (pitches[0] + (pitches[1] - pitches[0]) * index / count) / rate
        fade = min(1, 20 * index / count, 20 - 20 * index / count)
        samples.append(loudness * fade * math.sin(phase) + draw.gauss(0, 0.005))
    return samples


def pause(seconds, seed=0):
    draw = random.Random(seed)
    return [draw.gauss(0, 0.005) for _ in range(round(seconds * RATE))]


def sentence(words, seed):
    """The words between pauses, and the (start, end, word) of each."""
    samples, spans = pause(0.5, seed), []
    for place, word in enumerate(words):
        sound = spoken(PITCHES[word], 1000 * seed + place)
        spans.append((len(samples) / RATE, (len(samples) + len(sound)) / RATE, word))
        samples += sound + pause(0.6, place)
    return samples, spans


def wav(*channels, rate=RATE, depth=16, sized=True):
    """A `depth` is in bits, or "float". Unless `sized`, the header is that of a program that writes to a pipe."""
    samples = [sample for frame in zip(*channels, strict=True) for sample in frame]
    if depth == "float":
        data = struct.pack(f"<{len(samples)}f", *samples)
    elif depth == 8:
        data = bytes(128 + round(127 * sample) for sample in samples)
    else:
        most = 2 ** (depth - 1) - 1
        data = b"".join(round(most * sample).to_bytes(depth // 8, "little", signed=True) for sample in samples)
    kind, bits = (3, 32) if depth == "float" else (1, depth)
    frame = len(channels) * bits // 8
    layout = struct.pack("<IHHIIHH", 16, kind, len(channels), rate, rate * frame, frame, bits)
    whole, length = (struct.pack("<I", size if sized else 2**32 - 1) for size in (36 + len(data), len(data)))
    return b"RIFF" + whole + b"WAVEfmt " + layout + b"data" + length + data


def save(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)
