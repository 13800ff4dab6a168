"""Getting the most from the hardware at hand."""

import ctypes
import os
import platform
import tempfile
from functools import cache
from itertools import count
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from pianoscribe.errors import PianoscribeError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
GPU_VARIABLES = ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS")
NO_GPU = ("", "-1", "NoDevFiles")


def set_up(threads: int) -> torch.device:
    """Configure this thread for running networks, and choose a GPU when there is one."""
    if platform.libc_ver()[0] == "glibc":
        # glibc hands large buffers back after every step, and the page faults halve the speed.
        for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 2**31 - 1)
    threadpool_limits(1, "blas")  # numpy's products here are small, and idle threads spin.
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # L2 drives unused weights to denormals, which are slow.
    if torch.cuda.is_available():
        return set_up_cuda()
    is_given_one = any(os.environ.get(name, "") not in NO_GPU for name in GPU_VARIABLES)
    if is_given_one or torch.cuda.device_count():
        raise PianoscribeError(
            "this job has a GPU that torch cannot use; check the driver and torch's build, or ask "
            "for none and set CUDA_VISIBLE_DEVICES to nothing"
        )
    return torch.device("cpu")


def set_up_cuda() -> torch.device:
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Its deterministic mode.
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    index, _ = claim_gpu(torch.cuda.device_count())
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


@cache
def claim_gpu(gpus: int) -> tuple[int, FileLock]:
    """A GPU with the fewest of this user's jobs on it, and a lock that says so until the exit."""
    for seat in count():
        path = Path(tempfile.gettempdir(), f"pianoscribe-{os.getuid()}-gpu-seat-{seat}")
        lock = FileLock(path, blocking=False, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            continue
        break
    return seat % gpus, lock


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
