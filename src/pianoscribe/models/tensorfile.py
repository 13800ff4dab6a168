"""Files of named tensors with a JSON header, as safetensors: reading one runs no code."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from pianoscribe.formats import envelope
from pianoscribe.formats.files import write


def write_tensors(path: Path, tensors: Mapping[str, torch.Tensor], header: Any) -> None:
    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    sealed = {"format": envelope.FORMAT, "checksum": checksum(plain, header), "header": header}
    write(path, safetensors.torch.save(plain, {"pianoscribe": json.dumps(sealed)}))


def read_tensors(path: Path) -> tuple[dict[str, torch.Tensor], Any]:
    path.stat()
    try:
        with safetensors.safe_open(path, "pt") as file:
            sealed = json.loads((file.metadata() or {})["pianoscribe"])
            names = file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
        envelope.check_version(path, sealed["format"])
        envelope.check_sum(path, sealed["checksum"], checksum(tensors, sealed["header"]))
    except (safetensors.SafetensorError, KeyError, ValueError, OSError) as error:
        raise envelope.DamagedFile(path, error) from error
    return tensors, sealed["header"]


def checksum(tensors: Mapping[str, torch.Tensor], header: Any) -> int:
    total = zlib.crc32(json.dumps(header).encode())
    for name, tensor in sorted(tensors.items()):
        total = zlib.crc32(name.encode() + tensor.numpy().tobytes(), total)
    return total
