"""Measures the word detector with its defaults. docs/speech.md describes each study."""

import argparse
import json
import statistics
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import speech_sounds as sounds

FSDD_RATE = 8000
STUDIES = ["official", "speakers", "detect", "speed", "dictionary"]


class Studies:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments = arguments
        self.folder = folder
        self.model = folder / "digits.safetensors"
        with tarfile.open(arguments.data / "fsdd.tar.xz") as archive:
            for member in archive:
                if member.name.endswith(".wav") and (file := archive.extractfile(member)):
                    (folder / Path(member.name).name).write_bytes(file.read())
        self.clips = sorted(folder.glob("*.wav"))
        self.test_clips = [clip for clip in self.clips if int(clip.stem.split("_")[2]) < 5]

    def run(self, *words: str | Path) -> Any:
        command = [self.arguments.equirun, "speech", *words, "--json", "--quiet", "--device", self.arguments.device]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    def fit(self, training: Path, test: Path, *more: str | Path) -> Any:
        return self.run("fit", training, "--test", test, *self.arguments.fit.split(), *more)

    def listed(self, name: str, clips: Iterable[Path]) -> Path:
        path = self.folder / f"{name}.csv"
        path.write_text("path,label\n" + "".join(f"{clip.name},{clip.name[0]}\n" for clip in clips))
        return path

    def split(self, held_out: list[Path], *more: str | Path) -> Any:
        training = self.listed("training", sorted(set(self.clips) - set(held_out)))
        return self.fit(training, self.listed("test", held_out), *more)

    def official(self) -> None:
        fit = self.split(self.test_clips, "-o", self.model)
        print(f"Official split: {fit['accuracy']:.2%}, mean average precision {fit['mean_average_precision']:.4f}")
        print(f"  trained in {fit['seconds']['compute']:.1f} s, digest {fit['digest']}")

    def speakers(self) -> None:
        accuracies = {}
        for speaker in sorted({clip.stem.split("_")[1] for clip in self.clips}):
            accuracies[speaker] = self.split([clip for clip in self.clips if f"_{speaker}_" in clip.name])["accuracy"]
        print(f"Leaving a speaker out: mean {statistics.mean(accuracies.values()):.2%}")
        print("  " + ", ".join(f"{speaker} {accuracy:.1%}" for speaker, accuracy in accuracies.items()))

    def tape(self, with_other_speech: bool, random: np.random.Generator) -> sounds.Tape:
        tape = sounds.Tape(FSDD_RATE)
        for index in random.permutation(len(self.test_clips)):
            tape.pause(random.uniform(0.2, 1.2))
            if with_other_speech and random.random() < 0.5:
                voice = f"{random.choice(sounds.ACCENTS)}+{random.choice(sounds.VARIANTS)}"
                phrase = sounds.speak(" ".join(random.choice(sounds.DICTIONARY, 3)), voice, random)
                tape.add(sounds.at_level(sounds.resampled(phrase, sounds.ESPEAK_RATE, FSDD_RATE), -26))
                tape.pause(random.uniform(0.2, 1.2))
            clip = self.test_clips[index]
            tape.add(sounds.at_level(sounds.read_wav(clip), random.uniform(-32, -20)), clip.name[0])
        tape.pause(1)
        return tape

    def detect(self) -> None:
        if not self.model.exists():
            self.official()
        for with_other_speech, noise in [(True, -50), (True, -40), (False, -50)]:
            random = np.random.default_rng(0)
            tape = self.tape(with_other_speech, random)
            tape.write(self.folder / "tape.wav", noise, random)
            found = self.run("detect", self.model, self.folder / "tape.wav")["detections"]
            print(f"{tape.seconds:.0f} s with noise at {noise} dB{' and other speech' if with_other_speech else ''}:")
            for threshold in (0.5, 0.9):
                kept = [each for each in found if each["score"] >= threshold]
                print(f"  at {threshold}: {judge_detections(kept, tape)}")

    def speed(self) -> None:
        if not self.model.exists():
            self.official()
        random = np.random.default_rng(0)
        tape = self.tape(True, random)
        tape.write(self.folder / "tape.wav", -50, random)
        once = sounds.read_wav(self.folder / "tape.wav")
        for rate in (FSDD_RATE, 44100):
            hour = np.resize(sounds.resampled(once[: 1 << 22], FSDD_RATE, rate), 3600 * rate)
            sounds.write_wav(self.folder / "hour.wav", hour, rate)
            runs = [self.run("detect", self.model, self.folder / "hour.wav") for _ in range(6)][1:]
            whole = statistics.median(run["seconds"]["total"] for run in runs)
            print(f"An hour at {rate} Hz: {whole:.2f} s for the whole command, {3600 / whole:,.0f}x real time")

    def dictionary(self) -> None:
        training = [f"{accent}+{variant}" for accent in sounds.ACCENTS[:5] for variant in sounds.VARIANTS[:8]]
        test = [f"{accent}+{variant}" for accent in sounds.ACCENTS[3:] for variant in sounds.VARIANTS[8:]]
        with ThreadPoolExecutor() as pool:
            paths = [self.folder / "heard" / f"{voice}.wav" for voice in training]
            paths += [self.folder / "unheard" / f"{voice}.wav" for voice in test]
            list(pool.map(read_out_dictionary, paths, range(len(paths))))
        print(f"{len(sounds.DICTIONARY)} words, {len(training)} synthetic voices to learn and {len(test)} to test:")
        for layers in ("h500w7", "h1000w21"):
            fit = self.fit(self.folder / "heard", self.folder / "unheard", "--layers", layers)
            print(
                f"  {layers}: mean average precision {fit['mean_average_precision']:.4f}, "
                f"accuracy {fit['accuracy']:.2%}, trained in {fit['seconds']['compute']:.1f} s"
            )


