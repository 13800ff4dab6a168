"""The one training loop."""

import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from pianoscribe.batches.base import Batches
from pianoscribe.errors import PianoscribeError
from pianoscribe.models.base import Batch, Network, Training
from pianoscribe.progress import progress_bar
from pianoscribe.training.checkpoint import Checkpoint, Progress
from pianoscribe.training.gradients import loss_of, set_gradients
from pianoscribe.training.optimizer import Optimizer

SAVE_SECONDS = 60
RECENT_NORMS = 200
MOST_WARM_UP_STEPS, DECAYING_SHARE, RISING_SHARE = 100, 0.6, 0.2


class Diverged(PianoscribeError):
    def __init__(self, progress: Progress) -> None:
        super().__init__(f"diverged at step {progress.step}")
        self.progress = progress


def train(
    model: Network, data: Batches, dev: Batches, seed: int, checkpoint_file: Path
) -> Progress:
    """Train to the budget or until the dev loss stalls, and leave the kept weights in `model`."""
    settings: Training = model.settings
    device = next(model.parameters()).device
    epoch = -(-len(data) // settings.side_by_side)
    budget = settings.steps or math.ceil((settings.epochs or 0) * epoch)
    check_every = settings.check_every or epoch
    optimizer = Optimizer(model)
    checkpoint = Checkpoint(checkpoint_file, model, optimizer)
    progress, kept = checkpoint.restore()
    name = checkpoint_file.name.split(".")[0]
    bar = progress_bar(desc=name, total=budget, initial=progress.step, unit="step")
    saved = time.monotonic()
    remaining = range(progress.step * settings.side_by_side, budget * settings.side_by_side)
    loaded = load(data, remaining, settings.workers, device)
    for batches in zip(*[loaded] * settings.side_by_side, strict=True):
        if settings.patience and progress.checks_since_best >= settings.patience:
            break
        reseed(seed, progress.step, device)
        share = schedule(settings.schedule, progress.step, budget)
        for group in optimizer.param_groups:
            group["lr"] = settings.learning_rate * share
        if progress.step >= (1 - settings.settle) * budget:
            freeze_norms(model)
        loss = set_gradients(model, batches)
        if settings.clip_percentile:
            clip(model, progress.norms, settings.clip_percentile)
        optimizer.step()
        progress.step += 1
        progress.loss_sum += loss
        if not math.isfinite(progress.loss_sum):
            raise Diverged(progress)
        bar.update()
        if checked := progress.step % check_every == 0 or progress.step == budget:
            if not math.isfinite(loss := dev_loss(model, dev, device)):
                raise Diverged(progress)
            add_point(progress, loss)
            bar.set_postfix(progress.curve[-1], refresh=False)
            if settings.keep == "last" or progress.checks_since_best == 0:
                kept = {name: value.clone() for name, value in model.state_dict().items()}
        if checked or time.monotonic() - saved > SAVE_SECONDS:
            progress.seconds += time.monotonic() - saved
            saved = time.monotonic()
            checkpoint.save(progress, kept)
    bar.close()
    model.load_state_dict(kept)
    return progress


def load(data: Any, steps: range, workers: int, device: torch.device) -> Iterator[Batch]:
    for batch in DataLoader(data, batch_size=None, sampler=steps, num_workers=workers):
        yield {name: value.to(device, non_blocking=True) for name, value in batch.items()}


def reseed(seed: int, step: int, device: torch.device) -> None:
    """Make dropout a function of the step, so that no generator's state needs saving."""
    state = int(np.random.SeedSequence([seed, step]).generate_state(1)[0])
    seeder = torch.cuda if device.type == "cuda" else torch.default_generator
    seeder.manual_seed(state)


def schedule(kind: str, step: int, budget: int) -> float:
    """The share of the full learning rate at a step."""
    done = (step + 0.5) / budget
    if kind == "decay":
        warm_up = (step + 1) / min(MOST_WARM_UP_STEPS, budget / 10)
        return min(1.0, warm_up, (1 - done) / DECAYING_SHARE)
    if kind == "one-cycle":
        rising, falling = done / RISING_SHARE, (1 - done) / (1 - RISING_SHARE)
        return math.sin(math.pi / 2 * min(rising, falling)) ** 2
    return 1.0


def freeze_norms(model: Network) -> None:
    """Normalise as in use, by the running statistics: those of a few clips vary too much."""
    for module in model.modules():
        if isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
            module.eval()


def clip(model: Network, norms: list[float], percentile: float) -> None:
    """Limit the gradient's norm to a percentile of the recent ones."""
    limit = float(np.percentile(norms, percentile)) if norms else math.inf
    norms.append(torch.nn.utils.clip_grad_norm_(model.parameters(), limit, foreach=True).item())
    del norms[:-RECENT_NORMS]


def dev_loss(model: Network, dev: Batches, device: torch.device) -> float:
    steps = range(min(len(dev), model.settings.dev_batches or len(dev)))
    model.eval()
    with torch.no_grad():
        losses = [loss_of(model, batch).item() for batch in load(dev, steps, 0, device)]
    model.train()
    return float(np.mean(losses))


def add_point(progress: Progress, loss: float) -> None:
    steps = progress.step - (progress.curve[-1]["step"] if progress.curve else 0)
    point = {"step": progress.step, "train_loss": progress.loss_sum / steps, "dev_loss": loss}
    progress.curve.append(point)
    progress.loss_sum = 0.0
