"""The notation model. It reads a performance's notes, and says how each is written.

Notes are pooled into chords, over which convolutions and a BiLSTM find the beats, metre and key.
What they find goes back to each note, for its staff, voice, length and spelling.
"""

from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from pianoscribe.features.framed import Features
from pianoscribe.formats.settings import Share
from pianoscribe.models.base import Batch, Network, Training
from pianoscribe.notation.features import CHORD_FEATURES, NOTE_FEATURES
from pianoscribe.notation.outputs import OF_CHORDS, OF_NOTES

WEIGHTS = {"beat": 2.0, "downbeat": 3.0, "staff": 1.5, "period": 0.5, "key": 0.3, "spelling": 0.3}
"""In the loss; the other choices weigh `OTHER_WEIGHT`."""
OTHER_WEIGHT = 0.5
UNKNOWN = -1


class NotationSettings(Training):
    chords: Annotated[int, Field(ge=16)] = 192
    width: Annotated[int, Field(ge=16, multiple_of=8)] = 192
    layers: PositiveInt = 2
    shares: dict[str, Share] = {}


class Block(nn.Module):
    """A residual convolution along (batch, steps, width)."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.norm, self.write = nn.LayerNorm(width), nn.Linear(width, width)
        self.look = nn.Conv1d(width, width, 3, padding=dilation, dilation=dilation)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.write(self.look(self.norm(x).transpose(1, 2)).transpose(1, 2).relu())


class Memory(nn.Module):
    """A residual BiLSTM."""

    def __init__(self, width: int) -> None:
        super().__init__()
        units = 2 * width // 3
        self.norm, self.write = nn.LayerNorm(width), nn.Linear(2 * units, width)
        self.lstm = nn.LSTM(width, units, batch_first=True, bidirectional=True)
        with torch.no_grad():
            for name in ("bias_ih_l0", "bias_ih_l0_reverse"):
                self.lstm.get_parameter(name)[units : 2 * units] = 1.5  # It starts by remembering.

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            remembered, _ = self.lstm(self.norm(x).float())
        return x + self.write(remembered)


class Model(Network):
    Settings = NotationSettings
    feed = scoring = "notation"
    needs = "scores"
    exports = True

    def __init__(self, settings: NotationSettings, features: Features) -> None:
        super().__init__(settings, features)
        width, narrow = settings.width, 3 * settings.width // 8
        self.read_notes = nn.Sequential(nn.Linear(NOTE_FEATURES, narrow), Block(narrow, 1))
        self.to_chords = nn.Sequential(nn.Linear(narrow, width), nn.ReLU())
        self.read_chords = nn.Linear(CHORD_FEATURES, width)
        memories = [Memory(width) for _ in range(settings.layers)]
        self.trunk = nn.Sequential(Block(width, 1), *memories, Block(width, 2), nn.LayerNorm(width))
        self.to_notes = nn.Linear(width, narrow)
        self.write_notes = nn.Sequential(*(Block(narrow, d) for d in (1, 3)), nn.LayerNorm(narrow))
        self.chord_head = nn.Linear(width, sum(OF_CHORDS.values()))
        self.note_head = nn.Linear(narrow, sum(OF_NOTES.values()))

    def forward(
        self, chords: Tensor, notes: Tensor, chord_of_note: Tensor
    ) -> tuple[Tensor, Tensor]:
        """(passages, chords, features), and all their notes in one row with each one's chord."""
        each = self.read_notes(notes[None])[0]
        sent, x = self.to_chords(each), self.read_chords(chords)
        places = chord_of_note[:, None].expand_as(sent)
        pooled = torch.zeros_like(x, dtype=sent.dtype).flatten(0, 1).scatter_add(0, places, sent)
        x = self.trunk(x + 0.5 * pooled.view_as(x))
        each = each + self.to_notes(x).flatten(0, 1).index_select(0, chord_of_note)
        return self.chord_head(x).float(), self.note_head(self.write_notes(each[None])[0]).float()

    @classmethod
    def loss_name(cls, settings: Any) -> str:
        return "cross-entropy"

    def loss(self, batch: Batch) -> Tensor:
        of_chords, of_notes = self(batch["chords"], batch["notes"], batch["chord_of_note"])
        total = of_notes.new_zeros(())
        for scores, sizes in ((of_chords.flatten(0, 1), OF_CHORDS), (of_notes, OF_NOTES)):
            for name, choice in zip(sizes, scores.split(list(sizes.values()), 1), strict=True):
                losses = F.cross_entropy(
                    choice, batch[name], ignore_index=UNKNOWN, reduction="none"
                )
                total = total + WEIGHTS.get(name, OTHER_WEIGHT) * losses.mean()
        return total

    def hidden_matrices(self) -> list[nn.Parameter]:
        heads = (self.chord_head.weight, self.note_head.weight)
        return [p for p in self.parameters() if p.ndim > 1 and all(p is not h for h in heads)]
