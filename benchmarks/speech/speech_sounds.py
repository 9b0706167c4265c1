"""Makes the sounds of the word detector's benchmarks: strings of words with their labels, and synthetic voices."""

import io
import subprocess
import wave
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Sound = NDArray[np.float64]
ESPEAK_RATE = 22050
ACCENTS = ["en-us", "en-gb", "en-gb-x-rp", "en-gb-x-gbclan", "en-029", "en-gb-scotland", "en-gb-x-gbcwmd"]
VARIANTS = ["m1", "f1", "m2", "f2", "m3", "f3", "m4", "m5", "m6", "f4", "m7", "f5"]

# No digits, but many pairs that differ in one sound.
WORDS = """
back bad bag bat bed big boat book bread bring cat close coat cold come copy cut dark day delete dog door down
east enter fan fast find forward garden glass gold goat green hat head help home house keep kitchen large later left
letter light lock long look loud low man map menu morning music mouse name near next night north number off open paper
pause pen pin play print quiet read red repeat right ring river road room save search send sheep ship short slow small
south start stop table today up volume walk water west window yes
"""
DICTIONARY = WORDS.split()


def read_wav(source: Path | bytes) -> Sound:
    with wave.open(io.BytesIO(source if isinstance(source, bytes) else source.read_bytes())) as file:
        return np.frombuffer(file.readframes(file.getnframes()), np.int16) / 32768


def write_wav(path: Path, sound: Sound, rate: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.clip(np.round(sound * 32768), -32768, 32767).astype(np.int16).tobytes())


def resampled(sound: Sound, rate: int, new_rate: int) -> Sound:
    count = len(sound) * new_rate // rate
    return np.asarray(np.fft.irfft(np.fft.rfft(sound), count) * count / len(sound))


def at_level(sound: Sound, decibels: float) -> Sound:
    """With this root mean square, against full scale."""
    return np.asarray(sound * 10 ** (decibels / 20) / np.sqrt(np.mean(sound**2)))


def pink_noise(count: int, rate: int, random: np.random.Generator) -> Sound:
    size = 1 << count.bit_length()
    spectrum = np.fft.rfft(random.standard_normal(size))
    return np.asarray(np.fft.irfft(spectrum / np.sqrt(np.maximum(np.fft.rfftfreq(size, 1 / rate), 100)))[:count])


def speak(text: str, voice: str, random: np.random.Generator) -> Sound:
    """At a random speed and pitch, without the silence around it."""
    command = ["espeak-ng", "--stdout", "-v", voice, "-s", str(random.integers(130, 211))]
    command += ["-p", str(random.integers(30, 71)), text]
    sound = read_wav(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    heard = np.flatnonzero(np.abs(sound) > 0.02 * np.abs(sound).max())
    return sound[heard[0] : heard[-1] + 1]


@dataclass
class Label:
    start: float
    end: float
    word: str


@dataclass
class Tape:
    """Sounds, one after another."""

    rate: int
    sounds: list[Sound] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    seconds: float = 0

    def add(self, sound: Sound, word: str = "") -> None:
        start = self.seconds
        self.sounds.append(sound)
        self.seconds += len(sound) / self.rate
        if word:
            self.labels.append(Label(start, self.seconds, word))

    def pause(self, seconds: float) -> None:
        self.add(np.zeros(int(seconds * self.rate)))

    def write(self, path: Path, noise_level: float, random: np.random.Generator) -> None:
        """With pink noise throughout, and an Audacity label file beside it."""
        sound = np.concatenate(self.sounds)
        write_wav(path, sound + at_level(pink_noise(len(sound), self.rate, random), noise_level), self.rate)
        path.with_suffix(".txt").write_text("".join(f"{x.start:.4f}\t{x.end:.4f}\t{x.word}\n" for x in self.labels))
