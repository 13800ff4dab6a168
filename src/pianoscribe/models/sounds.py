"""The settings by which `batches.sounds` augments and renders an event model's clips."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from pianoscribe.formats.settings import Section, Share


class Mix(Section):
    """The share of clips from each source; the corpus gives the rest."""

    sampled: Share = 0.0
    invented: Share = 0.0
    no_piano: Share = 0.0

    @model_validator(mode="after")
    def fits(self) -> Self:
        if sum(self.model_dump().values()) > 1 + 1e-9:
            raise ValueError("the shares add up to more than 1")
        return self


class SoundSettings(Section):
    """docs/experiments.md explains them."""

    mix: Mix = Mix()
    phone: Share = 0.0
    line_out: Share = 0.0
    cut: Share = 0.0
    fade: Share = 0.0
    quirks: Share = 0.0
    virtuosic: Share = 0.0
    lone_notes: Share = 0.0
    wettest_db: Annotated[float, Field(ge=-7, le=30)] = 5.0
    contrast_db: Annotated[float, Field(ge=32, le=80)] = 46
