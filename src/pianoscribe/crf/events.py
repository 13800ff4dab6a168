"""Sets of events, as (track, start, end) rows."""

import torch
from torch import Tensor


def covered_steps(events: Tensor, frames: int, tracks: int, free_ends: bool = False) -> Tensor:
    """(frames + 1, tracks): whether an event covers the step before each frame, and after the last.

    Raises ValueError for a set that the semi-CRF cannot produce.
    """
    track, start, end = events.T
    outside = (start < -free_ends) | (end >= frames + free_ends) | (start >= frames) | (end < 0)
    if (outside | (start > end) | (track < 0) | (track >= tracks)).any():
        raise ValueError("events must lie within the frames and tracks, with start <= end")
    begin, finish = (start + 1) * tracks + track, (end + 1) * tracks + track
    size, long = (frames + 2) * tracks, start < end
    starts, ends = (torch.bincount(at[long], minlength=size) for at in (begin, finish))
    depth = (starts - ends).view(-1, tracks).cumsum(0)
    # A one-frame event may share a frame with another's start, but not lie inside one.
    if (depth > 1).any() or (depth.flatten() > starts)[begin[~long]].any():
        raise ValueError("events on one track overlap")
    return depth[:-1] > 0
