"""Files of named tensors with a JSON header, as safetensors: reading one runs no code."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from pianoscribe.errors import PianoscribeError
from pianoscribe.files import write

FORMAT = 1


class DamagedFile(PianoscribeError):
    pass


def write_tensors(path: Path, tensors: Mapping[str, torch.Tensor], header: Any) -> None:
    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    envelope = {"format": FORMAT, "checksum": checksum(plain, header), "header": header}
    write(path, safetensors.torch.save(plain, {"pianoscribe": json.dumps(envelope)}))


def read_tensors(path: Path) -> tuple[dict[str, torch.Tensor], Any]:
    path.stat()
    try:
        with safetensors.safe_open(path, "pt") as file:
            envelope = json.loads((file.metadata() or {})["pianoscribe"])
            names = file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
        if envelope["format"] > FORMAT:
            raise PianoscribeError(f"{path}: written by a newer pianoscribe; upgrade")
        if envelope["checksum"] != checksum(tensors, envelope["header"]):
            raise ValueError("its checksum is wrong")
    except (safetensors.SafetensorError, KeyError, ValueError, OSError) as error:
        raise DamagedFile(f"{path}: damaged, or not a pianoscribe file ({error})") from error
    return tensors, envelope["header"]


def checksum(tensors: Mapping[str, torch.Tensor], header: Any) -> int:
    total = zlib.crc32(json.dumps(header).encode())
    for name, tensor in sorted(tensors.items()):
        total = zlib.crc32(name.encode() + tensor.numpy().tobytes(), total)
    return total
