"""What the models that predict notes share: clips of audio in, events on 90 tracks out."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from pianoscribe.features.front import FrontEnd
from pianoscribe.models.base import Network, Training
from pianoscribe.models.sounds import SoundSettings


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
    feed, scoring = "clips", "events"
    front: ClassVar[FrontEnd]

    @classmethod
    def loss_name(cls, settings: Any) -> str:
        return "negative log-likelihood"

    @property
    def clip_frames(self) -> int:
        return round(self.settings.clip_seconds * self.front.sample_rate / self.front.hop)
