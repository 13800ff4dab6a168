"""Getting the most from the hardware at hand."""

import ctypes
import platform

import torch
from threadpoolctl import threadpool_limits

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def set_up(threads: int) -> torch.device:
    """Configure this process for running networks, and choose CUDA when it is present."""
    if platform.libc_ver()[0] == "glibc":
        # glibc hands large buffers back after every step, and the page faults halve the speed.
        for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 2**31 - 1)
    threadpool_limits(1, "blas")  # numpy's products here are small, and idle threads spin.
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # L2 drives unused weights to denormals, which are slow.
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
