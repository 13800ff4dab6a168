"""Opening an exported network, with the header and the checksum that it carries."""

import json
import zlib
from pathlib import Path
from typing import Any

import onnxruntime

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import envelope

UNSEALED = b"0" * 10
"""What stands for the checksum while it is computed."""
PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


def open_onnx(path: Path, device: str) -> tuple[onnxruntime.InferenceSession, dict[str, Any]]:
    if PROVIDERS.get(device) not in onnxruntime.get_available_providers():
        raise PianoscribeError(
            f"device {device}: this ONNX Runtime lacks it; CUDA needs the onnxruntime-gpu package"
        )
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Windows run side by side on one thread each, which scales better than splitting a window.
    options.intra_op_num_threads = 1
    # These three let it free each buffer early, which lowers the peak of memory.
    options.enable_mem_pattern = options.enable_mem_reuse = False
    options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED
    options.log_severity_level = 4
    content = path.read_bytes()
    try:
        session = onnxruntime.InferenceSession(content, options, [PROVIDERS[device]])
        header = json.loads(session.get_modelmeta().custom_metadata_map["pianoscribe"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise PianoscribeError(f"{path}: damaged, or not a pianoscribe model") from error
    envelope.check_version(path, header["format"])
    unsealed = content.replace(header["checksum"].encode(), UNSEALED)
    envelope.check_sum(path, int(header["checksum"]), zlib.crc32(unsealed))
    if PROVIDERS[device] not in session.get_providers():  # It falls back to the CPU unasked.
        raise PianoscribeError(f"device {device}: ONNX Runtime cannot use it; check the driver")
    return session, header
