"""Finding a model by name, and keeping a trained one in a file."""

import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.framed import features_of
from pianoscribe.models.base import Network
from pianoscribe.models.tensorfile import read_tensors, write_tensors


def model_class(name: object) -> type[Network]:
    module = f"pianoscribe.models.{name}"
    known = re.fullmatch(r"[a-z]\w*", str(name)) and find_spec(module)
    if not known or not hasattr(import_module(module), "Model"):
        raise PianoscribeError(f"there is no model {name!r} in pianoscribe/models")
    return import_module(module).Model


def save_model(model: Network, path: Path) -> None:
    header = {
        "settings": model.settings.model_dump(),
        "features": model.features.model_dump(),
        "thresholds": model.thresholds,
    }
    write_tensors(path, model.state_dict(), header)


def load_model(path: Path) -> Network:
    weights, header = read_tensors(path)
    if "settings" not in header:
        raise PianoscribeError(f"{path}: a checkpoint, not a finished model")
    cls = model_class(header["settings"]["model"])
    model = cls(cls.Settings(**header["settings"]), features_of(header["features"]))
    model.load_state_dict(weights)
    model.thresholds = header["thresholds"]
    return model.eval()
