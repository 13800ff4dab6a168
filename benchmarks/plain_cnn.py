"""Wang's CNN as one would first write it in PyTorch: each window is an example of its own."""

import torch
from torch import nn

from pianoscribe.models import cnn


def plain_copy(model: cnn.Model) -> nn.Sequential:
    """The same network and weights, from (batch, 1, window, bins) normalised windows to logits."""
    settings, filters = model.settings, model.settings.filters
    layers: list[nn.Module] = []
    kernels = (model.first.weight.permute(0, 3, 2, 1), model.second.weight)
    for kernel, trained in zip(kernels, model.norms, strict=True):
        convolution = nn.Conv2d(kernel.shape[1], filters, kernel.shape[2:], bias=False)
        convolution.load_state_dict({"weight": kernel})
        norm = nn.BatchNorm2d(filters)
        norm.load_state_dict(trained.state_dict())
        layers += [convolution, norm, nn.ReLU(), nn.MaxPool2d((1, 3)), nn.Dropout(settings.dropout)]
    layers.append(nn.Flatten())
    for trained in (*model.dense, model.output):
        weight = trained.weight
        if trained is model.dense[0]:  # Ours flattens the filters last, and nn.Flatten first.
            weight = weight.unflatten(1, (-1, filters)).transpose(1, 2).flatten(1)
        linear = nn.Linear(*reversed(weight.shape))
        linear.load_state_dict({"weight": weight, "bias": trained.bias})
        layers += [linear, nn.ReLU(), nn.Dropout(settings.dropout)]
    return nn.Sequential(*layers[:-2])


def windows(normalised: torch.Tensor, size: int) -> torch.Tensor:
    """(runs, frames, bins) to each of its windows."""
    return normalised.unfold(1, size, 1).transpose(2, 3).flatten(0, 1)[:, None].contiguous()
