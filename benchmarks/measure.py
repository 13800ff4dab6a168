"""Timing commands and calls, and writing the figures down."""

import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pianoscribe.formats.files import write
from pianoscribe.formats.tabular import to_markdown
from pianoscribe.stages import provenance
from pianoscribe.transcription.threads import usable_cores

BIN = Path(sys.executable).parent
Peers = dict[str, Path]
Rows = list[dict[str, str]]
# A child's peak memory starts at its parent's, so a small process in between launches it.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def cells(self) -> dict[str, str]:
        return {
            "Seconds": f"{self.seconds:.2f}",
            "Cores busy": f"{self.cpu_seconds / self.seconds:.1f}",
            "Peak MB": f"{self.megabytes:.0f}",
        }


def command(*words: object, repeats: int = 1, cwd: Path | None = None) -> Cost:
    """The whole process's cost, in the run of median time."""
    costs = []
    for _ in range(repeats):
        line = [sys.executable, "-S", "-c", LAUNCHER, *map(str, words)]
        done = subprocess.run(line, capture_output=True, text=True, cwd=cwd)
        if done.returncode:
            raise SystemExit(f"{words} failed:\n{done.stderr}")
        seconds, cpu, peak = map(float, done.stdout.split()[-3:])
        costs.append(Cost(seconds, cpu, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)))
    return statistics.median_low(costs)


def call(function: Callable[[], object], repeats: int = 3) -> float:
    """The median seconds, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def machine() -> str:
    info = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    name = re.search(r"model name\s*: (.+)", info)
    extensions = [flag for flag in ("avx2", "avx512f", "avx512_bf16") if flag in info.split()]
    return (
        f"Machine: {usable_cores()} cores of {name[1] if name else platform.machine()} "
        f"({', '.join(extensions)}), Python {platform.python_version()}. "
        f"Commit: {provenance.commit()}."
    )


def save(path: Path, about: str, rows: Rows) -> None:
    write(path, text := f"# {about}\n\n{to_markdown(pd.DataFrame(rows).fillna(''))}\n")
    print(text)
