"""Looking along the frames of (frames, tracks) arrays, and picking onsets from them."""

import numpy as np

from pianoscribe.transcription.channels import ATTRIBUTES, ONSET_REMAINDER, VELOCITY


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def earlier(x: np.ndarray, frames: int = 1) -> np.ndarray:
    """`x` as it was some frames before each, and zero beyond its ends."""
    shifted = np.zeros_like(x)
    if frames > 0:
        shifted[frames:] = x[:-frames]
    else:
        shifted[:frames] = x[-frames:]
    return shifted


def around(x: np.ndarray) -> np.ndarray:
    """The sum of each frame and its two neighbours."""
    return earlier(x) + x + earlier(x, -1)


def is_peak(x: np.ndarray) -> np.ndarray:
    return (x > earlier(x)) & (x >= earlier(x, -1))


def pick_onsets(
    probability: np.ndarray, outputs: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Onsets with enough probability within a frame, that probability, and attributes by it."""
    mass = around(probability)
    starts = is_peak(probability) & (mass > threshold)
    frame, track = starts.nonzero()
    near = (frame + np.arange(-1, 2)[:, None]).clip(0, len(starts) - 1)
    weights = probability[near, track] / probability[near, track].sum(0)
    velocities = outputs[near, track, VELOCITY]
    remainders = outputs[near, track, ONSET_REMAINDER] + near - frame
    attributes = outputs[..., ATTRIBUTES].copy()
    attributes[frame, track, VELOCITY] = (weights * velocities).sum(0)
    attributes[frame, track, ONSET_REMAINDER] = (weights * remainders).sum(0)
    return starts, mass.clip(0, 1), attributes
