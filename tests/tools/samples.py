"""Generated texts, posts, tables and clips, for the tests of the Python package and of the manual."""

import csv
import random
from datetime import datetime, timedelta
from pathlib import Path

import sounds

THEMES = [
    ["apple", "pear", "plum", "grape", "melon", "cherry", "lemon", "mango"],
    ["kernel", "driver", "buffer", "thread", "cache", "queue", "socket", "compiler"],
    ["violin", "cello", "flute", "piano", "oboe", "harp", "trumpet", "organ"],
    ["rugby", "wales", "scrum", "match", "coach", "injury", "squad", "referee"],
]


def texts(count=120, seed=1):
    """Each is mostly of one theme, in turn."""
    draw = random.Random(seed)
    return [
        " ".join(["The", *draw.choices(THEMES[index % 4], k=18), *draw.choices(draw.choice(THEMES), k=2)])
        for index in range(count)
    ]


def posts(count=240):
    """A header and rows. United's are about bags, and in the second half about delays too."""
    yield "created", "airline", "text"
    for index in range(count):
        airline = ["United", "Delta", "JetBlue"][index % 3]
        subject = ["lost my bag", "lost my luggage"][index % 2] if airline == "United" else "has a lovely crew"
        late = " after a long delay" if airline == "United" and index >= count // 2 else ""
        time = datetime(2015, 2, 20) + timedelta(minutes=30 * index)
        yield time.isoformat(sep=" "), airline, f"{airline} {subject}{late}, flight{index % 7} to New York"


def table(count=300, seed=1):
    """A header and rows: two numbers and a colour decide a class, which comes first as 7, and a size."""
    draw = random.Random(seed)
    yield "x", "y", "colour", "size", "digit"
    for index in range(count):
        kind = index % 3
        x, y = round(draw.gauss(4 * kind, 0.6), 3), round(draw.gauss(-3 * (kind % 2), 0.6), 3)
        yield x, y, draw.choice([["red", "blue"], ["red"], ["green"]][kind]), round(3 * x + y, 3), [7, 2, 10][kind]


def write_lines(path, lines):
    Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_csv(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def write_clips(folder, takes=range(8)):
    """Returns their paths and words, in the order that the command reads them."""
    clips = [(Path(folder, word, f"{take}.wav"), word) for word in sorted(sounds.PITCHES) for take in takes]
    for path, word in clips:
        sounds.save(path, sounds.wav(sounds.spoken(sounds.PITCHES[word], int(path.stem))))
    return [path for path, _ in clips], [word for _, word in clips]
