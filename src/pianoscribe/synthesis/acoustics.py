"""What happens to a piano's sound on its way into a file: room, noise and microphone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from scipy import fft

from pianoscribe.sound import SAMPLE_RATE, STANDARD_LEVEL
from pianoscribe.synthesis import noises
from pianoscribe.synthesis.piano import decibels

ROOM_SAMPLES = int(1.5 * SAMPLE_RATE)


@dataclass(frozen=True)
class Recorder:
    """The lower ends of what `record` draws, the chances of two faults, and the room's limit."""

    wet_db: float
    noise_db: float
    bass_cut_hz: float
    bass_cut_chance: float
    automatic_gain_chance: float
    wettest_db: float = 5.0


ANY_RECORDER = Recorder(-18, -58, 50, 0.3, 0.12)
PHONE = Recorder(-7, -30, 120, 0.9, 0.7)
"""Far from the piano, thin and noisy all at once, which independent draws seldom give."""


def invent_room(seed: int) -> np.ndarray:
    """An impulse response without its direct sound: a few echoes, then a tail that darkens."""
    rng = np.random.default_rng([seed, 60])
    time = np.arange(ROOM_SAMPLES) / SAMPLE_RATE
    seconds, darkening = np.exp(rng.uniform(np.log(0.2), np.log(2.4))), rng.uniform(1, 1.5)
    spectrum = fft.rfft(rng.normal(size=ROOM_SAMPLES))
    room = np.zeros(ROOM_SAMPLES)
    bands = np.digitize(fft.rfftfreq(ROOM_SAMPLES, 1 / SAMPLE_RATE), [400, 1500, 4000])
    for band in range(4):
        decay = 6.9 / seconds * darkening**band
        room += fft.irfft(spectrum * (bands == band)) * np.exp(-decay * time)
    room *= np.minimum(time / rng.uniform(0.005, 0.04), 1)
    echoes = rng.integers(30, int(SAMPLE_RATE * 0.03 * (1 + seconds)), 8)
    room[echoes] += rng.normal(0, 0.15, 8) * np.linalg.norm(room)
    return reflections(room)


def reflections(response: np.ndarray, stretch: float = 1.0) -> np.ndarray:
    """What follows the direct sound of a 16 kHz impulse response, at unit energy."""
    room = soxr.resample(response.astype(np.float32), 1, stretch)[:ROOM_SAMPLES]
    room[: SAMPLE_RATE // 500] = 0
    room *= np.minimum(np.linspace(4, 0, len(room), dtype=np.float32), 1)
    return room / (np.linalg.norm(room) + 1e-12)


def reverberate(
    dry: np.ndarray, room: np.ndarray, wet_db: float, colour_db: np.ndarray
) -> np.ndarray:
    """Add the room, and equalise through the points `colour_db`."""
    size = fft.next_fast_len(len(dry) + len(room), real=True)
    response = 1 + fft.rfft(room, size) * np.float32(decibels(wet_db))
    response *= noises.curve(colour_db, size) / np.float32(np.hypot(1, decibels(wet_db)))
    return fft.irfft(fft.rfft(dry, size) * response, size)[: len(dry)]


def record(
    dry: np.ndarray,
    level_db: float,
    rooms: Sequence[np.ndarray],
    recorder: Recorder,
    rng: np.random.Generator,
) -> np.ndarray:
    """A random recording of `dry`, about `level_db` from the standard level."""
    samples = len(dry)
    silent = not dry.any()
    sound = noises.unit(dry) * np.float32(decibels(level_db))
    for noise, chance in ((noises.voice, 0.05), (noises.knocks, 0.15)):
        if rng.random() < (0.5 if silent else chance):
            loudness = rng.uniform(-20, 5) if silent else level_db + rng.uniform(-30, -8)
            sound += noise(samples, rng) * np.float32(decibels(loudness))
    room = rooms[int(rng.integers(len(rooms)))]
    wet_db = rng.uniform(recorder.wet_db, recorder.wettest_db)
    sound = reverberate(sound, room, wet_db, microphone(recorder, rng))
    if not silent:
        sound = noises.unit(sound) * np.float32(decibels(level_db))
    for noise, chance in ((noises.hiss, 0.95), (noises.hum, 0.4 if silent else 0.12)):
        if rng.random() < chance:
            if silent:
                loudness = rng.uniform(-50, 2)
            else:
                loudness = level_db + rng.uniform(recorder.noise_db, -14)
            sound += noise(samples, rng) * np.float32(decibels(loudness))
    if rng.random() < recorder.automatic_gain_chance:
        sound = automatic_gain(sound, rng.uniform(0.3, 0.8), rng.uniform(0.2, 1.5))
    if rng.random() < 0.05:
        limit = np.abs(sound).max() * rng.uniform(0.4, 1) + 1e-9
        sound = np.tanh(sound / limit) * limit
    return (sound * STANDARD_LEVEL).astype(np.float32)


def line_out(dry: np.ndarray, level_db: float, rng: np.random.Generator) -> np.ndarray:
    """As from a digital piano's cable: no room, no microphone, and little or no noise."""
    sound = noises.unit(dry) + noises.hiss(len(dry), rng) * decibels(rng.uniform(-120, -45))
    return (sound * decibels(level_db) * STANDARD_LEVEL).astype(np.float32)


def microphone(recorder: Recorder, rng: np.random.Generator) -> np.ndarray:
    """A frequency response in decibels: broad colour, fine ripple, and sometimes a band limit."""
    hz = np.geomspace(25, 8000, 100)
    colour = np.interp(np.linspace(0, 8, 100), range(9), rng.normal(0, 3, 9))
    colour += rng.normal(0, rng.uniform(0, 2.5), 100) + np.linspace(-1, 1, 100) * rng.normal(0, 3)
    if rng.random() < recorder.bass_cut_chance:
        corner = rng.uniform(recorder.bass_cut_hz, 300)
        colour -= 10 * np.log10(1 + (corner / hz) ** rng.choice([4, 8]))
    if rng.random() < 0.15:
        colour -= 10 * np.log10(1 + (hz / rng.uniform(3000, 7500)) ** rng.choice([8, 40]))
    return colour


def automatic_gain(sound: np.ndarray, strength: float, release_seconds: float) -> np.ndarray:
    """Turn loud passages down at once and quiet ones up slowly, as a phone does."""
    block = SAMPLE_RATE // 100
    level = np.pad(sound, (0, -len(sound) % block)).reshape(-1, block).std(axis=1)
    fall = np.arange(len(level)) * 0.01 / release_seconds
    held = np.maximum.accumulate(np.log(level + 0.05 * sound.std() + 1e-12) + fall) - fall
    gain = np.interp(np.arange(len(sound)) / block - 1, range(len(held)), np.exp(-strength * held))
    return noises.unit(sound * gain) * sound.std()
