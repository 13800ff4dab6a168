"""Sharing the cores between windows, recordings and numpy."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class SerialBlas:
    """Keeps BLAS on one thread while any transcription runs, then gives the caller's setting back.

    The products here are small, and idle BLAS threads would spin on the network's cores.
    """

    def __init__(self) -> None:
        self.blas = ThreadpoolController().select(user_api="blas")
        self.lock, self.users, self.limit = Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self.lock:
            self.users += 1
            if self.users == 1:
                self.limit.enter_context(self.blas.limit(limits=1))
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:
                    self.limit.close()


serial_blas = cache(SerialBlas)
