"""The semi-CRF layer beside transkun's

691 frames by 90 tracks of random float32 scores, with 20 events on each track, on all cores: the
median of five calls after a first.
"""

import subprocess
from pathlib import Path

import torch

from benchmarks.measure import Peers, Rows, call
from pianoscribe.crf.general import SemiCRF
from pianoscribe.crf.linear import LinearSemiCRF

FRAMES, TRACKS = 691, 90
SPANS = [(start, start + 12) for start in range(5, 665, 33)]
PEER = f"""
import statistics, timeit, torch
from transkun.CRF import NeuralSemiCRFInterval as CRF
scores = [torch.randn({FRAMES}, {FRAMES}, {TRACKS}), torch.randn({FRAMES - 1}, {TRACKS})]
learnt = [x.clone().requires_grad_() for x in scores]
for step in (
    lambda: torch.autograd.grad(CRF(*learnt).logProb([{SPANS}] * {TRACKS}).sum(), learnt),
    lambda: CRF(*scores).decode(),
):
    print(statistics.median(timeit.repeat(step, number=1, repeat=6)[1:]))
"""


def times(layer: type, *shapes: tuple[int, ...]) -> list[float]:
    scores = [torch.randn(*shape, TRACKS, requires_grad=True) for shape in shapes]
    events = torch.tensor([(track, *span) for track in range(TRACKS) for span in SPANS])
    return [
        call(lambda: torch.autograd.grad(layer(*scores).log_likelihood(events).sum(), scores), 5),
        call(lambda: layer(*scores).viterbi(), 5),
    ]


def run(folder: Path, peers: Peers) -> Rows:
    frames, steps = (FRAMES,), (FRAMES - 1,)
    found = {
        "general": times(SemiCRF, (FRAMES, FRAMES), steps),
        "linear": times(LinearSemiCRF, frames, frames, steps, steps),
    }
    if where := peers.get("transkun"):
        printed = subprocess.check_output([where / "python", "-c", PEER], text=True)
        found["transkun"] = [float(word) for word in printed.split()[-2:]]
    rows = []
    for layer, seconds in found.items():
        row = {"Layer": layer}
        for index, task in enumerate(("Loss and gradient", "Decoding")):
            row[f"{task}, ms"] = f"{1000 * seconds[index]:.2f}"
            if "transkun" in found:
                row[f"{task}, times as fast"] = f"{found['transkun'][index] / seconds[index]:.1f}"
        rows.append(row)
    return rows
