"""What the models that predict notes share: clips of audio in, events on 90 tracks out."""

from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.front import FrontEnd
from pianoscribe.models.base import Network, Training
from pianoscribe.settings import Share
from pianoscribe.shards import Shard
from pianoscribe.synthesis.render import CONTRAST_DB, LEAST_CONTRAST_DB
from pianoscribe.training.clips import ClipBatches
from pianoscribe.training.sounds import Mix, Sounds


class EventSettings(Training):
    clip_seconds: Annotated[float, Field(ge=0.5, le=60)] = 3.0
    augment: bool = False
    mix: Mix = Mix()
    phone: Share = 0.0
    contrast_db: Annotated[float, Field(ge=LEAST_CONTRAST_DB, le=80)] = CONTRAST_DB

    @model_validator(mode="after")
    def mixable(self) -> Self:
        if (total := sum(self.mix.model_dump().values())) > 1 + 1e-9:
            raise ValueError("the shares of `mix` add up to more than 1")
        if (total or self.phone) and not self.augment:
            raise ValueError("`mix` and `phone` need `augment: true`")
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
        sounds = None
        if training and settings.augment:
            sounds = Sounds(settings.mix, library, settings.phone, settings.contrast_db)
        return ClipBatches(shards, seed, settings.batch, self.clip_frames, self.front, sounds)
