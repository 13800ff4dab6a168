"""Adam, or Muon on the hidden matrices with Adam on the rest."""

from typing import Any

import torch

from pianoscribe.models.base import Network

MOMENTUM = 0.95
QUINTIC = (3.4445, -4.7750, 2.0315)
"""Jordan et al.'s coefficients, which push every singular value near 1 in five iterations."""


class Optimizer(torch.optim.Adam):
    """Adam, but a matrix that Muon takes steps along its momentum made nearly orthogonal.

    That step is scaled to the size of Adam's, so that both share one learning rate.
    """

    def __init__(self, model: Network) -> None:
        super().__init__(model.parameter_groups(), fused=True)
        self.matrices = set(model.hidden_matrices() if model.settings.optimizer == "muon" else ())

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in (p for p in group["params"] if p in self.matrices):
                gradient, matrix.grad = matrix.grad, None  # Adam passes over it now.
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(gradient))
                self.state[matrix].setdefault("step", torch.zeros(()))
                direction = gradient.lerp(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
                update = orthogonal(direction.flatten(1))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                scale = 0.2 * max(update.shape) ** 0.5
                matrix.sub_(update.reshape(matrix.shape), alpha=group["lr"] * scale)
        super().step()


def orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    a, b, c = QUINTIC
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
