"""What the models that predict notes share: clips of audio in, events on 90 tracks out."""

from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.front import FrontEnd
from pianoscribe.models.base import Network, Training
from pianoscribe.shards import Shard
from pianoscribe.training.clips import ClipBatches
from pianoscribe.training.sounds import Sounds, SoundSettings


class EventSettings(Training, SoundSettings):
    clip_seconds: Annotated[float, Field(ge=0.5, le=60)] = 3.0
    augment: bool = False

    @model_validator(mode="after")
    def augmented(self) -> Self:
        mixed = any(self.mix.model_dump().values())
        if (mixed or self.phone or self.line_out or self.cut) and not self.augment:
            raise ValueError("`mix`, `phone`, `line_out` and `cut` need `augment: true`")
        if self.fade and not self.cut:
            raise ValueError("`fade` needs `cut`")
        return self


class EventNetwork(Network):
    front: ClassVar[FrontEnd]

    @property
    def clip_frames(self) -> int:
        return round(self.settings.clip_seconds * self.front.sample_rate / self.front.hop)

    def batches(
        self, shards: list[Shard], seed: int, training: bool, library: Path | None = None
    ) -> ClipBatches:
        settings = self.settings
        if training and settings.mix.sampled and not library:
            raise PianoscribeError("`mix.sampled` needs the library: put the row under `shipping`")
        sounds = Sounds(settings, library) if training and settings.augment else None
        return ClipBatches(shards, seed, settings.batch, self.clip_frames, self.front, sounds)
