"""Wang's frame metrics, from counts that are pooled over recordings."""

import numpy as np

THRESHOLDS = np.arange(1, 100) / 100
PAPER_THRESHOLD = 0.5
COUNTS = ("hits", "false", "missed")


def counts(probability: np.ndarray, roll: np.ndarray) -> np.ndarray:
    """(thresholds, 3): true positives, false positives and false negatives."""
    passed = np.ceil(probability.astype(np.float64) * 100).astype(np.int64).clip(1, 100) - 1
    table = np.bincount((2 * passed + roll).ravel(), minlength=200).reshape(100, 2)
    false, hits = table[::-1].cumsum(axis=0)[::-1][1:].T
    return np.column_stack([hits, false, roll.sum() - hits]).astype(np.int64)


def at(threshold: float) -> int:
    return int(np.abs(THRESHOLDS - threshold).argmin())


def measures(counted: np.ndarray) -> dict[str, np.ndarray]:
    """From counts along the last axis. Accuracy is TP / (TP + FP + FN), as Table 1 has it."""
    hits, false, missed = np.moveaxis(counted, -1, 0)
    return {
        "precision": hits / np.maximum(hits + false, 1),
        "recall": hits / np.maximum(hits + missed, 1),
        "f1": 2 * hits / np.maximum(2 * hits + false + missed, 1),
        "accuracy": hits / np.maximum(hits + false + missed, 1),
    }
