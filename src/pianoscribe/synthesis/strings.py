"""Invented pianos: stiff strings that beat in unison, a felt hammer and a soundboard."""

import numpy as np

from pianoscribe.synthesis.piano import LEAD_SECONDS, RATE, Piano, decibels, hertz

PITCHES = range(21, 109, 3)
VELOCITIES = (35, 70, 105)
HIGHEST_HZ = 8500
BLOCK = 400


def invent_piano(seed: int, pitches: range = PITCHES) -> Piano:
    """Each seed gives another instrument."""
    rng = np.random.default_rng([seed, 88])
    stiffness, sustain = rng.lognormal(0, 0.35), rng.lognormal(0, 0.3)
    hardness, roll_off = rng.lognormal(0, 0.3), rng.uniform(1.3, 2.3)
    lowest_hz, thump_db = rng.uniform(70, 170), rng.uniform(-20, -8)
    board_hz, board_db = np.geomspace(25, 9000, 40), rng.normal(0, 3, 40)
    case_hz = np.exp(rng.uniform(np.log(50), np.log(3000), 60))
    samples = []
    for pitch in pitches:
        seconds = np.interp(pitch, [21, 60, 108], [7, 5.5, 2])
        inharmonicity = np.exp(np.interp(pitch, [21, 45, 108], np.log([2.5e-4, 1.2e-4, 1.6e-2])))
        inharmonicity *= stiffness * rng.lognormal(0, 0.1)
        n = np.arange(1, 90)
        hz = hertz(pitch) * n * np.sqrt((1 + inharmonicity * n**2) / (1 + inharmonicity))
        n, hz = n[hz < HIGHEST_HZ], hz[hz < HIGHEST_HZ]
        level = (np.abs(np.sin(np.pi * n / rng.uniform(7.3, 9))) + 0.08) / n**0.7
        level *= decibels(np.interp(hz, board_hz, board_db) + rng.normal(0, 3, len(n)))
        level /= np.sqrt(1 + (lowest_hz / hz) ** 5)
        # A prompt sound that dies fast, and two strings slightly apart that ring on.
        decay = (0.3 + hertz(pitch) / 900 + hz / 2600) * rng.lognormal(0, 0.25, len(n)) / sustain
        decays = np.concatenate([decay * rng.uniform(3, 6), decay, decay * 1.3])
        partials = np.concatenate([hz * 2 ** (c / 1200) for c in (0, *rng.normal(0, 0.9, 2))])
        levels = np.concatenate([level * rng.lognormal(m, 0.3, len(n)) for m in (0, -1.5, -2)])
        levels = levels * np.exp(1j * np.tile(rng.uniform(0, 2 * np.pi, len(n)), 3))
        knock = rng.normal(size=60) * (1 + case_hz / 400) ** -0.8
        thump = ring(case_hz, 12 + case_hz / 40, knock, 0.4)
        thump *= decibels(thump_db + (pitch - 60) * 0.3) / np.abs(thump).max()
        for velocity in VELOCITIES:
            corner = hardness * 900 * 2 ** ((pitch - 60) / 26 + (velocity - 70) / 45)
            felt = (1 + (partials / corner) ** 2) ** (-roll_off / 2)
            wave = ring(partials, decays, levels * felt, seconds)
            wave[: len(thump)] += thump * np.abs(wave).max()
            rise = round(RATE * np.interp(pitch, [21, 108], [0.008, 0.001]))
            wave[:rise] *= np.linspace(0, 1, rise)
            samples.append((pitch, velocity, np.pad(wave, (round(LEAD_SECONDS * RATE), 0))))
    return Piano.of(samples)


def ring(
    hz: np.ndarray, decay: np.ndarray, level: np.ndarray, seconds: float, rate: int = RATE
) -> np.ndarray:
    """A sum of decaying sinusoids. Splitting time into blocks makes it one matrix product."""
    pole = (2j * np.pi * hz - decay) / rate
    starts = np.arange(0, seconds * rate, BLOCK)[:, None]
    coarse = level * np.exp(np.maximum(starts * pole.real, -30) + 1j * starts * pole.imag)
    fine = np.exp(pole[:, None] * np.arange(BLOCK))
    left, right = np.hstack([coarse.real, coarse.imag]), np.vstack([fine.imag, fine.real])
    return (left.astype(np.float32) @ right.astype(np.float32)).ravel()
