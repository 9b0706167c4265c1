"""Compares the audio front end with SciPy, soxr and librosa, and prints the worst differences.

Usage: audio_check.py AUDIO_DUMP [RECORDING...]
"""

import argparse
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import scipy.signal
import soundfile
import soxr

Array = np.ndarray[Any, np.dtype[np.float64]]

RATES = [(44100, 8000), (48000, 16000), (22050, 16000), (8000, 16000), (11025, 48000), (44101, 8000), (16001, 16000)]


def ours(arguments: argparse.Namespace, what: str, rate: int, path: Path) -> Array:
    command = [arguments.program, what, arguments.device, str(rate), str(path)]
    return np.frombuffer(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout, np.float32).astype(float)


def noise(rate: int, highest_hz: float) -> Array:
    """Two seconds that fade in and out, with nothing above highest_hz."""
    spectrum = np.fft.rfft(np.random.default_rng(rate).normal(0, 0.1, 2 * rate))
    spectrum[round(2 * highest_hz) :] = 0
    sound: Array = np.fft.irfft(spectrum) * np.hanning(2 * rate)
    return sound.astype(np.float32).astype(float)


def difference_db(found: Array, expected: Array) -> float:
    size = min(len(found), len(expected))
    return 10 * math.log10(np.sum((found[:size] - expected[:size]) ** 2) / np.sum(expected**2))


def scipy_resampled(sound: Array, source: int, target: int) -> Array:
    """With a filter of the same specification, but of SciPy's design."""
    up, down = target // math.gcd(source, target), source // math.gcd(source, target)
    taps = scipy.signal.firwin(64 * max(up, down) + 1, 1 / max(up, down), window=("kaiser", 8))
    result: Array = scipy.signal.resample_poly(sound, up, down, window=taps)
    return result


def librosa_bands(sound: Array, rate: int) -> Array:
    hop, window = rate // 100, rate // 40
    size = 1 << (window - 1).bit_length()
    padded = np.pad(sound, ((window - hop) // 2, window + hop))
    frames = librosa.util.frame(padded, frame_length=window, hop_length=hop, axis=0)[: -(-len(sound) // hop)]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = librosa.effects.preemphasis(frames, coef=0.97, zi=-0.97 * frames[:, :1])
    taper = scipy.signal.get_window("hamming", window, fftbins=False)
    power = np.abs(np.fft.rfft(frames * taper, size)) ** 2
    bank = librosa.filters.mel(
        sr=rate, n_fft=size, n_mels=32, fmin=60, fmax=0.475 * rate, htk=True, norm=None, dtype=np.float64
    )
    gain = abs(scipy.signal.freqz([1, -0.97], worN=[1000], fs=rate)[1][0]) ** 2
    energies: Array = power @ bank.T * 2 / (size * np.sum(taper**2) * gain) + 1e-12
    return energies


def check_resampling(arguments: argparse.Namespace, path: Path) -> bool:
    print("| From, Hz | To, Hz | SciPy, white noise, dB | soxr VHQ, noise to 0.45 of the lower rate, dB |")
    worst = -math.inf
    for source, target in RATES:
        white, narrow = noise(source, source), noise(source, 0.45 * min(source, target))
        results = []
        for sound, expected in (
            (white, scipy_resampled(white, source, target)),
            (narrow, soxr.resample(narrow, source, target, quality="VHQ")),
        ):
            soundfile.write(path, sound, source, subtype="FLOAT")
            results.append(difference_db(ours(arguments, "samples", target, path), expected))
        print(f"| {source} | {target} | {results[0]:.0f} | {results[1]:.0f} |")
        worst = max(worst, *results)
    return worst < -60


def librosa_cepstra(energies: Array) -> Array:
    """By the formulas of docs/features.md, which take a root of the energies in place of the logarithm."""
    weighted = np.maximum(energies - 1e-12, 0) * 16 / (np.arange(32) + 4) ** 2
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(weighted.mean(axis=1), 30), 61)
    level = np.maximum(np.max(nearby * 10 ** (-0.03 * np.abs(np.arange(-30, 31))), axis=1, keepdims=True), 1e-12)
    roots = (weighted / level + 2**-12) ** 0.125 - (2**-12) ** 0.125
    scales = np.array([0.093, *(0.33 + 0.2 * np.arange(1, 13))])
    cepstra: Array = librosa.feature.mfcc(S=roots.T, n_mfcc=13, norm=None).T / 2 * scales
    return cepstra


def check_bands(arguments: argparse.Namespace, path: Path) -> bool:
    def differences(recording: Path) -> tuple[float, float]:
        sound, rate = soundfile.read(recording)
        expected = librosa_bands(sound, rate)
        bands = ours(arguments, "bands", rate, recording).reshape(-1, 32)
        cepstra = ours(arguments, "cepstra", rate, recording).reshape(-1, 13)
        return np.max(np.abs(10 * np.log10(bands / expected))), np.max(np.abs(cepstra - librosa_cepstra(expected)))

    results = {}
    for rate in (8000, 8200, 16000, 44200, 48000):
        soundfile.write(path, noise(rate, rate), rate, subtype="FLOAT")
        results[f"noise at {rate} Hz"] = differences(path)
    if arguments.recordings:
        results[f"{len(arguments.recordings)} recordings"] = np.max([*map(differences, arguments.recordings)], axis=0)
    print("| Sound | librosa, worst band of any frame, dB | Worst cepstral coefficient |")
    for name, (decibels, coefficient) in results.items():
        print(f"| {name} | {decibels:.5f} | {coefficient:.1e} |")
    return bool(np.max([*results.values()]) < 0.001)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the audio_dump that was built")
    parser.add_argument("recordings", nargs="*", type=Path, help="mono, and at a rate that a model can have")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sound.wav")
        return 0 if all([check_resampling(arguments, path), check_bands(arguments, path)]) else 1


if __name__ == "__main__":
    sys.exit(main())