def read_out_dictionary(path: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    tape = sounds.Tape(sounds.ESPEAK_RATE)
    for word in random.permutation(sounds.DICTIONARY):
        tape.pause(random.uniform(0.05, 0.4))
        tape.add(sounds.at_level(sounds.speak(word, path.stem, random), -26), word)
    tape.pause(0.3)
    path.parent.mkdir(exist_ok=True)
    tape.write(path, random.uniform(-56, -41), random)


def judge_detections(found: list[Any], tape: sounds.Tape) -> str:
    """A detection of the right word that overlaps it finds it, once. Every other one is a false alarm."""
    hits = centred = placed = 0
    for label in tape.labels:
        errors = [
            (each["start"] - label.start, each["end"] - label.end)
            for each in found
            if each["word"] == label.word and each["start"] < label.end and each["end"] > label.start
        ]
        hits += bool(errors)
        centred += any(abs(start + end) / 2 <= 0.1 for start, end in errors)
        placed += any(max(abs(start), abs(end)) <= 0.1 for start, end in errors)
    words = len(tape.labels)
    return (
        f"found {hits / words:.1%}; within 100 ms, middle {centred / words:.1%}, both ends {placed / words:.1%}; "
        f"{(len(found) - hits) * 3600 / tape.seconds:.0f} false alarms an hour"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("equirun", type=Path)
    parser.add_argument("data", type=Path, help="the folder that holds fsdd.tar.xz")
    parser.add_argument("--study", action="append", choices=STUDIES, help="may be repeated (default: all)")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--fit", default="", help="more flags for 'speech fit', as in --fit='--seed 1'")
    parser.add_argument("--model", type=Path, help="keep the official split's model here, or use it if it exists")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        studies = Studies(arguments, Path(folder))
        studies.model = arguments.model or studies.model
        for study in arguments.study or STUDIES:
            getattr(studies, study)()


if __name__ == "__main__":
    main()
