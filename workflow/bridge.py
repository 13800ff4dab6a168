"""What the rules need from DVC: which stages are stale, and the command that runs one."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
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
                plan(f"work/{read_params()['corpus']}/plan")
                self.stale = stale_stages()
            # New content too: Snakemake overlooks a newer file whose checksum it has seen.
            TRIGGER.write_text(f"{time.time()}\n")
        self.params = read_params()
        self.corpus, self.seeds = self.params["corpus"], self.params["seeds"]
        self.test_sets = self.params["corpora"][self.corpus].get("test_sets", [])

    def inputs(self, stage: str, *parents: Any) -> Callable[[Any], list[Any]]:
        """A stale stage gets an input that was just touched, and a fresh one only ancient ones.

        A parent is a file, a rule's outputs, or a function from the wildcards to files.
        """

        def of(wildcards: Any) -> list[Any]:
            named = []
            for parent in parents:
                files = parent(wildcards) if callable(parent) else parent
                files = [files] if isinstance(files, str) else files
                named += [str(file).format(**wildcards) for file in files]
            if stage.format(**wildcards) in self.stale:
                return [*named, str(TRIGGER)]
            return [ancient(file) for file in named]

        return of

    def runs(self, job: str) -> list[dict[str, Any]]:
        """What the job trains, which is nothing if it is idle."""
        recipe = Path("work", self.corpus, "plan/train", job, "recipe.json")
        return json.loads(recipe.read_bytes()).get("runs", [])

    def threads(self, job: str) -> Callable[[Any], int]:
        def of(wildcards: Any) -> int:
            settings = [run["settings"] for run in self.runs(job.format(**wildcards))]
            return max((each["threads"] + each["workers"] for each in settings), default=1)

        return of

    def gpus(self, wildcards: Any) -> int:
        return 1 if self.runs(f"{wildcards.row}-{wildcards.seed}") else 0

    def starts(self, wildcards: Any) -> list[str]:
        """The outputs of the jobs that train the row which this job's `init` names."""
        parents = [run["parent"] for run in self.runs(f"{wildcards.row}-{wildcards.seed}")]
        return [f"work/{self.corpus}/curves/{parent['job']}.csv" for parent in parents if parent]

    @staticmethod
    def command(stage: str) -> str:
        # A failed job gets its old output back from Snakemake, in a folder that DVC has removed.
        return (
            "trap 'mkdir -p $(dirname {output})' EXIT; "
            f"python workflow/job.py {stage} 2>&1 | tee {{log}} | {QUIET} >&2"
        )

    def show_failures(self) -> None:
        """Repeat each failed job's own message, which Snakemake's report has pushed off screen."""
        for log in Path("work", self.corpus, "logs").rglob("*.log"):
            text = log.read_text(errors="replace") if log.stat().st_mtime > self.started else ""
            if "\nerror: " in text:
                message = text[text.index("\nerror: ") :].split("\nERROR: ")[0]
                print(f"{log}:{message}", file=sys.stderr)


def read_params() -> dict[str, Any]:
    return YAML(typ="safe", pure=True).load(Path("params.yaml"))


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
    """The stages that DVC finds changed, and all that depend on them, except through `plan`."""
    import networkx
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(".", _wait_for_lock=True) as repo:
            if repo.config["core"].get("hardlink_lock"):
                remove_plain_locks()
            changed, graph = repo.status(), repo.index.graph
    except DvcException as error:
        plan("work/scratch/plan")  # Its complaints about params.yaml are clearer than DVC's.
        raise SystemExit(f"error: {error}") from None
    roots = [stage for stage in graph if stage.addressing in changed]
    causes = (root for root in roots if root.addressing != "plan")
    below = (stage for cause in causes for stage in networkx.ancestors(graph, cause))
    return {stage.addressing for stage in (*roots, *below)}


def remove_plain_locks() -> None:
    """DVC's default locks leave files, for which its hard-link locks would wait for ever."""
    for lock in (Path(".dvc/tmp/lock"), Path(".dvc/tmp/rwlock.lock")):
        with suppress(FileNotFoundError):
            if lock.stat().st_nlink == 1:
                lock.unlink()


def plan(out: str) -> None:
    """Write the recipes, which decide the stages that an edit reaches.

    This goes round DVC, so that a dry run leaves dvc.lock alone. The rule `plan` records it.
    """
    command = [sys.executable, "-m", "pianoscribe.stages", "params.yaml", out]
    if subprocess.run(command, env=os.environ | {"PYTHONPATH": "src"}).returncode:
        raise SystemExit(1)
