"""Run one stage for Snakemake, on any node: `python workflow/job.py STAGE`.

This is `dvc repro --single-item`, with a file lock in the place of DVC's claim on the stage's
files. DVC knows a claim by its process ID, so a command on another node would delete it as stale.
"""

import sys
from contextlib import nullcontext
from pathlib import Path

import dvc.rwlock
from dvc.cli import main
from filelock import FileLock

LOCKS = Path("work/locks")

if __name__ == "__main__":
    (stage,) = sys.argv[1:]
    dvc.rwlock.rwlock = lambda *arguments, **options: nullcontext()
    with FileLock(LOCKS / stage):  # A job from before a restart of Snakemake may still hold it.
        sys.exit(main(["--wait-for-lock", "repro", "--single-item", stage]))
