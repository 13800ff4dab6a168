"""Playing a performance on a bank of samples, with a differently set-up piano each time."""

import numba
import numpy as np
from scipy import fft

from pianoscribe.notes import Performance, next_strike
from pianoscribe.sound import SAMPLE_RATE
from pianoscribe.synthesis.piano import LEAD_SECONDS, RATE, Piano, decibels, hertz
from pianoscribe.synthesis.quirks import with_quirks
from pianoscribe.synthesis.strings import ring

VOICE = np.dtype(
    [
        ("first", "i8"),  # Where its sample starts in the piano's sound,
        ("length", "i8"),  # and how long that is.
        ("speed", "f8"),  # Samples read for each one written.
        ("strike", "f8"),  # When the sample starts.
        ("gain", "f8"),
        ("bright", "f8"),  # The gain of the upper band over the lower.
        ("split", "f8"),  # The coefficient of the low-pass that parts them.
        ("decay", "f8"),  # Beyond the sample's own.
        ("damping", "f8"),  # The damper's rate,
        ("damped", "f8"),  # from this time
        ("freed", "f8"),  # until the pedal lifts it again.
        ("restruck", "f8"),  # When the key is struck again.
        ("rise", "f8"),  # The length of the fade-in.
        ("shed", "f8"),  # The most nepers that the new strike takes;
        ("gone", "f8"),  # the rest goes from this time.
    ]
)
"""Times are in output samples, and rates are in nepers for each sample."""
LEAST_CONTRAST_DB, CONTRAST_DB = 32, 46
"""The range of a piano's rise in level over a tenfold rise in velocity."""


def render(
    performance: Performance,
    piano: Piano,
    samples: int,
    rng: np.random.Generator,
    contrast_db: float = CONTRAST_DB,
    quirky: bool = False,
) -> np.ndarray:
    """Dry 16 kHz audio from time zero. Notes struck before that are heard at their proper age."""
    out = np.zeros(samples, np.float32)
    sustain = np.empty((0, 2)) if performance.sustain is None else performance.sustain
    if len(performance.notes):
        played = voices(performance, sustain, piano, contrast_db, rng)
        mix(out, piano.sound, with_quirks(played, performance.notes, rng) if quirky else played)
    level = out.std()
    if len(sustain) and rng.random() < 0.85:
        out += resonance(out, sustain, rng)
    add_thumps(out, sustain.ravel(), level * decibels(rng.uniform(-35, -8)), 250, rng)
    releases = performance.notes.offset[~np.isin(performance.notes.offset, sustain[:, 1])]
    add_thumps(out, releases + 0.03, level * decibels(rng.uniform(-45, -20)), 1500, rng)
    if quirky:  # A key meets its bed at about the time that its hammer meets the string.
        landings = performance.notes.onset + rng.normal(0, 0.008, len(performance.notes))
        add_thumps(out, landings, level * decibels(rng.uniform(-35, -8)), 900, rng)
    return out


def voices(
    performance: Performance,
    sustain: np.ndarray,
    piano: Piano,
    contrast_db: float,
    rng: np.random.Generator,
) -> np.ndarray:
    notes = performance.notes
    pitch, count = notes.pitch, len(notes)

    def by_key(spread: float) -> np.ndarray:
        return rng.normal(0, spread, 128)[pitch]

    softened = np.zeros(count)
    for down, up in [] if performance.soft is None else performance.soft:
        softened[(notes.onset >= down) & (notes.onset < up)] = 1
    # Borrowing a neighbour's sample, transposed, makes other instruments from the same bank.
    wanted = pitch + rng.normal(0, 1.2) + by_key(0.8)
    force = notes.velocity + rng.normal(0, 8) + rng.normal(0, 4, count) - 15 * softened
    distance = np.abs(piano.table[:, 0] - wanted[:, None])
    distance += np.abs(piano.table[:, 1] - force[:, None]) / 15
    source, layer, first, length = piano.table[distance.argmin(axis=1)].T
    stretch = rng.uniform(-4, 14) * ((pitch - 64) / 44) ** 3
    cents = rng.normal(0, 8) + stretch + by_key(rng.choice([1, 2, 3, 7]))
    speed = 2 ** ((pitch - source + cents / 100) / 12) * RATE / SAMPLE_RATE
    contrast = rng.uniform(LEAST_CONTRAST_DB, contrast_db)
    level = contrast * np.log10((notes.velocity + 8) / 127) - 2 * softened
    level += rng.normal(-1, 1.5) * (pitch - 64) / 22 + by_key(1.2)
    damper_seconds = np.interp(pitch, [21, 50, 88], [0.12, 0.055, 0.04]) * rng.lognormal(0, 0.4)
    by_pedal = np.isin(notes.offset, sustain[:, 1])
    damper_seconds *= np.exp(by_key(0.2)) * np.where(by_pedal, rng.uniform(1, 1.7), 1)
    has_damper = pitch < rng.integers(88, 94)
    delay = rng.uniform(-0.015, 0.02) + rng.normal(0, 0.006, count)
    next_press = np.append(sustain[:, 0], np.inf)[np.searchsorted(sustain[:, 0], notes.offset)]
    brightness = ((force - layer) * 0.12).clip(-9, 5) + rng.normal(0, 2) + by_key(1)
    crossover_hz = 1.5 * hertz(pitch) + 300
    decay_per_second = rng.uniform(-0.15, 0.5) + by_key(0.1)

    voice = np.empty(count, VOICE)
    voice["first"], voice["length"], voice["speed"] = first, length, speed
    voice["strike"] = notes.onset * SAMPLE_RATE - LEAD_SECONDS * RATE / speed
    voice["gain"] = decibels(level) / 32767
    voice["bright"] = decibels(brightness)
    voice["split"] = 1 - np.exp(-2 * np.pi * crossover_hz / SAMPLE_RATE)
    voice["decay"] = decay_per_second / SAMPLE_RATE
    voice["damping"] = has_damper / (damper_seconds * SAMPLE_RATE)
    voice["damped"] = np.maximum(notes.offset + delay, notes.onset + 0.03) * SAMPLE_RATE
    voice["freed"] = (next_press + 0.02) * SAMPLE_RATE
    voice["restruck"] = next_strike(notes) * SAMPLE_RATE
    voice["rise"] = 1e-3
    voice["shed"] = voice["gone"] = np.inf
    return voice


