import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import settings
from project import PARAMS
from sounds import RATE, play
from stages import Stages

import pianoscribe
from pianoscribe.synthesis.compose import compose

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A tiny demo corpus and its shards, made by the stages without an engine."""
    corpus = PARAMS["corpora"]["demo"] | {"pianos": 2, "seconds": 6}
    return Stages(tmp_path_factory.mktemp("demo"), PARAMS | {"corpora": {"demo": corpus}}).data()


@pytest.fixture(scope="session")
def built(demo):
    return demo.work


@pytest.fixture(scope="session")
def takes(built):
    """Eight recordings of different pieces, each beside its .mid and .txt."""
    return sorted((built / "corpus").rglob("*.wav"))


@pytest.fixture(scope="session")
def piece():
    """Eight seconds of music and their sound, on a piano that no model has trained on."""
    played = compose(8, np.random.default_rng(5)).sounding()
    return played, play(played, 8)


@pytest.fixture(scope="session")
def clean(piece):
    return pianoscribe.transcribe(piece[1], RATE)


@pytest.fixture
def recording(piece, tmp_path):
    soundfile.write(tmp_path / "piece.wav", piece[1], RATE)
    return tmp_path / "piece.wav"
