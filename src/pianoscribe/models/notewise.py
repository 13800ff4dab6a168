"""What the models of notes share: passages of a performance in, and no audio."""

from abc import abstractmethod

from pydantic import PositiveInt

from pianoscribe.models.base import Network, Training
from pianoscribe.notes import Performance

COLUMNS = ("onset", "offset", "pitch", "velocity")
"""Along the last axis of a batch's `notes`."""


class NoteSettings(Training):
    passage_notes: PositiveInt = 128


class NoteNetwork(Network):
    feed, scoring = "notes", "measures"

    @abstractmethod
    def measure(self, performance: Performance) -> dict[str, float]:
        """The model's own scores on one performance. The tables give their means."""
