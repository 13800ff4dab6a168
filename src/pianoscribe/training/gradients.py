"""The loss and its gradients, in the precision that the hardware allows."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch

from pianoscribe.models.base import Batch, Network, Training
from pianoscribe.training.machine import has_bfloat16, set_up


def set_gradients(model: Network, batches: Sequence[Batch]) -> float:
    """Leave the gradients of the batches' mean loss in the model, and return that loss.

    Each batch has a thread, and their gradients are added in a fixed order.
    """
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]

    def differentiate(batch: Batch) -> tuple[float, Sequence[torch.Tensor]]:
        loss = loss_of(model, batch) / len(batches)
        gradients = torch.autograd.grad(loss, parameters, materialize_grads=True)
        return loss.item(), gradients

    others = helpers(len(batches) - 1).map(differentiate, batches[1:]) if batches[1:] else ()
    losses, gradients = zip(differentiate(batches[0]), *others, strict=True)
    for parameter, first, *rest in zip(parameters, *gradients, strict=True):
        # Fused Adam pairs elements by their place in memory, so the layouts must agree.
        parameter.grad = torch.empty_like(parameter).copy_(sum(rest, first))
    return sum(losses)


@cache
def helpers(count: int) -> ThreadPoolExecutor:
    """Threads that last, because each keeps its own compiled convolutions."""
    return ThreadPoolExecutor(count, initializer=set_up, initargs=(torch.get_num_threads(),))


def loss_of(model: Network, batch: Batch) -> torch.Tensor:
    device = next(model.parameters()).device
    with torch.autocast(device.type, torch.bfloat16, uses_bfloat16(model.settings, device)):
        return model.loss(batch)


def uses_bfloat16(settings: Training, device: torch.device) -> bool:
    return settings.precision == "auto" and has_bfloat16(device)
