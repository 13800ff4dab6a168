"""Training Wang's CNN

Whole steps of 256 frames at the paper's size, on all cores and random input, each version in a
process of its own. The plain one runs each window alone, with PyTorch's default settings.
"""

import subprocess
import sys
from pathlib import Path

import torch

from benchmarks.measure import Peers, Rows, call
from benchmarks.plain_cnn import plain_copy, windows
from pianoscribe.models.cnn import Model
from pianoscribe.params.load import load_params
from pianoscribe.params.rows import row
from pianoscribe.training import machine
from pianoscribe.training.optimizer import Optimizer


def frames_a_second(version: str) -> float:
    layout = load_params(Path("params.yaml")).layout
    cnn = row(layout, "cnn", "maps")
    model = Model(cnn.settings, cnn.features)
    batch = {"cqt": torch.rand(32, 14, 252), "roll": torch.rand(32, 8, 88) < 0.05}
    plain, alone = plain_copy(model), windows(batch["cqt"], 7)
    optimizer = torch.optim.Adam(plain.parameters()) if version == "plain" else Optimizer(model)
    if version != "plain":
        machine.set_up(torch.get_num_threads())

    def step() -> None:
        if version == "plain":
            loss = (plain(alone).sigmoid() - batch["roll"].flatten(0, 1).float()).square().mean()
        else:
            with torch.autocast("cpu", enabled=version == "bfloat16"):
                loss = model.loss(batch)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return 256 / call(step, 9)


def run(folder: Path, peers: Peers) -> Rows:
    versions = ["plain", "float32"]
    if machine.has_bfloat16(torch.device("cpu")):
        versions.append("bfloat16")
    rates = [float(subprocess.check_output([sys.executable, "-m", __name__, v])) for v in versions]
    return [
        {"Version": version, "Frames a second": f"{rate:.0f}", "Ratio": f"{rate / rates[0]:.1f}"}
        for version, rate in zip(versions, rates, strict=True)
    ]


if __name__ == "__main__":
    print(frames_a_second(sys.argv[1]))