@numba.njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def mix(out: np.ndarray, sound: np.ndarray, voices: np.ndarray) -> None:
    """Add each voice: resampled, and split into two bands so that the damper dulls it too."""
    block = 32
    for voice in voices:
        wave = sound[voice.first : voice.first + voice.length]
        begin = max(0, int(np.ceil(voice.strike + 1 / voice.speed)) + 1)
        end = min(len(out), int(voice.strike + (voice.length - 4) / voice.speed))
        low, steepness = 0.0, 1 / voice.rise
        for start in range(begin, end, block):
            damped = max(0.0, min(start, voice.freed) - voice.damped) * voice.damping
            # A hammer that meets a ringing string takes over from most of its motion.
            lost = damped + min(max(0.0, start - voice.restruck) / 400, voice.shed)
            lost += max(0.0, start - voice.gone) / 800
            if lost > 8:
                break
            low_gain = voice.gain * np.exp(-lost - (start - voice.strike) * voice.decay)
            high_gain = low_gain * voice.bright * np.exp(-0.5 * damped)
            for index in range(start, min(start + block, end)):
                position = (index - voice.strike) * voice.speed
                i = np.uint64(position)
                x, one = position - i, np.uint64(1)
                a, b = float(wave[i - one]), float(wave[i])
                c, d = float(wave[i + one]), float(wave[i + one + one])
                curve = 2 * a - 5 * b + 4 * c - d + x * (3 * (b - c) + d - a)
                value = b + 0.5 * x * (c - a + x * curve)
                value *= min((index - voice.strike) * steepness, 1.0)
                low += voice.split * (value - low)
                out[index] += low * low_gain + (value - low) * high_gain


def resonance(dry: np.ndarray, sustain: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The open strings' answer during each press: a long, dark reverberation that the lift ends."""
    length = int(1.5 * SAMPLE_RATE)
    tail = rng.standard_normal(length, np.float32) * np.geomspace(1, 0.1, length, dtype=np.float32)
    tail *= decibels(rng.uniform(-22, -8)) / np.linalg.norm(tail)
    corner = rng.uniform(800, 3000)
    wet = np.zeros_like(dry)
    fade = np.geomspace(1, 0.01, SAMPLE_RATE // 4, dtype=np.float32)
    for down, up in (sustain * SAMPLE_RATE).astype(int).clip(0, len(dry)):
        if up > down:
            target = wet[down : up + len(fade)]
            part = tail[: len(target)]
            size = fft.next_fast_len(len(target) + len(part), real=True)
            dark = 1 / (1 + fft.rfftfreq(size, 1 / SAMPLE_RATE).astype(np.float32) / corner)
            answer = fft.irfft(fft.rfft(dry[down:up], size) * fft.rfft(part, size) * dark, size)
            answer[up - down : len(target)] *= fade[: len(target) - (up - down)]
            target += answer[: len(target)]
    return wet


def add_thumps(
    out: np.ndarray, times: np.ndarray, level: float, highest_hz: float, rng: np.random.Generator
) -> None:
    """Add a wooden knock of about this peak level at each time."""
    starts = (times[(times >= 0) & (times * SAMPLE_RATE < len(out))] * SAMPLE_RATE).astype(int)
    if len(starts):
        hz = np.exp(rng.uniform(np.log(40), np.log(highest_hz), 20))
        thump = ring(hz, rng.uniform(10, 35) + hz / 20, rng.normal(size=20), 0.25, SAMPLE_RATE)
        thump *= level / np.abs(thump).max()
        for start in starts:
            out[start : start + len(thump)] += thump[: len(out) - start] * rng.lognormal(0, 0.4)
