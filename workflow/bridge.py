"""What the rules need from DVC: which stages are stale, and the command that runs one."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock, Timeout
from ruamel.yaml import YAML
from snakemake.io import ancient

TRIGGER = Path("work/stale")
QUIET = (
    r"grep --line-buffered -vE '^(> |Updating lock|To track|To enable|Use .dvc|\s+(git|dvc) |$)'"
)
"""Progress reaches the terminal, and DVC's advice only the log."""
BUSY = "error: another run of the workflow is using this folder; wait for it to end"


class Pipeline:
    """Only the `scheduling` Snakemake asks DVC; those it starts on a cluster just run a job."""

    def __init__(self, scheduling: bool) -> None:
        self.started = time.time()
        self.stale: set[str] = set()
        # The stages then use this Snakemake's environment, whether or not it is activated.
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        if scheduling:
            self.lock = take_lock()
            self.stale = stale_stages()
            if "plan" in self.stale:
                plan()
                self.stale = stale_stages()
            # New content too: Snakemake overlooks a newer file whose checksum it has seen.
            TRIGGER.write_text(f"{time.time()}\n")
        self.params = YAML(typ="safe", pure=True).load(Path("params.yaml"))
        self.corpus, self.seeds = self.params["corpus"], self.params["seeds"]

    def inputs(self, stage: str, *parents: str | Iterable[str]) -> Callable[[Any], list[Any]]:
        """A stale stage gets an input that was just touched, and a fresh one only ancient ones."""
        files = [
            str(f) for parent in parents for f in ([parent] if isinstance(parent, str) else parent)
        ]

        def of(wildcards: Any) -> list[Any]:
            named = [file.format(**wildcards) for file in files]
            if stage.format(**wildcards) in self.stale:
                return [*named, str(TRIGGER)]
            return [ancient(file) for file in named]

        return of

    def threads(self, run: str) -> Callable[[Any], int]:
        def of(wildcards: Any) -> int:
            recipe = Path("work", self.corpus, "plan/train", run.format(**wildcards), "recipe.json")
            settings = json.loads(recipe.read_bytes())["settings"]
            return settings["threads"] + settings["workers"]

        return of

    @staticmethod
    def command(stage: str) -> str:
        # A failed job gets its old output back from Snakemake, in a folder that DVC has removed.
        return (
            "trap 'mkdir -p $(dirname {output})' EXIT; "
            f"dvc --wait-for-lock repro --single-item {stage} 2>&1 | tee {{log}} | {QUIET} >&2"
        )

    def show_failures(self) -> None:
        """Repeat each failed job's own message, which Snakemake's report has pushed off screen."""
        for log in Path("work", self.corpus, "logs").rglob("*.log"):
            text = log.read_text(errors="replace") if log.stat().st_mtime > self.started else ""
            if "\nerror: " in text:
                message = text[text.index("\nerror: ") :].split("\nERROR: ")[0]
                print(f"{log}:{message}", file=sys.stderr)


def take_lock() -> FileLock:
    """Snakemake's own lock outlives a killed run; this one ends with the process."""
    TRIGGER.parent.mkdir(exist_ok=True)
    lock = FileLock(TRIGGER.with_name("lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise SystemExit(BUSY) from None
    claims = Path(".dvc/tmp/rwlock")
    writers = json.loads(claims.read_bytes() or "{}").get("write", {}) if claims.exists() else {}
    if any(psutil.pid_exists(writer["pid"]) for writer in writers.values()):
        raise SystemExit(BUSY)
    return lock


def stale_stages() -> set[str]:
    """The stages that DVC finds changed, and all that depend on them."""
    import networkx
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(".") as repo:
            changed, graph = repo.status(), repo.index.graph
    except DvcException as error:
        # DVC's complaints about params.yaml are vaguer than those of the plan stage.
        check = [sys.executable, "-m", "pianoscribe.stages", "params.yaml", "work/scratch/plan"]
        if subprocess.run(check).returncode:
            raise SystemExit(1) from None
        raise SystemExit(f"error: {error}") from None
    roots = [stage for stage in graph if stage.addressing in changed]
    below = (stage for root in roots for stage in networkx.ancestors(graph, root))
    return {stage.addressing for stage in (*roots, *below)}


def plan() -> None:
    """Run the first stage now: it checks params.yaml, and decides which stages an edit reaches."""
    done = subprocess.run(["dvc", "repro", "--single-item", "plan"], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr.split("\nERROR: ")[0])
