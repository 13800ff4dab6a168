"""All that a run needs to go on as if it had never stopped."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from pianoscribe.formats.envelope import DamagedFile
from pianoscribe.models.tensorfile import read_tensors, write_tensors

Weights = dict[str, torch.Tensor]


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)
    loss_sum: float = 0.0
    """Of the training losses since the last point of the curve."""
    norms: list[float] = field(default_factory=list)
    """Recent gradient norms, for clipping."""

    @property
    def checks_since_best(self) -> int:
        losses = [point["dev_loss"] for point in self.curve]
        return len(losses) - 1 - losses.index(min(losses)) if losses else 0


@dataclass
class Checkpoint:
    path: Path
    model: torch.nn.Module
    optimizer: torch.optim.Optimizer

    def save(self, progress: Progress, kept: Weights) -> None:
        groups: dict[Any, Weights] = {"model": self.model.state_dict(), "kept": kept}
        groups |= self.optimizer.state_dict()["state"]
        tensors = {f"{g}/{name}": t for g, group in groups.items() for name, t in group.items()}
        write_tensors(self.path, tensors, asdict(progress))

    def restore(self) -> tuple[Progress, Weights]:
        """Load the saved state, if there is a valid one, into the model and the optimiser."""
        if not self.path.exists():
            return Progress(), {}
        try:
            tensors, header = read_tensors(self.path)
        except DamagedFile as error:
            print(f"{error}; training from the start", flush=True)
            return Progress(), {}
        groups: dict[str, Weights] = {}
        for key, tensor in tensors.items():
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = tensor
        self.model.load_state_dict(groups.pop("model"))
        kept = groups.pop("kept", {})
        state = {int(index): moments for index, moments in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        # Fused Adam pairs elements by their place in memory, and the file knows only one layout.
        for parameter, moments in self.optimizer.state.items():
            for name, moment in moments.items():
                if moment.ndim:
                    moments[name] = torch.empty_like(parameter).copy_(moment)
        print(f"resuming at step {header['step']}", flush=True)
        return Progress(**header), kept
