"""Viterbi's search, for the choices that should seldom change."""

import numpy as np


def best_path(scores: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The best state at each step, from (steps, states) scores and (from, to) scores of moves."""
    total, came_from = scores[0], np.zeros(scores.shape, np.int16)
    for step in range(1, len(scores)):
        options = total[:, None] + moves
        came_from[step] = options.argmax(axis=0)
        total = options.max(axis=0) + scores[step]
    path = np.full(len(scores), total.argmax())
    for step in range(len(scores) - 1, 0, -1):
        path[step - 1] = came_from[step, path[step]]
    return path


def steady(scores: np.ndarray, change_cost: float) -> np.ndarray:
    return best_path(scores, change_cost * (np.eye(scores.shape[1]) - 1))
