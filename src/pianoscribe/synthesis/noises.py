"""Sounds that are not a piano, for a network to learn to ignore. Each has an RMS near 1."""

import numpy as np
from scipy import fft, signal

from pianoscribe.sound import SAMPLE_RATE
from pianoscribe.synthesis.piano import decibels
from pianoscribe.synthesis.render import add_thumps


def curve(decibel_points: np.ndarray, size: int) -> np.ndarray:
    """Gains for an FFT of `size`, through points spread evenly in pitch from 25 Hz to 8 kHz."""
    points = np.geomspace(25, 8000, len(decibel_points)) * size / SAMPLE_RATE
    return np.interp(np.arange(size // 2 + 1), points, decibels(decibel_points)).astype(np.float32)


def unit(sound: np.ndarray) -> np.ndarray:
    return (sound / (sound.std() + 1e-12)).astype(np.float32)


def hiss(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Anything from white noise to rumble."""
    size = fft.next_fast_len(samples, real=True)
    shape = curve(-rng.uniform(-1, 6) * np.linspace(0, 8, 16) + rng.normal(0, 3, 16), size)
    spectrum = rng.standard_normal(2 * len(shape), np.float32).view(np.complex64)
    return unit(fft.irfft(spectrum * shape, size)[:samples])


def hum(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Mains or a motor: harmonics that neither start nor decay."""
    hz = rng.choice([50, 60, 100, 120, rng.uniform(40, 400)])
    harmonics = np.arange(1, rng.integers(2, 16))
    levels = harmonics ** -rng.uniform(0.5, 2) * rng.lognormal(0, 0.8, len(harmonics))
    cycle = levels @ np.sin(np.outer(harmonics, np.linspace(0, 2 * np.pi, 4096, endpoint=False)))
    return unit(cycle[(np.arange(samples) * (hz * 4096 / SAMPLE_RATE)).astype(int) % 4096])


def knocks(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Steps, doors, clicks and claps."""
    out = np.zeros(samples, np.float32)
    for _ in range(rng.integers(1, 4)):
        times = rng.uniform(0, samples / SAMPLE_RATE, rng.integers(1, 5))
        add_thumps(out, times, 1.0, rng.choice([200, 800, 3000, 7500]), rng)
        burst = hiss(int(rng.choice([16, 200, 2000])), rng)
        start = rng.integers(samples)
        burst *= np.geomspace(rng.uniform(0, 0.6) + 1e-3, 1e-3, len(burst))
        out[start : start + len(burst)] += burst[: samples - start]
    return unit(out)


def voice(samples: int, rng: np.random.Generator) -> np.ndarray:
    """Babble: syllables of a gliding buzz, or of breath, through three formants."""
    out = np.zeros(samples + SAMPLE_RATE, np.float32)
    speaker_hz, glide = rng.uniform(80, 260), rng.uniform(0.01, 0.12)
    start = int(rng.integers(SAMPLE_RATE // 2))
    while start < samples:
        length = int(rng.uniform(0.07, 0.45) * SAMPLE_RATE)
        place = np.linspace(0, 1, length)
        hz = speaker_hz * np.exp(np.interp(place, np.linspace(0, 1, 4), rng.normal(0, glide, 4)))
        phase = np.cumsum(hz * rng.lognormal(0, 0.1)) / SAMPLE_RATE
        sound = (phase % 1 - 0.5) * (rng.random() < 0.8) + rng.normal(0, 0.02, length)
        for low, high in ((250, 850), (850, 2300), (2300, 3300)):
            pole = rng.uniform(0.96, 0.985) * np.exp(2j * np.pi * rng.uniform(low, high) / 16e3)
            sound = signal.lfilter([1], [1, -2 * pole.real, abs(pole) ** 2], sound)
        shape = np.interp(place, [0, rng.uniform(0.02, 0.4), 0.85, 1], [0, 1, rng.random(), 0])
        out[start : start + length] += unit(sound) * shape * rng.lognormal(0, 0.4)
        start += length + int(rng.exponential(0.08) * SAMPLE_RATE)
    return unit(out[:samples])
