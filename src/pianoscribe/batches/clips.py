"""Batches of short clips with their events, for the models that predict notes."""

from pathlib import Path

import numpy as np
import soxr

from pianoscribe.batches.order import Order
from pianoscribe.batches.sounds import Sounds, labels
from pianoscribe.errors import PianoscribeError
from pianoscribe.features.front import FrontEnd
from pianoscribe.models.events import EventNetwork
from pianoscribe.notes import KEYS, LOWEST_PITCH, SOFT, SUSTAIN, TRACKS, Performance, on_keyboard
from pianoscribe.shards import Shard
from pianoscribe.sound import SAMPLE_RATE


class ClipBatches:
    """Without `sounds`, clips are cut from the shards as they are."""

    def __init__(
        self,
        shards: list[Shard],
        seed: int,
        clips: int,
        frames: int,
        front: FrontEnd,
        sounds: Sounds | None,
    ) -> None:
        self.shards, self.seed, self.clips, self.frames = shards, seed, clips, frames
        self.front, self.sounds = front, sounds
        self.stride = round(frames * front.hop * SAMPLE_RATE / front.sample_rate)
        self.order = Order([-(-len(shard.audio) // self.stride) for shard in shards], seed)

    def __len__(self) -> int:
        return -(-self.order.total // self.clips)

    def __getitem__(self, step: int) -> dict[str, np.ndarray]:
        """`input` and `known` by clip; `events`, `remainders` and `velocity` by event.

        An event's track counts through the whole batch: 90 times its clip, plus its own.
        """
        front, rng = self.front, np.random.default_rng([self.seed, step])
        needed = (self.frames - 1) * front.hop + 2 * front.reach
        samples = -(-needed * SAMPLE_RATE // front.sample_rate)
        inputs, targets = [], []
        for clip, (recording, item) in enumerate(self.order.draw(step, self.clips)):
            shard, start = self.shards[recording], item * self.stride
            if self.sounds:
                sound, played = self.sounds.draw(shard, start, samples, rng)
            else:
                start += int(rng.integers(-self.stride // 2, self.stride // 2))
                sound = shard.samples(start, start + samples)
                played = labels(shard).excerpt(start / SAMPLE_RATE, (start + samples) / SAMPLE_RATE)
            if front.sample_rate != SAMPLE_RATE:
                sound = soxr.resample(np.pad(sound, (0, 1)), SAMPLE_RATE, front.sample_rate)
            inputs.append(front(sound[:needed]))
            played = played.excerpt(front.reach / front.sample_rate, np.inf)
            targets.append(events_of(played, self.frames, front.sample_rate / front.hop))
            targets[-1]["events"][:, 0] += clip * TRACKS
        joined = {name: np.concatenate([t[name] for t in targets]) for name in targets[0]}
        return {"input": np.stack(inputs), **joined}


def batches(
    model: EventNetwork, shards: list[Shard], seed: int, training: bool, library: Path | None
) -> ClipBatches:
    settings = model.settings
    if training and settings.mix.sampled and not library:
        raise PianoscribeError("`mix.sampled` needs the library: put the row under `shipping`")
    sounds = Sounds(settings, library) if training and settings.augment else None
    return ClipBatches(shards, seed, settings.batch, model.clip_frames, model.front, sounds)


def events_of(played: Performance, frames: int, frame_rate: float) -> dict[str, np.ndarray]:
    """Round to frames. An event cut by the clip's edge starts at -1 or ends at `frames`.

    Each event lasts at least one step, and of two that start in one frame the later is kept.
    """
    notes = on_keyboard(played.notes)
    rows = [
        np.column_stack([notes.pitch - LOWEST_PITCH, notes.onset, notes.offset, notes.velocity])
    ]
    known = np.arange(TRACKS) < KEYS
    for number, pedal in ((SUSTAIN, played.sustain), (SOFT, played.soft)):
        if pedal is not None:
            known[number] = True
            rows.append(np.column_stack([np.full(len(pedal), number), pedal, np.zeros(len(pedal))]))
    table = np.concatenate(rows)
    table = table[np.lexsort((table[:, 1], table[:, 0]))]
    track, times = table[:, 0].astype(int), table[:, 1:3] * frame_rate
    start, end = np.rint(times).astype(int).T
    end = np.maximum(end, start + 1)
    end[:-1] = np.where(np.diff(track), end[:-1], np.minimum(end[:-1], start[1:]))
    keep = (start < end) & (end >= 0) & (start < frames)
    return {
        "events": np.column_stack([track, start.clip(-1), end.clip(None, frames)])[keep],
        "remainders": (times - np.column_stack([start, end]))[keep].astype(np.float32),
        "velocity": table[keep, 3].astype(np.float32),
        "known": known,
    }
