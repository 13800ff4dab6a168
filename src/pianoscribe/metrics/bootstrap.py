"""Intervals from resampling the test pieces. All rows see the same draws, and so are paired."""

from collections.abc import Callable

import numpy as np
import pandas as pd

DRAWS = 2000
Statistic = Callable[[pd.DataFrame, np.ndarray], np.ndarray]
"""From one run's recordings, and (draws, recordings) counts of each, to a value for each draw."""


def weights(pieces: pd.Series) -> np.ndarray:
    """How often each recording is drawn; the first row is the test split as it is."""
    names, which = np.unique(pieces, return_inverse=True)
    drawn = np.random.default_rng(0).multinomial(len(names), [1 / len(names)] * len(names), DRAWS)
    return np.vstack([np.ones(len(names)), drawn])[:, which]


def mean_of(column: str, by_piece: bool = False) -> Statistic:
    """The mean over the recordings that have a value, or over their pieces."""

    def statistic(scores: pd.DataFrame, counts: np.ndarray) -> np.ndarray:
        values = scores.reindex(columns=[column])[column].to_numpy(float)
        weights = np.isfinite(values).astype(float)
        if by_piece:
            _, piece = np.unique(scores["piece"], return_inverse=True)
            weights /= np.bincount(piece, weights)[piece].clip(1)
        with np.errstate(invalid="ignore"):
            return counts @ (weights * np.nan_to_num(values)) / (counts @ weights)

    return statistic


def draws(runs: list[pd.DataFrame], statistic: Statistic) -> np.ndarray:
    """(seeds, 1 + draws)."""
    return np.array([statistic(scores, weights(scores["piece"])) for scores in runs])


def summary(name: str, own: np.ndarray, base: np.ndarray | None) -> dict[str, float]:
    """The mean over seeds with its 95% interval, the seeds' spread, and the paired difference."""

    def with_interval(prefix: str, values: np.ndarray) -> dict[str, float]:
        drawn = values[1:][np.isfinite(values[1:])]
        low, high = np.percentile(drawn, [2.5, 97.5]) if len(drawn) else (np.nan, np.nan)
        return {prefix: values[0], f"{prefix}_low": low, f"{prefix}_high": high}

    difference = own.mean(0) - (np.nan if base is None else base.mean(0))
    spread = {f"{name}_sd": own[:, 0].std(ddof=1) if len(own) > 1 else np.nan}
    return with_interval(name, own.mean(0)) | spread | with_interval(f"{name}_diff", difference)
