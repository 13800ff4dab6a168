import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import settings
from project import PARAMS
from ruamel.yaml import YAML
from sounds import RATE, play

from pianoscribe.stages.__main__ import run
from pianoscribe.synthesis.compose import compose

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A folder with a tiny demo corpus and its shards, made by the stages without an engine."""
    folder = tmp_path_factory.mktemp("built")
    demo = PARAMS["corpora"]["demo"] | {"pianos": 2, "seconds": 6}
    YAML().dump(PARAMS | {"corpora": {"demo": demo}}, folder / "params.yaml")
    plan, scratch = folder / "plan", folder / "scratch"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("OMP_NUM_THREADS", "1")
        run(folder / "params.yaml", plan)
        run(plan / "corpus.json", scratch, folder / "corpus")
        run(plan / "shards.json", folder / "corpus/manifest.json", scratch, folder / "shards")
    return folder


@pytest.fixture(scope="session")
def piece():
    """Eight seconds of music and their sound, on a piano that no model has trained on."""
    played = compose(8, np.random.default_rng(5)).sounding()
    return played, play(played, 8)


@pytest.fixture
def recording(piece, tmp_path):
    soundfile.write(tmp_path / "piece.wav", piece[1], RATE)
    return tmp_path / "piece.wav"
